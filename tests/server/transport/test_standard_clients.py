"""Other people's clients, at their defaults. Google's gRPC-Web client is in tests/web."""

import base64
import gzip
import json

import grpc
import pytest
from connectrpc.client import ConnectClient
from connectrpc.code import Code
from connectrpc.compat import google_protobuf_binary_codec
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.protocol import ProtocolType
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2

from grandprix import v1 as pb
from tests.server.transport.test_ports import SERVICES, frames, post
from tests.support.marks import on_the_web_port
from tests.support.operations import AGAINST_A_BOT
from tests.support.transports import (
    METHODS,
    connect_failure,
    frame,
    request_type,
    response_type,
)


def method_info(name):
    """As the generated stubs have it."""
    streams = METHODS[name].server_streaming
    return MethodInfo(
        name=name,
        service_name=METHODS[name].containing_service.full_name,
        input=request_type(name),
        output=response_type(name),
        idempotency_level=IdempotencyLevel.UNKNOWN,
        stream_type=StreamType.SERVER_STREAM if streams else StreamType.UNARY,
    )


@on_the_web_port
@pytest.mark.parametrize("protocol", [ProtocolType.CONNECT, ProtocolType.GRPC_WEB])
async def test_the_python_connect_client_plays_a_race(node, protocol):
    address, headers = f"http://{node.settings.web}", {}
    client = ConnectClient(address, codec=google_protobuf_binary_codec(), protocol=protocol)

    def call(method, /, **fields):
        streams = METHODS[method].server_streaming
        execute = client.execute_server_stream if streams else client.execute_unary
        request = request_type(method)(**fields)
        return execute(request=request, method=method_info(method), headers=headers)

    with pytest.raises(ConnectError) as caught:
        await call("CreateTable")
    assert caught.value.code == Code.UNAUTHENTICATED
    assert b"TOKEN_REQUIRED" in caught.value.details[0].message_bytes

    headers["authorization"] = f"Bearer {(await call('Register', name='Ann')).token}"
    table_id = (await call("CreateTable", **AGAINST_A_BOT)).view.table_id
    async for response in call("StreamEvents", table_id=table_id):
        view = response.update.view
        if moves := view.decision.legal_moves:
            await call(
                "SubmitMove", table_id=table_id, decision=view.decision.number, move=moves[0]
            )
        elif view.phase == pb.PHASE_FINISHED and not view.closed:
            await call("AnswerRematch", table_id=table_id, accept=False)
    assert view.closed and len(view.result.standings) == 2
    await client.close()


@on_the_web_port
async def test_gzip_is_limited_by_what_it_unpacks_to(start_node):
    node = await start_node(max_request_bytes=20_000)
    headers = {"content-type": "application/json", "content-encoding": "gzip"}

    async def reason(body):
        answer = await post(node, "ListTables", headers, content=body)
        return answer.is_success or connect_failure(answer.json()).reason

    assert await reason(gzip.compress(b"{}".ljust(20_000))) is True
    for size in (20_001, 10_000_000):
        assert await reason(gzip.compress(b"{}".ljust(size))) == "LIMIT_EXCEEDED"
    whole = gzip.compress(b"{}")
    for body in (b"{}", whole[:-1], whole + b"x"):
        assert await reason(body) == "INVALID_FIELD"
    headers["content-encoding"] = "br"
    answer = await post(node, "ListTables", headers, content=whole)
    assert answer.status_code == 501 and "gzip" in answer.text


@on_the_web_port
async def test_grpc_web_text_takes_padded_pieces_and_the_largest_request(start_node):
    node = await start_node(max_request_bytes=20_000)

    async def status(*pieces, encode=base64.b64encode):
        headers = {"content-type": "application/grpc-web-text+json"}
        answer = await post(node, "ListTables", headers, content=b"".join(map(encode, pieces)))
        quads = (answer.content[at : at + 4] for at in range(0, len(answer.content), 4))
        *messages, (_, trailers) = frames(b"".join(map(base64.b64decode, quads)))
        assert all(json.loads(message)["tables"] == [] for _, message in messages)
        return int(trailers.split()[1])

    assert await status(frame(b"{}")[:4], frame(b"{}")[4:]) == 0
    assert await status(frame(b"{}".ljust(20_000))) == 0
    assert await status(frame(b"{}".ljust(20_001))) == await status(frame(b" " * 99_000)) == 8
    assert await status(frame(b"{}"), encode=bytes) == 3


@on_the_web_port
async def test_a_timeout_ends_a_long_poll_and_a_stream(node):
    ann = await node.register()
    view = (await ann.CreateTable()).view
    ask = {"tableId": view.table_id, "afterSeq": view.seq}
    answer = await post(
        node, "ListEvents", {"connect-timeout-ms": "50"}, json=ask | {"wait": "60s"}
    )
    assert (answer.status_code, answer.json()["code"]) == (504, "deadline_exceeded")
    headers = {"content-type": "application/grpc-web+json", "grpc-timeout": "50m"}
    answer = await post(node, "StreamEvents", headers, content=frame(json.dumps(ask).encode()))
    assert b"grpc-status: 4\r\n" in answer.content


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
async def test_reflection_finds_every_kind_of_symbol(node, version):
    call = node.transport.channel.stream_stream(
        f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo",
        reflection_pb2.ServerReflectionRequest.SerializeToString,
        reflection_pb2.ServerReflectionResponse.FromString,
    )()

    async def ask(**request):
        await call.write(reflection_pb2.ServerReflectionRequest(**request))
        return await call.read()

    listed = [it.name for it in (await ask(list_services="")).list_services_response.service]
    assert f"grpc.reflection.{version}.ServerReflection" in listed
    members = [f"grandprix.v1.{it}" for it in ("View", "View.seq", "Phase", "PHASE_RACING")]
    for symbol in (*listed, *members, *(it.full_name for it in METHODS.values())):
        found = (await ask(file_containing_symbol=symbol)).file_descriptor_response
        assert found.file_descriptor_proto, symbol
        assert symbol.startswith(
            FileDescriptorProto.FromString(found.file_descriptor_proto[0]).package
        )
    missing = await ask(file_containing_symbol="grandprix.v1.GameService.Cheat")
    assert missing.error_response.error_code == grpc.StatusCode.NOT_FOUND.value[0]
    call.cancel()


async def test_health_lists_every_service(node):
    listed = await health_pb2_grpc.HealthStub(node.transport.channel).List(
        health_pb2.HealthListRequest()
    )
    statuses = {name: it.status for name, it in listed.statuses.items()}
    assert statuses == dict.fromkeys(("", *SERVICES), health_pb2.HealthCheckResponse.SERVING)
