import asyncio
import os
import subprocess

import pytest

from grandprix import v1 as pb
from tests.support.marks import on_both_stores
from tests.support.operations import resigned_race, sql, whole_race
from tests.support.process import BIN, clean_environment
from tests.support.user import User, failure_of, move_once, refused, seat
from tests.support.waiting import drain, eventually

PLAYER, TABLE = "p" + "0" * 16, "t" + "0" * 16
COMMANDS = [
    ("backup", "saved.db"),
    ("check",),
    ("compact",),
    ("suspend", PLAYER),
    ("unsuspend", PLAYER),
    ("reset-token", PLAYER),
    ("cancel-table", TABLE),
]
DAY = 24 * 60 * 60


async def test_no_command_creates_a_database(command, tmp_path):
    (tmp_path / "empty.db").touch()
    for arguments in COMMANDS:
        assert "no database at grandprix.db" in (await command(*arguments)).error
        assert "no database" in (await command(*arguments, "--database", "empty.db")).error
    assert [(it.name, it.stat().st_size) for it in tmp_path.iterdir()] == [("empty.db", 0)]


async def test_no_command_sets_up_an_empty_postgres(command, postgres, tmp_path):
    url = postgres.new_database()
    for arguments in COMMANDS:
        assert (await command(*arguments, "--database", url)).error
    assert postgres.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'", url) == "0"
    assert not list(tmp_path.iterdir())


async def test_the_database_is_named_before_or_after_or_by_its_variable(
    node, command, database, monkeypatch, tmp_path
):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    monkeypatch.setenv("GRANDPRIX_DATABASE", "wrong.db")
    assert "wrong.db" in (await command("check")).error
    assert (await command("--database", database, "check")).status == 0
    assert (await command("check", "--database", database)).status == 0
    monkeypatch.setenv("GRANDPRIX_DATABASE", database)
    assert (await command("check")).status == 0
    assert "empty" in (await command("check", "--database", "")).error


async def test_an_unknown_id_is_an_error(node, command):
    for name, id in [*COMMANDS[3:], ("suspend", "\udcff'"), ("cancel-table", "\udcff'")]:
        assert "has that id" in (await command(name, id)).error


@on_both_stores
async def test_a_suspended_player_is_cut_off_until_let_back(node, operate, clock):
    ann, bob = await node.players(2)
    stream = ann.WatchMyTables()
    await anext(stream)
    await operate("suspend", ann.id)
    clock.skip(1)
    with refused("PLAYER_SUSPENDED"):
        await drain(stream)
    with refused("PLAYER_SUSPENDED"):
        await ann.GetPlayer()
    assert [player.player_id for player in (await bob.ListPlayers()).players] == [bob.id]
    await operate("unsuspend", ann.id)
    assert (await ann.GetPlayer()).player.player_id == ann.id


@on_both_stores
async def test_a_reset_revokes_every_token_and_gives_one_that_works(node, command, database, clock):
    ann = await node.register()
    unused = (await ann.RotateToken()).token
    _, [token], [note] = await command("reset-token", ann.id, "--database", database)
    assert note == f"Reset the tokens of {ann.id} in {node.server.database.name}."
    clock.skip(1)
    assert (await eventually(lambda: failure_of(ann.GetPlayer()))).reason == "TOKEN_INVALID"
    with refused("TOKEN_INVALID"):
        await User(node.transport, unused).GetPlayer()
    assert (await User(node.transport, token).GetPlayer()).player.player_id == ann.id


@on_both_stores
async def test_a_cancelled_race_ends_for_its_watchers_and_counts_for_nobody(node, operate, clock):
    players = await node.players(2)
    watched, unwatched = await seat(players), await seat(players)
    stream = players[0].StreamEvents(table_id=watched)
    await anext(stream)
    views, where = [await player.view(unwatched) for player in players], node.server.database.name
    for table_id in (watched, unwatched):
        assert await operate("cancel-table", table_id) == [f"Closed {table_id} in {where}."]
    clock.skip(1)
    last = (await drain(stream))[-1].update
    assert last.events[-1].table_closed.reason == pb.CLOSE_REASON_OPERATOR
    assert last.view.phase == pb.PHASE_CANCELLED
    mover = views[0].decision.seat
    with refused("WRONG_PHASE"):  # though the server's memory still has the decision open
        await players[mover].answer(views[mover])
    assert (await players[0].GetPlayer()).player.rated_races == 0
    assert await operate("cancel-table", watched) == [f"{watched} was closed already in {where}."]


@on_both_stores
async def test_check_passes_tables_in_every_phase_during_play(node, operate):
    ann, bob = players = await node.players(2)
    rematched = await whole_race(players)
    for player in players:
        await player.AnswerRematch(table_id=rematched, accept=True)
    await ann.CancelTable(table_id=(await ann.CreateTable()).view.table_id)
    await bob.FindMatch()
    for _ in range(3):
        await ann.CreateTable(organize=True, bots=[pb.BOT_LEVEL_BEGINNER] * 2)
    [line] = await operate("check")
    assert line.startswith("No damage. Tables: 7. Races verified: ") and not line.endswith(" 0.")


@pytest.mark.parametrize("finished", [True, False])
async def test_check_names_each_damaged_table_and_no_other(node, command, finished):
    players = await node.players(2)
    damages = [
        "UPDATE log SET events = x'ff' WHERE table_id = $1 AND position = 2",
        "UPDATE log SET events = x'' WHERE table_id = $1 AND position = 2",
        "DELETE FROM log WHERE table_id = $1 AND position = 1",
        "DELETE FROM log WHERE table_id = $1 AND position = 3",
        "DELETE FROM log WHERE table_id = $1",
        "DELETE FROM tables WHERE table_id = $1",
        "DELETE FROM open_tables WHERE table_id = $1",
        "UPDATE tables SET secret = zeroblob(32) WHERE table_id = $1",
    ]
    tables = []
    for damage in [*damages, "SELECT $1"]:
        tables.append(await (resigned_race if finished else seat)(players))
        for _ in range(0 if finished else 2):
            await move_once(players, tables[-1])
        await sql(node, damage, tables[-1])
    outcome = await command("check")
    assert outcome.error.endswith("damaged tables: 8 of 9")
    assert sorted(line.partition(":")[0] for line in outcome.out) == tables[:-1]


async def test_check_finds_a_log_that_reads_well_but_breaks_the_rules(node, command):
    table_id = await resigned_race(await node.players(2))
    [(stored,)] = await sql(node, "SELECT events FROM log WHERE position = 3")
    row = pb.Update.FromString(stored)
    row.events[-1].race_finished.result.standings[0].km += 25
    await sql(node, "UPDATE log SET events = $1 WHERE position = 3", row.SerializeToString())
    [line] = (await command("check")).out
    assert line.startswith(
        f"{table_id}: event {row.events[-1].seq}: race_finished is not what the rules give"
    )


@on_both_stores
async def test_retention_deletes_only_tables_closed_long_enough_ago(start_node, clock, operate):
    node = await start_node(retention_days=2, idle_limit=10 * DAY)
    ann, _ = players = await node.players(2)

    async def closed_table():
        table_id = (await ann.CreateTable()).view.table_id
        await ann.CancelTable(table_id=table_id)
        return table_id

    old, racing = [await closed_table() for _ in range(25)], await seat(players)
    clock.skip(DAY)
    recent = await closed_table()
    clock.skip(DAY - 600)
    assert (await ann.view(old[0])).closed

    async def left():
        clock.skip(60)
        return len((await ann.ListTables(mine=True)).tables) == 2

    await eventually(left)
    for table_id in (old[0], old[-1]):
        failure = await eventually(lambda it=table_id: failure_of(ann.view(it)))
        assert failure.code == "NOT_FOUND"
    for table in ("tables", "log", "members"):
        kept = await sql(node, f"SELECT table_id FROM {table}")
        assert {table_id for (table_id,) in kept} == {racing, recent}
    await move_once(players, racing)
    await operate("check")


async def test_without_retention_a_table_is_kept_for_good(node, clock):
    ann = await node.register()
    table_id = (await ann.CreateTable()).view.table_id
    await ann.CancelTable(table_id=table_id)
    clock.skip(10_000 * DAY)
    await node.stop()
    await node.start()
    assert (await ann.via(node.transport).view(table_id)).closed


async def test_a_command_that_ends_a_race_prints_only_its_result(node, database):
    ann, _ = players = await node.players(2)
    await seat(players)
    line = [BIN / "grandprix-server", "delete-player", ann.id, "--database", database]
    done = await asyncio.to_thread(
        subprocess.run, line, env=clean_environment(), capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == (f"Deleted {ann.id} in {database}.\n", "")


async def test_a_command_whose_reader_has_gone_ends_quietly(node, database):
    """As in `show-table ID | head -1`."""
    table_id = await seat(await node.players(2))
    line = [BIN / "grandprix-server", "show-table", table_id, "--database", database]
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        done = await asyncio.to_thread(
            subprocess.run, line, env=clean_environment(), stdout=pipe, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (1, b"")
