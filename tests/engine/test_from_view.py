"""`Race.from_view`: a race that fits what one seat knows."""

import random
from collections import Counter

import pytest

from grandprix_engine import Card, Options, Race
from tests.engine.positions import ALL_OPTIONS, random_race


def test_it_gives_the_same_view_in_every_position_and_can_be_raced_to_the_end():
    dice, met = random.Random(1), Counter()
    for options in ALL_OPTIONS:
        for count, race in enumerate(random_race(f"guess {options}", options)):
            for seat in (None, *range(options.seats)):
                view = race.view(seat)
                guess = Race.from_view(view, dice)
                assert guess.view(seat) == view
            others = [guess.view(other).hand for other in range(options.seats) if other != seat]
            dealt = Counter(guess._state.deck) + Counter(card for hand in others for card in hand)
            assert dealt <= view.unseen
            assert list(map(len, others)) == [each.hand_size for each in view.seats[:-1]]

            retired = sum(bool(each.retired) for each in view.seats)
            met.update(counter=bool(race.decision and race.decision.attack), retired=retired)
            if count % 20 == 0:
                while guess.decision:
                    guess = guess.play(guess.legal_moves[0])
                assert guess.result.winners
    assert min(met["counter"], met["retired"]) > 50


def test_a_guess_goes_on_as_the_race_does():
    race = Race.start("imola", Options(3))
    race = race.resign((race.decision.seat + 2) % 3)
    seat, move = race.decision.seat, race.legal_moves[0]
    guess = Race.from_view(race.view(seat), random.Random(1))
    assert guess.play(move).view(seat) == race.play(move).view(seat)
    assert guess.resign(seat).result == race.resign(seat).result


def test_the_dice_decide_the_deal_and_every_unseen_card_is_as_likely():
    view, dice = Race.start("imola").view(0), random.Random(1)
    assert Race.from_view(view, random.Random(2)) == Race.from_view(view, random.Random(2))
    held = Counter(card for _ in range(1000) for card in Race.from_view(view, dice).view(1).hand)
    for card, copies in view.unseen.items():
        assert held[card] / held.total() == pytest.approx(copies / view.unseen.total(), abs=0.015)


def test_a_view_of_a_larger_deck_is_refused():
    with pytest.raises(ValueError, match="more cards than the standard deck"):
        Race.from_view(Race.stacked([Card.GO] * 200).view(0), random.Random())
