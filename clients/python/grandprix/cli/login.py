"""`grandprix login`: becoming a player who was made elsewhere."""

import asyncio
import sys

import click

from grandprix import v1 as pb
from grandprix.cli import identity
from grandprix.cli.server import Server, server_options
from grandprix.cli.text import printable
from grandprix.errors import Unauthenticated


@click.command()
@server_options
def login(server: Server) -> None:
    """Keep a token from your site or operator, for the other commands to use.

    It is asked for, or read from standard input.
    """
    token = click.prompt("Token", hide_input=True) if sys.stdin.isatty() else sys.stdin.read(4096)

    async def run() -> pb.Player:
        async with server.client(patience=10) as client:
            try:
                client.token = token
                player = await client.get_player()
            except (ValueError, Unauthenticated):
                raise click.ClickException("the server doesn't know that token") from None
            identity.keep(server, player, client.token)
            return player

    player = asyncio.run(run())
    click.echo(f"You are {printable(player.name)} on {server.addresses[0]}.")
    if player.kind == pb.PLAYER_KIND_BOT:  # `bot` goes by the class's name, not by the last used
        click.echo(f"To race, run `grandprix bot BOT {identity.name_flag(player.name)}`.")
