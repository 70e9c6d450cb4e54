"""The errors that clients and operators see."""

from google.protobuf.any_pb2 import Any
from google.rpc.error_details_pb2 import ErrorInfo, RetryInfo
from grpc import StatusCode

from grandprix import v1 as pb
from grandprix_server.clock import duration_of

# Every other reason is FAILED_PRECONDITION.
_CODES = {
    "INVALID_FIELD": StatusCode.INVALID_ARGUMENT,
    "REQUEST_ID_REUSED": StatusCode.INVALID_ARGUMENT,
    "TOKEN_REQUIRED": StatusCode.UNAUTHENTICATED,
    "TOKEN_INVALID": StatusCode.UNAUTHENTICATED,
    "ID_TOKEN_INVALID": StatusCode.UNAUTHENTICATED,
    "ADMIN_KEY_INVALID": StatusCode.UNAUTHENTICATED,
    "NOT_SEATED": StatusCode.PERMISSION_DENIED,
    "NOT_CREATOR": StatusCode.PERMISSION_DENIED,
    "NOT_ORGANIZER": StatusCode.PERMISSION_DENIED,
    "PLAYER_SUSPENDED": StatusCode.PERMISSION_DENIED,
    "NOT_ADMITTED": StatusCode.PERMISSION_DENIED,
    "REGISTRATION_CLOSED": StatusCode.PERMISSION_DENIED,
    "NAME_LOCKED": StatusCode.PERMISSION_DENIED,
    "TABLE_NOT_FOUND": StatusCode.NOT_FOUND,
    "PLAYER_NOT_FOUND": StatusCode.NOT_FOUND,
    "TOURNAMENT_NOT_FOUND": StatusCode.NOT_FOUND,
    "DECISION_NOT_OPEN": StatusCode.ABORTED,
    "DECISION_TIMED_OUT": StatusCode.ABORTED,
    "SEQ_OUT_OF_RANGE": StatusCode.OUT_OF_RANGE,
    "LIMIT_EXCEEDED": StatusCode.RESOURCE_EXHAUSTED,
    "CLIENT_TIMED_OUT": StatusCode.DEADLINE_EXCEEDED,
    "SHUTTING_DOWN": StatusCode.UNAVAILABLE,
    "STORE_UNAVAILABLE": StatusCode.UNAVAILABLE,
    "PROVIDER_UNAVAILABLE": StatusCode.UNAVAILABLE,
    "INTERNAL": StatusCode.INTERNAL,
    "NOT_ENABLED": StatusCode.UNIMPLEMENTED,
}


class OperatorError(Exception):
    """Something that the operator must put right. The message is the one line that they see."""


class CallError(Exception):
    """Why a call fails. The message goes to the client, and says what to change."""

    limit = ""
    retry_after: float | None = None

    def __init__(self, reason: pb.ErrorReason.ValueType, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.name = pb.ErrorReason.Name(reason).removeprefix("ERROR_REASON_")
        self.code = _CODES.get(self.name, StatusCode.FAILED_PRECONDITION)

    def details(self) -> list[Any]:
        metadata = {"limit": self.limit} if self.limit else {}
        details = [Any()]
        details[0].Pack(ErrorInfo(reason=self.name, domain="grandprix", metadata=metadata))
        if self.retry_after is not None:
            details.append(Any())
            details[1].Pack(RetryInfo(retry_delay=duration_of(self.retry_after)))
        return details


class InvalidField(CallError):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(pb.ERROR_REASON_INVALID_FIELD, f"{field} {problem}")


class TableNotFound(CallError):
    """Always the same words: they mustn't tell an unlisted table from a missing one."""

    def __init__(self) -> None:
        message = "no such table: check the table id, and the invite code if it needs one"
        super().__init__(pb.ERROR_REASON_TABLE_NOT_FOUND, message)


class TableWrittenOff(CallError):
    def __init__(self) -> None:
        message = "the operator closed this table because its record is damaged: it can't be shown"
        super().__init__(pb.ERROR_REASON_WRONG_PHASE, message)


class TournamentNotFound(CallError):
    """Always the same words, as for a table."""

    def __init__(self) -> None:
        message = "no such tournament: check its id, and the invite code if it needs one"
        super().__init__(pb.ERROR_REASON_TOURNAMENT_NOT_FOUND, message)


class LimitExceeded(CallError):
    def __init__(self, limit: str, advice: str, retry_after: float | None = None) -> None:
        super().__init__(pb.ERROR_REASON_LIMIT_EXCEEDED, f"limit {limit} reached: {advice}")
        self.limit = limit
        self.retry_after = retry_after


class StoreUnavailable(CallError):
    """The database is down or full. A write's fate is unknown. `cause` is for the operator."""

    def __init__(self, cause: str) -> None:
        super().__init__(pb.ERROR_REASON_STORE_UNAVAILABLE, "the store is unavailable: try again")
        self.cause = cause


class ShuttingDown(CallError):
    def __init__(self) -> None:
        super().__init__(pb.ERROR_REASON_SHUTTING_DOWN, "the server is stopping: try again")
