"""Writing protobuf a field at a time, for the messages that every move sends.

A serialised message is just its fields, one after another in any order. So a part that hasn't
changed is serialised once and joined to the rest, at a fraction of the cost of building it again.
"""

from collections.abc import Callable

_VARINT, _LENGTH_PREFIXED = 0, 2
_SMALL = 2048


def _varint(value: int) -> bytes:
    groups = bytearray()
    while value > 0x7F:
        groups.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes((*groups, value))


class _Tagged(dict[int, bytes]):
    """A field's tag and then a number. The small ones are kept, and cost a mere look-up."""

    def __init__(self, field: int, wire_type: int) -> None:
        self._tag = _varint(field << 3 | wire_type)

    def __missing__(self, number: int) -> bytes:
        encoded = self._tag + _varint(number)
        if number < _SMALL:
            self[number] = encoded
        return encoded


def number_field(field: int) -> Callable[[int], bytes]:
    """The writer of an unsigned integer field."""
    return _Tagged(field, _VARINT).__getitem__


def bytes_field(field: int) -> Callable[[bytes], bytes]:
    """The writer of a serialised message, or of repeated enum values under 128, a byte each."""
    header = _Tagged(field, _LENGTH_PREFIXED).__getitem__
    return lambda payload: header(len(payload)) + payload
