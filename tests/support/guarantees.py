"""A checker for each guarantee. Each judges one table's History against its final log."""

import hashlib

from grandprix import v1 as pb
from grandprix import wire
from grandprix.replay import ReplayError, verify_replay
from grandprix_engine import Race


class Violation(AssertionError):
    pass


def require(holds, otherwise):
    if not holds:
        raise Violation(otherwise)


def kind(event):
    return event.WhichOneof("kind")


def public(event):
    shown = pb.Event()
    shown.CopyFrom(event)
    if kind(event) == "cards_drawn":
        shown.cards_drawn.ClearField("cards")
    return shown


class Truth:
    """What a replay says was so at each seq. It shares no code with the server."""

    def __init__(self, replay):
        self.replay, self.log = replay, list(replay.events)
        self.secret = replay.view.result.secret
        self.ends = []
        """The seq of each command's last event."""
        self.answers = {}
        """For each decision that its seat answered itself: the player, the move and the ack."""
        self.races, self._players = {}, {}
        options = wire.options_from_wire(replay.view.options)
        race, players, decision, command = Race.from_events(self.secret, options, []), {}, None, []
        for event, following in zip(self.log, [*self.log[1:], pb.Event()], strict=True):
            if kind(event) in ("seat_taken", "seat_left"):
                players = players | {getattr(event, kind(event)).seat: event.seat_taken.player_id}
            if step := wire.event_from_wire(event):
                race = race.after([step])
            self.races[event.seq], self._players[event.seq] = race, players
            command.append(event)
            if _ends_command(event, following, decision):
                self.ends.append(event.seq)
                if move := _move_in(command[0]):
                    self.answers[decision.number] = players[decision.seat], move, event.seq
                decision, command = race.decision, []

    def seat(self, player_id, seq):
        players = self._players[min(seq, len(self.log))]
        return next((seat for seat in players if player_id and players[seat] == player_id), None)


def _ends_command(event, following, decision):
    if kind(following) in ("race_started", "race_finished", "rematch_started"):
        return False
    if following.table_closed.reason == pb.CLOSE_REASON_TOURNAMENT:
        return False
    if kind(event) == "car_retired":
        return event.car_retired.seat != decision.seat
    of_the_lobby = ("table_created", "seat_taken", "seat_left", "rematch_accepted", "table_closed")
    return kind(event) in ("decision_opened", "race_finished", *of_the_lobby)


def _move_in(event):
    body = getattr(event, kind(event))
    match kind(event):
        case "card_played":
            target = body.target if body.HasField("target") else None
            return pb.Move(action=pb.ACTION_PLAY, card=body.card, target=target)
        case "card_discarded":
            return pb.Move(action=pb.ACTION_DISCARD, card=body.card)
        case "attack_countered":
            return pb.Move(action=pb.ACTION_COUNTER, card=body.card)
        case "attack_landed":
            return pb.Move(action=pb.ACTION_ACCEPT)
    return None


def ordered_and_gapless(history, truth):
    require(list(truth.races) == [*range(1, len(truth.log) + 1)], "the log's numbers have a gap")
    shown = {}
    for told in history.updates:
        seqs, last = [event.seq for event in told.update.events], told.update.seq
        require(seqs == [*range(last - len(seqs) + 1, last + 1)], f"events {seqs}, up to {last}")
        for event in map(public, told.update.events):
            same = shown.setdefault(event.seq, event) == event
            require(same, f"two viewers were told different things as event {event.seq}")


def resumable(history, truth):
    for _, cursor, update, _ in history.updates:
        seqs = [event.seq for event in update.events]
        exact = update.seq >= cursor and seqs == [*range(cursor + 1, update.seq + 1)]
        require(exact, f"after {cursor} came events {seqs}, and the cursor {update.seq}")


def durable(history, truth):
    for told in history.updates:
        for event in told.update.events:
            kept = event.seq <= len(truth.log) and public(truth.log[event.seq - 1]) == public(event)
            require(kept, f"event {event.seq} was shown, and is not in the log")
    for _, view in history.views:
        require(view.seq <= len(truth.log), f"a view at {view.seq} was shown, past the log's end")
    for sent in history.moves:
        kept = truth.answers.get(sent.ask.decision, ())[:2] == (sent.player_id, sent.ask.move)
        require(kept or not sent.seq, f"the acknowledged move {sent.ask.decision} was lost")


def atomic(history, truth):
    require(truth.ends[-1] == len(truth.log), "the log stops in the middle of a command")
    stops = [told.update.seq for told in history.updates if told.update.events]
    for seq in {*stops, *(view.seq for _, view in history.views)}:
        require(seq in truth.ends, f"a viewer was left at {seq}, in the middle of a command")


def safe_to_retry(history, truth):
    attempts = {}
    for sent in history.moves:
        number = sent.ask.decision
        player_id, move, seq = truth.answers.get(number, (None, None, None))
        if sent.seq:
            require(sent.seq == seq, f"move {number} was acknowledged as {sent.seq}, not {seq}")
        spurned = sent.acked_before and sent.refusal not in (None, "LIMIT_EXCEEDED")
        require(not spurned, f"move {number} was acknowledged, and its retry got {sent.refusal}")
        if sent.player_id == player_id:
            attempts.setdefault(number, []).append(sent.ask.move == move and not sent.refusal)
    for number, could_have_counted in attempts.items():
        require(any(could_have_counted), f"the log's move {number} was refused, or never sent")


def secret(history, truth):
    """That nothing hidden is shown. That nothing shown *depends* on it takes two races to tell."""
    for viewer_id, _, update, _ in history.updates:
        seat = truth.seat(viewer_id, update.seq)
        for event in update.events:
            leak = event.cards_drawn.cards and event.cards_drawn.seat != seat
            require(not leak, f"event {event.seq} showed seat {seat} the cards of another")
            early = kind(event) != "race_finished" and truth.secret in event.SerializeToString()
            require(not early, f"event {event.seq} gave away the secret")
    for viewer_id, view in history.views:
        if race := truth.races.get(view.seq):
            mine = race.view(truth.seat(viewer_id, view.seq))
            moves = set(map(wire.move_from_wire, view.decision.legal_moves))
            own = tuple(view.hand) in ((), mine.hand) and moves <= set(mine.legal_moves)
            own &= all(each.move.card in mine.hand for each in view.decision.unplayable)
            require(own, f"the view at {view.seq} showed seat {mine.my_seat} the cards of another")
            early = not race.result and truth.secret in view.SerializeToString()
            require(not early, f"the view at {view.seq} gave away the secret")


def complete(history, truth):
    for viewer_id, _, update, first in history.updates:
        if first or update.events:
            require(update.view.seq == update.seq, f"the update to {update.seq} lacks its view")
        seat = truth.seat(viewer_id, update.seq)
        for event in update.events:
            if kind(event) == "cards_drawn" and event.cards_drawn.seat == seat:
                whole = event in truth.log[event.seq - 1 : event.seq]
                require(whole, f"event {event.seq} didn't show seat {seat} its own cards")
    for viewer_id, view in history.views:
        race = truth.races.get(view.seq)
        if race and (race.decision or race.result):
            expected = race.view(truth.seat(viewer_id, view.seq))
            shown = wire.view_from_wire(view, expected.past)
            require(shown == expected, f"the view at {view.seq} is not the race")


def verifiable(history, truth):
    try:
        verify_replay(truth.replay)
    except ReplayError as error:
        raise Violation(f"the replay is unsound: {error}") from None
    commitment = hashlib.sha256(truth.secret).digest()
    for _, view in history.views:
        require(view.commitment == commitment, f"the view at {view.seq} promised another deck")


GUARANTEES = (
    ordered_and_gapless,
    resumable,
    durable,
    atomic,
    safe_to_retry,
    secret,
    complete,
    verifiable,
)


def check_guarantees(history, replay):
    truth, broken = Truth(replay), []
    for guarantee in GUARANTEES:
        try:
            guarantee(history, truth)
        except Violation as violation:
            broken.append(f"{guarantee.__name__}: {violation}")
    require(not broken, f"at table {replay.view.table_id}\n" + "\n".join(broken))
