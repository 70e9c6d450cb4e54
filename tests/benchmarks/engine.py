"""Moves a second on one core, beside two other card engines: python -m tests.benchmarks.engine

The peers come with `.tools/bin/uv sync --frozen --inexact --all-extras --group peers`. In every
row a move is: get the mover's observation and legal moves, pick one at random, apply it. Shuffling
and dealing are timed too, but don't count as moves.
"""

import random
import statistics
import time
from itertools import count

import click

from grandprix import arena
from grandprix_engine import Options, Race

BASELINE = "RLCard uno"


def engine():
    for number in count():
        race, moves = Race.start(str(number)), 0
        while decision := race.decision:
            race = race.play(random.choice(race.view(decision.seat).legal_moves))
            moves += 1
        yield moves


def arena_of_random_bots():
    for number in count():
        match = arena.Match(("random", "random"), Options(), str(number), deals=10)
        yield sum(sum(outcome.moves) for outcome in arena.run(match))


def rlcard_uno():
    import rlcard

    env = rlcard.make("uno", config={"seed": 1})
    while True:
        (state, _), moves = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(random.choice(list(state["legal_actions"])))
            moves += 1
        yield moves


def openspiel_crazy_eights():
    import pyspiel

    game = pyspiel.load_game("crazy_eights", {"players": 2})
    while True:
        state, moves = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                actions, chances = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(random.choices(actions, chances)[0])
            else:
                state.observation_tensor()
                state.apply_action(random.choice(state.legal_actions()))
                moves += 1
        yield moves


def moves_a_second(games, seconds):
    started, moves = time.process_time(), 0
    while (spent := time.process_time() - started) < seconds:
        moves += next(games)
    return moves / spent


@click.command(help=__doc__)
@click.option("--seconds", type=click.FloatRange(0.01, 60), default=2.0, help="For each round.")
@click.option("--rounds", type=click.IntRange(1, 100), default=5)
def main(seconds, rounds):
    random.seed(1)
    rows = {
        "Grand Prix engine": engine(),
        "Grand Prix arena, random bots": arena_of_random_bots(),
        BASELINE: rlcard_uno(),
        "OpenSpiel crazy_eights": openspiel_crazy_eights(),
    }
    try:
        for games in rows.values():
            next(games)  # imports and warms up
    except ModuleNotFoundError as error:
        raise click.ClickException(f"{error.name} is missing: see --help") from None
    # Interleaved, so that a change in the machine's load falls on every row alike.
    rates = [{name: moves_a_second(rows[name], seconds) for name in rows} for _ in range(rounds)]
    for name in rows:
        rate = statistics.median(each[name] for each in rates)
        ratio = statistics.median(each[name] / each[BASELINE] for each in rates)
        click.echo(f"{name:30} {rate:9,.0f} moves/s {ratio:5.2f} x {BASELINE}")


if __name__ == "__main__":
    main()
