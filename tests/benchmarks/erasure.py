"""Erasing a player with 10,000 races: python -m tests.benchmarks.erasure

Two others race meanwhile, by unary calls. Their moves are timed before the erasure and during it.
Then the server is killed halfway through, and the next one has to finish.
"""

import asyncio
import sqlite3
import statistics
import sys
import time
from contextlib import closing

from tests.benchmarks.measure import scratch_folder, verdict
from tests.benchmarks.populate import VETERAN, player, player_id_of, populate
from tests.support.accounts import ADMIN_KEY
from tests.support.process import ServerProcess
from tests.support.transports import GrpcTransport
from tests.support.user import User, seat
from tests.support.waiting import eventually

TABLES, SECONDS, MOST = 23_000, 2, 3


async def time_moves(racers):
    times, until = [], time.monotonic() + SECONDS
    while time.monotonic() < until:
        view = await racers[0].view(await seat(racers, casual=True))
        while view.HasField("decision") and time.monotonic() < until:
            mover = racers[view.decision.seat]
            view, started = await mover.view(view.table_id), time.perf_counter()
            await mover.answer(view)
            times.append(1000 * (time.perf_counter() - started))
            view = await mover.view(view.table_id)
    return times


def rows_with(server, name):
    with closing(sqlite3.connect(f"file:{server.database}?mode=ro", uri=True)) as stored:
        count = "SELECT count(*) FROM log WHERE instr(events, ?)"
        return stored.execute(count, [name.encode()]).fetchone()[0]


async def measure(server):
    transport = GrpcTransport(server.grpc)
    racers = [player(transport, VETERAN + 1), player(transport, VETERAN + 2)]
    name = (await player(transport, VETERAN).GetPlayer()).player.name
    races, before = rows_with(server, name), await time_moves(racers)

    started = time.monotonic()
    erase = User(transport, ADMIN_KEY).ErasePlayer(player_id=player_id_of(VETERAN))
    during, _ = await asyncio.gather(time_moves(racers), erase)
    await transport.close()
    server.kill()
    first, left = time.monotonic() - started, rows_with(server, name)
    server.start()
    started = time.monotonic()
    await eventually(lambda: server.logs("erasure finished"), seconds=150)
    print(f"{races:,} races, of which {left:,} were left at the kill.", end=" ")
    print(f"The erasure took {first + time.monotonic() - started:.0f} s in all.")

    passed = [left > 0, verdict("Rows that still have the name", rows_with(server, name), 0)]
    for label, at in (("Median", 49), ("99th percentile", 98)):
        quiet, busy = (statistics.quantiles(times, n=100)[at] for times in (before, during))
        label = f"{label} move: {quiet:.1f} ms before, {busy:.1f} ms during"
        passed.append(verdict(label, busy / quiet, MOST))
    return all(passed)


async def main():
    with scratch_folder() as folder:
        server = ServerProcess(folder, "--no-limits", "--admin-key", ADMIN_KEY)
        await populate(server.database, TABLES, players=1000)
        with server:
            return await measure(server)


if __name__ == "__main__":
    sys.exit(not asyncio.run(main()))
