"""Secret: two races that differ only in cards hidden from a viewer look the same to that viewer."""

import random
from contextlib import aclosing

import pytest

from grandprix import v1 as pb
from grandprix import wire
from grandprix_engine import CardsDrawn, Options, Race
from grandprix_engine.cards import DECK
from tests.support.game import Game, asking, deck_dealing, move, stack
from tests.support.presence import passing
from tests.support.transports import Failed
from tests.support.user import seat

IDS = {"table_id", "invite_code", "commitment"}
PROBES = ["PLAY KM_100", "PLAY ACCIDENT 1", "COUNTER ELITE_DRIVER", "DISCARD GO", "ACCEPT"]


def blank_ids_and_times(message):
    for field, value in message.ListFields():
        if field.name in IDS:
            setattr(message, field.name, b"id" if isinstance(value, bytes) else "id")
        elif field.message_type and field.message_type.name == "Timestamp":
            value.Clear()
        elif field.message_type:
            for each in value if field.is_repeated else [value]:
                blank_ids_and_times(each)
    return message


async def told(call):
    """Fields unknown to this client would stay in the bytes."""
    try:
        return blank_ids_and_times(await call).SerializeToString(deterministic=True)
    except Failed as failure:
        return failure.code, failure.reason, failure.message


async def all_that_is_told(viewers, game, moves, probes):
    """To these viewers, while the moves are made: updates, views, listings and refusals."""
    notes = []
    async with aclosing(viewers[0].StreamEvents(table_id=game.id)) as responses:
        notes.append(await told(anext(responses)))
        for number, each in enumerate(moves):
            user, view = await game.turn()
            viewer = viewers[number % len(viewers)]
            notes.append(await told(viewer.GetTable(table_id=game.id)))
            for probe in probes(number):
                if viewer is not user or probe not in view.decision.legal_moves:
                    notes.append(await told(viewer.SubmitMove(**asking(view, probe))))
            notes.append(await user.answer(view, each))
            notes.append(await told(anext(responses)))
    for viewer in viewers:
        notes.append(await told(viewer.ListEvents(table_id=game.id)))
        notes.append(await told(viewer.GetReplay(table_id=game.id)))
        [listed] = (await viewer.ListTables(page_size=1)).tables
        notes.append(blank_ids_and_times(listed).SerializeToString())
    return notes


async def assert_look_alike(node, seats, moves, probes):
    """To seat 0 and to a spectator; and, or this would prove nothing, not to seat 1."""
    users, notes, hands = await node.players(seats), [], []
    for _ in range(2):
        game = Game(users, await seat(users, distance_km=1000))
        notes.append(await all_that_is_told([users[0], node.spectator], game, moves, probes))
        hands.append((await users[1].view(game.id)).hand)
    assert hands[0] != hands[1]
    assert notes[0] == notes[1]


def twins(dice, seats):
    """Moves, and two decks that allow them and differ only in cards that seat 0 never sees."""
    deck = dice.sample(DECK, len(DECK))
    race = Race.stacked(deck, Options(seats, 1000))
    moves, places, unseen = [], iter(range(len(deck))), [[] for _ in range(seats)]
    for _ in range(24):
        for event in race.events:
            if isinstance(event, CardsDrawn):
                unseen[event.seat] += [next(places) for _ in event.cards]
        chosen, hand = dice.choice(race.legal_moves[:2]), unseen[race.decision.seat]
        if chosen.card:
            hand.remove(next(place for place in hand if deck[place] == chosen.card))
        moves.append(wire.move_to_wire(chosen))
        race = race.play(chosen)
    for event in race.events:
        if isinstance(event, CardsDrawn):
            unseen[event.seat] += [next(places) for _ in event.cards]
    hidden, twin = [*(place for hand in unseen[1:] for place in hand), *places], list(deck)
    for place, source in zip(hidden, dice.sample(hidden, len(hidden)), strict=True):
        twin[place] = deck[source]
    return moves, (deck, twin)


@pytest.mark.parametrize("seats", [2, 4])
async def test_races_that_differ_in_hidden_cards_look_alike(node, monkeypatch, seats, transport):
    moves, decks = twins(random.Random(f"{seats} {transport}"), seats)
    stack(monkeypatch, *decks)
    await assert_look_alike(node, seats, moves, lambda number: [move(PROBES[number % 5])])


async def test_being_asked_to_counter_says_nothing_of_the_protection(node, monkeypatch):
    attacker = "GO ACCIDENT"
    stack(monkeypatch, deck_dealing(attacker, "GO ELITE_DRIVER"), deck_dealing(attacker, "GO GO"))
    moves = [*map(move, ["PLAY GO", "PLAY GO", "PLAY ACCIDENT 1", "ACCEPT", "DISCARD KM_25"])]
    await assert_look_alike(node, 2, moves, lambda _: map(move, PROBES))


async def test_who_is_away_and_what_is_unplayable_say_nothing_of_a_hand(node, monkeypatch):
    mine = "ACCIDENT PUNCTURE REPAIRS"
    stack(monkeypatch, deck_dealing(mine, "GO ELITE_DRIVER"), deck_dealing(mine, "GO SLOW_ZONE"))
    users, notes = await node.players(2), []
    for _ in range(2):
        game = Game(users, await seat(users, claim_after={"seconds": 60}))
        notes.append([])
        for each in ("DISCARD KM_25", "PLAY GO"):
            await game.step(each)
            await passing([node], 6)
            view = await game.view()
            assert view.seats[1].away
            assert view.decision.HasField("claimable_at")
            assert bool(view.decision.unplayable) == (each == "PLAY GO")
            for viewer in (users[0], node.spectator):
                notes[-1].append(await told(viewer.GetTable(table_id=game.id)))
    assert notes[0] == notes[1]


async def test_a_retired_hand_leaves_unseen(node, monkeypatch):
    stack(monkeypatch, deck_dealing("", "GO GIANT_TANK", ""), deck_dealing("", "REFUEL GO", ""))
    users, notes = await node.players(3), []
    for _ in range(2):
        table_id = await seat(users)
        await users[1].Resign(table_id=table_id)
        assert (await users[0].view(table_id)).phase == pb.PHASE_RACING
        viewers = users[0], users[2], node.spectator
        notes.append([await told(viewer.ListEvents(table_id=table_id)) for viewer in viewers])
    assert notes[0] == notes[1]
