"""A remote bot at one table: thinking off the event loop, and what to do when it goes wrong."""

import asyncio
import logging
import reprlib
import traceback
from collections.abc import AsyncIterator

import grandprix_engine as engine
from grandprix import v1 as pb
from grandprix import wire
from grandprix.cli.tasks import in_thread, until_one_ends
from grandprix.cli.text import printable
from grandprix.errors import StaleDecision, error_of_failure
from grandprix.session import AsyncPlaySession

log = logging.getLogger("grandprix")


class Driver:
    """Each table has its own instance of the bot, which thinks about one view at a time."""

    def __init__(
        self, session: AsyncPlaySession, table_id: str, bot_class: type[engine.Bot]
    ) -> None:
        self.table_id = table_id
        self._session, self._bot_class = session, bot_class
        self._bot: engine.Bot | None = None
        self._view = pb.View()
        self._changed, self._over = asyncio.Event(), asyncio.Event()
        self._replies: asyncio.Queue[pb.Failure | None] = asyncio.Queue()
        self._answered = 0
        self._lost = False

    def see(self, view: pb.View) -> None:
        self._view = view
        self._changed.set()
        if view.phase in (pb.PHASE_FINISHED, pb.PHASE_CANCELLED):
            self._over.set()

    def hear(self, failure: pb.Failure | None) -> None:
        """The reply to a move, None being an ack; or the end of the watch."""
        if failure is None or failure.decision:
            self._replies.put_nowait(failure)
        else:
            log.warning("%s: can't follow it: %s", self.table_id, printable(failure.message))
            self._lost = True
            self._over.set()
            self._changed.set()

    async def views(self) -> AsyncIterator[pb.View]:
        """The latest view after each change, until the table closes."""
        while await self._changed.wait() and not self._lost:
            self._changed.clear()
            yield (view := self._view)
            if view.closed:
                return

    async def answer(self, view: pb.View) -> None:
        """Make the move that this view asks for, if any. A bot that hangs is left at the finish."""
        number = view.decision.number
        if view.decision.legal_moves and number > self._answered:
            await until_one_ends(self._decide(number, wire.view_from_wire(view)), self._over.wait())

    async def _decide(self, number: int, view: engine.View) -> None:
        move = await in_thread(lambda: self._think(view))
        if isinstance(move, str):
            move = self._stand_in(view, move)
        failure = await self._send(number, move)
        if failure and move not in view.legal_moves and not _too_late(failure):
            reason = printable(str(error_of_failure(failure)))
            fault = f"returned an illegal move, {move!r}\n{reason}"
            failure = await self._send(number, self._stand_in(view, fault))
        if failure is None or _too_late(failure):
            self._answered = number
        if failure:  # if a target has just retired, the view that shows it asks again
            reason = printable(str(error_of_failure(failure)))
            log.warning("%s: decision %d was refused: %s", self.table_id, number, reason)

    def _think(self, view: engine.View) -> engine.Move | str:
        """A move, or what went wrong."""
        try:
            if self._bot is None:
                self._bot = self._bot_class()
            move: object = self._bot.choose(view)
        except BaseException as error:  # even sys.exit() ends only this decision
            own_frames = error.__traceback__.tb_next if error.__traceback__ else None
            lines = traceback.format_exception(type(error), error, own_frames)
            return f"raised an exception\n{''.join(lines).rstrip()}"
        try:
            if isinstance(move, engine.Move):
                return wire.move_from_wire(wire.move_to_wire(move))
        except (TypeError, ValueError):
            pass
        return f"returned {reprlib.repr(move)}, which is not a Move"

    def _stand_in(self, view: engine.View, fault: str) -> engine.Move:
        move = view.legal_moves[0]
        fields = "".join(f"  {name}={value!r},\n" for name, value in view._asdict().items())
        report = "%s: %s %s\nThe view was View(\n%s)\nPlaying %r instead."
        log.error(report, self.table_id, self._bot_class.__name__, fault, fields, move)
        return move

    async def _send(self, decision: int, move: engine.Move) -> pb.Failure | None:
        self._session.move(self.table_id, decision, wire.move_to_wire(move))
        return await self._replies.get()


def _too_late(failure: pb.Failure) -> bool:
    over = failure.reason == pb.ERROR_REASON_WRONG_PHASE
    return over or isinstance(error_of_failure(failure), StaleDecision)
