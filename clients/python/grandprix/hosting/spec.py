"""What a BOT on the command line means: a built-in bot, `file.py:Class?depth=3` or `exec:...`."""

import ast
import glob
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grandprix.hosting.python_bot import BotLoadError, read_source
from grandprix_engine.bots import BUILT_IN

MAX_SPEC = 2000
MAX_NAME = 32
"""A player's, on a server and in a replay."""

_PYTHON = re.compile(r"(.+?\.py)(?::(\w*))?(?:\?(.*))?", re.IGNORECASE | re.DOTALL)
_WORDS = {"true": True, "false": False, "null": None, "none": None}


@dataclass(frozen=True)
class BuiltInSpec:
    name: str

    @property
    def origin(self) -> str:
        return self.name


@dataclass(frozen=True)
class PythonSpec:
    file: str
    class_name: str
    """Empty for the file's only bot."""
    parameters: dict[str, object] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return (self.class_name or Path(self.file).stem) + self.query

    @property
    def origin(self) -> str:
        return str(Path(self.file).expanduser().resolve())

    @property
    def query(self) -> str:
        pairs = "&".join(f"{key}={value}" for key, value in self.parameters.items())
        return pairs and f"?{pairs}"


@dataclass(frozen=True)
class ProgramSpec:
    command: tuple[str, ...]

    @property
    def name(self) -> str:
        return Path(self.origin).stem or "Bot"

    @property
    def origin(self) -> str:
        """The script that the command names, or else the folder in which it runs."""
        files = [word for word in self.command[1:] if _is_file(word)]
        files += [word for word in self.command[:1] if _is_file(word)]
        return str(Path(files[0] if files else "").resolve())

    @property
    def arguments(self) -> list[str]:
        """The rest of the command, which is the same from any folder."""
        return [word for word in self.command if not _is_file(word)]


Spec = BuiltInSpec | PythonSpec | ProgramSpec


def parse_spec(text: str) -> Spec:
    """Refuses what names no file or program. Whether a file holds a bot shows when it runs."""
    if len(text) > MAX_SPEC:
        raise BotLoadError(f"a bot's name or command has at most {MAX_SPEC:,} characters")
    if text.lower() in BUILT_IN:
        return BuiltInSpec(text.lower())
    if text.lower().startswith("exec:"):
        return _program(text[len("exec:") :])
    parts = _PYTHON.fullmatch(text) or re.fullmatch(r"(.+?):(\w+)(?:\?(.*))?", text, re.DOTALL)
    if not parts:
        names = ", ".join(BUILT_IN)
        raise BotLoadError(f"no bot {text!r}: give file.py:Class, exec:COMMAND or one of {names}")
    read_source(parts[1])
    return PythonSpec(parts[1], parts[2] or "", _parameters(parts[3] or ""))


def expanded(text: str) -> list[str]:
    """A bot for each file that a * stands for. A shell can't do it once a class follows."""
    parts = _PYTHON.fullmatch(text)
    if not parts or "*" not in parts[1] or text.lower().startswith("exec:"):
        return [text]
    files = sorted(glob.glob(parts[1]))  # noqa: PTH207 (pathlib takes no absolute pattern)
    return [file + text[parts.end(1) :] for file in files] or [text]


def short_names(texts: Sequence[str], specs: Sequence[Spec]) -> list[str]:
    """For replays and tables. Bots with a folder each go by it, as a class's do. Otherwise they
    go by their own names, and those of one name by what tells them apart."""
    bots = dict(zip(texts, specs, strict=True))
    own = {text: spec for text, spec in bots.items() if not isinstance(spec, BuiltInSpec)}
    folders = {text: Path(spec.origin).parent.parts for text, spec in own.items()}
    if len(set(folders.values())) == len(own) > 1:
        groups = [folders]
    else:
        groups = [
            {text: tuple(re.split(r"[/\\:?& ]+", text)) for text in own if own[text].name == name}
            for name in {spec.name for spec in own.values()}
        ]
    names = {
        text: " ".join(word for word in words if not all(word in each for each in group.values()))
        for group in groups
        for text, words in group.items()
    }
    return [(names.get(text) or bots[text].name)[:MAX_NAME] for text in texts]


def _program(line: str) -> ProgramSpec:
    try:
        command = shlex.split(line)
    except ValueError as error:
        raise BotLoadError(f"can't read the command {line!r}: {str(error).lower()}") from None
    if not command:
        raise BotLoadError('give a command after exec:, as in "exec:node bot.js"')
    if not shutil.which(command[0]):
        hint = ": put ./ before it, and make it executable" if _is_file(command[0]) else ""
        raise BotLoadError(f"can't find a program {command[0]!r} to run{hint}")
    return ProgramSpec(tuple(command))


def _is_file(word: str) -> bool:
    try:
        return Path(word).is_file()
    except OSError:  # too long for a file's name
        return False


def _parameters(query: str) -> dict[str, object]:
    parameters: dict[str, object] = {}
    for pair in filter(None, query.split("&")):
        name, equals, value = pair.partition("=")
        if not (equals and name.isidentifier()):
            raise BotLoadError(f"can't read the parameter {pair!r}: write ?name=value&name=value")
        if name in parameters:
            raise BotLoadError(f"the parameter {name} is given twice")
        parameters[name] = _value(value)
    return parameters


def _value(text: str) -> object:
    """A Python literal, or else the text itself."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return _WORDS.get(text.lower(), text)
