import pytest

from grandprix_engine import FinishReason, IllegalMove, Standing
from tests.engine.positions import asked, deal, hand, play, ranks, refusal


def won():
    race = deal("GO KM_200 KM_200 KM_100", "GO", km=500)
    return play(race, "GO GO KM_200 KM_25 KM_200 - KM_100")


def test_reaching_the_distance_ends_the_race_at_once():
    race = won()
    assert race.result == (FinishReason.DISTANCE_REACHED, (Standing(0, 1, 500), Standing(1, 2, 25)))
    assert (race.decision, race.legal_moves, race.result.winners) == (None, (), (0,))


def test_nothing_follows_the_end():
    assert refusal(won(), "-") == "WRONG_PHASE"
    for step in (won().time_out, lambda: won().resign(0)):
        with pytest.raises(IllegalMove, match="WRONG_PHASE"):
            step()


def test_play_goes_on_from_the_hands_until_nobody_has_a_card():
    race = play(deal("", "GO", spare=1), "- GO - KM_25" + " -" * 8)
    assert (race.view().deck_size, asked(race)) == (0, (0, "TURN"))
    race = play(race, "-")
    assert (race.result.reason, ranks(race)) == (FinishReason.CARDS_EXHAUSTED, [2, 1])


def test_an_empty_hand_is_skipped():
    race = deal("GIANT_TANK ELITE_DRIVER", "", spare=0)
    race = play(race, "GIANT_TANK ELITE_DRIVER" + " -" * 8)
    assert (hand(race, 0), asked(race)) == ((), (1, "TURN"))


def test_an_extra_turn_with_no_card_is_skipped():
    race = play(deal("GIANT_TANK", "", spare=0), "- " * 10 + "GIANT_TANK")
    assert asked(race) == (1, "TURN")


def test_equal_km_share_a_rank():
    race = play(deal("GO", "", "GO", spare=0), "GO - GO KM_25 - KM_25" + " -" * 12)
    assert race.result.standings == (Standing(0, 1, 25), Standing(2, 1, 25), Standing(1, 3, 0))
    assert race.result.winners == (0, 2)


def test_the_last_car_wins_and_the_last_to_retire_comes_next_whatever_their_km():
    race = play(deal("GO", "", "", ""), "GO - - - KM_25").resign(0).resign(3).resign(1)
    assert (race.result.reason, ranks(race)) == (FinishReason.LAST_CAR, [4, 2, 1, 3])


def test_the_retired_rank_behind_every_car_still_in_the_race():
    race = play(deal("GO", "", "", spare=0), "GO - - KM_25").resign(0)
    race = play(race, "- " * 10)
    assert (race.result.reason, ranks(race)) == (FinishReason.CARDS_EXHAUSTED, [3, 1, 1])
