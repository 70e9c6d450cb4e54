"""PlayerService. The protos' comments say what each operation promises."""

import hmac
import re
from functools import partial

from grandprix import v1 as pb
from grandprix_server.core import ids
from grandprix_server.core.clock import set_time
from grandprix_server.core.database import Transaction
from grandprix_server.core.errors import CallError, InvalidField
from grandprix_server.players import accounts, blocks, codes, directory, tokens
from grandprix_server.players.accounts import Holder, Login
from grandprix_server.players.directory import FIRST_BY_NAME, place_by_name
from grandprix_server.players.identities import Provider
from grandprix_server.players.sessions import Sessions
from grandprix_server.rpc import validation
from grandprix_server.rpc.call import Call, Caller
from grandprix_server.rpc.methods import Cost, Who, rpc
from grandprix_server.rpc.node import Node
from grandprix_server.rpc.paging import Page
from grandprix_server.rpc.request_ids import Request, RequestIds

_SHORTEST_SECRET = 16


def _holder(call: Call) -> Holder:
    return Holder(call.player.player_id, call.token_hash)


def _token_id(text: str) -> str:
    if not re.fullmatch("k[0-9a-f]{16}", text):
        raise InvalidField("token_id", "must be one from ListTokens or CreateToken, not the token")
    return text


class PlayerService:
    def __init__(self, node: Node, provider: Provider | None) -> None:
        self._node = node
        self._sql = node.database
        self._write = node.store.write
        self._sessions = node.part(Sessions)
        self._provider = provider
        self._registrations = node.limits.rate("registrations-per-address", 3600, 3600)
        self._requests = RequestIds(self._sql, self._register_again)

    @rpc(Who.ANYONE, Cost.CALL, logged=True)
    async def register(self, call: Call, ask: pb.RegisterRequest) -> pb.RegisterResponse:
        name, kind = validation.name(ask.name), validation.kind(ask.kind)
        label = validation.label(ask.label)
        if 0 < len(ask.request_id) < _SHORTEST_SECRET:
            problem = f"must be {_SHORTEST_SECRET} random characters or more: it gives the token"
            raise InvalidField("request_id", problem)
        self._registrations.take(call.address)  # which also slows guessing at the key
        self._check_registration_key(ask.registration_key)

        async def register(request: Request | None, sql: Transaction) -> Login:
            login = await accounts.register(sql, name, kind, label)
            if request:
                await request.record(sql, ids.hash_token(login.token).hex(), self._node.clock.now())
            return login

        login = await self._requests.once(call, ask, lambda it: self._write(partial(register, it)))
        return pb.RegisterResponse(player=await self._welcome(call, login), token=login.token)

    async def _register_again(self, first_hash: str) -> Login:
        return await self._write(
            lambda sql: accounts.register_again(sql, bytes.fromhex(first_hash))
        )

    def _check_registration_key(self, given: str) -> None:
        key = self._node.settings.registration_key
        if not key and self._node.settings.members_only:
            message = "the server is for members only, and registers nobody: sign in, or get a code"
            raise CallError(pb.ERROR_REASON_REGISTRATION_CLOSED, message)
        given = given.strip()  # a key that is pasted from a message often brings a space
        if key and not hmac.compare_digest(ids.hash_token(given), ids.hash_token(key.strip())):
            message = "registration_key is missing or wrong: ask the server's operator for it"
            raise CallError(pb.ERROR_REASON_REGISTRATION_CLOSED, message)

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
        player = await directory.show_player(self._sql, login.player_id)
        call.caller = Caller(player.player_id, player.name, player.kind)  # for the log
        return player

    @rpc(Who.SPECTATORS, Cost.CALL, logged=False)
    async def get_player(self, call: Call, ask: pb.GetPlayerRequest) -> pb.GetPlayerResponse:
        player_id = ask.player_id or call.player.player_id
        return pb.GetPlayerResponse(
            player=await directory.show_player(self._sql, player_id),
            operator=player_id == call.viewer_id and call.player.operator,
        )

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def update_player(
        self, call: Call, ask: pb.UpdatePlayerRequest
    ) -> pb.UpdatePlayerResponse:
        holder, name = _holder(call), validation.name(ask.name)
        await self._write(partial(accounts.choose_name, holder=holder, name=name))
        return pb.UpdatePlayerResponse(
            player=await directory.show_player(self._sql, holder.player_id)
        )

    @rpc(Who.ACCOUNT_HOLDERS, Cost.CALL, logged=True)
    async def delete_player(self, call: Call, _: pb.DeletePlayerRequest) -> pb.DeletePlayerResponse:
        holder = _holder(call)
        await self._write(partial(accounts.delete_own, holder=holder))
        await self._sessions.forget({holder.player_id})
        return pb.DeletePlayerResponse(
            erasing=not await self._node.outbox.wait_for(holder.player_id)
        )

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def block_player(self, call: Call, ask: pb.BlockPlayerRequest) -> pb.BlockPlayerResponse:
        player_id, change = call.player.player_id, blocks.add if ask.blocked else blocks.remove
        if ask.player_id in ("", player_id):
            raise InvalidField("player_id", "must be another player's")
        await directory.find_account(self._sql, ask.player_id, "player_id")
        await self._write(lambda sql: change(sql, player_id, ask.player_id))
        await self._node.outbox.wait_for(player_id)
        return pb.BlockPlayerResponse()

    @rpc(Who.PLAYERS, Cost.READ, logged=False)
    async def list_blocked_players(
        self, call: Call, ask: pb.ListBlockedPlayersRequest
    ) -> pb.ListBlockedPlayersResponse:
        page = Page(self._node, ask, call.player.player_id)
        found = await blocks.blocked_by(self._sql, call.player.player_id, page.place, page.count)
        listed, token = page.cut(found, str)
        clauses = "WHERE player_id = ANY($1) ORDER BY player_id DESC"
        players = [it.player for it in await directory.select(self._sql, clauses, listed)]
        await directory.with_ranks(self._sql, players)
        return pb.ListBlockedPlayersResponse(players=players, next_page_token=token)

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def create_token(self, call: Call, ask: pb.CreateTokenRequest) -> pb.CreateTokenResponse:
        holder, label = _holder(call), validation.label(ask.label)
        login = await self._write(partial(accounts.create_token, holder=holder, label=label))
        await self._sessions.note(login)
        token_id = accounts.token_id(ids.hash_token(login.token))
        return pb.CreateTokenResponse(token=login.token, token_id=token_id)

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def create_device_code(
        self, call: Call, _: pb.CreateDeviceCodeRequest
    ) -> pb.CreateDeviceCodeResponse:
        holder, now = _holder(call), self._node.clock.now()
        issued = await self._write(partial(accounts.create_device_code, holder=holder, now=now))
        response = pb.CreateDeviceCodeResponse(code=issued.code)
        set_time(response.expires_at, issued.expires_at)
        return response

    @rpc(Who.ANYONE, Cost.CALL, logged=True)
    async def redeem_device_code(
        self, call: Call, ask: pb.RedeemDeviceCodeRequest
    ) -> pb.RedeemDeviceCodeResponse:
        ask.label, now = validation.label(ask.label), self._node.clock.now()
        validation.check_length("request_id", ask.request_id, 128)
        with self._node.limits.code_guesses.guessing(call):
            await codes.find(self._sql, ask.code, now)  # so that a guess costs no write
        login = await self._write(
            partial(accounts.redeem_code, ask=ask, now=now, address=call.address)
        )
        player = await self._welcome(call, login)
        return pb.RedeemDeviceCodeResponse(player=player, token=login.token)

    @rpc(Who.ACCOUNT_HOLDERS, Cost.CALL, logged=False)
    async def list_tokens(self, call: Call, _: pb.ListTokensRequest) -> pb.ListTokensResponse:
        response = pb.ListTokensResponse()
        for token in await tokens.of(self._sql, call.player.player_id):
            listed = response.tokens.add(
                token_id=accounts.token_id(token.token_hash),
                label=token.label,
                current=token.token_hash == call.token_hash,
            )
            set_time(listed.created_at, token.issued_at)
        return response

    @rpc(Who.ACCOUNT_HOLDERS, Cost.CALL, logged=True)
    async def revoke_token(self, call: Call, ask: pb.RevokeTokenRequest) -> pb.RevokeTokenResponse:
        holder, token_id = _holder(call), _token_id(ask.token_id)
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
        if prefix := validation.search("name_prefix", ask.name_prefix).lstrip():
            page = Page(self._node, ask, ask.kind, ask.online, prefix, start=FIRST_BY_NAME)
            found = await directory.named(
                self._sql, prefix, tuple(page.place), page.count, kind=ask.kind, online=ask.online
            )
            players, token = page.cut([it.player for it in found], place_by_name)
        else:
            page = Page(self._node, ask, ask.kind, ask.online)
            found = await directory.page(self._sql, ask.kind, ask.online, page.place, page.count)
            players, token = page.cut([it.player for it in found], lambda it: it.player_id)
        await directory.with_ranks(self._sql, players)
        return pb.ListPlayersResponse(players=players, next_page_token=token)
