"""`grandprix arena`."""

import json
import os
import re
import secrets
import sys
from concurrent.futures import BrokenExecutor
from contextlib import closing, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table
from rich.text import Text

from grandprix.arena import Choice, Failure, Match, Outcome, run, score
from grandprix.bot_loader import BotLoadError, load_bot
from grandprix.cli.table_flags import COUNTER_ATTACK, DISTANCE
from grandprix.cli.text import printable
from grandprix_engine import CounterAttack, Options
from grandprix_engine.bots import BUILT_IN
from grandprix_engine.options import SEATS

MAX_RACES = 1_000_000
MAX_WORKERS = 61 if sys.platform == "win32" else 512
MAX_SEED = 100


@click.command()
@click.argument("bots", metavar="BOT BOT [BOT [BOT]]", nargs=-1)
@click.option(
    "--races",
    type=click.IntRange(1, MAX_RACES),
    default=1000,
    show_default=True,
    help="Rounded up, so that every bot has every seat of every deal.",
)
@click.option(
    "--distance",
    type=DISTANCE,
    help="In km. Default: 1000 with two bots, 500 with more.",
)
@click.option(
    "--counter-attack",
    type=COUNTER_ATTACK,
    default="ask",
    show_default=True,
    help="What happens when a victim holds the protection.",
)
@click.option("--seed", help="Any text, to race the same deals again. Default: a new one.")
@click.option(
    "--workers",
    type=click.IntRange(1, MAX_WORKERS),
    help="Processes. Default: one for each core. 1 is for breakpoint(), and hides the bar.",
)
@click.option(
    "--save",
    metavar="RACES",
    help="Save replays: numbers such as 3,10-12, or all, or lost (by the bots from files).",
)
@click.option(
    "--replays",
    type=click.Path(file_okay=False, path_type=Path),
    default="replays",
    show_default=True,
    help="The folder for --save.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
def arena(
    bots: tuple[str, ...],
    races: int,
    distance: int | None,
    counter_attack: str,
    seed: str | None,
    workers: int | None,
    save: str | None,
    replays: Path,
    as_json: bool,
) -> None:
    """Race bots against each other, with no server.

    A BOT is random, beginner, intermediate, expert or file.py:Class. A bot that raises or moves
    illegally retires from that race: its first failure is shown, and the status is 1.
    """
    if len(bots) not in SEATS:
        raise click.UsageError(f"name 2, 3 or 4 bots, not {len(bots)}")
    if seed is not None and len(seed) > MAX_SEED:
        raise click.BadParameter(f"at most {MAX_SEED} characters", param_hint="--seed")
    deals = -(-races // len(bots))
    choice = Choice() if save is None else _choice(save, bots, deals * len(bots))
    options = Options(len(bots), distance or 0, CounterAttack[counter_attack.upper()])
    seed = secrets.token_hex(4) if seed is None else seed
    match = Match(bots, options, seed, deals, choice, replays.absolute())
    try:
        with redirect_stdout(sys.stderr):
            for spec in bots:
                load_bot(spec)
        if save:
            replays.mkdir(parents=True, exist_ok=True)
        report = _report(match, min(workers or _cores(), match.races), bar=workers != 1)
    except BotLoadError as error:
        raise click.ClickException(str(error)) from None
    except BrokenExecutor:
        raise click.ClickException("a worker died: a bot crashed or ran out of memory") from None

    if as_json:
        click.echo(json.dumps(report))
    else:
        _print_table(report)
        if save:
            click.echo(printable(f"Replays saved in {replays}: {len(report['replays']):,}"))
    if failed := [bot for bot in report["bots"] if bot["failures"]]:
        counts = (f"{bot['bot']} failed in {bot['failures']:,}" for bot in failed)
        raise click.ClickException(f"{' and '.join(counts)} of {match.races:,} races")


def _cores() -> int:
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(allowed) or os.cpu_count() or 1, MAX_WORKERS)


def _choice(text: str, bots: tuple[str, ...], races: int) -> Choice:
    numbers: list[range] = []
    lost_by: tuple[int, ...] = ()
    for part in map(str.strip, text.lower().split(",")):
        span = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", f"1-{races}" if part == "all" else part)
        if part == "lost":
            lost_by = tuple(i for i, bot in enumerate(bots) if bot.lower() not in BUILT_IN) or (0,)
        elif span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= races:
            numbers.append(range(int(span[1]), int(span[2] or span[1]) + 1))
        else:
            allowed = f"all, lost, or a number or range from 1 to {races}"
            raise click.BadParameter(f"{part!r:.50} is not {allowed}", param_hint="--save")
    return Choice(tuple(numbers), lost_by)


@dataclass
class _Tally:
    km: int = 0
    moves: int = 0
    seconds: float = 0
    failed_in: list[int] = field(default_factory=list)


def _report(match: Match, workers: int, *, bar: bool) -> dict[str, Any]:
    """Runs the races, showing progress and failures as they come."""
    tallies = [_Tally() for _ in match.bots]
    winners, replays = [], []
    console = Console(stderr=True)
    progress = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=not (bar and console.is_terminal),
    )
    with progress, closing(run(match, workers)) as outcomes:
        for outcome in progress.track(outcomes, match.races, description="Racing"):
            winners.append(outcome.winners)
            replays += [str(outcome.replay)] if outcome.replay else []
            for index, tally in enumerate(tallies):
                tally.km += outcome.km[index]
                tally.moves += outcome.moves[index]
                tally.seconds += outcome.seconds[index]
            for failure in outcome.failures:
                if not tallies[failure.bot].failed_in:
                    console.out(_explain(match, outcome, failure), highlight=False)
                tallies[failure.bot].failed_in.append(outcome.number)
    return {
        "seed": match.seed,
        "races": match.races,
        "distance_km": match.options.distance_km,
        "counter_attack": match.options.counter_attack.name.lower(),
        "bots": [
            {
                "bot": bot,
                **score(winners, index, len(tallies))._asdict(),
                "mean_km": tally.km / match.races,
                "ms_per_move": 1000 * tally.seconds / max(tally.moves, 1),
                "failures": len(tally.failed_in),
            }
            for index, (bot, tally) in enumerate(zip(match.bots, tallies, strict=True))
        ],
        "winners": winners,
        "replays": replays,
    }


def _explain(match: Match, outcome: Outcome, failure: Failure) -> str:
    lines = [
        f"{match.bots[failure.bot]} failed in race {outcome.number} of seed {match.seed}:",
        *failure.cause.splitlines(),
        "It was given this view:",
        *(f"  {name}={value!r}" for name, value in failure.view._asdict().items()),
    ]
    return "\n".join(map(printable, lines))


def _print_table(report: dict[str, Any]) -> None:
    headings = ("First places", "95% interval", "Mean km", "ms a move")
    numbers = (Column(heading, justify="right", no_wrap=True) for heading in headings)
    table = Table(Column("Bot", overflow="fold"), *numbers, box=None, pad_edge=False)
    for bot in report["bots"]:
        table.add_row(
            Text(printable(bot["bot"])),
            f"{bot['share']:.1%}",
            f"{100 * bot['low']:.1f} to {bot['high']:.1%}",
            f"{bot['mean_km']:.0f}",
            f"{bot['ms_per_move']:.3f}",
        )
    heading = "{races:,} races of {distance_km} km, counter-attack {counter_attack}, seed {seed}"
    click.echo(printable(heading.format_map(report)))
    Console().print(table)
