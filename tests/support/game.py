"""A race whose every seat the test plays, one move at a time."""

import asyncio
from collections import Counter

from grandprix import v1 as pb
from grandprix_engine import Card, shuffle
from grandprix_engine.cards import DECK
from tests.support.user import seat
from tests.support.waiting import eventually


class Game:
    def __init__(self, users, table_id):
        self.users, self.id = list(users), table_id

    @classmethod
    async def start(cls, node, seats=2, history=None, **options):
        users = await node.players(seats)
        users = [history.record(user) for user in users] if history else users
        return cls(users, await seat(users, **{"distance_km": 500, **options}))

    async def view(self):
        return await self.users[0].view(self.id)

    async def events(self, after_seq=0):
        return await self.users[0].events(self.id, after_seq)

    async def turn(self):
        """Whose decision is open, and their view."""
        view = await self.view()
        user = self.users[view.decision.seat]
        return user, await user.view(self.id) if view.decision.seat else view

    async def step(self, *moves):
        """These moves, or else the first legal one. Returns the last seq."""
        for each in moves or [None]:
            user, view = await self.turn()
            seq = await user.answer(view, move(each) if each else None)
        return seq

    async def play_out(self):
        return (await asyncio.gather(*(user.race(self.id) for user in self.users)))[0]

    async def end(self):
        """Everyone resigns who still can, but seat 0."""
        for user in self.users[1:]:
            if (await self.view()).phase == pb.PHASE_RACING:
                await user.Resign(table_id=self.id)

    async def events_once_any(self, after_seq):
        return await eventually(lambda: self.events(after_seq))


def move(words):
    """ "PLAY GO", "PLAY ACCIDENT 1", "DISCARD KM_25", "ACCEPT"."""
    action, card, target = [*words.split(), None, None][:3]
    card, target = card and f"CARD_{card}", target and int(target)
    return pb.Move(action=f"ACTION_{action}", card=card, target=target)


def asking(view, answer=None):
    """The fields of a SubmitMove for the view's decision, by default its first legal move."""
    answer = move(answer) if isinstance(answer, str) else answer or view.decision.legal_moves[0]
    return {"table_id": view.table_id, "decision": view.decision.number, "move": answer}


def kinds(events):
    return [event.WhichOneof("kind") for event in events]


def seconds(timestamp):
    return timestamp.ToMilliseconds() / 1000


def deck_dealing(*hands):
    """Each hand names its cards and is filled up with 25s and 50s, which lie on the deck too."""
    named = [[Card[name] for name in hand.split()] for hand in hands]
    rest = iter((Counter(DECK) - Counter(card for hand in named for card in hand)).elements())
    dealt = [
        card for hand in named for card in (*hand, *(next(rest) for _ in range(6 - len(hand))))
    ]
    return (*dealt, *rest)


def stack(monkeypatch, *decks):
    """The next races of a node in this process use these decks, and seat 0 plays first."""
    waiting, dealt = list(decks), {}

    def deck_for(secret):
        if secret not in dealt:
            dealt[secret] = tuple(waiting.pop(0))
        return dealt[secret]

    monkeypatch.setattr(shuffle, "shuffled_deck", deck_for)
    monkeypatch.setattr(shuffle, "first_seat", lambda secret, seats: 0)
