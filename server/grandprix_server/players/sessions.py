"""Who holds a token: remembered between calls, and forgotten when it is revoked."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from functools import partial

from grandprix_server.concurrency import SharedWork
from grandprix_server.players import accounts
from grandprix_server.players.occupant import Occupant
from grandprix_server.storage import tokens
from grandprix_server.storage.store import Store

_REMEMBERED = 50_000
_OVERLAP_SECONDS = 10  # for commits under way during a poll, and for other machines' clocks
_REST_SECONDS = 0.1


class Sessions:
    def __init__(
        self, store: Store, on_change: Callable[["Sessions", set[str]], Awaitable[None]]
    ) -> None:
        """`on_change` is told of players whose tokens may have stopped working."""
        self.known: dict[bytes, Occupant] = {}
        self._store = store
        self._on_change = on_change
        self._polled_at = time.time()
        self._polls = SharedWork(self._poll, rest=partial(asyncio.sleep, _REST_SECONDS))
        store.subscribe(self._hear)

    async def look_up(self, token_hash: bytes) -> Occupant:
        found = await tokens.credential(self._store.database, token_hash)
        if found is None:
            raise accounts.invalid_token()
        if found.suspended:
            raise accounts.suspended()
        if not found.in_use:
            holder = accounts.Holder(found.player_id, token_hash)
            await self._store.players.write(partial(accounts.complete_rotation, holder=holder))
            await self.forget({found.player_id})
        if len(self.known) >= _REMEMBERED:
            self.known.clear()
        player = self.known[token_hash] = Occupant(found.player_id, found.name, found.kind)
        return player

    async def forget(self, player_ids: set[str]) -> None:
        """After changing these players' accounts on this node."""
        for token in [token for token, it in self.known.items() if it.player_id in player_ids]:
            del self.known[token]
        await self._on_change(self, player_ids)

    async def note(self, login: accounts.Login) -> None:
        """After issuing a token on this node."""
        if login.displaced:
            await self.forget({login.player_id})

    async def poll(self) -> None:
        """Learn of what other nodes, and the operator's commands, have revoked."""
        await self._polls.ask()

    def _hear(self, news: Iterable[str]) -> None:
        if tokens.REVOKED in news:
            self._polls.ask().cancel()  # nobody waits for this one

    async def _poll(self) -> None:
        now, since = time.time(), self._polled_at - _OVERLAP_SECONDS
        if revoked := await tokens.revoked_since(self._store.database, since):
            await self.forget(revoked)
        self._polled_at = now
