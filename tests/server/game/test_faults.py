"""One table's trouble is its own, and the database holds nothing that signs anyone in."""

import asyncio
import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from grandprix import v1 as pb
from grandprix_engine.bots import BUILT_IN
from tests.support.game import Game, deck_dealing, kinds, seconds, stack
from tests.support.probes import metric, until_out_of_memory
from tests.support.user import refused
from tests.support.waiting import eventually

BEGINNER = pb.BOT_LEVEL_BEGINNER


def sql(database, statement, *arguments):
    with closing(sqlite3.connect(database, 30)) as connection, connection:
        return connection.execute(statement, arguments).fetchall()


async def in_database(*arguments):
    return await asyncio.to_thread(sql, *arguments)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE log SET events = x'ffffff' WHERE table_id = ? AND position = 2",
        "UPDATE log SET events = x'' WHERE table_id = ? AND position = 2",
        "UPDATE log SET events = substr(events, 1, 20) WHERE table_id = ? AND position = 0",
        "DELETE FROM log WHERE table_id = ? AND position = 2",
    ],
)
async def test_a_damaged_table_stops_no_other(node, database, damage):
    options = {"move_timer": {"seconds": 300}, "counter_attack": "COUNTER_ATTACK_OFF"}
    damaged, sound = [await Game.start(node, **options) for _ in range(2)]
    await damaged.step()
    user, view = await damaged.turn()
    await user.answer(view)
    await sound.step()  # so that the damaged table is due first
    before, faults = await sound.view(), metric("table_faults_total")
    await until_out_of_memory(node, damaged.id)
    await in_database(database, damage, damaged.id)

    for call in (damaged.view, lambda: user.answer(view)):
        with refused("INTERNAL") as caught:
            await call()
        assert caught.value.message.startswith("internal error, logged as call ")
    node.clock.skip(240)
    assert kinds(await sound.events_once_any(before.seq))[0] == "decision_timed_out"
    await eventually(lambda: metric("table_faults_total") > faults)
    await sound.step()
    assert len((await node.spectator.ListTables()).tables) == 2


async def test_a_table_whose_writes_fail_does_not_fail_those_that_share_its_commit(node, database):
    cursed, *others = games = [await Game.start(node) for _ in range(4)]
    turns = [await game.turn() for game in games]
    await in_database(
        database,
        f"CREATE TRIGGER curse BEFORE INSERT ON log WHEN new.table_id = '{cursed.id}' "
        "BEGIN SELECT abs(-9223372036854775808); END",
    )
    moves = [user.answer(view) for user, view in turns]
    failure, *seqs = await asyncio.gather(*moves, return_exceptions=True)
    assert failure.reason == "INTERNAL" and "overflow" not in failure.message
    assert seqs == [(await game.view()).seq for game in others]
    assert await cursed.turn() == turns[0]
    await in_database(database, "DROP TRIGGER curse")
    assert await cursed.step() > turns[0][1].seq


@pytest.mark.parametrize("choose", [lambda *_: 1 / 0, lambda *_: "no move"])
async def test_a_built_in_bot_that_fails_still_moves_and_is_counted(node, monkeypatch, choose):
    monkeypatch.setattr(BUILT_IN["beginner"], "choose", choose)
    stack(monkeypatch, deck_dealing("", "GO"))
    ann, failures = await node.register(), metric("bot_failures_total")
    game = Game([ann], (await ann.CreateTable(bots=[BEGINNER])).view.table_id)
    events = await game.events_once_any(await game.step())
    assert events[0].card_played == pb.CardPlayed(seat=1, card=pb.CARD_GO)
    assert metric("bot_failures_total") == failures + 1


@pytest.mark.parametrize("held", ["ELITE_DRIVER", ""])
async def test_a_built_in_bot_pauses_over_an_attack_with_or_without_the_card(
    node, monkeypatch, held
):
    monkeypatch.setattr(BUILT_IN["beginner"], "choose", lambda _, view: view.legal_moves[0])
    stack(monkeypatch, deck_dealing("ACCIDENT", f"GO {held}"))
    ann = await node.register()
    created = await ann.CreateTable(options={"bot_delay": {"seconds": 9}}, bots=[BEGINNER])
    game = Game([ann], created.view.table_id)
    for words in ("DISCARD KM_25", "PLAY ACCIDENT 1"):
        seq = await game.step(words)
        assert await game.events(seq) == []
        node.clock.skip(9)
        await game.events_once_any(seq)
    asked, answered, *_ = await game.events(seq - 1)
    assert asked.decision_opened.kind == pb.DECISION_KIND_COUNTER
    assert seconds(answered.time) - seconds(asked.time) > 8.99


async def test_a_crowd_of_bot_tables_does_not_starve_a_players(start_node):
    """Counted in moves: were the tables served in turn, each would get as many as the player's."""
    node, crowd, rounds = await start_node(no_limits=True), 200, 8
    ann = await node.register()
    options = {"seats": 4, "distance_km": 1000}
    await asyncio.gather(
        *(
            ann.CreateTable(options=options, bots=[BEGINNER] * 4, organize=True)
            for _ in range(crowd)
        )
    )
    created = await ann.CreateTable(options=options, bots=[BEGINNER] * 3)
    view, moves = created.view, metric("moves_total")
    while view.decision.number < 4 * rounds:
        if view.decision.legal_moves:
            await ann.answer(view)
        ask = {"table_id": view.table_id, "after_seq": view.seq, "wait": {"seconds": 60}}
        view = (await ann.ListEvents(**ask)).update.view
    the_crowds = metric("moves_total") - moves - view.decision.number
    assert 0 < the_crowds < crowd * view.decision.number / 2


async def test_tokens_are_stored_only_as_hashes(node, database):
    ann = await node.register()
    tokens = [ann.token, (await ann.RotateToken()).token]
    await ann.CreateTable(bots=[BEGINNER], request_id="first")
    await node.stop()
    stored = b"".join(file.read_bytes() for file in Path(database).parent.glob("grandprix.db*"))
    for token in tokens:
        assert token[-20:].encode() not in stored
        assert hashlib.sha256(token.encode()).digest() in stored
