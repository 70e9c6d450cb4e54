"""One run of the ladder, step by step, in front of the teacher."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table
from rich.text import Text

from grandprix.cli.text import printable
from grandprix.ladder import RACES_EACH, hand_ins, losses, store
from grandprix.ladder.feedback import Feedback
from grandprix.ladder.grades import grades_csv, widest_grade_margin
from grandprix.ladder.hand_ins import Entrant
from grandprix.ladder.racing import TRIAL_DEALS, Advance, Track
from grandprix.ladder.ratings import MARKS, check_room
from grandprix.ladder.site import write_site, write_whole
from grandprix.ladder.standings import Standing, racing_versions, rejected_versions, standings
from grandprix.ladder.store import Store, Version


def run_ladder(
    folder: Path,
    state: Path,
    workers: int,
    confined: bool,
    races: int | None,
    move_time: float,
    as_json: bool,
) -> None:
    entrants, strays = hand_ins.entrants_in(folder, state)
    with store.opened(state) as kept:
        check_room(kept)
        for name in strays:
            _tell(f"{name} is not a folder of its own, so it is no entrant.")
        present = {entrant.slug for entrant in entrants}
        absent = [it for it in kept.versions() if it.slug not in present and it.status != "mark"]
        for version in absent:
            kept.forget_losses_to(version)  # or its rivals' pages would still name it
        if gone := sorted({it.name for it in absent}):
            _tell(f"Left out, with no folder any more: {', '.join(gone)}")
        run = kept.begin_run()
        track = Track(kept, Feedback(kept, run), move_time, workers, confined)
        _take_in(track, entrants)
        added = _race(track, entrants, races)
        lines, rejected = standings(kept, entrants), rejected_versions(kept, entrants)
        for line in lines:
            if line.version.races:
                kept.add_to_history(run, line.version.id, line.rating, line.margin)
        kept.commit()
        write_whole(state / "grades.csv", grades_csv(lines, rejected), private=True)
        _analyze_losses(kept, lines)
        write_site(kept, entrants, lines)
    if as_json:
        click.echo(json.dumps({"run": run, "races": added} | _report(lines, rejected)))
    else:
        click.echo(f"Run {run} added {added:,} races.")
        _print_standings(lines)
        click.echo(printable(f"For the class: {state / 'site/index.html'}"))
        click.echo(printable(f"For each student alone: {state / 'private'}"))
        click.echo(printable(f"For you: {state / 'grades.csv'}"))
        if margin := widest_grade_margin(lines):
            click.echo(f"Luck may still move a grade by {margin} of 100. More races narrow that.")


def _take_in(track: Track, entrants: Sequence[Entrant]) -> None:
    kept, due = track.store, []
    with _progress("Reading the folders", len(entrants)) as advance:
        for entrant in entrants:
            newest = hand_ins.take_in(entrant, kept)
            due += [it for it in kept.versions(entrant.slug) if it.status == "untried"]
            if newest.status == "unstartable":
                due.append(newest)
            elif newest.status == "refused":
                track.feedback.note(newest, "couldn't be copied, and doesn't race:", newest.cause)
            advance(1)
    with _progress("Trying new versions", 2 * TRIAL_DEALS * len(due)) as advance:
        track.try_out(due, advance)
    good = {it.slug: it.number for it in racing_versions(kept, entrants)}
    for it in rejected_versions(kept, entrants):
        instead = f"version {good[it.slug]} races on" if it.slug in good else "no earlier one runs"
        _tell(f"{it.name}: version {it.number} failed, and {instead}: {it.cause}")
        if report := track.feedback.last_about(it):
            _tell(f"  More in {report}")


def _race(track: Track, entrants: Sequence[Entrant], races: int | None) -> int:
    """Returns how many races it added."""
    field = _able_to_race(track, racing_versions(track.store, entrants), load=races != 0)
    races = RACES_EACH * len(field) if races is None else races + races % 2
    if not (field and races):
        return 0
    with _progress("Racing", races) as advance:
        track.race(field, races, advance)
    for before in field:
        after = track.store.versions(before.slug)[before.number - 1]
        if failed := after.failures - before.failures:
            count = f"failed in {failed:,} of {after.races - before.races:,} races"
            _tell(f"{after.name}: version {after.number} {count}")
            _tell(f"  More in {track.feedback.path(after.slug)}")
    return races


def _able_to_race(track: Track, versions: Sequence[Version], *, load: bool) -> list[Version]:
    """Each once could, so it is not the student's doing if one can't now."""
    causes = {it.id: track.cannot_start(it) for it in versions}
    due = [it for it in versions if load and not causes[it.id]]
    with _progress("Starting the bots", 2 * len(due)) as advance:
        causes |= track.cannot_load(due, advance)
    for it in versions:
        if causes[it.id]:
            _tell(f"{it.name}: version {it.number} sits this run out: {causes[it.id]}")
    return [it for it in versions if not causes[it.id]]


def _analyze_losses(kept: Store, lines: Sequence[Standing]) -> None:
    new = [loss for line in lines for loss in kept.losses(line.version.id) if not loss.analysis]
    with _progress("Analyzing losses", len(new)) as advance:
        for loss in new:
            losses.add_analysis(kept, loss)
            advance(1)


@contextmanager
def _progress(what: str, total: int) -> Iterator[Advance]:
    """Only on a terminal, so that cron's mail stays short."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = not (total and console.is_terminal)
    with Progress(*columns, console=console, transient=True, disable=hidden) as progress:
        yield partial(progress.advance, progress.add_task(what, total=total))


def _tell(line: str) -> None:
    click.echo(printable(line), err=True)


def _report(lines: Sequence[Standing], rejected: Sequence[Version]) -> dict[str, Any]:
    return {
        "bots": [
            {
                "bot": line.version.name,
                "version": line.version.number,
                "races": line.version.races,
                "rating": round(line.rating, 1),
                "margin": round(line.margin, 1),
                "failures": line.version.failures,
                "place": line.place,
            }
            for line in lines
        ],
        "rejected": [{"bot": it.name, "version": it.number, "cause": it.cause} for it in rejected],
        "marks": MARKS,
    }


def _print_standings(lines: Sequence[Standing]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 1000  # a line for each row, for grep
    place, *figures = (
        Column(title, justify="right", no_wrap=True)
        for title in ("Place", "Rating", "+/-", "Version", "Races", "Failed")
    )
    table = Table(place, Column("Bot", overflow="fold"), *figures, box=None, pad_edge=False)
    for line in lines:
        it = line.version
        rated = (f"{line.rating:.0f}", f"{line.margin:.0f}")
        raced = (str(it.number), f"{it.races:,}", f"{it.failures:,}")
        table.add_row(line.place_shown, Text(printable(it.name)), *rated, *raced)
    if lines:
        console.print(table)
    click.echo("Built in: " + ", ".join(f"{name} {rating}" for name, rating in MARKS.items()))
