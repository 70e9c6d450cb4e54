"""Either kind of bot at one table of a server. Calls block, and come from threads."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from grandprix import v1 as pb
from grandprix import wire
from grandprix.hosting.program import Program
from grandprix.hosting.python_bot import PythonBot, load_class
from grandprix.hosting.spec import BuiltInSpec, ProgramSpec, Spec
from grandprix_engine import Bot, Event, Move
from grandprix_engine.bots import BUILT_IN


class OnlineBot(Protocol):
    """`news` is what has happened since the last call. Both calls may raise BotFailure."""

    def choose(self, view: pb.View, news: Sequence[Event], time_left: float) -> Move: ...

    def finish(self, view: pb.View, news: Sequence[Event]) -> None: ...

    def stop(self) -> None:
        """At once, whatever it is doing."""


def load_online(spec: Spec) -> tuple[str, Callable[[], OnlineBot]]:
    """The bot's own name, and what makes one for each table."""
    if isinstance(spec, ProgramSpec):
        return spec.name, lambda: _OnlineProgram(spec.command)
    if isinstance(spec, BuiltInSpec):
        return BUILT_IN[spec.name].__name__, lambda: _OnlinePython(BUILT_IN[spec.name], {})
    bot_class = load_class(spec.file, spec.class_name, spec.parameters)
    return bot_class.__name__ + spec.query, lambda: _OnlinePython(bot_class, spec.parameters)


class _OnlinePython:
    def __init__(self, bot_class: type[Bot], parameters: Mapping[str, object]) -> None:
        self._bot = PythonBot(bot_class, parameters)
        self._busy = threading.Lock()  # a race may finish while the bot thinks

    def choose(self, view: pb.View, news: Sequence[Event], time_left: float) -> Move:
        with self._busy:
            return self._bot.choose(wire.view_from_wire(view), news, time_left)

    def finish(self, view: pb.View, news: Sequence[Event]) -> None:
        with self._busy:
            self._bot.finish(wire.view_from_wire(view), news)

    def stop(self) -> None:
        """A thread can't be stopped, but it doesn't keep the runner alive."""


class _OnlineProgram:
    """The table's own timers are its clock."""

    def __init__(self, command: Sequence[str]) -> None:
        self._program = Program(command)
        self._busy = threading.Lock()

    def choose(self, view: pb.View, news: Sequence[Event], time_left: float) -> Move:
        with self._busy:
            move = self._program.choose(view, math.inf)
            if move not in wire.view_from_wire(view).legal_moves:
                self._program.close()  # it may be a line ahead
            return move

    def finish(self, view: pb.View, news: Sequence[Event]) -> None:
        with self._busy:
            self._program.finish(view, math.inf)
            self._program.close(gently=True)

    def stop(self) -> None:
        self._program.kill()
