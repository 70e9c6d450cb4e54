"""PostgreSQL: the one authority for any number of nodes."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import asyncpg

from grandprix_server.concurrency import spawn
from grandprix_server.errors import OperatorError, StoreUnavailable
from grandprix_server.storage.database import Row, T, Transaction

_CHANNEL = "grandprix"
_NOTIFY_BYTES = 7900  # PostgreSQL allows under 8,000; the polls find what is cut off
_CONNECTIONS = 8
_SCHEMA_LOCK = 0x6772616E64707278
_SESSION = {
    "application_name": "grandprix",
    # A frozen node mustn't keep its locks, and nobody waits for ever on one that does.
    "idle_in_transaction_session_timeout": "2s",
    "lock_timeout": "3s",
}
_TRY_AGAIN = (asyncpg.DeadlockDetectedError, asyncpg.LockNotAvailableError)
_UNAVAILABLE = (
    OSError,  # TimeoutError too
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.PostgresSystemError,
    asyncpg.InvalidTransactionStateError,  # a read-only standby, or an idle transaction ended
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
    asyncpg.ObjectNotInPrerequisiteStateError,
    *_TRY_AGAIN,
)


class _Connection:
    def __init__(self, connection: "asyncpg.Connection[Any]", sender: str) -> None:
        self.raw = connection
        self._sender = sender

    async def run(self, statement: str, *arguments: Any) -> Sequence[Row]:
        return await self.raw.fetch(statement, *arguments)

    async def run_each(self, statement: str, arguments: Sequence[Row]) -> Sequence[Row]:
        return await self.raw.fetchmany(statement, arguments) if arguments else []

    async def announce(self, ids: Iterable[str]) -> None:
        payload = " ".join((self._sender, *ids))[:_NOTIFY_BYTES]
        await self.run("SELECT pg_notify($1, $2)", _CHANNEL, payload)

    async def lock_schema(self) -> list[str]:
        await self.run("SELECT pg_advisory_xact_lock($1)", _SCHEMA_LOCK)
        rows = await self.run("SELECT tablename FROM pg_tables WHERE schemaname = current_schema")
        return [name for (name,) in rows]


class PostgresDatabase:
    shared = True

    def __init__(self, url: str, *, patience: float | None = 5) -> None:
        """`patience`: the seconds after which a silent database counts as down."""
        self._url = url
        self._patience = patience
        self._sender = secrets.token_hex(4)
        self._idle: list[_Connection] = []
        self._slots = asyncio.Semaphore(_CONNECTIONS)
        self._listener: asyncio.Task[None] | None = None
        self.name = "PostgreSQL"

    async def open(self) -> None:
        try:
            parts = urlsplit(self._url)
            if "@" in parts.path + parts.fragment:  # part of the password, so show none of it
                raise ValueError
            self._idle.append(await self._connect())
        except (OSError, asyncpg.PostgresError, asyncpg.TargetServerAttributeNotMatched) as error:
            raise OperatorError(f"cannot connect to PostgreSQL: {_describe(error)}") from None
        except (ValueError, IndexError, OverflowError, asyncpg.InterfaceError):
            raise OperatorError(
                "the database URL is not like postgresql://user:password@host:5432/name "
                "(percent-encode any special character in the password)"
            ) from None

    async def _connect(self) -> _Connection:
        connection = await asyncpg.connect(self._url, timeout=5, server_settings=_SESSION)
        try:
            if await connection.fetchval("SHOW synchronous_commit", timeout=5) == "off":
                await connection.execute("SET synchronous_commit = on", timeout=5)
        except BaseException:
            connection.terminate()
            raise
        return _Connection(connection, self._sender)

    async def _use(self, work: Callable[[_Connection], Awaitable[T]]) -> T:
        """A connection is kept only after a clean use, so none is ever in an unknown state."""
        try:
            async with asyncio.timeout(self._patience), self._slots:
                connection = self._take_idle() or await self._connect()
                try:
                    result = await work(connection)
                except BaseException:
                    connection.raw.terminate()
                    raise
                self._idle.append(connection)
                return result
        except _UNAVAILABLE as error:
            self._drop_idle()  # whatever broke this connection has probably broken them all
            raise StoreUnavailable(_describe(error)) from error

    def _take_idle(self) -> _Connection | None:
        while self._idle:
            if not (connection := self._idle.pop()).raw.is_closed():
                return connection
        return None

    def _drop_idle(self) -> None:
        while self._idle:
            self._idle.pop().raw.terminate()

    async def run(self, statement: str, *arguments: Any) -> Sequence[Row]:
        return await self._use(lambda connection: connection.run(statement, *arguments))

    async def run_each(self, statement: str, arguments: Sequence[Row]) -> Sequence[Row]:
        return await self._use(lambda connection: connection.run_each(statement, arguments))

    async def write(self, work: Callable[[Transaction], Awaitable[T]]) -> T:
        async def transact(connection: _Connection) -> T | Exception:
            while True:
                await connection.raw.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
                try:
                    result = await work(connection)
                except _TRY_AGAIN:
                    await connection.raw.execute("ROLLBACK")
                except _UNAVAILABLE:
                    raise
                except Exception as error:  # the work's own: the connection is still good
                    await connection.raw.execute("ROLLBACK")
                    return error
                else:
                    await connection.raw.execute("COMMIT")
                    return result

        outcome = await self._use(transact)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def snapshot(self) -> AsyncGenerator[tuple[str, Sequence[Row]]]:
        try:
            connection = (await self._connect()).raw
            try:
                await connection.execute("SET idle_in_transaction_session_timeout = 0")
                await connection.transaction(isolation="repeatable_read", readonly=True).start()
                for table, quoted in await connection.fetch(
                    "SELECT tablename, quote_ident(tablename) FROM pg_tables "
                    "WHERE schemaname = current_schema ORDER BY tablename <> 'grandprix'"
                ):
                    cursor = await connection.cursor(f"SELECT * FROM {quoted}")
                    while rows := await cursor.fetch(1000):
                        yield table, rows
            finally:
                connection.terminate()
        except (asyncpg.PostgresError, *_UNAVAILABLE) as error:
            raise StoreUnavailable(_describe(error)) from error

    def listen(self, hear: Callable[[list[str]], None]) -> None:
        self._listener = spawn(self._keep_listening(hear))

    async def _keep_listening(self, hear: Callable[[list[str]], None]) -> None:
        def receive(_connection: object, _pid: int, _channel: str, payload: object) -> None:
            sender, *ids = str(payload).split()
            if sender != self._sender:
                hear(ids)

        while True:
            with suppress(asyncpg.PostgresError, *_UNAVAILABLE):
                connection = (await self._connect()).raw
                try:
                    await asyncio.wait_for(connection.add_listener(_CHANNEL, receive), 5)
                    while True:  # a dead connection would otherwise just seem quiet
                        await asyncio.sleep(1)
                        await connection.execute("SELECT 1", timeout=5)
                finally:
                    connection.terminate()
            await asyncio.sleep(0.5)

    async def close(self) -> None:
        if self._listener:
            self._listener.cancel()
            await asyncio.wait([self._listener])
        self._drop_idle()


def _describe(error: Exception) -> str:
    return " ".join(str(error).split()) or "no answer in time"
