"""The operator's commands: their arguments and what they print."""

import asyncio
from pathlib import Path

import click

from grandprix_server.admin import moderation
from grandprix_server.admin.backup import back_up
from grandprix_server.admin.backup import restore as restore_backup
from grandprix_server.admin.check import check as check_store
from grandprix_server.admin.compact import compact as compact_file
from grandprix_server.admin.copy import copy_to_postgres
from grandprix_server.admin.opening import database_command
from grandprix_server.errors import OperatorError
from grandprix_server.settings import not_blank
from grandprix_server.storage.store import is_url


def _file(text: str) -> Path:
    if is_url(text):
        raise ValueError("a backup is a file; a URL goes after --database")
    return Path(not_blank(text))


@database_command
@click.argument("file", type=_file)
async def backup(database: str, file: Path) -> None:
    """Save the database, as of one moment, in a new FILE.

    Servers may go on running. The backup of either store is a SQLite file.
    """
    copied = await back_up(database, file)
    click.echo(f"Backed up to {file}. Players: {copied['players']}. Tables: {copied['tables']}.")


@database_command
@click.argument("file", type=_file)
async def restore(database: str, file: Path) -> None:
    """Restore the backup in FILE, cancelling its open tables.

    Stop the server first. A SQLite database that is there already is kept under another name.
    A PostgreSQL database must be empty.
    """
    restored = await restore_backup(file, database)
    for table_id in restored.damaged:
        click.echo(f"Warning: table {table_id} is damaged, and can't be shown.", err=True)
    closed = f"Closed the tables that were waiting, racing or offering a rematch: {restored.closed}"
    click.echo(f"Restored {file}. {closed}.")
    if restored.set_aside:
        click.echo(f"The database that it replaced is now {restored.set_aside}.")


@database_command
async def check(database: str) -> None:
    """Verify every table's log and every tournament, and name the damaged ones."""
    counts = await check_store(database, lambda table, fault: click.echo(f"{table}: {fault}"))
    if counts["damaged"]:
        raise OperatorError(f"damaged tables: {counts['damaged']} of {counts['tables']}")
    if damaged := counts["damaged tournaments"]:
        raise OperatorError(f"damaged tournaments: {damaged} of {counts['tournaments']}")
    more = f" Tournaments: {counts['tournaments']}." if counts["tournaments"] else ""
    click.echo(f"No damage. Tables: {counts['tables']}. Races verified: {counts['races']}.{more}")


@database_command
async def compact(database: str) -> None:
    """Shrink a SQLite file to what it holds.

    Stop the server first. Races go on when it starts again.
    """
    before, after = await compact_file(database)
    click.echo(f"Compacted {database} from {before / 1e6:.1f} MB to {after / 1e6:.1f} MB.")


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


COMMANDS = [backup, restore, check, compact, copy, *moderation.COMMANDS]
