"""What each port adds to the operations: health and reflection; JSON, gRPC-Web and CORS."""

import base64
import json
import struct

import httpx
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from grandprix import v1 as pb
from tests.support.game import Game, deck_dealing, stack
from tests.support.marks import on_the_web_port
from tests.support.transports import METHODS, frame, path_of

SERVICES = {method.containing_service.full_name for method in METHODS.values()}


async def test_health(node):
    health = health_pb2_grpc.HealthStub(node.transport.channel)
    for service in ("", *SERVICES):
        answer = await health.Check(health_pb2.HealthCheckRequest(service=service))
        assert answer.status == answer.SERVING


async def test_reflection_describes_every_method_without_the_proto_files(node):
    stub = reflection_pb2_grpc.ServerReflectionStub(node.transport.channel)
    call, pool = stub.ServerReflectionInfo(), descriptor_pool.DescriptorPool()

    async def ask(**request):
        await call.write(reflection_pb2.ServerReflectionRequest(**request))
        return await call.read()

    async def load(**request):
        data = (await ask(**request)).file_descriptor_response.file_descriptor_proto[0]
        file = descriptor_pb2.FileDescriptorProto.FromString(data)
        for name in file.dependency:
            await load(file_by_filename=name)
        pool.Add(file)

    listed = (await ask(list_services="")).list_services_response.service
    assert {service.name for service in listed} > SERVICES
    for service in SERVICES:
        await load(file_containing_symbol=service)
    described = {method.name for it in SERVICES for method in pool.FindServiceByName(it).methods}
    assert described == set(METHODS)

    # grpcurl looks these up to print an error's details.
    for detail in ("ErrorInfo", "RetryInfo"):
        await load(file_containing_symbol=f"google.rpc.{detail}")
    call.cancel()


def frames(body):
    while body:
        flags, length = struct.unpack(">BI", body[:5])
        yield flags, body[5 : 5 + length]
        body = body[5 + length :]


def post(node, name, headers=None, **content):
    return node.transport.http.post(path_of(name), headers=headers, **content)


@on_the_web_port
async def test_json_writes_zero_values_out_and_a_legal_move_goes_back_as_it_came(node, monkeypatch):
    stack(monkeypatch, deck_dealing("GO", "ACCIDENT"))
    game = await Game.start(node)
    ann, bob = game.users
    view = (await post(node, "GetTable", ann.headers, json={"tableId": game.id})).json()["view"]
    assert view["mySeat"] == view["decision"]["seat"] == view["seats"][0]["car"]["km"] == 0
    assert (view["closed"], view["discards"], view["rematchTableId"]) == (False, [], "")
    assert "mySeat" not in (await post(node, "GetTable", json={"table_id": game.id})).json()["view"]

    await game.step("PLAY GO")
    view = (await post(node, "GetTable", bob.headers, json={"tableId": game.id})).json()["view"]
    attack = view["decision"]["legalMoves"][0]
    assert attack == {"action": "ACTION_PLAY", "card": "CARD_ACCIDENT", "target": 0}
    ask = {"tableId": game.id, "decision": 2, "move": attack}
    answer = await post(node, "SubmitMove", bob.headers, json=ask)
    assert answer.json() == {"seq": (await game.view()).seq}


@on_the_web_port
async def test_json_refuses_what_it_does_not_know_by_name(node):
    ann = await node.register()
    for name, ask, culprit in [
        ("CreateTable", {"options": {"distanceKms": 500}}, "distanceKms"),
        ("CreateTable", {"bots": ["BOT_LEVEL_GRANDMASTER"]}, "BOT_LEVEL_GRANDMASTER"),
        ("SubmitMove", {"tableId": "t", "decison": 1}, "decison"),
        ("ListEvents", {"tableId": "t", "afterSeq": -1}, "afterSeq"),
    ]:
        response = await post(node, name, ann.headers, json=ask)
        assert (response.status_code, response.json()["code"]) == (400, "invalid_argument")
        assert culprit in response.json()["message"]
    assert not (await ann.ListTables()).tables


@on_the_web_port
async def test_a_json_stream(node):
    ann = await node.register()
    table_id = (await ann.CreateTable()).view.table_id
    await ann.CancelTable(table_id=table_id)
    body = frame(json.dumps({"tableId": table_id}).encode())
    headers = {"content-type": "application/connect+json"}
    response = await post(node, "StreamEvents", headers, content=body)
    [(_, first), (flags, end)] = frames(response.content)
    assert json.loads(first)["update"]["events"][1]["seatTaken"]["seat"] == 0
    assert flags == 2 and "error" not in json.loads(end)


async def grpc_web(node, name, request, headers):
    """The messages, and the trailers, which an early failure may send as headers."""
    headers = {"content-type": "application/grpc-web+proto", "x-grpc-web": "1", **headers}
    response = await post(node, name, headers, content=frame(request.SerializeToString()))
    assert response.status_code == 200
    messages, trailers = [], dict(response.headers)
    for flags, data in frames(response.content):
        if flags == 0x80:
            trailers |= dict(line.split(": ", 1) for line in data.decode().splitlines())
        else:
            messages.append(data)
    return messages, trailers


@on_the_web_port
async def test_grpc_web(node):
    ann = await node.register()
    [reply], trailers = await grpc_web(node, "CreateTable", pb.CreateTableRequest(), ann.headers)
    assert trailers["grpc-status"] == "0"
    table_id = pb.CreateTableResponse.FromString(reply).view.table_id
    await ann.CancelTable(table_id=table_id)

    ask = pb.StreamEventsRequest(table_id=table_id)
    [reply], trailers = await grpc_web(node, "StreamEvents", ask, ann.headers)
    assert trailers["grpc-status"] == "0"
    assert pb.StreamEventsResponse.FromString(reply).update.view == await ann.view(table_id)

    ask.after_seq = 99
    for name in ("ListEvents", "StreamEvents"):
        replies, trailers = await grpc_web(node, name, ask, {})
        assert (replies, trailers["grpc-status"]) == ([], "11")
        status = base64.b64decode(trailers["grpc-status-details-bin"] + "==")
        [detail] = status_pb2.Status.FromString(status).details
        assert error_details_pb2.ErrorInfo.FromString(detail.value).reason == "SEQ_OUT_OF_RANGE"


@on_the_web_port
@pytest.mark.parametrize(
    ("origins", "allowed", "others"),
    [
        (
            (),
            ["http://localhost:5173", "http://127.0.0.1", "https://[::1]:8443"],
            ["https://example.com", "http://localhost.example.com", "null"],
        ),
        (
            ("https://example.com",),
            ["https://example.com"],
            ["http://example.com", "https://example.com:8443", "http://localhost:5173"],
        ),
        (("*",), ["https://example.org"], []),
    ],
)
async def test_cors(start_node, origins, allowed, others):
    node = await start_node(cors_origin=origins)
    for origin in (*allowed, *others):
        asks = {"origin": origin, "access-control-request-method": "POST"}
        asks["access-control-request-headers"] = "authorization,content-type"
        preflight = await node.transport.http.options(path_of("GetTable"), headers=asks)
        listing = await post(node, "ListTables", {"origin": origin}, json={})
        refusal = await post(node, "GetTable", {"origin": origin}, json={})
        for response in (preflight, listing, refusal):
            granted = response.headers.get("access-control-allow-origin")
            assert granted == (origin if origin in allowed else None)
            assert "origin" in response.headers["vary"].lower()
        if origin in allowed:
            assert preflight.is_success and listing.status_code == httpx.codes.OK
            assert "authorization" in preflight.headers["access-control-allow-headers"]
            assert "grpc-status" in refusal.headers["access-control-expose-headers"]
