import asyncio

import httpx
import pytest

from grandprix import v1 as pb
from grandprix_server import metrics
from tests.support.transports import Failed
from tests.support.user import seat

on_both_stores = pytest.mark.parametrize("store", ["sqlite", "postgres"])
on_both_ports = pytest.mark.parametrize("transport", ["grpc", "web"])
AGAINST_A_BOT = {"options": {"distance_km": 500}, "bots": [pb.BOT_LEVEL_BEGINNER]}


async def get(address, path):
    async with httpx.AsyncClient(trust_env=False, verify=False, timeout=60) as http:
        return await http.get(f"http://{address}{path}")


def reading(name, **labels):
    """Of the nodes in this process."""
    return metrics.REGISTRY.get_sample_value(f"grandprix_{name}", labels) or 0


async def failure_of(awaitable):
    try:
        await awaitable
    except Failed as failure:
        return failure
    return None


async def sql(node, statement, *arguments):
    return await node.server.store.database.write(lambda it: it.run(statement, *arguments))


async def one_move(users, table_id):
    views = [await user.view(table_id) for user in users]
    mover = views[0].decision.seat
    return await users[mover].answer(views[mover])


async def resigned_race(users, **options):
    table_id = await seat(users, **options)
    await one_move(users, table_id)
    await users[0].Resign(table_id=table_id)
    return table_id


async def whole_race(users, **options):
    table_id = await seat(users, distance_km=500, **options)
    await asyncio.gather(*(user.race(table_id) for user in users))
    return table_id
