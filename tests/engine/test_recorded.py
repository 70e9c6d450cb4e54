"""recorded_races.txt must deal and play the same for good: stored races and replays depend on it.

A race is its seed and options, then each command (>) with the events that came of it.
"""

from dataclasses import astuple
from pathlib import Path

import pytest

from grandprix_engine import CounterAttack, Options, Race
from tests.engine.positions import play

RECORDS = Path(__file__).with_name("recorded_races.txt").read_text("utf-8").strip().split("\n\n")


def words(value):
    if isinstance(value, tuple):
        return " ".join(words(part) for part in value if part is not None)
    return str(value)


def told(race):
    return "; ".join(f"{type(event).__name__} {words(astuple(event))}" for event in race.events)


def obey(race, command):
    match command.split():
        case ["resign", seat]:
            return race.resign(int(seat))
        case ["timeout" | "idle" as kind]:
            return race.time_out(idle=kind == "idle")
    return play(race, command)


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.split("\n")[0])
def test_a_recorded_race(record):
    heading, dealt, *steps = record.split("\n")
    seed, seats, km, counter = heading.split()
    race = Race.start(seed, Options(int(seats), int(km), CounterAttack[counter]))
    assert told(race) == dealt
    for step in steps:
        command, events = step.removeprefix("> ").split(": ")
        race = obey(race, command)
        assert told(race) == events
    assert race.result
