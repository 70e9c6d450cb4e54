"""Many tables on one Play stream."""

import asyncio
from collections import Counter, defaultdict

import grpc
import pytest
from grpc import StatusCode

import grandprix
from grandprix import AsyncClient, channel
from grandprix import v1 as pb
from tests.support.proxy import Proxy
from tests.support.scripted import scripted_server, update

QUICK = {"distance_km": 500, "bots": [pb.BOT_LEVEL_BEGINNER]}


async def test_races_go_on_through_lost_replies_and_cuts(shared_server):
    async with Proxy(shared_server.grpc) as proxy, AsyncClient(proxy.address) as client:
        await client.register("Ann")
        racing = {(await client.create_table(**QUICK, seed=str(n))).table_id for n in range(8)}
        seqs, sent, acked = defaultdict(list), Counter(), Counter()
        async with client.play() as session:
            for table_id in racing:
                session.watch(table_id)
            async for response in session:
                assert not response.failures
                acked.update((ack.table_id, ack.decision) for ack in response.acks)
                for news in response.updates:
                    seqs[news.table_id] += [event.seq for event in news.events]
                    decision = news.view.decision
                    if decision.legal_moves and (news.table_id, decision.number) not in sent:
                        sent[news.table_id, decision.number] = 1
                        session.move(news.table_id, decision.number, decision.legal_moves[0])
                        if len(sent) % 25 == 0:
                            proxy.lose_replies()
                            asyncio.get_running_loop().call_later(0.03, proxy.cut)
                    if news.view.HasField("result"):
                        racing.discard(news.table_id)
                if not racing and len(acked) == len(sent):
                    break
    assert proxy.connections > 2
    assert acked == sent
    assert all(each == list(range(1, len(each) + 1)) for each in seqs.values())


async def test_a_failure_leaves_the_stream_open_and_leaving_settles_the_moves(shared_server):
    async with AsyncClient(shared_server.grpc) as client:
        await client.register("Ann")
        view = await anext(client.turns((await client.create_table(**QUICK)).table_id))
        async with client.play() as session:
            session.watch("nowhere")
            assert (await anext(session)).failures[0].reason == pb.ERROR_REASON_TABLE_NOT_FOUND
            session.move(view.table_id, view.decision.number, pb.Move(action=pb.ACTION_ACCEPT))
            assert (await anext(session)).failures[0].reason == pb.ERROR_REASON_WRONG_ACTION
            session.move(view.table_id, view.decision.number, view.decision.legal_moves[0])
        assert (await client.get_table(view.table_id)).seq > view.seq


@pytest.mark.parametrize("refusals_lost", [0, 2])
async def test_a_wrong_token_is_raised(shared_server, monkeypatch, refusals_lost):
    lost = [grandprix.Unavailable("Internal error from Core", grpc.StatusCode.INTERNAL)]
    lost, error_of_call = lost * refusals_lost, channel.error_of_call
    monkeypatch.setattr(channel, "error_of_call", lambda it: (lost or [error_of_call(it)]).pop())
    async with AsyncClient(shared_server.grpc, token="nobody") as client, client.play() as session:
        session.watch("t")
        with pytest.raises(grandprix.Unauthenticated):
            await anext(session)


async def test_what_is_ready_goes_together_and_passing_failures_are_retried():
    requests = []

    async def play(incoming, context):
        async for request in incoming:
            requests.append(request)
            if len(requests) == 1:
                down = pb.Failure(table_id="t", decision=7, code=StatusCode.UNAVAILABLE.value[0])
                busy = pb.Failure(table_id="t", code=StatusCode.RESOURCE_EXHAUSTED.value[0])
                busy.retry_after.FromMilliseconds(1)
                yield pb.PlayResponse(failures=[down, busy])
                yield pb.PlayResponse(heartbeat=True)
                continue
            acks = [pb.Ack(table_id="t", decision=each.decision) for each in request.moves]
            yield pb.PlayResponse(acks=acks, updates=[update(0, 1) for _ in request.watches])

    async with scripted_server(Play=play) as address, AsyncClient(address) as client:
        session, seen = client.play(), pb.PlayResponse()
        session.watch("t")
        session.move("t", 7, pb.Move(card=pb.CARD_GO))
        session.move("t", 7, pb.Move(card=pb.CARD_KM_25))
        while not (seen.acks and seen.updates):
            seen.MergeFrom(await anext(session))
        session.close()
    assert len(requests[0].watches) == len(requests[0].moves) == 1
    assert [each.move.card for r in requests for each in r.moves] == [pb.CARD_GO] * 2
    assert seen == pb.PlayResponse(acks=[pb.Ack(table_id="t", decision=7)], updates=[update(0, 1)])


async def test_updates_for_a_replaced_cursor_neither_skip_nor_repeat():
    async def play(incoming, context):
        async for _ in incoming:
            for late in (update(5, 6), update(0, 1), update(2, 4), update(2, 6)):
                yield pb.PlayResponse(updates=[late])

    async with scripted_server(Play=play) as address, AsyncClient(address) as client:
        session = client.play()
        session.watch("t", after_seq=2)
        updates = [(await anext(session)).updates[0] for _ in range(2)]
        session.close()
    assert [[event.seq for event in each.events] for each in updates] == [[3, 4], [5, 6]]


@pytest.mark.parametrize("trouble", ["hangs", "has lost its store"])
async def test_a_move_goes_to_the_next_address_if_a_node(trouble):
    async def troubled(incoming, context):
        yield pb.PlayResponse(updates=[update(0, 1)])
        async for request in incoming:
            if request.moves and trouble != "hangs":
                down = pb.Failure(table_id="t", decision=1, code=StatusCode.UNAVAILABLE.value[0])
                yield pb.PlayResponse(failures=[down])

    async def sound(incoming, context):
        async for request in incoming:
            if request.moves and request.watches[0].after_seq == 1:
                yield pb.PlayResponse(acks=[pb.Ack(table_id="t", decision=1)])

    async with (
        scripted_server(Play=troubled) as one,
        scripted_server(Play=sound) as two,
        AsyncClient([one, two], timeout=1) as client,
        client.play() as session,
    ):
        session.watch("t")
        await anext(session)
        reading = asyncio.ensure_future(anext(session))
        await asyncio.sleep(0)
        session.move("t", 1, pb.Move())
        assert (await reading).acks[0].decision == 1


async def test_a_read_that_is_cancelled_loses_nothing(shared_server):
    async with AsyncClient(shared_server.grpc) as client, client.play() as session:
        await client.register("Ann")
        table = await client.create_table()
        session.watch(table.table_id)
        await anext(session)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(session), 0.01)
        await client.cancel_table(table.table_id)
        (news,) = (await anext(session)).updates
        assert [event.seq for event in news.events] == [table.seq + 1]
