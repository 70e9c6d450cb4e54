"""The flags for a table's options, which `play`, `bot` and `arena` share."""

import math
from collections.abc import Callable
from typing import Any, cast

import click

from grandprix import v1 as pb
from grandprix.messages import TableOptions
from grandprix_engine import CounterAttack
from grandprix_engine.options import DISTANCES

DAY = 24 * 60 * 60
DISTANCE = click.Choice(DISTANCES)
COUNTER_ATTACK = click.Choice([mode.name.lower() for mode in CounterAttack], case_sensitive=False)


class Seconds(click.FloatRange):
    name = "number of seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        seconds = super().convert(value, param, ctx)
        if math.isnan(seconds):  # which passes every comparison with the bounds
            self.fail(f"{value!r} is not a valid {self.name}.", param, ctx)
        return seconds


def table_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Each arrives under its name in `TableOptions`; pass them through `given`."""
    flags = [
        click.option("--seats", type=click.IntRange(2, 4), metavar="N", help="How many cars."),
        click.option(
            "--distance",
            "distance_km",
            type=DISTANCE,
            help="The length of the race, in km.",
        ),
        click.option(
            "--counter-attack",
            type=COUNTER_ATTACK,
            callback=lambda _context, _option, mode: (
                mode and pb.CounterAttack.Value(f"COUNTER_ATTACK_{mode.upper()}")
            ),
            help="What happens when a victim holds the protection.  [default: ask]",
        ),
        click.option(
            "--move-timer",
            type=Seconds(0.1, 7 * DAY),
            metavar="SECONDS",
            help="Time for a turn; none by default.",
        ),
        click.option(
            "--counter-timer",
            type=Seconds(0.1, 7 * DAY),
            metavar="SECONDS",
            help="Time to answer an attack; 10 by default.",
        ),
        click.option("--casual", is_flag=True, default=None, help="Leave ratings alone."),
    ]
    for flag in reversed(flags):
        command = flag(command)
    return command


def given(flags: dict[str, Any]) -> TableOptions:
    return cast(TableOptions, {name: value for name, value in flags.items() if value is not None})
