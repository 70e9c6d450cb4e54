"""The verifiable shuffle: anyone who learns the secret can redo it, in any language."""

import hashlib
import hmac
from collections.abc import Callable

from grandprix_engine.cards import DECK, Card

SECRET_BYTES = 32


def secret_of(seed: str | bytes) -> bytes:
    """The secret for a chosen seed. Bytes are the secret itself."""
    if isinstance(seed, str):
        return hashlib.sha256(seed.encode()).digest()
    if not isinstance(seed, bytes) or len(seed) != SECRET_BYTES:
        raise ValueError(f"seed must be text, or a secret of {SECRET_BYTES} bytes")
    return seed


def commitment_to(secret: bytes) -> bytes:
    """What is published before the race, to prove afterwards that the deck was fixed."""
    return hashlib.sha256(secret).digest()


def shuffled_deck(secret: bytes) -> tuple[Card, ...]:
    """The deck, top card first."""
    order = sorted(range(len(DECK)), key=_h(secret))
    return tuple(DECK[number] for number in order)


def first_seat(secret: bytes, seats: int) -> int:
    return int.from_bytes(_h(secret)(255), "big") % seats


def _h(secret: bytes) -> Callable[[int], bytes]:
    """HMAC-SHA256 of one byte. Setting the key once is quicker than for every card."""
    keyed = hmac.new(secret, digestmod="sha256")

    def h(number: int) -> bytes:
        mac = keyed.copy()
        mac.update(bytes([number]))
        return mac.digest()

    return h
