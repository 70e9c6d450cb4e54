import numpy as np
import pytest
from pettingzoo.test import api_test, render_test, seed_test

from grandprix import rl
from grandprix_engine import Card, CounterAttack, Intermediate, Move, Options
from tests.engine.positions import ALL_OPTIONS, deal, play, random_race

TABLES = [Options(2), Options(3, 700, CounterAttack.OFF), Options(4, 500, CounterAttack.AUTOMATIC)]


# PettingZoo warns of every masked environment but its own, which it lists by name.
@pytest.mark.filterwarnings("ignore:Observation (is not a NumPy|space for each agent probably)")
@pytest.mark.parametrize("options", TABLES, ids=str)
def test_pettingzoos_own_tests(options):
    api_test(rl.env(options), num_cycles=200)
    seed_test(lambda: rl.env(options), num_cycles=200)


def test_rendering(capsys):
    render_test(rl.env)
    assert "NEEDS_GO" in capsys.readouterr().out


def test_the_mask_is_exactly_the_legal_moves():
    space = rl.env().observation_space("seat_0")
    for options in ALL_OPTIONS[::3]:
        for race in random_race("masks", options)[:-1]:
            view = race.view(race.decision.seat)
            observation, allowed = rl.encode(view), []
            assert space.contains(observation)
            for action in np.flatnonzero(observation["action_mask"]):
                allowed.append(rl.decode(view, action))
            assert len(allowed) == len(view.legal_moves)
            assert set(allowed) == set(view.legal_moves)


def test_a_position_looks_the_same_from_any_seat():
    first = play(deal("GO PUNCTURE", "", "GO"), "GO - GO").view(0)
    second = play(deal("GO", "GO PUNCTURE", "", first_seat=1), "GO - GO").view(1)
    np.testing.assert_equal(rl.encode(first), rl.encode(second))
    action = rl.ACTIONS.index(Move.play(Card.PUNCTURE, 2))
    assert (rl.decode(first, action).target, rl.decode(second, action).target) == (2, 0)


def test_no_action_reaches_a_seat_that_is_not_there():
    view = play(deal("PUNCTURE", "GO"), "- GO").view(0)
    with pytest.raises(ValueError, match="action_mask"):
        rl.decode(view, rl.ACTIONS.index(Move.play(Card.PUNCTURE, 3)))


def test_the_encoding_keeps_its_shape_for_the_policies_trained_on_it():
    assert (len(rl.ACTIONS), rl.env().observation_space("seat_0")["observation"].shape) == (
        53,
        (120,),
    )


def test_a_seed_fixes_the_deals_that_follow():
    def hands(seed):
        env = rl.env()
        return [env.reset(each) or env.unwrapped.view("seat_0").hand for each in (seed, None, None)]

    assert hands(1) == hands(np.int64(1)) != hands(2)
    assert len(set(hands(1))) == 3


@pytest.mark.parametrize("action", [-1, 53, 52, 1.5, "0", None, Move.accept()], ids=repr)
def test_a_bad_action_raises_and_changes_nothing(action):
    env = rl.env()
    env.reset(1)
    before = env.last()
    with pytest.raises(ValueError, match=r"action|ACTION"):
        env.step(action)
    np.testing.assert_equal(env.last(), before)


class FirstAllowed(rl.PolicyBot):
    def policy(self, observation):
        self.seen = observation
        return observation["action_mask"].argmax()


def test_a_policy_sees_and_does_the_same_as_a_bot_and_the_winner_is_rewarded():
    env, policy, rewards = rl.env(Options(3)), FirstAllowed(), {}
    env.reset(4)
    for agent in env.agent_iter():
        observation, rewards[agent], over, _, _ = env.last()
        view = env.unwrapped.view(agent)
        if over:
            env.step(None)
        elif agent == "seat_0":
            assert rewards[agent] == 0
            action = observation["action_mask"].argmax()
            assert policy.choose(view) == rl.decode(view, action)
            np.testing.assert_equal(policy.seen, observation)
            env.step(action)
        else:
            env.step(Intermediate().choose(view))
    (winner,) = view.result.winners
    assert rewards.pop(f"seat_{winner}") == pytest.approx(2 / 3)
    assert list(rewards.values()) == pytest.approx([-1 / 3, -1 / 3])
