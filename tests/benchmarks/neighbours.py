"""A player's moves beside one neighbour who uses all that the default limits allow.

Name some loads to run only those. The neighbour is a process of its own.
"""

import asyncio
import itertools
import multiprocessing
import random
import shutil
import statistics
import sys
import time
from contextlib import aclosing, suppress

import uvloop

from grandprix import v1 as pb
from tests.benchmarks.measure import scratch_folder, verdict
from tests.support.game import asking
from tests.support.process import ServerProcess
from tests.support.transports import Failed, GrpcTransport, frame, path_of
from tests.support.user import User, seat

SECONDS = 2
FINISHED, WAITING = 300, 190
RATE = 190  # calls a second: just under --calls-per-player
RIVALS = {"many_races": pb.BOT_LEVEL_BEGINNER, "expert_races": pb.BOT_LEVEL_EXPERT}


class Neighbour:
    """Each load is a method, and runs until it is cancelled."""

    def __init__(self, server, token, finished):
        self.web, self.token = server["web"], token
        self.user = User(GrpcTransport(server["grpc"]), token)
        self.loaded, self.stored = finished[0], itertools.cycle(finished)
        self.served = 0

    async def repeat(self, call, at_once, pause=0):
        """Within the rate: a refusal is waited out."""

        async def caller():
            while True:
                started = time.monotonic()
                try:
                    await call()
                except Failed as failed:
                    if failed.reason == "LIMIT_EXCEEDED":
                        await asyncio.sleep(failed.retry_after or 1)
                        continue
                self.served += 1
                await asyncio.sleep(max(pause, started + at_once / RATE - time.monotonic()))

        await asyncio.gather(*(caller() for _ in range(at_once)))

    async def post(self, method, body, streaming=False):
        """JSON, by hand: an HTTP library would take the core that the mover needs."""
        body = frame(body.encode()) if streaming else body.encode()
        reader, writer = await asyncio.open_connection(*self.web.rsplit(":", 1))
        head = (
            f"POST {path_of(method)} HTTP/1.1\r\nhost: bench\r\nconnection: close\r\n"
            f"authorization: Bearer {self.token}\r\ncontent-length: {len(body)}\r\n"
            f"content-type: application/{'connect+' * streaming}json\r\n\r\n"
        )
        writer.write(head.encode() + body)
        try:
            status = await reader.readline()
            assert status.split()[1] in (b"200", b"429"), status
            while await reader.read(1 << 20):
                pass
        finally:
            writer.close()
        if b"429" in status:
            await asyncio.sleep(0.1)

    async def first_of(self, stream):
        async with aclosing(stream):
            await anext(stream)

    def json_replays(self):
        return self.repeat(lambda: self.post("GetReplay", f'{{"tableId":"{self.loaded}"}}'), 6)

    def json_events(self):
        return self.repeat(lambda: self.post("ListEvents", f'{{"tableId":"{self.loaded}"}}'), 6)

    def json_streams(self):
        body = f'{{"tableId":"{self.loaded}"}}'
        return self.repeat(lambda: self.post("StreamEvents", body, streaming=True), 6)

    def json_pages(self):
        return self.repeat(lambda: self.post("ListTables", '{"pageSize":200}'), 6)

    def stored_replays(self):
        return self.repeat(lambda: self.user.GetReplay(table_id=next(self.stored)), 50)

    def stored_commands(self):
        return self.repeat(lambda: self.user.Resign(table_id=next(self.stored)), 50)

    def stored_moves(self):
        move = {"decision": 1, "move": {"action": pb.ACTION_ACCEPT}}
        return self.repeat(lambda: self.user.SubmitMove(table_id=next(self.stored), **move), 50)

    async def stored_watches(self):
        async def requests():
            yield pb.PlayRequest(watches=[{"table_id": next(self.stored)} for _ in range(2000)])

        async for response in self.user.Play(requests()):
            self.served += len(response.updates)

    def my_tables(self):
        return self.repeat(lambda: self.first_of(self.user.WatchMyTables()), 1)

    async def json_my_tables(self):
        """100 streams of a long list that keeps changing."""

        async def change():
            await self.user.CancelTable(table_id=(await self.user.CreateTable()).view.table_id)

        streams = (self.post("WatchMyTables", "{}", streaming=True) for _ in range(100))
        await asyncio.gather(*streams, self.repeat(change, 1, pause=0.1))

    def long_lists(self):
        data = pb.ListTablesRequest(phases=[1] * 250_000).SerializeToString()
        headers = self.user.headers
        return self.repeat(lambda: self.user.transport.call("ListTables", data, headers), 6)

    def watched_races(self):
        """Ten at a time, flat out, each with 20 JSON streams of the player's own."""

        async def race():
            bots = [pb.BOT_LEVEL_BEGINNER]
            table_id = (await self.user.CreateTable(bots=bots)).view.table_id
            body = f'{{"tableId":"{table_id}"}}'
            streams = [self.post("StreamEvents", body, streaming=True) for _ in range(20)]

            async def play():
                async with aclosing(self.user.StreamEvents(table_id=table_id)) as responses:
                    while (view := (await anext(responses)).update.view).phase == pb.PHASE_RACING:
                        if view.decision.legal_moves:
                            await self.user.answer(view)
                            self.served += 1
                await self.user.AnswerRematch(table_id=table_id, accept=False)

            await asyncio.gather(play(), *streams)

        return self.repeat(race, 10)

    async def start_races(self, level):
        listed = await self.user.ListTables(mine=True, phases=[pb.PHASE_WAITING], page_size=200)
        self.racing = [table.table_id for table in listed.tables]
        await asyncio.gather(*(self.user.AddBot(table_id=it, level=level) for it in self.racing))

    async def many_races(self):
        """Flat out, on one Play stream."""
        asks = asyncio.Queue()

        async def requests():
            yield pb.PlayRequest(watches=[{"table_id": table_id} for table_id in self.racing])
            while True:
                yield await asks.get()

        async for response in self.user.Play(requests()):
            self.served += len(response.acks)
            if views := [it.view for it in response.updates if it.view.decision.legal_moves]:
                asks.put_nowait(pb.PlayRequest(moves=map(asking, views)))

    expert_races = many_races

    def burst(self):
        return self.repeat(self.user.GetPlayer, 1900)


LOADS = [
    *("json_replays", "json_events", "json_streams", "json_pages", "stored_replays"),
    *("stored_commands", "stored_moves", "stored_watches", "my_tables", "json_my_tables"),
    *("long_lists", "burst", "watched_races", "many_races", "expert_races"),
]


def run_neighbour(load, ports, token, finished, pipe):
    async def run():
        neighbour = Neighbour(ports, token, finished)
        await neighbour.user.GetPlayer()
        if load in RIVALS:
            await neighbour.start_races(RIVALS[load])
        pipe.send("ready")
        with suppress(TimeoutError):
            await asyncio.wait_for(getattr(neighbour, load)(), SECONDS)
        pipe.send(neighbour.served)

    uvloop.run(run())


async def populate(server):
    """The neighbour's token and finished races. They have many tables waiting, too."""
    user = await User.register(GrpcTransport(server.grpc), "Neighbour")

    async def race():
        bots = [pb.BOT_LEVEL_BEGINNER] * 3
        options = {"seats": 4, "distance_km": 1000}
        table_id = (await user.CreateTable(options=options, bots=bots)).view.table_id
        await user.race(table_id)
        await user.AnswerRematch(table_id=table_id, accept=False)
        return table_id

    finished = []
    while len(finished) < FINISHED:
        finished += await asyncio.gather(*(race() for _ in range(50)))
    await asyncio.gather(*(user.CreateTable() for _ in range(WAITING)))
    await user.transport.close()
    return user.token, finished


async def time_moves(players, seconds):
    """Milliseconds from SubmitMove to its answer, at random moments."""
    taken, until = [], time.monotonic() + seconds
    while time.monotonic() < until:
        table_id = await seat(players, distance_km=1000)
        async with (
            aclosing(players[0].StreamEvents(table_id=table_id)) as one,
            aclosing(players[1].StreamEvents(table_id=table_id)) as other,
        ):
            while time.monotonic() < until:
                views = [(await anext(stream)).update.view for stream in (one, other)]
                if not views[0].HasField("decision"):
                    break
                mover = views[0].decision.seat
                await asyncio.sleep(random.uniform(0.005, 0.025))
                started = time.perf_counter()
                await players[mover].SubmitMove(**asking(views[mover]))
                taken.append(1000 * (time.perf_counter() - started))
    return taken


async def beside(load, server, token, finished):
    transport = GrpcTransport(server.grpc)
    players = [await User.register(transport, name) for name in ("Ann", "Bob")]
    usual = statistics.median(await time_moves(players, SECONDS / 2))
    ours, theirs = multiprocessing.Pipe()
    arguments = (load, {"grpc": server.grpc, "web": server.web}, token, finished, theirs)
    process = multiprocessing.get_context("spawn").Process(target=run_neighbour, args=arguments)
    process.start()
    theirs.close()
    ours.recv()
    taken = await time_moves(players, SECONDS)
    served = ours.recv()
    process.join()
    await transport.close()
    median, tail = statistics.median(taken), sorted(taken)[len(taken) * 9 // 10]
    figures = f"{usual:.1f} to {median:.1f} ms, p90 {tail:.1f}, {served / SECONDS:.0f} calls/s"
    return verdict(f"{load}: {figures}", median / usual, 3)


async def main(loads):
    with scratch_folder() as folder:
        with ServerProcess(folder / "first", "--no-limits") as server:
            token, finished = await populate(server)
        within = []
        for load in loads:  # each meets full rates, the same store, and no table in memory
            shutil.copytree(folder / "first", folder / load)
            with ServerProcess(folder / load) as server:
                within.append(await beside(load, server, token, finished))
    return all(within)


if __name__ == "__main__":
    sys.exit(not uvloop.run(main(sys.argv[1:] or LOADS)))
