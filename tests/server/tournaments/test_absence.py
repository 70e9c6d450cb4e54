"""Nobody gains in a tournament by staying away or leaving."""

import pytest

from grandprix import v1 as pb
from grandprix_server.core.migrations import format_7_defaults
from tests.server.tournaments.test_rounds import meetings
from tests.support.accounts import ADMIN_KEY, operator_at
from tests.support.marks import on_both_stores
from tests.support.tournament import Cup
from tests.support.waiting import eventually


def lines(tournament, *fields):
    return [tuple(getattr(line, it) for it in fields) for line in tournament.standings]


async def half_deserted(node):
    cup = await Cup.started(node, 4)
    raced, deserted = await cup.racing(2)
    await cup.settle(raced)

    async def timed_out():
        node.clock.skip(31)
        return (await cup.organizer.view(deserted.table_id)).closed

    await eventually(timed_out)
    return cup, raced


async def test_two_no_shows_who_meet_both_lose_and_come_last(node):
    cup, raced = await half_deserted(node)
    await cup.until(lambda it: it.phase == pb.PHASE_FINISHED)
    final = await cup.check_standings()
    assert {it.player_id for it in final.standings[:2]} == {it.id for it in cup.seated(raced)}
    assert lines(final, "wins", "score", "missed", "byes") == [
        (1, 0.5, 0, 2),
        (0, -0.5, 0, 2),
        *[(0, -1.5, 3, 0)] * 2,
    ]


@pytest.mark.parametrize("comes_back", [False, True])
async def test_a_renaming_in_mid_race_hides_neither_a_missed_turn_nor_a_return(
    start_node, clock, comes_back
):
    node = await start_node(admin_key=ADMIN_KEY)
    cup = await Cup.started(node, 2, rounds=2, round_pause={"seconds": 600})
    [table] = await cup.racing(1)
    table_id, first = table.table_id, (await cup.organizer.view(table.table_id)).decision
    late, rival = (cup.seated(table)[seat] for seat in (first.seat, 1 - first.seat))

    async def turn_has_passed():
        return (await rival.view(table_id)).decision.number > first.number

    async def miss_the_first_turn():
        clock.skip(31)
        await eventually(turn_has_passed)

    if comes_back:
        await miss_the_first_turn()
    await operator_at(node).RenamePlayer(player_id=rival.id, name="Polite")
    if comes_back:
        for player in (rival, late):
            view = await player.view(table_id)
            await player.answer(view, view.decision.legal_moves[-1])  # a discard
    else:
        await miss_the_first_turn()
    await rival.Resign(table_id=table_id)
    over = await cup.until(lambda it: it.HasField("next_round_at") or it.phase == pb.PHASE_FINISHED)
    paused = [it.player_id for it in over.standings if it.paused]
    assert paused == ([] if comes_back else [late.id])


async def test_who_wins_and_withdraws_stays_in_the_standings(node):
    cup = await Cup.started(node, 2, rounds=3, round_pause={"seconds": 600})
    ann, bob = cup.entrants
    await cup.settle_round(1)
    await ann.LeaveTournament(tournament_id=cup.id)
    final = await cup.until(lambda it: it.phase == pb.PHASE_FINISHED)
    assert lines(final, "player_id", "rank", "left") == [(ann.id, 1, True), (bob.id, 2, False)]
    assert final.entrants == 1


@on_both_stores
async def test_the_rest_of_a_round_robin_meet_once_each_when_one_leaves(site):
    cup = await Cup.started(site, 4)
    leaver, *rest = cup.entrants
    await leaver.LeaveTournament(tournament_id=cup.id)
    await cup.settle_round(2)
    second = await cup.until(lambda it: it.round == 2)
    assert sum(it.has_bye for it in second.standings) == 1
    await cup.settle_all()
    final, tables = await cup.check_standings(), await cup.tables()
    assert [table.round for table in tables] == [1, 1, 2, 3]
    assert [count for pair, count in meetings(tables).items() if leaver.id not in pair] == [1] * 3
    by_id = {it.player_id: (it.left, it.missed, it.has_bye) for it in final.standings}
    assert by_id == {leaver.id: (True, 2, False)} | {it.id: (False, 0, False) for it in rest}


async def test_a_latecomer_loses_as_much_as_the_loser_at_the_smallest_table(node):
    cup = await Cup.started(node, 2, {"seats": 4}, rounds=3, round_pause={"seconds": 600})
    await cup.settle_round(1)
    late, never = await node.players(2)
    for player in (late, never):
        await player.JoinTournament(tournament_id=cup.id)
    await never.LeaveTournament(tournament_id=cup.id)
    now = await cup.check_standings()
    assert lines(now, "rank", "score", "missed") == [(1, 0.5, 0), (2, -0.5, 0), (3, -0.5, 1)]
    assert now.standings[-1].player_id == late.id


@on_both_stores
async def test_the_upgrade_finds_the_walkovers_of_a_tournament_under_way(node):
    cup, _ = await half_deserted(node)
    marked, tables = await cup.tables(), await cup.tables()

    async def upgrade(sql):
        for table in tables:
            table.ClearField("round")
            for standing in table.standings:
                standing.walkover = standing.resigned = standing.never_moved = False
            update = "UPDATE tables SET summary = $2 WHERE table_id = $1"
            await sql.run(update, table.table_id, table.SerializeToString())
        await format_7_defaults._mark_walkovers_in_open_tournaments(sql)

    await node.server.database.write(upgrade)
    assert await cup.tables() == marked
