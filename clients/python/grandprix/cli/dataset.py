"""`grandprix dataset`."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import track

from grandprix.cli.replays import files_in
from grandprix.cli.table_flags import COUNTER_ATTACK, DISTANCE
from grandprix.cli.text import printable
from grandprix.files import written_whole
from grandprix.replay import ReplayError, read_replay
from grandprix_engine import CounterAttack, Options
from grandprix_engine.bots import BUILT_IN
from grandprix_engine.options import SEATS

RACES = 1000
MOST_RACES = 50_000
"""Each takes about 60 kB of memory, and twice that while the file is written."""


@click.command()
@click.argument("sources", metavar="[FILE|DIR]...", nargs=-1)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The file to write, for numpy.load: name it *.npz.",
)
@click.option(
    "--bot",
    "bots",
    type=click.Choice(list(BUILT_IN), case_sensitive=False),
    multiple=True,
    help="Instead of replays, race built-in bots in the simulator. Give one for each seat.",
)
@click.option("--races", type=click.IntRange(1, MOST_RACES), help=f"Default: {RACES}.")
@click.option("--distance", type=DISTANCE, help="Default: 1000 km with two seats, 500 with more.")
@click.option("--counter-attack", type=COUNTER_ATTACK, help="Default: ask.")
@click.option("--seed", type=int, help="To race the same deals again. Default: a new one.")
def dataset(sources: tuple[str, ...], out: Path, bots: tuple[str, ...], **table: Any) -> None:
    """Turn replays, or new races, into arrays to learn from.

    There is a row for each decision: its observation, mask, action and outcome. For races of a
    bot of your own, save them first with `grandprix arena --save all`.
    """
    if bool(sources) == bool(bots):
        raise click.UsageError("give either replays, or a --bot for each seat")
    if sources and (given := [name for name, value in table.items() if value is not None]):
        raise click.UsageError(f"--{given[0].replace('_', '-')} goes with --bot, not with replays")
    if bots and len(bots) not in SEATS:
        raise click.UsageError(f"give --bot 2, 3 or 4 times, not {len(bots)}")
    if out.suffix.lower() != ".npz":  # which also keeps a slip from overwriting a replay
        raise click.BadParameter("its name must end in .npz", param_hint="--out")
    try:
        from grandprix.rl.dataset import ROW, ReplayReader, raced

        if bots:  # `raced` would miss numba only at its first race
            import_module("grandprix.sim")
    except ModuleNotFoundError as error:
        raise click.ClickException(str(error)) from None
    import numpy as np

    reader = ReplayReader()
    if bots:
        mode = CounterAttack[(table["counter_attack"] or "ask").upper()]
        options, count = Options(len(bots), table["distance"] or 0, mode), table["races"] or RACES
        races = raced(bots, options, count, table["seed"])
    else:
        files = [file for source in sources for file in files_in(source)]
        if (count := len(files)) > MOST_RACES:
            raise click.UsageError(f"give at most {MOST_RACES:,} replays, not {count:,}")
        races = _read(reader, files)
    console = Console(stderr=True)
    with written_whole(out) as file:
        shown = track(races, "Reading", count, console=console, disable=not console.is_terminal)
        rows = np.concatenate(list(shown))
        arrays: dict[str, Any] = {name: rows[name] for name in ROW.names or ()}
        np.savez_compressed(file, **arrays)
    repeats = f", without {reader.repeats:,} repeats" if reader.repeats else ""
    click.echo(printable(f"Wrote {out}: {len(rows):,} decisions of {count:,} races{repeats}."))


def _read(reader: Any, files: Iterable[str]) -> Iterator[Any]:
    for file in files:
        try:
            yield reader.rows_of(read_replay(file))
        except ReplayError as error:
            raise click.ClickException(f"{file}: {error}") from None
