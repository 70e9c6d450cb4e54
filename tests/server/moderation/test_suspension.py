"""No race starts with a suspended player, however close the timing."""

from contextlib import aclosing

import pytest

from grandprix import v1 as pb
from tests.support.accounts import ADMIN_KEY, holder_of, operator_at, rows_holding
from tests.support.lobby import closed, create, finished, seated
from tests.support.marks import on_both_stores
from tests.support.tournament import Cup
from tests.support.user import User, refused, seat


@pytest.fixture
async def node(start_node):
    return await start_node(admin_key=ADMIN_KEY)


async def suspend(node, user, suspended=True):
    await operator_at(node).SuspendPlayer(player_id=user.id, suspended=suspended)


async def suspend_unnoticed(node, user):
    """As just after the commit: nothing has followed from it yet, and their token still works."""
    update = "UPDATE players SET suspended = TRUE WHERE player_id = $1"
    await node.server.database.write(lambda sql: sql.run(update, user.id))


@on_both_stores
async def test_waiting_tables_invitations_and_rematches_go_but_races_go_on(node):
    ann, bob = await node.players(2)
    own, challenge = await create(ann), await create(ann, invitees=[bob])
    invitation, match = await create(bob, invitees=[ann]), (await ann.FindMatch()).view
    over, racing = await finished([ann, bob]), await seat([ann, bob])
    await ann.AnswerRematch(table_id=over, accept=True)
    await suspend(node, ann)
    for table_id in (over, *(it.table_id for it in (own, challenge, invitation, match))):
        assert (await bob.view(table_id)).closed
    async with aclosing(bob.WatchMyTables()) as lobby:
        mine = await anext(lobby)
    assert ([it.table_id for it in mine.tables], mine.invitations[:]) == ([racing], [])
    assert mine.server_time.seconds == pytest.approx(node.clock.now(), abs=60)


async def test_a_device_that_signs_out_meanwhile_stays_out(node):
    ann = await node.register()
    phone = User(node.transport, (await ann.CreateToken()).token)
    await suspend(node, ann)
    [own] = [it for it in (await phone.ListTokens()).tokens if it.current]
    await phone.RevokeToken(token_id=own.token_id)
    await suspend(node, ann, suspended=False)
    assert len((await ann.ListTokens()).tokens) == 1
    with refused("TOKEN_INVALID"):
        await phone.GetPlayer()


async def test_entries_go_and_so_do_tournaments_that_only_they_could_start(node):
    entered, organized = await Cup.create(node, 3), await Cup.create(node, 1)
    await suspend(node, entered.entrants[0])
    await suspend(node, organized.organizer)
    assert len((await entered.start()).standings) == 2
    it = (await node.spectator.GetTournament(tournament_id=organized.id)).tournament
    assert (it.phase, it.cancel_reason) == (pb.PHASE_CANCELLED, pb.CANCEL_REASON_ORGANIZER_GONE)


@on_both_stores
async def test_a_call_that_crosses_the_suspension_seats_nobody_with_them(node):
    ann, bob = await node.players(2)
    own, others, over = await create(ann), await create(bob), await finished([ann, bob])
    await ann.AnswerRematch(table_id=over, accept=True)
    cup = await Cup.create(node, 0)
    await suspend_unnoticed(node, ann)
    for call in (
        ann.JoinTable(table_id=others.table_id),
        create(ann, organize=True),
        ann.JoinTournament(tournament_id=cup.id),
        ann.CreateTournament(options={"name": "Cup"}),
    ):
        with refused("PLAYER_SUSPENDED"):
            await call
    with refused("WRONG_PHASE"):
        await bob.AnswerRematch(table_id=over, accept=True)
    assert await closed(bob, own.table_id) == pb.CLOSE_REASON_CANCELLED


async def test_a_seeker_and_a_round_that_cross_the_suspension_go_on_without_them(node):
    cup = await Cup.create(node, 3)
    ann, bob, cy = cup.entrants
    await ann.FindMatch()
    await suspend_unnoticed(node, ann)
    assert seated((await bob.FindMatch()).view) == [bob.id, ""]
    assert (await cup.start()).entrants == 2
    [table] = await cup.tables()
    assert set(cup.seated(table)) == {bob, cy}


@on_both_stores
async def test_they_can_delete_their_account_but_not_come_back_by_it(node):
    operator, member = operator_at(node), {"external_id": "member-1024", "name": "Annabel"}
    ann = holder_of(node, await operator.IssueToken(**member))
    await suspend(node, ann)
    await ann.DeletePlayer()
    assert (await node.spectator.GetPlayer(player_id=ann.id)).player.deleted
    assert not [*await rows_holding(node, "member-1024"), *await rows_holding(node, "Annabel")]
    with refused("PLAYER_SUSPENDED"):
        await operator.IssueToken(**member)
    [erased] = (await operator.FindPlayers(query=ann.id)).players
    with refused("PLAYER_SUSPENDED"):  # nor by the hash, which a search shows as their external id
        await operator.IssueToken(external_id=erased.external_id)
    await suspend(node, ann, suspended=False)
    assert (await operator.IssueToken(**member)).created
