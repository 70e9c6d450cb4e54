"""A restore undoes no revocation, suspension or erasure, and erased names leave the file."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from grandprix_server.core import schema
from tests.support.accounts import ADMIN_KEY, holder_of, operator_at, rows_holding
from tests.support.lobby import finished
from tests.support.node import Node
from tests.support.operations import execute
from tests.support.user import User, outcome
from tests.support.waiting import eventually


@pytest.fixture
async def node(start_node):
    return await start_node(admin_key=ADMIN_KEY)


async def standing(node, token):
    answer = await outcome(User(node.transport, token).GetPlayer())
    return answer if isinstance(answer, str) else answer.player.name


@pytest.mark.parametrize("store, named", [("sqlite", False), ("postgres", True)])
async def test_a_restore_carries_over_who_was_shut_out(node, operate, command, database, named):
    operator = operator_at(node)
    names = ["Owner", "Rotator", "Robbed", "Cheat", "Pardoned", "Zebulon", "Rudeword"]
    owner, rotator, robbed, cheat, pardoned, erased, rude = [
        await node.register(it) for it in names
    ]
    await finished([erased, rude])
    lost, code = await owner.CreateToken(), (await owner.CreateDeviceCode()).code
    linked = holder_of(node, await operator.IssueToken(external_id="thief", name="Linked"))
    await operator.SuspendPlayer(player_id=pardoned.id, suspended=True)
    await operate("backup", "saved.db")

    await owner.RevokeToken(token_id=lost.token_id)
    await node.spectator.RedeemDeviceCode(code=code)
    rotated = (await rotator.RotateToken()).token
    await standing(node, rotated)
    reset = (await operator.ResetToken(player_id=robbed.id)).token
    await operator.ResetToken(player_id=linked.id, unlink=True)
    newcomer = holder_of(node, await operator.IssueToken(external_id="new", name="Newcomer"))
    for user in (cheat, pardoned, newcomer):
        await operator.SuspendPlayer(player_id=user.id, suspended=user is not pardoned)
    await erased.DeletePlayer()
    await operator.RenamePlayer(player_id=rude.id, name="Polite", lock=True)
    before = list((await operator.ListAuditLog()).entries)
    await node.stop()

    target = "new.db" if named else database
    old = ["--carry-from", database] * named
    status, out, err = await command("restore", "saved.db", "--database", target, *old)
    assert (status, err) == (0, [])
    for count in ("Tokens revoked again: 4.", "Suspended again: 2.", "Erased again: 1."):
        assert count in out[0]
    assert not any(it in Path(target).read_bytes() for it in (b"Zebulon", b"Rudeword"))

    node = await Node(target, node.clock, admin_key=ADMIN_KEY).start()
    try:
        expected = {owner.token: "Owner", rotated: "Rotator", reset: "Robbed", rude.token: "Polite"}
        expected |= {it.token: "TOKEN_INVALID" for it in (lost, rotator, robbed, erased, linked)}
        expected |= {cheat.token: "PLAYER_SUSPENDED", pardoned.token: "Pardoned"}
        assert {token: await standing(node, token) for token in expected} == expected
        operator = operator_at(node)
        restore, *earlier = (await operator.ListAuditLog()).entries
        assert (restore.action, earlier) == ("restore", before)
        assert await outcome(node.spectator.RedeemDeviceCode(code=code)) == "CODE_INVALID"
        assert await outcome(rude.via(node.transport).UpdatePlayer(name="X")) == "NAME_LOCKED"
        assert await outcome(operator.IssueToken(external_id="new")) == "PLAYER_SUSPENDED"
        assert (await operator.IssueToken(external_id="thief", name="Thief")).created
    finally:
        await node.close()
    assert (await command("check", "--database", target)).status == 0


async def test_a_restore_keeps_the_bar_on_an_erased_players_login_and_its_lifting(node, operate):
    operator = operator_at(node)

    async def join(external_id):
        return holder_of(node, await operator.IssueToken(external_id=external_id, name="Member"))

    async def leave_while_suspended(user):
        await operator.SuspendPlayer(player_id=user.id, suspended=True)
        await user.DeletePlayer()

    cheat, pardoned = await join("cheat"), await join("pardoned")
    await leave_while_suspended(pardoned)
    await operate("backup", "saved.db")
    for user in (cheat, await join("newcomer")):
        await leave_while_suspended(user)
    await operator.SuspendPlayer(player_id=pardoned.id, suspended=False)
    await node.stop()
    assert "Erased again: 2." in (await operate("restore", "saved.db"))[0]

    await node.start()
    operator = operator_at(node)
    answers = [await outcome(join(it)) for it in ("cheat", "newcomer", "pardoned")]
    assert [it == "PLAYER_SUSPENDED" for it in answers] == [True, True, False]


async def test_a_restore_keeps_a_login_unlinked_from_a_player_with_no_token(node, operate):
    login = await operator_at(node).IssueToken(external_id="thief", name="Robbed")
    robbed = holder_of(node, login)
    [only] = (await robbed.ListTokens()).tokens
    await robbed.RevokeToken(token_id=only.token_id)
    await operate("backup", "saved.db")
    reset = await operator_at(node).ResetToken(player_id=robbed.id, unlink=True)
    await node.stop()
    await operate("restore", "saved.db")

    await node.start()
    assert (await operator_at(node).IssueToken(external_id="thief", name="Thief")).created
    assert await standing(node, reset.token) == "Robbed"


async def test_restoring_again_with_a_newer_backup_locks_nobody_out(node, operate, database):
    ann = await node.register()
    await ann.RevokeToken(token_id=(await ann.CreateToken()).token_id)
    await operate("backup", "monday.db")
    phone, bob = await ann.CreateToken(), await node.register("Bob")
    await operate("backup", "tuesday.db")
    await bob.DeletePlayer()
    await node.stop()
    await operate("restore", "monday.db")
    await operate("restore", "tuesday.db")
    await node.start()
    assert [await standing(node, it.token) for it in (phone, bob)] == ["Ann", "TOKEN_INVALID"]
    await node.stop()

    await operate("restore", "tuesday.db", "--as-it-was")
    await node.start()
    assert await standing(node, bob.token) == "Bob"


async def test_what_was_done_to_a_newcomer_outlasts_an_earlier_restore(node, operate):
    await operate("backup", "monday.db")
    ann, rude = await node.register("Ann"), await node.register("Rudeword")
    lost = await ann.CreateToken()
    await operate("backup", "tuesday.db")
    await ann.RevokeToken(token_id=lost.token_id)
    await operator_at(node).RenamePlayer(player_id=rude.id, name="Polite")
    await node.stop()
    for backup in ("monday.db", "tuesday.db"):
        await operate("restore", backup)
    await node.start()
    found = [await standing(node, it.token) for it in (ann, lost, rude)]
    assert found == ["Ann", "TOKEN_INVALID", "Polite"]


@pytest.fixture
async def suspended(node, operate):
    """A player who was suspended after saved.db was made. The server is stopped."""
    ann = await node.register()
    await finished([ann, await node.register("Bob")])
    await operate("backup", "saved.db")
    await operate("suspend", ann.id)
    await node.stop()
    return ann


def spoil(database, table):
    with closing(sqlite3.connect(database)) as opened:
        select = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
        page, size = opened.execute(select, [table]).fetchone()
    with Path(database).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


@pytest.mark.parametrize("table", ["log", "tokens"])
async def test_a_damaged_database_gives_what_it_can(node, suspended, command, database, table):
    spoil(database, table)
    status, _, warnings = await command("restore", "saved.db")
    assert status == 0 and len(warnings) == (table == "tokens")
    await node.start()
    assert await standing(node, suspended.token) == "PLAYER_SUSPENDED"


async def test_an_older_format_is_read_and_left_as_it_is(suspended, command, database, monkeypatch):
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, "CREATE TABLE new (n INTEGER)"])
    before = Path(database).read_bytes()
    done = await command("restore", "saved.db", "--database", "new.db", "--carry-from", database)
    assert "Suspended again: 1." in done.out[0] and Path(database).read_bytes() == before


async def test_a_named_database_that_will_not_do_stops_the_restore(suspended, command, database):
    shutil.copy(database, "other.db")
    execute("other.db", "UPDATE grandprix SET page_key = x'00'")
    spoil(database, "players")
    for old, words in [("no.db", "no old"), ("other.db", "not the one"), (database, "malformed")]:
        done = await command("restore", "saved.db", "--database", "new.db", "--carry-from", old)
        assert words in done.error and not Path("new.db").exists()


async def test_a_restore_invents_no_database(suspended, command, tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    assert f"no database at {elsewhere}" in (await command("restore", "../saved.db")).error
    assert not list(elsewhere.iterdir())
    monkeypatch.setenv("GRANDPRIX_DATABASE", "grandprix.db")
    [line] = (await command("restore", "../saved.db")).out
    assert f" to {elsewhere / 'grandprix.db'}." in line


@pytest.mark.parametrize("by_command", [False, True])
async def test_an_erased_name_leaves_the_file_and_its_wal(node, operate, database, by_command):
    def on_disk():
        stored = b"".join(Path(database + it).read_bytes() for it in ("", "-wal")).lower()
        return b"zebulon" in stored

    login = await operator_at(node).IssueToken(external_id="zebulon@club", name="Zebulon")
    gone, bob = holder_of(node, login), await node.register("Bob")
    await gone.CreateToken(label="Zebulon's phone")
    for _ in range(12):
        await finished([gone, bob])
    assert on_disk()
    if by_command:
        await operate("delete-player", gone.id)
        await eventually(lambda: node.clock.skip(1) or not on_disk())
    else:
        assert not (await gone.DeletePlayer()).erasing
    assert not on_disk() and await rows_holding(node, "zebulon") == []
