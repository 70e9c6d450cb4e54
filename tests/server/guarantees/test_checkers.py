"""The checkers pass a sound history, and each catches the faults that it is there for."""

import asyncio
import copy

import pytest

from grandprix import v1 as pb
from tests.support import guarantees as check
from tests.support.clock import SkippingClock
from tests.support.history import History
from tests.support.node import Node
from tests.support.user import seat


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    async def race():
        node = await Node(str(tmp_path_factory.mktemp("sound") / "db"), SkippingClock()).start()
        history = History()
        users = [history.record(user) for user in await node.players(2)]
        table_id = await seat(users, distance_km=500, seed="checkers")
        watcher = history.record(node.spectator)
        await asyncio.gather(*(user.race(table_id) for user in (*users, watcher)))
        replay = (await watcher.GetReplay(table_id=table_id)).replay
        await node.close()
        return history, replay

    return asyncio.run(race())


def test_a_sound_history_passes(sound):
    check.check_guarantees(*sound)


def an_update(history, *, spectator=False):
    """From the middle of the race, with a card drawn by its viewer, if that is a player."""
    return next(
        told.update
        for told in history.updates
        if told.after_seq > 20
        and (told.viewer_id is None) == spectator
        and len(told.update.events) >= 3
        and told.update.events[-2].cards_drawn.count
        and bool(told.update.events[-2].cards_drawn.cards) != spectator
    )


def a_lost_event(history, _):
    del an_update(history).events[1]


def a_duplicate(history, _):
    events = an_update(history).events
    events.append(events[-1])


def a_reordering(history, _):
    an_update(history).events.reverse()


def two_stories(history, _):
    an_update(history).events[0].time.seconds += 1


def a_skipped_event(history, _):
    del an_update(history).events[0]


def an_event_again(history, replay):
    events = an_update(history).events
    events.insert(0, check.public(replay.events[events[0].seq - 2]))


def a_heartbeat_that_moves_the_cursor(history, replay):
    history.told(None, 3, pb.Update(table_id=replay.view.table_id, seq=7))


def an_event_that_was_never_stored(history, _):
    an_update(history).events[0].card_discarded.card = pb.CARD_ELITE_DRIVER


def a_view_past_the_log(history, _):
    an_update(history).view.seq = 10_000


def a_lost_move(history, _):
    history.moves[5].ask.move.action = pb.ACTION_COUNTER


def a_torn_update(history, _):
    update = an_update(history)
    del update.events[-1]
    update.seq -= 1


def a_wrong_ack(history, _):
    history.moves[5].seq += 1


def a_refused_retry(history, _):
    first = history.moves[-1]
    history.sent(first.player_id, first.ask).refusal = "WRONG_PHASE"


def a_refused_move_that_counted(history, _):
    history.moves[5].seq, history.moves[5].refusal = None, "CARD_NOT_IN_HAND"


def a_leaked_draw(history, _):
    an_update(history, spectator=True).events[-2].cards_drawn.cards.append(pb.CARD_GO)


def a_leaked_hand(history, _):
    an_update(history, spectator=True).view.hand.append(pb.CARD_GO)


def leaked_moves(history, _):
    an_update(history, spectator=True).view.decision.legal_moves.add(action=pb.ACTION_ACCEPT)


def leaked_reasons(history, _):
    an_update(history, spectator=True).view.decision.unplayable.add(move={"card": pb.CARD_GO})


def an_early_secret(history, replay):
    an_update(history).view.result.CopyFrom(replay.view.result)


def no_view(history, _):
    an_update(history).ClearField("view")


def a_missing_legal_move(history, _):
    del an_update(history).view.decision.legal_moves[0]


def own_cards_withheld(history, _):
    an_update(history).events[-2].cards_drawn.ClearField("cards")


def another_commitment(history, _):
    an_update(history).view.commitment = bytes(32)


def a_rigged_deal(_, replay):
    next(it for it in replay.events if it.cards_drawn.count).cards_drawn.cards.reverse()


FAULTS = {
    check.ordered_and_gapless: [a_lost_event, a_duplicate, a_reordering, two_stories],
    check.resumable: [a_skipped_event, an_event_again, a_heartbeat_that_moves_the_cursor],
    check.durable: [an_event_that_was_never_stored, a_view_past_the_log, a_lost_move],
    check.atomic: [a_torn_update],
    check.safe_to_retry: [a_wrong_ack, a_refused_retry, a_refused_move_that_counted],
    check.secret: [a_leaked_draw, a_leaked_hand, leaked_moves, leaked_reasons, an_early_secret],
    check.complete: [no_view, a_missing_legal_move, own_cards_withheld],
    check.verifiable: [another_commitment, a_rigged_deal],
}


@pytest.mark.parametrize(
    ("guarantee", "plant"), [(it, plant) for it in check.GUARANTEES for plant in FAULTS[it]]
)
def test_a_planted_fault_is_caught(sound, guarantee, plant):
    history, replay = copy.deepcopy(sound)
    history.views.clear()  # the copies must be the updates' own views again
    for told in history.updates:
        history.saw(told.viewer_id, told.update.view)
    plant(history, replay)
    with pytest.raises(check.Violation, match=f"(?m)^{guarantee.__name__}: "):
        check.check_guarantees(history, replay)
