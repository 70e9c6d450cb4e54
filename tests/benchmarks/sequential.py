"""How often `arena --until-sure` gives each verdict, and after how many races, on made-up deals."""

import random
import statistics
from collections import Counter

from grandprix.arena.statistics import SequentialTest

SWEEPS = 0.25
"""About the part of the deals that one of two similar bots wins from both seats."""


def verdicts(share, *, sweeps, runs):
    """Each verdict's part of the runs, and their median length, if the first bot wins `share`."""
    dice, found, races = random.Random(1), Counter(), []
    lost, won = sweeps / 2 - (share - 0.5), sweeps / 2 + (share - 0.5)
    for _ in range(runs):
        test, verdict, deals = SequentialTest(), None, 0
        while not verdict:
            luck, deals = dice.random(), deals + 1
            verdict = test.add(0 if luck < lost else 1 if luck < lost + won else 0.5)
        found[verdict] += 1 / runs
        races.append(2 * deals)
    return found, statistics.median(races)


if __name__ == "__main__":
    for share in (0.5, 0.51, 0.53, 0.55, 0.6):
        found, races = verdicts(share, sweeps=SWEEPS, runs=500)
        parts = ", ".join(f"{each} {found[each]:.1%}" for each in ("first", "second", "level"))
        print(f"{share:.0%}: {parts}, after {races:,.0f} races")
