"""Protobuf's JSON, for the web port."""

from google.protobuf import json_format
from google.protobuf.message import Message

from grandprix_server.errors import InvalidField

_LONGEST_COMPLAINT = 400


def encode_json(response_type: type[Message], response: bytes) -> bytes:
    """Zero values are written out: seat 0 is a seat."""
    return json_format.MessageToJson(
        response_type.FromString(response),
        always_print_fields_with_no_presence=True,
        indent=None,
        ensure_ascii=False,
    ).encode()


def parse_json(request_type: type[Message], data: bytes) -> Message:
    try:
        text = data.decode("utf-8-sig").strip() or "{}"
        if not text.startswith("{"):
            raise ValueError("it must be a JSON object")
        return json_format.Parse(text, request_type())
    except (json_format.Error, ValueError, RecursionError) as error:
        complaint = " ".join(str(error)[:_LONGEST_COMPLAINT].split())
        complaint = complaint.encode(errors="replace").decode()  # it may quote a lone surrogate
        problem = f"is not a valid {request_type.__name__}: {complaint}"
        raise InvalidField("the request", problem) from None
