"""The load generator: real two-player races, each move timed until the opponent sees it."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from grandprix import v1 as pb
from grandprix.client import AsyncClient
from grandprix.errors import error_of_failure

PATHS = {"batched": 50, "play": 1, "socket": 1, "unary": 1}
"""How moves travel, and how many tables each player then has."""
_SETTING_UP_AT_ONCE = 16

Send = Callable[[pb.View], None]


@dataclass(frozen=True)
class Plan:
    tables: int = 100
    path: str = "play"
    rate: float = 0
    """Moves a second over all the tables; 0 is flat out."""
    registration_key: str = ""
    web_url: str = ""
    """For the socket path, such as ws://127.0.0.1:8080."""
    ca_file: Path | None = None


@dataclass
class Tally:
    latencies: list[float] = field(default_factory=list)
    """One for each move, in seconds."""
    races: int = 0
    seconds: float = 0

    def percentile(self, percent: float) -> float:
        ordered = sorted(self.latencies)
        return ordered[min(len(ordered) - 1, int(len(ordered) * percent / 100))]


class _Table:
    """A closed loop: the next move waits until both players have seen the last."""

    def __init__(self, tally: Tally, mean_pause: float) -> None:
        self.dealt, self.finished = asyncio.Event(), asyncio.Event()
        self._tally = tally
        self._mean_pause = mean_pause
        self._seen: dict[int, tuple[pb.View, Send]] = {}
        self._mover: int | None = None
        self._sent_at = 0.0

    def see(self, view: pb.View, send: Send) -> None:
        if self.finished.is_set():
            return
        self._seen[view.my_seat] = (view, send)
        if self._mover not in (None, view.my_seat):
            self._tally.latencies.append(time.perf_counter() - self._sent_at)
        other = self._seen.get(1 - view.my_seat)
        if not other or other[0].seq != view.seq:
            return
        if view.phase != pb.PHASE_RACING:
            self._tally.races += 1
            self.finished.set()
        elif self.dealt.is_set():
            self.go_on()
        self.dealt.set()

    def go_on(self) -> None:
        if self._mean_pause:
            pause = random.expovariate(1 / self._mean_pause)
            asyncio.get_running_loop().call_later(pause, self._move)
        else:
            self._move()

    def _move(self) -> None:
        if self.finished.is_set():
            return
        self._mover, self._sent_at = self._seen[0][0].decision.seat, time.perf_counter()
        view, send = self._seen[self._mover]
        send(view)


class Load:
    """Make one with `Load.open`. Then each `deal` sets up a round of races, and `race` runs it."""

    def __init__(self, plan: Plan, tally: Tally, tasks: asyncio.TaskGroup) -> None:
        self._plan = plan
        self._tally = tally
        self._tasks = tasks
        self._running: set[asyncio.Task[None]] = set()
        self._slots = asyncio.Semaphore(_SETTING_UP_AT_ONCE)
        self._pairs: list[list[tuple[AsyncClient, Callable[[str], None]]]] = []
        self._tables: dict[str, _Table] = {}
        self._open_socket: Callable[[str], Any] | None = None

    @classmethod
    @asynccontextmanager
    async def open(
        cls, connect: Callable[[], AsyncClient], plan: Plan, tally: Tally
    ) -> AsyncIterator["Load"]:
        """Registers the players, each on a connection of its own."""
        try:
            async with AsyncExitStack() as clients, asyncio.TaskGroup() as tasks:
                load = cls(plan, tally, tasks)
                if plan.path == "socket":
                    # Here, since loading aiohttp would slow the start of every command.
                    from grandprix.load_socket import SocketSession, http_session

                    http = await clients.enter_async_context(http_session(plan.ca_file))
                    load._open_socket = partial(SocketSession, http, plan.web_url)
                for _ in range(0, plan.tables, PATHS[plan.path]):
                    pair = [await clients.enter_async_context(connect()) for _ in range(2)]
                    load._pairs.append([await load._enlist(client) for client in pair])
                yield load
                for task in load._running:
                    task.cancel()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def deal(self) -> None:
        self._tables = {}
        await asyncio.gather(*(self._seat(number) for number in range(self._plan.tables)))

    async def race(self) -> None:
        started = time.perf_counter()
        for table in self._tables.values():
            table.go_on()
        try:
            for table in self._tables.values():
                await table.finished.wait()
        finally:  # if cancelled, make no more moves
            for table in self._tables.values():
                table.finished.set()
        self._tally.seconds += time.perf_counter() - started

    async def _seat(self, number: int) -> None:
        (first, _), (second, _) = pair = self._pairs[number // PATHS[self._plan.path]]
        table = _Table(self._tally, self._plan.rate and self._plan.tables / self._plan.rate)
        async with self._slots:
            view = await first.create_table(distance_km=1000, unlisted=True, counter_timer=60)
            await second.join_table(invite_code=view.invite_code)
            self._tables[view.table_id] = table
            for _, watch in pair:
                watch(view.table_id)
            await table.dealt.wait()

    async def _enlist(self, client: AsyncClient) -> tuple[AsyncClient, Callable[[str], None]]:
        key = self._plan.registration_key
        await client.register("Bench", kind=pb.PLAYER_KIND_BOT, registration_key=key)
        if self._plan.path == "unary":
            return client, lambda table_id: self._spawn(self._follow(client, table_id))
        session = self._open_socket(client.token) if self._open_socket else client.play()

        def send(view: pb.View) -> None:
            session.move(view.table_id, view.decision.number, view.decision.legal_moves[0])

        async def read() -> None:
            async for response in session:
                for failure in response.failures:
                    raise error_of_failure(failure)
                for update in response.updates:
                    self._tables[update.table_id].see(update.view, send)
                    if update.view.phase != pb.PHASE_RACING:
                        session.unwatch(update.table_id)

        self._spawn(read())
        return client, session.watch

    async def _follow(self, client: AsyncClient, table_id: str) -> None:
        def send(view: pb.View) -> None:
            decision = view.decision
            self._spawn(client.submit_move(table_id, decision.number, decision.legal_moves[0]))

        table = self._tables[table_id]
        async with aclosing(client.stream_events(table_id)) as updates:
            async for update in updates:
                table.see(update.view, send)
                if update.view.phase != pb.PHASE_RACING:
                    return

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        task = self._tasks.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
