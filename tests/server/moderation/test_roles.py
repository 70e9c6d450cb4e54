"""Operators who are players: how the role begins and ends, and their sign-in links."""

import json
from contextlib import aclosing

import pytest

from grandprix import AsyncAdminClient
from grandprix_server.rpc.gate import Gate
from tests.server.moderation.test_operator import refusals
from tests.support.accounts import ADMIN_KEY, operator_at
from tests.support.lobby import create
from tests.support.marks import on_both_stores
from tests.support.user import User, outcome, refused
from tests.support.waiting import drain, eventually

DAY = 24 * 3600


async def redeemed(node, code):
    return User(node.transport, (await node.spectator.RedeemDeviceCode(code=code)).token)


async def changes(operator):
    entries = (await operator.ListAuditLog(changes_only=True)).entries
    return [(it.action, it.target, it.operator_id) for it in reversed(entries)]


@on_both_stores
async def test_the_role_ends_at_once_on_every_node(start_site):
    site = await start_site(admin_key=ADMIN_KEY)
    key, (ann, bob) = operator_at(site.nodes[0]), await site.players(2)
    there = User(site.nodes[-1].transport, ann.token)
    assert await refusals(there) == {"NOT_OPERATOR"}
    await key.SetOperator(player_id=ann.id, operator=True)
    await there.MutePlayer(player_id=bob.id, duration={"seconds": 60})
    assert (await there.GetPlayer()).operator
    assert not (await bob.GetPlayer(player_id=ann.id)).operator
    link = await there.CreateSignInLink(player_id=bob.id)

    async with aclosing(there.StreamResults()) as results, aclosing(there.WatchMyTables()) as mine:
        await anext(results), await anext(mine)

        async def online():
            return [it.player.player_id for it in (await key.FindPlayers(online=True)).players]

        await eventually(online)
        assert (await key.GetStatus()).players_online == 1
        await key.SetOperator(player_id=ann.id)
        assert await refusals(there) == {"NOT_OPERATOR"}
        with refused("NOT_OPERATOR"):
            await drain(results)
        assert await online() == [ann.id]  # she is still a player
    assert await outcome(redeemed(site.nodes[0], link.code)) == "CODE_INVALID"
    assert await changes(key) == [
        ("add-operator", ann.id, ""),
        ("mute", bob.id, ann.id),
        ("sign-in-link", bob.id, ann.id),
        ("remove-operator", ann.id, ""),
    ]


@pytest.fixture
def demoted_in_mid_call(start_node, monkeypatch):
    """Gives a node, and an operator whose role ends just after the gate has let her call in."""

    async def start():
        node = await start_node(admin_key=ADMIN_KEY)
        key, olga, answer = operator_at(node), await node.register("Olga"), Gate._answer
        await key.SetOperator(player_id=olga.id, operator=True)

        async def answer_late(gate, method, call, *rest):
            if call.needs_role:
                await key.SetOperator(player_id=olga.id, operator=False)
            return await answer(gate, method, call, *rest)

        monkeypatch.setattr(Gate, "_answer", answer_late)
        return node, olga

    return start


async def test_no_webhook_is_added_after_the_role_has_ended(demoted_in_mid_call, receiver):
    node, olga = await demoted_in_mid_call()
    assert await outcome(olga.CreateWebhook(url=f"{receiver.origin}/hook")) == "NOT_OPERATOR"
    assert not (await operator_at(node).ListWebhooks()).webhooks


async def test_no_table_is_closed_after_the_role_has_ended(demoted_in_mid_call):
    node, olga = await demoted_in_mid_call()
    table = await create(ann := await node.register())
    assert await outcome(olga.CloseTable(table_id=table.table_id)) == "NOT_OPERATOR"
    assert (await ann.GetTable(table_id=table.table_id)).view.phase == table.phase


async def test_one_operator_takes_over_another_only_in_plain_sight(start_node, clock):
    node = await start_node(admin_key=ADMIN_KEY, admin_key_guesses=1)
    key, ann = operator_at(node), await node.register()
    bob_id = (await key.IssueToken(external_id="bob", name="Bob")).player.player_id
    early = await key.CreateSignInLink(player_id=bob_id)
    for player_id in (ann.id, bob_id):
        await key.SetOperator(player_id=player_id, operator=True)
    assert await outcome(redeemed(node, early.code)) == "CODE_INVALID"
    for _ in range(2):  # a guesser at her address doesn't shut her out
        await outcome(User(node.transport, "guess").GetStatus())
    for attempt in (
        ann.CreateSignInLink(player_id=bob_id),
        ann.ResetToken(player_id=bob_id),
        ann.IssueToken(external_id="bob"),
        ann.SuspendPlayer(player_id=bob_id, suspended=True),
        ann.ErasePlayer(player_id=bob_id),
    ):
        assert await outcome(attempt) == "OPERATOR_PROTECTED"

    await ann.SetOperator(player_id=bob_id)
    bob = await redeemed(node, (await ann.CreateSignInLink(player_id=bob_id)).code)
    assert await outcome(bob.GetStatus()) == "NOT_OPERATOR"
    assert (await changes(ann))[-3:] == [
        ("remove-operator", bob_id, ann.id),
        ("sign-in-link", bob_id, ann.id),
        ("use-sign-in-link", bob_id, ""),
    ]

    link = await ann.CreateSignInLink(player_id=bob_id, sign_out=True)
    assert await outcome(bob.GetPlayer()) == "TOKEN_INVALID"
    clock.skip(DAY + 1)
    assert await outcome(redeemed(node, link.code)) == "CODE_INVALID"
    await key.SuspendPlayer(player_id=ann.id, suspended=True)
    assert await refusals(ann) == {"PLAYER_SUSPENDED"}
    assert await outcome(key.CreateSignInLink(player_id=ann.id)) == "WRONG_PHASE"


async def test_a_command_makes_the_first_and_a_restore_brings_no_role_back(
    start_node, command, operate, database, tmp_path
):
    node = await start_node()
    pest = await node.register("Pest")
    assert pest.id in (await command("add-operator", "pest", "--database", database)).error
    site, _, code = (await operate("add-operator", "Olga"))[-1].partition("#")
    assert site == "http://127.0.0.1:8080/"
    olga = await redeemed(node, code := code.removeprefix("account&device="))
    assert await outcome(redeemed(node, code)) == "CODE_INVALID"
    olga_id = (await olga.GetPlayer()).player.player_id
    await pest.ReportPlayer(player_id=olga_id, text="Bossy")
    report = json.loads((await operate("list-reports"))[0])
    await operate("mute", pest.id, "2")
    async with AsyncAdminClient(str(node.settings.grpc), key=olga.token) as admin:
        [account] = [it async for it in admin.find_players("ES")]
        assert account.muted_until.seconds - account.joined_at.seconds == pytest.approx(7200, 0.05)
        await admin.mute_player(pest.id, 0)
        assert [it.text async for it in admin.list_reports(open=True)] == ["Bossy"]
        assert not (await admin.get_status()).HasField("last_backup_at")
        await operate("backup", str(tmp_path / "backup.db"))
        assert (await admin.get_status()).HasField("last_backup_at")
        await admin.set_operator(pest.id)
    await operate("resolve-report", report["reportId"])
    await operate("remove-operator", olga_id)
    await node.stop()

    await operate("restore", str(tmp_path / "backup.db"))
    node = await start_node()
    assert await outcome(User(node.transport, olga.token).GetStatus()) == "NOT_OPERATOR"
    heir = User(node.transport, pest.token)
    assert (await heir.GetStatus()).open_reports == 0
    assert ("add-operator", pest.id, olga_id) in await changes(heir)
