"""What the server does for a tournament unasked: starting it, making its rounds, ending them.

The director remembers nothing. Each time it reads the rows and does what they call for, so after a
crash, or on another node, it carries on from wherever things stand.

A round is made in two steps, because 1,000 tables in one transaction would hold up every move.
First its plan is committed, with an id for each table. Then the tables are made, one at a time.
An id can begin a log only once, so no table is made twice, whoever tries.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial

import structlog

from grandprix import v1 as pb
from grandprix_engine.tournament import pairing
from grandprix_server.core import ids, metrics
from grandprix_server.core.concurrency import Locks, spawn
from grandprix_server.core.database import Conflict, Row
from grandprix_server.core.errors import StoreUnavailable
from grandprix_server.core.facts import Fact
from grandprix_server.core.ids import AFTER_EVERY_ID
from grandprix_server.core.outbox import DurableFact
from grandprix_server.core.worker import compute
from grandprix_server.rpc.cpu import Shared
from grandprix_server.rpc.node import Node
from grandprix_server.tables import lifecycle as table_lifecycle
from grandprix_server.tables import seating
from grandprix_server.tables.change import Stale
from grandprix_server.tables.live import LiveTable
from grandprix_server.tables.lobby import Occupant
from grandprix_server.tables.registry import Tables
from grandprix_server.tables.room import Room
from grandprix_server.tournaments import lifecycle, no_shows, records, rounds
from grandprix_server.tournaments.records import Open, Status, Tournament, TournamentNotFound
from grandprix_server.tournaments.rounds import RoundRace

log = structlog.get_logger()

MOST_ROUNDS_BY_DEFAULT = 20
_TABLES_AT_ONCE_WHEN_LATE = 250
_GAP_SECONDS = 0.005
_LATE_SECONDS = 5
_HEAD_START_SECONDS = 5
"""For the node that planned a round to make its tables, before the others join in."""
_OVERDUE_SECONDS = 5
_REST_PER_TABLE = 0.0005  # a look at a round reads a row for each table
_PLANS_TRIED = 3
_SMALL_ROUND = 16  # tables
# The event loop's time to make one table and to close it.
_SECONDS_PER_TABLE = 0.001

_QUICK_TO_PAIR = 8  # entrants

_TOURNAMENTS = metrics.gauge(
    "tournaments", "Open tournaments: waiting, racing, or held by a limit.", "state"
)
_ROUND_SECONDS = metrics.histogram(
    "round_making_seconds", "Time to pair a round and make its tables."
)
_TOURNAMENT_FAULTS = metrics.counter(
    "tournament_faults_total", "Failed steps, and damaged races left out."
)


class Director:
    def __init__(self, node: Node) -> None:
        self._sql = node.database
        self._change = partial(records.change, node.store)
        self._tables = node.part(Tables)
        self._room = node.part(Room)
        self._clock = node.clock
        self._looking = Locks()  # the store settles any race; these spare the repeated work
        self._making = Locks()
        self._cpu = node.limits.cpu
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._news: set[str] = set()
        self._stopped = False

    def hear(self, changed: Fact) -> None:
        self._wake(changed.about)

    async def drop_out(self, gone: DurableFact) -> None:
        """A deleted or suspended player leaves every tournament that is still open."""
        phases, before = (pb.PHASE_WAITING, pb.PHASE_RACING), AFTER_EVERY_ID
        step = partial(lifecycle.drop_out, player_id=gone.about, now=self._clock.now())
        while page := await records.page(self._sql, phases, gone.about, before, 16):
            for before in (it.tournament_id for it in page):
                await self._change(before, step)

    async def start_what_is_due(self) -> None:
        found, now = await records.all_open(self._sql), self._clock.now()
        states = Counter("held" if it.held_by else pb.Phase.Name(it.phase) for it in found)
        _TOURNAMENTS.labels("waiting").set(states["PHASE_WAITING"])
        _TOURNAMENTS.labels("racing").set(states["PHASE_RACING"])
        _TOURNAMENTS.labels("held").set(states["held"])
        for it in found:
            if _is_due(it, now):
                self._wake(it.tournament_id)

    async def look_at_rounds(self) -> None:
        """For what no announcement told: a crash, an operator's command, or a damaged table."""
        for it in await records.all_open(self._sql):
            if it.round_began_at is not None:
                self._wake(it.tournament_id)
                await asyncio.sleep(0.001)

    def stop(self) -> None:
        self._stopped = True
        for task in self._tasks.values():
            task.cancel()

    async def attend_to(self, tournament_id: str) -> None:
        """Do what is due now, and wait for it. The caller's going away doesn't stop it."""
        for _ in range(2):  # if another node plans the round first, help to make its tables
            await asyncio.shield(spawn(self._look(tournament_id, head_start=0)))

    def _wake(self, tournament_id: str) -> None:
        self._news.add(tournament_id)
        if tournament_id not in self._tasks and not self._stopped:
            self._tasks[tournament_id] = spawn(self._follow(tournament_id))

    async def _follow(self, tournament_id: str) -> None:
        try:
            while tournament_id in self._news:
                self._news.remove(tournament_id)
                await asyncio.sleep(await self._look(tournament_id) * _REST_PER_TABLE)
        finally:
            del self._tasks[tournament_id]

    async def _look(self, tournament_id: str, head_start: float = _HEAD_START_SECONDS) -> int:
        """Returns how many tables are still racing. After a failure, a chore tries again."""
        try:
            async with self._looking.hold([tournament_id]):
                return await self._advance(await records.get(self._sql, tournament_id), head_start)
        except (StoreUnavailable, TournamentNotFound):
            return 0
        except Exception:
            if not self._stopped:
                _TOURNAMENT_FAULTS.inc()
                log.exception("a tournament failed", tournament_id=tournament_id)
            return 0

    async def _advance(self, it: Tournament, head_start: float) -> int:
        now = self._clock.now()
        if it.in_a_round:
            return await self._see_round_through(it, head_start)
        if _is_due(it, now) and it.phase == pb.PHASE_WAITING:
            await self._change(it.tournament_id, partial(lifecycle.stop_waiting, now=now))
        elif _is_due(it, now):
            await self._begin_round_in_turn(it)
        elif it.next_round_at and it.next_round_at < now + 1:  # sooner than the chore would come
            self._clock.call_at(it.next_round_at + 0.001, partial(self._wake, it.tournament_id))
        return 0

    async def _begin_round_in_turn(self, it: Tournament) -> None:
        """One at a time, or two would count on the same room. But a small round waits for no large
        one, and an origin has one place in each queue, which it takes after a rest."""
        is_small = lifecycle.tables_for(it.entrants, it.options) <= _SMALL_ROUND
        queue = "small" if is_small else "large"
        maker = f"{queue} {_origin(it)}"
        async with self._making.hold([maker]):
            await self._cpu.pace(maker, Shared.CALLS, 0)
            async with self._making.hold([queue]):
                made = await self._begin_round(it)
            self._cpu.account(maker, Shared.CALLS).debt += made * _SECONDS_PER_TABLE

    async def _begin_round(self, it: Tournament) -> int:
        """Returns how many tables it made."""
        started, change = time.perf_counter(), partial(self._change, it.tournament_id)
        for tries in range(1, _PLANS_TRIED + 1):
            entrants = await records.entrants(self._sql, it.tournament_id)
            playing = [each.player_id for each in entrants if each.status == Status.PLAYING]
            tables = lifecycle.tables_for(len(playing), it.options)
            if limit := await self._room.limit_on(tables, _origin(it)):
                if limit != it.held_by:
                    log.warning("a round must wait", tournament_id=it.tournament_id, limit=limit)
                    await change(partial(lifecycle.hold, number=it.round + 1, limit=limit))
                return 0
            earlier = await rounds.seatings(self._sql, it.tournament_id)
            if len(earlier) > it.round or len(playing) < 2:
                return 0  # the tournament has moved on since it was read
            plan, _ = await compute(
                partial(_plan, it, playing, earlier), long=len(playing) > _QUICK_TO_PAIR
            )
            # Someone who keeps joining and leaving mustn't put the round off for ever.
            assumed = playing if tries < _PLANS_TRIED else None
            step = partial(lifecycle.begin_round, plan=plan, playing=assumed, now=self._clock.now())
            if await change(step):
                await self._make_tables(it, plan.number, plan.races)
                _ROUND_SECONDS.observe(seconds := round(time.perf_counter() - started, 3))
                about = {"tournament_id": it.tournament_id, "round": plan.number}
                log.info("round started", **about, tables=len(plan.races), seconds=seconds)
                return len(plan.races)
        return 0

    async def _make_tables(self, it: Tournament, number: int, races: Sequence[RoundRace]) -> None:
        """One by one and with rests, so that a busy node slows this work and not its moves. Lost
        time is not made up: a move takes ten turns of the loop, and would meet a burst in each.

        Bots start racing at the first tables, and may leave it no free time. The rest then go in
        bulk, or the last entrants would wait for most of the round.
        """
        late_at = time.monotonic() + _LATE_SECONDS
        making: set[asyncio.Task[None]] = set()
        try:
            for race in races:
                if not (late := time.monotonic() > late_at):
                    await asyncio.sleep(_GAP_SECONDS)
                if len(making) >= (_TABLES_AT_ONCE_WHEN_LATE if late else 1):
                    done, making = await asyncio.wait(making, return_when=asyncio.FIRST_COMPLETED)
                    await asyncio.gather(*done)
                if self._stopped:
                    break
                making.add(spawn(self._make_table(it, number, race)))
            await asyncio.gather(*making)
        finally:  # none outlives a failure
            await asyncio.gather(*making, return_exceptions=True)

    async def _make_table(self, it: Tournament, number: int, race: RoundRace) -> None:
        options = pb.TableOptions()
        options.CopyFrom(it.options.table)
        options.seats = len(race.players)
        while True:
            named = await rounds.names(self._sql, race.players)
            players = {row[0]: Occupant(*row) for row in named}
            setup = seating.new_setup(options, creator_id="")
            setup = setup._replace(
                table_id=race.table_id, tournament_id=it.tournament_id, origin=_origin(it)
            )
            try:
                await self._tables.create(setup, options, [*map(players.get, race.players)], None)
            except Stale:  # another node has made it, or else it is what remains of a damaged one
                await self._read_or_abandon(it, number, race.table_id)
            except Conflict:  # such as an invite code that is taken
                continue
            return

    async def _see_round_through(self, it: Tournament, head_start: float) -> int:
        now, cancelled = self._clock.now(), it.phase == pb.PHASE_CANCELLED
        unmade, racing = await rounds.unfinished(self._sql, it.tournament_id, it.round)
        if unmade and (cancelled or not head_start or now > (it.round_began_at or 0) + head_start):
            # Even when cancelled: only a table that exists keeps another node from making it.
            await self._make_tables(it, it.round, unmade)
            unmade, racing = await rounds.unfinished(self._sql, it.tournament_id, it.round)
        for table_id, due_at in racing.items():
            if cancelled or due_at < now - _OVERDUE_SECONDS:
                live = await self._read_or_abandon(it, it.round, table_id)
                if live and cancelled:
                    await live.run(partial(table_lifecycle.close, reason=pb.CLOSE_REASON_CANCELLED))
        if not unmade and not racing:
            missed_at = await no_shows.absentees(self._sql, it.tournament_id, it.round)
            step = partial(lifecycle.end_round, number=it.round, missed_at=missed_at, now=now)
            await self._change(it.tournament_id, step)
        return len(unmade) + len(racing)

    async def _read_or_abandon(
        self, it: Tournament, number: int, table_id: str
    ) -> LiveTable | None:
        """A table that can't be read will never finish, so its round goes on without it."""
        try:
            return await self._tables.read(table_id)
        except StoreUnavailable:
            raise
        except Exception:
            await self._change(
                it.tournament_id,
                lambda locked: rounds.abandon(locked.sql, it.tournament_id, number, table_id),
            )
            _TOURNAMENT_FAULTS.inc()
            log.error(
                "a damaged race is left out", tournament_id=it.tournament_id, table_id=table_id
            )
            return None


def _origin(it: Tournament) -> str:
    """Its tables count against the address that it was made from, if that is known."""
    return it.origin or it.organizer_id


def _is_due(it: Open | Tournament, now: float) -> bool:
    if it.phase == pb.PHASE_WAITING and it.next_round_at is None:
        return now >= it.created_at + lifecycle.WAITING_SECONDS
    return it.next_round_at is not None and now >= it.next_round_at


def _plan(it: Tournament, playing: Sequence[str], earlier: Sequence[Row]) -> lifecycle.Plan:
    seats = it.options.table.seats
    of_rounds = it.options.rounds or pairing.rounds_for_all_to_meet(
        len(playing), seats, MOST_ROUNDS_BY_DEFAULT
    )
    seated = pairing.next_round(playing, seats, list(map(rounds.seating_of, earlier)), of_rounds)
    races = [
        RoundRace(ids.new_id("t"), pairing.rotated(group, race))
        for group in seated.tables
        for race in range(it.options.races_per_round)
    ]
    return lifecycle.Plan(it.round + 1, of_rounds, seated, races)
