"""gRPC's health service. In the stock one, a watcher that stops reading holds up every change."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from typing import Any

import grpc
from grpc_health.v1 import health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

SERVICE_NAME = "grpc.health.v1.Health"
_WATCH_SECONDS = 0.5


class Health(health_pb2_grpc.HealthServicer):
    def __init__(self, services: Collection[str], is_ready: Callable[[], bool]) -> None:
        self._services = {"", *services}
        self._is_ready = is_ready

    def _status(self, service: str) -> HealthCheckResponse:
        if service not in self._services:
            return HealthCheckResponse(status="SERVICE_UNKNOWN")
        return HealthCheckResponse(status="SERVING" if self._is_ready() else "NOT_SERVING")

    async def Check(self, request: HealthCheckRequest, context: Any) -> HealthCheckResponse:
        if request.service not in self._services:
            await context.abort(grpc.StatusCode.NOT_FOUND, "no such service")
        return self._status(request.service)

    async def Watch(
        self, request: HealthCheckRequest, _: Any
    ) -> AsyncIterator[HealthCheckResponse]:
        sent = None
        while True:
            if (status := self._status(request.service)) != sent:
                yield (sent := status)
            await asyncio.sleep(_WATCH_SECONDS)
