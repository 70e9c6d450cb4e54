"""The built-in bots. Each sees only its seat's view, and keeps nothing between moves."""

from grandprix_engine.bots.beginner import Beginner
from grandprix_engine.bots.bot import Bot
from grandprix_engine.bots.expert import Expert
from grandprix_engine.bots.intermediate import Intermediate
from grandprix_engine.bots.random_bot import RandomBot

BUILT_IN: dict[str, type[Bot]] = {
    "random": RandomBot,
    "beginner": Beginner,
    "intermediate": Intermediate,
    "expert": Expert,
}
