"""`grandprix train`."""

import math
import re
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from grandprix.cli.matches import interruptions
from grandprix.cli.text import printable
from grandprix.files import written_whole
from grandprix_engine.options import SEATS

if TYPE_CHECKING:
    from grandprix.training.run import Run

RACES = 500_000
RATE = 0.0003
MOST_RIVALS = 32
SECONDS_BETWEEN_SAVES = 30
WEIGHTS = click.Path(exists=True, file_okay=False, path_type=Path)

BOT = '''"""The expert, with the networks in this folder in place of its own."""

from pathlib import Path

from grandprix_engine import Expert, Network

FILES = Path(__file__).parent.glob("*_[234].txt")


class Trained(Expert):
    networks = {file.stem: Network(file.read_text("utf-8")) for file in FILES}
'''


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--cars",
    type=click.IntRange(min(SEATS), max(SEATS)),
    multiple=True,
    help="Each number of cars has networks of its own. Default: 2, 3 and 4, in turn.",
)
@click.option(
    "--races",
    type=click.IntRange(1, 10**9),
    default=RACES,
    show_default=True,
    help="For each number of cars.",
)
@click.option("--seed", type=click.IntRange(0, 2**63), default=1, show_default=True)
@click.option("--from", "start", type=WEIGHTS, help="Start from these weights, not the expert's.")
@click.option(
    "--rival",
    "rivals",
    type=WEIGHTS,
    multiple=True,
    help="A folder of weights to train against. Default: those that it starts from.",
)
@click.option(
    "--self-play",
    type=click.FloatRange(0, 1),
    default=0.7,
    show_default=True,
    help="The share of races against itself. With 0 it learns only to exploit its rivals.",
)
@click.option(
    "--rate",
    type=click.FloatRange(0, 0.1, min_open=True),
    default=RATE,
    show_default=True,
    help="How far each step goes. More suits poor weights, or a run of millions of races.",
)
def train(
    folder: Path,
    cars: tuple[int, ...],
    races: int,
    seed: int,
    start: Path | None,
    rivals: tuple[Path, ...],
    self_play: float,
    rate: float,
) -> None:
    """Train the expert's networks further, on one core.

    FOLDER gets the weights, and a bot.py whose class Trained races with them. If it has
    another bot.py, the class goes in trained.py. A run that is stopped goes on when the same
    command is given again.
    """
    if len(rivals) > MOST_RIVALS:
        raise click.UsageError(f"give at most {MOST_RIVALS} of --rival")
    if math.isnan(self_play):
        raise click.BadParameter("it must be from 0 to 1", param_hint="--self-play")
    if math.isnan(rate):
        raise click.BadParameter("it must be above 0, and at most 0.1", param_hint="--rate")
    try:
        from grandprix.training.run import Plan, Run, TrainingError
    except ModuleNotFoundError as error:
        message = f"training needs {error.name}: install grandprix-service with its extra, [rl]"
        raise click.ClickException(message) from None
    sizes = sorted({*cars} or SEATS)
    plans = [Plan(size, races, seed, self_play, rate, start, rivals) for size in sizes]
    try:
        runs = [Run(plan, folder) for plan in plans]  # so that a mistake shows before any work
    except TrainingError as error:
        raise click.ClickException(str(error)) from None
    folder.mkdir(parents=True, exist_ok=True)
    bot = _bot_in(folder)
    for run in runs:
        if run.finished:
            click.echo(f"{run.plan.cars} cars: trained already.")
            continue
        _race(run)
        run.finish()
        deals = min(max(races // 25, 100), 100_000) // run.plan.cars
        share, margin = run.measure(deals)
        rival = printable(str(rivals[0] if rivals else start or "the expert"))
        click.echo(
            f"{run.plan.cars} cars: {share:.1%} ± {100 * margin:.1f} of first places against "
            f"{rival}, in {deals * run.plan.cars:,} races. Even is {1 / run.plan.cars:.1%}."
        )
    table = [f"{bot}:Trained", *["expert"] * (sizes[0] - 1)]
    click.echo(printable(f"To race it: grandprix arena {shlex.join(table)}"))


def _bot_in(folder: Path) -> Path:
    """The file with the class Trained. None is overwritten: its owner may have edited it."""
    for bot in (folder / "bot.py", folder / "trained.py"):
        if not bot.exists():
            with written_whole(bot) as file:  # a run for other cars may be starting too
                file.write(BOT.encode())
        if re.search(rb"\bclass Trained\b", bot.read_bytes()):
            return bot
    raise click.ClickException(
        f"{folder} has a bot.py and a trained.py with no class Trained: rename one of them"
    )


def _race(run: "Run") -> None:
    """With a bar on a terminal, and otherwise a line at each save."""
    console, name, races = Console(stderr=True), f"{run.plan.cars} cars", run.plan.races
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    click.echo(
        f"{name}: {'going on from' if run.done else 'starting at'} race {run.done:,}", err=True
    )
    with console.status("Getting ready"):
        run.prepare()
    with interruptions() as undisturbed, progress:
        task = progress.add_task(name, total=races, completed=run.done)
        saved_at, saved = time.monotonic(), run.done
        try:
            while run.done < races:
                with undisturbed():
                    run.step()
                progress.update(task, completed=run.done)
                if (seconds := time.monotonic() - saved_at) > SECONDS_BETWEEN_SAVES:
                    run.save()
                    left = (races - run.done) * seconds / (run.done - saved) / 60
                    saved_at, saved = time.monotonic(), run.done
                    if not console.is_terminal:
                        line = f"{name}: {run.done:,} of {races:,} races, {left:.0f} min to go"
                        click.echo(line, err=True)
        except KeyboardInterrupt:
            run.save()
            click.echo(f"Saved at race {run.done:,}. The same command goes on.", err=True)
            raise
