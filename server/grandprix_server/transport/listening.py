"""What every port needs: a listening socket."""

import socket
from ipaddress import ip_address

import structlog

from grandprix_server.errors import OperatorError
from grandprix_server.settings import Address, Settings

log = structlog.get_logger()

BACKLOG = 4096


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


def _is_loopback(address: Address) -> bool:
    try:
        return ip_address(address.host).is_loopback
    except ValueError:
        return address.host == "localhost"


def warn_of_exposure(settings: Settings) -> None:
    for flag, address in (("grpc", settings.grpc), ("web", settings.web)):
        if address and not _is_loopback(address) and not settings.tls_cert:
            log.warning("beyond loopback without TLS: tokens travel in clear", port=flag)
    if settings.grpc.host == "0.0.0.0":  # gRPC offers no way to stop it
        log.info("--grpc 0.0.0.0 listens on every IPv6 address too; name one address to avoid that")
