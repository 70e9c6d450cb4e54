"""Page tokens: a place in one listing, signed so that it can't be forged or used in another."""

import base64
import hmac
import json
from collections.abc import Callable
from typing import Any, TypeVar

from grandprix_server.errors import InvalidField

T = TypeVar("T")

_DEFAULT_SIZE = 50
_LARGEST_SIZE = 200
_SIGNATURE_BYTES = 16


class Page:
    def __init__(self, key: bytes, listing: object, size: int, token: str, start: Any) -> None:
        """`listing` is whatever tells this listing from others: the method and its filters."""
        self._key = key
        self._listing = json.dumps(listing).encode()
        self._size = min(size or _DEFAULT_SIZE, _LARGEST_SIZE)
        self.place: Any = self._read(token) if token else start
        self.count = self._size + 1
        """How many to fetch: one more shows whether there is a next page."""

    def cut(self, items: list[T], place_of: Callable[[T], object]) -> tuple[list[T], str]:
        """This page's items, and the next page's token."""
        if len(items) <= self._size:
            return items, ""
        shown = items[: self._size]
        return shown, self._token(json.dumps(place_of(shown[-1])).encode())

    def _token(self, place: bytes) -> str:
        signature = hmac.digest(self._key, self._listing + b"\n" + place, "sha256")
        return base64.urlsafe_b64encode(signature[:_SIGNATURE_BYTES] + place).decode().rstrip("=")

    def _read(self, token: str) -> Any:
        try:
            place = base64.urlsafe_b64decode(token + "==")[_SIGNATURE_BYTES:]
            if hmac.compare_digest(self._token(place), token):
                return json.loads(place)
        except ValueError:
            pass
        raise InvalidField(
            "page_token", "must be a next_page_token of this listing, with the same filters"
        )
