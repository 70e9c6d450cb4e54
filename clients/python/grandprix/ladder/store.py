"""What a ladder remembers: one SQLite file, beside its copies of the hand-ins."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

from grandprix.ladder import LadderError

FORMAT = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE runs (number INTEGER PRIMARY KEY, day TEXT NOT NULL);
CREATE TABLE versions (
    id INTEGER PRIMARY KEY, slug TEXT NOT NULL, number INTEGER NOT NULL, name TEXT NOT NULL,
    digest TEXT NOT NULL, day TEXT NOT NULL, status TEXT NOT NULL, cause TEXT NOT NULL,
    rating REAL, races INTEGER NOT NULL DEFAULT 0, failures INTEGER NOT NULL DEFAULT 0,
    moves INTEGER NOT NULL DEFAULT 0, seconds REAL NOT NULL DEFAULT 0,
    UNIQUE (slug, number));
CREATE TABLE pairs (
    first INTEGER, second INTEGER,
    deals INTEGER NOT NULL, wins REAL NOT NULL, squares REAL NOT NULL,
    PRIMARY KEY (first, second)) WITHOUT ROWID;
CREATE TABLE history (
    version INTEGER, run INTEGER, rating REAL NOT NULL, margin REAL NOT NULL,
    PRIMARY KEY (version, run)) WITHOUT ROWID;
CREATE TABLE losses (
    version INTEGER, rival INTEGER, replay BLOB NOT NULL, analysis TEXT,
    PRIMARY KEY (version, rival));
PRAGMA user_version = {FORMAT};
COMMIT;
"""

Status = Literal["untried", "good", "failed", "unstartable", "refused", "mark"]
"""One that is `refused` couldn't be copied. Only an `unstartable` one is tried again, since the
machine may have lacked a package: a version that `failed` would in the end pass by luck."""


@dataclass
class Version:
    """One hand-in, or a built-in bot. It is versions that race and have ratings."""

    id: int
    slug: str
    """Its entrant's name, made safe for a file's name and a link."""
    number: int
    name: str
    digest: str
    day: str
    status: Status
    cause: str
    rating: float | None
    """A mark's never changes. Another's is from the last fit, where the next one starts."""
    races: int
    failures: int
    moves: int
    seconds: float


class Pair(NamedTuple):
    """All the deals between two versions, each of which was raced from both seats."""

    first: int
    second: int
    deals: int
    wins: float
    """The first's, with ties split."""
    squares: float
    """The sum over the deals of the first's wins squared, which gives their spread."""


class Point(NamedTuple):
    """A version's rating as it stood after a run."""

    run: int
    day: str
    version: int
    rating: float
    margin: float


class Loss(NamedTuple):
    version: int
    rival: int
    replay: bytes
    analysis: str | None


@contextmanager
def opened(folder: Path) -> Iterator["Store"]:
    """For this process alone. Whatever isn't committed is dropped, as it is by a kill."""
    path = folder / "ladder.db"
    folder.mkdir(parents=True, exist_ok=True)
    if not path.exists() and any(not it.name.startswith(".") for it in folder.iterdir()):
        raise LadderError(f"{folder} has files but no ladder.db: give --state an empty folder")
    path.touch(0o600)
    try:
        with closing(sqlite3.connect(path, timeout=0)) as sql:
            sql.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            [(found,)] = sql.execute("PRAGMA user_version")
            if found > FORMAT:
                raise LadderError(f"{path} is from a newer release: upgrade grandprix")
            if not found:
                sql.executescript(_SCHEMA)
            yield Store(folder, sql)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise LadderError(f"another run of the ladder is using {folder}") from None
        raise LadderError(f"{path}: {error}") from None


class Store:
    def __init__(self, folder: Path, sql: sqlite3.Connection) -> None:
        self.folder, self._sql = folder, sql

    def commit(self) -> None:
        self._sql.commit()

    def begin_run(self) -> int:
        run = self._sql.execute("INSERT INTO runs (day) VALUES (?)", [_today()]).lastrowid
        self.commit()
        assert run
        return run

    def copy_of(self, slug: str, number: int) -> Path:
        return self.folder / "versions" / slug / str(number)

    def versions(self, slug: str | None = None) -> list[Version]:
        """One entrant's or everybody's, oldest first."""
        where, values = ("WHERE slug = ?", [slug]) if slug else ("", [])
        rows = self._sql.execute(f"SELECT * FROM versions {where} ORDER BY id", values)
        return [Version(*row) for row in rows]

    def add_version(
        self,
        slug: str,
        name: str,
        digest: str,
        status: Status,
        cause: str = "",
        rating: float | None = None,
    ) -> Version:
        self._sql.execute(
            "INSERT INTO versions (slug, number, name, digest, day, status, cause, rating) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [slug, len(self.versions(slug)) + 1, name, digest, _today(), status, cause, rating],
        )
        self.commit()
        return self.versions(slug)[-1]

    def set_status(self, version: Version, status: Status, cause: str = "") -> None:
        self._sql.execute(
            "UPDATE versions SET status = ?, cause = ? WHERE id = ?", [status, cause, version.id]
        )
        self.commit()

    def add_race(self, version: int, failures: int, moves: int, seconds: float) -> None:
        self._sql.execute(
            "UPDATE versions SET races = races + 1, failures = failures + ?, moves = moves + ?, "
            "seconds = seconds + ? WHERE id = ?",
            [failures, moves, seconds, version],
        )

    def add_deal(self, version: int, rival: int, wins: float) -> None:
        if version > rival:
            version, rival, wins = rival, version, 2 - wins
        self._sql.execute(
            "INSERT INTO pairs VALUES (?, ?, 1, ?, ?) ON CONFLICT (first, second) DO UPDATE SET "
            "deals = deals + 1, wins = wins + excluded.wins, squares = squares + excluded.squares",
            [version, rival, wins, wins**2],
        )

    def pairs(self) -> list[Pair]:
        return [Pair(*row) for row in self._sql.execute("SELECT * FROM pairs")]

    def keep_ratings(self, ratings: dict[int, float]) -> None:
        self._sql.executemany(
            "UPDATE versions SET rating = ?2 WHERE id = ?1 AND status <> 'mark'", ratings.items()
        )
        self.commit()

    def add_to_history(self, run: int, version: int, rating: float, margin: float) -> None:
        self._sql.execute("INSERT INTO history VALUES (?, ?, ?, ?)", [version, run, rating, margin])

    def history(self, slug: str) -> list[Point]:
        rows = self._sql.execute(
            "SELECT run, runs.day, versions.number, history.rating, margin FROM history "
            "JOIN versions ON id = version JOIN runs ON runs.number = run "
            "WHERE slug = ? ORDER BY run",
            [slug],
        )
        return [Point(*row) for row in rows]

    def losses(self, version: int) -> list[Loss]:
        rows = self._sql.execute("SELECT * FROM losses WHERE version = ? ORDER BY rowid", [version])
        return [Loss(*row) for row in rows]

    def keep_loss(self, loss: Loss) -> None:
        self._sql.execute(
            "INSERT INTO losses VALUES (?, ?, ?, ?) "
            "ON CONFLICT (version, rival) DO UPDATE SET analysis = excluded.analysis",
            loss,
        )

    def forget_losses_before(self, version: Version) -> None:
        self._sql.execute(
            "DELETE FROM losses "
            "WHERE version IN (SELECT id FROM versions WHERE slug = ? AND id < ?)",
            [version.slug, version.id],
        )

    def forget_losses_to(self, rival: Version) -> None:
        self._sql.execute("DELETE FROM losses WHERE rival = ?", [rival.id])


def _today() -> str:
    return date.today().isoformat()
