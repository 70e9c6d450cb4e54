"""PlayerService. The protos' comments say what each operation promises."""

import hmac
import sys

from grandprix import v1 as pb
from grandprix_server import ids
from grandprix_server.api import validation
from grandprix_server.api.call import Call
from grandprix_server.api.limits import Limits
from grandprix_server.api.methods import Cost, Who, rpc
from grandprix_server.api.paging import Page
from grandprix_server.api.sessions import invalid_token
from grandprix_server.errors import CallError
from grandprix_server.players import ratings
from grandprix_server.settings import Settings
from grandprix_server.storage.listings import AFTER_EVERY_ID
from grandprix_server.storage.players import PlayerRecords
from grandprix_server.storage.store import Store
from grandprix_server.tables.lobby import Occupant


async def find_player(players: PlayerRecords, player_id: str, field: str) -> pb.Player:
    if ids.is_id(player_id) and (player := await players.get(player_id)):
        return player
    raise CallError(pb.ERROR_REASON_PLAYER_NOT_FOUND, f"{field} is not the id of a player")


class PlayerService:
    def __init__(self, store: Store, limits: Limits, settings: Settings) -> None:
        self._players = store.players
        self._page_key = store.page_key
        self._limits = limits
        self._registration_key = settings.registration_key

    @rpc(Who.ANYONE, Cost.CALL, logged=True)
    async def register(self, call: Call, request: pb.RegisterRequest) -> pb.RegisterResponse:
        name = validation.name(request.name)
        validation.check_enum("kind", request.kind, pb.PlayerKind)
        self._limits.registrations.take(call.address)  # which also slows guessing at the key
        key = request.registration_key.strip("\r\n")  # a variable may keep a file's line ending
        if self._registration_key and not hmac.compare_digest(
            ids.hash_token(key), ids.hash_token(self._registration_key)
        ):
            message = "registration_key is missing or wrong: ask the server's operator for it"
            raise CallError(pb.ERROR_REASON_REGISTRATION_CLOSED, message)
        rating, token = ratings.newcomer(ids.new_id("p")), ids.new_token()
        kind = request.kind or pb.PLAYER_KIND_HUMAN
        await self._players.add(name, kind, rating, ids.hash_token(token))
        call.caller = Occupant(rating.player_id, name, kind)
        player = pb.Player(player_id=rating.player_id, name=name, kind=kind, rating=rating.rating)
        return pb.RegisterResponse(player=player, token=token)

    @rpc(Who.SPECTATORS, Cost.CALL, logged=False)
    async def get_player(self, call: Call, request: pb.GetPlayerRequest) -> pb.GetPlayerResponse:
        player_id = request.player_id or call.player.player_id
        return pb.GetPlayerResponse(player=await find_player(self._players, player_id, "player_id"))

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def rotate_token(self, call: Call, _: pb.RotateTokenRequest) -> pb.RotateTokenResponse:
        player_id, token = call.player.player_id, ids.new_token()
        if not await self._players.issue_token(player_id, call.token_hash, ids.hash_token(token)):
            raise invalid_token()
        return pb.RotateTokenResponse(token=token)

    @rpc(Who.SPECTATORS, Cost.READ, logged=False)
    async def list_players(
        self, call: Call, request: pb.ListPlayersRequest
    ) -> pb.ListPlayersResponse:
        validation.check_enum("kind", request.kind, pb.PlayerKind)
        listing = (call.method, request.kind, request.online)
        page = Page(self._page_key, listing, request.page_size, request.page_token, AFTER_EVERY_ID)
        found = await self._players.page(request.kind, request.online, page.place, page.count)
        players, token = page.cut(found, lambda player: player.player_id)
        return pb.ListPlayersResponse(players=players, next_page_token=token)

    @rpc(Who.SPECTATORS, Cost.READ, logged=False)
    async def list_leaderboard(
        self, call: Call, request: pb.ListLeaderboardRequest
    ) -> pb.ListLeaderboardResponse:
        validation.check_enum("kind", request.kind, pb.PlayerKind)
        kind, top = request.kind or pb.PLAYER_KIND_HUMAN, (sys.float_info.max, AFTER_EVERY_ID)
        page = Page(self._page_key, (call.method, kind), request.page_size, request.page_token, top)
        found = await self._players.leaderboard(kind, page.place, page.count)
        players, token = page.cut(found, lambda player: (player.rating, player.player_id))
        return pb.ListLeaderboardResponse(players=players, next_page_token=token)
