"""What `arena` and `contest` share: their flags, and running a match in front of its user."""

import os
import re
import signal
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from grandprix.arena.match import MOVE_TIME, Choice, Failure, Match, Outcome, new_seed
from grandprix.arena.statistics import SequentialTest
from grandprix.arena.tally import Tally
from grandprix.arena.workers import WorkerDied, run
from grandprix.cli.table_flags import COUNTER_ATTACK, DISTANCE, Seconds
from grandprix.cli.text import printable
from grandprix.hosting.confinement import CantConfine
from grandprix.hosting.python_bot import BotLoadError
from grandprix.hosting.spec import BuiltInSpec, Spec, parse_spec, short_names
from grandprix_engine import CounterAttack, Options

MAX_RACES = 1_000_000
MAX_WORKERS = 61 if sys.platform == "win32" else 512
MAX_SEED = 100
MAX_SHOWN = 2**16
"""Of all that one confined bot prints."""

Report = dict[str, Any]


def match_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Each arrives under its name in `Flags`."""
    flags = [
        click.option(
            "--distance", type=DISTANCE, help="In km. Default: 1000 with two seats, 500 with more."
        ),
        click.option(
            "--counter-attack",
            type=COUNTER_ATTACK,
            default="ask",
            show_default=True,
            help="What happens when a victim holds the protection.",
        ),
        click.option(
            "--seed",
            help="Any text, to race the same deals again. A bot can guess one that you chose, and "
            "so know the deck. Default: a new one, of 128 bits.",
        ),
        click.option(
            "--move-time",
            type=Seconds(0.001, 24 * 3600),
            default=MOVE_TIME,
            show_default=True,
            metavar="SECONDS",
            help="A bot that takes longer over a move forfeits the race.",
        ),
        click.option(
            "--workers",
            type=click.IntRange(1, MAX_WORKERS),
            help="Races at once. Default: one for each core. 1 is for breakpoint(), with no bar.",
        ),
        click.option(
            "--save",
            metavar="RACES",
            help="Save replays: numbers such as 3,10-12, or all, or lost (by all your own bots), "
            "or lost:BOT.",
        ),
        click.option(
            "--replays",
            type=click.Path(file_okay=False, path_type=Path),
            default="replays",
            show_default=True,
            help="The folder for --save.",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table."),
    ]
    for flag in reversed(flags):
        command = flag(command)
    return command


@dataclass(frozen=True)
class Flags:
    distance: int | None
    counter_attack: str
    seed: str | None
    move_time: float
    workers: int | None
    save: str | None
    replays: Path
    as_json: bool
    confined: bool

    def match(
        self,
        bots: tuple[str, ...],
        seats: int,
        races: int,
        meetings: Sequence[tuple[int, ...]] = (),
    ) -> Match:
        if self.seed is not None and len(self.seed) > MAX_SEED:
            raise click.BadParameter(f"at most {MAX_SEED} characters", param_hint="--seed")
        if self.seed and self.seed != self.seed.encode(errors="replace").decode():
            raise click.BadParameter("it is not valid text", param_hint="--seed")
        try:
            specs = [parse_spec(text) for text in bots]
        except BotLoadError as error:
            raise click.ClickException(str(error)) from None
        options = Options(seats, self.distance or 0, CounterAttack[self.counter_attack.upper()])
        seed = new_seed() if self.seed is None else self.seed
        deals = -(-races // seats)
        match = Match(
            bots,
            options,
            seed,
            deals,
            tuple(meetings),
            self.move_time,
            confined=self.confined,
            names=tuple(short_names(bots, specs)),
        )
        return match if self.save is None else replace(match, save=_choice(self.save, match, specs))


def _choice(text: str, match: Match, specs: list[Spec]) -> Choice:
    numbers: list[range] = []
    lost_by: set[int] = set()
    parts = text.split(",")
    if named := re.fullmatch(r"(?is)(.*?,|)\s*lost:(.*)", text):  # a BOT may have commas
        parts, lost_by = named[1].split(",")[:-1], _bots_called(named[2].strip(), match)
    for part in (each.strip().lower() for each in parts):
        every = f"1-{match.races}"
        span = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", every if part == "all" else part)
        if part == "lost":
            own = {bot for bot, spec in enumerate(specs) if not isinstance(spec, BuiltInSpec)}
            lost_by = lost_by or own or {0}
        elif span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= match.races:
            numbers.append(range(int(span[1]), int(span[2] or span[1]) + 1))
        else:
            allowed = f"all, lost, lost:BOT, or a number or range from 1 to {match.races}"
            raise click.BadParameter(f"{part!r:.50} is not {allowed}", param_hint="--save")
    return Choice(tuple(numbers), frozenset(lost_by))


def _bots_called(name: str, match: Match) -> set[int]:
    """As it was typed, or by any part of that which no other bot has."""
    for fits in (str.__eq__, str.__contains__):
        if len(found := {text for text in match.bots if fits(text, name)}) == 1:
            return {bot for bot, text in enumerate(match.bots) if text in found}
    problem = f"could be {' or '.join(sorted(found)[:4])}" if found else "is not one of the bots"
    raise click.BadParameter(f"{name!r:.80} {problem}", param_hint="--save")


def race_match(match: Match, flags: Flags, test: SequentialTest | None = None) -> Report:
    """Shows progress and failures as they come. Ctrl-C gives the deals that were complete."""
    if flags.save:
        flags.replays.mkdir(parents=True, exist_ok=True)
    tally, saved, verdict, interrupted = Tally(match), list[str](), None, True
    console = Console(stderr=True)
    progress = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=flags.workers == 1 or not console.is_terminal,
    )
    workers = min(flags.workers or cores(), match.deals * len(match.tables))
    explained: set[tuple[int, bool]] = set()
    deal: list[Outcome] = []
    shown: Counter[int] = Counter()
    with (
        suppress(KeyboardInterrupt),
        interruptions() as undisturbed,
        progress,
        closing(_outcomes(match, workers)) as outcomes,
    ):
        for outcome in progress.track(outcomes, match.races, description="Racing"):
            if printed := list(_printed(match, outcome, shown)):
                console.out("\n".join(printed), highlight=False)
            for failure in outcome.failures:
                if (failure.bot, failure.for_good) not in explained:
                    explained.add((failure.bot, failure.for_good))
                    console.out(_explain(match, outcome, failure), highlight=False)
            deal.append(outcome)
            if outcome.ends_its_deal:
                with undisturbed():
                    share = tally.add(deal)
                    saved += _save(match, deal, flags.replays)
                deal = []
                if test and (verdict := test.add(share)):
                    break
        interrupted = False
    report = tally.report() | {"replays": saved, "interrupted": interrupted}
    return report | {"verdict": verdict} if test else report


def _outcomes(match: Match, workers: int) -> Generator[Outcome, None, None]:
    try:
        yield from run(match, workers)
    except WorkerDied as error:
        raise click.ClickException(str(error)) from None
    except CantConfine as error:
        raise click.ClickException(str(error) if match.meetings else error.when_asked) from None


@contextmanager
def interruptions() -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Treats SIGTERM and a closed terminal as Ctrl-C, and gives a way to put them all off."""
    known = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    stops = [each for each in known if signal.getsignal(each) != signal.SIG_IGN]  # as under nohup
    busy = waiting = False

    def stop(*_: object) -> None:
        nonlocal waiting
        waiting = True
        if not busy:
            raise KeyboardInterrupt

    @contextmanager
    def undisturbed() -> Iterator[None]:
        nonlocal busy
        busy = True
        yield
        busy = False
        if waiting:
            raise KeyboardInterrupt

    handlers = {each: signal.signal(each, stop) for each in stops}
    try:
        yield undisturbed
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)


def cores() -> int:
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(allowed) or os.cpu_count() or 1, MAX_WORKERS)


def _save(match: Match, deal: list[Outcome], folder: Path) -> Iterator[str]:
    for race in deal:
        if race.replay:
            path = match.replay_path(folder.absolute(), race.number)
            path.write_text(race.replay, encoding="ascii")
            yield str(path)


def _printed(match: Match, outcome: Outcome, shown: Counter[int]) -> Iterator[str]:
    """Confined bots' lines, each under its bot's name."""
    for bot, output in zip(outcome.deal.table, outcome.output, strict=True):
        for line in output.splitlines():
            if shown[bot] < MAX_SHOWN:
                shown[bot] += len(text := printable(f"[{match.names[bot]}] {line}"))
                yield text
                if shown[bot] >= MAX_SHOWN:
                    yield printable(f"[{match.names[bot]}] (the rest of its output is left out)")


def _explain(match: Match, outcome: Outcome, failure: Failure) -> str:
    bot = match.bots[failure.bot]
    seed = "" if match.confined else f" of seed {match.seed}"  # a bot might read this in a log
    if failure.for_good:
        lines = f"{bot} forfeits its races: {failure.cause}".splitlines()
    else:
        lines = [f"{bot} failed in race {outcome.number}{seed}:", *failure.cause.splitlines()]
    if failure.view:
        lines.append("It was given this view:")
        lines += (f"  {name}={value!r}" for name, value in failure.view._asdict().items())
    return "\n".join(map(printable, lines))


def heading(report: Report) -> str:
    line = "{races:,} races of {distance_km} km, counter-attack {counter_attack}, seed {seed}"
    return printable(line.format_map(report) + " (interrupted)" * report["interrupted"])


def conclude(report: Report, flags: Flags) -> None:
    """After the results: where the replays are, and the status."""
    if flags.save and not flags.as_json:
        click.echo(printable(f"Replays saved in {flags.replays}: {len(report['replays']):,}"))
    if report["interrupted"]:
        raise KeyboardInterrupt
    failed = [bot for bot in report["bots"] if bot["failures"]]
    if counts := ["{bot} failed in {failures:,} of {races:,} races".format_map(b) for b in failed]:
        raise click.ClickException(", ".join(counts))
