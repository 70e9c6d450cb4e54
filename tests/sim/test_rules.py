"""The simulator beside the engine, at every step of seeded races at every kind of table."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from grandprix import rl, sim
from grandprix.sim import rules
from grandprix.sim.compiling import compiled
from grandprix_engine import DECK, Action, Card, Options, Race
from grandprix_engine.bots.tells import tells_of
from tests.engine.positions import ALL_OPTIONS, deal, random_race


@compiled
def retire(state):
    rules.retire(state)


def assert_alike(state, race):
    seats = range(race.options.seats)
    for seat in seats:
        numbers, mask = sim.observe(state, seat)
        expected = rl.encode(race.view(seat))
        assert numbers.tolist() == expected["observation"].tolist()
        assert mask.tolist() == expected["action_mask"].tolist()
    for seat, tells in enumerate(tells_of(race.options, race.view().past)):
        assert (state.turn[seat], state.lacked_at[seat].tolist()) == (tells.turn, tells.lacked_at)
    if race.decision:
        view = race.view(race.decision.seat)
        assert state.seat == race.decision.seat
        assert {sim.decode(view, each) for each in sim.legal_actions(state)} == {*view.legal_moves}
    else:
        winners = race.result.winners
        assert not state.legal
        assert [sim.share(state, n) for n in seats] == [
            (n in winners) / len(winners) for n in seats
        ]


def test_moves_observations_and_results_are_the_engines():
    met = Counter()
    for number, options in enumerate(ALL_OPTIONS * 3):
        dice, race = random.Random(number), Race.start(f"{number}", options)
        state = sim.from_race(race)
        while race.decision:
            view = race.view(race.decision.seat)
            if dice.random() < (0.03 if race.decision.attack else 0.002):
                met["retired", bool(race.decision.attack)] += 1
                race = race.resign(view.my_seat)
                retire(state)
            else:
                plays = [each for each in view.legal_moves if each.action is not Action.DISCARD]
                # Protections are held back, so that there is something to counter with.
                plays = [each for each in plays if each[:2] < (Action.PLAY, 16) or each[0] > 1]
                move = dice.choice(plays if plays and dice.random() < 0.9 else view.legal_moves)
                met[move.action] += 1
                race = race.play(move)
                sim.step(state, sim.action_of(view, move))
            assert_alike(state, race)
        met[race.result.reason.name] += 1
    assert len(met) == len(Action) + 2 + 3, met


def test_a_state_can_be_taken_from_any_moment_of_a_race():
    for options in ALL_OPTIONS:
        moments = random_race(f"moments {options}", options)
        for race in [*moments[::5], moments[-1]]:
            assert_alike(sim.from_race(race), race)


def test_a_state_from_a_view_shows_that_view_and_deals_the_rest():
    for options in ALL_OPTIONS[::2]:
        for number, race in enumerate(random_race(f"views {options}", options)[::7]):
            view = race.view(seat := number % options.seats)
            state = sim.from_view(view, number)
            np.testing.assert_equal(sim.observe(state, seat), tuple(rl.encode(view).values()))
            dealt = np.bincount(state.deck[: state.deck_size], minlength=20) + state.hands.sum(0)
            assert (dealt <= state.hidden).all()
            assert state.hands.sum(1).tolist()[: options.seats] == [s.hand_size for s in view.seats]


def test_every_unseen_card_is_as_likely_in_a_rivals_hand_and_at_each_end_of_the_deck():
    view, count = Race.start("even").view(0), 10_000
    states = sim.copies(sim.from_view(view), count)
    for state in states:
        sim.redeal(state, 0)
    odds = np.array([0, *(view.unseen[card] for card in Card)]) / view.unseen.total()
    top, bottom = states["deck"][:, view.deck_size - 1], states["deck"][:, 0]
    for found in (states["hands"][:, 1].sum(0), *(np.bincount(x, None, 20) for x in (top, bottom))):
        expected = odds * found.sum()
        assert (abs(found - expected) <= 4 * np.sqrt(expected)).all()


def test_a_copy_goes_its_own_way_with_the_same_dice():
    state = sim.from_view(Race.start("copy").view(), seed=5)
    before, twins = state.tobytes(), [state.copy(), state.copy()]
    for twin in twins:
        while twin.legal:
            sim.step(twin, sim.random_policy(twin))
    assert twins[0].tobytes() == twins[1].tobytes() != before == state.tobytes()
    assert state.nbytes == sum(state.dtype[name].itemsize for name in state.dtype.names)


def test_an_authors_compiled_search_gives_the_same_on_any_thread_as_in_python():
    def wins(start):
        total = 0.0
        for state in sim.copies(start, 20):
            while state.legal:
                actions = sim.legal_actions(state)
                sim.step(state, actions[sim.roll(state, len(actions))])
            total += sim.share(state, 0)
        return total

    starts = [sim.from_race(Race.start("threads"), seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(numba.njit(nogil=True)(wins), starts))
    assert found == list(map(wins, starts))
    assert len(set(found)) > 1


@pytest.mark.parametrize("action", [-1, 0, 52, 53, 64 + 29, 2**40])
def test_an_illegal_action_raises_and_changes_nothing(action):
    state = sim.from_race(Race.stacked(DECK))
    before = state.tobytes()
    with pytest.raises(ValueError, match="not legal"):
        sim.step(state, action)
    assert state.tobytes() == before


def test_what_compiled_code_could_not_hold_is_refused():
    state = sim.from_race(Race.start("seats", Options(3)))
    for function in (sim.share, sim.observe, sim.redeal):
        with pytest.raises(ValueError, match="no such seat"):
            function(state, 3)
    with pytest.raises(ValueError, match="standard deck"):
        sim.from_race(deal("GO", "GO"))
    with pytest.raises(TypeError, match="a Race"):
        sim.from_race(Race.start("view").view())
    with pytest.raises(ValueError, match="over"):
        sim.random_policy(sim.from_race(Race.start("over").resign(0)))
