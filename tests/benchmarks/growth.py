"""CPU per move with ten times the tables, and on top of 100,000 stored races."""

import argparse
import sys
from functools import partial

import uvloop

from tests.benchmarks.measure import (
    cpu_per_move,
    cpu_seconds,
    fresh_server,
    interleaved_medians,
    scratch_folder,
    verdict,
)
from tests.benchmarks.populate import populate


async def cost(path, tables, database=None):
    rounds = 3 if (path, tables) == ("batched", 100) else 1
    with fresh_server(database=database) as server:
        meters = [partial(cpu_seconds, server)]
        return (await cpu_per_move([server.grpc], path, meters, tables, rounds))[0]


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--path", choices=["batched", "play", "unary"], default="batched")
    path, runs = parser.parse_args().path, parser.parse_args().runs
    with scratch_folder() as folder:
        await populate(folder / "history.db", tables=100_000, players=50_000)
        measures = {
            "100 tables": partial(cost, path, 100),
            "1,000 tables": partial(cost, path, 1000),
            "100,000 stored races": partial(cost, path, 100, folder / "history.db"),
        }
        costs = await interleaved_medians(measures, runs)
    base = costs.pop("100 tables")
    met = [
        verdict(f"{name}: {it:.0f} µs, over {base:.0f}", it / base, 1.25)
        for name, it in costs.items()
    ]
    sys.exit(not all(met))


if __name__ == "__main__":
    uvloop.run(main())
