"""`grandprix bench`: load a server with real races, to size a machine."""

import asyncio
import json
import math

import click
from rich.console import Console
from rich.progress import Progress

from grandprix.channel import checked_address
from grandprix.cli.identity import registration_key_option
from grandprix.cli.server import Server, server_options
from grandprix.load import PATHS, Load, Plan, Tally

_PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "max": 100}


@click.command(context_settings={"show_default": True})
@click.option("--tables", type=click.IntRange(1, 10_000), default=100, help="Races at once.")
@click.option("--rounds", type=click.IntRange(1, 10_000), default=1, help="Races for each table.")
@click.option(
    "--path",
    type=click.Choice(list(PATHS), case_sensitive=False),
    default="play",
    help="batched: 50 tables on each Play stream. play: one. socket: one, over a WebSocket. "
    "unary: SubmitMove and StreamEvents.",
)
@click.option(
    "--web",
    metavar="HOST:PORT",
    help="The server's web port, for --path socket. Default: port 8080 of --server's host.",
)
@click.option(
    "--rate",
    type=click.FloatRange(0, 1e6),
    default=0,
    help="Moves a second, over all the tables. 0 is flat out.",
)
@registration_key_option
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@server_options
def bench(
    server: Server,
    tables: int,
    rounds: int,
    path: str,
    web: str | None,
    rate: float,
    registration_key: str,
    as_json: bool,
) -> None:
    """Play real races against a server; report throughput and latency.

    It registers players and leaves unlisted races behind, so aim it at a scratch server, started
    with --no-limits. Latency runs from submitting a move to the opponent's update.
    """
    if math.isnan(rate) or 0 < rate < tables / 5:
        raise click.UsageError(f"--rate must be 0 or at least {tables / 5:g}, or turns time out")
    try:
        web = checked_address(web or f"{server.addresses[0].rpartition(':')[0]}:8080")
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--web") from None
    web_url = f"{'wss' if server.tls or server.ca_file else 'ws'}://{web}"
    plan, tally = Plan(tables, path, rate, registration_key, web_url, server.ca_file), Tally()
    asyncio.run(_run(server, plan, rounds, tally))
    if not tally.latencies:
        raise click.ClickException("every race ended before its first move")
    moves = len(tally.latencies)
    latency = {name: round(1000 * tally.percentile(at), 2) for name, at in _PERCENTILES.items()}
    if as_json:
        counts = {"path": path, "tables": tables, "races": tally.races, "moves": moves}
        speed = {"seconds": round(tally.seconds, 3), "moves_per_s": round(moves / tally.seconds, 1)}
        click.echo(json.dumps(counts | speed | {"latency_ms": latency}))
        return
    click.echo(f"{tally.races:,} races, {moves:,} moves in {tally.seconds:.1f} s ({path} path)")
    click.echo(f"Throughput  {moves / tally.seconds:,.0f} moves/s")
    click.echo("Latency     " + "   ".join(f"{name} {ms:,.1f} ms" for name, ms in latency.items()))


async def _run(server: Server, plan: Plan, rounds: int, tally: Tally) -> None:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Setting up", total=plan.tables * rounds)
        async with Load.open(lambda: server.client(patience=15), plan, tally) as load:
            for _ in range(rounds):
                await load.deal()
                racing = asyncio.create_task(load.race())
                while not (await asyncio.wait([racing], timeout=0.25))[0]:
                    moves = f"{len(tally.latencies):,} moves"
                    progress.update(bar, completed=tally.races, description=moves)
