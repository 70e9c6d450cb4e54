"""A bot's default name. Two bots of one name on a machine must not become one player."""

import hashlib
import logging
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from grandprix.cli.identity import folder
from grandprix.cli.text import printable
from grandprix.hosting.spec import MAX_NAME, ProgramSpec, Spec

log = logging.getLogger("grandprix")


def default_name(own: str, spec: Spec) -> str:
    """The bot's own name, unless another file has it: then with the name of its folder."""
    where = Path(spec.origin)
    variant = " ".join(spec.arguments) if isinstance(spec, ProgramSpec) else own
    me = f"{variant}\n{spec.origin}"
    tags = (where.parent.name[:12], where.stem[:12], _digest(me)[:6])
    names = [own[:MAX_NAME], *(f"{own[: MAX_NAME - len(tag) - 3]} ({tag})" for tag in tags if tag)]
    try:
        for name in names:
            if _holder(name) == me:
                return name
        name = next((name for name in names if _take(name, me)), names[-1])
    except OSError as error:  # a token that is stored already may still do
        log.warning("Can't tell if another bot here is %s: %s", printable(names[0]), error)
        return names[0]
    if name != names[0]:
        advice = "Another bot here is %s, so this one is %s. With --name it can be either."
        log.warning(advice, printable(names[0]), printable(name))
    return name


def _take(name: str, me: str) -> bool:
    """By a link, which is whole from the start and fails if it exists: bots may start together."""
    path = _path(name)
    variant, _, origin = _holder(name).rpartition("\n")
    moved = variant == me.rpartition("\n")[0] and Path(origin).is_absolute()
    if moved and not Path(origin).exists():
        log.warning("%s is gone, so this bot carries on as %s.", printable(origin), printable(name))
        path.unlink(missing_ok=True)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):
        draft.write(os.fsencode(me))
        draft.flush()
        os.link(draft.name, path)
    return _holder(name) == me


def _holder(name: str) -> str:
    try:
        return os.fsdecode(_path(name).read_bytes())
    except FileNotFoundError:
        return ""


def _path(name: str) -> Path:
    return folder().with_name("bot-names") / _digest(name)[:16]


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
