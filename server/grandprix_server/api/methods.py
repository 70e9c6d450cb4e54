"""What each method declares about itself, for the gate to act on."""

import re
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

Serve = TypeVar("Serve", bound=Callable[..., Any])


class Who(Enum):
    """Who may call a method. Whoever does send a token must send a valid one."""

    ANYONE = auto()
    """It is how a newcomer gets a token."""
    SPECTATORS = auto()
    """Players, and callers without a token unless the server is for members only."""
    PLAYERS = auto()
    OPERATOR = auto()
    """Whoever sends the admin key, in place of a token."""


class Cost(Enum):
    """How a call is paid for: in calls from the rates (`limits`), and in time (`turns`)."""

    MOVE = auto()
    """Skips the address's rate, so that no neighbour stops a race. See `Access.for_move`."""
    CALL = auto()
    """Small, and so is its response."""
    READ = auto()
    """Its response may be large, and is also charged by size. In a stream, each takes a turn."""
    FOLLOW = auto()
    """A READ until it has caught up with a table. After that it carries moves, and never waits."""


class Method(NamedTuple):
    name: str
    descriptor: MethodDescriptor
    request_type: type[Message]
    response_type: type[Message]
    serve: Callable[..., Any]
    who: Who
    cost: Cost
    logged: bool


_declared: dict[object, tuple[Who, Cost, bool]] = {}


def rpc(who: Who, cost: Cost, *, logged: bool) -> Callable[[Serve], Serve]:
    """Declares a service's method. With `logged`, a success is logged at info, not just debug."""

    def declare(serve: Serve) -> Serve:
        _declared[serve] = (who, cost, logged)
        return serve

    return declare


def methods_of(service: ServiceDescriptor, operations: object) -> Iterable[Method]:
    """SubmitMove is served by `operations.submit_move`, and so on."""
    for method in service.methods:
        serve = getattr(operations, re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower())
        if serve.__func__ not in _declared:
            raise TypeError(f"{serve.__qualname__} needs an @rpc declaration")
        request, response = GetMessageClass(method.input_type), GetMessageClass(method.output_type)
        yield Method(method.name, method, request, response, serve, *_declared[serve.__func__])
