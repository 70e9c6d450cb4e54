import typing

import pytest

import grandprix_engine as engine
from grandprix import v1 as pb
from grandprix import wire
from tests.engine.positions import ALL_OPTIONS, deal, play, random_race

ENUMS = "Action Card CarStatus CounterAttack DecisionKind FinishReason RetireReason"


def sent(message):
    return type(message).FromString(message.SerializeToString())


@pytest.mark.parametrize("name", ENUMS.split())
def test_an_enum_has_the_names_and_numbers_of_the_wire(name):
    on_wire = dict(getattr(pb, name).items())
    prefix = getattr(pb, name).Name(0).removesuffix("UNSPECIFIED")
    del on_wire[f"{prefix}UNSPECIFIED"]
    assert {prefix + member.name: member.value for member in getattr(engine, name)} == on_wire


def test_each_refusal_is_an_error_reason_on_the_wire():
    reasons = {name.removeprefix("ERROR_REASON_") for name, _ in pb.ErrorReason.items()}
    assert {refusal.name for refusal in engine.Refusal} <= reasons


def test_every_kind_of_event_survives_the_wire():
    dropped = play(deal("GO", "PUNCTURE", counter="ASK"), "GO PUNCTURE>0").resign(0)
    races = [race for options in ALL_OPTIONS for race in random_race(f"{options}", options)]
    events = {event for race in [dropped, *races] for event in race.events}
    assert set(map(type, events)) == set(typing.get_args(engine.Event))
    for event in events:  # a repr tells an enum from its number
        assert repr(wire.event_from_wire(sent(wire.event_to_wire(event)))) == repr(event)


@pytest.mark.parametrize("options", ALL_OPTIONS[::4], ids=str)
def test_a_view_survives_the_wire(options):
    events = []
    for race in random_race("views", options):
        view = race.view(race.decision.seat if race.decision else None)
        events += race.events
        assert repr(wire.view_from_wire(sent(wire.view_to_wire(view)), events)) == repr(view)
