import pytest

from grandprix_engine import Action, Card, CarStatus, IllegalMove, Move, Refusal
from tests.engine.positions import asked, car, cards, deal, hand, play, refusal

BREAKDOWNS = [
    ("OUT_OF_FUEL", "REFUEL", "GIANT_TANK"),
    ("PUNCTURE", "SPARE_WHEEL", "REINFORCED_TYRES"),
    ("ACCIDENT", "REPAIRS", "ELITE_DRIVER"),
]
ATTACKS = ["RED_FLAG", "SLOW_ZONE", "OUT_OF_FUEL", "PUNCTURE", "ACCIDENT"]


def test_a_turn_starts_with_a_draw_up_to_seven():
    race = deal("", "", deck="GO REFUEL")
    assert (hand(race, 0)[6:], len(hand(race, 1))) == (cards("GO"), 6)
    assert hand(play(race, "-"), 1)[6:] == cards("REFUEL")


def test_a_hand_keeps_its_order_and_the_oldest_of_equal_cards_leaves():
    race = deal("GO KM_50 GO KM_75 KM_100 REFUEL", "", deck="GO")
    for text in ("GO", "-GO"):
        assert hand(play(race, text), 0) == cards("KM_50 GO KM_75 KM_100 REFUEL GO")


@pytest.mark.parametrize("name", ["GO", "GIANT_TANK"])
def test_a_playable_card_may_be_discarded_to_no_effect_and_no_extra_turn(name):
    before = deal(name, "")
    race = play(before, f"-{name}")
    assert car(race, 0) == car(before, 0)
    assert race.view().discards == cards(name)
    assert asked(race) == (1, "TURN")


def test_there_is_no_pass():
    assert refusal(deal("", ""), "ok") == "WRONG_ACTION"


def test_only_a_card_in_hand_can_be_used():
    race = deal("", "GO")
    assert refusal(race, "GO") == refusal(race, "-GO") == "CARD_NOT_IN_HAND"


def test_only_the_seat_that_is_asked_can_answer():
    with pytest.raises(IllegalMove, match="NOT_YOUR_TURN"):
        deal("GO", "GO").play(Move.play(Card.GO), seat=1)


@pytest.mark.parametrize("km", [25, 50, 75, 100, 200])
def test_distance_needs_a_rolling_car(km):
    race = deal(f"GO KM_{km}", "")
    assert refusal(race, f"KM_{km}") == "CAR_NOT_ROLLING"
    assert car(play(race, f"GO - KM_{km}"), 0).km == km


def test_a_slowed_car_rolls_at_fifty_at_most():
    race = play(deal("GO KM_50 KM_75", "SLOW_ZONE"), "GO SLOW_ZONE>0")
    assert car(race, 0).status is CarStatus.ROLLING
    assert refusal(race, "KM_75") == "CAR_SLOWED"
    assert car(play(race, "KM_50 - KM_25"), 0).km == 75


def test_a_car_never_passes_the_finish():
    race = deal("GO KM_200 KM_200 KM_75 KM_50", "", km=500)
    assert refusal(play(race, "GO - KM_200 - KM_200 - KM_75 -"), "KM_50") == "PAST_THE_FINISH"


def test_two_200s_for_each_car():
    race = play(deal("GO KM_200 KM_200 KM_200", "GO KM_200"), "GO GO KM_200 - KM_200 -")
    assert refusal(race, "KM_200") == "KM_200_LIMIT"
    assert car(play(race, "- KM_200"), 1).km == 200


def test_go_starts_a_car_and_ends_a_red_flag_and_nothing_else():
    race = play(deal("GO GO GO", "RED_FLAG PUNCTURE"), "GO RED_FLAG>0")
    assert car(race, 0).status is CarStatus.RED_FLAG
    race = play(race, "GO")
    assert car(race, 0).status is CarStatus.ROLLING
    assert refusal(play(race, "-"), "GO") == "NOTHING_TO_REMEDY"
    assert refusal(play(race, "PUNCTURE>0"), "GO") == "NOTHING_TO_REMEDY"


@pytest.mark.parametrize(("attack", "remedy", "protection"), BREAKDOWNS)
def test_a_breakdown_takes_its_own_remedy_or_protection_and_then_a_go(attack, remedy, protection):
    race = deal(f"GO REFUEL SPARE_WHEEL REPAIRS {protection}", attack)
    assert refusal(race, remedy) == "NOTHING_TO_REMEDY"
    race = play(race, f"GO {attack}>0")
    assert car(race, 0).status.name == attack
    for wrong in {"REFUEL", "SPARE_WHEEL", "REPAIRS"} - {remedy}:
        assert refusal(race, wrong) == "NOTHING_TO_REMEDY"
    for cure in (remedy, protection):
        assert car(play(race, cure), 0).status is CarStatus.NEEDS_GO


def test_clear_track_leaves_the_status_alone():
    race = deal("GO CLEAR_TRACK", "SLOW_ZONE ACCIDENT")
    assert refusal(race, "CLEAR_TRACK") == "NOTHING_TO_REMEDY"
    after = car(play(race, "GO SLOW_ZONE>0 - ACCIDENT>0 CLEAR_TRACK"), 0)
    assert (after.status, after.slowed) == (CarStatus.ACCIDENT, False)


def test_a_slow_zone_outlasts_stops_and_repairs():
    race = deal("GO REPAIRS GO", "SLOW_ZONE ACCIDENT")
    after = car(play(race, "GO SLOW_ZONE>0 - ACCIDENT>0 REPAIRS - GO"), 0)
    assert (after.status, after.slowed) == (CarStatus.ROLLING, True)


@pytest.mark.parametrize("attack", ATTACKS)
def test_every_attack_needs_a_rolling_target_even_a_slow_zone(attack):
    race = deal(f"{attack} RED_FLAG", "GO")
    assert refusal(race, f"{attack}>1") == "TARGET_NOT_ROLLING"
    assert refusal(play(race, "- GO RED_FLAG>1 -"), f"{attack}>1") == "TARGET_NOT_ROLLING"


def test_an_attack_and_nothing_else_targets_another_seat():
    race = play(deal("GO PUNCTURE", "GO"), "GO GO")
    for text in ("PUNCTURE", "PUNCTURE>0", "PUNCTURE>2", "PUNCTURE>-1", "KM_25>1"):
        assert refusal(race, text) == "INVALID_TARGET"


def test_a_slowed_car_is_not_slowed_again():
    race = play(deal("GO", "SLOW_ZONE SLOW_ZONE"), "GO SLOW_ZONE>0 -")
    assert refusal(race, "SLOW_ZONE>0") == "TARGET_ALREADY_SLOWED"


@pytest.mark.parametrize("attack", ATTACKS)
def test_a_protection_wards_off_its_attack_for_good(attack):
    race = deal(f"GO {Card[attack].protection}", attack)
    race = play(race, f"{Card[attack].protection} GO - - - -")
    assert refusal(race, f"{attack}>0") == "TARGET_PROTECTED"


def test_a_protection_gives_a_whole_extra_turn_with_its_draw():
    race = play(deal("GIANT_TANK", "", deck="KM_50 GO"), "GIANT_TANK")
    assert asked(race) == (0, "TURN")
    assert hand(race, 0)[5:] == cards("KM_50 GO")


def test_a_protection_mends_nothing_but_its_own_attack():
    race = play(deal("GO GIANT_TANK", "SLOW_ZONE PUNCTURE"), "GO SLOW_ZONE>0 - PUNCTURE>0")
    after = car(play(race, "GIANT_TANK"), 0)
    assert (after.status, after.slowed) == (CarStatus.PUNCTURE, True)


@pytest.mark.parametrize(("stop", "status"), [("RED_FLAG", "ROLLING"), ("PUNCTURE", "PUNCTURE")])
def test_pole_position_ends_a_red_flag_and_a_slow_zone_only(stop, status):
    race = deal("GO POLE_POSITION", f"SLOW_ZONE {stop}")
    after = car(play(race, f"GO SLOW_ZONE>0 - {stop}>0 POLE_POSITION"), 0)
    assert (after.status.name, after.slowed) == (status, False)


def test_pole_position_does_not_replace_go():
    race = play(deal("POLE_POSITION GO REFUEL", "OUT_OF_FUEL"), "POLE_POSITION")
    assert refusal(race, "KM_25") == "CAR_NOT_ROLLING"
    assert refusal(play(race, "GO OUT_OF_FUEL>0 REFUEL -"), "KM_25") == "CAR_NOT_ROLLING"


def test_plain_numbers_are_taken_as_the_enums():
    race = play(deal("GO PUNCTURE", "GO"), "GO GO")
    for plain, typed in [
        (Move(1, 9, True), Move.play(Card.PUNCTURE, 1)),
        (Move(2, 1), Move.discard(Card.KM_25)),
        (Move(Action.PLAY, 1), Move.play(Card.KM_25)),
    ]:
        assert repr(race.play(plain).events) == repr(race.play(typed).events)


@pytest.mark.parametrize(
    ("junk", "reason"),
    [
        *[(junk, Refusal.WRONG_ACTION) for junk in (None, Card.GO, "GO", (1, 1, None), Move(9, 1))],
        *[(Move(junk, Card.KM_25), Refusal.WRONG_ACTION) for junk in (0, "PLAY", 1.0, None)],
        *[(Move.play(junk), Refusal.CARD_NOT_IN_HAND) for junk in (0, 99, "GO", 1.0, [], None)],
        *[(Move.play(Card.PUNCTURE, junk), Refusal.INVALID_TARGET) for junk in ("1", 1.0, [1])],
    ],
    ids=repr,
)
def test_junk_is_refused_with_a_reason(junk, reason):
    with pytest.raises(IllegalMove) as refused:
        play(deal("GO PUNCTURE", "GO"), "GO GO").play(junk)
    assert refused.value.reason is reason


def test_a_move_knows_how_far_it_drives():
    moves = [Move.play(Card.KM_75), Move.discard(Card.KM_75), Move.play(Card.GO), Move.accept()]
    assert [move.km for move in moves] == [75, 0, 0, 0]
