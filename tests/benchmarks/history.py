"""What a long history costs: python -m tests.benchmarks.history

Two servers, one with ten times the other's finished tables and players, and the same tables in
play. Each ratio is the larger's figure over the smaller's. Start-up is time on the wall and a page
is the server's CPU time (Linux), both medians of runs taken in turn. A deep page is one of the
last; memory is what is resident after paging through everything.
"""

import asyncio
import ctypes
import statistics
import sys
import time
from contextlib import AsyncExitStack, aclosing
from functools import partial

import click
import psutil

from grandprix import v1 as pb
from tests.benchmarks.measure import scratch_folder, verdict
from tests.benchmarks.populate import BOT, HUMAN, VETERAN, kind_of, player, player_id_of, populate
from tests.support.lobby import pages
from tests.support.process import ServerProcess
from tests.support.transports import GrpcTransport
from tests.support.user import seat

MOST = 2
PAGE, LARGEST_PAGE = 50, 200
OF_EACH = PAGE + LARGEST_PAGE  # so that every listing has a deep page

PHASES = {"every phase": []} | {
    name.removeprefix("PHASE_").lower(): [phase] for name, phase in pb.Phase.items() if phase
}
KINDS = {"both kinds": 0, "humans": HUMAN, "bots": BOT}
LISTINGS = {
    **{
        f"{'my' if mine else 'listed'} tables, {name}": ("ListTables", {"mine": mine, "phases": it})
        for mine in (False, True)
        for name, it in PHASES.items()
    },
    **{
        f"{'online' if online else 'all'} players, {name}": (
            "ListPlayers",
            {"online": online, "kind": kind},
        )
        for online in (False, True)
        for name, kind in KINDS.items()
    },
    "a player's listed tables": ("ListTables", {"player_id": player_id_of(VETERAN)}),
    "players by name": ("ListPlayers", {"name_prefix": "pLaYeR 0"}),
    "online players by name": ("ListPlayers", {"name_prefix": "player", "online": True}),
    **{f"leaderboard, {it}": ("ListLeaderboard", {"kind": KINDS[it]}) for it in ("humans", "bots")},
}


async def fill_lobby(transport, players, stack):
    """Tables of the veteran's in each other phase, and players online from all through the list."""
    veteran, rival = player(transport, VETERAN), player(transport, VETERAN + 1)

    async def one_of_each():
        await veteran.CreateTable()
        await seat([veteran, rival])
        await veteran.CancelTable(table_id=(await veteran.CreateTable()).view.table_id)

    await asyncio.gather(*(one_of_each() for _ in range(OF_EACH)))
    streams = []
    for kind in (HUMAN, BOT):
        numbers = [number for number in range(2, players) if kind_of(number) == kind]
        for number in numbers[:: len(numbers) // OF_EACH][:OF_EACH]:
            stream = player(transport, number).WatchMyTables()
            streams.append(await stack.enter_async_context(aclosing(stream)))
    await asyncio.gather(*map(anext, streams))


def length(response):
    return len(response.tables if isinstance(response, pb.ListTablesResponse) else response.players)


async def deep_token(listing):
    token, deepest = "", None
    while True:
        response = await listing(page_size=LARGEST_PAGE, page_token=token)
        deepest = token if length(response) >= PAGE else deepest
        if not (token := response.next_page_token):
            assert deepest, "the listing is too short to have a deep page"
            return deepest


async def page(listing, token):
    assert length(await listing(page_size=PAGE, page_token=token)) == PAGE


async def my_tables(user):
    async with aclosing(user.WatchMyTables()) as stream:
        assert len((await anext(stream)).tables) == 2 * OF_EACH


def cpu_clock(server):
    """To the nanosecond: psutil counts in ticks, each longer than a page takes."""
    clock_id = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(server.process.pid, ctypes.byref(clock_id)):
        raise click.ClickException("cannot read the server's CPU clock")
    return partial(time.clock_gettime, clock_id.value)


async def compare(label, tasks, clocks, runs=15):
    times = [], []
    for _ in range(runs):
        for task, clock, spent in zip(tasks, clocks, times, strict=True):
            started = clock()
            await task()
            spent.append(clock() - started)
    small, large = map(statistics.median, times)
    return verdict(f"{label:<38}{small * 1000:7.1f} {large * 1000:7.1f} ms", large / small, MOST)


async def restart(server):
    if server.process:
        server.kill()
    server.start()


async def measure(folder, sizes, stack):
    servers = [ServerProcess(folder / str(tables), "--no-limits") for tables, _ in sizes]
    for server, (tables, players) in zip(servers, sizes, strict=True):
        await populate(server.database, tables, players)
        stack.callback(lambda server=server: server.process and server.kill())
    restarts = [partial(restart, server) for server in servers]
    passed = [await compare("start-up", restarts, [time.perf_counter] * 2, runs=3)]

    veterans, cpu = [], [cpu_clock(server) for server in servers]
    for server, (_, players) in zip(servers, sizes, strict=True):
        transport = GrpcTransport(server.grpc)
        stack.push_async_callback(transport.close)
        await fill_lobby(transport, players, stack)
        veterans.append(player(transport, VETERAN))
    for name, (method, ask) in LISTINGS.items():
        listings = [partial(getattr(veteran, method), **ask) for veteran in veterans]
        first = [partial(page, listing, "") for listing in listings]
        deep = [partial(page, listing, await deep_token(listing)) for listing in listings]
        passed.append(await compare(f"{name}: first", first, cpu))
        passed.append(await compare(f"{name}: deep", deep, cpu))
    for name, number in (("the best", 0), ("a low-rated", -1)):
        shown = [
            (await pages(it.ListLeaderboard, "players", page_size=200))[number][number]
            for it in veterans
        ]
        ranked = [
            partial(it.GetPlayer, player_id=who.player_id)
            for it, who in zip(veterans, shown, strict=True)
        ]
        passed.append(await compare(f"{name} player's rank", ranked, cpu))
    passed.append(await compare("WatchMyTables", [partial(my_tables, it) for it in veterans], cpu))

    small, large = (psutil.Process(it.process.pid).memory_info().rss / 2**20 for it in servers)
    passed.append(verdict(f"{'memory':<38}{small:7.1f} {large:7.1f} MiB", large / small, MOST))
    return all(passed)


async def run(sizes):
    with scratch_folder() as folder:
        async with AsyncExitStack() as stack:
            return await measure(folder, sizes, stack)


@click.command(help=__doc__)
@click.option("--tables", type=click.IntRange(10_000, 10**6), default=100_000, help="The larger's.")
@click.option("--players", type=click.IntRange(40_000, 10**6), default=50_000, help="The larger's.")
def main(tables, players):
    sys.exit(not asyncio.run(run([(tables // 10, players // 10), (tables, players)])))


if __name__ == "__main__":
    main()
