"""A bot's process: a question in, a line out, and an end to it if that takes too long."""

import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from grandprix.hosting.python_bot import BotFailure, BotLoadError

MAX_LINE = 2**20
TICK = 0.05
GOODBYE_SECONDS = 2


class BotHung(BotFailure):
    pass


class BotCrashed(BotFailure):
    pass


class BotProcess:
    """Its standard error is ours. It has a session of its own, so that Ctrl-C is ours to act on,
    and so that whatever it starts can be ended with it."""

    def __init__(self, command: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        except OSError as error:
            raise BotLoadError(f"can't run {command[0]}: {error.strerror}") from None
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._lock, self._killed = threading.Lock(), threading.Event()
        self._allowed = self._left = math.inf
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, question: bytes, seconds: float) -> bytes:
        self._write(question, seconds)
        return self.read_line()

    def tell(self, news: bytes, seconds: float) -> None:
        self._write(news, seconds)
        self._stop_the_clock()

    def read_line(self) -> bytes:
        """The next that isn't blank. After `ask` has had its line, there is no clock."""
        line = b"\n"
        while line.isspace():
            line = self._output.readline(MAX_LINE)
        if self._stop_the_clock() < 0:
            raise BotHung(f"it gave no answer in {self._allowed:g} s")
        if not line:
            raise BotCrashed(self._cause_of_death())
        return line

    def kill(self) -> None:
        """From any thread."""
        with self._lock:
            if self._killed.is_set():
                return
            self._killed.set()
            if sys.platform == "win32":
                self._process.kill()
            else:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def close(self, *, gently: bool = False) -> None:
        """Gently, it first sees its input end, and has a moment to save what it has learnt."""
        try:
            if gently:
                with suppress(OSError, subprocess.TimeoutExpired):
                    self._input.close()
                    self._process.wait(GOODBYE_SECONDS)
        finally:
            self.kill()
            with suppress(OSError):
                self._input.close()
            self._output.close()

    def _write(self, data: bytes, seconds: float) -> None:
        with self._lock:
            self._allowed = self._left = seconds
        with suppress(OSError):  # it has gone, and reading will say how
            self._input.write(data)
            self._input.flush()

    def _stop_the_clock(self) -> float:
        with self._lock:
            left, self._left = self._left, math.inf
        return left + TICK  # the first tick may have come at once

    def _watch(self) -> None:
        """Counts ticks rather than reading the time, so that Ctrl-Z is nobody's fault."""
        while not self._killed.wait(TICK):
            with self._lock:
                self._left -= TICK
                late = self._left + TICK < 0
            if late or self._process.poll() is not None:  # a child may still hold its pipe
                self.kill()

    def _cause_of_death(self) -> str:
        try:
            status = self._process.wait(GOODBYE_SECONDS)
        except subprocess.TimeoutExpired:
            return "it closed its standard output"
        if status < 0:
            return f"its process was ended by signal {-status} ({signal.strsignal(-status)})"
        return f"its process exited with status {status}"
