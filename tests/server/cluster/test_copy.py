"""Copying a store, whole, between any two kinds of database."""

import asyncio
import sqlite3
from contextlib import aclosing, asynccontextmanager, closing

import pytest
from click.testing import CliRunner

from grandprix import v1 as pb
from grandprix_server.core import schema
from grandprix_server.core.errors import OperatorError, StoreUnavailable
from grandprix_server.core.store import open_database
from grandprix_server.ops.commands import copy
from grandprix_server.ops.copy import copy_store
from tests.support.node import Node
from tests.support.postgres import PASSWORD
from tests.support.user import seat

STORES = ["sqlite", "postgres"]


@pytest.fixture
def store():
    return "sqlite"


@pytest.fixture(params=STORES)
def target(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return str(tmp_path / "copy.db")


@asynccontextmanager
async def opened(location):
    database = await open_database(location, serving=False)
    try:
        yield database
    finally:
        await database.close()


async def contents(location):
    found = {}
    async with opened(location) as database:
        async for table, _, rows in database.snapshot():
            found.setdefault(table, set()).update(map(tuple, rows))
    return found


async def copy_with(source, target, after_batch):
    """`after_batch(table)` is awaited in the middle of the copy."""
    async with opened(source) as source, opened(target) as target:
        snapshot = source.snapshot

        async def interrupted():
            async with aclosing(snapshot()) as batches:
                async for batch in batches:
                    yield batch
                    await after_batch(batch.table)

        source.snapshot = interrupted
        await copy_store(source, target)


async def command(*arguments):
    """What it prints, or the line of its error."""
    options = {"standalone_mode": False}
    result = await asyncio.to_thread(CliRunner().invoke, copy, arguments, **options)
    return str(result.exception or result.output)


@pytest.mark.parametrize("store", STORES)
async def test_a_copy_is_of_one_moment_while_the_server_goes_on_writing(node, database, target):
    ann, bob = await node.players(2)
    await ann.Resign(table_id=await seat([ann, bob]))
    await seat([ann, bob])
    await ann.FindMatch(request_id="once")
    before = await contents(database)
    del before["nodes"]

    await copy_with(database, target, lambda _: seat([ann, bob]))

    assert await contents(target) == before
    assert len((await contents(database))["tables"]) > len(before["tables"]) + 5


async def test_a_copy_that_fails_leaves_the_target_empty(node, database, target):
    await seat(await node.players(2))

    async def fail_late(table):
        if table == "log":
            raise StoreUnavailable("the disk is gone")

    with pytest.raises(OperatorError, match=r"cannot copy .*: the disk is gone"):
        await copy_with(database, target, fail_late)
    async with opened(target) as database:
        assert await database.write(lambda sql: sql.lock_schema()) == []


async def test_a_race_goes_on_in_postgresql_after_the_command(node, database, postgres, clock):
    ann, bob = await node.players(2)
    await ann.Resign(table_id=await seat([ann, bob]))
    table_id = await seat([ann, bob], distance_km=500)
    events, ranking = await ann.events(table_id), await ann.ListLeaderboard()
    url = postgres.new_database()
    assert "is in use by another server" in await command(database, url)
    await node.stop()

    copied = await command(database, url)
    assert copied.startswith("Copied to ") and url.rpartition("/")[2] in copied
    assert copied.endswith(". Players: 2. Tables: 2.\n")

    assert "is not empty" in await command(database, url)
    moved = await Node(url, clock).start()
    try:
        ann, bob = ann.via(moved.transport), bob.via(moved.transport)
        assert await ann.events(table_id) == events
        assert await ann.ListLeaderboard() == ranking
        view, _ = await asyncio.gather(ann.race(table_id), bob.race(table_id))
        assert view.phase == pb.PHASE_FINISHED
    finally:
        await moved.close()


async def test_a_seats_clock_stops_during_the_move(node, database, postgres, clock):
    ann, bob = await node.players(2)
    table_id = await seat([ann, bob], move_timer={"seconds": 3600})
    before = (await ann.view(table_id)).decision
    await node.stop()
    url = postgres.new_database()
    assert (await command(database, url)).startswith("Copied to ")
    clock.skip(7200)
    moved = await Node(url, clock).start()
    try:
        after = (await ann.via(moved.transport).view(table_id)).decision
        assert after.number == before.number
        assert after.deadline.seconds >= before.deadline.seconds + 7200
    finally:
        await moved.close()


async def test_the_command_refuses_what_it_cannot_copy(node, database, postgres, tmp_path):
    await node.stop()
    url, other = postgres.new_database(), str(tmp_path / "other.db")
    swapped = await command(url, database)
    assert "the SQLite file first" in swapped and PASSWORD not in swapped
    assert await command(other, url) == f"there is no database at {other}"
    with closing(sqlite3.connect(other)) as sql:
        sql.executescript("CREATE TABLE recipes (name); INSERT INTO recipes VALUES ('soup')")
    assert "is not one of Grand Prix" in await command(other, url)
    with closing(sqlite3.connect(database)) as sql:
        sql.executescript("UPDATE grandprix SET format = 99")
    assert "from a newer release" in await command(database, url)


async def test_a_copy_has_the_sources_rows_and_none_that_a_migration_makes(
    node, database, target, monkeypatch
):
    async def count_players(sql):
        [(count,)] = await sql.run("SELECT count(*) FROM players")
        await sql.run("CREATE TABLE census (players INTEGER)")
        await sql.run("INSERT INTO census (players) VALUES ($1)", count)

    await node.players(2)
    await node.stop()
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, count_players])
    await node.start()
    async with opened(database) as source, opened(target) as empty:
        await copy_store(source, empty)
    assert (await contents(target))["census"] == {(2,)}


async def test_a_user_without_rights_is_told_so_in_one_line(postgres, clock, command, tmp_path):
    node = await Node(file := str(tmp_path / "source.db"), clock).start()
    await node.close()
    owners = postgres.new_database()
    postgres.sql("CREATE ROLE rightless LOGIN PASSWORD 'x'")
    postgres.sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC", owners)  # the default since 15
    url = "postgresql://rightless:x@" + owners.partition("@")[2]
    assert "permission denied" in (await command("copy", file, url)).error
    assert (await command("copy", file, owners)).status == 0
    assert "permission denied" in (await command("check", "--database", url)).error


async def test_a_file_that_cannot_be_looked_at_is_named_in_one_line(command):
    outcome = await command("copy", "x" * 300, "postgresql://127.0.0.1:1/none")
    assert outcome.error.endswith("x: File name too long")
