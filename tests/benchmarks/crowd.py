"""10,000 players, each on a connection of its own: memory, idle CPU, and a restart."""

import argparse
import asyncio
import gc
import logging
import resource
import sys
import time

import psutil
import uvloop

from grandprix import AsyncClient
from grandprix import v1 as pb
from tests.benchmarks.measure import cpu_seconds, fresh_server, verdict

MOVES_BEFORE = 10
IDLE_SECONDS = 40  # three rounds of heartbeats


class Player:
    def __init__(self, address):
        self.client = AsyncClient(address, timeout=60)
        self.seqs, self.view, self.news = [], None, asyncio.Event()

    async def follow(self, table_id):
        async for update in self.client.stream_events(table_id):
            self.seqs += [event.seq for event in update.events]
            self.view = update.view
            self.news.set()

    async def reach(self, seq):
        while not self.view or self.view.seq < seq:
            self.news.clear()
            await self.news.wait()


async def move(pair):
    mover = pair[pair[0].view.decision.seat]
    decision = mover.view.decision
    seq = await mover.client.submit_move(
        mover.view.table_id, decision.number, decision.legal_moves[0]
    )
    for player in pair:
        await player.reach(seq)


async def for_each(pairs, work):
    waiting = iter(pairs)

    async def worker():
        for pair in waiting:
            await work(pair)

    await asyncio.gather(*(worker() for _ in range(64)))


async def measure(server, tables):
    pairs, streams = [(Player(server.grpc), Player(server.grpc)) for _ in range(tables)], []

    async def set_up(pair):
        for player in pair:
            await player.client.register("Crowd")
        view = await pair[0].client.create_table(counter_attack=pb.COUNTER_ATTACK_OFF)
        view = await pair[1].client.join_table(view.table_id)
        for player in pair:
            streams.append(asyncio.create_task(player.follow(view.table_id)))
            await player.reach(view.seq)
        for _ in range(MOVES_BEFORE):
            await move(pair)

    await for_each(pairs, set_up)
    before = cpu_seconds(server)
    await asyncio.sleep(IDLE_SECONDS)
    idle = (cpu_seconds(server) - before) / IDLE_SECONDS
    memory = psutil.Process(server.process.pid).memory_info().rss

    players = [player for pair in pairs for player in pair]
    for player in players:
        player.news.clear()
    server.kill()
    server.start()  # blocks the clients too, so that they all arrive at once
    started = time.monotonic()
    for player in players:
        await player.news.wait()
    print(f"all {len(players):,} resumed within {time.monotonic() - started:.1f} s of the restart")
    await for_each(pairs, move)
    lost = sum(player.seqs != list(range(1, player.view.seq + 1)) for player in players)
    again = psutil.Process(server.process.pid).memory_info().rss

    for stream in streams:
        stream.cancel()
    await for_each(players, lambda player: player.client.close())
    return [
        verdict("memory, MiB", memory / 2**20, 700),
        verdict("memory after the restart, MiB", again / 2**20, 700),
        verdict("idle, % of a core", 100 * idle, 15),
        verdict("players with a lost or doubled event", lost, 0),
    ]


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=5000)
    logging.getLogger("grandprix").setLevel(logging.ERROR)
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    gc.set_threshold(100_000, 50, 100)
    with fresh_server() as server:
        met = await asyncio.wait_for(measure(server, parser.parse_args().tables), 900)
    sys.exit(not all(met))


if __name__ == "__main__":
    uvloop.run(main())
