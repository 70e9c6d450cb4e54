"""The operator's commands: their arguments and what they print."""

import asyncio
import functools
import sqlite3
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

import click

from grandprix_server.admin import moderation
from grandprix_server.admin.backup import back_up
from grandprix_server.admin.backup import restore as restore_backup
from grandprix_server.admin.check import check as check_store
from grandprix_server.admin.compact import compact as compact_file
from grandprix_server.admin.copy import copy_to_postgres
from grandprix_server.admin.moderation import Closing
from grandprix_server.errors import OperatorError
from grandprix_server.settings import not_blank
from grandprix_server.storage.store import is_url


def _command(run: Callable[..., Coroutine[Any, Any, None]]) -> click.Command:
    """`run` gets the database, whether it was named before the command or after it."""

    @click.command()
    @click.option("--database", type=not_blank, metavar="PATH|URL", help="As for serving.")
    @functools.wraps(run)
    def command(database: str | None, **arguments: Any) -> None:
        database = database or click.get_current_context().obj.database
        try:
            asyncio.run(run(database, **arguments))
        except sqlite3.DatabaseError as error:  # damage too deep for opening to have found
            raise OperatorError(f"the database {database} is corrupt: {error}") from error
        except OSError as error:
            raise OperatorError(f"cannot use {error.filename}: {error.strerror}") from error

    return command


def _file(text: str) -> Path:
    if is_url(text):
        raise ValueError("a backup is a file; a URL goes after --database")
    return Path(not_blank(text))


@_command
@click.argument("file", type=_file)
async def backup(database: str, file: Path) -> None:
    """Save the database, as of one moment, in a new FILE.

    Servers may go on running. The backup of either store is a SQLite file.
    """
    copied = await back_up(database, file)
    click.echo(f"Backed up to {file}. Players: {copied['players']}. Tables: {copied['tables']}.")


@_command
@click.argument("file", type=_file)
async def restore(database: str, file: Path) -> None:
    """Restore the backup in FILE, cancelling its open tables.

    Stop the server first. A SQLite database that is there already is kept under another name.
    A PostgreSQL database must be empty.
    """
    restored = await restore_backup(file, database)
    for table_id in restored.damaged:
        click.echo(f"Warning: table {table_id} is damaged, and can't be shown.", err=True)
    click.echo(f"Restored {file}. Open tables closed, finished ones too: {restored.cancelled}.")
    if restored.set_aside:
        click.echo(f"The database that it replaced is now {restored.set_aside}.")


@_command
async def check(database: str) -> None:
    """Verify every table's log and every tournament, and name the damaged ones."""
    counts = await check_store(database, lambda table, fault: click.echo(f"{table}: {fault}"))
    if counts["damaged"]:
        raise OperatorError(f"damaged tables: {counts['damaged']} of {counts['tables']}")
    if damaged := counts["damaged tournaments"]:
        raise OperatorError(f"damaged tournaments: {damaged} of {counts['tournaments']}")
    more = f" Tournaments: {counts['tournaments']}." if counts["tournaments"] else ""
    click.echo(f"No damage. Tables: {counts['tables']}. Races verified: {counts['races']}.{more}")


@_command
async def compact(database: str) -> None:
    """Shrink a SQLite file to what it holds.

    Stop the server first. Races go on when it starts again.
    """
    before, after = await compact_file(database)
    click.echo(f"Compacted {database} from {before / 1e6:.1f} MB to {after / 1e6:.1f} MB.")


@_command
@click.argument("player_id")
async def suspend(database: str, player_id: str) -> None:
    """Refuse a player's calls, and take them off the lists."""
    await moderation.set_suspended(database, player_id, True)
    click.echo(f"Suspended {player_id}.")


@_command
@click.argument("player_id")
async def unsuspend(database: str, player_id: str) -> None:
    """Let a suspended player back in, with the same token."""
    await moderation.set_suspended(database, player_id, False)
    click.echo(f"Unsuspended {player_id}.")


@_command
@click.argument("player_id")
async def reset_token(database: str, player_id: str) -> None:
    """Revoke a player's tokens, and print a new one."""
    click.echo(await moderation.reset_token(database, player_id))


@_command
@click.argument("table_id")
async def cancel_table(database: str, table_id: str) -> None:
    """Close a table in any phase; a race ends with no result."""
    lines = {
        Closing.CLOSED: f"Closed {table_id}.",
        Closing.CLOSED_ALREADY: f"{table_id} was closed already.",
        Closing.WRITTEN_OFF: f"Closed {table_id}, which is damaged, and can't be shown.",
    }
    click.echo(lines[await moderation.cancel_table(database, table_id)])


@click.command()
@click.argument("file")
@click.argument("url")
def copy(file: str, url: str) -> None:
    """Copy a SQLite database into an empty PostgreSQL one.

    Stop FILE's server first. FILE is left as it is.
    """
    if is_url(file) or not is_url(url):
        raise click.UsageError("give the SQLite file first, then the postgresql:// URL")
    copied = asyncio.run(copy_to_postgres(file, url))
    click.echo(f"Copied to PostgreSQL. Players: {copied['players']}. Tables: {copied['tables']}.")


COMMANDS = [backup, restore, check, compact, suspend, unsuspend, reset_token, cancel_table, copy]
