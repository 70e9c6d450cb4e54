"""Whatever is sent: no INTERNAL or UNKNOWN, no hang, and no table changed by a refusal."""

import asyncio
import json
from collections import Counter
from contextlib import aclosing, asynccontextmanager

import pytest
import websockets

from grandprix import v1 as pb
from grandprix_server.tournaments.director import Director
from tests.server.rpc.generator import Generator
from tests.support.accounts import ADMIN_KEY, Signer, operator_at
from tests.support.marks import each_port_and_store, on_the_web_port
from tests.support.operations import resigned_race
from tests.support.receiver import PushBrowser
from tests.support.transports import METHODS, Failed, connect, path_of, response_type
from tests.support.user import failure_of, seat

# These can end a token's life or a table's, so they are tried apart from the rest.
ACCOUNT_METHODS = [
    name
    for name, method in METHODS.items()
    if method.containing_service.name == "AdminService"
    or name in ("SignIn", "DeletePlayer", "CreateToken", "RevokeToken", "RedeemDeviceCode")
]
OTHER_METHODS = [name for name in METHODS if name not in ACCOUNT_METHODS]
# Chance doesn't find a legal move or a turn that is due, so these end at the table's refusal.
OF_A_MOMENT = {"SubmitMove": "WRONG_PHASE", "Play": "WRONG_PHASE", "ClaimTimeout": "NOT_CLAIMABLE"}
OF_A_MOMENT["ResetRating"] = "NOT_ADMITTED"  # it is for bots
WEB_METHODS = [name for name in METHODS if name != "Play"]


pytestmark = pytest.mark.usefixtures("no_library_complains")


class Bench:
    """A node with tables in every phase, where nothing happens unless a call asks for it."""

    async def set_up(self, node, seed, receiver):
        self.node, self.make, self.outcomes = node, Generator(seed), Counter()
        self.make.known |= {key: [it] for key, it in PushBrowser(receiver).subscription.items()}
        self.make.known |= {"url": [receiver.origin], "webhook_id": []}
        node.tables.timekeeper.stop()
        players = await node.players(3)
        self.tokens = [player.token for player in players]
        await resigned_race(players[:2])
        await seat(players, unlisted=True)
        await players[1].CreateTable(options={"seats": 4})
        for table in (await players[1].ListTables(mine=True)).tables:
            self.make.learn(await players[1].view(table.table_id))
        node.server.part(Director).stop()
        for organizer in players:
            created = await organizer.CreateTournament(options={"name": "Cup"})
            self.make.learn(created)
            for player in players:
                await player.JoinTournament(tournament_id=created.tournament.tournament_id)
        for listing in ("ListTables", "ListPlayers", "ListLeaderboard"):
            self.make.learn(await getattr(players[0], listing)(page_size=1))
        return self

    async def logs(self):
        """A seat from FindMatch lapses by itself, so count only those tables, not their rows."""
        rows = await self.node.server.database.run(
            "SELECT (SELECT count(*) FROM tables), count(*) "
            "FROM log JOIN tables USING (table_id) WHERE pool IS NULL"
        )
        return tuple(rows[0])

    @asynccontextmanager
    async def judging(self, method, sent):
        before = await self.logs()
        try:
            async with asyncio.timeout(90):
                yield
            self.outcomes[method, "OK"] += 1
        except Failed as failure:
            about = f"{method} {sent[:300]!r}: {failure}"
            assert failure.code not in ("INTERNAL", "UNKNOWN", "UNAVAILABLE"), about
            assert failure.reason and failure.message, about
            assert await self.logs() == before, about
            self.outcomes[method, failure.reason] += 1

    async def call(self, method, data):
        transport, headers = self.node.transport, self.make.authorization(self.tokens)
        async with self.judging(method, data):
            if method == "Play":
                await self._play(data, headers)
            elif METHODS[method].server_streaming:
                async with aclosing(transport.stream(method, data, headers)) as stream:
                    await anext(stream)
            else:
                answer = response_type(method).FromString(
                    await transport.call(method, data, headers)
                )
                if self.make.random() < 0.1:
                    self.make.learn(answer)

    async def reach(self, method):
        """With tamer requests, until one gets all the way through."""
        for _ in range(300):
            if self.outcomes[method, OF_A_MOMENT.get(method, "OK")]:
                return
            await self.call(method, self.make.request(method, wild=0).SerializeToString())
        pytest.fail(f"no generated request of {method} succeeds")

    async def _play(self, data, headers):
        """Sent with the call: grpcio reports a write that a refusal overtakes as INTERNAL."""
        stream = self.node.transport.stream("Play", data, headers)
        responses = [pb.PlayResponse.FromString(response) async for response in stream]
        failures = [failure for response in responses for failure in response.failures]
        assert all(failure.reason != pb.ERROR_REASON_INTERNAL for failure in failures), data
        if failures and not any(response.acks for response in responses):
            refusal = Failed("REFUSED", failures[0].message)
            refusal.reason = pb.ErrorReason.Name(failures[0].reason).removeprefix("ERROR_REASON_")
            raise refusal


@pytest.fixture
async def bench(start_node, store, transport, receiver):
    node = await start_node(no_limits=True, push_service=(receiver.origin,))
    return await Bench().set_up(node, f"{store} {transport}", receiver)


@pytest.mark.parametrize(
    "store, transport", [("sqlite", "grpc"), ("sqlite", "web"), ("postgres", "grpc")]
)
async def test_generated_and_mangled_requests(bench, transport):
    methods = [name for name in OTHER_METHODS if transport != "web" or name in WEB_METHODS]
    for method in sorted(methods, key=lambda name: name.startswith(("Leave", "Cancel"))):
        await bench.reach(method)
    for round in range(24):
        for method in methods:
            data = bench.make.request(method).SerializeToString()
            await bench.call(method, bench.make.mangle(data) if round % 4 == 3 else data)
    assert len({outcome for _, outcome in bench.outcomes}) >= 10


@each_port_and_store
async def test_generated_requests_about_accounts(start_node, store, transport, tmp_path, receiver):
    signer = Signer()
    settings = signer.publish(tmp_path) | {"admin_key": ADMIN_KEY, "admin_key_guesses": 1000}
    node = await start_node(no_limits=True, **settings)
    bench = await Bench().set_up(node, f"{store} {transport}", receiver)
    bench.make.known["id_token"] = [signer.sign("ann"), signer.sign("bob")]
    for round in range(12):
        for index, method in enumerate(
            sorted(ACCOUNT_METHODS, key=lambda it: it == "DeletePlayer")
        ):
            if not (round and index):  # at first, no call spoils the next
                fresh = await node.register()
                bench.make.known["player_id"].append(fresh.id)
                bench.make.learn(await fresh.ListTokens())
            if method.endswith("Webhook") and not round:
                path = f"{receiver.origin}/{method}"
                bench.make.learn(await operator_at(node).CreateWebhook(url=path))
            if method == "ResolveReport" and not round:
                await (await node.register()).ReportPlayer(player_id=fresh.id)
                [report, *_] = (await operator_at(node).ListReports()).reports
                bench.make.known["report_id"] = [report.report_id]
            is_admin = METHODS[method].containing_service.name == "AdminService"
            bench.tokens = [ADMIN_KEY if is_admin else fresh.token]
            if method == "VoidRaces" and not round:  # it takes just one of its two ids
                await operator_at(node).VoidRaces(player_id=fresh.id)
            elif not round and method != "RedeemDeviceCode":  # chance finds no code
                await bench.reach(method)
            data = bench.make.request(method).SerializeToString()
            await bench.call(method, bench.make.mangle(data) if round % 4 == 3 else data)


@on_the_web_port
async def test_generated_json(bench):
    for method in [name for name in OTHER_METHODS if not METHODS[name].server_streaming] * 25:
        body, headers = bench.make.json(method), bench.make.authorization(bench.tokens)
        headers["content-type"] = "application/json"
        async with bench.judging(method, body):
            json.loads(await bench.node.transport.call(method, body, headers))
    assert {"OK", "INVALID_FIELD", "TABLE_NOT_FOUND"} <= {it for _, it in bench.outcomes}


@pytest.mark.parametrize("transport", ["socket", "json-socket"])
async def test_generated_and_mangled_frames(bench, transport):
    make, line = bench.make, bench.node.transport
    # A socket has no half-close. Answers come in order, so this one's is the last.
    last = pb.PlayRequest(watches=[{"table_id": "the last"}]).SerializeToString()
    for round in range(200):
        request = make.request("Play")
        if round % 10:  # or few would get past the gate
            request.ClearField("token")
        data = request.SerializeToString()
        if transport == "json-socket":
            data = make.json("Play").decode(errors="replace") if round % 2 else line.write(data)
        elif round % 4 == 3:
            data = make.mangle(data)
        headers = {"authorization": f"Bearer {make.choice(bench.tokens)}"} if round % 5 else {}
        async with connect(line.url, line.subprotocol, additional_headers=headers) as socket:
            try:
                await socket.send(data)
                await socket.send(line.write(last))
                failed = []
                while "the last" not in [it.table_id for it in failed]:
                    failed += pb.PlayResponse.FromString(line.read(await socket.recv())).failures
                bench.outcomes.update(pb.ErrorReason.Name(it.reason) for it in failed)
            except websockets.ConnectionClosed as closed:
                assert closed.rcvd.code in (4003, 4016), data
                bench.outcomes[closed.rcvd.reason] += 1
    assert "ERROR_REASON_INTERNAL" not in bench.outcomes
    assert {"INVALID_FIELD", "ERROR_REASON_TOKEN_REQUIRED"} < bench.outcomes.keys()


async def test_a_request_too_large_for_grpc_itself_changes_nothing(bench):
    headers, before = {"authorization": f"Bearer {bench.tokens[0]}"}, await bench.logs()
    data = pb.CreateTableRequest(request_id="x" * 5_000_000).SerializeToString()
    failure = await failure_of(bench.node.transport.call("CreateTable", data, headers))
    assert failure.code == "RESOURCE_EXHAUSTED"
    await bench.node.register()  # commits after anything that the call set going
    assert await bench.logs() == before


async def test_a_call_with_no_message_at_all_is_refused(bench):
    headers, before = [("authorization", f"Bearer {bench.tokens[0]}")], await bench.logs()
    for method in ("CreateTable", "WatchMyTables"):
        call = bench.node.transport.channel.stream_stream(path_of(method))
        assert (await call([], metadata=headers, timeout=20).code()).name == "INVALID_ARGUMENT"
    assert await bench.logs() == before
