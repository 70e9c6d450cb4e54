"""How long the expert takes over a turn, in CPU time: python -m tests.benchmarks.thinking"""

import gc
from statistics import fmean, quantiles
from time import process_time

import click

from grandprix_engine import Expert, Options, Race
from grandprix_engine.bots.network import shipped


@click.command(help=__doc__)
@click.option("--races", type=click.IntRange(1), default=200, show_default=True)
def main(races):
    for seats in (2, 3, 4):
        started = process_time()
        shipped(f"moves_{seats}")
        loading, taken = process_time() - started, []
        gc.freeze()
        for number in range(races):
            race = Race.start(f"thinking/{number}", Options(seats))
            while race.decision:
                view, started = race.view(race.decision.seat), process_time()
                move = Expert().choose(view)
                if not race.decision.attack:
                    taken.append(1000 * (process_time() - started))
                race = race.play(move)
        click.echo(
            f"{seats} seats: mean {fmean(taken):.2f} ms, 99% within "
            f"{quantiles(taken, n=100)[-1]:.1f}, longest {max(taken):.1f}, of {len(taken)} turns; "
            f"{1000 * loading:.0f} ms to load"
        )


if __name__ == "__main__":
    main()
