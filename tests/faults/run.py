"""One run: races under faults, then calm until they finish, then everything read back."""

import asyncio

from grandprix import AsyncClient
from grandprix import v1 as pb
from tests.faults.cluster import running_cluster
from tests.faults.players import Crowd
from tests.faults.record import Record
from tests.faults.schedule import inflict
from tests.faults.verdict import Outcome

_SECONDS_TO_FINISH = 150


async def run(folder, fault_count, seed):
    async with running_cluster(folder) as cluster:
        crowd = Crowd(Record(), cluster.addresses, seed)
        async with asyncio.timeout(None) as limit, asyncio.TaskGroup() as group:
            group.create_task(crowd.play())
            while not crowd.record.tables:  # Register has no request id, so faults wait for it
                await asyncio.sleep(0.05)
            faults = await inflict(cluster, fault_count, seed)
            crowd.stopping.set()
            limit.reschedule(asyncio.get_running_loop().time() + _SECONDS_TO_FINISH)

        replays, unraced = {}, {}
        phases = [pb.PHASE_WAITING, pb.PHASE_RACING, pb.PHASE_FINISHED, pb.PHASE_CANCELLED]
        async with AsyncClient(cluster.addresses) as reader:
            async for table in reader.list_tables(phases=phases):
                if table.phase == pb.PHASE_FINISHED:
                    replays[table.table_id] = await reader.get_replay(table.table_id)
                else:
                    unraced[table.table_id] = await reader.list_events(table.table_id)
            players = [await reader.get_player(player_id) for player_id in crowd.tokens]
        return Outcome(crowd.record, replays, unraced, players, [*cluster.complaints()], faults)
