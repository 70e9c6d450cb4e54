"""One node: its parts wired together, its chores, its start and its stop."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.metadata import version

import structlog

from grandprix.v1 import (
    admin_service_pb2,
    game_service_pb2,
    player_service_pb2,
    table_service_pb2,
    tournament_service_pb2,
)
from grandprix_server import metrics
from grandprix_server.api import request_ids
from grandprix_server.api.access import Access
from grandprix_server.api.admin_service import AdminService
from grandprix_server.api.game_service import GameService
from grandprix_server.api.gate import Gate
from grandprix_server.api.limits import Limits
from grandprix_server.api.methods import methods_of
from grandprix_server.api.my_tables import MyTables
from grandprix_server.api.player_service import PlayerService
from grandprix_server.api.streams import Streams
from grandprix_server.api.table_service import TableService
from grandprix_server.api.tournament_service import TournamentService
from grandprix_server.clock import Clock
from grandprix_server.errors import OperatorError, ShuttingDown, StoreUnavailable
from grandprix_server.moderation.erasure import Erasures
from grandprix_server.moderation.operator import log_commands
from grandprix_server.players import signing_keys
from grandprix_server.players.identities import Provider
from grandprix_server.players.sessions import Sessions
from grandprix_server.settings import Settings
from grandprix_server.storage import audit
from grandprix_server.storage.presence import forget_the_departed
from grandprix_server.storage.retention import delete_closed_before
from grandprix_server.storage.store import Store
from grandprix_server.tables.matchmaking import Matchmaker
from grandprix_server.tables.registry import Tables
from grandprix_server.tournaments.director import Director
from grandprix_server.tournaments.standings import Boards
from grandprix_server.transport.certificate import Certificate
from grandprix_server.transport.grpc_port import GrpcPort
from grandprix_server.transport.http_port import HttpPort
from grandprix_server.transport.listening import ConnectionCaps, connection_caps, warn_of_exposure
from grandprix_server.transport.metrics_port import metrics_app
from grandprix_server.transport.web_port import WebApp

log = structlog.get_logger()

_GRACE_SECONDS = 2
_HUNG_SECONDS = 10.0
_DAY = 24 * 60 * 60
_LAG_SAMPLE_SECONDS = 0.1


class Server:
    def __init__(self, store: Store, clock: Clock, settings: Settings) -> None:
        self.store = store
        self.tables = Tables(store, clock, settings)
        self.ports: dict[str, GrpcPort | HttpPort] = {}
        self.certificate: Certificate | None = None
        self._clock = clock
        self._settings = settings
        self._limits = Limits(settings, clock, store.listings)
        self._streams = Streams(clock, self._limits)
        self._sessions = Sessions(store, self._streams.end_revoked)
        self._erasures = Erasures(store, self.tables)
        self._presence = self.tables.presence
        self._matchmaker = Matchmaker(store, self.tables)
        self._director = Director(store, self.tables, self._limits.limit_on_round)
        self._boards = Boards(store, clock)
        self._chores: list[asyncio.Task[None]] = []

    @classmethod
    async def start(cls, settings: Settings, clock: Clock) -> "Server":
        """Raises OperatorError."""
        provider = await Provider.of(settings, clock)
        server = cls(await Store.open(settings.database, clock, serving=True), clock, settings)
        try:
            await server._start(provider)
        except BaseException as error:
            await server.stop()
            if isinstance(error, StoreUnavailable):
                raise OperatorError(f"cannot write to the database: {error.cause}") from error
            raise
        return server

    @property
    def ready(self) -> bool:
        return self.store.health.healthy and not self._streams.closing

    async def _start(self, provider: Provider | None) -> None:
        caps = connection_caps(self._settings)
        self._bind(caps, provider)
        await self.store.health.join()
        metrics.READY.set_function(lambda: self.ready)
        for port in self.ports.values():
            await port.start()
        chores: list[tuple[float, Callable[[], Awaitable[None]]]] = [
            (0.2, self._boards.refresh),
            (0.5, self._streams.wake_the_quiet),
            (1, self._beat),
            (0.5, self._presence.save),
            (1, self._poll_tables),
            (1, self.tables.sweep),
            (1, self.tables.drop_idle),
            (1, self._sessions.poll),
            (1, self._matchmaker.lapse_unwatched),
            (1, self._director.start_what_is_due),
            (1, self._erasures.resume),
            (1, self._log_commands),
            (2, self._count_tables),
            (3, self._director.look_at_rounds),
            (60, self._limits.forget_old_rates),
            (60, self._forget_old_requests),
            (60, self._forget_the_departed),
            (60, self._delete_old_tables),
        ]
        if provider:
            chores.append((signing_keys.REFRESH_SECONDS, provider.keys.refresh))
        self._chores = [asyncio.create_task(self._repeat(*chore)) for chore in chores]
        self._chores.append(asyncio.create_task(self._measure_lag()))

        warn_of_exposure(self._settings)
        if self._settings.members_only and not self._settings.registration_key:
            log.warning("members only, but anyone may register: set --registration-key")
        addresses = {flag: str(port.address) for flag, port in self.ports.items()}
        release = version("grandprix-service")
        log.info(
            "serving",
            **addresses,
            database=self.store.database.name,
            version=release,
            max_connections=caps._asdict(),
        )

    def _bind(self, caps: ConnectionCaps, provider: Provider | None) -> None:
        store, settings, limits, streams = self.store, self._settings, self._limits, self._streams
        access = Access(self.tables, store, limits, self._clock)
        my_tables = MyTables(store, streams, self.tables)
        services = {
            player_service_pb2: PlayerService(
                store, self._sessions, provider, self._erasures, limits, settings
            ),
            admin_service_pb2: AdminService(
                store, self.tables, self._sessions, self._erasures, streams, settings
            ),
            table_service_pb2: TableService(
                store, self.tables, self._matchmaker, access, limits, my_tables
            ),
            tournament_service_pb2: TournamentService(
                store,
                self._director,
                self._boards,
                access.tournaments,
                streams,
                self._clock,
                settings,
            ),
            game_service_pb2: GameService(self.tables, access, streams, limits, my_tables),
        }
        methods = [
            method
            for module, operations in services.items()
            for service in module.DESCRIPTOR.services_by_name.values()
            for method in methods_of(service, operations)
        ]
        for method in methods:  # an alert can't see the rise of a counter that wasn't there
            metrics.CALLS.labels(method.name, "INTERNAL")
        gate = Gate(settings, self._sessions, limits, streams)
        self.certificate = tls = Certificate.of(settings)
        self.ports["grpc"] = GrpcPort(gate, methods, settings, tls, lambda: self.ready, caps.grpc)
        if settings.web:
            web = WebApp(gate, methods, settings)
            self.ports["web"] = HttpPort(
                web.serve, settings.web, "--web", caps.web, tls, web.body_bytes
            )
        if settings.metrics:
            app = metrics_app(lambda: self.ready)
            self.ports["metrics"] = HttpPort(app, settings.metrics, "--metrics", caps.metrics)

    async def stop(self) -> None:
        """Not ready; streams end UNAVAILABLE; calls and commits in flight finish."""
        self._streams.closing = True
        self._streams.end_all(ShuttingDown())
        self.tables.timekeeper.stop()
        self._director.stop()
        self._erasures.stop()
        for chore in self._chores:
            chore.cancel()
        await asyncio.gather(*(port.stop(_GRACE_SECONDS) for port in self.ports.values()))
        with suppress(TimeoutError):  # a store that hangs has acknowledged nothing
            await asyncio.wait_for(self._close_store(), 1)

    async def _close_store(self) -> None:
        try:
            await self.tables.committer.finish()
            await self._presence.finish()
            await self.store.health.finish()
        finally:
            await self.store.database.close()

    async def _repeat(self, seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                await chore()
            except StoreUnavailable as error:
                self.store.health.fail(error)
            except Exception:
                log.exception("a chore failed", chore=chore.__name__)
            await self._clock.sleep(seconds)

    async def _beat(self) -> None:
        """A disk that hangs gives no error."""
        try:
            await asyncio.wait_for(self.store.health.beat(), _HUNG_SECONDS)
        except TimeoutError:
            raise StoreUnavailable(f"no write has finished for {_HUNG_SECONDS:g} s") from None

    async def _poll_tables(self) -> None:
        try:
            await self.tables.poll()
        except StoreUnavailable as error:
            # Races may be going on through other nodes. Send the clients there.
            self._streams.end_all(error)
            raise

    async def _log_commands(self) -> None:
        await log_commands(self.store)

    async def _count_tables(self) -> None:
        for phase, count in (await self.store.listings.count_open()).items():
            metrics.TABLES.labels(phase).set(count)

    async def _forget_old_requests(self) -> None:
        await self.store.tables.forget_requests_before(self._clock.now() - request_ids.KEPT_SECONDS)

    async def _forget_the_departed(self) -> None:
        await forget_the_departed(self.store.database)

    async def _delete_old_tables(self) -> None:
        if days := self._settings.retention_days:
            before = self._clock.now() - days * _DAY
            if count := await delete_closed_before(self.store.database, before):
                log.info("deleted old tables", count=count)
            a_year_ago = self._clock.now() - 365 * _DAY
            await audit.forget_before(self.store.database, min(before, a_year_ago))
            for live in list(self.tables.loaded.values()):  # a poller would keep one in memory
                if (live.table.lobby.closed_at or before) < before:
                    del self.tables.loaded[live.table_id]

    async def _measure_lag(self) -> None:
        while True:
            expected = time.monotonic() + _LAG_SAMPLE_SECONDS
            await asyncio.sleep(_LAG_SAMPLE_SECONDS)
            lag = max(0, time.monotonic() - expected)
            metrics.LOOP_LAG.observe(lag)
            self._limits.loop_lag += (lag - self._limits.loop_lag) / 8  # one hiccup isn't overload
