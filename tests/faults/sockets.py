"""Play over a WebSocket, in the shape of a gRPC call, so that the client's session can drive it."""

import asyncio
from contextlib import aclosing

import grpc

from grandprix import v1 as pb
from grandprix.errors import error_of_failure, unavailable
from tests.support.transports import Failed


class SocketCall:
    def __init__(self, transport, token):
        self._requests, self._responses = asyncio.Queue(), asyncio.Queue()
        self._carrying = asyncio.create_task(self._carry(transport, token))

    async def write(self, request):
        self._requests.put_nowait(request.SerializeToString())

    async def read(self):
        if isinstance(response := await self._responses.get(), Exception):
            raise response
        return pb.PlayResponse.FromString(response)

    def cancel(self):
        self._carrying.cancel()
        self._responses.put_nowait(unavailable("the socket was closed"))

    async def _carry(self, transport, token):
        async def requests():
            while True:
                yield await self._requests.get()

        stream = transport.stream("Play", requests(), {"authorization": f"Bearer {token}"})
        try:
            async with aclosing(stream):
                async for response in stream:
                    self._responses.put_nowait(response)
        except Failed as failed:
            code, reason = grpc.StatusCode[failed.code].value[0], failed.reason or "UNSPECIFIED"
            failure = pb.Failure(code=code, reason=f"ERROR_REASON_{reason}", message=failed.message)
            error = error_of_failure(failure) if failed.reason else unavailable(failed.message)
            self._responses.put_nowait(error)
        except Exception as error:
            self._responses.put_nowait(error)
