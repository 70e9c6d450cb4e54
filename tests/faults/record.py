"""Noting what reference clients send and are told, beneath their retries.

Above them, the client would have mended or hidden the very things that are being looked for.
"""

import copy
from collections import Counter, defaultdict

import grpc

from grandprix import AsyncClient, Unavailable
from grandprix import v1 as pb
from grandprix.errors import error_of_call, error_of_failure
from tests.support.history import History


class Record:
    def __init__(self):
        self.tables = defaultdict(History)
        self.failures = Counter()
        """By reason; "" for the network's."""
        self.stale = []
        self.newest = Counter()
        """For each table, the highest seq that anyone has been told of."""

    def client(self, addresses, player_id=None, token=""):
        client = AsyncClient(addresses, token=token, timeout=2, patience=120)
        connection = client._connection
        connection.reached = True  # a fault may be under way at its first call
        open_channel = connection.channel

        def tapped_channel():
            channel = open_channel()
            if "start" not in vars(channel):
                start = channel.start
                channel.start = lambda *ask: _Tap(self, player_id, ask[1], start(*ask))
            return channel

        connection.channel = tapped_channel
        return client

    def learn(self, table_id, seq, known_before=0):
        if seq < known_before:
            self.stale.append(f"{table_id} was read at {seq} after {known_before} had been shown")
        self.newest[table_id] = max(self.newest[table_id], seq)


class _Tap:
    """Stands in for one gRPC call."""

    def __init__(self, record, player_id, request, call):
        self._record, self._player_id, self._call = record, player_id, call
        self.cancel = call.cancel
        self._cursors, self._known, self._moves = {}, {}, defaultdict(list)
        self._request = request
        if isinstance(request, pb.SubmitMoveRequest):
            self._send(request)
        elif isinstance(request, pb.StreamEventsRequest | pb.ListEventsRequest):
            self._watch(request)
        elif table_id := getattr(request, "table_id", ""):
            self._known[table_id] = record.newest[table_id]

    def __await__(self):
        return self._note(self._call).__await__()

    def read(self):
        return self._note(self._call.read())

    async def write(self, request):
        for watch in request.watches:
            self._watch(watch)
        for move in request.moves:
            self._send(move)
        await self._call.write(request)

    def _watch(self, watch):
        self._cursors[watch.table_id] = watch.after_seq, True
        self._known[watch.table_id] = self._record.newest[watch.table_id]

    def _send(self, ask):
        sent = self._record.tables[ask.table_id].sent(self._player_id, copy.deepcopy(ask))
        self._moves[ask.table_id, ask.decision].append(sent)

    async def _note(self, step):
        try:
            answer = await step
        except grpc.aio.AioRpcError as error:
            self._failed(self._request, error_of_call(error))
            raise
        response = copy.deepcopy(answer)  # the client edits its own
        if isinstance(response, pb.PlayResponse):
            for update in response.updates:
                self._told(update)
            for ack in response.acks:
                self._acked(ack, ack.seq)
            for failure in response.failures:
                self._failed(failure, error_of_failure(failure))
        elif isinstance(response, pb.SubmitMoveResponse):
            self._acked(self._request, response.seq)
        elif hasattr(response, "update"):
            self._told(response.update)
        elif hasattr(response, "view"):
            self._record.tables[response.view.table_id].saw(self._player_id, response.view)
            self._learn(response.view)
        return answer

    def _told(self, update):
        cursor, first = self._cursors[update.table_id]
        self._record.tables[update.table_id].told(self._player_id, cursor, update, first)
        self._cursors[update.table_id] = update.seq, False
        self._learn(update)

    def _learn(self, news):
        self._record.learn(news.table_id, news.seq, self._known.pop(news.table_id, 0))

    def _acked(self, move, seq):
        self._moves[move.table_id, move.decision].pop(0).seq = seq
        self._record.learn(move.table_id, seq)

    def _failed(self, about, error):
        self._record.failures[error.reason] += 1
        if getattr(about, "decision", 0):
            sent = self._moves[about.table_id, about.decision].pop(0)
            sent.refusal = None if isinstance(error, Unavailable) else error.reason
