"""Writing protobuf a field at a time, for the messages that every move sends.

A serialised message is just its fields, one after another in any order. So a part that hasn't
changed is serialised once and joined to the rest, at a fraction of the cost of building it again.
"""

from collections.abc import Callable
from functools import lru_cache

_VARINT, _LENGTH_PREFIXED = 0, 2


def _varint(value: int) -> bytes:
    groups = bytearray()
    while value > 0x7F:
        groups.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes((*groups, value))


def number_field(field: int, wire_type: int = _VARINT) -> Callable[[int], bytes]:
    """The writer of an unsigned integer field."""
    tag = _varint(field << 3 | wire_type)
    return lru_cache(2048)(lambda value: tag + _varint(value))


def bytes_field(field: int) -> Callable[[bytes], bytes]:
    """The writer of a serialised message, or of repeated enum values under 128, a byte each."""
    header = number_field(field, _LENGTH_PREFIXED)
    return lambda payload: header(len(payload)) + payload
