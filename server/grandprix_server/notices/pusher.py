"""Pushing notices to those who aren't there. Any node takes up a push that is due."""

import json
from collections import Counter
from functools import partial
from typing import NamedTuple

from google.protobuf.json_format import MessageToDict

from grandprix import v1 as pb
from grandprix_server.core import metrics
from grandprix_server.core.clock import seconds_of
from grandprix_server.core.concurrency import SharedWork
from grandprix_server.core.database import Row, Transaction
from grandprix_server.core.errors import CallError, LimitExceeded, StoreUnavailable
from grandprix_server.notices import inbox, subscriptions, web_push
from grandprix_server.notices.courier import LEASE_SECONDS, Courier
from grandprix_server.notices.subscriptions import Subscription
from grandprix_server.notices.web_push import PushKey
from grandprix_server.players import presence_records
from grandprix_server.rpc.limits import Rate
from grandprix_server.rpc.node import Node
from grandprix_server.tables.registry import Tables

_AT_ONCE = 64
"""For each push service, so that one that hangs holds up no other."""
_MOST_FAILURES = 12  # over two hours or so
_AWAITING_AN_ANSWER = (pb.NOTICE_KIND_INVITED, pb.NOTICE_KIND_YOUR_TURN)
_UNSEEN_SECONDS = 120
"""A page that has left one of those unread for so long has nobody looking at it."""
_LOOK_AGAIN_SECONDS = 10

_PUSHES = metrics.counter("pushes_total", "Attempts at a Web Push, by outcome.", "outcome")
_SENT, _GONE, _FAILED = map(_PUSHES.labels, ("sent", "gone", "failed"))


class _Push(NamedTuple):
    subscription_id: str
    seq: int
    failures: int


class Pusher:
    key: PushKey

    def __init__(self, node: Node) -> None:
        self._node = node
        self._sql = node.database
        self._courier = node.part(Courier)
        self._under_way = Counter[str]()
        self._settled: list[tuple[_Push, float | None]] = []
        self._save = SharedWork(self._write_settled)
        self.rate = Rate("pushes", 60, 3600, 1800, node.clock)
        """For each browser and other party, so that nobody can keep a phone buzzing."""

    async def start(self) -> None:
        stored = await self._node.store.write(web_push.stored_key)
        self.key = PushKey(stored, self._node.settings.site_url)

    async def finish(self) -> None:
        await self._save.finish()

    async def send_what_is_due(self) -> None:
        select = "SELECT DISTINCT service FROM pushes WHERE due_at <= $1"
        for (service,) in await self._sql.run(select, self._node.clock.now()):
            if room := _AT_ONCE - self._under_way[service]:
                for row in await self._node.store.write(partial(self._take, service, room)):
                    self._under_way[service] += 1
                    self._courier.dispatch(self._see_through(service, _Push(*row)))

    async def _take(self, service: str, count: int, sql: Transaction) -> list[Row]:
        now = self._node.clock.now()
        taken = await sql.run(
            "UPDATE pushes SET due_at = $4 WHERE due_at <= $2 AND (subscription_id, seq) IN "
            "(SELECT subscription_id, seq FROM pushes WHERE service = $1 AND due_at <= $2 "
            "ORDER BY due_at LIMIT $3) RETURNING subscription_id, seq, failures",
            service,
            now,
            count,
            now + LEASE_SECONDS,
        )
        return sorted(taken, key=lambda row: row[1])

    async def _see_through(self, service: str, push: _Push) -> None:
        try:
            settled = await self._attempt(push)
            self._settled.append(settled)
            await self._save.ask()
        finally:
            self._under_way[service] -= 1

    async def _write_settled(self) -> None:
        settled, self._settled = self._settled, []
        which = "WHERE subscription_id = $1 AND seq = $2"

        async def write(sql: Transaction) -> None:
            done = [push[:2] for push, due_at in settled if due_at is None]
            again = [(*push, due_at) for push, due_at in settled if due_at is not None]
            await sql.run_each(f"DELETE FROM pushes {which}", done)
            await sql.run_each(f"UPDATE pushes SET failures = $3, due_at = $4 {which}", again)

        await self._node.store.write(write)

    async def _attempt(self, push: _Push) -> tuple[_Push, float | None]:
        """With when to try again, if at all."""
        now = self._node.clock.now()
        if not (found := await self._still_wanted(push)):
            return push, None
        player_id, to, notice = found
        if await presence_records.is_anywhere(self._sql, player_id):
            if notice.kind not in _AWAITING_AN_ANSWER:
                return push, None
            if now - seconds_of(notice.time) < _UNSEEN_SECONDS:
                return push, now + _LOOK_AGAIN_SECONDS
        try:
            if not push.failures:  # or the retries would use the rate up, and then be dropped
                self.rate.take(f"{push.subscription_id} {notice.player_id}")
        except LimitExceeded:
            return push, None
        content = json.dumps(MessageToDict(notice), ensure_ascii=False).encode()
        outcome = await self._courier.post(to.endpoint, *self.key.request(to, content))
        gone = outcome.status in (404, 410)
        (_GONE if gone else _FAILED if outcome.error else _SENT).inc()
        if gone:
            await self._node.store.write(lambda sql: subscriptions.remove(sql, player_id, to[0]))
        if (outcome.receiver_is_down or outcome.status >= 500) and push.failures < _MOST_FAILURES:
            due_at = self._node.clock.now() + outcome.wait(push.failures)
            return push._replace(failures=push.failures + 1), due_at
        return push, None

    async def _still_wanted(self, push: _Push) -> tuple[str, Subscription, pb.Notice] | None:
        for player_id, *row in await self._sql.run(
            "SELECT player_id, endpoint, service, p256dh, auth FROM push_subscriptions "
            "JOIN tokens USING (player_id, token_hash) JOIN players USING (player_id) "
            "WHERE subscription_id = $1 AND NOT suspended",
            push.subscription_id,
        ):
            to = Subscription(*row)
            if subscriptions.service_of(to.endpoint, self._node.settings.push_service):
                for notice in await inbox.after(self._sql, player_id, push.seq - 1, 1):
                    if notice.seq == push.seq and await self._is_news(player_id, notice):
                        return player_id, to, notice
        return None

    async def _is_news(self, player_id: str, notice: pb.Notice) -> bool:
        """Not once it has been read, or answered."""
        if notice.read or notice.kind not in _AWAITING_AN_ANSWER:
            return not notice.read
        try:
            table = (await self._node.part(Tables).read(notice.table_id)).table
        except StoreUnavailable:
            raise
        except CallError:  # it is damaged, or retention has deleted it
            return False
        if notice.kind == pb.NOTICE_KIND_INVITED:
            return player_id in table.lobby.reserved and not table.lobby.closed
        return bool(table.decision and table.decision.seat == table.lobby.seat_of(player_id))
