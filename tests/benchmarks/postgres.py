"""CPU per move on PostgreSQL: the serving node's, an idle node's, and the database's own."""

import argparse
import statistics
import sys
from contextlib import suppress
from functools import partial

import psutil
import uvloop

from tests.benchmarks.cpu import ROUNDS, cost_of
from tests.benchmarks.measure import cpu_per_move, cpu_seconds, fresh_server, verdict
from tests.support.postgres import Postgres


def database_cpu_seconds(postgres):
    """A backend that has ended is counted in its parent's times."""
    parent = psutil.Process(postgres.process.pid)
    seconds = sum(parent.cpu_times()[:4])
    for child in parent.children():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:2])
    return seconds


async def one_run(postgres, path):
    url = postgres.new_database()
    with fresh_server(database=url) as serving, fresh_server(database=url) as other:
        meters = [partial(cpu_seconds, serving), partial(cpu_seconds, other)]
        meters.append(partial(database_cpu_seconds, postgres))
        costs = await cpu_per_move([serving.grpc], path, meters, rounds=ROUNDS[path])
    return [await cost_of(path), *costs]


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    met = []
    with Postgres() as postgres:
        for path in ROUNDS:
            runs = [await one_run(postgres, path) for _ in range(parser.parse_args().runs)]
            sqlite, node, other, database = map(statistics.median, zip(*runs, strict=True))
            print(f"{path}: µs a move: SQLite {sqlite:.0f}; on PostgreSQL the node {node:.0f},")
            print(f"  a node that doesn't serve it {other:.0f}, the database {database:.0f}")
            met.append(verdict("  the node, over SQLite's", node / sqlite, 1.5))
            met.append(verdict("  the other node, over the serving one", other / node, 0.1))
    sys.exit(not all(met))


if __name__ == "__main__":
    uvloop.run(main())
