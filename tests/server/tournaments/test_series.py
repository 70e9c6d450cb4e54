from datetime import UTC, datetime

from grandprix import v1 as pb
from grandprix_server.tournaments.series import next_start
from tests.support.accounts import ADMIN_KEY, operator_at
from tests.support.marks import on_both_stores
from tests.support.user import outcome
from tests.support.waiting import eventually


def at(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


def test_an_hour_that_summer_time_skips_or_repeats_comes_once_and_comes_back():
    for began, following in [
        ("2031-03-29T01:30", ["2031-03-30T01:30", "2031-03-31T00:30"]),
        ("2031-10-25T00:30", ["2031-10-26T00:30", "2031-10-27T01:30"]),
    ]:
        last = at(began)
        for expected in following:
            assert (last := next_start(at(began), 1, "Europe/Paris", last)) == at(expected)


@on_both_stores
async def test_a_weekly_evening_comes_round_until_it_is_cancelled(start_site, clock):
    clock.skip(at("2091-03-20T18:00") - clock.now())
    site = await start_site(time_zone="Europe/Paris", tournaments_per_player=1)
    ann, bob = await site.players(2)
    options = {"name": "Tuesdays", "repeat": pb.REPEAT_WEEKLY, "table": {"unlisted": True}}
    assert await outcome(ann.CreateTournament(options=options)) == "INVALID_FIELD"
    options["starts_at"] = {"seconds": at("2091-03-20T19:00")}
    for wrong in ({"time_zone": "../etc"}, {"repeat": 9}):
        assert await outcome(ann.CreateTournament(options=options | wrong)) == "INVALID_FIELD"
    first = cup = (await ann.CreateTournament(options=options)).tournament

    async def next_edition():
        over = (await bob.GetTournament(invite_code=cup.invite_code)).tournament
        if code := over.next_invite_code:
            found = await ann.GetTournament(tournament_id=over.next_tournament_id, invite_code=code)
            return found.tournament
        return None

    for user in (ann, bob):
        await user.JoinTournament(invite_code=cup.invite_code)
    await ann.StartTournament(tournament_id=cup.tournament_id)  # early
    [table] = (await bob.ListTables(mine=True)).tables
    await bob.Resign(table_id=table.table_id)
    cup = await eventually(next_edition)
    assert (cup.phase, cup.entrants, cup.options.rounds) == (pb.PHASE_WAITING, 0, 0)
    assert cup.options.starts_at.seconds == at("2091-03-27T18:00")  # 20:00 in summer time

    clock.skip(16 * 86400)  # nobody came, and a week went by in an outage
    cup = await eventually(next_edition)
    assert cup.options.starts_at.seconds == at("2091-04-10T18:00")
    pinned = (await bob.GetTournament(invite_code=first.invite_code)).tournament
    assert pinned.next_invite_code == cup.invite_code
    for _ in range(2):
        await ann.CancelTournament(tournament_id=first.tournament_id)
    assert not await next_edition()
    assert not (await ann.ListTournaments(mine=True, phases=[pb.PHASE_WAITING])).tournaments
    assert len((await ann.ListTournaments(mine=True)).tournaments) == 3


async def test_a_suspended_organizers_series_ends_with_the_edition_under_way(start_node, clock):
    node = await start_node(admin_key=ADMIN_KEY)
    organizer, *entrants = await node.players(3)
    starts_at = {"seconds": int(clock.now()) + 600}
    options = {"name": "Daily", "repeat": pb.REPEAT_DAILY, "starts_at": starts_at}
    cup = {
        "tournament_id": (
            await organizer.CreateTournament(options=options)
        ).tournament.tournament_id
    }
    for user in entrants:
        await user.JoinTournament(**cup)
    await organizer.StartTournament(**cup)
    await operator_at(node).SuspendPlayer(player_id=organizer.id, suspended=True)
    await entrants[0].Resign(table_id=(await entrants[0].ListTables(mine=True)).tables[0].table_id)

    async def all_over():
        listed = (await node.spectator.ListTournaments()).tournaments
        return [it.phase for it in listed] == [pb.PHASE_FINISHED]

    await eventually(all_over)


async def test_a_restore_does_not_revive_a_series_that_an_operator_ended(site, clock, operate):
    [ann], starts_at = await site.players(1), {"seconds": int(clock.now()) + 600}
    for name in ("Rude", "Polite"):
        options = {"name": name, "repeat": pb.REPEAT_DAILY, "starts_at": starts_at}
        await ann.CreateTournament(options=options)
    await operate("backup", "saved.db")

    async def waiting():
        listed = (await ann.ListTournaments(phases=[pb.PHASE_WAITING])).tournaments
        return {it.options.name: it for it in listed}

    async def moved_on():
        found = await waiting()
        is_new = [it.options.starts_at.seconds > clock.now() for it in found.values()]
        return all(is_new) and found

    clock.skip(3600)  # nobody has come
    await operate("cancel-tournament", (await eventually(moved_on))["Rude"].tournament_id)
    await site.nodes[0].stop()
    await operate("restore", "saved.db")
    await site.restart(ann)
    assert list(await eventually(moved_on)) == ["Polite"]


async def test_a_restore_does_not_end_a_series_that_had_moved_on(site, clock, operate):
    [ann], starts_at = await site.players(1), {"seconds": int(clock.now()) + 600}
    options = {"name": "Daily", "repeat": pb.REPEAT_DAILY, "starts_at": starts_at}
    first_id = (await ann.CreateTournament(options=options)).tournament.tournament_id
    await operate("backup", "saved.db")

    async def over():
        it = (await ann.GetTournament(tournament_id=first_id)).tournament
        return it.phase == pb.PHASE_CANCELLED and it

    clock.skip(3600)  # nobody has come
    await eventually(over)
    assert " was over " in (await operate("cancel-tournament", first_id))[0]
    await site.nodes[0].stop()
    await operate("restore", "saved.db")
    await site.restart(ann)
    assert (await eventually(over)).next_tournament_id
