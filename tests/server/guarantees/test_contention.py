"""Commands that race each other: one wins, and everyone is told the same."""

import asyncio

from tests.support.game import Game, kinds, seconds
from tests.support.marks import each_transport_and_store
from tests.support.probes import commits_held, until_deciding
from tests.support.user import outcome, refused

pytestmark = each_transport_and_store


async def test_of_moves_racing_for_a_decision_one_counts(node, history):
    game, line = await Game.start(node, history=history, seed="duel"), node.connect()
    for _ in range(8):
        user, view = await game.turn()
        moves, twin = view.decision.legal_moves[-2:], history.record(user.via(line))
        calls = [who.answer(view, move) for who in (user, twin) for move in moves]
        outcomes = await asyncio.gather(*map(outcome, calls))
        mine, twins, seq = outcomes[: len(moves)], outcomes[len(moves) :], (await game.view()).seq
        assert mine == twins
        assert sorted(mine, key=str) == [seq] + ["DECISION_NOT_OPEN"] * (len(moves) - 1)
    await game.end()
    await history.check(node.spectator)


async def test_a_move_at_the_very_deadline_counts_or_has_timed_out(node, history):
    game = await Game.start(node, 4, history, move_timer={"seconds": 30}, seed="photo finish")
    for head_start in (-0.02, -0.004, -0.002, -0.001, 0, 0.001, 0.004, 0.02):
        user, view = await game.turn()
        node.clock.skip(seconds(view.decision.deadline) + head_start - node.clock.now())
        answer = await outcome(user.answer(view))
        events = await game.events(view.seq)
        timed_out = kinds(events)[0] == "decision_timed_out"
        assert answer == ("DECISION_TIMED_OUT" if timed_out else events[-1].seq)
        assert kinds(events).count("decision_opened") == 1
        assert await outcome(user.answer(view)) == answer
    await game.end()
    await history.check(node.spectator)


async def test_a_move_that_is_committing_as_the_deadline_passes_counts(node, history, database):
    game = await Game.start(node, history=history, move_timer={"seconds": 30})
    user, view = await game.turn()
    async with commits_held(database):
        moving = asyncio.create_task(user.answer(view))
        await until_deciding(node, game.id)
        node.clock.skip(seconds(view.decision.deadline) - node.clock.now())
        await game.view()
    seq = await moving
    await game.end()
    assert "decision_timed_out" not in kinds((await game.events())[:seq])
    await history.check(user)


async def test_a_move_that_races_a_resignation(node, history):
    for _ in range(3):
        game = await Game.start(node, history=history)
        user, view = await game.turn()
        calls = user.answer(view), game.users[1 - view.my_seat].Resign(table_id=game.id)
        moved, resigned = await asyncio.gather(*map(outcome, calls))
        assert resigned.seq == (await game.view()).seq
        assert moved == "WRONG_PHASE" or moved < resigned.seq
    await history.check(node.spectator)


async def test_fifty_joins_for_four_seats(node, history):
    host = await node.register()
    users = await asyncio.gather(*(node.register(f"Player {n}") for n in range(50)))
    table_id = (await host.CreateTable(options={"seats": 4}, organize=True)).view.table_id
    joins = [outcome(history.record(user).JoinTable(table_id=table_id)) for user in users]
    outcomes = dict(zip(users, await asyncio.gather(*joins), strict=True))

    seated = {it.view.my_seat: user for user, it in outcomes.items() if it != "TABLE_FULL"}
    assert list(outcomes.values()).count("TABLE_FULL") == 46
    game = Game([seated[number] for number in range(4)], table_id)
    assert [seat.player_id for seat in (await game.view()).seats] == [it.id for it in game.users]
    assert kinds(await game.events()).count("race_started") == 1
    with refused("NOT_SEATED"):
        await next(user for user in users if user not in game.users).Resign(table_id=table_id)
    await game.end()
    await history.check(host)
