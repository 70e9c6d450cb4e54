"""Judging a run: each guarantee at each table, and what only the whole run can show."""

from collections import Counter
from dataclasses import dataclass

from grandprix import v1 as pb
from grandprix_server.players import ratings
from tests.faults.record import Record
from tests.support.guarantees import check_guarantees, kind, require


@dataclass
class Outcome:
    """What the clients recorded, and what the store held afterwards."""

    record: Record
    replays: dict[str, pb.Replay]
    unraced: dict[str, pb.Update]
    """The whole log of each table that didn't finish."""
    players: list[pb.Player]
    complaints: list[str]
    faults: Counter

    def events(self, of_kind):
        return [e for replay in self.replays.values() for e in replay.events if kind(e) == of_kind]


def judge(outcome):
    record = outcome.record
    stored = outcome.replays.keys() | outcome.unraced.keys()
    require(not record.tables.keys() - stored, "a table that was shown is lost")
    require(not stored - record.tables.keys(), "a table was made that no client was told of")
    for table_id, replay in outcome.replays.items():
        check_guarantees(record.tables[table_id], replay)
        _check_deadlines(replay)
        _check_refusals(record.tables[table_id], replay)
    for table_id, log in outcome.unraced.items():
        require(all(kind(it) != "race_started" for it in log.events), f"{table_id} is stuck")
        for told in record.tables[table_id].updates:
            kept = log.events[told.after_seq : told.update.seq]
            require(kept == list(told.update.events), f"the log of {table_id} is not as shown")
    require(not record.stale, f"stale reads: {record.stale[:5]}")
    _check_ratings(outcome)
    require(not outcome.complaints, "\n".join(outcome.complaints[:5]))


def _check_deadlines(replay):
    deadline = 0
    for event in replay.events:
        if kind(event) == "decision_opened":
            deadline = event.decision_opened.deadline.ToMilliseconds()
        early = kind(event) == "decision_timed_out" and event.time.ToMilliseconds() < deadline
        require(not early, f"event {event.seq} of {replay.view.table_id} came before its deadline")


def _check_refusals(history, replay):
    """Players send only moves that they were offered, so only a retirement or a timeout can
    have come between. Any other refusal came from a stale table."""
    overtaken, number = set(), 0
    for event in replay.events:
        number = event.decision_opened.number or number
        if kind(event) in ("decision_timed_out", "car_retired"):
            overtaken.add(number)
    for sent in history.moves:
        fair = not sent.refusal or sent.ask.decision in overtaken
        require(fair, f"move {sent.ask.decision} at {sent.ask.table_id} got {sent.refusal}")


def _check_ratings(outcome):
    """Work every rating out again from the results. Each race must begin where its players' last
    ones ended, so a lost or doubled update leaves a race that can't be placed."""
    now = {player.player_id: ratings.newcomer(player.player_id) for player in outcome.players}
    unplaced = [replay.view for replay in outcome.replays.values() if replay.view.rated]
    while unplaced:
        for view in unplaced:
            standings = sorted(view.result.standings, key=lambda standing: standing.seat)
            before = [now[seat.player_id] for seat in view.seats]
            if [it.rating for it in before] == [it.rating_before for it in standings]:
                break
        else:
            require(False, f"the ratings before {unplaced[0].table_id} follow from no other race")
        unplaced.remove(view)
        after = ratings.after_race(before, [standing.rank for standing in standings])
        same = [it.rating for it in after] == [it.rating_after for it in standings]
        require(same, f"the ratings after {view.table_id} don't follow from its result")
        now |= {rating.player_id: rating for rating in after}
    for player in outcome.players:
        due = now[player.player_id]
        same = (player.rating, player.rated_races) == (due.rating, due.rated_races)
        require(same, f"the rating of {player.player_id} is {player.rating}, not {due.rating}")


def figures(outcome):
    histories, replays = outcome.record.tables.values(), outcome.replays.values()
    moves = [sent for history in histories for sent in history.moves]
    acked = {(sent.ask.table_id, sent.ask.decision) for sent in moves if sent.seq}
    return {
        "faults": outcome.faults.total(),
        "races": len(replays),
        "rated races": sum(replay.view.rated for replay in replays),
        "rematches": len(outcome.events("rematch_started")),
        "decisions": len(outcome.events("decision_opened")),
        "timeouts": len(outcome.events("decision_timed_out")),
        "moves acknowledged": len(acked),
        "moves sent again after an ack": sum(sent.acked_before for sent in moves),
        "moves sent without an answer": sum(not (sent.seq or sent.refusal) for sent in moves),
        "updates": sum(len(history.updates) for history in histories),
    }
