"""Server CPU per move on each path, beside boardgame.io and Colyseus. Needs Linux and Node."""

import argparse
import asyncio
import sys
from functools import partial

from tests.benchmarks.measure import (
    cpu_per_move,
    cpu_seconds,
    fresh_server,
    interleaved_medians,
    peer_cpu_per_move,
    verdict,
)

MOST = {"batched": 0.35, "play": 0.95, "unary": 2.4}
ROUNDS = {"batched": 3, "play": 1, "unary": 1}


async def ours(path):
    with fresh_server() as server:
        meters = [partial(cpu_seconds, server)]
        return (await cpu_per_move([server.grpc], path, meters, rounds=ROUNDS[path]))[0]


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    measures = {peer: partial(peer_cpu_per_move, peer) for peer in ("boardgameio", "colyseus")}
    measures |= {path: partial(ours, path) for path in MOST}
    cost = await interleaved_medians(measures, parser.parse_args().runs)
    peer = cost["boardgameio"]
    print(
        f"boardgame.io {peer:.0f} µs; Colyseus {cost['colyseus']:.0f} µs, {cost['colyseus'] / peer:.2f}"
    )
    met = [
        verdict(
            f"{path}: {cost[path]:.0f} µs, as a share of boardgame.io's", cost[path] / peer, most
        )
        for path, most in MOST.items()
    ]
    sys.exit(not all(met))


if __name__ == "__main__":
    asyncio.run(main())
