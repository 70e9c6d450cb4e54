"""The thread whose event loop runs every blocking client."""

import asyncio
import atexit
import concurrent.futures
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Generator
from typing import TypeVar

T = TypeVar("T")

_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None
_process = 0


def run(step: Callable[[], Awaitable[T]]) -> T:
    """Wait for it here. Ctrl-C cancels it."""

    async def awaited() -> T:
        return await step()

    future = asyncio.run_coroutine_threadsafe(awaited(), _running_loop())
    try:
        # In slices, since a signal that lands on another thread doesn't end a wait on this one.
        while not concurrent.futures.wait([future], 0.1).done:
            pass
        return future.result()
    finally:
        future.cancel()


def call(step: Callable[[], T]) -> T:
    async def called() -> T:
        return step()

    return run(called)


def iterate(items: AsyncIterator[T]) -> Generator[T]:
    """Once this generator is dropped or closed, asyncio closes the one behind it."""
    while True:
        try:
            item = run(items.__anext__)
        except StopAsyncIteration:
            return
        yield item


def _running_loop() -> asyncio.AbstractEventLoop:
    global _loop, _process
    if _process not in (0, os.getpid()):  # the thread didn't come along, so a call would hang
        raise RuntimeError("gRPC doesn't survive a fork: start processes with 'spawn'")
    with _lock:
        if _loop is None:
            _loop, _process = asyncio.new_event_loop(), os.getpid()
            thread = threading.Thread(target=_serve, args=[_loop], name="grandprix", daemon=True)
            thread.start()
            atexit.register(_stop, _loop, thread)
        return _loop


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:  # its exit ends what is left open
        runner.get_loop().run_forever()


def _stop(loop: asyncio.AbstractEventLoop, thread: threading.Thread) -> None:
    global _loop
    with _lock:
        _loop = None
    loop.call_soon_threadsafe(loop.stop)
    thread.join(5)
