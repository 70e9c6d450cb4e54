"""What holds at every moment of random races, under every set of options."""

import random
from collections import Counter
from itertools import pairwise, product

import pytest

from grandprix_engine import (
    DECK,
    Action,
    Card,
    CardsDrawn,
    CarRetired,
    FinishReason,
    IllegalMove,
    Move,
    Race,
)
from tests.engine.positions import ALL_OPTIONS, random_race, with_hidden_cards_permuted


@pytest.fixture(scope="module")
def races():
    seeded = {f"{n} {options}": options for options in ALL_OPTIONS for n in range(4)}
    return {seed: random_race(seed, options) for seed, options in seeded.items()}


def some_moments(races, count):
    moments = [race for each in races.values() for race in each]
    return random.Random(1).sample(moments, count)


def test_every_race_ends_and_each_ending_comes_up(races):
    assert {moments[-1].result.reason for moments in races.values()} == set(FinishReason)
    for moments in races.values():
        assert all(race.legal_moves and not race.result for race in moments[:-1])


def test_the_106_cards_are_conserved(races):
    for moments in races.values():
        gone = []
        for before, race in pairwise(moments):
            for event in race.events:
                if isinstance(event, CarRetired):
                    gone += before.view(event.seat).hand
            view = race.view()
            cards = [*race._state.deck, *view.discards, *gone]
            for number, seat in enumerate(view.seats):
                hand = race.view(number).hand
                assert len(hand) == seat.hand_size <= 7
                assert seat.car.km == sum(card.km for card in seat.played)
                cards += hand + seat.played
            assert tuple(sorted(cards)) == DECK


def test_exactly_the_legal_moves_are_accepted(races):
    every_move = [Move(*each) for each in product(Action, [None, *Card], [None, *range(-1, 5)])]
    for race in some_moments(races, 400):
        accepted = []
        for move in every_move:
            try:
                race.play(move)
            except IllegalMove:
                continue
            accepted.append(move)
        assert Counter(accepted) == Counter(race.legal_moves)
        actions = [move.action for move in race.legal_moves]
        assert actions == sorted(actions)  # plays before discards, a counter before accepting


def test_folding_the_events_gives_the_state(races):
    for seed, moments in races.items():
        for before, race in pairwise(moments):
            assert before.after(race.events) == race
        # Had a step changed the race that it started from, these would differ too.
        for count in (1, len(moments) // 2 + 1, len(moments)):
            events = [event for race in moments[:count] for event in race.events]
            assert Race.from_events(seed, race.options, events) == moments[count - 1]


def test_decisions_are_numbered_from_one_without_gaps(races):
    for moments in races.values():
        numbers = list(dict.fromkeys(race.decision.number for race in moments[:-1]))
        assert numbers == list(range(1, len(numbers) + 1))


def test_races_that_differ_only_in_hidden_cards_look_the_same(races):
    dice, different = random.Random(2), 0
    for race in some_moments(races, 1000):
        viewer = dice.choice([None, *range(race.options.seats)])
        twin = with_hidden_cards_permuted(race, viewer, dice)
        different += twin != race
        assert twin.view(viewer) == race.view(viewer)
    assert different > 900


def test_what_follows_a_move_shows_no_hidden_card_unless_counters_are_automatic(races):
    def public(race):
        return [(e.seat, len(e.cards)) if isinstance(e, CardsDrawn) else e for e in race.events]

    dice = random.Random(3)
    for race in some_moments(races, 1000):
        if race.decision and race.options.counter_attack.name != "AUTOMATIC":
            twin = with_hidden_cards_permuted(race, race.decision.seat, dice)
            for move in race.legal_moves:
                assert public(twin.play(move)) == public(race.play(move))


def test_the_helpers_of_a_view_tell_the_truth(races):
    for race in some_moments(races, 500):
        view = race.view(0)
        racing = {n: seat.car.km for n, seat in enumerate(view.seats) if not seat.retired}
        assert set(view.rivals) == set(racing) - {0}
        assert set(view.leaders) == {n for n in racing if racing[n] == max(racing.values())}
        if len(racing) == race.options.seats:
            others = [card for rival in view.rivals for card in race.view(rival).hand]
            assert view.unseen == Counter([*race._state.deck, *others])
