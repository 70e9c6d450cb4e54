import random

import pytest

from grandprix_engine import DECK, Car, CarStatus, CounterAttack, Expert, Options, Race, Seat
from grandprix_engine.bots import endgame
from grandprix_engine.referee import Referee


def ending(number, cards, counter=CounterAttack.ASK, seats=2):
    """A close race with the deck out, and that many cards in each hand. Seat 0 is to move."""
    dice = random.Random(number)
    race = Race.stacked(DECK, Options(seats, 500, counter))
    state, deck = race._state, dice.sample(DECK, len(DECK))
    for seat in range(seats):
        status = dice.choice([*CarStatus, *[CarStatus.ROLLING] * 12])
        car = Car(dice.choice([325, 350, 375]), status, dice.random() < 0.2)
        state.hands[seat] = tuple(deck.pop() for _ in range(cards))
        state.seats[seat] = Seat(car, cards)
    state.deck, state.discards = (), tuple(deck)
    return race


def sure_share(race):
    """Seat 0's, by plain minimax over every legal move, with none of the search's short cuts."""
    if race.result:
        return (0 in race.result.winners) / len(race.result.winners)
    return (min if race.decision.seat else max)(sure_share(race.play(m)) for m in race.legal_moves)


@pytest.mark.parametrize("counter", [CounterAttack.ASK, CounterAttack.OFF])
def test_the_search_and_the_expert_make_a_move_that_perfect_play_would(counter):
    telling = 0
    for number in range(100):
        race = ending(number, 3, counter)
        shares = {move: sure_share(race.play(move)) for move in race.legal_moves}
        worst_first = sorted(shares, key=shares.get)
        assert shares[endgame.best_of(worst_first, race.view(0))] == max(shares.values())
        assert shares[Expert().choose(race.view(0))] == max(shares.values())
        telling += len(set(shares.values())) > 1
    assert telling >= 20


def test_a_search_stops_at_its_limit(monkeypatch):
    def counted(*arguments):
        steps[-1] += 1
        return answer(*arguments)

    answer, steps = Referee.answer, []
    monkeypatch.setattr(Referee, "answer", counted)
    monkeypatch.setattr(endgame, "MAX_STEPS", 20)
    for number in range(20):
        view = ending(number, 7).view(0)
        steps.append(0)
        assert Expert().choose(view) in view.legal_moves
    assert max(steps) == endgame.MAX_STEPS


def test_there_is_no_search_while_a_card_is_in_doubt():
    assert endgame.is_open(ending(1, 3).view(0))
    assert not endgame.is_open(Race.start("deck").view(0))
    assert not endgame.is_open(ending(1, 3, seats=3).view(0))
    assert not endgame.is_open(ending(1, 3, seats=3).resign(2).view(0))
