"""Waiting for something to happen, without asserting how soon."""

import asyncio
import inspect
import time


async def eventually(check, seconds=30):
    """Call `check`, plain or async, until it gives something true, and return that."""
    async with asyncio.timeout(seconds):
        while True:
            found = check()
            if found := (await found if inspect.isawaitable(found) else found):
                return found
            await asyncio.sleep(0.02)


def wait_until(check):
    """The same, for a test without an event loop."""
    give_up = time.monotonic() + 60
    while not (found := check()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return found


async def next_where(stream, wanted):
    """The stream's next response that `wanted` accepts."""
    async with asyncio.timeout(30):
        while not wanted(response := await anext(stream)):
            pass
    return response


async def drain(stream):
    return [response async for response in stream]
