"""What every port needs: a listening socket, and the certificate."""

import socket
import ssl
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

from grandprix_server.errors import OperatorError
from grandprix_server.settings import Address, Settings

BACKLOG = 4096


class Tls(NamedTuple):
    certificate: bytes
    key: bytes
    context: ssl.SSLContext


def load_tls(settings: Settings) -> Tls | None:
    certificate, key = settings.tls_cert, settings.tls_key
    if not (certificate or key):
        return None
    if not (certificate and key):
        raise OperatorError("--tls-cert and --tls-key go together")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
        return Tls(Path(certificate).read_bytes(), Path(key).read_bytes(), context)
    except OSError as error:
        problem = "must be a PEM certificate and its own unencrypted key"
        raise OperatorError(f"--tls-cert and --tls-key {problem}: {error.strerror}") from None


def cannot_listen(address: Address, flag: str, cause: str) -> OperatorError:
    return OperatorError(f"cannot listen on {address}: {cause}; choose another with {flag}")


def listen(address: Address, flag: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(
            address, family=family, backlog=BACKLOG, dualstack_ipv6=address.host == "::"
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise cannot_listen(address, flag, cause.partition(" (while")[0].lower()) from None


def is_loopback(address: Address) -> bool:
    try:
        return ip_address(address.host).is_loopback
    except ValueError:
        return address.host == "localhost"
