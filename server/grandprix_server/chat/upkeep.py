"""Chat's part in erasure, export, `check` and `restore`."""

from collections.abc import AsyncIterator, Sequence
from functools import partial
from itertools import count

from google.protobuf.timestamp_pb2 import Timestamp

from grandprix import v1 as pb
from grandprix_server.chat import messages, mutes
from grandprix_server.core.clock import set_time
from grandprix_server.core.database import Row, Transaction
from grandprix_server.core.outbox import DurableFact
from grandprix_server.rpc.node import ExportedFile, Node, Report, Restoring

_PAGE = 500


async def erase(node: Node, erased: DurableFact) -> None:
    while await node.store.write(partial(messages.remove_some_by, erased.about)):
        pass
    delete = "DELETE FROM mutes WHERE player_id = $1"
    await node.store.write(lambda sql: sql.run(delete, erased.about))


async def export(node: Node, player_id: str) -> AsyncIterator[ExportedFile]:
    """Their own messages. What others have said is those players' data."""
    if until := await mutes.muted_until(node.database, player_id, node.clock.now()):
        set_time(ends_at := Timestamp(), until)
        yield "chat/mute.json", {"endsAt": ends_at}
    place: Row = ("", 0)
    for number in count(1):
        page = await node.database.run(
            "SELECT room_id, seq, sent_at, text, phrase FROM chat_messages WHERE player_id = $1 "
            f"AND (room_id, seq) > ($2, $3) ORDER BY room_id, seq LIMIT {_PAGE}",
            player_id,
            *place,
        )
        if not page:
            return
        yield f"chat/messages-{number}.json", [_exported(row) for row in page]
        place = page[-1][:2]


def _exported(row: Row) -> dict[str, object]:
    room_id, seq, sent_at, text, phrase = row
    set_time(time := Timestamp(), sent_at)
    said = {"phrase": pb.Phrase.Name(phrase)} if phrase else {"text": text}
    return {"roomId": room_id, "seq": seq, "time": time, **said}


async def check(node: Node, report: Report) -> None:
    for (room_id,) in await node.database.run(
        "SELECT DISTINCT room_id FROM chat_messages LEFT JOIN chat_rooms USING (room_id) "
        "WHERE seq > coalesce(last_seq, 0) OR removed_seq > coalesce(last_seq, 0)"
    ):
        report.damage("Chat rooms", room_id, "it has messages past its last seq")


async def carry_over(node: Node, restoring: Restoring) -> None:
    """Mutes and deletions stay done, and no seq is used twice: a reader may still hold it."""
    for columns, table, carry in (
        ("room_id, last_seq", "chat_rooms", partial(_carry_rooms, restoring)),
        ("player_id, ends_at, set_at", "mutes", _carry_mutes),
    ):
        key, last = columns.split(",")[0], ""
        select = f"SELECT {columns} FROM {table} WHERE {key} > $1 ORDER BY {key} LIMIT {_PAGE}"
        while page := await restoring.read_replaced(select, last):
            await node.database.write(partial(carry, page))
            last = page[-1][0]


async def _carry_rooms(restoring: Restoring, rooms: Sequence[Row], sql: Transaction) -> None:
    ours = await messages.last_seqs(sql, [room_id for room_id, _ in rooms])
    for room_id, last_seq in rooms:
        if last_seq <= ours.get(room_id, 0) or not await sql.run(
            "SELECT 1 FROM tables WHERE table_id = $1 "
            "UNION SELECT 1 FROM tournaments WHERE tournament_id = $1",
            room_id,
        ):
            continue
        await sql.run(
            "INSERT INTO chat_rooms (room_id, last_seq) VALUES ($1, $2) "
            "ON CONFLICT (room_id) DO UPDATE SET last_seq = excluded.last_seq",
            room_id,
            last_seq,
        )
        select = "SELECT seq, removed_seq FROM chat_messages WHERE room_id = $1 ORDER BY seq"
        theirs = await restoring.read_replaced(select, room_id)
        if len(theirs) >= messages.KEPT:  # it has let older ones go, and whether they were deleted
            delete = "DELETE FROM chat_messages WHERE room_id = $1 AND seq < $2"
            await sql.run(delete, room_id, theirs[0][0])
        for seq, removed_seq in theirs:
            if removed_seq:
                await messages.remove(sql, room_id, seq)


async def _carry_mutes(theirs: Sequence[Row], sql: Transaction) -> None:
    for player_id, ends_at, set_at in theirs:
        later = "SELECT 1 FROM mutes WHERE player_id = $1 AND set_at >= $2"
        if not await sql.run(later, player_id, set_at):
            await mutes.mute(sql, player_id, ends_at, set_at)
