"""The one interface of every bot: built in, in the arena or remote."""

import random
from abc import ABC, abstractmethod
from functools import cached_property

from grandprix_engine.moves import Move
from grandprix_engine.view import View


class Bot(ABC):
    """Subclass it and write `choose`. Whoever runs a bot makes it without arguments."""

    seed: str | None = None
    """Set before the first move by whoever runs the bot, to make `random` repeatable."""

    @cached_property
    def random(self) -> random.Random:
        """The bot's own dice."""
        return random.Random(self.seed)

    @abstractmethod
    def choose(self, view: View) -> Move:
        """Return one of `view.legal_moves`, which is never empty here."""
