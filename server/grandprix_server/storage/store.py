"""The store, in one piece."""

import re
from collections.abc import Callable, Iterable

from grandprix_server.clock import Clock
from grandprix_server.errors import OperatorError, StoreUnavailable
from grandprix_server.storage import schema
from grandprix_server.storage.database import Database
from grandprix_server.storage.listings import Listings
from grandprix_server.storage.logs import LogRecords
from grandprix_server.storage.node_health import NodeHealth
from grandprix_server.storage.players import PlayerRecords
from grandprix_server.storage.rounds import RoundRecords
from grandprix_server.storage.sqlite import SqliteDatabase
from grandprix_server.storage.tables import TableRecords
from grandprix_server.storage.tournaments import TournamentRecords

_LIKE_A_URL = re.compile(r"(?is)://|postgres(ql)?(:|//)|:[^\\].*@|\b(password|host|dbname) *=")


class Store:
    def __init__(self, database: Database, page_key: bytes, clock: Clock) -> None:
        self.database = database
        self.page_key = page_key
        self.players = PlayerRecords(database)
        self.logs = LogRecords(database)
        self.tables = TableRecords(database)
        self.listings = Listings(database)
        self.tournaments = TournamentRecords(database, self.tell)
        self.rounds = RoundRecords(database)
        self.health = NodeHealth(database, clock)
        self._listeners: list[Callable[[Iterable[str]], None]] = [self.health.hear]

    @classmethod
    async def open(cls, location: str, clock: Clock, *, serving: bool) -> "Store":
        """Open a path or a URL, and migrate it. Raises OperatorError."""
        database = await open_database(location, serving=serving)
        try:
            store = cls(database, await schema.migrate(database), clock)
        except Exception as error:
            await database.close()
            if isinstance(error, OperatorError):
                raise
            cause = error.cause if isinstance(error, StoreUnavailable) else error
            raise OperatorError(f"cannot write to the database {database.name}: {cause}") from error
        if serving:
            database.listen(store.tell)
        return store

    def subscribe(self, listener: Callable[[Iterable[str]], None]) -> None:
        """Hear the ids of tables changed elsewhere, and of players and tournaments with news."""
        self._listeners.append(listener)

    def tell(self, ids: Iterable[str]) -> None:
        if ids:
            for listener in self._listeners:
                listener(ids)


def is_url(location: str) -> bool:
    """Or an attempt at one. Taken for a path, it would name a file, password and all."""
    return bool(_LIKE_A_URL.search(location))


async def open_database(location: str, *, serving: bool) -> Database:
    if not is_url(location):
        return SqliteDatabase(location, exclusive=serving)
    if not location.startswith(("postgresql://", "postgres://")):
        raise OperatorError("the database must be a file's path or a postgresql:// URL")
    try:
        from grandprix_server.storage.postgres import PostgresDatabase
    except ImportError:
        raise OperatorError("PostgreSQL needs grandprix-service's `postgres` extra") from None
    database = PostgresDatabase(location, serving=serving)
    await database.open()
    return database
