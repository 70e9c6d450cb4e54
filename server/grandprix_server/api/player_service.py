"""PlayerService. The protos' comments say what each operation promises."""

import hmac
import sys
from functools import partial

from grandprix import v1 as pb
from grandprix_server import ids
from grandprix_server.api import validation
from grandprix_server.api.call import Call
from grandprix_server.api.limits import Limits
from grandprix_server.api.methods import Cost, Who, rpc
from grandprix_server.api.paging import Page
from grandprix_server.clock import set_time
from grandprix_server.errors import CallError
from grandprix_server.moderation.erasure import Erasures
from grandprix_server.players import accounts
from grandprix_server.players.accounts import Holder, Login
from grandprix_server.players.identities import Provider
from grandprix_server.players.occupant import Occupant
from grandprix_server.players.sessions import Sessions
from grandprix_server.settings import Settings
from grandprix_server.storage import tokens
from grandprix_server.storage.listings import AFTER_EVERY_ID
from grandprix_server.storage.players import FIRST_BY_NAME, PlayerRecords, place_by_name
from grandprix_server.storage.store import Store


async def find_account(players: PlayerRecords, player_id: str, field: str) -> pb.Account:
    if ids.is_id(player_id) and (account := await players.get(player_id)):
        return account
    raise CallError(pb.ERROR_REASON_PLAYER_NOT_FOUND, f"{field} is not the id of a player")


async def find_invitee(players: PlayerRecords, player_id: str, field: str) -> pb.Player:
    account = await find_account(players, player_id, field)
    if account.suspended or account.player.deleted:
        message = f"{field} has been suspended or deleted, and can't be invited"
        raise CallError(pb.ERROR_REASON_PLAYER_NOT_FOUND, message)
    return account.player


async def show_player(players: PlayerRecords, player_id: str) -> pb.Player:
    account = await find_account(players, player_id, "player_id")
    [player] = await players.with_ranks([account.player])
    return player


def _holder(call: Call) -> Holder:
    return Holder(call.player.player_id, call.token_hash)


class PlayerService:
    def __init__(
        self,
        store: Store,
        sessions: Sessions,
        provider: Provider | None,
        erasures: Erasures,
        limits: Limits,
        settings: Settings,
    ) -> None:
        self._store = store
        self._players = store.players
        self._write = store.players.write
        self._sessions = sessions
        self._provider = provider
        self._erasures = erasures
        self._limits = limits
        self._registration_key = settings.registration_key

    @rpc(Who.ANYONE, Cost.CALL, logged=True)
    async def register(self, call: Call, ask: pb.RegisterRequest) -> pb.RegisterResponse:
        name, kind = validation.name(ask.name), validation.kind(ask.kind)
        self._limits.registrations.take(call.address)  # which also slows guessing at the key
        key = ask.registration_key.strip("\r\n")  # a variable may keep a file's line ending
        if self._registration_key and not hmac.compare_digest(
            ids.hash_token(key), ids.hash_token(self._registration_key)
        ):
            message = "registration_key is missing or wrong: ask the server's operator for it"
            raise CallError(pb.ERROR_REASON_REGISTRATION_CLOSED, message)
        login = await self._write(partial(accounts.register, name=name, kind=kind))
        return pb.RegisterResponse(player=await self._welcome(call, login), token=login.token)

    @rpc(Who.ANYONE, Cost.CALL, logged=True)
    async def sign_in(self, call: Call, ask: pb.SignInRequest) -> pb.SignInResponse:
        if not self._provider:
            raise CallError(pb.ERROR_REASON_NOT_ENABLED, "SignIn needs a server with --jwt-issuer")
        name, label = ask.name and validation.name(ask.name), validation.label(ask.label)
        guest = _holder(call) if ask.link else None
        identity = await self._provider.identify(ask.id_token)
        login = await self._write(
            lambda sql: (
                accounts.link(sql, guest, identity, label)
                if guest
                else accounts.sign_in(sql, identity, name, pb.PLAYER_KIND_HUMAN, label)
            )
        )
        player = await self._welcome(call, login)
        return pb.SignInResponse(player=player, token=login.token, created=login.created)

    async def _welcome(self, call: Call, login: Login) -> pb.Player:
        await self._sessions.note(login)
        player = await show_player(self._players, login.player_id)
        call.caller = Occupant(player.player_id, player.name, player.kind)  # for the log
        return player

    @rpc(Who.SPECTATORS, Cost.CALL, logged=False)
    async def get_player(self, call: Call, ask: pb.GetPlayerRequest) -> pb.GetPlayerResponse:
        player_id = ask.player_id or call.player.player_id
        return pb.GetPlayerResponse(player=await show_player(self._players, player_id))

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def update_player(
        self, call: Call, ask: pb.UpdatePlayerRequest
    ) -> pb.UpdatePlayerResponse:
        holder, name = _holder(call), validation.name(ask.name)
        await self._write(partial(accounts.choose_name, holder=holder, name=name))
        return pb.UpdatePlayerResponse(player=await show_player(self._players, holder.player_id))

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def delete_player(self, call: Call, _: pb.DeletePlayerRequest) -> pb.DeletePlayerResponse:
        holder = _holder(call)
        await self._write(partial(accounts.delete_own, holder=holder))
        await self._sessions.forget({holder.player_id})
        return pb.DeletePlayerResponse(erasing=not await self._erasures.wait_for(holder.player_id))

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def create_token(self, call: Call, ask: pb.CreateTokenRequest) -> pb.CreateTokenResponse:
        holder, label = _holder(call), validation.label(ask.label)
        login = await self._write(partial(accounts.create_token, holder=holder, label=label))
        await self._sessions.note(login)
        token_id = accounts.token_id(ids.hash_token(login.token))
        return pb.CreateTokenResponse(token=login.token, token_id=token_id)

    @rpc(Who.PLAYERS, Cost.CALL, logged=False)
    async def list_tokens(self, call: Call, _: pb.ListTokensRequest) -> pb.ListTokensResponse:
        response = pb.ListTokensResponse()
        for token in await tokens.of(self._store.database, call.player.player_id):
            listed = response.tokens.add(
                token_id=accounts.token_id(token.token_hash),
                label=token.label,
                current=token.token_hash == call.token_hash,
            )
            set_time(listed.created_at, token.issued_at)
        return response

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def revoke_token(self, call: Call, ask: pb.RevokeTokenRequest) -> pb.RevokeTokenResponse:
        holder, token_id = _holder(call), validation.token_id(ask.token_id)
        await self._write(partial(accounts.revoke_token, holder=holder, its_id=token_id))
        await self._sessions.forget({holder.player_id})
        return pb.RevokeTokenResponse()

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def rotate_token(self, call: Call, _: pb.RotateTokenRequest) -> pb.RotateTokenResponse:
        token = await self._write(partial(accounts.rotate_token, holder=_holder(call)))
        return pb.RotateTokenResponse(token=token)

    @rpc(Who.SPECTATORS, Cost.READ, logged=False)
    async def list_players(self, call: Call, ask: pb.ListPlayersRequest) -> pb.ListPlayersResponse:
        validation.check_enum("kind", ask.kind, pb.PlayerKind)
        key, listing = self._store.page_key, (call.method, ask.kind, ask.online)
        if prefix := validation.search("name_prefix", ask.name_prefix).lstrip():
            page = Page(key, (*listing, prefix), ask.page_size, ask.page_token, FIRST_BY_NAME)
            found = await self._players.named(
                prefix, tuple(page.place), page.count, kind=ask.kind, online=ask.online
            )
            players, token = page.cut([it.player for it in found], place_by_name)
        else:
            page = Page(key, listing, ask.page_size, ask.page_token, AFTER_EVERY_ID)
            found = await self._players.page(ask.kind, ask.online, page.place, page.count)
            players, token = page.cut([it.player for it in found], lambda it: it.player_id)
        await self._players.with_ranks(players)
        return pb.ListPlayersResponse(players=players, next_page_token=token)

    @rpc(Who.SPECTATORS, Cost.READ, logged=False)
    async def list_leaderboard(
        self, call: Call, ask: pb.ListLeaderboardRequest
    ) -> pb.ListLeaderboardResponse:
        kind, top = validation.kind(ask.kind), (sys.float_info.max, AFTER_EVERY_ID)
        page = Page(self._store.page_key, (call.method, kind), ask.page_size, ask.page_token, top)
        found = await self._players.leaderboard(kind, page.place, page.count)
        players, token = page.cut([it.player for it in found], lambda it: (it.rating, it.player_id))
        await self._players.with_ranks(players)
        return pb.ListLeaderboardResponse(players=players, next_page_token=token)
