"""Who may say what, who hears it, and when it goes."""

import asyncio
from contextlib import aclosing

import pytest

from grandprix import v1 as pb
from grandprix_server.chat import messages, mutes
from tests.support.accounts import rows_holding
from tests.support.lobby import at_once, create, finished
from tests.support.node import Node
from tests.support.tournament import Cup
from tests.support.user import outcome, refused, seat
from tests.support.waiting import eventually, next_where

HELLO = pb.PHRASE_HELLO


async def texts(user, **room):
    return [it.text or it.phrase for it in (await user.ListMessages(**room)).messages]


async def next_news(stream):
    return (await next_where(stream, lambda it: it.update.messages or it.update.removed)).update


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
async def test_messages_resume_from_a_cursor_on_any_node_and_stay_out_of_the_log(site):
    ann, bob = await site.players(2)
    room = {"table_id": await seat([ann, bob], unlisted=True)}
    before = await ann.events(**room)
    async with aclosing(bob.StreamMessages(**room)) as stream:
        assert (await anext(stream)).update == pb.ChatUpdate(free_text=True, **room)
        tabs = site.tabs(ann, 4)
        sent = await at_once(
            *(it.SendMessage(text=" <b>é ", request_id="1", **room) for it in tabs)
        )
        [first] = (await next_news(stream)).messages
        assert [it.message for it in sent] == [first] * 4
        assert (first.seq, first.player_id, first.name, first.text) == (
            1,
            ann.id,
            "Player 0",
            "<b>é",
        )
    await at_once(*(it.SendMessage(phrase=HELLO, **room) for it in tabs))
    await site.restart(ann, bob)
    async with aclosing(bob.StreamMessages(after_seq=1, **room)) as stream:
        assert [it.seq for it in (await next_news(stream)).messages] == [2, 3, 4, 5]
        await bob.SendMessage(text="Mine", **room)
        await next_news(stream)
        assert await ann.events(**room) == before
        await ann.DeletePlayer()
        assert (await next_news(stream)).removed == [1, 2, 3, 4, 5]
    assert await texts(bob, **room) == ["Mine"]
    assert (await bob.ListMessages(after_seq=2, **room)).removed == [1, 2]
    with refused("SEQ_OUT_OF_RANGE"):
        await bob.ListMessages(after_seq=2**64 - 1, **room)


async def test_play_carries_rooms_and_drops_a_reader_who_leaves_an_unlisted_one(node):
    ann, bob = await node.players(2)
    view, requests = await create(ann, seats=3, unlisted=True), asyncio.Queue()
    await bob.JoinTable(invite_code=view.invite_code)
    room = {"table_id": view.table_id}

    async def asks():
        while True:
            yield await requests.get()

    requests.put_nowait(pb.PlayRequest(chat_watches=[{"tournament_id": "nonsense"}, room]))
    async with aclosing(bob.Play(asks())) as play:
        [failure] = (await next_where(play, lambda it: it.chat_failures)).chat_failures
        assert failure.tournament_id == "nonsense"
        await ann.SendMessage(text="One", **room)
        got = await next_where(play, lambda it: it.chat_updates and it.chat_updates[-1].messages)
        assert got.chat_updates[-1].messages[0].text == "One"
        await bob.LeaveTable(**room)
        await ann.SendMessage(text="Secret", **room)
        got = await next_where(play, lambda it: it.chat_updates or it.chat_failures)
        assert [it.reason for it in got.chat_failures] == [pb.ERROR_REASON_TABLE_NOT_FOUND]
        assert not got.chat_updates


async def test_who_may_read_and_write(node, clock):
    ann, bob, outsider = await node.players(3)
    listed, unlisted = await finished([ann, bob]), await create(ann, organize=True, unlisted=True)
    await ann.SendMessage(table_id=listed, phrase=HELLO)
    await ann.SendMessage(table_id=unlisted.table_id, text="Psst")
    assert await texts(node.spectator, table_id=listed) == [HELLO]
    code = {"table_id": unlisted.table_id, "invite_code": unlisted.invite_code}
    assert await texts(node.spectator, **code) == ["Psst"]
    cup = await Cup.started(node, 2)
    [table] = await cup.racing(1)
    for writer in (cup.organizer, cup.entrants[0]):
        await writer.SendMessage(tournament_id=cup.id, phrase=HELLO)
        await writer.SendMessage(table_id=table.table_id, phrase=HELLO)
    assert await texts(outsider, tournament_id=cup.id) == [HELLO] * 2
    for reason, call in [
        ("TABLE_NOT_FOUND", outsider.ListMessages(table_id=unlisted.table_id)),
        ("TABLE_NOT_FOUND", outsider.SendMessage(table_id=unlisted.table_id, phrase=HELLO)),
        ("NOT_SEATED", outsider.SendMessage(table_id=listed, phrase=HELLO)),
        ("NOT_SEATED", outsider.SendMessage(tournament_id=cup.id, phrase=HELLO)),
        ("NOT_ENABLED", ann.SendMessage(table_id=listed, text="Hello")),
        ("INVALID_FIELD", ann.SendMessage(table_id=listed, tournament_id=cup.id, phrase=HELLO)),
        ("INVALID_FIELD", ann.SendMessage(table_id=listed, phrase=HELLO, text="Hello")),
        ("INVALID_FIELD", ann.SendMessage(table_id=listed, phrase=99)),
        *(
            ("INVALID_FIELD", ann.SendMessage(table_id=unlisted.table_id, text=text))
            for text in ("", " ", "x" * 241, "a\nb", "\x1b[2J", "a\u202eb")
        ),
    ]:
        assert await outcome(call) == reason
    await ann.AnswerRematch(table_id=listed, accept=False)
    await bob.SendMessage(table_id=listed, phrase=pb.PHRASE_GOOD_RACE)
    clock.skip(3601)
    with refused("WRONG_PHASE"):
        await bob.SendMessage(table_id=listed, phrase=HELLO)


@pytest.mark.parametrize("mode, answer", [("text", ["Hi"]), ("off", "NOT_ENABLED")])
async def test_the_operator_chooses_what_may_be_said(start_node, mode, answer):
    ann = await (await start_node(chat=mode)).register()
    room = {"table_id": (await create(ann)).table_id}
    await outcome(ann.SendMessage(text="Hi", **room))
    assert await outcome(texts(ann, **room)) == answer


async def test_rate_history_and_retention(start_node, clock, monkeypatch, time_stands_still):
    monkeypatch.setattr(messages, "KEPT", 4)
    node = await start_node(retention_days=1)
    ann, bob = await node.players(2)
    room = {"table_id": await finished([ann, bob], unlisted=True)}
    for number in range(10):
        await ann.SendMessage(text=f"Zebulon {number}", request_id=str(number), **room)
    with refused("LIMIT_EXCEEDED"):
        await ann.SendMessage(phrase=HELLO, **room)
    assert (await ann.SendMessage(text="Zebulon 0", request_id="0", **room)).message.seq == 1
    await bob.SendMessage(phrase=HELLO, **room)
    assert await texts(bob, **room) == ["Zebulon 7", "Zebulon 8", "Zebulon 9", HELLO]
    await ann.AnswerRematch(accept=False, **room)

    async def is_gone():
        clock.skip(86_401)
        return not await rows_holding(node, "Zebulon")

    await eventually(is_gone)


async def test_a_restore_keeps_mutes_deletions_and_blocks(node, operate, database, clock):
    ann, bob = await node.players(2)
    room = {"table_id": await seat([ann, bob], unlisted=True)}
    for text in ("Kept", "Rude"):
        await ann.SendMessage(text=text, **room)
    await operate("backup", "saved.db")
    write = node.server.store.write
    assert await write(lambda sql: messages.remove(sql, room["table_id"], 2))
    await write(lambda sql: mutes.mute(sql, ann.id, clock.now() + 600))
    await bob.BlockPlayer(player_id=ann.id, blocked=True)
    await node.stop()
    await operate("restore", "saved.db")

    node = await Node(database, clock).start()
    try:
        ann, bob = ann.via(node.transport), bob.via(node.transport)
        assert (await texts(ann, **room), await texts(bob, **room)) == (["Kept"], [])
        assert (await ann.ListMessages(after_seq=3, **room)).removed == [2]
        with refused("PLAYER_MUTED"):
            await ann.SendMessage(phrase=HELLO, **room)
        clock.skip(601)
        await ann.SendMessage(phrase=HELLO, **room)
    finally:
        await node.close()


async def test_a_restore_keeps_a_deletion_that_a_full_room_has_forgotten(
    node, operate, monkeypatch
):
    monkeypatch.setattr(messages, "KEPT", 3)
    ann, bob = await node.players(2)
    room = {"table_id": await seat([ann, bob], unlisted=True)}
    for text in ("Rude", "Kept"):
        await ann.SendMessage(text=text, **room)
    await operate("backup", "saved.db")
    assert await node.server.store.write(lambda sql: messages.remove(sql, room["table_id"], 1))
    for text in ("Later", "Last"):
        await bob.SendMessage(text=text, **room)
    await node.stop()
    await operate("restore", "saved.db")
    await node.start()
    assert await texts(ann.via(node.transport), **room) == ["Kept"]
