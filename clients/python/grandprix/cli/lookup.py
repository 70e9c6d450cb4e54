"""Finding the table that an argument names, by its id or by its invite code."""

from contextlib import suppress

import click

from grandprix import v1 as pb
from grandprix.cli import identity
from grandprix.cli.server import Server
from grandprix.client import AsyncClient
from grandprix.errors import InvalidArgument, NotFound, PermissionDenied, Unauthenticated


async def find_table(client: AsyncClient, table: str) -> tuple[pb.View, str]:
    """The table, and the invite code if that is what the argument was."""
    with suppress(NotFound, InvalidArgument):
        return await client.get_table(table.strip()), ""
    with suppress(NotFound, InvalidArgument):
        return await client.get_table(invite_code=table), table
    raise NoSuchTable(f"no table has the id or invite code {table[:80]!r}")


async def find_as_anyone(client: AsyncClient, server: Server, table: str) -> tuple[pb.View, str]:
    """As a spectator; or, since an unlisted table shows itself to its players, as a stored one."""
    try:
        return await find_table(client, table)
    except NoSuchTable:
        for player in identity.stored(server).values():
            with suppress(NotFound, InvalidArgument, Unauthenticated, PermissionDenied, ValueError):
                client.token = player.token
                return await client.get_table(table.strip()), ""
        raise


class NoSuchTable(click.ClickException):
    pass
