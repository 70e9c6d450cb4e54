"""The faults, and the seeded order in which they strike. They overlap, and each heals itself."""

import asyncio
import random
import signal
from collections import Counter

_GAP_SECONDS = (0.5, 2.5)
_LASTING_SECONDS = (0.2, 1, 2.5, 6)  # on both sides of the server's timeouts


async def kill_node(cluster, member, seconds):
    async with member.held:
        member.server.kill()
        await asyncio.sleep(seconds)
        while True:
            try:
                return await asyncio.to_thread(member.server.start)
            except RuntimeError:  # as a supervisor would, if another fault hid the database
                if "PostgreSQL" not in (last := _last_line(member)) and "database" not in last:
                    raise


def _last_line(member):
    return member.server.log_path.read_text().splitlines()[-1]


async def pause_node(cluster, member, seconds):
    async with member.held:
        member.server.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(seconds)
        member.server.process.send_signal(signal.SIGCONT)


async def cut_clients(cluster, member, seconds):
    member.front.cut()


async def stall_clients(cluster, member, seconds):
    with member.front.stalled():
        await asyncio.sleep(seconds)


async def cut_database(cluster, member, seconds):
    member.back.cut()


async def stall_database(cluster, member, seconds):
    with member.back.stalled():
        await asyncio.sleep(seconds)


async def lose_commit_reply(cluster, member, seconds):
    await _first_of([each.back.lose_commit_reply() for each in cluster.members])


async def strand_transaction(cluster, member, seconds):
    await _first_of([each.back.strand_transaction() for each in cluster.members])


async def _first_of(traps):
    """Whichever node appends first is struck: a chosen one might have nothing to append."""
    sprung, _ = await asyncio.wait(traps, timeout=120, return_when=asyncio.FIRST_COMPLETED)
    assert sprung, "nothing was committed for two minutes"
    for trap in traps:
        trap.cancel()


async def drop_notifications(cluster, member, seconds):
    async with asyncio.timeout(120):
        while not member.back.cut_listeners():
            await asyncio.sleep(0.1)
    member.back.deaf = True
    await asyncio.sleep(seconds)
    member.back.deaf = False


async def crash_postgres(cluster, member, seconds):
    async with cluster.crashing:
        await asyncio.to_thread(cluster.postgres.crash)
        await asyncio.sleep(seconds / 2)
        await asyncio.to_thread(cluster.postgres.start)


FAULTS = (
    kill_node,
    pause_node,
    cut_clients,
    stall_clients,
    cut_database,
    stall_database,
    lose_commit_reply,
    strand_transaction,
    drop_notifications,
    crash_postgres,
)


async def inflict(cluster, count, seed):
    """Dealt like cards, so that every kind comes up. Returns how many of each there were."""
    dice, deck, dealt = random.Random(seed), [], Counter()
    async with asyncio.TaskGroup() as faults:
        for _ in range(count):
            await asyncio.sleep(dice.uniform(*_GAP_SECONDS))
            deck = deck or dice.sample(FAULTS, len(FAULTS))
            fault = deck.pop()
            member, seconds = dice.choice(cluster.members), dice.choice(_LASTING_SECONDS)
            faults.create_task(fault(cluster, member, seconds))
            dealt[fault.__name__] += 1
    return dealt
