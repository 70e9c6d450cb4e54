"""After a restore, whoever was shut out since the backup stays out."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from grandprix_server.core.database import Row, Sql, Transaction
from grandprix_server.core.errors import LimitExceeded
from grandprix_server.players import accounts, blocks, records, roles, tokens
from grandprix_server.players.records import Identity
from grandprix_server.players.tokens import Token
from grandprix_server.rpc.node import Node, Restoring


class _Account(NamedTuple):
    """As the replaced database has it."""

    player_id: str
    name: str
    kind: int
    revoked_at: float
    """Moved by each revocation, suspension, return, change of role and erasure."""
    suspended: bool
    deleted: bool
    operator: bool


_EVER_CHANGED = (
    "SELECT player_id, name, kind, coalesce(revoked_at, 0), suspended, deleted, operator "
    "FROM players WHERE (revoked_at IS NOT NULL OR suspended OR deleted) AND player_id > $1 "
    "ORDER BY player_id LIMIT 1000"
)
_BLOCKS = (
    "SELECT blocker_id, blocked_id FROM blocks WHERE (blocker_id, blocked_id) > ($1, $2) "
    "ORDER BY blocker_id, blocked_id LIMIT 1000"
)
# From players, so that one without a token still has a row, unlike one that can't be read.
_WAYS_IN = (
    "SELECT subject, issuer, token_hash, label, issued_at, in_use FROM players "
    "LEFT JOIN identities USING (player_id) LEFT JOIN tokens USING (player_id) WHERE player_id = $1"
)


async def carry_over(node: Node, restoring: Restoring) -> None:
    await node.database.write(lambda sql: sql.run("DELETE FROM codes"))  # any may have been spent
    last = ""
    while page := await restoring.read_replaced(_EVER_CHANGED, last):
        for account in (_Account(*row) for row in page):
            if await _is_news(node.database, account):
                await node.database.write(partial(_carry, restoring, account))
        last = page[-1][0]
    pair: Row = ("", "")
    while page := await restoring.read_replaced(_BLOCKS, *pair):
        await node.database.write(partial(_carry_blocks, page))
        pair = page[-1]


async def _carry_blocks(pairs: Sequence[Row], sql: Transaction) -> None:
    for blocker_id, blocked_id in pairs:
        with suppress(LimitExceeded):
            await blocks.add(sql, blocker_id, blocked_id)


async def _is_news(sql: Sql, account: _Account) -> bool:
    """The backup may be the later of the two, as when a restore is done again with a newer one."""
    select = "SELECT coalesce(revoked_at, 0), deleted FROM players WHERE player_id = $1"
    for revoked_at, deleted in await sql.run(select, account.player_id):
        if bool(deleted) != bool(account.deleted):
            return account.deleted
        return bool(account.revoked_at > revoked_at)
    # Newer than the backup. Without a row they could sign in anew, and a later backup that is
    # restored next would bring back what was taken from them.
    return True


async def _carry(restoring: Restoring, account: _Account, sql: Transaction) -> None:
    player_id = account.player_id
    if not (status := await records.lock(sql, player_id)):
        name = accounts.NEUTRAL_NAME if account.deleted else account.name
        await records.insert(sql, player_id, name, account.kind)
    if account.deleted and not (status and status.deleted):
        await accounts.delete(sql, player_id)
        restoring.counts["Erased again"] += 1
    elif bool(account.suspended) != bool(status and status.suspended):
        await accounts.set_suspended(sql, player_id, suspended=account.suspended)
        restoring.counts["Suspended again" if account.suspended else "Let back in again"] += 1
    await roles.set_operator(sql, player_id, operator=bool(account.operator))
    # An erased player has no tokens, but may have a barred identity: see `accounts.delete_own`.
    if rows := await restoring.read_replaced(_WAYS_IN, player_id):
        subject, issuer, *_ = rows[0]
        await _carry_identity(sql, player_id, subject and Identity(subject, issuer))
        theirs = [Token(*row[2:]) for row in rows if row[2]]
        if revoked := await _carry_tokens(sql, account, theirs):
            restoring.counts["Tokens revoked again"] += revoked
    await tokens.tell_the_caches(sql, player_id)  # so that a later restore sees the change too


async def _carry_identity(sql: Sql, player_id: str, identity: Identity | None) -> None:
    await records.unlink(sql, player_id)
    if identity:
        await sql.run("DELETE FROM identities WHERE subject = $1 AND issuer = $2", *identity[:2])
        await records.link(sql, identity, player_id)


async def _carry_tokens(sql: Transaction, account: _Account, theirs: list[Token]) -> int:
    """The new tokens come too, or a rotation would lock its player out. Returns how many went."""
    ours, live = await tokens.of(sql, account.player_id), {it.token_hash for it in theirs}
    outdated = [it for it in ours if it.token_hash in live or it.issued_at <= account.revoked_at]
    await tokens.revoke(sql, account.player_id, outdated)
    for token in theirs:
        await tokens.insert(sql, account.player_id, token._replace(in_use=bool(token.in_use)))
    return sum(it.token_hash not in live for it in outdated)
