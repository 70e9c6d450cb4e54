"""A bot at many tables of a server. Each table has a host to itself, and calls it from threads."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from grandprix.hosting.host import LOAD_SECONDS, Host, Question, Terms, host_for
from grandprix.hosting.process import BotCrashed
from grandprix.hosting.python_bot import BotFailure, BotLoadError
from grandprix.hosting.simulator import compile_simulator_for
from grandprix.hosting.spec import ProgramSpec, Spec
from grandprix_engine import Move, Race

TRIAL_SECONDS = 1


class Hosts:
    """Keeps hosts between races, so that a Python bot loads once and not for each table."""

    def __init__(self, spec: Spec, move_time: float, *, confined: bool) -> None:
        """Raises BotLoadError if the bot can't start."""
        self.spec, self._terms = spec, Terms(move_time + LOAD_SECONDS, confined, debugging=True)
        self._idle: list[Host] = []
        compile_simulator_for([spec], confined=confined)
        host = self.take()
        try:
            host.begin("")
            if isinstance(spec, ProgramSpec):
                _try_out(host)
        finally:
            _show_output(host)
        self.name = host.name
        self.give_back(host)

    def take(self) -> Host:
        try:
            return self._idle.pop()
        except IndexError:
            return host_for(self.spec, self._terms)

    def give_back(self, host: Host) -> None:
        self._idle.append(host)

    def close(self) -> None:
        while self._idle:
            host = self._idle.pop()
            host.close(gently=True)
            _show_output(host)


def _try_out(host: Host) -> None:
    """Only a question shows whether a program has started: `node gone.mjs` runs, for a moment."""
    race = Race.start("trial")
    assert race.decision
    try:
        host.choose(Question(race.view(race.decision.seat), race.events, TRIAL_SECONDS))
    except BotCrashed as failure:
        raise BotLoadError(f"it didn't start: {failure}") from None
    except BotLoadError:
        raise
    except BotFailure:
        pass  # it is slow, or wrong about this one view
    finally:
        host.close()


def _show_output(host: Host) -> None:
    for line in host.output().splitlines():
        shown = "".join(each for each in line if each.isprintable() or each == "\t")
        sys.stderr.write(shown + "\n")


class TableBot:
    """`choose` and `finish` block, and may raise BotFailure."""

    def __init__(self, hosts: Hosts) -> None:
        self._hosts, self._host = hosts, hosts.take()
        self._busy = threading.Lock()  # a race may finish while the bot thinks
        self._begun = self._left = False

    def choose(self, question: Question) -> Move:
        with self._turn():
            return self._host.choose(question)[0]

    def finish(self, question: Question) -> None:
        with self._turn():
            self._host.finish(question)
            if isinstance(self._hosts.spec, ProgramSpec):
                self._host.close(gently=True)

    def leave(self) -> None:
        """At once. A bot that is still thinking is killed."""
        if self._left:
            return
        self._left = True
        if self._busy.locked():
            self._host.kill()
        else:
            self._hosts.give_back(self._host)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._busy:
            if self._left:
                raise BotFailure("it has left the table")
            try:
                if not self._begun:
                    self._host.begin("")
                    self._begun = True
                yield
            except KeyboardInterrupt:
                raise BotFailure("its debugger was quit") from None
            finally:
                _show_output(self._host)
