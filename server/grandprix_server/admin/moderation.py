"""Acting on one player or table. Running servers find out through their polls."""

from enum import Enum, auto
from functools import partial

from grandprix import v1 as pb
from grandprix_server import ids
from grandprix_server.admin.opening import existing_store, tables_of
from grandprix_server.errors import OperatorError, StoreUnavailable
from grandprix_server.storage.store import Store
from grandprix_server.storage.write_off import is_open, next_position, write_off
from grandprix_server.tables import lifecycle
from grandprix_server.tables.live import LiveTable
from grandprix_server.tables.registry import Tables


async def set_suspended(location: str, player_id: str, suspended: bool) -> None:
    async with existing_store(location) as store:
        await _check_player(store, player_id)
        await store.players.set_suspended(player_id, suspended)


async def reset_token(location: str, player_id: str) -> str:
    async with existing_store(location) as store:
        await _check_player(store, player_id)
        token = ids.new_token()
        await store.players.replace_tokens(player_id, ids.hash_token(token))
        return token


async def _check_player(store: Store, player_id: str) -> None:
    if not (ids.is_id(player_id) and await store.players.get(player_id)):
        raise OperatorError("no player has that id; ids begin with p and have 17 characters")


class Closing(Enum):
    CLOSED = auto()
    CLOSED_ALREADY = auto()
    WRITTEN_OFF = auto()
    """It is damaged, and was closed without its log being read."""


async def cancel_table(location: str, table_id: str) -> Closing:
    async with existing_store(location) as store:
        if not ids.is_id(table_id) or not (
            await store.tables.setup(table_id) or await is_open(store.database, table_id)
        ):
            raise OperatorError("no table has that id; ids begin with t and have 17 characters")
        return await close_table(store, tables_of(store), table_id)


async def close_table(store: Store, tables: Tables, table_id: str) -> Closing:
    if live := await _read_whole(store, tables, table_id):
        change = await live.run(partial(lifecycle.close, reason=pb.CLOSE_REASON_OPERATOR))
        return Closing.CLOSED_ALREADY if change.is_empty else Closing.CLOSED
    was_open = await store.database.write(lambda sql: write_off(sql, table_id, tables.clock.now()))
    return Closing.WRITTEN_OFF if was_open else Closing.CLOSED_ALREADY


async def _read_whole(store: Store, tables: Tables, table_id: str) -> LiveTable | None:
    """None if its log can't be read, or has lost its last rows."""
    committed = await next_position(store.database, table_id)
    try:
        live = await tables.read(table_id)
    except StoreUnavailable:
        raise
    except Exception:
        return None
    return live if len(live.rows) >= committed else None
