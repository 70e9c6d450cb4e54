"""What each of 1,000 spectators on one table adds to a move, and whether they share an update."""

import asyncio
from contextlib import AsyncExitStack, aclosing

import uvloop

from grandprix import AsyncClient
from tests.benchmarks.measure import cpu_seconds, fresh_server

SPECTATORS = 1000


async def main():
    with fresh_server() as server:
        async with AsyncExitStack() as opened:
            players = [await opened.enter_async_context(AsyncClient(server.grpc)) for _ in range(2)]
            for player in players:
                await player.register("Player")
            table_id = (await players[0].create_table(counter_timer=60)).table_id
            await players[1].join_table(table_id)
            streams = []
            for _ in range(SPECTATORS):
                client = await opened.enter_async_context(AsyncClient(server.grpc))
                streams.append(
                    await opened.enter_async_context(aclosing(client.stream_events(table_id)))
                )
                view = (await anext(streams[-1])).view

            before, moves, distinct = cpu_seconds(server), 0, 0
            while view.HasField("decision"):
                mover = players[view.decision.seat]
                decision = (await mover.get_table(table_id)).decision
                await mover.submit_move(table_id, decision.number, decision.legal_moves[0])
                updates = await asyncio.gather(*map(anext, streams))
                distinct += len({update.SerializeToString() for update in updates})
                view, moves = updates[0].view, moves + 1
            cost = 1e6 * (cpu_seconds(server) - before) / moves / SPECTATORS
    print(f"{distinct / moves:.2f} distinct updates a move (each one built has its own time)")
    print(f"{cost:.0f} µs a spectator a move")


if __name__ == "__main__":
    uvloop.run(main())
