"""What the client repeats, and what it doesn't."""

import asyncio

import pytest
from grpc import StatusCode

import grandprix
from grandprix import AsyncClient, connection
from grandprix import v1 as pb
from grandprix.channel import Channel
from grandprix.errors import unavailable
from tests.support.addresses import dead_address, hung_address
from tests.support.proxy import Proxy
from tests.support.scripted import refuse, scripted_server, update


def failing(times, *refusal):
    async def create_table(request, context):
        create_table.requests.append(request)
        if len(create_table.requests) <= times:
            await refuse(context, *refusal)
        return pb.CreateTableResponse(view=pb.View(table_id="t"))

    create_table.requests = []
    return create_table


@pytest.mark.parametrize(
    "refusal",
    [
        (StatusCode.UNAVAILABLE, "STORE_UNAVAILABLE"),
        (StatusCode.INTERNAL, "INTERNAL"),
        (StatusCode.RESOURCE_EXHAUSTED, "LIMIT_EXCEEDED", 0.01),
    ],
)
async def test_an_unsettled_call_is_repeated_under_one_request_id(refusal):
    handler = failing(2, *refusal)
    async with scripted_server(CreateTable=handler) as address, AsyncClient(address) as client:
        await client.create_table()
        await client.create_table()
    first, second, third, other = (request.request_id for request in handler.requests)
    assert "" != first == second == third != other


@pytest.mark.parametrize(
    ("refusal", "kind", "tries"),
    [
        ((StatusCode.FAILED_PRECONDITION, "A_NEWER_REASON"), grandprix.Refused, 1),
        ((StatusCode.RESOURCE_EXHAUSTED, "LIMIT_EXCEEDED"), grandprix.LimitExceeded, 1),
        ((StatusCode.RESOURCE_EXHAUSTED, "LIMIT_EXCEEDED", 3600), grandprix.LimitExceeded, 1),
        ((StatusCode.INTERNAL, "INTERNAL"), grandprix.GrandPrixError, 3),
    ],
)
async def test_what_waiting_will_not_mend_is_raised(refusal, kind, tries):
    handler = failing(99, *refusal)
    async with scripted_server(CreateTable=handler) as address, AsyncClient(address) as client:
        with pytest.raises(kind) as raised:
            await client.create_table()
    assert len(handler.requests) == tries
    assert (raised.value.reason, raised.value.retry_after) == (*refusal, None)[1:3]


def test_pauses_grow_to_a_cap_with_jitter_and_honour_the_server():
    link = connection.Connection("127.0.0.1:1", False, None, timeout=5, patience=600)
    link.reached = True
    retries = connection.Retries(link)
    pauses = [retries.pause_after(unavailable("down")) for _ in range(50)]
    assert pauses[0] <= 0.1 < 0.75 <= min(pauses[5:]) < max(pauses) <= 1.5
    assert 30 < retries.pause_after(grandprix.LimitExceeded("slow down", retry_after=30)) <= 31.5


async def test_with_no_server_it_says_how_to_start_one():
    with dead_address() as one, dead_address() as two:
        async with AsyncClient([one, two]) as client:
            with pytest.raises(grandprix.Unavailable, match=f"{one} or {two}.*`grandprix-server`"):
                await client.register("Ann")


async def test_it_gives_up_when_its_patience_runs_out():
    async with scripted_server(CreateTable=failing(0)) as address:
        client = AsyncClient(address, patience=0.2)
        await client.create_table()
    async with client:
        with pytest.raises(grandprix.Unavailable, match="has not come back"):
            await client.create_table()
        assert client.reconnecting


async def test_it_moves_on_from_an_address_that_is_dead_hung_or_stopping(shared_server):
    stopping = failing(99, StatusCode.UNAVAILABLE, "SHUTTING_DOWN")
    with dead_address() as dead, hung_address() as hung:
        async with (
            scripted_server(CreateTable=stopping) as leaving,
            AsyncClient(shared_server.grpc) as ann,
        ):
            await ann.register("Ann")
            addresses = [dead, leaving, hung, shared_server.grpc]
            async with AsyncClient(addresses, token=ann.token, timeout=1) as client:
                assert (await client.create_table()).seats[0].name == "Ann"
    assert stopping.requests


async def test_a_lost_reply_makes_one_table(shared_server):
    async with Proxy(shared_server.grpc) as proxy, AsyncClient(shared_server.grpc) as direct:
        await direct.register("Ann")
        async with AsyncClient(proxy.address, token=direct.token) as client:
            await client.get_player()
            proxy.lose_replies()
            creation = asyncio.create_task(client.create_table())
            async for listing in direct.watch_my_tables():
                if listing.tables:
                    break
            proxy.cut()
            table = await creation
        assert [each.table_id async for each in direct.list_tables(mine=True)] == [table.table_id]


async def test_a_deletion_whose_reply_is_lost_returns(shared_server, monkeypatch):
    outcome = Channel.outcome

    async def losing(channel, call):
        if isinstance(response := await outcome(channel, call), pb.DeletePlayerResponse):
            raise unavailable("lost")
        return response

    monkeypatch.setattr(Channel, "outcome", losing)
    async with AsyncClient(shared_server.grpc) as client:
        ann = await client.register("Ann")
        await client.delete_player()
        assert client.token == ""
        assert (await client.get_player(ann.player_id)).deleted


@pytest.mark.parametrize("members_only", [False, True])
async def test_a_token_revoked_on_the_way_is_not_taken_for_a_deletion(members_only):
    async def get_player(request, context):
        if request.player_id and members_only:
            await refuse(context, StatusCode.UNAUTHENTICATED, "TOKEN_REQUIRED")
        return pb.GetPlayerResponse(player=pb.Player(player_id="p"))

    async def delete_player(request, context):
        await refuse(context, StatusCode.UNAUTHENTICATED, "TOKEN_INVALID")

    async with (
        scripted_server(GetPlayer=get_player, DeletePlayer=delete_player) as address,
        AsyncClient(address, token="gp_a") as client,
    ):
        with pytest.raises(grandprix.Unauthenticated, match="TOKEN_INVALID"):
            await client.delete_player()
        assert client.token == "gp_a"


async def test_a_suspended_player_can_still_be_deleted():
    async def get_player(request, context):
        await refuse(context, StatusCode.PERMISSION_DENIED, "PLAYER_SUSPENDED")

    async def delete_player(request, context):
        return pb.DeletePlayerResponse()

    async with (
        scripted_server(GetPlayer=get_player, DeletePlayer=delete_player) as address,
        AsyncClient(address, token="gp_a") as client,
    ):
        await client.delete_player()
        assert client.token == ""


async def test_a_stream_gives_each_event_once_however_often_it_is_cut(shared_server):
    async with Proxy(shared_server.grpc) as proxy, AsyncClient(proxy.address) as client:
        await client.register("Ann")
        table = await client.create_table(distance_km=500, bots=[pb.BOT_LEVEL_BEGINNER], seed="cut")
        seqs, answered = [], 0
        async for news in client.stream_events(table.table_id):
            seqs += [event.seq for event in news.events]
            decision = news.view.decision
            if decision.legal_moves and decision.number > answered:
                if proxy.connections < 6:
                    proxy.cut()
                answered = decision.number
                await client.submit_move(table.table_id, answered, decision.legal_moves[0])
            elif news.view.HasField("result"):
                await client.answer_rematch(table.table_id, accept=False)
    assert proxy.connections >= 6
    assert seqs == list(range(1, news.seq + 1))


async def test_a_silent_stream_is_resumed_past_events_of_unknown_kinds(monkeypatch):
    monkeypatch.setattr(connection, "HEARTBEAT", 0)

    async def stream_events(request, context):
        if request.after_seq == 0:
            first = update(0, 3)
            first.events[2].ClearField("kind")
            first.events[2].MergeFromString(b"\xe2\x12\x00")  # an empty message in field 300
            yield pb.StreamEventsResponse(update=first)
            yield pb.StreamEventsResponse(update=pb.Update(table_id="t", seq=3))  # a heartbeat
            await asyncio.Future()
        yield pb.StreamEventsResponse(update=update(request.after_seq, 5, closed=True))

    async with scripted_server(StreamEvents=stream_events) as address:
        client = AsyncClient(address, timeout=0.5)
        client._connection.reached = True  # so that a slow start is no failure
        updates = [[event.seq for event in each.events] async for each in client.stream_events("t")]
        await client.close()
    assert updates == [[1, 2], [4, 5]]


async def test_turns_offers_a_decision_until_it_is_answered():
    async def stream_events(request, context):
        for seq, number in enumerate([1, 1, 1, 3]):
            decision = pb.Decision(number=number, legal_moves=[pb.Move()])
            yield pb.StreamEventsResponse(update=update(seq, seq + 1, decision=decision))
        yield pb.StreamEventsResponse(update=update(4, 5, result=pb.Result()))

    async def submit_move(request, context):
        return pb.SubmitMoveResponse()

    offered = []
    methods = {"StreamEvents": stream_events, "SubmitMove": submit_move}
    async with scripted_server(**methods) as address, AsyncClient(address) as client:
        async for view in client.turns("t"):
            offered.append(view.seq)
            if view.seq > 1:
                await client.submit_move("t", view.decision.number, pb.Move())
    assert offered == [1, 2, 4]


async def test_cancelling_or_closing_ends_a_call():
    arrived = asyncio.Queue()

    async def get_player(request, context):
        arrived.put_nowait(request)
        await asyncio.Future()

    async with scripted_server(GetPlayer=get_player) as address:
        client = AsyncClient(address, timeout=60)
        cancelled, closed = (asyncio.create_task(client.get_player()) for _ in range(2))
        await arrived.get(), await arrived.get()
        cancelled.cancel()
        with pytest.raises(asyncio.CancelledError):
            await cancelled
        await client.close()
        with pytest.raises(RuntimeError, match="closed"):
            await closed
