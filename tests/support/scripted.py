"""A gRPC server that says what a test tells it to, for what the real one can't be made to say."""

from contextlib import asynccontextmanager

import grpc
from google.protobuf.any_pb2 import Any
from google.rpc import error_details_pb2, status_pb2

from grandprix import v1 as pb

_HANDLERS = {
    "StreamEvents": grpc.unary_stream_rpc_method_handler,
    "WatchMyTables": grpc.unary_stream_rpc_method_handler,
    "Play": grpc.stream_stream_rpc_method_handler,
}


class _Script(grpc.GenericRpcHandler):
    def __init__(self, methods):
        self.methods = methods

    def service(self, details):
        name = details.method.rpartition("/")[2]
        handler = _HANDLERS.get(name, grpc.unary_unary_rpc_method_handler)
        parse = getattr(pb, f"{name}Request").FromString
        return handler(self.methods[name], parse, lambda response: response.SerializeToString())


@asynccontextmanager
async def scripted_server(**methods):
    """Each keyword is a method's name, with its handler. Gives the address."""
    server = grpc.aio.server(handlers=[_Script(methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        await server.stop(None)


async def refuse(context, code, reason, retry_after=None):
    details = [error_details_pb2.ErrorInfo(domain="grandprix", reason=reason)]
    if retry_after is not None:
        details.append(error_details_pb2.RetryInfo())
        details[-1].retry_delay.FromMilliseconds(round(retry_after * 1000))
    status = status_pb2.Status(code=code.value[0])
    for detail in details:
        status.details.append(Any())
        status.details[-1].Pack(detail)
    trailer = ("grpc-status-details-bin", status.SerializeToString())
    await context.abort(code, "as scripted", (trailer,))


def update(after_seq, seq, **view):
    events = [pb.Event(seq=n, seat_left=pb.SeatLeft()) for n in range(after_seq + 1, seq + 1)]
    return pb.Update(table_id="t", seq=seq, events=events, view=pb.View(seq=seq, **view))
