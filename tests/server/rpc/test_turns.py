"""Heavy work takes turns and is charged by its cost. How fast moves stay is a benchmark."""

import asyncio
import time
from contextlib import aclosing

import pytest

from grandprix import v1 as pb
from grandprix_server.players.sessions import Sessions
from grandprix_server.rpc import limits
from grandprix_server.rpc.cpu import CpuShares
from grandprix_server.rpc.methods import Cost
from tests.support.game import Game, asking
from tests.support.marks import on_both_ports, on_the_web_port
from tests.support.raw import connect_from, socket_frame, upgrade
from tests.support.user import refused
from tests.support.waiting import eventually

HOURS = 10_000


def burn(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass


class Debts:
    """Puts a caller so deep in debt that their work of one kind waits until it is let off."""

    def __init__(self, node, user):
        self.turns, self.id = node.server.limits.cpu, user.id

    def run_up(self, *costs):
        for cost in costs:
            self.turns.account(self.id, cost).debt = HOURS

    async def queued(self, cost, call):
        before, task = self.turns.waiting(self.id, cost), asyncio.ensure_future(call)
        await eventually(lambda: self.turns.waiting(self.id, cost) > before or task.done())
        assert not task.done()
        return task

    def let_off(self, cost):
        self.turns.account(self.id, cost).debt = 0


async def first_of(stream):
    async with aclosing(stream):
        return await anext(stream)


async def watching(table_id):
    yield pb.PlayRequest(watches=[{"table_id": table_id}])


async def test_a_turn_is_charged_its_own_time_and_not_that_of_others():
    turn = await CpuShares().take("ann", "home", Cost.READ)

    async def work():
        burn(0.005)
        asyncio.get_running_loop().call_soon(burn, 0.2)
        await asyncio.sleep(0)
        burn(0.005)
        return "done"

    assert await turn.timing(work()) == "done"
    assert 0.01 <= turn._used < 0.2


async def test_debts_are_paid_off_slowly_only_while_somebody_else_is_moving():
    turns = CpuShares()
    turns.note_move("ann", "home")
    assert turns._share("ann", Cost.READ) == 1 and turns._share("bob", Cost.READ) < 0.2
    turns.note_move("bob", "home")
    turns.note_move("bob", "home")
    assert turns._share("ann", Cost.READ) == turns._share("bob", Cost.READ) < 0.2


each_kind_of_wait = pytest.mark.parametrize(
    "cost, read",
    [
        (Cost.READ, lambda user, table_id: user.ListTables()),
        (Cost.READ, lambda user, table_id: user.ListPlayers()),
        (Cost.READ, lambda user, table_id: first_of(user.WatchMyTables())),
        (Cost.FOLLOW, lambda user, table_id: user.ListEvents(table_id=table_id)),
        (Cost.FOLLOW, lambda user, table_id: first_of(user.StreamEvents(table_id=table_id))),
        (Cost.FOLLOW, lambda user, table_id: first_of(user.Play(watching(table_id)))),
        (Cost.CALL, lambda user, table_id: first_of(user.Play(watching(table_id)))),
        (Cost.CALL, lambda user, table_id: user.GetPlayer()),
    ],
)


@each_kind_of_wait
async def test_a_debtor_waits_while_their_moves_and_everybody_else_go_on(node, cost, read):
    game = await Game.start(node)
    mover, view = await game.turn()
    debts = Debts(node, mover)
    debts.run_up(cost)
    waiting = await debts.queued(cost, read(mover, game.id))
    assert await mover.answer(view) > view.seq
    assert await read(await node.register(), game.id)
    assert not waiting.done()
    debts.let_off(cost)
    assert await waiting


@each_kind_of_wait
async def test_a_call_is_refused_if_its_token_ended_while_it_waited(node, cost, read):
    game = await Game.start(node)
    thief, _ = await game.turn()
    debts = Debts(node, thief)
    debts.run_up(cost)
    waiting = await debts.queued(cost, read(thief, game.id))
    await node.server.store.write(lambda sql: sql.run("DELETE FROM tokens"))
    await node.server.part(Sessions).forget({thief.id})  # as a revocation does, without a turn
    debts.let_off(cost)
    with refused("TOKEN_INVALID"):
        await waiting


@on_the_web_port
async def test_the_first_of_a_crowd_of_streams_does_not_wait_for_the_last(node):
    game, players = await Game.start(node), await node.players(280)
    watch = pb.PlayRequest(watches=[{"table_id": game.id}]).SerializeToString()
    crowd = [await connect_from("127.0.0.1", node.settings.web) for _ in players]
    for player, (reader, writer) in zip(players, crowd, strict=True):
        writer.write(upgrade("proto", f"authorization: Bearer {player.token}\r\n"))
        await reader.readuntil(b"\r\n\r\n")
    for _, writer in crowd:  # the server shares this event loop, so they arrive together
        writer.write(socket_frame(0x82, watch))
    await crowd[0][0].readexactly(1)
    assert len(node.server.streams.open) < len(crowd)
    await eventually(lambda: len(node.tables.loaded[game.id].watchers) == len(crowd))
    for _, writer in crowd:
        writer.close()


async def test_a_move_waits_for_a_turn_to_load_its_table_which_is_free_in_a_race(node):
    game = await Game.start(node)
    mover, view = await game.turn()
    await node.stop()
    await node.start()
    mover = mover.via(node.transport)
    debts, turns = Debts(node, mover), []
    debts.run_up(Cost.MOVE)
    take = debts.turns.take

    async def recording(*arguments):
        turns.append(await take(*arguments))
        return turns[-1]

    debts.turns.take = recording
    waiting = await debts.queued(Cost.MOVE, mover.SubmitMove(**asking(view)))
    debts.let_off(Cost.MOVE)
    assert (await waiting).seq > view.seq
    assert [turn._used for turn in turns] == [0]


async def test_a_flood_of_moves_waits_for_others_but_not_past_its_deadline(time_stands_still, node):
    game, other = await Game.start(node, move_timer={"seconds": 3600}), await Game.start(node)
    mover, view = await game.turn()
    debts = Debts(node, mover)
    debts.run_up(Cost.MOVE)
    assert await mover.answer(view) > view.seq  # nobody else has moved

    await other.step()
    mover, view = await game.turn()
    debts = Debts(node, mover)
    debts.run_up(Cost.MOVE)
    waiting = await debts.queued(Cost.MOVE, mover.answer(view))
    await other.step()
    node.clock.skip(3599.5)
    seq = await mover.answer(view)
    debts.let_off(Cost.MOVE)
    assert await waiting == seq > view.seq


async def test_only_so_many_calls_wait_and_one_that_gives_up_leaves_the_queue(start_node, clock):
    node = await start_node(calls_per_player=1)
    ann = await node.register()
    debts = Debts(node, ann)
    debts.run_up(Cost.READ)
    waiting = [await debts.queued(Cost.READ, ann.ListTables()) for _ in range(10)]
    clock.skip(10)
    with refused("LIMIT_EXCEEDED") as caught:
        await ann.ListTables()
    assert "waiting" in caught.value.message
    waiting.pop(0).cancel()
    await eventually(lambda: debts.turns.waiting(ann.id, Cost.READ) == 9)
    debts.let_off(Cost.READ)
    assert len(await asyncio.gather(*waiting)) == 9


@on_both_ports
async def test_large_responses_use_up_reads_but_never_moves(
    time_stands_still, start_node, clock, monkeypatch
):
    node = await start_node(calls_per_player=2)
    game = await Game.start(node)
    mover, view = await game.turn()
    monkeypatch.setattr(limits, "_BYTES_PER_CALL", 4)
    size = (await mover.ListTables()).ByteSize()
    monkeypatch.setattr(limits, "_BYTES_PER_CALL", 16 * 1024)
    with refused("LIMIT_EXCEEDED") as caught:
        await mover.ListTables()
    assert caught.value.retry_after == pytest.approx((size / 4 + 1) / 2 - 10, abs=0.002)
    await mover.answer(view)
    clock.skip(caught.value.retry_after)
    assert (await mover.ListTables()).tables


async def test_a_large_request_costs_many_calls_and_a_long_list_is_refused(start_node):
    ann = await (await start_node(calls_per_player=1)).register()
    with refused("INVALID_FIELD") as caught:
        await ann.ListTables(phases=[pb.PHASE_WAITING] * 250_000)
    assert caught.value.message == "phases may have at most 1000 values"
    with refused("LIMIT_EXCEEDED"):
        await ann.GetPlayer()
