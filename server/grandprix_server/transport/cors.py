"""CORS: which origins' pages may call the web port."""

import re
from collections.abc import Sequence
from typing import Any

from grandprix_server.transport.http_port import App, Receive, Scope, Send, respond

_LOCALHOST = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
_EXPOSED = b"grpc-status, grpc-message, grpc-status-details-bin"


def with_cors(app: App, origins: Sequence[str]) -> App:
    def allows(origin: str) -> bool:
        if not origins:
            return bool(_LOCALHOST.fullmatch(origin))
        return "*" in origins or origin in origins

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        origin = headers.get(b"origin", b"")
        allowed = bool(origin) and allows(origin.decode("latin-1").lower())
        added = [(b"vary", b"origin")]
        if allowed:
            added += [(b"access-control-allow-origin", origin)]
            added += [(b"access-control-expose-headers", _EXPOSED)]

        async def send_with_headers(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        if scope["method"] != "OPTIONS":
            await app(scope, receive, send_with_headers)
        elif allowed:
            # Any header may be sent: a token is only ever attached by the page that holds it.
            asked = headers.get(b"access-control-request-headers", b"")
            added += [(b"access-control-allow-headers", asked)]
            added += [(b"access-control-allow-methods", b"POST")]
            added += [(b"access-control-max-age", b"7200")]
            await respond(send_with_headers, 200, b"")
        else:
            await respond(send_with_headers, 403, b"this origin is not in --cors-origin\n")

    return serve
