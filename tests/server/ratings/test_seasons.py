from datetime import UTC, datetime

import pytest

from grandprix import v1 as pb
from grandprix_server.ratings import upkeep
from grandprix_server.ratings.facts import SeasonFinished
from grandprix_server.ratings.seasons import in_the_calendar
from tests.support.accounts import ADMIN_KEY, operator_at
from tests.support.lobby import BOT, finished, pages, take_turns
from tests.support.marks import on_both_stores
from tests.support.user import outcome, seat

WINNER, LOSER = 1084.99, 954.98


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


async def board(user, season_id="", **ask):
    found = await pages(user.ListLeaderboard, "players", season_id=season_id, page_size=1, **ask)
    return [(it.player_id, it.rating, it.rated_races, it.rank) for page in found for it in page]


async def seasons(user):
    listed = (await user.ListSeasons()).seasons
    return [(it.season_id, it.starts_at.seconds, it.ends_at.seconds) for it in listed]


@pytest.mark.parametrize(
    ("when", "length", "zone", "expected"),
    [
        ("2031-03-31T21:59", "month", "Europe/Paris", "2031-03 2031-02-28T23:00 2031-03-31T22:00"),
        ("2031-03-31T22:00", "month", "Europe/Paris", "2031-04 2031-03-31T22:00 2031-04-30T22:00"),
        ("2031-12-31T11:00", "year", "Pacific/Auckland", "2032 2031-12-31T11:00 2032-12-31T11:00"),
        ("2031-12-31T23:59", "quarter", "UTC", "2031-Q4 2031-10-01T00:00 2032-01-01T00:00"),
        # There, that month had no first midnight.
        ("2023-10-01T04:00", "month", "America/Asuncion", "2023-10 2023-10-01T04:00 2023-11-01T03"),
    ],
)
def test_a_season_turns_at_the_local_midnight(when, length, zone, expected):
    season_id, starts_at, ends_at = expected.split()
    assert in_the_calendar(at(when), length, zone) == (season_id, at(starts_at), at(ends_at))


@on_both_stores
async def test_a_race_counts_where_it_finishes_even_after_an_outage_at_midnight(start_site, clock):
    clock.skip(at("2091-03-31T21:50") - clock.now())
    site = await start_site(time_zone="Europe/Paris")
    ann, bob = users = await site.players(2)
    await finished([ann, bob], raced=True)
    slow = await take_turns(users, await seat(users))
    for node in site.nodes:
        await node.stop()
    clock.skip(20 * 60)
    await site.restart(*users)
    await ann.Resign(table_id=slow)

    april, march = (await ann.ListSeasons()).seasons
    assert (april.season_id, april.current, march.current) == ("2091-04", True, False)
    assert march.ends_at == april.starts_at
    assert [it.player_id for it in march.podium] == [ann.id, bob.id]
    assert await board(ann, "2091-03") == [(ann.id, WINNER, 1, 1), (bob.id, LOSER, 1, 2)]
    assert await board(bob, "2091-04") == [(bob.id, WINNER, 1, 1), (ann.id, LOSER, 1, 2)]
    assert [row[2] for row in await board(ann)] == [2, 2]
    own = (await ann.ListLeaderboard(season_id="2091-04", page_size=1)).caller
    assert (own.player_id, own.rating, own.rank) == (ann.id, LOSER, 2)
    for player in april.podium:
        assert player.skill - player.rating == pytest.approx(player.rating_margin * 3 / 1.96, 1e-3)
    for wrong in ("2091-05", "\0"):
        assert await outcome(ann.ListLeaderboard(season_id=wrong)) == "SEASON_NOT_FOUND"

    history = await bob.GetRatingHistory(player_id=ann.id)
    assert [it.rating for it in history.points] == [WINNER, (await ann.GetPlayer()).player.rating]
    assert history.against_caller == pb.HeadToHead(ahead=1, behind=1)


async def test_a_seasons_end_is_told_once_and_its_board_outlives_retention(start_node, clock):
    clock.skip(at("2091-03-30T00:00") - clock.now())
    node, told = await start_node(admin_key=ADMIN_KEY), []

    async def hear(_, fact):
        told.append((fact.season_id, fact.leaders))

    node.server.database.bus.reactions[SeasonFinished].append(hear)
    ann, bob = await node.players(2)
    await finished([ann, bob], raced=True)
    clock.skip(10 * 86400)
    for _ in range(2):
        await upkeep.turn_seasons(node.server)
    assert told == [("2091-03", [ann.id, bob.id])]

    table_id = await finished([ann, bob], raced=True)
    await upkeep.forget_before(node.server, clock.now() - 86400)
    assert len((await ann.GetRatingHistory()).points) == 1
    await operator_at(node).VoidRaces(table_id=table_id)
    expected = [(ann.id, WINNER, 1, 1), (bob.id, LOSER, 1, 2)]
    assert await board(ann) == await board(ann, "2091-03") == expected
    assert await board(ann, "2091-04") == []


async def test_other_settings_take_effect_when_the_season_ends(start_node, clock):
    async def seasons_at(when, **settings):
        clock.skip(at(when) - clock.now())
        node = await start_node(**settings)
        found = await seasons(node.spectator)
        await node.stop()
        return found

    assert await seasons_at("2091-03-01T12:00", seasons="off") == []
    [march] = await seasons_at("2091-03-02T12:00")
    assert await seasons_at("2091-03-03T12:00", seasons="year") == [march]
    april = ("2091-04", march[2], at("2091-05-01T04:00"))
    assert await seasons_at("2091-04-01T01:00", time_zone="America/New_York") == [april, march]
    year, *_ = await seasons_at("2091-06-01T00:00", seasons="year")
    assert year == ("2091", april[2], at("2092-01-01T00:00"))


async def test_only_a_bot_starts_afresh_and_a_repair_keeps_that(start_node):
    node = await start_node(admin_key=ADMIN_KEY)
    [ann], (one, two) = await node.players(1), await node.players(2, BOT)
    assert await outcome(ann.ResetRating()) == "NOT_ADMITTED"
    await finished([one, two], raced=True)
    for _ in range(2):
        player = (await one.ResetRating()).player
    assert (player.rating, player.rated_races, player.races) == (1000, 0, 1)
    await operator_at(node).VoidRaces(table_id=await finished([one, two], raced=True))
    [(season_id, *_)] = await seasons(ann)
    for each in ("", season_id):
        assert await board(ann, each, kind=BOT) == [(two.id, LOSER, 1, 1)]
    points = (await one.GetRatingHistory()).points
    assert [(it.rating, it.fresh_start) for it in points] == [(WINNER, False), (1000, True)]


async def test_a_command_that_ends_a_race_goes_by_the_settings(start_node, operate):
    node = await start_node(seasons="off")
    ann, bob = await node.players(2)
    await take_turns([ann, bob], await seat([ann, bob]))
    await operate("--seasons", "off", "delete-player", ann.id)
    assert (await bob.GetPlayer()).player.rated_races == 1
    assert not await node.server.database.run("SELECT 1 FROM seasons")
