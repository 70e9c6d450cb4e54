"""Whatever is sent: no INTERNAL or UNKNOWN, no hang, and no table changed by a refusal."""

import asyncio
import base64
import json
import logging
from collections import Counter
from contextlib import aclosing, asynccontextmanager

import grpc
import pytest

from grandprix import v1 as pb
from grandprix_server.transport import http_port
from tests.server.api.generator import Generator
from tests.support.marks import on_the_web_port
from tests.support.operations import resigned_race
from tests.support.transports import METHODS, Failed, connect_failure, frame, path_of, response_type
from tests.support.user import failure_of, seat

WEB_METHODS = [name for name in METHODS if name != "Play"]


@pytest.fixture(autouse=True)
def no_library_complains(caplog):
    yield
    records = caplog.get_records("call")
    assert not [it.getMessage() for it in records if it.levelno >= logging.ERROR]


class Bench:
    """A node with tables in every phase, where nothing happens unless a call asks for it."""

    async def set_up(self, node, seed):
        self.node, self.make, self.outcomes = node, Generator(seed), Counter()
        node.server.tables.timekeeper.stop()
        players = await node.players(3)
        self.tokens = [player.token for player in players]
        await resigned_race(players[:2])
        await seat(players, unlisted=True)
        await players[1].CreateTable(options={"seats": 4})
        for table in (await players[1].ListTables(mine=True)).tables:
            self.make.learn(await players[1].view(table.table_id))
        node.server._director.stop()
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
        rows = await self.node.server.store.database.run(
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

    async def _play(self, data, headers):
        async def requests():
            yield data

        stream = self.node.transport.stream("Play", requests(), headers)
        responses = [pb.PlayResponse.FromString(response) async for response in stream]
        failures = [failure for response in responses for failure in response.failures]
        assert all(failure.reason != pb.ERROR_REASON_INTERNAL for failure in failures), data
        if failures and not any(response.acks for response in responses):
            refusal = Failed("REFUSED", failures[0].message)
            refusal.reason = pb.ErrorReason.Name(failures[0].reason).removeprefix("ERROR_REASON_")
            raise refusal


@pytest.fixture
async def bench(start_node, store, transport):
    return await Bench().set_up(await start_node(no_limits=True), f"{store} {transport}")


@pytest.mark.parametrize(
    "store, transport", [("sqlite", "grpc"), ("sqlite", "web"), ("postgres", "grpc")]
)
async def test_generated_and_mangled_requests(bench, transport):
    methods = WEB_METHODS if transport == "web" else list(METHODS)
    for round in range(50):
        for method in methods:
            data = bench.make.request(method).SerializeToString()
            await bench.call(method, bench.make.mangle(data) if round % 4 == 3 else data)
    # The requests get deep enough to mean something.
    assert len({method for method, outcome in bench.outcomes if outcome == "OK"}) >= 12
    assert all(bench.outcomes[method, "OK"] for method in methods if "Tournament" in method)
    assert len({outcome for _, outcome in bench.outcomes}) >= 10


@on_the_web_port
async def test_generated_json(bench):
    for method in [name for name in METHODS if not METHODS[name].server_streaming] * 50:
        body, headers = bench.make.json(method), bench.make.authorization(bench.tokens)
        headers["content-type"] = "application/json"
        async with bench.judging(method, body):
            json.loads(await bench.node.transport.call(method, body, headers))
    assert {"OK", "INVALID_FIELD", "TABLE_NOT_FOUND"} <= {it for _, it in bench.outcomes}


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


def failure_in(response):
    """Of a whole response in any of the web port's protocols; None if it succeeded."""
    kind, body = response.headers["content-type"], response.content
    if response.status_code != 200:
        return connect_failure(response.json())
    while kind.startswith("application/connect+") and body:
        if body[0] == 2 and (error := json.loads(body[5:]).get("error")):
            return connect_failure(error)
        body = body[5 + int.from_bytes(body[1:5]) :]
    if kind.startswith("application/grpc-web-text"):
        body = b"".join(base64.b64decode(body[at : at + 4]) for at in range(0, len(body), 4))
    if kind.startswith("application/grpc-web"):
        status = response.headers.get("grpc-status") or body.split(b"grpc-status: ")[-1].split()[0]
        code = next(code for code in grpc.StatusCode if code.value[0] == int(status))
        return Failed(code.name, "") if int(status) else None
    return None


@on_the_web_port
async def test_bad_framing_is_an_invalid_argument_and_changes_nothing(bench):
    good, before = pb.CreateTableRequest(request_id="a").SerializeToString(), await bench.logs()
    bodies = [b"", b"\0", b"{}", frame(good)[:-1], frame(good) + b"\0", frame(good) * 2]
    bodies += [frame(good, flags) for flags in (1, 2, 128, 255)] + [frame(good, length=2**32 - 1)]
    for method, kind in [
        ("CreateTable", "application/grpc-web"),
        ("CreateTable", "application/grpc-web+json"),
        ("WatchMyTables", "application/connect+proto"),
        ("WatchMyTables", "application/connect+json"),
    ]:
        headers = {"content-type": kind, "authorization": f"Bearer {bench.tokens[0]}"}
        for body in bodies:
            answer = await bench.node.transport.http.post(
                path_of(method), content=body, headers=headers
            )
            assert failure_in(answer).code == "INVALID_ARGUMENT" and b"frame" in answer.content
    assert await bench.logs() == before
    await bench.node.register()  # the same connection is still good


@on_the_web_port
async def test_generated_headers(bench):
    make = bench.make
    names = ["authorization", "x-forwarded-for", "origin", "host", "upgrade", "content-type"]
    names += ["content-encoding", "accept-encoding", "grpc-encoding", "grpc-timeout"]
    names += ["connect-timeout-ms", "connect-protocol-version", "connect-content-encoding"]
    values = [b"", b"\xff\xfe", "é".encode(), b"gzip", b"-1", b"0", b"9" * 10, b"9" * 3000, b"1H"]
    values += [b"application/grpc", b"application/grpc-web-text", b"text/plain", b",,,", b"[::"]
    kinds = ["json", "proto", "grpc-web", "GRPC-WEB; a=b", "connect+json", "connect+proto"]
    kinds += ["grpc-web-text"]
    codes = set()
    for _ in range(400):
        kind = make.choice(kinds)
        headers = {"content-type": f"application/{kind}"}
        headers |= {name: make.choice(values) for name in make.sample(names, 2)}
        answer = await bench.node.transport.http.request(
            make.choice(["POST"] * 9 + ["GET", "PUT"]),
            path_of(make.choice(["ListTables", "StreamEvents"])) + make.choice(["", "", "?%ff"]),
            content=b"" if kind in kinds[:2] else frame(b""),
            headers=headers,
        )
        failure = failure_in(answer)
        codes.add(failure and failure.code)
        assert not codes & {"INTERNAL", "UNKNOWN"}, (headers, answer.content)
    assert {None, "INVALID_ARGUMENT", "UNAUTHENTICATED", "UNIMPLEMENTED"} <= codes


@on_the_web_port
async def test_a_curl_user_is_told_what_is_wrong(node):
    post = node.transport.http.post
    assert "application/json" in (await post(path_of("ListTables"), data={"a": 1})).text
    assert "Play needs gRPC" in (await post(path_of("Play"), json={})).text
    [detail] = (await post(path_of("CreateTable"), json={})).json()["details"]
    assert detail["debug"] == {"reason": "TOKEN_REQUIRED", "domain": "grandprix"}
    assert b"TOKEN_REQUIRED" in base64.b64decode(detail["value"] + "==")


HEAD = f"POST {path_of('ListTables')} HTTP/1.1\r\nhost: a\r\ncontent-type: application/json\r\n"
WHOLE = f"{HEAD}content-length: 2\r\n\r\n{{}}"


async def until_closed(node, text, dribble=False):
    reader, writer = await asyncio.open_connection(*node.settings.web)
    writer.write(text.encode("latin-1"))
    reading = asyncio.ensure_future(reader.read())
    while not (await asyncio.wait([reading], timeout=0.05))[0]:
        writer.write(b"x" * dribble)
    writer.close()
    return b"" if reading.exception() else reading.result()


@on_the_web_port
async def test_broken_http_is_turned_away(node):
    chunked = "transfer-encoding: chunked\r\n\r\nnot a chunk\r\n"
    for text in [
        "\x16\x03\x01\x02\0\r\n\r\n",
        "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
        f"{HEAD}content-length: -1\r\n\r\n",
        f"{HEAD}{chunked}",
        f"POST /nowhere HTTP/1.1\r\nhost: a\r\n{chunked}",
    ]:
        assert (await until_closed(node, text)).startswith((b"HTTP/1.0 4", b"HTTP/1.1 4"))
    await node.register()


@on_the_web_port
async def test_idle_and_slow_connections_are_closed_but_not_a_quiet_stream(start_node, monkeypatch):
    node = await start_node()
    ann = await node.register()
    table_id = (await ann.CreateTable()).view.table_id
    async with aclosing(ann.StreamEvents(table_id=table_id)) as stream:
        await anext(stream)
        monkeypatch.setattr(http_port, "_PATIENCE_SECONDS", 0.3)
        unfinished = f"{HEAD}content-length: 100000\r\n\r\n"
        async with asyncio.timeout(60):  # under the real patience
            await asyncio.gather(
                until_closed(node, ""),
                until_closed(node, WHOLE),
                until_closed(node, HEAD, dribble=True),
                until_closed(node, unfinished, dribble=True),
                until_closed(node, WHOLE + unfinished),
                until_closed(node, unfinished.replace("ListTables", "Nothing"), dribble=True),
            )
        monkeypatch.undo()
        await ann.via(node.connect()).CancelTable(table_id=table_id)
        assert (await anext(stream)).update.view.closed
