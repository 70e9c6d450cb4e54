"""CORS: which origins' pages may call the web port."""

import re
from collections.abc import Sequence

from aiohttp import web

_LOCALHOST = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")


def allows(origins: Sequence[str], origin: str) -> bool:
    if not (origin and origin.isascii()):
        return False
    if not origins:
        return bool(_LOCALHOST.fullmatch(origin.lower()))
    return "*" in origins or origin.lower() in origins


def headers_for(request: web.BaseRequest, origins: Sequence[str]) -> dict[str, str]:
    """What every response to this request carries."""
    if not allows(origins, origin := request.headers.get("origin", "")):
        return {"vary": "origin"}
    return {
        "vary": "origin",
        "access-control-allow-origin": origin,
        "access-control-expose-headers": "grpc-status, grpc-message, grpc-status-details-bin",
    }


def refusal() -> web.Response:
    text = "this origin is not in --cors-origin\n"
    return web.Response(status=403, text=text, headers={"vary": "origin"})


def preflight(request: web.BaseRequest, origins: Sequence[str]) -> web.Response:
    if not allows(origins, request.headers.get("origin", "")):
        return refusal()
    # Any header may be sent: a token is only ever attached by the page that holds it.
    asked = request.headers.get("access-control-request-headers", "")
    granted = {
        "access-control-allow-headers": asked if asked.isascii() else "",
        "access-control-allow-methods": "POST",
        "access-control-max-age": "7200",
    }
    return web.Response(headers=headers_for(request, origins) | granted)
