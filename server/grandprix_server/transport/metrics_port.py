"""The metrics port: /metrics, /livez and /readyz."""

from collections.abc import Callable

from prometheus_client import generate_latest

from grandprix_server import metrics
from grandprix_server.transport.http_port import App, Receive, Scope, Send, respond


def metrics_app(is_ready: Callable[[], bool]) -> App:
    async def serve(scope: Scope, _: Receive, send: Send) -> None:
        match scope["path"]:
            case "/metrics":
                body = generate_latest(metrics.REGISTRY)
                await respond(send, 200, body, "text/plain; version=0.0.4; charset=utf-8")
            case "/livez":
                await respond(send, 200, b"ok\n")
            case "/readyz" if is_ready():
                await respond(send, 200, b"ok\n")
            case "/readyz":
                await respond(send, 503, b"not ready\n")
            case _:
                await respond(send, 404, b"try /metrics, /livez or /readyz\n")

    return serve
