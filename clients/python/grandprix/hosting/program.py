"""A bot in any language: a line of JSON in for each decision, and one out."""

import json
from collections.abc import Sequence

from google.protobuf import json_format

from grandprix import v1 as pb
from grandprix import wire
from grandprix.hosting.process import BotHung, BotProcess
from grandprix.hosting.python_bot import BotFailure
from grandprix_engine import Move

START_SECONDS = 5
"""On top of the time for its first move."""


class Program:
    """Starts its process when needed. After a failure it starts another, which is in step."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._process: BotProcess | None = None

    @property
    def running(self) -> bool:
        return self._process is not None

    def choose(self, view: pb.View, seconds: float) -> Move:
        """The move may still be illegal."""
        seconds += 0 if self._process else START_SECONDS
        process = self._process = self._process or BotProcess(self._command)
        try:
            return _move_in(process.ask(_line(view), seconds))
        except BotFailure as failure:
            self.close()
            if isinstance(failure, BotHung):
                raise BotHung(f"{failure} (does it end its line, and flush it?)") from None
            raise

    def finish(self, view: pb.View, seconds: float) -> None:
        self._process = self._process or BotProcess(self._command)
        self._process.tell(_line(view), seconds)

    def kill(self) -> None:
        """From any thread."""
        if process := self._process:
            process.kill()

    def close(self, *, gently: bool = False) -> None:
        process, self._process = self._process, None
        if process:
            process.close(gently=gently)


def _line(view: pb.View) -> bytes:
    """With zeros and empty lists, which a program without protobuf would find missing."""
    fields = json_format.MessageToDict(view, always_print_fields_with_no_presence=True)
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


def _move_in(line: bytes) -> Move:
    text = line.decode("utf-8-sig", "replace").strip()
    try:
        move = wire.move_from_wire(json_format.Parse(text, pb.Move()))
        for value in json.loads(text).values():  # protobuf would read true, or 1.5, as the enum 1
            if isinstance(value, bool) or (isinstance(value, float) and not value.is_integer()):
                raise ValueError(value)
        return move
    except (json_format.ParseError, ValueError):
        raise BotFailure(
            f"it wrote {text[:200]!r}: that is not a Move. Write one of decision.legalMoves as "
            "JSON, on one line, and anything else to standard error."
        ) from None
