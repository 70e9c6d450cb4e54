"""All that the simulator asks of numba: decorators, a cache, and a few machine instructions."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, cgutils
from numba.core.runtime.nrt import rtsys
from numba.extending import intrinsic, register_jitable

import grandprix_engine
from grandprix import actions

Record = Any
"""One element of a structured array. Compiled code passes it as a bare pointer."""

as_int = cast(Callable[[Any], int], np.int64)
"""Widens a small field, so that a helper is compiled for one type of number and not for each."""

Function = TypeVar("Function", bound=Callable[..., Any])

# Most compiled code allocates nothing, and is quicker without numba's reference counts (`_nrt`).
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "nnan"},
    "_nrt": False,
}


def compiled(function: Function) -> Function:
    """For a function that Python calls. It is kept on disk, and lets other threads run."""
    return _cached(function, _OPTIONS)


def allocating(function: Function) -> Function:
    """The same for one that makes arrays."""
    return _cached(function, _OPTIONS | {"_nrt": True})


def _cached(function: Function, options: dict[str, Any]) -> Function:
    dispatcher: Any = numba.njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # there is nowhere to keep it
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """For a function that only compiled code calls."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """For a helper that is too small, or too busy, to be worth a call."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def instruction(typer: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that writes LLVM's code itself. Its callers leave out its first parameter."""
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(typer))


_on_bits: Callable[[Any], Callable[..., int]] = instruction


@_on_bits
def count_bits(_: Any, bits: Any) -> Any:
    return numba.int64(numba.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@_on_bits
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return numba.int64(numba.int64), emit


@_on_bits
def highest_bit(_: Any, bits: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], cgutils.false_bit))

    return numba.int64(numba.int64), emit


@instruction
def local(_: Any, dtype: Any) -> Any:
    """An unset record on the stack. Like a local of C, it must not outlive the function."""

    def emit(context: Any, builder: Any, signature: Any, _: Any) -> Any:
        with builder.goto_entry_block():
            place = builder.alloca(context.get_data_type(signature.return_type))
        place.align = 64
        return place

    return dtype.dtype(dtype), emit


@instruction
def copy_record(_: Any, target: Any, source: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, args[0], args[1], cgutils.intp_t(target.size), 1)

    return numba.void(target, target), emit


@cache
def _digest_of(folder: Path) -> bytes:
    engine = Path(grandprix_engine.__file__).parent
    folders = {folder, Path(__file__).parent, engine}
    sources = [Path(actions.__file__), *(file for each in folders for file in each.glob("*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(sources))).digest()


class _ReadOnly(caching.InTreeCacheLocator):
    """numba won't read a cache that it can't write to, and a confined bot can write nowhere."""

    def ensure_cache_path(self) -> None:
        if not any(Path(self._cache_path).glob("*.nbi")):
            raise FileNotFoundError


class _Places(caching.CompileResultCacheImpl):
    _locator_classes = [  # noqa: RUF012
        caching.UserProvidedCacheLocator,
        caching.InTreeCacheLocator,
        _ReadOnly,
        caching.UserWideCacheLocator,
    ]


class _Cache(caching.FunctionCache):
    """numba's own misses a change to any file but the function's, and would run stale rules."""

    _impl_class = _Places

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        digest = _digest_of(Path(inspect.getfile(function)).parent)
        name = self._impl.filename_base
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, digest)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba's own first imports all that it needs to compile: a third of the start-up."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]
