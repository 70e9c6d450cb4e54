"""All that clients sent and were told, to be judged against the guarantees afterwards.

    history = History()
    ann = history.record(ann)    # a User whose calls are noted; `ann.via(...)` needs it again
    ...                          # any faults at all, and then finish the races
    await history.check(ann)     # every guarantee, on every table that was mentioned

Other clients note things themselves, with `told`, `saw` and `sent`.
"""

import itertools
from contextlib import aclosing
from dataclasses import dataclass
from typing import NamedTuple

from grandprix import v1 as pb
from tests.support.guarantees import check_guarantees
from tests.support.transports import Failed, request_type, response_type
from tests.support.user import User

_UNKNOWN_OUTCOME = {"UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED", "INTERNAL", "UNKNOWN"}


class Told(NamedTuple):
    viewer_id: str | None
    after_seq: int
    """The viewer's cursor before this update."""
    update: pb.Update
    first: bool


class Seen(NamedTuple):
    viewer_id: str | None
    view: pb.View


@dataclass
class Sent:
    """A move. With neither a seq nor a refusal, its outcome is unknown."""

    player_id: str
    ask: pb.SubmitMoveRequest
    acked_before: bool
    """When it was sent, the same move had been acknowledged already."""
    seq: int | None = None
    refusal: str | None = None


class History:
    def __init__(self):
        self.updates, self.views, self.moves = [], [], []

    def record(self, user):
        transport = user.transport
        bare = transport.bare if isinstance(transport, _Recorder) else transport
        return User(_Recorder(bare, self, user.id), user.token, user.id)

    def told(self, viewer_id, after_seq, update, first=False):
        self.updates.append(Told(viewer_id, after_seq, update, first))
        if update.HasField("view"):
            self.saw(viewer_id, update.view)

    def saw(self, viewer_id, view):
        self.views.append(Seen(viewer_id, view))

    def sent(self, player_id, ask):
        """Call it before sending, and then set the result's `seq` or `refusal`, if one comes."""
        acked = any(it.seq and it.ask == ask and it.player_id == player_id for it in self.moves)
        self.moves.append(Sent(player_id, ask, acked))
        return self.moves[-1]

    @property
    def table_ids(self):
        acked = (it.ask for it in self.moves if it.seq)
        return {it.table_id for it in itertools.chain((it.view for it in self.views), acked)}

    def about(self, table_id):
        part = History()
        part.updates = [it for it in self.updates if it.update.table_id == table_id]
        part.views = [it for it in self.views if it.view.table_id == table_id]
        part.moves = [it for it in self.moves if it.ask.table_id == table_id]
        return part

    async def check(self, reader):
        """Every table must have finished, and `reader` be allowed to see it."""
        assert self.table_ids, "nothing was recorded"
        for table_id in sorted(self.table_ids):
            replay = (await reader.GetReplay(table_id=table_id)).replay
            check_guarantees(self.about(table_id), replay)


class _Recorder:
    """A transport that notes what passes through another."""

    def __init__(self, bare, history, player_id):
        self.bare, self._history, self._id = bare, history, player_id

    async def call(self, name, data, headers):
        ask = request_type(name).FromString(data)
        sent = self._history.sent(self._id, ask) if name == "SubmitMove" else None
        try:
            reply = await self.bare.call(name, data, headers)
        except Failed as failure:
            if sent and failure.code not in _UNKNOWN_OUTCOME:
                sent.refusal = failure.reason
            raise
        response = response_type(name).FromString(reply)
        if sent:
            sent.seq = response.seq
        elif name == "ListEvents":
            self._history.told(self._id, ask.after_seq, response.update, first=True)
        elif hasattr(response, "view"):
            self._history.saw(self._id, response.view)
        return reply

    def stream(self, name, data, headers):
        if name == "StreamEvents":
            return self._stream_events(data, headers)
        return (
            self._play(data, headers) if name == "Play" else self.bare.stream(name, data, headers)
        )

    async def _stream_events(self, data, headers):
        cursor, first = pb.StreamEventsRequest.FromString(data).after_seq, True
        async with aclosing(self.bare.stream("StreamEvents", data, headers)) as replies:
            async for reply in replies:
                update = pb.StreamEventsResponse.FromString(reply).update
                self._history.told(self._id, cursor, update, first)
                cursor, first = update.seq, False
                yield reply

    async def _play(self, requests, headers):
        """Only for streams that watch each table once: a second watch races with the updates."""
        cursors, waiting = {}, {}

        async def noted():
            async for data in requests:
                request = pb.PlayRequest.FromString(data)
                cursors.update({it.table_id: (it.after_seq, True) for it in request.watches})
                for ask in request.moves:
                    sent = self._history.sent(self._id, ask)
                    waiting.setdefault((ask.table_id, ask.decision), []).append(sent)
                yield data

        async with aclosing(self.bare.stream("Play", noted(), headers)) as replies:
            async for reply in replies:
                response = pb.PlayResponse.FromString(reply)
                for update in response.updates:
                    cursor, first = cursors[update.table_id]
                    self._history.told(self._id, cursor, update, first)
                    cursors[update.table_id] = update.seq, False
                for ack in response.acks:
                    waiting[ack.table_id, ack.decision].pop(0).seq = ack.seq
                for failure in response.failures:
                    if failure.decision:
                        sent = waiting[failure.table_id, failure.decision].pop(0)
                        if failure.reason < pb.ERROR_REASON_SHUTTING_DOWN:
                            name = pb.ErrorReason.Name(failure.reason)
                            sent.refusal = name.removeprefix("ERROR_REASON_")
                yield reply
