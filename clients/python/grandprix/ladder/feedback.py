"""What is for one student's eyes: their bot's prints and failures, in a file for each run."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from grandprix.arena import Failure, Outcome
from grandprix.cli.text import printable
from grandprix.ladder.store import Store, Version

MOST_PRINTED = 64_000
"""Characters, for each version in a run."""
MOST_FAILURES = 10
"""Different ones, for each version in a run."""
RUNS_KEPT = 50


class Feedback:
    """Writes as it goes, so that a killed run leaves what it had seen."""

    def __init__(self, store: Store, run: int) -> None:
        self._store, self._run = store, run
        self._printed: Counter[int] = Counter()
        self._causes: defaultdict[int, set[str]] = defaultdict(set)

    def path(self, slug: str) -> Path:
        return self._store.folder / "private" / slug / f"run-{self._run:04}.txt"

    def note(self, version: Version, heading: str, text: str = "") -> None:
        path = self.path(version.slug)
        if not path.exists():
            path.parent.parent.mkdir(0o700, exist_ok=True)
            path.parent.mkdir(exist_ok=True)
            for old in self._paths(version.slug)[: 1 - RUNS_KEPT]:
                old.unlink()
        lines = [f"== Version {version.number} {heading}", *self.tidy(version, text).split("\n")]
        with path.open("a", encoding="utf-8") as file:
            file.write("\n".join(printable(line.expandtabs()) for line in lines).rstrip() + "\n\n")

    def last_about(self, version: Version) -> Path | None:
        """The newest file that tells of this version, in any run."""
        heading = f"== Version {version.number} ".encode()
        paths = reversed(self._paths(version.slug))
        return next((path for path in paths if heading in path.read_bytes()), None)

    def race(self, version: Version, outcome: Outcome, bot: int, occasion: str) -> None:
        """`bot` is the version's position in the match."""
        printed, room = outcome.output[outcome.deal.table.index(bot)], self._room(version)
        if printed and room > 0:
            self._printed[version.id] += max(len(printed), 100)  # a heading takes room too
            cut = "" if self._room(version) > 0 else "\n[No more of this run's prints are kept.]"
            self.note(version, f"printed this {occasion}:", printed[:room] + cut)
        for failure in outcome.failures:
            causes, gist = self._causes[version.id], gist_of(failure.cause)
            if failure.bot == bot and gist not in causes and len(causes) < MOST_FAILURES:
                causes.add(gist)
                self.note(version, f"failed {occasion}:", _explained(failure))

    def tidy(self, version: Version, text: str) -> str:
        """With its files named as the student knows them, and not by the ladder's copy."""
        copy = self._store.copy_of(version.slug, version.number).resolve()
        return text.replace(f"{copy}/", "").replace(str(copy), "the folder")

    def _paths(self, slug: str) -> list[Path]:
        """Oldest first."""
        return sorted(self.path(slug).parent.glob("run-*.txt"), key=lambda it: (len(it.name), it))

    def _room(self, version: Version) -> int:
        return MOST_PRINTED - self._printed[version.id]


def gist_of(cause: str) -> str:
    """One line: the one that names a traceback's last error, or else the first."""
    errors = re.findall(r"(?m)^Traceback .*\n(?: .*\n)*(.+)", cause)
    line = errors[-1] if errors else (cause.strip().splitlines() or [""])[0]
    return printable(line.removesuffix(", and was here:"))


def _explained(failure: Failure) -> str:
    if not failure.view:
        return failure.cause
    fields = (f"  {name}={value!r}" for name, value in failure.view._asdict().items())
    return "\n".join([failure.cause, "It was given this view:", *fields])
