"""The asyncio client: a method for each call of the protocol, under the same name."""

import os
import re
import uuid
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing, suppress
from datetime import datetime
from pathlib import Path
from typing import Self, Unpack
from weakref import WeakValueDictionary

from grandprix import v1 as pb
from grandprix.connection import Connection
from grandprix.errors import PermissionDenied, Unauthenticated
from grandprix.files import written_whole
from grandprix.messages import TableOptions, duration, table_options, without_unknown_events
from grandprix.session import AsyncPlaySession

DEFAULT_ADDRESS = "127.0.0.1:50051"


class AsyncClient:
    """One player's, or a spectator's, connection to a server or to several nodes of one.

    Every call is made safe to repeat, and is repeated until it is settled. `timeout` is how many
    seconds a server may take to answer before the client turns to the next address, and
    `patience` how long an outage may last before calls raise `Unavailable`. `tls` trusts the
    system's authorities, and `ca_file` those in a PEM file instead.
    """

    def __init__(
        self,
        address: str | Sequence[str] = DEFAULT_ADDRESS,
        *,
        token: str = "",
        tls: bool = False,
        ca_file: str | os.PathLike[str] | None = None,
        timeout: float = 5,
        patience: float = 600,
    ) -> None:
        self._connection = Connection(address, tls, ca_file, timeout, patience)
        self.addresses = self._connection.addresses
        self._call = self._connection.call
        self._pages = self._connection.pages
        # A table's answered decisions are remembered for as long as `turns` follows it.
        self._answered: WeakValueDictionary[str, set[int]] = WeakValueDictionary()
        self.token = token

    @property
    def token(self) -> str:
        """The player's credential; empty for a spectator. Registering or signing in sets it."""
        return self._connection.token

    @token.setter
    def token(self, token: str) -> None:
        if not re.fullmatch(r"[!-~]{0,1024}", token := token.strip()):
            raise ValueError("that is not a token: one is a short word of printable ASCII")
        self._connection.token = token

    @property
    def reconnecting(self) -> bool:
        """Whether the client has lost its server and is looking for it."""
        return self._connection.reconnecting

    async def close(self) -> None:
        await self._connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    # Players

    async def register(
        self,
        name: str,
        *,
        kind: pb.PlayerKind.ValueType = pb.PLAYER_KIND_HUMAN,
        registration_key: str = "",
        label: str = "",
    ) -> pb.Player:
        """Make a new player and act as it from here on. Keep `token` to be that player again."""
        request = pb.RegisterRequest(
            name=name,
            kind=kind,
            registration_key=registration_key,
            label=label,
            request_id=_new_id(),
        )
        response = await self._call(request, pb.RegisterResponse, anonymous=True)
        self.token = response.token
        return response.player

    async def sign_in(
        self, id_token: str, *, name: str = "", label: str = "", link: bool = False
    ) -> pb.Player:
        """Act from here on as the player of this JWT. Its first sign-in needs a name.

        With `link`, the identity becomes that of the client's present player.
        """
        request = pb.SignInRequest(id_token=id_token, name=name, label=label, link=link)
        response = await self._call(request, pb.SignInResponse, anonymous=not link)
        self.token = response.token
        return response.player

    async def get_server(self) -> pb.GetServerResponse:
        """The club's name, its site, and how to get in."""
        return await self._call(pb.GetServerRequest(), pb.GetServerResponse)

    async def get_player(self, player_id: str = "") -> pb.Player:
        """Without an id, the caller."""
        request = pb.GetPlayerRequest(player_id=player_id)
        return (await self._call(request, pb.GetPlayerResponse)).player

    async def update_player(self, name: str) -> pb.Player:
        return (await self._call(pb.UpdatePlayerRequest(name=name), pb.UpdatePlayerResponse)).player

    async def delete_player(self) -> None:
        """Erase this player for good, and carry on as a spectator."""
        player_id = ""
        with suppress(PermissionDenied):  # a suspended player can't ask, but may still delete
            player_id = (await self.get_player()).player_id
        try:
            await self._call(pb.DeletePlayerRequest(), pb.DeletePlayerResponse)
        except Unauthenticated:  # the repeat of a deletion that worked, or a revoked token
            if not (player_id and await self._is_seen_deleted(player_id)):
                raise
        self.token = ""

    async def _is_seen_deleted(self, player_id: str) -> bool:
        request = pb.GetPlayerRequest(player_id=player_id)
        with suppress(Unauthenticated):  # a server for members only tells a spectator nothing
            return (await self._call(request, pb.GetPlayerResponse, anonymous=True)).player.deleted
        return False

    async def export_player(self, path: str | os.PathLike[str]) -> None:
        """Save all that the server keeps about this player, as a zip file: whole, or not at all."""
        with written_whole(Path(path)) as file:
            await self._connection.download(pb.ExportPlayerRequest(), file)

    async def block_player(self, player_id: str, *, blocked: bool = True) -> None:
        request = pb.BlockPlayerRequest(player_id=player_id, blocked=blocked)
        await self._call(request, pb.BlockPlayerResponse)

    def list_blocked_players(self) -> AsyncGenerator[pb.Player]:
        return self._pages(pb.ListBlockedPlayersRequest(), pb.ListBlockedPlayersResponse, "players")

    async def report_player(
        self,
        player_id: str,
        text: str = "",
        *,
        table_id: str = "",
        tournament_id: str = "",
        message_seq: int = 0,
        invite_code: str = "",
    ) -> None:
        """Tell the operators. With a room, the report keeps its lines, up to that message."""
        request = pb.ReportPlayerRequest(
            player_id=player_id,
            text=text,
            table_id=table_id,
            tournament_id=tournament_id,
            message_seq=message_seq,
            invite_code=invite_code,
        )
        await self._call(request, pb.ReportPlayerResponse)

    async def create_token(self, label: str = "") -> pb.CreateTokenResponse:
        """One more, for another device. This client keeps its own."""
        return await self._call(pb.CreateTokenRequest(label=label), pb.CreateTokenResponse)

    async def create_device_code(self) -> pb.CreateDeviceCodeResponse:
        """A short code with which another device becomes this player, once and soon."""
        return await self._call(pb.CreateDeviceCodeRequest(), pb.CreateDeviceCodeResponse)

    async def redeem_device_code(
        self, code: str, *, label: str = "", preview: bool = False
    ) -> pb.Player:
        """Act from here on as the code's player. With `preview`, only learn who that is."""
        request = pb.RedeemDeviceCodeRequest(
            code=code, label=label, preview=preview, request_id=_new_id()
        )
        response = await self._call(request, pb.RedeemDeviceCodeResponse, anonymous=True)
        self.token = response.token or self.token
        return response.player

    async def list_tokens(self) -> list[pb.TokenInfo]:
        """Newest first."""
        return list((await self._call(pb.ListTokensRequest(), pb.ListTokensResponse)).tokens)

    async def revoke_token(self, token_id: str) -> None:
        await self._call(pb.RevokeTokenRequest(token_id=token_id), pb.RevokeTokenResponse)

    async def rotate_token(self) -> str:
        """Carry on with a new token. Store it at once: its first use revokes the old one."""
        self.token = (await self._call(pb.RotateTokenRequest(), pb.RotateTokenResponse)).token
        return self.token

    def list_players(
        self,
        *,
        kind: pb.PlayerKind.ValueType = pb.PLAYER_KIND_UNSPECIFIED,
        online: bool = False,
        name_prefix: str = "",
    ) -> AsyncGenerator[pb.Player]:
        """Newest first, or with a prefix in the order of their names."""
        request = pb.ListPlayersRequest(kind=kind, online=online, name_prefix=name_prefix)
        return self._pages(request, pb.ListPlayersResponse, "players")

    def list_leaderboard(
        self, *, kind: pb.PlayerKind.ValueType = pb.PLAYER_KIND_HUMAN, season_id: str = ""
    ) -> AsyncGenerator[pb.Player]:
        """Best first. Without a season, of all time."""
        request = pb.ListLeaderboardRequest(kind=kind, season_id=season_id)
        return self._pages(request, pb.ListLeaderboardResponse, "players")

    def list_seasons(
        self, *, kind: pb.PlayerKind.ValueType = pb.PLAYER_KIND_HUMAN
    ) -> AsyncGenerator[pb.Season]:
        """Newest first, each with its podium of that kind."""
        return self._pages(pb.ListSeasonsRequest(kind=kind), pb.ListSeasonsResponse, "seasons")

    async def get_rating_history(self, player_id: str = "") -> pb.GetRatingHistoryResponse:
        """Without an id, the caller's."""
        request = pb.GetRatingHistoryRequest(player_id=player_id)
        return await self._call(request, pb.GetRatingHistoryResponse)

    async def reset_rating(self) -> pb.Player:
        """For a bot's new version: start again as a newcomer."""
        return (await self._call(pb.ResetRatingRequest(), pb.ResetRatingResponse)).player

    # Tables

    async def create_table(
        self,
        *,
        bots: Iterable[pb.BotLevel.ValueType] = (),
        invitees: Iterable[str] = (),
        organize: bool = False,
        request_id: str = "",
        **options: Unpack[TableOptions],
    ) -> pb.View:
        """Pass a `request_id` of your own only to repeat the call from another process."""
        request = pb.CreateTableRequest(
            options=table_options(options),
            bots=bots,
            invitees=[invitees] if isinstance(invitees, str) else invitees,
            organize=organize,
            request_id=request_id or _new_id(),
        )
        return (await self._call(request, pb.CreateTableResponse)).view

    async def join_table(self, table_id: str = "", *, invite_code: str = "") -> pb.View:
        """Either argument finds the table."""
        request = pb.JoinTableRequest(
            table_id=table_id, invite_code=invite_code, request_id=_new_id()
        )
        return (await self._call(request, pb.JoinTableResponse)).view

    async def get_table(self, table_id: str = "", *, invite_code: str = "") -> pb.View:
        """Either argument finds the table."""
        request = pb.GetTableRequest(table_id=table_id, invite_code=invite_code)
        return (await self._call(request, pb.GetTableResponse)).view

    async def add_bot(self, table_id: str, level: pb.BotLevel.ValueType) -> pb.View:
        request = pb.AddBotRequest(table_id=table_id, level=level, request_id=_new_id())
        return (await self._call(request, pb.AddBotResponse)).view

    async def leave_table(self, table_id: str) -> None:
        """Give up a seat before the start, or decline an invitation."""
        request = pb.LeaveTableRequest(table_id=table_id, request_id=_new_id())
        await self._call(request, pb.LeaveTableResponse)

    async def cancel_table(self, table_id: str) -> None:
        await self._call(pb.CancelTableRequest(table_id=table_id), pb.CancelTableResponse)

    def list_tables(
        self,
        *,
        phases: Iterable[pb.Phase.ValueType] = (),
        mine: bool = False,
        player_id: str = "",
        tournament_id: str | None = None,
        invite_code: str = "",
    ) -> AsyncGenerator[pb.TableSummary]:
        """Newest first. The invite code is the tournament's, for an outsider to an unlisted one."""
        request = pb.ListTablesRequest(
            phases=phases,
            mine=mine,
            player_id=player_id,
            tournament_id=tournament_id,
            invite_code=invite_code,
        )
        return self._pages(request, pb.ListTablesResponse, "tables")

    async def watch_my_tables(
        self, *, turns: bool = False
    ) -> AsyncGenerator[pb.WatchMyTablesResponse]:
        """Invitations and open tables, whole, at each change. The player is online meanwhile.

        With `turns`, a new decision at one of the tables is a change too.
        """
        request = pb.WatchMyTablesRequest(turns=turns)
        stream = self._connection.stream(lambda: request, pb.WatchMyTablesResponse)
        async with aclosing(stream):
            async for response in stream:
                if not response.heartbeat:
                    yield response

    async def find_match(self, **options: Unpack[TableOptions]) -> pb.View:
        """Follow the table next: a seat that nobody watches lapses."""
        request = pb.FindMatchRequest(options=table_options(options), request_id=_new_id())
        return (await self._call(request, pb.FindMatchResponse)).view

    async def answer_rematch(self, table_id: str, *, accept: bool) -> pb.View:
        request = pb.AnswerRematchRequest(table_id=table_id, accept=accept)
        return (await self._call(request, pb.AnswerRematchResponse)).view

    # Races

    async def submit_move(self, table_id: str, decision: int, move: pb.Move) -> int:
        """Answer the decision of that number. Returns the seq of the move's last event."""
        request = pb.SubmitMoveRequest(table_id=table_id, decision=decision, move=move)
        response = await self._call(request, pb.SubmitMoveResponse)
        self._answered.get(table_id, set()).add(decision)
        return response.seq

    async def resign(self, table_id: str) -> int:
        return (await self._call(pb.ResignRequest(table_id=table_id), pb.ResignResponse)).seq

    async def claim_timeout(self, table_id: str, decision: int) -> int:
        """Retire the rival whose turn has that number, once its `claimable_at` has come."""
        request = pb.ClaimTimeoutRequest(table_id=table_id, decision=decision)
        return (await self._call(request, pb.ClaimTimeoutResponse)).seq

    async def stream_events(
        self, table_id: str, *, after_seq: int = 0, invite_code: str = "", presence: bool = False
    ) -> AsyncGenerator[pb.Update]:
        """Each event once and in order, until the table closes. Every update has the view.

        With `presence`, an update without events also comes when a player goes away or returns.
        """
        request = pb.StreamEventsRequest(
            table_id=table_id, after_seq=after_seq, invite_code=invite_code, presence=presence
        )
        stream = self._connection.stream(lambda: request, pb.StreamEventsResponse)
        async with aclosing(stream):
            async for response in stream:
                update = response.update
                if update.HasField("view"):
                    request.after_seq, closed = update.seq, update.view.closed
                    yield without_unknown_events(update)
                    if closed:
                        return

    async def turns(self, table_id: str) -> AsyncGenerator[pb.View]:
        """The view whenever it is this player's move, until the race is over.

        A decision comes again if the view changes before `submit_move` has answered it.
        """
        answered = self._answered.setdefault(table_id, set())
        async with aclosing(self.stream_events(table_id)) as updates:
            async for update in updates:
                view = update.view
                if view.HasField("result"):
                    return
                if view.decision.legal_moves and view.decision.number not in answered:
                    yield view

    async def list_events(
        self, table_id: str, *, after_seq: int = 0, invite_code: str = "", wait: float = 0
    ) -> pb.Update:
        """One update, after waiting up to `wait` seconds for a new event."""
        request = pb.ListEventsRequest(
            table_id=table_id,
            after_seq=after_seq,
            invite_code=invite_code,
            wait=duration("wait", wait) if wait else None,
        )
        response = await self._call(request, pb.ListEventsResponse, wait=max(wait, 0))
        return without_unknown_events(response.update)

    def play(self) -> AsyncPlaySession:
        """Many tables on one stream: the fast path."""
        return AsyncPlaySession(self._connection)

    async def get_replay(self, table_id: str = "", *, invite_code: str = "") -> pb.Replay:
        """A finished race, with nothing hidden. Either argument finds the table."""
        request = pb.GetReplayRequest(table_id=table_id, invite_code=invite_code)
        return (await self._call(request, pb.GetReplayResponse)).replay

    async def list_frames(self, table_id: str = "", *, invite_code: str = "") -> list[pb.Frame]:
        """A finished race as a view and every hand after each command, from the deal."""
        request = pb.ListFramesRequest(table_id=table_id, invite_code=invite_code)
        return list((await self._call(request, pb.ListFramesResponse)).frames)

    async def analyze_race(
        self, table_id: str = "", *, invite_code: str = "", replay: pb.Replay | None = None
    ) -> pb.AnalyzeRaceResponse:
        """The expert's opinion of a finished race on the server, or of a replay from anywhere."""
        request = pb.AnalyzeRaceRequest(table_id=table_id, invite_code=invite_code, replay=replay)
        return await self._call(request, pb.AnalyzeRaceResponse, wait=60)  # it may wait its turn

    # Chat: a room is a table, or else a tournament

    async def send_message(
        self,
        table_id: str = "",
        *,
        tournament_id: str = "",
        text: str = "",
        phrase: pb.Phrase.ValueType = pb.PHRASE_UNSPECIFIED,
    ) -> pb.ChatMessage:
        """Give a text or a phrase."""
        request = pb.SendMessageRequest(
            table_id=table_id, tournament_id=tournament_id, text=text, phrase=phrase
        )
        request.request_id = _new_id()
        return (await self._call(request, pb.SendMessageResponse)).message

    async def list_messages(
        self,
        table_id: str = "",
        *,
        tournament_id: str = "",
        invite_code: str = "",
        after_seq: int = 0,
    ) -> list[pb.ChatMessage]:
        """Oldest first."""
        request = pb.ListMessagesRequest(
            table_id=table_id,
            tournament_id=tournament_id,
            invite_code=invite_code,
            after_seq=after_seq,
        )
        return list((await self._call(request, pb.ListMessagesResponse)).messages)

    async def stream_messages(
        self,
        table_id: str = "",
        *,
        tournament_id: str = "",
        invite_code: str = "",
        after_seq: int = 0,
    ) -> AsyncGenerator[pb.ChatUpdate]:
        """Each message once and in order, and the seqs of those deleted. It has no end.

        The first update comes at once, even if it has no message.
        """
        request = pb.StreamMessagesRequest(
            table_id=table_id,
            tournament_id=tournament_id,
            invite_code=invite_code,
            after_seq=after_seq,
        )
        stream, first = self._connection.stream(lambda: request, pb.StreamMessagesResponse), True
        async with aclosing(stream):
            async for response in stream:
                update = response.update
                request.after_seq = update.seq
                if first or update.messages or update.removed:
                    first = False
                    yield update

    # Tournaments

    async def create_tournament(
        self,
        name: str,
        *,
        rounds: int = 0,
        races_per_round: int = 1,
        round_pause: float | None = None,
        starts_at: datetime | None = None,
        repeat: pb.Repeat.ValueType = pb.REPEAT_UNSPECIFIED,
        time_zone: str = "",
        request_id: str = "",
        **table: Unpack[TableOptions],
    ) -> pb.Tournament:
        """Further keywords are its tables' options. A time without a zone is local."""
        options = pb.TournamentOptions(
            name=name,
            table=table_options(table),
            rounds=rounds,
            races_per_round=races_per_round,
            repeat=repeat,
            time_zone=time_zone,
            round_pause=None if round_pause is None else duration("round_pause", round_pause),
        )
        if starts_at:
            options.starts_at.FromDatetime(starts_at.astimezone())
        request = pb.CreateTournamentRequest(options=options, request_id=request_id or _new_id())
        return (await self._call(request, pb.CreateTournamentResponse)).tournament

    async def join_tournament(
        self, tournament_id: str = "", *, invite_code: str = ""
    ) -> pb.Tournament:
        """Either argument finds it. Its tables then come through `watch_my_tables`."""
        request = pb.JoinTournamentRequest(tournament_id=tournament_id, invite_code=invite_code)
        return (await self._call(request, pb.JoinTournamentResponse)).tournament

    async def leave_tournament(self, tournament_id: str, *, player_id: str = "") -> None:
        """With a player's id, the organizer removes that entrant."""
        request = pb.LeaveTournamentRequest(tournament_id=tournament_id, player_id=player_id)
        await self._call(request, pb.LeaveTournamentResponse)

    async def start_tournament(self, tournament_id: str) -> pb.Tournament:
        request = pb.StartTournamentRequest(tournament_id=tournament_id)
        return (await self._call(request, pb.StartTournamentResponse)).tournament

    async def cancel_tournament(self, tournament_id: str) -> None:
        request = pb.CancelTournamentRequest(tournament_id=tournament_id)
        await self._call(request, pb.CancelTournamentResponse)

    async def get_tournament(
        self, tournament_id: str = "", *, invite_code: str = ""
    ) -> pb.Tournament:
        """Either argument finds it."""
        request = pb.GetTournamentRequest(tournament_id=tournament_id, invite_code=invite_code)
        return (await self._call(request, pb.GetTournamentResponse)).tournament

    def list_tournaments(
        self, *, phases: Iterable[pb.Phase.ValueType] = (), mine: bool = False
    ) -> AsyncGenerator[pb.Tournament]:
        """Newest first, and without their standings."""
        request = pb.ListTournamentsRequest(phases=phases, mine=mine)
        return self._pages(request, pb.ListTournamentsResponse, "tournaments")

    async def watch_tournament(
        self, tournament_id: str = "", *, invite_code: str = ""
    ) -> AsyncGenerator[pb.Tournament]:
        """The whole tournament at each change, until it is finished or cancelled."""
        request = pb.WatchTournamentRequest(tournament_id=tournament_id, invite_code=invite_code)
        stream = self._connection.stream(lambda: request, pb.WatchTournamentResponse)
        async with aclosing(stream):
            async for response in stream:
                if not response.heartbeat:
                    yield response.tournament
                    if response.tournament.phase in (pb.PHASE_FINISHED, pb.PHASE_CANCELLED):
                        return

    # Notices

    def list_notices(self, *, after_seq: int = 0) -> AsyncGenerator[pb.Notice]:
        """Oldest first."""
        request = pb.ListNoticesRequest(after_seq=after_seq)
        return self._pages(request, pb.ListNoticesResponse, "notices")

    async def watch_notices(self, *, after_seq: int = 0) -> AsyncGenerator[pb.Notice]:
        """Those after that seq, and then each new one. The player is online meanwhile."""
        async with aclosing(self.watch_my_tables()) as changes:
            async for mine in changes:
                if mine.last_notice_seq > after_seq:
                    for notice in [it async for it in self.list_notices(after_seq=after_seq)]:
                        after_seq = notice.seq
                        yield notice

    async def mark_notices_read(self, through_seq: int = 0, *, seqs: Iterable[int] = ()) -> None:
        request = pb.MarkNoticesReadRequest(through_seq=through_seq, seqs=seqs)
        await self._call(request, pb.MarkNoticesReadResponse)

    async def get_push_key(self) -> str:
        return (await self._call(pb.GetPushKeyRequest(), pb.GetPushKeyResponse)).public_key

    async def add_push_subscription(self, endpoint: str, p256dh: str, auth: str) -> None:
        request = pb.AddPushSubscriptionRequest(endpoint=endpoint, p256dh=p256dh, auth=auth)
        await self._call(request, pb.AddPushSubscriptionResponse)

    async def remove_push_subscription(self, endpoint: str) -> None:
        request = pb.RemovePushSubscriptionRequest(endpoint=endpoint)
        await self._call(request, pb.RemovePushSubscriptionResponse)


def _new_id() -> str:
    return str(uuid.uuid4())
