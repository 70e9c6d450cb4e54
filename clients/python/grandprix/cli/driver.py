"""A remote bot at one table: thinking off the event loop, and what to do when it goes wrong."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple

from google.protobuf.timestamp_pb2 import Timestamp

import grandprix_engine as engine
from grandprix import v1 as pb
from grandprix import wire
from grandprix.cli.tasks import in_thread, until_one_ends
from grandprix.cli.text import printable
from grandprix.client import AsyncClient
from grandprix.errors import GrandPrixError, Refused, StaleDecision, error_of_failure
from grandprix.hosting.host import Question
from grandprix.hosting.online import TableBot
from grandprix.hosting.python_bot import BotFailure
from grandprix.session import AsyncPlaySession

MOVE_TIME = 60
CLAIM_AGAIN_SECONDS = 5
FINISH_SECONDS = 5
"""How long the runner waits for a bot to take in the end of a race."""

log = logging.getLogger("grandprix")


class Policy(NamedTuple):
    resigns: bool
    """Whether a bot that fails gives up the race. Otherwise the first legal move stands in."""
    move_time: float | None


class Driver:
    """Each table has its own bot, which thinks about one view at a time."""

    def __init__(
        self,
        client: AsyncClient,
        session: AsyncPlaySession,
        table_id: str,
        bot: TableBot,
        policy: Policy,
    ) -> None:
        self.table_id = table_id
        self.has_moved = self.has_failed = False
        self._client, self._session, self._bot, self._policy = client, session, bot, policy
        self._view = pb.View()
        self._log: list[engine.Event] = []
        self._server_ahead = 0.0  # its clock minus our monotonic one
        self._changed, self._over = asyncio.Event(), asyncio.Event()
        self._replies: asyncio.Queue[pb.Failure | None] = asyncio.Queue()
        self._answered = 0
        self._lost = False

    def see(self, update: pb.Update) -> None:
        self._view = update.view
        self._log += filter(None, map(wire.event_from_wire, update.events))
        self._server_ahead = update.server_time.ToNanoseconds() / 1e9 - time.monotonic()
        self._changed.set()
        if update.view.phase in (pb.PHASE_FINISHED, pb.PHASE_CANCELLED):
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
        """Make the move that this view asks for, or claim a rival's turn once it is overdue."""
        decision = view.decision
        if decision.legal_moves and decision.number > self._answered:
            await until_one_ends(self._decide(view, self._question(view)), self._over.wait())
        elif decision.HasField("claimable_at") and decision.seat != view.my_seat:
            await until_one_ends(self._claim(decision), self._changed.wait())

    async def finish(self, view: pb.View) -> None:
        try:
            if not (self.has_failed and self._policy.resigns):
                question = self._question(view)
                async with asyncio.timeout(FINISH_SECONDS):
                    await in_thread(lambda: self._bot.finish(question))
        except TimeoutError:
            log.warning("%s: the bot is still busy after the finish", self.table_id)
        except BotFailure as failure:
            log.error("%s: the bot failed at the finish:\n%s", self.table_id, _lines(failure))
        self.stop()

    def stop(self) -> None:
        self._bot.leave()

    def _question(self, view: pb.View) -> Question:
        timer = view.options.move_timer.ToNanoseconds() / 1e9
        seconds = self._policy.move_time or max(MOVE_TIME, timer)
        timed = view.decision.HasField("deadline")
        deadline = self._on_our_clock(view.decision.deadline) if timed else math.inf
        events = tuple(self._log)
        return Question(wire.view_from_wire(view, events), events, seconds, view, deadline)

    def _on_our_clock(self, moment: Timestamp) -> float:
        return moment.ToNanoseconds() / 1e9 - self._server_ahead

    async def _claim(self, decision: pb.Decision) -> None:
        """Until the view changes, as it does when the claim succeeds."""
        await asyncio.sleep(self._on_our_clock(decision.claimable_at) - time.monotonic())
        log.info("%s: a rival's turn is overdue; claiming it", self.table_id)
        while True:
            with suppress(GrandPrixError):
                await self._client.claim_timeout(self.table_id, decision.number)
            await asyncio.sleep(CLAIM_AGAIN_SECONDS)

    async def _decide(self, view: pb.View, question: Question) -> None:
        number = view.decision.number
        try:
            move = await in_thread(lambda: self._bot.choose(question))
        except BotFailure as fault:
            failure = await self._recover(view, question.view, _lines(fault))
        else:
            failure = await self._send(number, wire.move_to_wire(move))
            legal = wire.move_to_wire(move) in view.decision.legal_moves
            self.has_moved |= legal
            if failure and not legal and not _too_late(failure):
                reason = printable(str(error_of_failure(failure)))
                failure = await self._recover(view, question.view, f"it chose {move!r}: {reason}")
        if failure is None or _too_late(failure):
            self._answered = number
        if failure:  # if a target has just retired, the view that shows it asks again
            reason = printable(str(error_of_failure(failure)))
            log.warning("%s: decision %d was refused: %s", self.table_id, number, reason)

    async def _recover(self, view: pb.View, seen: engine.View, fault: str) -> pb.Failure | None:
        self.has_failed = True
        fields = "".join(f"  {name}={value!r},\n" for name, value in seen._asdict().items())
        then = "Resigning." if self._policy.resigns else f"Playing {seen.legal_moves[0]!r} instead."
        report = "%s: the bot failed:\n%s\nThe view was View(\n%s)\n%s"
        log.error(report, self.table_id, fault, fields, then)
        if not self._policy.resigns:
            return await self._send(view.decision.number, view.decision.legal_moves[0])
        with suppress(Refused):  # the race has just finished
            await self._client.resign(self.table_id)
        return None

    async def _send(self, decision: int, move: pb.Move) -> pb.Failure | None:
        self._session.move(self.table_id, decision, move)
        return await self._replies.get()


def _lines(failure: BotFailure) -> str:
    return "\n".join(map(printable, str(failure).splitlines()))


def _too_late(failure: pb.Failure) -> bool:
    over = failure.reason == pb.ERROR_REASON_WRONG_PHASE
    return over or isinstance(error_of_failure(failure), StaleDecision)
