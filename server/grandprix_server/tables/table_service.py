"""TableService. The protos' comments say what each operation promises."""

from collections.abc import AsyncGenerator, Awaitable
from contextlib import AsyncExitStack, nullcontext
from functools import partial

from grandprix import v1 as pb
from grandprix_server.core.concurrency import Locks
from grandprix_server.core.errors import InvalidField, LimitExceeded
from grandprix_server.players.directory import find_account, find_invitee
from grandprix_server.rpc import validation
from grandprix_server.rpc.call import Call
from grandprix_server.rpc.methods import Cost, Who, rpc
from grandprix_server.rpc.node import Node
from grandprix_server.rpc.paging import Page
from grandprix_server.rpc.request_ids import Attempt, Repeatable, Request, RequestIds
from grandprix_server.tables import (
    apart,
    listings,
    rematch,
    requests,
    seating,
    summaries,
    withdrawal,
)
from grandprix_server.tables.access import Access
from grandprix_server.tables.change import Command
from grandprix_server.tables.invitations import Invitations
from grandprix_server.tables.live import LiveTable
from grandprix_server.tables.lobby import Lobby, Occupant
from grandprix_server.tables.matchmaking import Matchmaker
from grandprix_server.tables.my_tables import MyTables
from grandprix_server.tables.registry import Tables
from grandprix_server.tables.room import Room


class TableService:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._sql = node.database
        self._tables = node.part(Tables)
        self._matchmaker = node.part(Matchmaker)
        self._access = node.part(Access)
        self._room = node.part(Room)
        self._invitations = node.part(Invitations)
        self._request_ids = RequestIds(node.database, self._tables.read)
        # A table's answers wait for each other, or one could take another's room under a cap.
        self._rematches = Locks()

    async def _once(self, call: Call, ask: Repeatable, attempt: Attempt[LiveTable]) -> LiveTable:
        def once() -> Awaitable[LiveTable]:
            return self._request_ids.once(call, ask, attempt)

        live = await withdrawal.without_the_suspended(self._node, call, once)
        call.table_id = live.table_id
        return live

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def create_table(self, call: Call, ask: pb.CreateTableRequest) -> pb.CreateTableResponse:
        player = call.player
        options = requests.new_table_options(ask, player.player_id)
        first = [] if ask.organize else [Occupant.of(player)]
        free = [None] * (options.seats - len(first) - len(ask.bots))
        occupants = [*first, *free, *map(seating.built_in_bot, ask.bots)]

        async def attempt(request: Request | None) -> LiveTable:
            if first:
                seating.check_admitted(options, player.kind, "you, unless you set organize")
            invitees: list[pb.Player | None] = [None] * len(first)
            for index, player_id in enumerate(ask.invitees):
                invitee = await find_invitee(self._sql, player_id, f"invitees[{index}]")
                seating.check_admitted(options, invitee.kind, f"invitees[{index}]")
                invitees.append(invitee)
            async with (
                self._invitations.sending(player.player_id, invitees),
                self._room.for_table(call) as origin,
            ):
                setup = seating.new_setup(options, player.player_id, invitees)
                setup = setup._replace(origin=origin)
                return await self._tables.create(setup, options, occupants, request)

        live = await self._once(call, ask, attempt)
        return pb.CreateTableResponse(view=live.view(player.player_id))

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def join_table(self, call: Call, ask: pb.JoinTableRequest) -> pb.JoinTableResponse:
        player = call.player

        async def attempt(request: Request | None) -> LiveTable:
            live = await self._access.for_viewer(call, ask.table_id, ask.invite_code)
            if live.table.lobby.setup.pool:
                await self._matchmaker.make_way(live, player.player_id)
            room = self._room.for_seat(player.player_id)
            async with nullcontext() if live.table.lobby.includes(player.player_id) else room:
                await live.run(partial(seating.join, player=player), request)
            return live

        live = await self._once(call, ask, attempt)
        return pb.JoinTableResponse(view=live.view(player.player_id))

    @rpc(Who.SPECTATORS, Cost.CALL, logged=False)
    async def get_table(self, call: Call, ask: pb.GetTableRequest) -> pb.GetTableResponse:
        live = await self._access.for_viewer(call, ask.table_id, ask.invite_code)
        await self._tables.look_elsewhere([live])
        return pb.GetTableResponse(view=live.view(call.viewer_id))

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def add_bot(self, call: Call, ask: pb.AddBotRequest) -> pb.AddBotResponse:
        player_id = call.player.player_id
        validation.check_enum("level", ask.level, pb.BotLevel, required=True)
        command = partial(seating.add_bot, player_id=player_id, level=ask.level)
        live = await self._run_once(call, ask, ask.table_id, command)
        return pb.AddBotResponse(view=live.view(player_id))

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def leave_table(self, call: Call, ask: pb.LeaveTableRequest) -> pb.LeaveTableResponse:
        command = partial(seating.leave, player_id=call.player.player_id)
        await self._run_once(call, ask, ask.table_id, command)
        return pb.LeaveTableResponse()

    async def _run_once(
        self, call: Call, ask: Repeatable, table_id: str, command: Command
    ) -> LiveTable:
        async def attempt(request: Request | None) -> LiveTable:
            live = await self._access.for_command(call, table_id)
            await live.run(command, request)
            return live

        return await self._once(call, ask, attempt)

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def cancel_table(self, call: Call, ask: pb.CancelTableRequest) -> pb.CancelTableResponse:
        command = partial(seating.cancel, player_id=call.player.player_id)
        await (await self._access.for_command(call, ask.table_id)).run(command)
        return pb.CancelTableResponse()

    @rpc(Who.SPECTATORS, Cost.READ, logged=False)
    async def list_tables(self, call: Call, ask: pb.ListTablesRequest) -> pb.ListTablesResponse:
        player_id = call.player.player_id if ask.mine else None
        phases = validation.phases(ask.phases)
        if ask.player_id and (ask.mine or ask.tournament_id):
            raise InvalidField("player_id", "must be unset with mine or tournament_id")
        if ask.tournament_id:
            return await self._list_tournaments_tables(call, ask, phases, player_id or "")
        if ask.player_id:
            await find_account(self._sql, player_id := ask.player_id, "player_id")
        page = Page(self._node, ask, phases, player_id, ask.mine)
        found = await listings.page(
            self._sql, phases, player_id, page.place, page.count, mine=ask.mine
        )
        tables, token = page.cut(found, lambda table: table.table_id)
        await summaries.complete(self._tables, tables, decisions=ask.mine)
        return pb.ListTablesResponse(tables=tables, next_page_token=token)

    async def _list_tournaments_tables(
        self, call: Call, ask: pb.ListTablesRequest, phases: list[int], player_id: str
    ) -> pb.ListTablesResponse:
        await self._access.hosts.for_viewer(call, ask.tournament_id, ask.invite_code)
        page = Page(self._node, ask, phases, player_id, ask.tournament_id)
        found = await listings.page_of_tournament(
            self._sql, ask.tournament_id, phases, player_id, page.place, page.count
        )
        tables, token = page.cut(found, lambda table: table.table_id)
        await self._access.hosts.fill_in_rounds(tables)
        await summaries.complete(self._tables, tables, decisions=ask.mine)
        return pb.ListTablesResponse(tables=tables, next_page_token=token)

    @rpc(Who.PLAYERS, Cost.READ, logged=False)
    def watch_my_tables(self, call: Call, ask: pb.WatchMyTablesRequest) -> AsyncGenerator[bytes]:
        return self._node.part(MyTables).watch(call, ask)

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def find_match(self, call: Call, ask: pb.FindMatchRequest) -> pb.FindMatchResponse:
        player = call.player
        options = requests.match_options(ask.options, player.kind)
        live = await self._once(call, ask, partial(self._matchmaker.find, call, options))
        return pb.FindMatchResponse(view=live.view(player.player_id))

    @rpc(Who.PLAYERS, Cost.CALL, logged=True)
    async def answer_rematch(
        self, call: Call, ask: pb.AnswerRematchRequest
    ) -> pb.AnswerRematchResponse:
        live = await self._access.for_command(call, ask.table_id)
        async with self._rematches.hold([live.table_id]):
            await self._answer_rematch(call, live, ask.accept)
        return pb.AnswerRematchResponse(view=live.view(call.player.player_id))

    async def _answer_rematch(self, call: Call, live: LiveTable, accept: bool) -> None:
        player_id = call.player.player_id
        await live.catch_up()
        lobby = live.table.lobby
        seat = lobby.seat_of(player_id)
        on_offer = lobby.result and not lobby.closed and seat is not None
        needs_room = accept and on_offer and seat not in lobby.rematch_accepted
        origin = self._room.origin_of(call)
        command = partial(rematch.answer, player_id=player_id, accept=accept, origin=origin)
        async with AsyncExitStack() as held:
            if needs_room:
                await held.enter_async_context(self._room.for_table(call))
                if not await self._rivals_may_race_again(lobby, held):
                    # To the caller, it is as if a rival had just declined.
                    await live.run(partial(rematch.answer, player_id=player_id, accept=False))
            await withdrawal.without_the_suspended(self._node, call, partial(live.run, command))

    async def _rivals_may_race_again(self, lobby: Lobby, held: AsyncExitStack) -> bool:
        """Holds room for those who have accepted, who may have used theirs up since."""
        try:
            for seat, occupant in enumerate(lobby.occupants):
                if occupant and seat in lobby.rematch_accepted:
                    await held.enter_async_context(self._room.for_seat(occupant.player_id))
        except LimitExceeded:
            return False
        return not await apart.any_among(self._sql, lobby)
