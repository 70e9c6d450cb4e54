"""The students' folders: who the entrants are, and a copy of each folder that has changed."""

import hashlib
import os
import re
import shutil
import stat
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

from grandprix.ladder import LadderError
from grandprix.ladder.store import Store, Version

MAX_ENTRANTS = 200
MAX_BYTES = 256 * 2**20
MAX_FILES = 10_000
MAX_DEPTH = 32

_LITTER = {"__pycache__", "__MACOSX", "venv", "Thumbs.db", "desktop.ini"}


class Entrant(NamedTuple):
    name: str
    slug: str
    folder: Path


class _Refused(Exception):
    pass


def entrants_in(folder: Path, state: Path) -> tuple[list[Entrant], list[str]]:
    """And the names of what else is there, such as hand-ins that nobody unpacked."""
    entrants, strays, state = [], [], state.resolve()
    if folder.resolve().is_relative_to(state):
        raise LadderError(f"--state must be a folder of its own, and {state} holds the entrants")
    paths = sorted(path for path in folder.resolve().iterdir() if not _is_litter(path.name))
    taken = [state, *(path for path in paths if not path.is_symlink())]
    for path in paths:
        name = os.fsencode(path.name).decode(errors="replace")
        if os.path.realpath(path) == str(state):
            continue
        if not os.path.isdir(path) or _links_to(path, taken):  # noqa: PTH112 (it never raises)
            strays.append(name)
        elif state.parent.is_relative_to(path.resolve()):
            raise LadderError(f"--state can't be inside {path}, which is an entrant")
        else:
            entrants.append(Entrant(name, slug_of(path.name), path))
    if not entrants:
        raise LadderError(f"{folder} has no entrants: give each student a subfolder with a bot.py")
    if len(entrants) > MAX_ENTRANTS:
        raise LadderError(f"{folder} has {len(entrants):,} entrants: the most is {MAX_ENTRANTS}")
    return entrants, strays


def _links_to(path: Path, folders: Sequence[Path]) -> bool:
    """Whether it is a link by which a student would hand in one of these folders, or a part."""
    real = path.resolve()
    return real != path and any(real.is_relative_to(it) or real in it.parents for it in folders)


def slug_of(name: str) -> str:
    """A plain name stays as it is. Another gains a hash, so that no two names share a slug."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", name):
        return name
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    plain = "-".join(re.findall(r"[a-z0-9]+", letters))[:40] or "bot"
    return f"{plain}.{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}"


def take_in(entrant: Entrant, store: Store) -> Version:
    """Its newest version, which is a new one if the folder has changed."""
    versions = store.versions(entrant.slug)
    last = versions[-1] if versions else None
    copy = store.copy_of(entrant.slug, len(versions) + 1)
    shutil.rmtree(copy, ignore_errors=True)  # what a killed run left
    try:
        if (
            last
            and last.digest == _read(entrant.folder)
            and copy.with_name(str(last.number)).exists()
        ):
            return last
        copy.parent.parent.mkdir(0o700, exist_ok=True)
        copy.mkdir(parents=True)
        # Read again, since the digest must be the copy's own even if an upload is under way.
        digest = _read(entrant.folder, copy)
    except _Refused as refusal:
        shutil.rmtree(copy, ignore_errors=True)
        cause = os.fsencode(str(refusal)).decode(errors="replace")
        if last and (last.status, last.cause) == ("refused", cause):
            return last
        return store.add_version(entrant.slug, entrant.name, "", "refused", cause)
    return store.add_version(entrant.slug, entrant.name, digest, "untried")


def _read(folder: Path, copy: Path | None = None) -> str:
    """A digest of the files' names and contents, which it also writes under `copy`."""
    digest, left = hashlib.sha256(), MAX_BYTES
    for name, file in _files(folder):
        own, runs = hashlib.sha256(), os.fstat(file.fileno()).st_mode & stat.S_IXUSR
        runs = runs or name.name.lower() == "bot"  # a school's site or a zip file drops the mode
        small = name.with_name(name.name.lower())
        if small.name in ("bot.mjs", "bot.js") and name.suffix != small.suffix:
            name = name if (folder / small).is_dir() else small  # Node.js knows no BOT.MJS
        with file, _created(copy / name, 0o755 if runs else 0o644) if copy else nullcontext() as to:
            while chunk := file.read(2**20):
                if (left := left - len(chunk)) < 0:
                    raise _Refused(f"its files come to over {MAX_BYTES >> 20} MiB")
                own.update(chunk)
                if to:
                    to.write(chunk)
        digest.update(b"%s\0%d%s" % (os.fsencode(name), bool(runs), own.digest()))
    return digest.hexdigest()


def _created(path: Path, mode: int) -> BinaryIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode)
    return path.open("wb")


def _files(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Its plain files, opened, in a fixed order. No link is followed, even one that appears while
    this runs: the teacher can read a rival's folder, and must not do so on a student's behalf."""

    def refuse(error: OSError) -> None:
        name = Path(error.filename or ".").name
        raise _Refused(f"can't read {name}: {error.strerror}") from None

    count, folder = 0, folder.resolve()
    try:
        for inside, folders, files, handle in os.fwalk(folder, onerror=refuse):
            place = Path(inside).relative_to(folder)
            folders[:] = sorted(name for name in folders if not _is_litter(name))
            if (count := count + len(folders) + len(files)) > MAX_FILES:
                raise _Refused(f"it has over {MAX_FILES:,} files and folders")
            if len(place.parts) > MAX_DEPTH or len(os.fsencode(place)) > 500:
                raise _Refused(f"its folders go over {MAX_DEPTH} levels or 500 letters deep")
            for name in sorted(name for name in files if not _is_litter(name)):
                if stat.S_ISREG(os.lstat(name, dir_fd=handle).st_mode):
                    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                    yield place / name, os.fdopen(os.open(name, flags, dir_fd=handle), "rb")
    except OSError as error:
        refuse(error)


def _is_litter(name: str) -> bool:
    """What tools leave in a folder. A change to it is no change to the bot."""
    return name in _LITTER or name.startswith(".") or name.endswith("~")
