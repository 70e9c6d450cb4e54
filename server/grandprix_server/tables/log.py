"""A table's committed rows, in memory: a prefix of the store's, kept as compact bytes."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence

from grandprix import v1 as pb

_OVER = 2**32 - 1


class Log:
    __slots__ = ("_decisions", "_ends", "_rows")

    def __init__(self) -> None:
        self._rows: list[bytes] = []
        self._ends = array("I")  # each row's last seq
        self._decisions = array("I")  # the decision that each row leaves open; never decreases

    def __len__(self) -> int:
        return len(self._rows)

    def append(self, row: bytes, last_seq: int, open_decision: int | None) -> None:
        started = bool(self._decisions and self._decisions[-1])
        self._rows.append(row)
        self._ends.append(last_seq)
        self._decisions.append(open_decision or (_OVER if started else 0))

    def events(self) -> Sequence[pb.Event]:
        """All of them, with nothing hidden."""
        return pb.Update.FromString(self.after(0)).events

    def after(self, seq: int) -> bytes:
        """A serialised Update with the events after that one, and nothing hidden."""
        first = bisect_right(self._ends, seq)
        rows = b"".join(self._rows[first:])
        if already_seen := seq - (self._ends[first - 1] if first else 0):
            update = pb.Update.FromString(rows)
            del update.events[:already_seen]
            return update.SerializeToString()
        return rows

    def closing(self, decision: int) -> list[pb.Event]:
        """The events of the command that closed a decision; none if it is open or yet to come."""
        row = bisect_right(self._decisions, decision)
        if row == len(self._rows) or row == 0 or self._decisions[row - 1] != decision:
            return []
        return list(pb.Update.FromString(self._rows[row]).events)

    def end_of_command(self, seq: int) -> int:
        """The last seq of the command that this event belongs to."""
        return self._ends[bisect_right(self._ends, seq - 1)]
