"""What the expert reads from a rival's moves."""

from collections import defaultdict

import pytest

from grandprix_engine import (
    AttackLanded,
    Card,
    CardDiscarded,
    CardPlayed,
    CarRetired,
    Intermediate,
    Race,
    RetireReason,
)
from grandprix_engine.bots.outlook import Outlook
from grandprix_engine.bots.tells import tenths
from tests.engine.positions import deal, play


def chance(race, card):
    """That seat 1 holds one, in tenths, as seat 0 sees it."""
    return tenths(Outlook.of(race.view(0)).guesses[1][card])


def test_everybody_sees_the_same_past_and_no_draw_is_in_it():
    race = play(deal("GO", "PUNCTURE", "REFUEL"), "GO PUNCTURE>0 -REFUEL").resign(1)
    assert {race.view(seat).past for seat in (None, 0, 1, 2)} == {
        (
            CardPlayed(0, Card.GO),
            CardPlayed(1, Card.PUNCTURE, 0),
            AttackLanded(0, Card.PUNCTURE),
            CardDiscarded(2, Card.REFUEL),
            CarRetired(1, RetireReason.RESIGNED),
        )
    }


@pytest.mark.parametrize(
    ("hand", "moves", "lacks", "may_hold"),
    [
        ("", "- -", Card.GO, Card.KM_100),
        ("GO KM_50", "- GO - KM_50", Card.KM_100, Card.KM_25),
        ("GO", "GO GO", Card.RED_FLAG, Card.KM_100),
        ("GO", "- GO PUNCTURE>1 -", Card.SPARE_WHEEL, Card.GO),
        ("GO", "- GO PUNCTURE>1 -", Card.REINFORCED_TYRES, Card.REFUEL),
    ],
)
def test_a_rival_lacks_what_it_would_rather_have_played(hand, moves, lacks, may_hold):
    race = play(deal("GO PUNCTURE", hand), moves)
    assert chance(race, lacks) == 0 < chance(race, may_hold)


def test_a_rival_who_discards_a_remedy_probably_has_another():
    race = deal("", "GO REFUEL")
    kept, thrown = play(race, "- GO - KM_25"), play(race, "- GO - -REFUEL")
    assert chance(thrown, Card.REFUEL) > chance(kept, Card.REFUEL)


def test_the_guess_that_a_rival_holds_a_go_is_about_right():
    held = defaultdict(list)
    for number in range(60):
        race = Race.start(f"tells {number}")
        while race.decision:
            held[chance(race, Card.GO) // 2].append(Card.GO in race.hand(1))
            race = race.play(Intermediate().choose(race.view(race.decision.seat)))
    shares = [sum(held[fifth]) / len(held[fifth]) for fifth in range(5)]
    assert shares == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9], abs=0.15)
