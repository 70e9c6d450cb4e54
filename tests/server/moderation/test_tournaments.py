"""What an operator, or an erasure, does to a tournament."""

import pytest

from grandprix import AsyncAdminClient
from grandprix import v1 as pb
from grandprix_server.core.errors import StoreUnavailable
from grandprix_server.core.migrations import format_7
from grandprix_server.tournaments.records import Locked
from tests.support.accounts import ADMIN_KEY, operator_at, rows_holding
from tests.support.marks import on_both_stores
from tests.support.operations import sql
from tests.support.tournament import Cup
from tests.support.user import outcome
from tests.support.waiting import eventually


@pytest.fixture
async def site(start_site):
    return await start_site(admin_key=ADMIN_KEY)


async def assert_closed(cup):
    it = await cup.until(lambda it: it.phase == pb.PHASE_CANCELLED)
    assert (it.options.name, it.cancel_reason) == ("Polite Cup", pb.CANCEL_REASON_OPERATOR)
    assert [table.phase for table in await cup.tables()] == [pb.PHASE_CANCELLED] * 2


@on_both_stores
async def test_an_operator_renames_and_closes_any_tournament(site):
    node, cup = site.nodes[-1], await Cup.started(site, 4, {"unlisted": True}, name="Rude Cup")
    await cup.racing(2)
    async with AsyncAdminClient(str(node.settings.grpc), key=ADMIN_KEY) as admin:
        await admin.rename_tournament(cup.id, " Polite Cup ")
        for _ in range(2):
            await admin.close_tournament(cup.id)
    await assert_closed(cup)
    assert await rows_holding(node, "Rude") == []

    operator = operator_at(node)
    assert await outcome(operator.RenameTournament(tournament_id=cup.id)) == "INVALID_FIELD"
    for wrong in ("c" + "0" * 16, "\0"):
        refusal = await outcome(operator.CloseTournament(tournament_id=wrong))
        assert refusal == "TOURNAMENT_NOT_FOUND"
    done = [(it.action, it.target) for it in (await operator.ListAuditLog()).entries]
    assert done == [("cancel-tournament", cup.id)] * 2 + [("rename-tournament", cup.id)]


async def test_so_do_the_commands_and_a_restore_undoes_neither(site, operate, database):
    cup = await Cup.started(site, 4, name="Rude Cup", rounds=3)
    await cup.racing(2)
    await operate("backup", "saved.db")
    renamed = await operate("rename-tournament", cup.id, "Polite Cup")
    assert renamed == [f"Renamed {cup.id} in {database}."]
    assert await operate("cancel-tournament", cup.id) == [f"Cancelled {cup.id} in {database}."]
    assert await operate("cancel-tournament", cup.id) == [f"{cup.id} was over in {database}."]
    await assert_closed(cup)

    await site.nodes[0].stop()
    await operate("restore", "saved.db")
    await site.restart(cup.organizer)
    await assert_closed(cup)
    await operate("check")


@pytest.mark.parametrize("erased_first", [True, False])
async def test_a_restore_keeps_the_later_of_a_renaming_and_an_erasure(site, operate, erased_first):
    ann, bob = await site.players(2)
    cup_id = (await ann.CreateTournament(options={"name": "Ann's Cup"})).tournament.tournament_id
    await operate("backup", "saved.db")
    steps = [("delete-player", ann.id), ("rename-tournament", cup_id, "Spring Cup")]
    for step in steps if erased_first else reversed(steps):
        await operate(*step)
    await site.nodes[0].stop()
    await operate("restore", "saved.db")
    await site.restart(bob)
    name = (await bob.GetTournament(tournament_id=cup_id)).tournament.options.name
    assert name == ("Spring Cup" if erased_first else "Unnamed tournament")


@on_both_stores
async def test_a_series_is_renamed_in_every_edition(site, clock):
    ann, node = await site.nodes[0].register(), site.nodes[0]
    options = {"name": "Rude Cup", "starts_at": {"seconds": int(clock.now()) + 60}}
    for it in (options | {"name": "Another"}, options):
        first = (await ann.CreateTournament(options=it | {"repeat": pb.REPEAT_DAILY})).tournament

    async def names():
        return sorted(it.options.name for it in (await ann.ListTournaments()).tournaments)

    async def both_have_moved_on():
        return len(await names()) == 4

    clock.skip(3600)  # nobody has come
    await eventually(both_have_moved_on)
    await operator_at(node).RenameTournament(tournament_id=first.tournament_id, name="Polite Cup")
    assert await names() == ["Another"] * 2 + ["Polite Cup"] * 2


@on_both_stores
async def test_a_series_is_renamed_whole_or_not_at_all(site, clock, monkeypatch):
    ann, operator = await site.nodes[0].register(), operator_at(site.nodes[0])
    starts_at = {"seconds": int(clock.now()) + 60}
    options = {"name": "Rude Cup", "starts_at": starts_at, "repeat": pb.REPEAT_DAILY}
    first = (await ann.CreateTournament(options=options)).tournament

    async def names():
        return [it.options.name for it in (await ann.ListTournaments()).tournaments]

    async def has_moved_on():
        return len(await names()) == 2

    clock.skip(3600)  # nobody has come
    await eventually(has_moved_on)
    save, saves = Locked.save, iter([False, True])

    async def crash_at_any_other(locked):
        if not next(saves, False):
            raise StoreUnavailable("a crash")
        await save(locked)

    monkeypatch.setattr(Locked, "save", crash_at_any_other)
    for expected in ("Rude Cup", "Polite Cup"):
        await outcome(
            operator.RenameTournament(tournament_id=first.tournament_id, name="Polite Cup")
        )
        assert await names() == [expected] * 2


async def test_an_erased_organizers_tournaments_lose_their_names(site):
    [node], cup = site.nodes, await Cup.started(site, 2, name="Zebulon's Cup", rounds=1)
    await cup.settle_all()
    await cup.organizer.CreateTournament(options={"name": "Zebulon's Next"})
    await cup.entrants[0].CreateTournament(options={"name": "Another"})
    [stored] = await sql(node, "SELECT options FROM tournaments WHERE tournament_id = $1", cup.id)
    await cup.organizer.DeletePlayer()
    names = [it.options.name for it in (await site.spectator.ListTournaments()).tournaments]
    assert names == ["Another", "Unnamed tournament", "Unnamed tournament"]
    assert await rows_holding(node, "Zebulon") == []

    # As release 1.1.0 left it.
    await sql(node, "UPDATE tournaments SET options = $1 WHERE tournament_id = $2", *stored, cup.id)
    await sql(node, format_7._ERASED_ORGANIZERS)

    async def is_erased():
        return not await rows_holding(node, "Zebulon")

    await eventually(is_erased)
