"""Positions for scenarios, and random races for properties."""

import random
from itertools import product

import pytest

from grandprix_engine import Card, CounterAttack, IllegalMove, Move, Options, Race

FILLER = Card.KM_25
ALL_OPTIONS = [Options(*each) for each in product((2, 3, 4), (500, 700, 1000), CounterAttack)]


def cards(names):
    return tuple(Card[name] for name in names.split())


def deal(*hands, deck="", spare=40, km=1000, counter="OFF", first_seat=0):
    """Each hand is filled up to six with 25s, and `spare` more of them lie under the deck."""
    dealt = [card for hand in hands for card in (cards(hand) + (FILLER,) * 6)[:6]]
    options = Options(len(hands), km, CounterAttack[counter])
    return Race.stacked([*dealt, *cards(deck), *[FILLER] * spare], options, first_seat=first_seat)


def move(text):
    """GO plays it, PUNCTURE>1 attacks seat 1, -GO discards it, and - discards a 25.

    !GIANT_TANK counters, and ok accepts.
    """
    if text == "ok":
        return Move.accept()
    if text[0] == "-":
        return Move.discard(Card[text[1:]] if text[1:] else FILLER)
    if text[0] == "!":
        return Move.counter(Card[text[1:]])
    card, _, target = text.partition(">")
    return Move.play(Card[card], int(target) if target else None)


def play(race, moves):
    for text in moves.split():
        race = race.play(move(text))
    return race


def refusal(race, text):
    """The name of the reason that the move is refused for."""
    assert move(text) not in race.legal_moves
    with pytest.raises(IllegalMove) as refused:
        race.play(move(text))
    return refused.value.reason.name


def car(race, seat):
    return race.view().seats[seat].car


def hand(race, seat):
    return race.view(seat).hand


def asked(race):
    return race.decision.seat, race.decision.kind.name


def ranks(race):
    """By seat."""
    return [standing.rank for standing in sorted(race.result.standings)]


def random_race(seed, options, *, mishaps=True):
    """Every moment of a race of random moves, with now and then a timeout or a resignation."""
    dice = random.Random(seed)
    moments = [race := Race.start(seed, options)]
    absent = dice.randrange(4 * options.seats)  # this seat, if there is one, often times out
    while race.decision:
        luck = dice.random() if mishaps else 1
        if luck < 0.003:
            race = race.resign(dice.randrange(options.seats))
        elif luck < (0.4 if race.decision.seat == absent else 0.03):
            race = race.time_out(idle=luck < 0.005)
        else:
            moves = race.legal_moves
            plays = [each for each in moves if each.action.name != "DISCARD"]
            race = race.play(dice.choice(plays if plays and dice.random() < 0.9 else moves))
        moments.append(race)
        assert len(moments) < 300, "the race doesn't end"
    return moments


def with_hidden_cards_permuted(race, seat, dice):
    """The same race to that viewer's eyes: the deck and the other hands are dealt afresh."""
    twin = race.after([])
    state = twin._state
    others = [other for other in range(race.options.seats) if other != seat]
    pool = [*state.deck, *(card for other in others for card in state.hands[other])]
    dice.shuffle(pool)
    for other in others:
        state.hands[other] = tuple(pool.pop() for _ in state.hands[other])
    state.deck = tuple(pool)
    return twin
