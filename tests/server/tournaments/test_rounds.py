"""From the start to the final standings."""

import asyncio
from collections import Counter
from contextlib import aclosing
from itertools import combinations, pairwise

import pytest

from grandprix import v1 as pb
from grandprix.replay import verify_replay
from tests.support.game import kinds, seconds
from tests.support.marks import each_port_and_store, on_both_stores
from tests.support.probes import metric
from tests.support.tournament import Cup
from tests.support.user import move_once, refused, seat
from tests.support.waiting import drain, eventually, next_where

BOTS = {"admit": pb.PLAYER_KIND_BOT}


def meetings(tables):
    seated = (sorted(each.player_id for each in table.seats) for table in tables)
    return Counter(pair for players in seated for pair in combinations(players, 2))


@each_port_and_store
async def test_five_entrants_play_an_exact_round_robin(site):
    cup = await Cup.create(site, 5)
    started = await cup.start()
    assert (started.phase, started.round, started.options.rounds) == (pb.PHASE_RACING, 1, 5)
    assert len(await cup.tables(pb.PHASE_RACING)) == 2
    final = await cup.settle_all()
    assert list(meetings(await cup.tables()).values()) == [1] * 10
    assert [it.player_id for it in final.standings] == [player.id for player in cup.entrants]
    lines = [(it.rank, it.races, it.byes, it.wins, it.score) for it in final.standings]
    assert lines == [(place + 1, 4, 1, 4 - place, 2 - place) for place in range(5)]
    assert all(it.margin > 0 for it in final.standings) and not final.HasField("next_round_at")


@pytest.mark.parametrize(
    ("entrants", "seats", "sizes"),
    [(2, 4, [2]), (4, 3, [2, 2]), (7, 3, [2, 2, 3]), (9, 4, [3, 3, 3]), (11, 4, [3, 4, 4])],
)
async def test_each_round_seats_everyone_once_at_the_fewest_tables(node, entrants, seats, sizes):
    cup = await Cup.started(node, entrants, {"seats": seats}, rounds=2)
    for number in (1, 2):
        await cup.until(lambda it, number=number: it.round == number)
        tables = await cup.racing(len(sizes))
        assert sorted(table.options.seats for table in tables) == sizes
        assert len({each.player_id for table in tables for each in table.seats}) == entrants
        for table in tables:
            await cup.settle(table)
            await cup.check_standings()
    await cup.until(lambda it: it.phase == pb.PHASE_FINISHED)


async def test_a_table_is_an_ordinary_one_that_closes_as_it_finishes(node):
    cup = await Cup.started(node, 2)
    ann, bob = cup.entrants
    async with aclosing(ann.WatchMyTables()) as mine:
        [table] = (await anext(mine)).tables
    assert (table.tournament_id, table.creator_id, table.rated) == (cup.id, "", False)
    assert table.options.casual and table.options.move_timer.seconds == 30
    view, _ = await asyncio.gather(ann.race(table.table_id), bob.race(table.table_id))
    assert view.closed and view.tournament_id == cup.id
    events = await ann.events(table.table_id)
    assert kinds(events[-2:]) == ["race_finished", "table_closed"]
    assert events[-1].table_closed.reason == pb.CLOSE_REASON_TOURNAMENT
    with refused("WRONG_PHASE"):
        await ann.AnswerRematch(table_id=table.table_id, accept=True)
    replay = (await ann.GetReplay(table_id=table.table_id)).replay
    verify_replay(replay)
    assert replay.view.tournament_id == cup.id
    assert sum(it.wins for it in (await cup.check_standings()).standings) == 1
    assert not (await ann.CreateTable()).view.HasField("tournament_id")


async def test_bots_race_at_once_from_every_seat_with_fresh_deals(node):
    cup = await Cup.started(node, 3, {"seats": 3, **BOTS}, races_per_round=6)
    tables = await cup.racing(6)
    sat = Counter((n, each.player_id) for table in tables for n, each in enumerate(table.seats))
    assert list(sat.values()) == [2] * 9
    assert len({(await cup.organizer.view(it.table_id)).commitment for it in tables}) == 6


async def test_the_next_round_follows_the_last_finish_after_the_pause(node):
    cup = await Cup.started(node, 4, round_pause={"seconds": 600})
    first, last = await cup.racing(2)
    await cup.settle(first)
    assert not (await cup.check_standings()).HasField("next_round_at")
    await cup.settle(last)
    paused = await cup.until(lambda it: it.HasField("next_round_at"))
    finish = (await cup.organizer.events(last.table_id))[-1]
    assert 599.9 < seconds(paused.next_round_at) - seconds(finish.time) < 630
    assert paused.round == 1
    node.clock.skip(600)
    await cup.until(lambda it: it.round == 2 and not it.HasField("next_round_at"))


async def test_a_start_time_starts_it_or_with_too_few_cancels_it(node):
    soon = {"seconds": int(node.clock.now()) + 3600}
    ready, lonely = [await Cup.create(node, count, starts_at=soon) for count in (2, 1)]
    forgotten = await Cup.create(node, 2)
    assert (await ready.get()).next_round_at.seconds == soon["seconds"]
    node.clock.skip(3600)
    await ready.racing(1)
    await lonely.until(lambda it: it.cancel_reason == pb.CANCEL_REASON_TOO_FEW_ENTRANTS)
    assert (await forgotten.get()).phase == pb.PHASE_WAITING
    node.clock.skip(90 * 86_400)
    await forgotten.until(lambda it: it.cancel_reason == pb.CANCEL_REASON_NEVER_STARTED)


async def lose_by_silence(node, cup, table, absent):
    """The others at the table answer their turns."""
    while (view := await absent.view(table.table_id)).phase == pb.PHASE_RACING:
        if view.decision.legal_moves:
            node.clock.skip(31)

            async def moved_on(seq=view.seq):
                return (await absent.view(table.table_id)).seq > seq

            await eventually(moved_on)
        else:
            await move_once([it for it in cup.seated(table) if it is not absent], table.table_id)


@on_both_stores
async def test_a_no_show_is_paused_until_they_join_again(node):
    cup = await Cup.started(node, 3, {"seats": 3}, rounds=3)
    ann, bob, absent = cup.entrants
    [table] = await cup.racing(1)
    while not (await absent.view(table.table_id)).decision.legal_moves:
        await move_once([ann, bob], table.table_id)
    node.clock.skip(31)

    async def has_missed_one():
        return "decision_timed_out" in kinds(await ann.events(table.table_id))

    await eventually(has_missed_one)
    await cup.settle(table)
    second = await cup.until(lambda it: it.round == 2)
    assert [it.player_id for it in second.standings if it.paused] == [absent.id]
    [table] = await cup.racing(1)
    assert absent not in cup.seated(table)
    back = (await absent.JoinTournament(tournament_id=cup.id)).tournament  # though past half
    assert not any(it.paused for it in back.standings)
    await cup.settle(table)
    [table] = await cup.racing(1)
    assert absent in cup.seated(table)


async def test_with_fewer_than_two_left_it_finishes(node):
    cup = await Cup.started(node, 2, rounds=5)
    [table] = await cup.racing(1)
    await lose_by_silence(node, cup, table, cup.entrants[1])
    final = await cup.until(lambda it: it.phase == pb.PHASE_FINISHED)
    assert final.round == 1 and [it.paused for it in final.standings] == [False, True]


@pytest.mark.parametrize("sign_of_life", ["a turn", "joining again"])
async def test_who_comes_back_during_the_round_is_not_paused(node, sign_of_life):
    cup = await Cup.started(node, 2, rounds=2)
    [table] = await cup.racing(1)
    dealt = await cup.organizer.view(table.table_id)
    late = cup.seated(table)[dealt.decision.seat]
    node.clock.skip(31)
    await eventually(lambda: late.events(table.table_id, dealt.seq))
    if sign_of_life == "a turn":
        while True:
            mover, view, _ = await move_once(cup.entrants, table.table_id)
            if mover is late and view.decision.kind == pb.DECISION_KIND_TURN:
                break
    else:
        node.clock.skip(0.01)
        await late.JoinTournament(tournament_id=cup.id)
    assert "decision_timed_out" in kinds(await late.events(table.table_id))
    await cup.settle(table)
    assert not any(it.paused for it in (await cup.until(lambda it: it.round == 2)).standings)


async def test_a_round_that_does_not_fit_waits_and_says_so(start_node):
    node = await start_node(max_tables=2)
    cup = await Cup.create(node, 4)
    ann, bob = await node.players(2)
    in_the_way = await seat([ann, bob])
    held = await cup.start()
    assert (held.phase, held.round, held.held_by) == (pb.PHASE_RACING, 0, "max-tables")
    assert not await cup.tables()
    node.clock.skip(1)
    await eventually(lambda: metric("tournaments", state="held") == 1)
    await ann.Resign(table_id=in_the_way)
    node.clock.skip(1)
    await cup.racing(2)
    assert not (await cup.get()).held_by


@on_both_stores
async def test_cancelling_stops_the_races_and_keeps_the_results(site):
    cup = await Cup.started(site, 4)
    done, racing = await cup.racing(2)
    await cup.settle(done)
    for tab in site.tabs(cup.organizer):
        await tab.CancelTournament(tournament_id=cup.id)
    assert (await cup.organizer.view(racing.table_id)).phase == pb.PHASE_CANCELLED
    final = await cup.check_standings()
    assert final.phase == pb.PHASE_CANCELLED and sum(it.races for it in final.standings) == 2
    assert final.cancel_reason == pb.CANCEL_REASON_ORGANIZER
    with refused("WRONG_PHASE"):
        await cup.start()


@each_port_and_store
async def test_watching_gives_it_whole_and_at_most_once_a_second(site, clock):
    cup = await Cup.create(site, 2)
    async with aclosing(site.spectator.WatchTournament(tournament_id=cup.id)) as stream:
        first = (await anext(stream)).tournament
        assert len(first.standings) == 2 and not first.invite_code
        clock.skip(14)
        assert (await anext(stream)).heartbeat
        times = [clock.elapsed()]
        await cup.start()
        await next_where(stream, lambda it: it.tournament.round == 1)
        times.append(clock.elapsed())
        await cup.settle_all()
        clock.skip(0.6)
        [last] = await drain(stream)
        times.append(clock.elapsed())
    assert last.tournament.standings == (await cup.get()).standings
    assert last.tournament.phase == pb.PHASE_FINISHED
    assert sum(later - earlier for earlier, later in pairwise(times)) > 1


async def test_an_entrants_own_listing_says_whose_turn_it_is(site):
    cup = await Cup.started(site, 2, races_per_round=1)
    await cup.racing(1)
    ann = cup.entrants[0]
    [table] = (await ann.ListTables(mine=True, tournament_id=cup.id)).tables
    assert table.decision.number == 1
    assert table.decision == (await ann.ListTables(mine=True)).tables[0].decision
    assert not (await cup.tables())[0].HasField("decision")
