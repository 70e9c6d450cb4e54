import pytest

from grandprix_engine import AttackDropped, Card, CarStatus, FinishReason, RetireReason
from tests.engine.positions import asked, car, cards, deal, hand, play, refusal


def retired(race, seat):
    return race.view().seats[seat].retired


def test_a_timeout_discards_the_last_card_that_is_not_a_protection_in_its_oldest_copy():
    race = deal("GO KM_50 KM_75 KM_100 GO GIANT_TANK", "", deck="ELITE_DRIVER").time_out()
    assert race.view().discards == cards("GO")
    assert hand(race, 0) == cards("KM_50 KM_75 KM_100 GO GIANT_TANK ELITE_DRIVER")
    assert asked(race) == (1, "TURN")


def test_with_only_protections_a_timeout_lays_the_last():
    race = play(deal("ELITE_DRIVER GIANT_TANK", "", spare=0), "- " * 8).time_out()
    assert (car(race, 0).protections, asked(race)) == (cards("GIANT_TANK"), (0, "TURN"))


def twice_timed_out(race):
    return play(play(race.time_out(), "- -").time_out(), "- -")


def test_the_third_timeout_in_a_row_retires_instead_of_discarding():
    before = twice_timed_out(deal("", "", ""))
    race = before.time_out()
    assert (retired(before, 0), retired(race, 0)) == (None, RetireReason.TIMED_OUT)
    assert (race.view().discards, asked(race)) == (before.view().discards, (1, "TURN"))


@pytest.mark.parametrize("answer", ["-", "GO"])
def test_answering_a_turn_resets_the_count(answer):
    race = twice_timed_out(play(twice_timed_out(deal("GO", "", "")), f"{answer} - -"))
    assert retired(race, 0) is None
    assert retired(race.time_out(), 0)


def attacked_after_two_timeouts(held):
    race = play(deal(f"GO {held}", "", "PUNCTURE", counter="ASK"), "GO - -")
    return play(play(race.time_out(), "- -").time_out(), "- PUNCTURE>0")


@pytest.mark.parametrize("answer", ["ok", "!REINFORCED_TYRES"])
def test_answering_a_counter_decision_does_not_reset_the_count(answer):
    assert retired(play(attacked_after_two_timeouts("REINFORCED_TYRES"), answer).time_out(), 0)


@pytest.mark.parametrize("idle", [False, True])
@pytest.mark.parametrize(("held", "status"), [("REINFORCED_TYRES", "ROLLING"), ("", "PUNCTURE")])
def test_when_a_counter_runs_out_a_holder_counters_and_nobody_retires(held, status, idle):
    race = attacked_after_two_timeouts(held).time_out(idle=idle)
    assert (car(race, 0).status.name, retired(race, 0)) == (status, None)


def test_a_counter_that_runs_out_does_not_count():
    race = play(deal("GO", "", "PUNCTURE", counter="ASK"), "GO - PUNCTURE>0").time_out()
    assert retired(twice_timed_out(race), 0) is None


def test_without_a_timer_an_idle_turn_retires_the_seat():
    assert retired(deal("", "", "").time_out(idle=True), 0) is RetireReason.IDLE


def test_a_retired_hand_leaves_unseen():
    before = deal("", "GIANT_TANK", "")
    race = before.resign(1)
    assert (retired(race, 1), race.view().seats[1].hand_size) == (RetireReason.RESIGNED, 0)
    assert race.view(0).unseen == before.view(0).unseen
    assert race.view().deck_size == before.view().deck_size


def test_a_retired_car_is_skipped_and_safe_and_its_attacks_stand():
    race = play(deal("GO PUNCTURE", "GO SLOW_ZONE", ""), "GO GO - - SLOW_ZONE>0 -").resign(1)
    assert refusal(race, "PUNCTURE>1") == "TARGET_RETIRED"
    assert car(race, 0).slowed
    assert asked(play(race, "-")) == (2, "TURN")


def test_resigning_twice_changes_nothing():
    race = deal("", "", "").resign(1)
    assert (race.resign(1), race.resign(1).events) == (race, ())


def test_resigning_on_ones_turn_passes_it_on():
    assert asked(deal("", "", "").resign(0)) == (1, "TURN")


def test_another_seats_decision_stays_open_with_its_number():
    race = deal("", "", "")
    assert race.resign(2).decision == race.decision


def attacked():
    return play(deal("PUNCTURE", "", "GO", "", counter="ASK"), "- - GO - PUNCTURE>2")


def test_a_victim_who_retires_drops_the_attack_and_the_seat_after_the_attacker_plays():
    race = attacked().resign(2)
    assert AttackDropped(2, Card.PUNCTURE) in race.events
    assert (car(race, 2).status, asked(race)) == (CarStatus.ROLLING, (1, "TURN"))


def test_an_attacker_who_retires_leaves_the_attack_to_be_answered():
    race = attacked().resign(0)
    assert race.decision == attacked().decision
    race = play(race, "ok")
    assert (car(race, 2).status, asked(race)) == (CarStatus.PUNCTURE, (1, "TURN"))


def test_the_end_cancels_an_open_decision():
    race = attacked().resign(0).resign(1).resign(3)
    assert (race.decision, race.result.winners, car(race, 2).rolling) == (None, (2,), True)


@pytest.mark.parametrize(
    ("seats", "reason"), [(2, FinishReason.LAST_CAR), (3, FinishReason.CARDS_EXHAUSTED)]
)
def test_when_the_last_card_leaves_with_a_retirement_last_car_comes_first(seats, reason):
    race = play(deal(*[""] * seats, spare=0), "- " * (6 * seats - 1))
    assert race.resign(seats - 1).result.reason is reason
