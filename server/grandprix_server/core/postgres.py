"""PostgreSQL: the one authority for any number of nodes.

A commit that waits for a synchronous standby is hidden from readers. But if the wait is cut short,
as by a restart of the primary, its rows show although the standby lacks them, and a promotion would
lose them. So a node uses a connection only after a write on it has committed, which the standby
confirms with all that came before. A restart ends every connection, so no node can overlook one.
"""

import asyncio
import secrets
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

import asyncpg

from grandprix_server.core.concurrency import spawn, uninterrupted
from grandprix_server.core.database import Batch, Dialect, Row, T, Transaction
from grandprix_server.core.errors import OperatorError, StoreUnavailable
from grandprix_server.core.facts import KINDS, AtomicFact, Bus, Fact
from grandprix_server.core.postgres_session import (
    END_FROZEN_SESSIONS,
    SHARED_SESSIONS,
    Connector,
    Session,
)
from grandprix_server.core.postgres_url import BadUrl, read_url

_CHANNEL = "grandprix"
_FACTS_PER_NOTIFY = 150  # a payload must stay under 8,000 bytes
_READERS = 4
_WRITERS = 4  # apart, so that a crowd of readers holds up neither commits nor heartbeats
_PATIENCE_SECONDS = 5  # after which a silent database counts as down
_SCHEMA_LOCK = 0x6772616E64707278
# A session that waits for the standby outlives its client, and ending it would show its rows. The
# lock lets only one wait, of all the nodes' attempts. In one message, so no frozen node holds it.
_AWAIT_STANDBY = f"""
SET LOCAL lock_timeout = '{_PATIENCE_SECONDS - 1}s';
SELECT pg_advisory_xact_lock({_SCHEMA_LOCK + 1});
SELECT pg_logical_emit_message(TRUE, 'grandprix', '')
"""
_MIXED_UP = (asyncpg.InvalidSQLStatementNameError, asyncpg.DuplicatePreparedStatementError)
_UNAVAILABLE = (
    *_MIXED_UP,
    OSError,  # TimeoutError too
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.InsufficientPrivilegeError,
    asyncpg.PostgresSystemError,
    asyncpg.InvalidTransactionStateError,  # turned read-only, or an idle transaction was ended
    asyncpg.ObjectNotInPrerequisiteStateError,
    asyncpg.TransactionRollbackError,
)


class _Connection:
    patience: asyncio.Timeout
    """When its present use counts as failed."""

    def __init__(self, session: Session, connector: Connector, sender: str) -> None:
        self.raw = session
        self.host = connector.host
        self._connector = connector
        self._sender = sender
        self.for_others: list[Fact] = []
        self.for_here: list[Fact] = []
        self.stated: list[AtomicFact] = []
        self.confirmed_after = -1
        """How many failures the node had met when the standby was last awaited here."""
        self._wait_cancelled = False
        session.add_log_listener(self._hear)

    def _hear(self, _session: object, message: asyncpg.PostgresLogMessage) -> None:
        self._wait_cancelled |= message.server_source_function == "SyncRepWaitForLSN"

    async def commit(self, statement: str = "COMMIT") -> None:
        """If somebody cancels the wait for the standby, PostgreSQL warns, and reports success."""
        await self.raw.execute(statement)
        if self._wait_cancelled:
            raise StoreUnavailable("a commit's wait for the synchronous standby was cancelled")

    async def await_standby(self) -> None:
        try:
            await self.commit(_AWAIT_STANDBY)
        except asyncpg.LockNotAvailableError:
            raise StoreUnavailable("commits don't finish: is a synchronous standby down?") from None

    async def run(self, statement: str, *arguments: Any) -> Sequence[Row]:
        return await self.raw.fetch(statement, *arguments)

    async def run_each(self, statement: str, arguments: Sequence[Row]) -> Sequence[Row]:
        return await self.raw.fetchmany(statement, arguments) if arguments else []

    async def insert_new(self, insert: str, key: str, rows: Sequence[Row]) -> set[str]:
        inserted = await self.run_each(f"{insert} ON CONFLICT DO NOTHING RETURNING {key}", rows)
        return {row[0] for row in inserted}

    def announce(self, *facts: Fact, here: bool = True) -> None:
        self.for_others += facts
        self.for_here += facts * here

    def state(self, fact: AtomicFact) -> None:
        self.stated.append(fact)

    async def notify(self) -> None:
        words = [f"{type(fact).__name__}:{fact.about}" for fact in self.for_others]
        for start in range(0, len(words), _FACTS_PER_NOTIFY):
            payload = " ".join((self._sender, *words[start : start + _FACTS_PER_NOTIFY]))
            await self.run("SELECT pg_notify($1, $2)", _CHANNEL, payload)

    async def lock_schema(self) -> list[str]:
        """Behind another node's migration, `write` comes back here at each lock timeout. That
        shows that the database is up, so the wait may go on."""
        if self.patience.when() is not None:
            self.patience.reschedule(asyncio.get_running_loop().time() + _PATIENCE_SECONDS)
        await self.run("SELECT pg_advisory_xact_lock($1)", _SCHEMA_LOCK)
        rows = await self.run("SELECT tablename FROM pg_tables WHERE schemaname = current_schema")
        return [name for (name,) in rows]

    async def lift_time_limits(self) -> None:
        self.patience.reschedule(None)
        await self.run(
            "SELECT set_config('statement_timeout', '0', TRUE), "
            "set_config('idle_in_transaction_session_timeout', '10min', TRUE), "
            "set_config('application_name', $1, TRUE)",  # or others would end it as frozen
            self._connector.session_name("bulk"),
        )


class PostgresDatabase:
    name = "PostgreSQL"
    dialect: Dialect = "postgresql"
    shared = True

    def __init__(self, url: str, *, serving: bool) -> None:
        """The operator's commands, unlike a server, wait as long as a statement takes."""
        try:
            parsed = read_url(url)
            if serving and parsed.standby:
                raise BadUrl("the URL's target_session_attrs must allow the primary")
        except BadUrl as error:
            raise OperatorError(f"cannot connect to PostgreSQL: {error}") from None
        self._connector = Connector(parsed)
        self.bus = Bus()
        self._serving = serving
        self._sender = secrets.token_hex(4)
        self._idle: list[_Connection] = []
        self._readers = asyncio.Semaphore(_READERS)
        self._writers = asyncio.Semaphore(_WRITERS)
        self._failures = 0
        self._cause = ""  # of the last failure
        self._listener: asyncio.Task[None] | None = None
        self._closed = False

    async def open(self) -> None:
        try:
            for _ in range(2):  # the second shows up a pooler that shares sessions
                self._idle.append(await self._connect())
            self.name = f"{self._connector.database} on PostgreSQL"
        except StoreUnavailable as error:
            self._drop_idle()
            raise OperatorError(f"cannot connect to PostgreSQL: {error.cause}") from None
        encoding = self._idle[0].raw.get_settings().server_encoding
        if encoding not in ("UTF8", "SQL_ASCII"):
            self._drop_idle()
            raise OperatorError(f"the database's encoding is {encoding}: players' names need UTF8")

    async def _connect(self) -> _Connection:
        return _Connection(await self._connector.connect(), self._connector, self._sender)

    async def _use(
        self, slots: asyncio.Semaphore, work: Callable[[_Connection], Awaitable[T]]
    ) -> T:
        """A long queue is no outage, but those who queued behind a failure share it."""
        earlier = self._failures
        async with slots:
            if self._failures != earlier:
                raise StoreUnavailable(self._cause)
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS if self._serving else None) as limit:
                    return await self._lend(work, limit)
            except (StoreUnavailable, *_UNAVAILABLE) as error:
                self._drop_idle()  # whatever broke this connection has probably broken them all
                self._failures += 1
                self._cause = _describe(error)
                raise StoreUnavailable(self._cause) from error

    async def _lend(self, work: Callable[[_Connection], Awaitable[T]], limit: asyncio.Timeout) -> T:
        """A connection is kept only after a clean use, so none is ever in an unknown state."""
        connection = self._take_idle() or await self._connect()
        connection.patience = limit
        try:
            if self._serving and connection.confirmed_after != self._failures:
                connection.confirmed_after = self._failures
                await connection.await_standby()
            result = await work(connection)
        except BaseException:
            connection.raw.terminate()  # at once, before asyncpg can cancel a waiting commit
            raise
        self._idle.append(connection)
        if self._closed:
            self._drop_idle()
        return result

    def _take_idle(self) -> _Connection | None:
        while self._idle:
            connection = self._idle.pop()
            if connection.host == self._connector.host and not connection.raw.is_closed():
                return connection
            connection.raw.terminate()
        return None

    def _drop_idle(self) -> None:
        while self._idle:
            self._idle.pop().raw.terminate()

    async def run(self, statement: str, *arguments: Any) -> Sequence[Row]:
        return await self._read(lambda sql: sql.run(statement, *arguments))

    async def run_each(self, statement: str, arguments: Sequence[Row]) -> Sequence[Row]:
        return await self._read(lambda sql: sql.run_each(statement, arguments))

    async def _read(self, work: Callable[[_Connection], Awaitable[T]]) -> T:
        """A cancelled statement would cost its connection, and clients cancel as they please."""
        return await uninterrupted(self._use(self._readers, work))

    async def write(self, work: Callable[[Transaction], Awaitable[T]]) -> T:
        async def transact(connection: _Connection) -> T | Exception:
            while True:
                await connection.raw.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
                connection.for_others, connection.for_here, connection.stated = [], [], []
                try:
                    result = await work(connection)
                    if connection.stated:
                        await self.bus.react(connection, connection.stated)
                    await connection.notify()
                    await connection.commit()  # NOTIFY waits for a lock here
                except (asyncpg.DeadlockDetectedError, asyncpg.LockNotAvailableError):
                    await connection.raw.execute("ROLLBACK")
                    await connection.raw.execute(END_FROZEN_SESSIONS)
                except (StoreUnavailable, *_UNAVAILABLE):
                    raise
                except Exception as error:  # the work's own: the connection is still good
                    await connection.raw.execute("ROLLBACK")
                    return error
                else:
                    self.bus.deliver(connection.for_here)
                    return result

        outcome = await self._use(self._writers, transact)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def snapshot(self) -> AsyncGenerator[Batch]:
        connection = await self._connector.connect("snapshot")
        try:
            # A snapshot idles while its rows are being read, so the timeouts must not end it.
            await connection.execute(
                "SET idle_in_transaction_session_timeout = 0; SET statement_timeout = 0"
            )
            await connection.transaction(isolation="repeatable_read", readonly=True).start()
            for table, quoted in await connection.fetch(
                "SELECT tablename, quote_ident(tablename) FROM pg_tables "
                "WHERE schemaname = current_schema ORDER BY tablename <> 'grandprix'"
            ):
                cursor = await connection.cursor(f"SELECT * FROM {quoted}")
                while rows := await cursor.fetch(1000):
                    yield Batch(table, list(rows[0].keys()), rows)
        except (asyncpg.PostgresError, *_UNAVAILABLE) as error:
            raise StoreUnavailable(_describe(error)) from error
        finally:
            connection.terminate()

    def listen(self) -> None:
        self._listener = spawn(self._keep_listening())

    async def _keep_listening(self) -> None:
        def receive(_connection: object, _pid: int, _channel: str, payload: object) -> None:
            sender, *words = str(payload).split(" ")
            if sender != self._sender:
                facts = (word.partition(":") for word in words)
                self.bus.deliver(KINDS[kind](about) for kind, _, about in facts if kind in KINDS)

        while True:
            with suppress(StoreUnavailable, asyncpg.PostgresError, *_UNAVAILABLE):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    connection = await self._connector.connect("listener")
                host = self._connector.host
                try:
                    async with asyncio.timeout(_PATIENCE_SECONDS):
                        await connection.add_listener(_CHANNEL, receive)
                    while host == self._connector.host:  # a dead connection would just seem quiet
                        await asyncio.sleep(1)
                        await connection.execute("SELECT 1", timeout=_PATIENCE_SECONDS)
                finally:
                    connection.terminate()
            await asyncio.sleep(0.5)

    async def close(self) -> None:
        self._closed = True
        self._drop_idle()
        if self._listener:
            self._listener.cancel()
            await asyncio.wait([self._listener])


def _describe(error: BaseException) -> str:
    if isinstance(error, StoreUnavailable):
        return error.cause
    if isinstance(error, _MIXED_UP):
        return SHARED_SESSIONS
    return " ".join(str(error).split()) or "no answer in time"
