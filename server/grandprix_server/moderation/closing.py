"""Closing a table on the operator's word, even a damaged one."""

from enum import Enum, auto
from functools import partial

from grandprix import v1 as pb
from grandprix_server.errors import StoreUnavailable
from grandprix_server.storage.store import Store
from grandprix_server.storage.write_off import next_position, write_off
from grandprix_server.tables import lifecycle
from grandprix_server.tables.live import LiveTable
from grandprix_server.tables.registry import Tables


class Closing(Enum):
    CLOSED = auto()
    CLOSED_ALREADY = auto()
    WRITTEN_OFF = auto()
    """It is damaged, and was closed without its log being read."""


async def close_table(store: Store, tables: Tables, table_id: str) -> Closing:
    if live := await read_whole(store, tables, table_id):
        change = await live.run(partial(lifecycle.close, reason=pb.CLOSE_REASON_OPERATOR))
        return Closing.CLOSED_ALREADY if change.is_empty else Closing.CLOSED
    was_open = await store.database.write(lambda sql: write_off(sql, table_id, tables.clock.now()))
    return Closing.WRITTEN_OFF if was_open else Closing.CLOSED_ALREADY


async def read_whole(store: Store, tables: Tables, table_id: str) -> LiveTable | None:
    """None if its log can't be read, or has lost its last rows."""
    committed = await next_position(store.database, table_id)
    try:
        live = await tables.read(table_id)
    except StoreUnavailable:
        raise
    except Exception:
        return None
    return live if len(live.rows) >= committed else None
