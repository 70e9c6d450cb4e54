"""The flags that say which server to use, for every command that talks to one."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from grandprix.channel import checked_address
from grandprix.client import DEFAULT_ADDRESS, AsyncClient


@dataclass(frozen=True)
class Server:
    addresses: tuple[str, ...]
    tls: bool = False
    ca_file: Path | None = None

    def client(self, *, patience: float = 600) -> AsyncClient:
        try:
            return AsyncClient(
                self.addresses, tls=self.tls, ca_file=self.ca_file, patience=patience
            )
        except ValueError as error:
            raise click.ClickException(str(error)) from None


def server_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --server, --tls and --ca-file, and passes them on as one argument, `server`."""

    @click.option(
        "--server",
        metavar="HOST:PORT",
        multiple=True,
        default=[DEFAULT_ADDRESS],
        envvar="GRANDPRIX_SERVER",
        show_envvar=True,
        show_default=True,
        callback=_addresses,
        help="The server's gRPC address. Repeat it, or use commas, for several nodes.",
    )
    @click.option(
        "--tls",
        is_flag=True,
        envvar="GRANDPRIX_TLS",
        show_envvar=True,
        help="Use TLS, trusting the system's authorities.",
    )
    @click.option(
        "--ca-file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        envvar="GRANDPRIX_CA_FILE",
        show_envvar=True,
        help="Use TLS, trusting the authorities in this PEM file.",
    )
    @functools.wraps(command)
    def with_server(server: tuple[str, ...], tls: bool, ca_file: Path | None, **rest: Any) -> None:
        command(server=Server(server, tls, ca_file), **rest)

    return with_server


def _addresses(_context: object, _option: object, values: tuple[str, ...]) -> tuple[str, ...]:
    parts = [part for value in values for part in value.split(",") if part.strip()]
    try:
        return tuple(map(checked_address, parts or [""]))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
