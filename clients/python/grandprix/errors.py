"""What a failed call raises: a class for each status code, carrying the server's reason."""

from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2

from grandprix import v1 as pb


class GrandPrixError(Exception):
    """A call failed. Branch on the class or on `reason`; the message is for people."""

    def __init__(
        self,
        message: str,
        code: grpc.StatusCode = grpc.StatusCode.UNKNOWN,
        reason: str = "",
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.reason = reason
        """Such as "NOT_YOUR_TURN". Empty if the failure was the network's."""
        self.retry_after = retry_after
        """Seconds, where the server says that waiting helps."""

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}" if self.reason else self.message


class InvalidArgument(GrandPrixError):
    """The request is wrong in any state, or its cursor is past the last event."""


class Unauthenticated(GrandPrixError):
    """The call needs a token, or the server doesn't know this one."""


class PermissionDenied(GrandPrixError):
    """That is not this player's to do."""


class NotFound(GrandPrixError):
    """No such table, tournament or player."""


class Refused(GrandPrixError):
    """Against the rules, or in the wrong phase. An open decision stays open."""


class StaleDecision(GrandPrixError):
    """The move answers a decision that is no longer open."""


class LimitExceeded(GrandPrixError):
    """One of the server's limits, which waiting would not lift in time."""


class Unavailable(GrandPrixError):
    """No server answered in time. The call may or may not have taken effect."""


_CLASSES = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidArgument,
    grpc.StatusCode.OUT_OF_RANGE: InvalidArgument,
    grpc.StatusCode.UNAUTHENTICATED: Unauthenticated,
    grpc.StatusCode.PERMISSION_DENIED: PermissionDenied,
    grpc.StatusCode.NOT_FOUND: NotFound,
    grpc.StatusCode.FAILED_PRECONDITION: Refused,
    grpc.StatusCode.ABORTED: StaleDecision,
    grpc.StatusCode.RESOURCE_EXHAUSTED: LimitExceeded,
    grpc.StatusCode.UNAVAILABLE: Unavailable,
    grpc.StatusCode.DEADLINE_EXCEEDED: Unavailable,
    grpc.StatusCode.CANCELLED: Unavailable,
}
_CODES = {code.value[0]: code for code in grpc.StatusCode}
_REASONS = {number: name.removeprefix("ERROR_REASON_") for name, number in pb.ErrorReason.items()}


def unavailable(message: str) -> Unavailable:
    return Unavailable(message, grpc.StatusCode.UNAVAILABLE)


def error_of_call(error: grpc.aio.AioRpcError) -> GrandPrixError:
    info, retry = error_details_pb2.ErrorInfo(), error_details_pb2.RetryInfo()
    trailers: Any = error.trailing_metadata() or ()
    try:
        status = status_pb2.Status.FromString(dict(list(trailers))["grpc-status-details-bin"])
        for detail in status.details:
            _ = detail.Unpack(info) or detail.Unpack(retry)
    except (KeyError, DecodeError):
        pass
    code, message = error.code(), error.details() or error.code().name
    if not info.reason and code in (grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN):
        return Unavailable(message, code)  # how gRPC reports some broken connections
    wait = retry.retry_delay.ToNanoseconds() / 1e9 if retry.HasField("retry_delay") else None
    return _CLASSES.get(code, GrandPrixError)(message, code, info.reason, wait)


def error_of_failure(failure: pb.Failure) -> GrandPrixError:
    code = _CODES.get(failure.code, grpc.StatusCode.UNKNOWN)
    wait = failure.retry_after.ToNanoseconds() / 1e9 if failure.HasField("retry_after") else None
    reason = _REASONS.get(failure.reason, "UNSPECIFIED")
    return _CLASSES.get(code, GrandPrixError)(failure.message, code, reason, wait)
