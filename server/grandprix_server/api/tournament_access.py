"""Finding a tournament for a caller, who may not be allowed to know that it exists."""

import hmac

from grandprix import v1 as pb
from grandprix_server import ids
from grandprix_server.api.call import Call
from grandprix_server.api.limits import CodeGuesses
from grandprix_server.errors import CallError, InvalidField, TournamentNotFound
from grandprix_server.storage.tournaments import ENTERED, Tournament, TournamentRecords


class TournamentAccess:
    def __init__(self, records: TournamentRecords, guesses: CodeGuesses) -> None:
        self._records = records
        self._guesses = guesses

    async def for_viewer(self, call: Call, tournament_id: str, invite_code: str) -> Tournament:
        if invite_code:
            return await self._with_code(call, tournament_id, ids.read_invite_code(invite_code))
        it = await self._get(tournament_id, "or invite_code is required")
        if it.options.table.unlisted and not await self._includes(it, call.viewer_id):
            raise TournamentNotFound
        return it

    async def for_organizer(self, call: Call, tournament_id: str) -> Tournament:
        it = await self._get(tournament_id)
        if it.organizer_id != call.player.player_id:
            await self.for_viewer(call, tournament_id, "")
            raise CallError(pb.ERROR_REASON_NOT_ORGANIZER, "only the organizer may do this")
        return it

    async def for_leaver(self, call: Call, tournament_id: str) -> Tournament:
        """Someone who has left an unlisted one no longer sees it, but may repeat the leaving."""
        it = await self._get(tournament_id)
        if not await self._records.status(tournament_id, call.player.player_id):
            await self.for_viewer(call, tournament_id, "")
        return it

    async def shows_its_tables(self, tournament_id: str | None, player_id: str | None) -> bool:
        """To its organizer and its entrants, even if they are unlisted."""
        it = await self._owner(tournament_id)
        return bool(it and await self._includes(it, player_id))

    async def has_code(self, tournament_id: str | None, code: str) -> bool:
        it = await self._owner(tournament_id)
        return bool(it and hmac.compare_digest(it.invite_code, code))

    async def _owner(self, tournament_id: str | None) -> Tournament | None:
        """Retention deletes a tournament just before its tables."""
        try:
            return await self._records.get(tournament_id) if tournament_id else None
        except TournamentNotFound:
            return None

    async def _includes(self, it: Tournament, player_id: str | None) -> bool:
        if not player_id or player_id == it.organizer_id:
            return bool(player_id)
        return await self._records.status(it.tournament_id, player_id) in ENTERED

    async def _get(self, tournament_id: str, if_missing: str = "is required") -> Tournament:
        if not tournament_id:
            raise InvalidField("tournament_id", if_missing)
        if not ids.is_id(tournament_id):
            raise TournamentNotFound
        return await self._records.get(tournament_id)

    async def _with_code(self, call: Call, tournament_id: str, code: str) -> Tournament:
        self._guesses.check(call)
        try:
            it = await self._records.with_code(code)
            if tournament_id not in ("", it.tournament_id):
                raise TournamentNotFound
        except TournamentNotFound:
            self._guesses.count_wrong(call)
            raise
        self._guesses.check(call)  # or guesses sent at once would all be answered
        return it
