"""`grandprix replay` and `grandprix verify`."""

import asyncio
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import click
from rich.console import Console

from grandprix import replay as replays
from grandprix import v1 as pb
from grandprix.cli import identity
from grandprix.cli.lookup import NoSuchTable, find_as_anyone
from grandprix.cli.server import Server, server_options
from grandprix.cli.text import printable
from grandprix.errors import GrandPrixError, NotFound, Unavailable
from grandprix.files import written_whole
from grandprix.names import shown_name


@click.command()
@click.argument("table", required=False)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this file instead of standard output.",
)
@click.option("--finished", is_flag=True, help="Instead of one TABLE, every listed race.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for --finished. Races that it has already are not fetched again.",
)
@server_options
def replay(
    server: Server, table: str | None, output: Path | None, finished: bool, out: Path | None
) -> None:
    """Write a finished race as JSON.

    TABLE is its id or its invite code. Nothing is hidden in a replay.
    """
    if finished and out and table is None and not output:
        new, old = asyncio.run(_export(server, out))
        click.echo(printable(f"Replays in {out}: {new:,} new, {old:,} there already."))
    elif table is None or finished or out:
        raise click.UsageError("give either TABLE [--output FILE], or --finished --out DIR")
    elif output:
        replays.write_replay(asyncio.run(_fetch(server, table)), output)
    else:
        click.echo(replays.replay_json(asyncio.run(_fetch(server, table))), nl=False)


async def _export(server: Server, folder: Path) -> tuple[int, int]:
    """Goes through the whole list each time: a race that began early may have finished late."""
    folder.mkdir(parents=True, exist_ok=True)
    new = old = 0
    with Console(stderr=True).status("Listing the races") as status:
        async with identity.visiting(server, patience=60) as client:
            async for table in client.list_tables(phases=[pb.PHASE_FINISHED]):
                path = folder / f"{quote(table.table_id, safe='')}.json"
                if path.exists() and path.stat().st_size:
                    old += 1
                    continue
                with suppress(NotFound):  # the server has just deleted it
                    _write_whole(await client.get_replay(table.table_id), path)
                    new += 1
                status.update(f"{new:,} new, {old:,} there already")
    return new, old


def _write_whole(race: pb.Replay, path: Path) -> None:
    """Or not at all, since a file that exists is not fetched again."""
    with written_whole(path) as file:
        file.write(replays.replay_json(race).encode("ascii"))


@click.command()
@click.argument("source", metavar="FILE|DIR|TABLE...", nargs=-1, required=True)
@server_options
def verify(server: Server, source: tuple[str, ...]) -> None:
    """Check each race's deal and every move.

    A FILE (or - for standard input) is checked offline, as is each *.json in a DIR. A TABLE, by
    its id or its invite code, is fetched first. The status is 0 only if every race was sound.
    """
    if len(source) > 1 or os.path.isdir(source[0]):  # noqa: PTH112 (it never raises)
        _verify_many(server, [each for given in source for each in files_in(given)])
        return
    try:
        race = _verified(server, source[0])
    except replays.ReplayError as error:
        raise click.ClickException(f"{source[0]}: {error}") from None
    click.echo(
        f"Sound: the deck matches its commitment, and all {len(race.events)} events follow the "
        f"rules. Won by {_winners(race)}.\nCommitment: {race.view.commitment.hex()}"
    )


def files_in(source: str) -> list[str]:
    if not os.path.isdir(source):  # noqa: PTH112
        return [source]
    shown = (path for path in Path(source).iterdir() if not path.name.startswith("."))
    files = sorted(str(path) for path in shown if path.suffix.lower() == ".json")
    if not files:
        raise click.ClickException(f"{source} has no *.json files")
    return files


def _verify_many(server: Server, sources: list[str]) -> None:
    sound = 0
    for source in sources:
        try:
            race = _verified(server, source)
        except (replays.ReplayError, OSError, GrandPrixError, click.ClickException) as error:
            problem = getattr(error, "strerror", None) or getattr(error, "message", error)
            click.echo(printable(f"{source}: FAILED: {problem}"))
        else:
            sound += 1
            commitment = race.view.commitment.hex()
            click.echo(f"{printable(source)}: sound, won by {_winners(race)}, {commitment}")
    if sound < len(sources):
        raise click.ClickException(f"{len(sources) - sound:,} of {len(sources):,} failed")
    click.echo(f"Sound: all {sound:,}.")


def _verified(server: Server, source: str) -> pb.Replay:
    replays.verify_replay(race := load_replay(server, source))
    return race


def _winners(race: pb.Replay) -> str:
    first = [each.seat for each in race.view.result.standings if each.rank == 1]
    return printable(" and ".join(shown_name(race.view.seats[seat]) for seat in first))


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
    async with identity.visiting(server, patience=10) as client:
        view, code = await find_as_anyone(client, server, table)
        return await client.get_replay(view.table_id, invite_code=code)
