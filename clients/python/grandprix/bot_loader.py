"""From a name on the command line to a bot's class."""

import hashlib
import inspect
import sys
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType

from grandprix_engine import Bot
from grandprix_engine.bots import BUILT_IN


class BotLoadError(Exception):
    """The message is one line, for the bot's author."""

    def __init__(self, message: str) -> None:
        super().__init__("".join(each if each.isprintable() else " " for each in message))


def load_bot(spec: str) -> type[Bot]:
    """A built-in bot by name, or `file.py:Class`. A file runs once, however often it is named."""
    if spec.lower() in BUILT_IN:
        return BUILT_IN[spec.lower()]
    file, _, name = (spec, "", "") if spec.lower().endswith(".py") else spec.rpartition(":")
    if not file:
        raise BotLoadError(f"no bot {spec!r}: give file.py:Class or one of {', '.join(BUILT_IN)}")
    try:
        path = Path(file).expanduser().resolve()
        source = path.read_bytes()
    except (OSError, RuntimeError, ValueError) as error:
        raise BotLoadError(f"can't read {file}: {getattr(error, 'strerror', error)}") from error
    try:
        module = _run(path, source)
    except SyntaxError as error:
        where = file if error.filename in (None, str(path)) else error.filename
        line = f", line {error.lineno}" if error.lineno else ""
        raise BotLoadError(f"{where}{line}: {type(error).__name__}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        cause = f"{type(error).__name__}: {error}"
        raise BotLoadError(f"{file}{''.join(lines[-1:])}: {cause}") from error
    return _bot_in(module, file, name)


@cache
def _run(path: Path, source: bytes) -> ModuleType:
    # A name of its own, so that a file called random.py doesn't replace the library's.
    module = ModuleType(f"grandprix_bot_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pickle look there
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # like a script, a bot may import its neighbours
    exec(compile(source, path, "exec"), vars(module))
    return module


def _bot_in(module: ModuleType, file: str, name: str) -> type[Bot]:
    names = vars(module)
    if name not in names:
        own = [
            key
            for key, value in names.items()
            if isinstance(value, type)
            and issubclass(value, Bot)
            and value.__module__ == module.__name__
        ]
        problem = f"{file} has no class {name}" if name else f"name a class after {file}"
        hint = " or ".join(f"{file}:{key}" for key in own)
        raise BotLoadError(f"{problem}: " + (f"try {hint}" if own else "it defines no Bot"))
    bot = names[name]
    if not (isinstance(bot, type) and issubclass(bot, Bot)):
        raise BotLoadError(f"{file}:{name} is not a subclass of grandprix_engine.Bot")
    if inspect.isabstract(bot):
        missing = ", ".join(sorted(bot.__abstractmethods__))
        raise BotLoadError(f"{file}:{name} must define {missing}")
    if inspect.iscoroutinefunction(bot.choose):
        raise BotLoadError(f"{file}:{name}.choose must be a plain method, not async")
    try:
        inspect.signature(bot).bind()
    except TypeError as error:
        raise BotLoadError(f"{file}:{name} must be made without arguments: {error}") from error
    return bot
