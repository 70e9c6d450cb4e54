"""The built-in bots. Each sees only its seat's view, and keeps nothing between moves."""

from grandprix_engine.bots.beginner import Beginner
from grandprix_engine.bots.bot import Bot

BUILT_IN: dict[str, type[Bot]] = {"beginner": Beginner}

__all__ = ["BUILT_IN", "Beginner", "Bot"]
