"""What a BOT on the command line means: a built-in bot, `file.py:Class?depth=3` or `exec:...`."""

import ast
import os
import re
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from pathlib import Path

from grandprix.hosting.python_bot import BotLoadError, read_source
from grandprix_engine.bots import BUILT_IN

MAX_SPEC = 2000
MAX_NAME = 32
"""A player's, on a server and in a replay."""

_PYTHON = re.compile(r"(.+?\.py)(?::(\w*))?(?:\?(.*))?", re.IGNORECASE | re.DOTALL)
_INTERPRETER = re.compile(
    r"(python|pypy|node|deno|bun|java|dotnet|ruby|perl|php|lua|julia|sh|bash|env|uv)[\d.]*(exe)?"
)
"""As is any program that is named without a path."""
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
    def path(self) -> Path:
        return _in_real_folder(self.file)

    @property
    def folder(self) -> Path:
        """Where it runs."""
        return self.path.parent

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
        """The script that the command names, or else the current folder."""
        files = [word for word in self.command[1:] if _is_file(word)]
        files += [word for word in self.command[:1] if _is_file(word)]
        return str(Path(files[0] if files else "").resolve())

    @property
    def arguments(self) -> list[str]:
        """The rest of the command, which is the same from any folder."""
        return [word for word in self.command if not _is_file(word)]

    @property
    def path(self) -> Path | None:
        """Its own file: the program, or if that is an interpreter, the first file after it."""
        program = Path(self.command[0]).name
        if program != self.command[0] and not _INTERPRETER.fullmatch(program):
            return _in_real_folder(self.command[0])
        files = [word for word in self.command[1:] if _is_file(word)]
        return _in_real_folder(files[0]) if files else None

    @property
    def folder(self) -> Path:
        """Where it runs."""
        return path.parent if (path := self.path) else Path.cwd()

    def command_from_its_folder(self) -> list[str]:
        """With the paths in it still meaning what they did where they were typed."""
        program, *words = self.command
        if self.folder != Path.cwd():
            words = [str(Path(w).absolute()) if os.path.lexists(w) else w for w in words]
        return [str(_in_real_folder(shutil.which(program) or program)), *words]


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


def bot_in(folder: Path) -> str:
    """The BOT for a folder that somebody has handed in."""
    try:
        files = sorted(each for each in folder.iterdir() if each.is_file())
    except OSError as error:
        raise BotLoadError(f"can't read {folder}: {error.strerror}") from None
    for name in ("bot.py", "bot.mjs", "bot.js", "bot"):
        for file in (each for each in files if each.name.lower() == name):
            if name == "bot.py":
                return str(file)
            if not (file.suffix or os.access(file, os.X_OK)):
                raise BotLoadError(f"{file.name} isn't executable")
            if file.suffix != file.suffix.lower():
                raise BotLoadError(f"Node.js won't run {file.name}: rename it {name}")
            command = ["node", str(file)] if file.suffix else [str(file.absolute())]
            return f"exec:{shlex.join(command)}"
    python = [each for each in files if each.suffix.lower() == ".py" and each.name[0] != "."]
    if len(python) != 1:
        found = _listed(python or list(folder.iterdir()))
        raise BotLoadError(f"found no bot.py, bot.mjs, bot.js or program named bot, {found}")
    return str(python[0])


def _listed(paths: Sequence[Path]) -> str:
    """So that a bot.py.txt, or an archive that nobody unpacked, is plain to see."""
    names = sorted(path.name + "/" * path.is_dir() for path in paths if path.name[0] != ".")
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return f"only {', '.join(names[:3])}{more}" if names else "nor any other file"


def split_bot(text: str) -> tuple[str, str] | None:
    """A Python bot's file, and what follows it."""
    parts = None if text.lower().startswith("exec:") else _PYTHON.fullmatch(text)
    return (parts[1], text[parts.end(1) :]) if parts else None


def split_command(line: str) -> list[str]:
    """As a shell would, but on Windows a backslash is part of a path."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    try:
        return list(words)
    except ValueError as error:
        raise BotLoadError(f"can't read the command {line!r}: {str(error).lower()}") from None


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
    names: dict[str, str] = {}
    for group in groups:
        shared = reduce(and_, map(Counter, group.values()))
        names |= {text: " ".join((Counter(it) - shared).elements()) for text, it in group.items()}
    return [(names.get(text) or bots[text].name)[:MAX_NAME] for text in texts]


def _program(line: str) -> ProgramSpec:
    command = split_command(line)
    if not command:
        raise BotLoadError('give a command after exec:, as in "exec:node bot.js"')
    if not shutil.which(command[0]):
        hint = ": put ./ before it, and make it executable" if _is_file(command[0]) else ""
        raise BotLoadError(f"can't find a program {command[0]!r} to run{hint}")
    return ProgramSpec(tuple(command))


def _in_real_folder(file: str) -> Path:
    """A link in the last place isn't followed: its author could point it at anybody's folder."""
    path = Path(file).expanduser().absolute()
    return path.parent.resolve() / path.name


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
