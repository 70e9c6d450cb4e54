"""`grandprix replay` and `grandprix verify`."""

import asyncio
import re
import sys
from pathlib import Path

import click

from grandprix import replay as replays
from grandprix import v1 as pb
from grandprix.cli.lookup import NoSuchTable, find_as_anyone
from grandprix.cli.server import Server, server_options
from grandprix.cli.text import printable
from grandprix.errors import Unavailable


@click.command()
@click.argument("table")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this file instead of standard output.",
)
@server_options
def replay(server: Server, table: str, output: Path | None) -> None:
    """Write a finished race as JSON.

    TABLE is its id or its invite code. Nothing is hidden in a replay.
    """
    race = asyncio.run(_fetch(server, table))
    if output:
        replays.write_replay(race, output)
    else:
        click.echo(replays.replay_json(race), nl=False)


@click.command()
@click.argument("source", metavar="FILE|TABLE")
@server_options
def verify(server: Server, source: str) -> None:
    """Check a race's deal and every move.

    A FILE (or - for standard input) is checked offline. A TABLE, by its id or its invite code, is
    fetched first. The status is 0 only if the race was sound.
    """
    try:
        race = load_replay(server, source)
        replays.verify_replay(race)
    except replays.ReplayError as error:
        raise click.ClickException(f"{source}: {error}") from None
    view = race.view
    winners = [view.seats[each.seat].name for each in view.result.standings if each.rank == 1]
    click.echo(
        f"Sound: the deck matches its commitment, and all {len(race.events)} events follow the "
        f"rules. Won by {printable(' and '.join(winners))}.\nCommitment: {view.commitment.hex()}"
    )


def load_replay(server: Server, source: str) -> pb.Replay:
    if source == "-":
        return replays.parse_replay(sys.stdin.buffer.read(replays.MAX_FILE_BYTES + 1))
    if not re.fullmatch(r"[\w -]{1,80}", source) or Path(source).exists():
        return replays.read_replay(source)
    try:
        return asyncio.run(_fetch(server, source))
    except (NoSuchTable, Unavailable) as error:
        raise click.ClickException(f"there is no file {source}, and {error.message}") from None


async def _fetch(server: Server, table: str) -> pb.Replay:
    async with server.client(patience=10) as client:
        view, code = await find_as_anyone(client, server, table)
        return await client.get_replay(view.table_id, invite_code=code)
