"""p99 from a move to the opponent's update, at 500 moves a second, beside the echo's."""

import argparse
import asyncio
import gc
import sys
from contextlib import suppress
from functools import partial

import uvloop

from grandprix import AsyncClient
from grandprix import v1 as pb
from grandprix.load import Load, Plan, Tally
from tests.benchmarks.echo import echo_server
from tests.benchmarks.measure import fresh_server, interleaved_medians, verdict

SECONDS = 10  # before races end, and the rate falls with them


async def p99_ms(server, path):
    tally = Tally()
    async with Load.open(partial(AsyncClient, server.grpc), Plan(100, path, 500), tally) as load:
        await load.deal()
        gc.collect()
        gc.disable()  # the client's pauses aren't the server's
        with suppress(TimeoutError):
            await asyncio.wait_for(load.race(), SECONDS)
        gc.enable()
    return 1000 * tally.percentile(99)


async def echo(path):
    with echo_server() as server:
        return await p99_ms(server, path)


async def ours(path):
    with fresh_server() as server:
        async with AsyncClient(server.grpc) as organizer:
            await organizer.register("Organizer")
            for _ in range(100):
                experts = [pb.BOT_LEVEL_EXPERT] * 2
                await organizer.create_table(organize=True, bots=experts, bot_delay=1)
                await asyncio.sleep(0.007)  # people don't all move on the same tick
        return await p99_ms(server, path)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    paths = ("play", "unary")
    measures = {f"{it.__name__} {path}": partial(it, path) for path in paths for it in (echo, ours)}
    p99 = await interleaved_medians(measures, parser.parse_args().runs)
    met = []
    for path in paths:
        mine, floor = p99[f"ours {path}"], p99[f"echo {path}"]
        met.append(verdict(f"{path}: p99 {mine:.1f} ms, over {floor:.1f} ms", mine / floor, 2.5))
    sys.exit(not all(met))


if __name__ == "__main__":
    uvloop.run(main())
