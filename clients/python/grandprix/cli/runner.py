"""A remote bot's life between races: invitations, matches and rematches."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from grandprix import v1 as pb
from grandprix.cli.driver import Driver
from grandprix.cli.tasks import until_one_ends
from grandprix.cli.text import printable
from grandprix.client import AsyncClient
from grandprix.errors import GrandPrixError, LimitExceeded, Refused
from grandprix.messages import TableOptions
from grandprix_engine import Bot

SECOND_TRY = 5.0
"""Seconds before looking for a match again, after a limit was in the way."""

log = logging.getLogger("grandprix")


class Runner:
    def __init__(
        self,
        client: AsyncClient,
        player: pb.Player,
        bot_class: type[Bot],
        match: TableOptions | None,
        max_tables: int,
        races: float,
    ) -> None:
        self._client, self._player, self._bot_class = client, player, bot_class
        self._match, self._max_tables, self._races_left = match, max_tables, races
        self._session = client.play()
        self._drivers: dict[str, Driver] = {}
        self._unfinished: dict[str, bool] = {}  # for each table, whether matchmaking made it
        self._invitations: list[str] = []
        self._news = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Until it has run its races, or the server turns the player away."""
        try:
            await until_one_ends(self._follow_lobby(), self._follow_races())
        finally:
            self._session.close()
            for task in self._tasks:
                task.cancel()

    async def _follow_lobby(self) -> None:
        lobby = self._client.watch_my_tables()
        self._take_in(await anext(lobby))  # old races first, so that they count against the room
        log.info("%s is online as %s.", printable(self._player.name), self._player.player_id)

        async def listen() -> None:
            async for listing in lobby:
                self._take_in(listing)

        await until_one_ends(listen(), self._take_seats())

    def _take_in(self, listing: pb.WatchMyTablesResponse) -> None:
        self._invitations = [table.table_id for table in reversed(listing.invitations)]
        for table in listing.tables:
            if any(seat.player_id == self._player.player_id for seat in table.seats):
                self._follow(table)
        self._news.set()

    def _follow(self, table: pb.View | pb.TableSummary) -> None:
        if table.table_id not in self._drivers:
            driver = Driver(self._session, table.table_id, self._bot_class)
            self._drivers[table.table_id] = driver
            if table.phase in (pb.PHASE_WAITING, pb.PHASE_RACING):
                self._unfinished[table.table_id] = not table.creator_id
            self._session.watch(table.table_id)
            self._start(self._sit(driver))

    def _start(self, job: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(job))
        task.add_done_callback(self._tasks.discard)

    def _has_room(self) -> bool:
        return len(self._unfinished) < min(self._max_tables, self._races_left)

    async def _take_seats(self) -> None:
        while self._races_left > 0:
            self._news.clear()
            while self._invitations and self._has_room():
                await self._accept(self._invitations.pop(0))
            if self._match is not None and self._has_room() and not any(self._unfinished.values()):
                try:
                    self._follow(await self._client.find_match(**self._match))
                except LimitExceeded as error:
                    log.warning("Can't look for a match yet: %s", printable(error.message))
                    await asyncio.sleep(SECOND_TRY)
                    continue
            await self._news.wait()

    async def _accept(self, table_id: str) -> None:
        try:
            self._follow(await self._client.join_table(table_id))
        except GrandPrixError as error:
            log.warning("%s: can't accept the invitation: %s", table_id, printable(error.message))
            with suppress(GrandPrixError):  # so that its sender isn't left waiting
                await self._client.leave_table(table_id)

    async def _follow_races(self) -> None:
        async for response in self._session:
            for update in response.updates:
                if driver := self._drivers.get(update.table_id):
                    driver.see(update.view)
            for ack in response.acks:
                if driver := self._drivers.get(ack.table_id):
                    driver.hear(None)
            for failure in response.failures:
                if driver := self._drivers.get(failure.table_id):
                    driver.hear(failure)

    async def _sit(self, driver: Driver) -> None:
        table_id, phase, raced = driver.table_id, pb.PHASE_UNSPECIFIED, False
        try:
            async for view in driver.views():
                if not view.HasField("my_seat"):  # a matchmaking seat has lapsed
                    break
                if view.phase != phase and (raced or view.phase != pb.PHASE_FINISHED):
                    log.info("%s: %s", table_id, _news_of(view))
                phase = view.phase
                if phase == pb.PHASE_RACING:
                    raced = True
                    await driver.answer(view)
                elif phase == pb.PHASE_FINISHED:
                    await self._answer_rematch(view, more=self._races_left > raced)
                    self._races_left -= raced
                    raced = False
                    self._unfinished.pop(table_id, None)
                    self._news.set()
        except Exception:
            log.exception("%s: the runner failed at this table, and leaves it", table_id)
        finally:
            del self._drivers[table_id]
            self._unfinished.pop(table_id, None)
            self._news.set()
        self._session.unwatch(table_id)

    async def _answer_rematch(self, view: pb.View, *, more: bool) -> None:
        """It never asks first, or two runners at one table would race each other for ever."""
        if view.closed or view.seats[view.my_seat].wants_rematch:
            return
        moves_on = not more or (self._match is not None and not view.creator_id)
        if moves_on or any(seat.wants_rematch and seat.player_id for seat in view.seats):
            try:
                await self._client.answer_rematch(view.table_id, accept=not moves_on)
            except Refused:
                pass  # someone else closed the table first
            except GrandPrixError as error:
                log.warning("%s: no rematch: %s", view.table_id, printable(error.message))


def _news_of(view: pb.View) -> str:
    rivals = [seat.name for number, seat in enumerate(view.seats) if number != view.my_seat]
    against = printable(", ".join(rivals))
    if view.phase == pb.PHASE_WAITING:
        return "waiting for the other seats"
    if view.phase == pb.PHASE_RACING:
        return f"racing {view.options.distance_km} km against {against}"
    if view.phase != pb.PHASE_FINISHED:
        return "cancelled"
    mine = next(each for each in view.result.standings if each.seat == view.my_seat)
    news = f"finished {mine.rank} of {len(view.seats)} with {mine.km} km, against {against}"
    if mine.HasField("rating_after"):
        news += f"; rating {mine.rating_before:.0f} -> {mine.rating_after:.0f}"
    return news
