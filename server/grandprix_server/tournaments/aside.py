"""Pairing or scoring 1,000 entrants takes long enough to hold up moves, so a thread does it."""

import asyncio
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_thread = ThreadPoolExecutor(1, "tournaments")
_SWITCH_SECONDS = 0.00001


async def aside(work: Callable[[], T]) -> tuple[T, float]:
    """The result, and the processor time that it took."""
    return await asyncio.wrap_future(_thread.submit(_yielding, work))


def _yielding(work: Callable[[], T]) -> tuple[T, float]:
    """The event loop gives up the GIL at every system call. By default it would then wait 5 ms to
    get it back, which is no better than doing the work itself."""
    usual, started = sys.getswitchinterval(), time.thread_time()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        return work(), time.thread_time() - started
    finally:
        sys.setswitchinterval(usual)
