import pytest

from grandprix_engine import Card, CarStatus, Decision, DecisionKind, Move
from tests.engine.positions import asked, car, cards, deal, hand, play, refusal


def punctured(victims_hand, *, counter="ASK", **others):
    """Seat 0 attacks seat 2, of four."""
    race = deal("PUNCTURE", "", f"GO {victims_hand}", "", counter=counter, **others)
    return play(race, "- - GO - PUNCTURE>2")


def test_the_victim_is_asked_before_the_attack_takes_effect():
    race = punctured("REINFORCED_TYRES")
    assert race.decision == Decision(6, 2, DecisionKind.COUNTER, Card.PUNCTURE, 0)
    assert race.legal_moves == (Move.counter(Card.REINFORCED_TYRES), Move.accept())
    assert car(race, 2).rolling


def test_a_countered_car_keeps_rolling_and_is_protected():
    after = car(play(punctured("REINFORCED_TYRES"), "!REINFORCED_TYRES"), 2)
    assert (after.status, after.protections) == (CarStatus.ROLLING, cards("REINFORCED_TYRES"))


def test_a_counter_takes_one_turn_with_two_cards_drawn_and_skips_the_seats_between():
    race = play(punctured("REINFORCED_TYRES"), "!REINFORCED_TYRES")
    assert asked(race) == (2, "TURN")
    assert (len(race.events[1].cards), len(hand(race, 2))) == (2, 7)
    assert asked(play(race, "KM_25")) == (3, "TURN")


@pytest.mark.parametrize("held", ["REINFORCED_TYRES", ""])
def test_on_accepting_the_attack_lands_and_the_seat_after_the_attacker_plays(held):
    race = play(punctured(held), "ok")
    assert car(race, 2).status is CarStatus.PUNCTURE
    assert asked(race) == (1, "TURN")


def test_being_asked_reveals_nothing():
    holder, other = punctured("REINFORCED_TYRES"), punctured("GIANT_TANK")
    assert other.legal_moves == (Move.accept(),)
    assert holder.events == other.events
    for viewer in (None, 0, 1, 3):
        assert holder.view(viewer) == other.view(viewer)


def test_only_the_matching_protection_or_accepting_answers():
    race = punctured("GIANT_TANK")
    assert refusal(race, "!REINFORCED_TYRES") == "CARD_NOT_IN_HAND"
    for text in ("!GIANT_TANK", "GIANT_TANK", "-"):
        assert refusal(race, text) == "WRONG_ACTION"


def test_a_protection_drawn_after_the_attack_is_no_counter():
    race = deal("GO", "PUNCTURE", deck="KM_25 KM_25 REINFORCED_TYRES", counter="ASK")
    race = play(race, "GO PUNCTURE>0 ok")
    assert refusal(race, "!REINFORCED_TYRES") == "WRONG_ACTION"
    assert car(play(race, "REINFORCED_TYRES"), 0).status is CarStatus.NEEDS_GO


@pytest.mark.parametrize("shown", ["REINFORCED_TYRES -", "-REINFORCED_TYRES"])
def test_nobody_is_asked_once_anyone_has_laid_or_discarded_the_protection(shown):
    race = deal("GO", "REINFORCED_TYRES", "PUNCTURE", counter="ASK")
    race = play(race, f"GO {shown} PUNCTURE>0")
    assert (asked(race), car(race, 0).status) == ((0, "TURN"), CarStatus.PUNCTURE)


def test_a_victim_is_asked_though_the_attacker_holds_the_protection():
    race = deal("GO", "PUNCTURE REINFORCED_TYRES", counter="ASK")
    assert asked(play(race, "GO PUNCTURE>0")) == (0, "COUNTER")


def test_an_empty_hand_is_attacked_without_being_asked():
    race = deal("GO GIANT_TANK", "PUNCTURE", spare=0, counter="ASK")
    race = play(race, "GIANT_TANK GO - - - - - - - - PUNCTURE>0")
    assert hand(race, 0) == ()
    assert (asked(race), car(race, 0).status) == ((1, "TURN"), CarStatus.PUNCTURE)


def test_a_counter_with_an_empty_deck_still_gives_its_turn():
    race = play(punctured("REINFORCED_TYRES", spare=0), "!REINFORCED_TYRES")
    assert (asked(race), len(hand(race, 2))) == ((2, "TURN"), 4)


def test_a_counter_with_the_last_card_passes_the_turn_on_from_the_victim():
    race = deal("GO REINFORCED_TYRES", "", "PUNCTURE", spare=0, counter="ASK")
    race = play(race, "GO - - " + "- - - " * 3 + "- - PUNCTURE>0 !REINFORCED_TYRES")
    assert (hand(race, 0), asked(race)) == ((), (1, "TURN"))


def test_pole_position_counters_a_slow_zone():
    race = deal("GO POLE_POSITION", "SLOW_ZONE", counter="ASK")
    after = car(play(race, "GO SLOW_ZONE>0 !POLE_POSITION"), 0)
    assert (after.rolling, after.slowed) == (True, False)


def test_pole_position_against_a_red_flag_also_ends_an_earlier_slow_zone():
    race = deal("GO POLE_POSITION", "SLOW_ZONE RED_FLAG", counter="ASK")
    race = play(race, "GO SLOW_ZONE>0 ok - RED_FLAG>0")
    assert car(race, 0).slowed
    after = car(play(race, "!POLE_POSITION"), 0)
    assert (after.rolling, after.slowed) == (True, False)


def test_automatic_counters_for_a_holder_without_asking():
    race = punctured("REINFORCED_TYRES", counter="AUTOMATIC")
    assert (asked(race), car(race, 2).protections) == ((2, "TURN"), cards("REINFORCED_TYRES"))
    assert car(race, 2).rolling


@pytest.mark.parametrize(("counter", "held"), [("AUTOMATIC", ""), ("OFF", "REINFORCED_TYRES")])
def test_otherwise_the_attack_lands_without_asking(counter, held):
    race = punctured(held, counter=counter)
    assert (asked(race), car(race, 2).status) == ((1, "TURN"), CarStatus.PUNCTURE)
