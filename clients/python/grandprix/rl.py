"""Grand Prix for PettingZoo and for Gymnasium, and the way back from a trained policy to a bot.

Observations and actions have one shape for every table, and count seats from the observer's.
"""

import operator
import random
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, SupportsIndex, TypedDict

try:
    import gymnasium
    import numpy as np
    from gymnasium import spaces
    from numpy.typing import NDArray
    from pettingzoo import AECEnv
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper
except ModuleNotFoundError as error:
    message = f"grandprix.rl needs {error.name}: install grandprix-service with its extra, [rl]"
    raise ModuleNotFoundError(message, name=error.name) from None

from grandprix_engine import DECK, Action, Bot, Card, CarStatus, CounterAttack, Move, Options, Race
from grandprix_engine.bots import BUILT_IN
from grandprix_engine.cards import COPIES
from grandprix_engine.legality import KM_200_PER_CAR
from grandprix_engine.options import DISTANCES, SEATS
from grandprix_engine.referee import FULL_HAND
from grandprix_engine.view import View

__all__ = ["ACTIONS", "PolicyBot", "decode", "encode", "env", "gym_env"]

_ATTACKS = [card for card in Card if card.is_attack]
_PROTECTIONS = [card for card in Card if card.is_protection]
_DEFAULTS = Options()
_RENDER_MODES = ["ansi", "human"]
_GYM_ID = "GrandPrix-v0"

ACTIONS: tuple[Move, ...] = (
    *(Move.play(card) for card in Card if not card.is_attack),
    *(Move.play(card, later) for card in _ATTACKS for later in range(1, max(SEATS))),
    *map(Move.discard, Card),
    *map(Move.counter, _PROTECTIONS),
    Move.accept(),
)
"""What each action means. A target of 1 is the seat after the mover's, and so on."""

_NUMBERS = {move: number for number, move in enumerate(ACTIONS)}
_PER_SEAT = 6 + len(CarStatus) + len(_PROTECTIONS) + 2
_SIZE = 2 * len(Card) + max(SEATS) * _PER_SEAT + 2 + len(CounterAttack) + len(_ATTACKS)


class Observation(TypedDict):
    observation: NDArray[np.float32]
    action_mask: NDArray[np.int8]


def encode(view: View) -> Observation:
    """A seat's view as numbers from 0 to 1, and a mask of its legal actions."""
    me, count, decision = _seat_of(view), len(view.seats), view.decision
    hand, unseen, longest = Counter(view.hand), view.unseen, max(DISTANCES)
    numbers: list[float] = [hand[card] / FULL_HAND for card in Card]
    numbers += [unseen[card] / COPIES[card] for card in Card]
    for later in range(count):
        number = (me + later) % count
        car, hand_size, _, retired = view.seats[number]
        numbers += [not retired, car.km / longest, (view.options.distance_km - car.km) / longest]
        numbers += [car.slowed, car.km200_played / KM_200_PER_CAR, hand_size / FULL_HAND]
        numbers += [car.status is status for status in CarStatus]
        numbers += [card in car.protections for card in _PROTECTIONS]
        numbers += [decision.seat == number, decision.attacker == number] if decision else [0, 0]
    numbers += [0] * _PER_SEAT * (max(SEATS) - count)
    numbers += [view.deck_size / len(DECK), view.options.distance_km / longest]
    numbers += [view.options.counter_attack is mode for mode in CounterAttack]
    numbers += [decision is not None and decision.attack is card for card in _ATTACKS]

    mask = np.zeros(len(ACTIONS), np.int8)
    for action, card, target in view.legal_moves:
        mask[_NUMBERS[Move(action, card, None if target is None else (target - me) % count)]] = 1
    return {"observation": np.array(numbers, np.float32), "action_mask": mask}


def decode(view: View, action: SupportsIndex) -> Move:
    """The move that an action stands for. Raises ValueError unless the mask allows it."""
    number = _number_of(action)
    move, count = ACTIONS[number], len(view.seats)
    if move.target is not None and move.target < count:
        move = Move(Action.PLAY, move.card, (_seat_of(view) + move.target) % count)
    if move not in view.legal_moves:
        raise ValueError(f"action {number}, {ACTIONS[number]!r}, is 0 in the action_mask")
    return move


def _number_of(action: SupportsIndex) -> int:
    try:
        number = operator.index(action)
    except TypeError:
        number = -1
    if not 0 <= number < len(ACTIONS):
        raise ValueError(f"an action is an integer from 0 to {len(ACTIONS) - 1}, not {action!r}")
    return number


def _seat_of(view: View) -> int:
    if view.my_seat is None:
        raise ValueError("give a seat's view, not a spectator's")
    return view.my_seat


class PolicyBot(Bot):
    """Subclass it and write `policy`: the bot sees just what the environment showed in training."""

    @abstractmethod
    def policy(self, observation: Observation) -> SupportsIndex:
        """Return an action that `observation["action_mask"]` allows."""

    def choose(self, view: View) -> Move:
        return decode(view, self.policy(encode(view)))


def env(
    options: Options = _DEFAULTS, *, render_mode: str | None = None
) -> AECEnv[str, Observation, SupportsIndex | None]:
    """Agents are seat_0, seat_1... The one reward comes last: share of first place - 1/seats."""
    return OrderEnforcingWrapper(_RaceEnv(options, render_mode))


class _RaceEnv(AECEnv[str, Observation, SupportsIndex | None]):
    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "name": "grandprix_v0",
        "render_modes": _RENDER_MODES,
        "is_parallelizable": False,
    }

    def __init__(self, options: Options, render_mode: str | None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        _check(options, render_mode)
        self.render_mode = render_mode
        self.possible_agents = [f"seat_{seat}" for seat in range(options.seats)]
        self.action_spaces = {
            agent: spaces.Discrete(len(ACTIONS)) for agent in self.possible_agents
        }
        self.observation_spaces: dict[str, spaces.Space[Any]] = {
            agent: _observation_space() for agent in self.possible_agents
        }
        self._options = options
        self._dice = random.Random()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """A seed fixes this deal and those of the unseeded resets after it."""
        if seed is not None:
            self._dice.seed(operator.index(seed))
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None  # type: ignore[assignment]
        self._go_to(Race.start(self._dice.randbytes(32), self._options))

    def view(self, agent: str) -> View:
        """The agent's own view, for a Bot to take that seat."""
        return self._race.view(self.possible_agents.index(agent))

    def observe(self, agent: str) -> Observation:
        return encode(self.view(agent))

    def step(self, action: SupportsIndex | Move | None) -> None:
        """Takes an action, or a Bot's move. An illegal one raises, and changes nothing."""
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)  # type: ignore[arg-type]
            return
        if action is None:
            raise ValueError(f"{self.agent_selection} is still racing, so it needs an action")
        view = self.view(self.agent_selection)
        self._go_to(self._race.play(action if isinstance(action, Move) else decode(view, action)))

    def _go_to(self, race: Race) -> None:
        self._race = race
        if race.decision:
            self.agent_selection = self.possible_agents[race.decision.seat]
        elif race.result:
            for seat, agent in enumerate(self.agents):
                self.rewards[agent] = _reward(race, seat)
                self.terminations[agent] = True
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        return _render(self._race, self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""


def gym_env(
    rivals: Sequence[str | Callable[[], Bot]] = ("intermediate",),
    options: Options | None = None,
    *,
    render_mode: str | None = None,
) -> gymnasium.Env[Observation, SupportsIndex]:
    """You are seat 0, against one to three rivals: built-in bots by name, or classes of Bot.

    The one reward comes last, as in `env`. An action that the mask forbids retires your car.
    """
    return gymnasium.make(_GYM_ID, rivals=rivals, options=options, render_mode=render_mode)


class _SoloEnv(gymnasium.Env[Observation, SupportsIndex]):
    # Gymnasium's checker and its recorders want a rate, even for text.
    metadata = {"render_modes": _RENDER_MODES, "render_fps": 1}  # noqa: RUF012
    _race: Race

    def __init__(
        self,
        rivals: Sequence[str | Callable[[], Bot]] = ("intermediate",),
        options: Options | None = None,
        render_mode: str | None = None,
    ) -> None:
        if not isinstance(rivals, list | tuple) or len(rivals) + 1 not in SEATS:
            raise ValueError(f"rivals must be a list of one to three bots, not {rivals!r}")
        self._makers = [_maker_of(rival) for rival in rivals]
        self._options = Options(len(rivals) + 1) if options is None else options
        _check(self._options, render_mode)
        if (seats := self._options.seats) != len(rivals) + 1:
            raise ValueError(f"{seats} seats take {seats - 1} in rivals, not {len(rivals)}")
        self.render_mode = render_mode
        self.action_space = spaces.Discrete(len(ACTIONS))
        self.observation_space = _observation_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """A seed fixes the deals and the rivals' dice from here on."""
        super().reset(seed=seed)
        self._rivals = {seat: make() for seat, make in enumerate(self._makers, 1)}
        for bot in self._rivals.values():
            bot.seed = self.np_random.bytes(16).hex()
        self._play_rivals(Race.start(self.np_random.bytes(32), self._options))
        return encode(self.view()), {}

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        number, view = _number_of(action), self.view()
        if not view.legal_moves:
            raise gymnasium.error.ResetNeeded("the race is over: call reset()")
        try:
            move = decode(view, number)
        except ValueError:  # Gymnasium lets an agent take any action in the space
            self._race = self._race.resign(0)
            return encode(self.view()), -1 / self._options.seats, True, False, {"retired": True}
        self._play_rivals(self._race.play(move))
        over = self._race.result is not None
        return encode(self.view()), _reward(self._race, 0), over, False, {"retired": False}

    def view(self) -> View:
        """Your own view, as a Bot would get it."""
        return self._race.view(0)

    def action_masks(self) -> NDArray[np.bool_]:
        """The mask once more, where sb3-contrib's MaskablePPO looks for it."""
        return encode(self.view())["action_mask"].astype(np.bool_)

    def _play_rivals(self, race: Race) -> None:
        while race.decision and (seat := race.decision.seat):
            race = race.play(self._rivals[seat].choose(race.view(seat)))
        self._race = race
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        return _render(self._race, self.render_mode)


gymnasium.register(_GYM_ID, f"{__name__}:{_SoloEnv.__name__}")


def _maker_of(rival: str | Callable[[], Bot]) -> Callable[[], Bot]:
    if isinstance(rival, str):
        if rival.lower() not in BUILT_IN:
            raise ValueError(f"no bot {rival!r}: give a class or one of {', '.join(BUILT_IN)}")
        return BUILT_IN[rival.lower()]
    if not callable(rival):
        raise TypeError(f"each race makes its rivals anew: give a name or a class, not {rival!r}")
    return rival


def _check(options: Options, render_mode: str | None) -> None:
    if not isinstance(options, Options):
        raise TypeError(f"options must be a grandprix_engine.Options, not {options!r}")
    if render_mode not in (None, *_RENDER_MODES):
        raise ValueError(f"render_mode must be 'ansi', 'human' or None, not {render_mode!r}")


def _observation_space() -> spaces.Space[Any]:
    return spaces.Dict(
        observation=spaces.Box(0, 1, (_SIZE,), np.float32),
        action_mask=spaces.Box(0, 1, (len(ACTIONS),), np.int8),
    )


def _reward(race: Race, seat: int) -> float:
    if not race.result:
        return 0.0
    winners = race.result.winners
    return (seat in winners) / len(winners) - 1 / race.options.seats


def _render(race: Race, mode: str | None) -> str | None:
    if mode == "human":
        print(race)
    return repr(race) if mode == "ansi" else None
