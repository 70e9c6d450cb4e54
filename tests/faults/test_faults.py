"""A short run with each kind of fault, and proof that its judge can say no."""

import asyncio
import copy

import pytest

from tests.faults.run import run
from tests.faults.schedule import FAULTS
from tests.faults.verdict import figures, judge
from tests.support.guarantees import Violation, kind

pytestmark = pytest.mark.timeout(400)


@pytest.fixture(scope="module")
def recorded(postgres, tmp_path_factory):
    """`postgres` is only for its skip: the run crashes one of its own."""
    return asyncio.run(run(tmp_path_factory.mktemp("faults"), len(FAULTS), seed=1))


@pytest.fixture
def outcome(recorded):
    """The run, with its longest rated race copied out to be tampered with."""
    rated = [replay for replay in recorded.replays.values() if replay.view.rated]
    table_id = max(rated, key=lambda replay: len(replay.events)).view.table_id
    outcome = copy.copy(recorded)
    outcome.record = copy.copy(recorded.record)
    outcome.history = copy.deepcopy(recorded.record.tables[table_id])
    outcome.replay = copy.deepcopy(recorded.replays[table_id])
    outcome.record.tables = recorded.record.tables | {table_id: outcome.history}
    outcome.replays = {table_id: None} | recorded.replays | {table_id: outcome.replay}  # first
    return outcome


def an_update(outcome):
    return next(it.update for it in outcome.history.updates if len(it.update.events) > 2)


def test_every_guarantee_holds_under_every_kind_of_fault(recorded):
    judge(recorded)
    assert len(recorded.faults) == len(FAULTS)
    counted = figures(recorded)
    assert counted["rated races"] and counted["moves acknowledged"] > 50
    assert recorded.record.failures, "no client noticed a fault"


def test_a_lost_move_is_caught(outcome):
    last_ack = max(sent.seq or 0 for sent in outcome.history.moves)
    log = outcome.replay.events
    opened = [event.seq for event in log if kind(event) == "decision_opened"]
    del log[max(seq for seq in opened if seq < last_ack) :]
    with pytest.raises(Violation, match="durable: "):
        judge(outcome)


def test_a_lost_event_is_caught(outcome):
    del an_update(outcome).events[0]
    with pytest.raises(Violation, match="resumable: "):
        judge(outcome)


def test_an_event_delivered_twice_is_caught(outcome):
    events = an_update(outcome).events
    events.append(events[-1])
    with pytest.raises(Violation, match="ordered_and_gapless: "):
        judge(outcome)


def test_a_move_that_counted_twice_is_caught(outcome):
    again = copy.copy(next(sent for sent in outcome.history.moves if sent.seq))
    again.seq += 3
    outcome.history.moves.append(again)
    with pytest.raises(Violation, match="safe_to_retry: "):
        judge(outcome)


def test_reordered_events_are_caught_even_if_renumbered(outcome):
    events = an_update(outcome).events
    events[0].seq, events[1].seq = events[1].seq, events[0].seq
    events.sort(key=lambda event: event.seq)
    with pytest.raises(Violation, match="durable: "):
        judge(outcome)


def test_a_rating_that_missed_a_race_is_caught(outcome):
    outcome.players = copy.deepcopy(outcome.players)
    rated = next(player for player in outcome.players if player.rated_races)
    rated.rated_races -= 1
    with pytest.raises(Violation, match="the rating of"):
        judge(outcome)
