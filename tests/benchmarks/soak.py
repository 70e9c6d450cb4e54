"""Does the server leak? Many races, with connections cut all the time, against one process.

    python -m tests.benchmarks.soak [--races 20000]

What could leak is held per table, player, stream or connection, not per move. So one race in
ten is played to its end, and the others are resigned early. Exits with 1 unless memory is flat
and every gauge is back at zero.
"""

import argparse
import asyncio
import gc
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import aclosing
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from grandprix import v1 as pb
from tests.support.process import ServerProcess
from tests.support.transports import GrpcTransport, WebTransport
from tests.support.user import User, seat

PAIRS, TABLES_PER_PAIR, RESIGN_AT = 4, 25, 3
SAMPLES, WARM_SAMPLES, MOST_GROWTH = 10, 4, 1.10
SPARE_FILES = 5
GAUGES = ("streams", "streams_stalled", "watches", "tables", "tables_loaded")
# Out of reach, but not lifted: the limits' own books could leak too.
LIMITS = ("calls-per-player", "calls-per-address", "registrations-per-address")


class Soak:
    def __init__(self, server, races):
        self.server, self.races = server, races
        self.begun = self.finished = self.connections = 0
        self.random = random.Random(1)

    def connect(self, web=False):
        self.connections += 1
        return WebTransport(self.server.web) if web else GrpcTransport(self.server.grpc)

    async def pairs_in_turn(self):
        while count := min(TABLES_PER_PAIR, self.races - self.begun):
            whole = self.begun // TABLES_PER_PAIR % 10 == 0
            self.begun += count
            transport = self.connect()
            players = [await User.register(transport) for _ in range(2)]
            tables = await asyncio.gather(
                *(
                    seat(players, distance_km=500, counter_timer={"seconds": 60})
                    for _ in range(count)
                )
            )
            await asyncio.gather(
                *(self.play(player, tables, whole) for player in players),
                self.look_in(players[0], tables),
            )
            await transport.close()
            self.finished += count
            gc.collect()  # grpcio keeps a closed channel's socket until its calls are freed

    async def play(self, player, tables, whole):
        cursors = dict.fromkeys(tables, 0)
        while cursors:
            transport, outbox = self.connect(), asyncio.Queue()
            watches = [{"table_id": table, "after_seq": seq} for table, seq in cursors.items()]
            outbox.put_nowait(pb.PlayRequest(watches=watches))
            cut_after = self.random.randint(2, 40 if whole else 15)
            async with aclosing(player.via(transport).Play(drained(outbox))) as responses:
                async for response in responses:
                    assert not response.failures, response.failures
                    if moves := await self.answer(player, response.updates, cursors, whole):
                        outbox.put_nowait(pb.PlayRequest(moves=moves))
                    if not cursors or not (cut_after := cut_after - 1):
                        break  # with moves on their way
            outbox.put_nowait(None)
            await transport.close()

    async def answer(self, player, updates, cursors, whole):
        moves, calls = [], []
        for update in updates:
            table_id, view, decision = update.table_id, update.view, update.view.decision
            assert update.seq == cursors[table_id] + len(update.events), "a gap or a repeat"
            cursors[table_id] = update.seq
            if view.closed:
                del cursors[table_id]
            elif view.phase == pb.PHASE_FINISHED and view.my_seat == 0:
                calls.append(player.AnswerRematch(table_id=table_id, accept=False))
            elif decision.legal_moves and decision.number >= RESIGN_AT and not whole:
                calls.append(player.Resign(table_id=table_id))
            elif decision.legal_moves:
                move = decision.legal_moves[0]
                moves.append({"table_id": table_id, "decision": decision.number, "move": move})
        await asyncio.gather(*calls)
        return moves

    async def look_in(self, player, tables):
        """The other kinds of stream, on both ports, each dropped after one response."""
        for web in (False, True):
            transport = self.connect(web)
            streams = [User(transport).StreamEvents(table_id=table) for table in tables[:3]]
            for stream in [*streams, player.via(transport).WatchMyTables()]:
                async with aclosing(stream):
                    await anext(stream)
            await transport.close()


async def drained(queue):
    while (request := await queue.get()) is not None:
        yield request


async def scrape(server):
    """Each metric, summed over its labels."""
    async with httpx.AsyncClient(trust_env=False, verify=False, timeout=60) as http:
        page = (await http.get(f"http://{server.metrics}/metrics")).text
    totals = Counter()
    for family in text_string_to_metric_families(page):
        for sample in family.samples:
            totals[sample.name.removeprefix("grandprix_")] += sample.value
    return totals


async def run(server, races):
    soak, memory, started = Soak(server, races), [], time.monotonic()
    files = (await scrape(server))["process_open_fds"]
    gc.freeze()
    print("  races  connections      moves   MiB  files  seconds")
    async with asyncio.TaskGroup() as tasks:
        for _ in range(PAIRS):
            tasks.create_task(soak.pairs_in_turn())
        for sample in range(1, SAMPLES + 1):
            while soak.finished < races * sample / SAMPLES:
                await asyncio.sleep(0.05)
            now = await scrape(server)
            memory.append(now["process_resident_memory_bytes"])
            print(
                f"{soak.finished:7} {soak.connections:12} {now['moves_total']:10.0f} "
                f"{memory[-1] / 2**20:5.0f} {now['process_open_fds']:6.0f} "
                f"{time.monotonic() - started:8.0f}",
                flush=True,
            )

    give_up = time.monotonic() + 20
    while time.monotonic() < give_up:
        if not any(now[name] for name in GAUGES) and now["process_open_fds"] <= files + SPARE_FILES:
            break
        gc.collect()
        await asyncio.sleep(0.5)
        now = await scrape(server)
    growth = memory[-1] / memory[WARM_SAMPLES - 1]
    print(f"Memory at the end, against {WARM_SAMPLES}/{SAMPLES} of the way: {growth:.3f}")
    print("Gauges:", ", ".join(f"{name} {now[name]:.0f}" for name in GAUGES))
    print(f"Resumes: {now['resumes_total']:.0f}. Open files: {now['process_open_fds']:.0f}.")
    faults = {
        "memory grew": growth > MOST_GROWTH,
        "a gauge is not back at zero": any(now[name] for name in GAUGES),
        "connections were left open": now["process_open_fds"] > files + SPARE_FILES,
        "the server counted another number of races": now["races_finished_total"] != races,
        "the server logged an error": any(it["level"] == "error" for it in server.logs()),
    }
    return [fault for fault, happened in faults.items() if happened]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--races", type=int, default=20_000)
    races = parser.parse_args().races
    flags = [f"--{limit}=1000000" for limit in LIMITS] + ["--max-loop-lag=60"]
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder), *flags) as server:
        faults = asyncio.run(run(server, races))
    sys.exit(f"Failed: {'; '.join(faults)}." if faults else 0)


if __name__ == "__main__":
    main()
