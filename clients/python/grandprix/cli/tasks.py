"""Running things side by side, in ways that Ctrl-C can always end."""

import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

GOODBYE_SECONDS = 2
"""How long a command that is stopping may spend on telling the server."""


async def until_one_ends(*jobs: Coroutine[Any, Any, object]) -> None:
    """Cancel the rest when the first ends, and raise what it raised."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def cancel_when_told_to_stop() -> None:
    """SIGTERM and a closed terminal then end the current task as Ctrl-C does, so it can tidy up."""
    task = asyncio.current_task()
    if task and sys.platform != "win32" and threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is signal.SIG_DFL:  # under nohup it is to be ignored
                asyncio.get_running_loop().add_signal_handler(number, _cancel_once, task)


def _cancel_once(task: asyncio.Task[Any]) -> None:
    if not task.cancelling():  # a terminal that closes may send two signals
        task.cancel()


async def in_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but work that never ends doesn't keep the process alive."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
