"""Loopback addresses at which no server answers."""

import socket
from contextlib import contextmanager


@contextmanager
def dead_address():
    """A port of our own that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def hung_address():
    """A port of our own that takes connections and never says a word."""
    with socket.create_server(("127.0.0.1", 0)) as held:
        yield f"127.0.0.1:{held.getsockname()[1]}"
