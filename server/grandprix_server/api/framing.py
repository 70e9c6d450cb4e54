"""Putting a message that is already serialised into a field of another."""


def embed(field: int, message: bytes) -> bytes:
    """Protobuf's encoding of one message field (numbered under 16): tag, length, bytes."""
    header, length = [field << 3 | 2], len(message)
    while length > 0x7F:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    header.append(length)
    return bytes(header) + message
