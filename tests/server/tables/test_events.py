"""The events of a race, in their order, and resignation."""

import pytest

from grandprix import v1 as pb
from tests.support.game import Game, deck_dealing, kinds, stack
from tests.support.user import refused

NEXT_TURN = ["cards_drawn", "decision_opened"]


async def events_of(game, *moves):
    seq = (await game.view()).seq
    await game.step(*moves)
    return await game.events(seq)


@pytest.fixture
def attack(node, monkeypatch):
    """Seat 0 plays an accident on seat 1, of three. Returns the game and the move's events."""

    async def play(victims_hand, mode="ASK"):
        stack(monkeypatch, deck_dealing("ACCIDENT", f"GO {victims_hand}", ""))
        game = await Game.start(node, 3, counter_attack=f"COUNTER_ATTACK_{mode}")
        await game.step("DISCARD KM_25", "PLAY GO", "DISCARD KM_50")
        return game, await events_of(game, "PLAY ACCIDENT 1")

    return play


async def test_the_start(node):
    game = await Game.start(node, 3)
    events = await game.events()
    seating = ["table_created", *["seat_taken"] * 3, "race_started"]
    assert kinds(events) == [*seating, *["cards_drawn"] * 3, *NEXT_TURN]
    first = events[4].race_started.first_seat
    drawn = [(event.cards_drawn.seat, event.cards_drawn.count) for event in events[5:9]]
    assert drawn == [(0, 6), (1, 6), (2, 6), (first, 1)]
    assert (events[-1].decision_opened.number, events[-1].decision_opened.seat) == (1, first)


async def test_an_attack_that_is_countered(attack):
    game, asked = await attack("ELITE_DRIVER")
    assert kinds(asked) == ["card_played", "decision_opened"]
    opened = asked[1].decision_opened
    assert (opened.number, opened.seat, opened.kind) == (5, 1, pb.DECISION_KIND_COUNTER)
    assert (opened.attack, opened.attacker) == (pb.CARD_ACCIDENT, 0)

    events = await events_of(game, "COUNTER ELITE_DRIVER")
    assert kinds(events) == ["attack_countered", *NEXT_TURN]
    assert events[0].attack_countered == pb.AttackCountered(seat=1, card=pb.CARD_ELITE_DRIVER)
    assert (events[1].cards_drawn.count, events[2].decision_opened.number) == (2, 6)
    assert (await game.view()).seats[1].played == [pb.CARD_GO, pb.CARD_ELITE_DRIVER]


async def test_an_attack_that_is_accepted(attack):
    game, _ = await attack("")
    events = await events_of(game, "ACCEPT")
    assert kinds(events) == ["attack_landed", *NEXT_TURN]
    assert events[0].attack_landed == pb.AttackLanded(seat=1, card=pb.CARD_ACCIDENT)


@pytest.mark.parametrize(
    ("mode", "outcome"), [("AUTOMATIC", "attack_countered"), ("OFF", "attack_landed")]
)
async def test_an_attack_about_which_nobody_is_asked(attack, mode, outcome):
    game, events = await attack("ELITE_DRIVER", mode)
    assert kinds(events) == ["card_played", outcome, *NEXT_TURN]
    retry = {"action": "ACTION_PLAY", "card": "CARD_ACCIDENT", "target": 1}
    again = await game.users[0].SubmitMove(table_id=game.id, decision=4, move=retry)
    assert again.seq == events[-1].seq


async def test_a_victim_who_resigns_drops_the_attack(attack):
    game, asked = await attack("")
    victim, view = await game.turn()
    seq = (await victim.Resign(table_id=game.id)).seq
    events = await game.events(asked[-1].seq)
    assert kinds(events) == ["car_retired", "attack_dropped", *NEXT_TURN]
    assert events[1].attack_dropped == pb.AttackDropped(seat=1, card=pb.CARD_ACCIDENT)
    assert (events[-1].seq, events[-1].decision_opened.seat) == (seq, 2)
    with refused("DECISION_NOT_OPEN"):
        await victim.answer(view)


async def test_another_seats_resignation_leaves_the_decision_as_it_is(node, monkeypatch):
    stack(monkeypatch, deck_dealing("", "", ""))  # no attack, whose refusal would change
    game = await Game.start(node, 3)
    user, view = await game.turn()
    leaver = game.users[view.my_seat - 1]
    node.clock.skip(100)
    seq = (await leaver.Resign(table_id=game.id)).seq
    assert kinds(await game.events(view.seq)) == ["car_retired"]
    assert (await user.view(game.id)).decision == view.decision
    gone = await leaver.view(game.id)
    assert gone.seats[gone.my_seat].retire_reason == pb.RETIRE_REASON_RESIGNED and not gone.hand

    moved = await user.answer(view)
    assert await user.answer(view) == moved == (await game.view()).seq
    assert (await leaver.Resign(table_id=game.id)).seq == seq


async def test_the_last_car_wins_and_cannot_resign(node):
    game = await Game.start(node)
    ann, bob = game.users
    seq = (await bob.Resign(table_id=game.id)).seq
    assert kinds(await game.events(seq - 2)) == ["car_retired", "race_finished"]
    view = await game.view()
    assert view.result.reason == pb.FINISH_REASON_LAST_CAR and not view.HasField("decision")
    assert [(it.seat, it.rank) for it in view.result.standings] == [(0, 1), (1, 2)]
    assert (await bob.Resign(table_id=game.id)).seq == seq
    with refused("WRONG_PHASE"):
        await ann.Resign(table_id=game.id)


async def test_resigning_needs_a_token_a_seat_and_a_race(node):
    ann, bob = await node.players(2)
    table_id = (await ann.CreateTable()).view.table_id
    for user, reason in (
        (node.spectator, "TOKEN_REQUIRED"),
        (bob, "NOT_SEATED"),
        (ann, "WRONG_PHASE"),
    ):
        with refused(reason):
            await user.Resign(table_id=table_id)
