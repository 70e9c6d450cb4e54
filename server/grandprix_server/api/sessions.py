"""Tokens: who holds one, remembered between calls, and forgotten when it is revoked."""

import time

from grandprix import v1 as pb
from grandprix_server.api.streams import Streams
from grandprix_server.errors import CallError
from grandprix_server.storage.players import PlayerRecords
from grandprix_server.tables.lobby import Occupant

_REMEMBERED = 50_000
_OVERLAP_SECONDS = 10  # for commits under way during a poll, and for other machines' clocks


def invalid_token() -> CallError:
    message = "the token is unknown or revoked: send 'authorization: Bearer <token>', or Register"
    return CallError(pb.ERROR_REASON_TOKEN_INVALID, message)


class Sessions:
    def __init__(self, players: PlayerRecords, streams: Streams) -> None:
        self.known: dict[bytes, Occupant] = {}
        self._players = players
        self._streams = streams
        self._polled_at = time.time()

    async def look_up(self, token_hash: bytes) -> Occupant:
        found = await self._players.credential(token_hash)
        if found is None:
            raise invalid_token()
        if found.suspended:
            raise CallError(pb.ERROR_REASON_PLAYER_SUSPENDED, "the operator has suspended you")
        if not found.in_use:
            if not await self._players.put_in_use(found.player_id, token_hash):
                raise invalid_token()
            await self._recheck({found.player_id})
        if len(self.known) >= _REMEMBERED:
            self.known.clear()
        player = self.known[token_hash] = Occupant(found.player_id, found.name, found.kind)
        return player

    async def poll(self) -> None:
        """Learn of what other nodes, and the operator, have revoked."""
        now = time.time()
        if revoked := await self._players.revoked_since(self._polled_at - _OVERLAP_SECONDS):
            await self._recheck(revoked)
        self._polled_at = now

    async def _recheck(self, player_ids: set[str]) -> None:
        for token in [token for token, it in self.known.items() if it.player_id in player_ids]:
            del self.known[token]
        for stream in [it for it in self._streams.open if it.call.viewer_id in player_ids]:
            try:
                if stream.call.token_hash not in self.known:
                    await self.look_up(stream.call.token_hash)
            except CallError as error:
                stream.end(error)
