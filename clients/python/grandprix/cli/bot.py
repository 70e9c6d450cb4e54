"""`grandprix bot`."""

import asyncio
import logging
import math
from typing import Any

import click

from grandprix import v1 as pb
from grandprix.bot_loader import BotLoadError, load_bot
from grandprix.cli.identity import identity_options, sign_in
from grandprix.cli.runner import Runner
from grandprix.cli.server import Server, server_options
from grandprix.cli.table_flags import given, table_flags
from grandprix.cli.text import printable

log = logging.getLogger("grandprix")


@click.command()
@click.argument("spec", metavar="BOT")
@click.option("--name", help="The player's name.  [default: the class's]")
@click.option("--match", is_flag=True, help="Also race other bots that ask for the same options.")
@table_flags
@click.option(
    "--max-tables",
    type=click.IntRange(1, 1000),
    default=20,
    show_default=True,
    metavar="N",
    help="Races at once. Further invitations wait.",
)
@click.option("--races", type=click.IntRange(1), metavar="N", help="Exit after this many races.")
@identity_options
@server_options
def bot(
    server: Server,
    spec: str,
    name: str | None,
    match: bool,
    max_tables: int,
    races: int | None,
    registration_key: str,
    register_again: bool,
    **flags: Any,
) -> None:
    """Put a bot online, to accept invitations and rematches.

    BOT is FILE.py:CLASS or a built-in bot's name. Stop it at any time: the next run picks its
    races up again.
    """
    options = given(flags)
    if options and not match:
        raise click.UsageError("a table's options are for --match: add it, or leave them out")
    try:
        bot_class = load_bot(spec)
    except BotLoadError as error:
        raise click.ClickException(str(error)) from None
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False  # the bot's own file may have set up logging too

    async def run() -> None:
        async with server.client(patience=math.inf) as client:
            called = bot_class.__name__[:32] if name is None else name
            player = await sign_in(
                client, server, called, pb.PLAYER_KIND_BOT, registration_key, register_again
            )
            wanted = options if match else None
            runner = Runner(client, player, bot_class, wanted, max_tables, races or math.inf)
            await runner.run()
            player = await client.get_player()
            log.info("Done. %s is rated %.0f.", printable(player.name), player.rating)

    asyncio.run(run())
