"""What an operator can do. AdminService and the commands are two ways to call these."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Final, Literal

import structlog

from grandprix import v1 as pb
from grandprix_server.chat import messages, mutes
from grandprix_server.core import ids
from grandprix_server.core.database import Database, Sql, T, Transaction
from grandprix_server.core.errors import CallError, InvalidField
from grandprix_server.moderation import audit, reports, search
from grandprix_server.moderation.search import Search
from grandprix_server.players import accounts, codes, roles
from grandprix_server.players import records as players
from grandprix_server.players.accounts import Holder, LinkUsed, Login
from grandprix_server.players.records import Identity
from grandprix_server.rpc import validation
from grandprix_server.rpc.call import Call
from grandprix_server.rpc.node import Node
from grandprix_server.tables import records
from grandprix_server.tables.closing import Closing, close_table, read_whole
from grandprix_server.tables.secrecy import News
from grandprix_server.tables.write_off import is_open
from grandprix_server.tournaments import oversight
from grandprix_server.tournaments import records as tournaments
from grandprix_server.tournaments.director import Director
from grandprix_server.tournaments.records import Locked, TournamentNotFound
from grandprix_server.tournaments.service import LONGEST_NAME

log = structlog.get_logger()

LONGEST_MUTE = 3653 * 24 * 60 * 60
COMMAND: Final = "command"
"""The source of what is done from a shell."""


class Operator:
    """Each action commits together with its entry in the audit log, or at a table just after it."""

    def __init__(self, node: Node, source: Call | Literal["command"]) -> None:
        self._node = node
        self._sql = node.database
        self._source = source.address if isinstance(source, Call) else source
        self._by: Holder | None = None
        """None for the admin key and for a command."""
        if isinstance(source, Call) and source.caller:
            self._by = Holder(source.caller.player_id, source.token_hash)

    async def find_players(
        self, wanted: Search, after: search.Place, count: int
    ) -> list[tuple[search.Place, pb.Account]]:
        found = await search.find(self._sql, wanted, after, count, self._node.clock.now())
        just_a_roll = not wanted.query and (wanted.online or wanted.operators)
        if after == search.FIRST and not just_a_roll:
            # The query stays out of the log, since it may be a name.
            await self.note("find-players", next((it[2] for it, _ in found if not it[0]), ""))
        return found

    async def set_operator(self, player_id: str, operator: bool) -> None:
        change = partial(roles.set_operator, operator=operator)
        await self._change("add-operator" if operator else "remove-operator", player_id, change)

    async def register_operator(self, name: str) -> str:
        """A new player, who has no token until they use a sign-in link."""
        player_id = ids.new_id("p")

        async def register(sql: Transaction, player_id: str) -> None:
            await players.insert(sql, player_id, name, pb.PLAYER_KIND_HUMAN)
            await roles.set_operator(sql, player_id, operator=True)

        await self._change("add-operator", player_id, register)
        return player_id

    async def create_link(self, player_id: str, *, sign_out: bool) -> codes.Issued:
        now, made_with = self._node.clock.now(), self._by.token_hash if self._by else None
        change = partial(roles.create_link, now=now, made_with=made_with, sign_out=sign_out)
        action = "sign-in-link-and-sign-out" if sign_out else "sign-in-link"
        return await self._change_guarded(action, player_id, change)

    async def mute(self, player_id: str, seconds: float) -> None:
        """0 lifts a mute."""

        async def mute(sql: Transaction, player_id: str) -> None:
            await accounts.lock_account(sql, player_id)
            await mutes.mute(sql, player_id, seconds and self._node.clock.now() + seconds)

        await self._change("mute" if seconds else "unmute", player_id, mute)

    async def resolve_report(self, report_id: str) -> None:
        change = partial(reports.resolve, now=self._node.clock.now())
        await self._change("resolve-report", report_id, change)

    async def show_chat(self, table_id: str, tournament_id: str) -> list[pb.ChatMessage]:
        room_id = await self._room(table_id, tournament_id)
        await self.note("show-chat", room_id)
        return await messages.recent(self._sql, room_id, messages.KEPT)

    async def delete_message(self, table_id: str, tournament_id: str, seq: int) -> bool:
        """False if it wasn't there."""
        room_id = await self._room(table_id, tournament_id)
        return await self._change("delete-message", room_id, partial(messages.remove, seq=seq))

    async def issue_token(self, identity: Identity, name: str, kind: int, label: str) -> Login:
        async def issue(sql: Transaction) -> tuple[Login, audit.Entry]:
            await self._check_role(sql)
            login = await accounts.sign_in(sql, identity, name, kind, label)
            await self._spare_colleague(sql, login.player_id)
            return login, await self._record(sql, "issue-token", login.player_id)

        return await self._write(issue)

    async def rename(self, player_id: str, name: str, *, lock: bool) -> None:
        """Begins an erasure."""
        change = partial(accounts.impose_name, name=name, lock=lock)
        await self._change("rename-and-lock" if lock else "rename", player_id, change)

    async def set_suspended(self, player_id: str, suspended: bool) -> None:
        change = partial(accounts.set_suspended, suspended=suspended)
        if suspended:
            await self._change_guarded("suspend", player_id, change)
        else:
            await self._change("unsuspend", player_id, change)

    async def reset_token(self, player_id: str, *, unlink: bool) -> str:
        action = "reset-token-and-unlink" if unlink else "reset-token"
        return await self._change_guarded(
            action, player_id, partial(accounts.reset_tokens, unlink=unlink)
        )

    async def delete_player(self, player_id: str) -> None:
        """Begins an erasure."""
        await self._change_guarded("delete-player", player_id, accounts.delete)

    async def show_table(self, table_id: str) -> pb.InspectTableResponse:
        await self._check_table(table_id)
        if not (live := await read_whole(self._node, table_id)):
            raise CallError(pb.ERROR_REASON_WRONG_PHASE, "the table is damaged, and can't be shown")
        await self.note("show-table", table_id)
        events = pb.Update.FromString(News.after(live.rows, 0).for_seat(None)).events
        return pb.InspectTableResponse(view=live.view(None), events=events)

    async def cancel_table(self, table_id: str) -> Closing:
        await self._check_table(table_id)
        await self.note("cancel-table", table_id)  # first, since it is what checks the role
        return await close_table(self._node, table_id)

    async def rename_tournament(self, tournament_id: str, name: str) -> None:
        name = validation.name(name, longest=LONGEST_NAME)
        step = partial(oversight.rename_series, name=name)
        await self._change_tournament("rename-tournament", tournament_id, step)

    async def cancel_tournament(self, tournament_id: str) -> bool:
        """False if it was over already."""
        step = partial(oversight.close, now=self._node.clock.now())
        cancelled = await self._change_tournament("cancel-tournament", tournament_id, step)
        await self._node.part(Director).attend_to(tournament_id)
        return cancelled

    async def note(self, action: str, target: str = "") -> None:
        """An entry in the audit log, and no more."""

        async def nothing(_sql: Transaction, _target: str) -> None: ...

        await self._change(action, target, nothing)

    async def _room(self, table_id: str, tournament_id: str) -> str:
        if bool(table_id) == bool(tournament_id):
            raise InvalidField("table_id", "or tournament_id is required, and not both")
        if table_id:
            await self._check_table(table_id)
        elif not (ids.is_id(tournament_id) and await tournaments.get(self._sql, tournament_id)):
            raise TournamentNotFound
        return table_id or tournament_id

    async def _check_role(self, sql: Sql) -> None:
        """Of two operators who end each other's role at once, one is left."""
        if self._by:
            await roles.check_operator(sql, self._by)

    async def _spare_colleague(self, sql: Sql, player_id: str) -> None:
        if self._by and self._by.player_id != player_id and ids.is_id(player_id):
            await roles.check_not_operator(sql, player_id)

    async def _change_guarded(
        self, action: str, player_id: str, change: Callable[[Transaction, str], Awaitable[T]]
    ) -> T:
        """For what would let one operator act in another's name, or shut them out."""

        async def guarded(sql: Transaction, player_id: str) -> T:
            await self._spare_colleague(sql, player_id)
            return await change(sql, player_id)

        return await self._change(action, player_id, guarded)

    async def _check_table(self, table_id: str) -> None:
        if not ids.is_id(table_id) or not (
            await records.setup(self._sql, table_id) or await is_open(self._sql, table_id)
        ):
            message = "no table has that id; ids begin with t and have 17 characters"
            raise CallError(pb.ERROR_REASON_TABLE_NOT_FOUND, message)

    async def _change(
        self, action: str, target: str, change: Callable[[Transaction, str], Awaitable[T]]
    ) -> T:
        async def work(sql: Transaction) -> tuple[T, audit.Entry]:
            await self._check_role(sql)
            return await change(sql, target), await self._record(sql, action, target)

        return await self._write(work)

    async def _change_tournament(
        self, action: str, tournament_id: str, step: Callable[[Locked], Awaitable[T]]
    ) -> T:
        async def work(locked: Locked) -> tuple[T, audit.Entry]:
            await self._check_role(locked.sql)
            return await step(locked), await self._record(locked.sql, action, tournament_id)

        if not ids.is_id(tournament_id):
            raise TournamentNotFound
        return self._logged(*await tournaments.change(self._node.store, tournament_id, work))

    async def _record(self, sql: Sql, action: str, target: str) -> audit.Entry:
        now, by = self._node.clock.now(), self._by.player_id if self._by else ""
        entry = audit.Entry(ids.new_id("a"), now, action, target, self._source, by)
        await audit.record(sql, entry, logged=self._source != COMMAND)
        return entry

    async def _write(self, work: Callable[[Transaction], Awaitable[tuple[T, audit.Entry]]]) -> T:
        return self._logged(*await self._node.store.write(work))

    def _logged(self, result: T, entry: audit.Entry) -> T:
        if self._source != COMMAND:
            _log(entry)
        return result


async def note_link_used(node: Node, sql: Transaction, used: LinkUsed) -> None:
    """Beside the link's own entry, its address shows whether the operator used it themselves."""
    what = ("use-sign-in-link", used.player_id, used.address)
    await audit.record(sql, audit.Entry(ids.new_id("a"), node.clock.now(), *what), logged=False)


async def log_commands(database: Database) -> None:
    """A command runs in a process of its own, so a server logs it on finding its entry."""
    for entry in await audit.take_unlogged(database):
        _log(entry)


def _log(entry: audit.Entry) -> None:
    by = {"operator_id": entry.operator_id} if entry.operator_id else {}
    log.info("operator", action=entry.action, target=entry.target, source=entry.source, **by)
