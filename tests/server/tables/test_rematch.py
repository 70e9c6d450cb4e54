import asyncio
from contextlib import AsyncExitStack, aclosing
from datetime import timedelta

from grandprix import v1 as pb
from grandprix_server.tables import apart
from tests.support.game import kinds
from tests.support.lobby import at_once, closed, create, finished, my_tables, seated
from tests.support.marks import on_both_stores
from tests.support.user import refused
from tests.support.waiting import next_where


async def answer(user, table_id, accept=True):
    return (await user.AnswerRematch(table_id=table_id, accept=accept)).view


@on_both_stores
async def test_seats_and_options_carry_over_with_a_fresh_secret_and_no_seed(site):
    ann, bob = await site.players(2)
    table_id = await finished([ann, bob], seed="s", distance_km=700, move_timer=timedelta(hours=1))
    view = await answer(bob, table_id)
    assert [seat.wants_rematch for seat in view.seats] == [False, True]
    assert (view.closed, view.rematch_table_id) == (False, "")
    assert await answer(bob, table_id) == view

    await site.restart(ann, bob)
    old = await answer(ann, table_id)
    assert await closed(bob, table_id) == pb.CLOSE_REASON_REMATCH
    assert await answer(ann, table_id) == old
    with refused("WRONG_PHASE"):
        await answer(bob, table_id, accept=False)

    new = await ann.view(old.rematch_table_id)
    assert (old.phase, new.phase) == (pb.PHASE_FINISHED, pb.PHASE_RACING)
    assert (seated(new), new.creator_id) == ([ann.id, bob.id], ann.id)
    assert new.commitment != old.commitment
    old.options.ClearField("seed")
    assert new.options == old.options
    assert (old.rated, new.rated) == (False, True)


@on_both_stores
async def test_simultaneous_answers_make_one_table_and_everyone_learns_its_id(site):
    users = await site.players(4)
    table_id = await finished(users, unlisted=True)
    code = (await users[0].view(table_id)).invite_code
    async with AsyncExitStack() as stack:
        streams = [user.StreamEvents(invite_code=code) for user in (*users, site.spectator)]
        for stream in streams:
            await anext(await stack.enter_async_context(aclosing(stream)))
        await asyncio.gather(*(answer(tab, table_id) for user in users for tab in site.tabs(user)))
        last = [await next_where(stream, lambda it: it.update.view.closed) for stream in streams]
    [rematch] = {response.update.view.rematch_table_id for response in last}

    events = await users[0].events(table_id)
    ending = ["race_finished", *["rematch_accepted"] * 4, "rematch_started", "table_closed"]
    assert kinds(events[-7:]) == ending
    assert events[-2].rematch_started.table_id == rematch
    assert [await my_tables(user) for user in users] == [[rematch, table_id]] * 4
    assert (await site.spectator.GetTable(invite_code=code)).view.table_id == rematch
    assert (await site.spectator.GetReplay(table_id=table_id, invite_code=code)).replay.events
    with refused("TABLE_NOT_FOUND"):
        await site.spectator.view(rematch)


@on_both_stores
async def test_a_last_acceptance_against_a_refusal_has_one_outcome(site):
    ann, bob = await site.players(2)
    for _ in range(6):
        table_id = await finished([ann, bob])
        await answer(ann, table_id)
        answers = await at_once(answer(bob, table_id), answer(ann, table_id, accept=False))
        assert answers.count("WRONG_PHASE") == 1
        started = answers[1] == "WRONG_PHASE"
        reason = pb.CLOSE_REASON_REMATCH if started else pb.CLOSE_REASON_REMATCH_DECLINED
        assert await closed(ann, table_id) == reason
        assert ((await my_tables(ann))[0] != table_id) == started


async def test_a_refusal_closes_the_table_and_every_answer_may_be_repeated(site):
    ann, bob, cy = users = await site.players(3)
    table_id = await finished(users)
    await answer(ann, table_id)
    view = await answer(bob, table_id, accept=False)
    assert (view.phase, view.closed, view.rematch_table_id) == (pb.PHASE_FINISHED, True, "")
    assert await closed(cy, table_id) == pb.CLOSE_REASON_REMATCH_DECLINED
    assert await answer(bob, table_id, accept=False) == view
    assert (await answer(ann, table_id)).seq == view.seq
    with refused("WRONG_PHASE"):
        await answer(cy, table_id)


@on_both_stores
async def test_the_offer_stands_for_five_minutes_from_the_finish(site, clock):
    ann, bob = await site.players(2)
    table_id = await finished([ann, bob])
    finish = (await ann.events(table_id))[-1].time
    clock.skip(200)
    view = await answer(ann, table_id)
    assert view.closes_at.ToMilliseconds() - finish.ToMilliseconds() == 300_000
    clock.skip(105)
    assert await closed(bob, table_id) == pb.CLOSE_REASON_EXPIRED
    with refused("WRONG_PHASE"):
        await answer(bob, table_id)
    assert await my_tables(bob, pb.PHASE_FINISHED) == [table_id]


async def test_a_built_in_bot_always_accepts_and_plays_the_rematch(site):
    [ann] = await site.players(1)
    table_id = (await create(ann, [pb.BOT_LEVEL_BEGINNER], distance_km=500)).table_id
    await ann.Resign(table_id=table_id)
    assert [seat.wants_rematch for seat in (await ann.view(table_id)).seats] == [False, True]
    view = await ann.race((await answer(ann, table_id)).rematch_table_id)
    assert (view.phase, view.seats[1].bot_level) == (pb.PHASE_FINISHED, pb.BOT_LEVEL_BEGINNER)


@on_both_stores
async def test_matched_players_race_again_and_again_without_touching_their_pool(site):
    ann, bob, cy = await site.players(3)
    await ann.FindMatch()
    table_id = (await bob.FindMatch()).view.table_id
    waiting = (await cy.FindMatch()).view.table_id
    for _ in range(2):
        await bob.Resign(table_id=table_id)
        await answer(ann, table_id)
        table_id = (await answer(bob, table_id)).rematch_table_id
    assert seated(await cy.view(table_id)) == [ann.id, bob.id]
    assert (await ann.FindMatch()).view.table_id == waiting


async def test_accepting_early_is_no_way_past_the_cap_on_tables(start_node):
    ann, bob = await (await start_node(tables_per_player=1)).players(2)
    table_id = await finished([ann, bob])
    await answer(ann, table_id)
    await create(ann)
    with refused("WRONG_PHASE"):
        await answer(bob, table_id)
    assert await closed(bob, table_id) == pb.CLOSE_REASON_REMATCH_DECLINED
    assert not await my_tables(ann, pb.PHASE_RACING)


async def test_answers_at_once_do_not_take_each_others_room_under_the_cap(start_node, monkeypatch):
    ann, bob, cy = users = await (await start_node(tables_per_player=1)).players(3)
    table_id, any_among = await finished(users), apart.any_among

    async def slowly(*arguments):  # so that the answers overlap
        await asyncio.sleep(0.05)
        return await any_among(*arguments)

    monkeypatch.setattr(apart, "any_among", slowly)
    await answer(ann, table_id)
    answers = await at_once(*(answer(user, table_id) for user in (bob, cy, cy)))
    assert await closed(ann, table_id) == pb.CLOSE_REASON_REMATCH
    assert not [refusal for refusal in answers if isinstance(refusal, str)]
