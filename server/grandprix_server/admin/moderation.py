"""Acting on one player or table. Running servers find out through their polls."""

from functools import partial

from grandprix import v1 as pb
from grandprix_server import ids
from grandprix_server.admin.opening import existing_store, tables_of
from grandprix_server.errors import OperatorError, StoreUnavailable
from grandprix_server.storage.store import Store
from grandprix_server.tables import lifecycle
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


async def cancel_table(location: str, table_id: str) -> bool:
    """False if it was closed already."""
    async with existing_store(location) as store:
        if not (ids.is_id(table_id) and await store.tables.setup(table_id)):
            raise OperatorError("no table has that id; ids begin with t and have 17 characters")
        return await close_table(tables_of(store), table_id)


class Unreadable(OperatorError):
    def __init__(self, table_id: str) -> None:
        super().__init__(f"table {table_id} is damaged, and can be neither played nor cancelled")


async def close_table(tables: Tables, table_id: str) -> bool:
    try:
        live = await tables.read(table_id)
    except StoreUnavailable:
        raise
    except Exception as error:
        raise Unreadable(table_id) from error
    change = await live.run(partial(lifecycle.close, reason=pb.CLOSE_REASON_OPERATOR))
    return not change.is_empty
