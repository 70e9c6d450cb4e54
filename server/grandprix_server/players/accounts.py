"""What can happen to an account, whether the player asks for it or the operator.

Each function runs in its caller's transaction. A refusal raises CallError, which undoes it all.
"""

from dataclasses import dataclass
from typing import NamedTuple

import structlog

from grandprix import v1 as pb
from grandprix_server.core import ids
from grandprix_server.core.database import Transaction
from grandprix_server.core.errors import CallError, InvalidField
from grandprix_server.core.facts import AtomicFact
from grandprix_server.core.outbox import DurableFact
from grandprix_server.players import blocks, codes, namesakes, records, tokens
from grandprix_server.players.records import Identity, Status

log = structlog.get_logger()

MOST_TOKENS = 50
NEUTRAL_NAME = "Deleted player"
_UNUSED_TOKENS_KEPT = 16


class PlayerSuspended(DurableFact):
    """About the player, who may have been let back in by the time that it is acted on."""


class _Erasure(DurableFact):
    def log_finished(self) -> None:
        log.info("erasure finished", player_id=self.about)


class NameImposed(_Erasure):
    """About a player whose earlier names must go from wherever they are kept."""


class PlayerErased(_Erasure):
    """About a deleted player, who must leave everything, and whose names and words must go."""


@dataclass(frozen=True)
class LinkUsed(AtomicFact):
    """Somebody has signed in with a link that an operator made."""

    player_id: str
    address: str


class Holder(NamedTuple):
    """A player, and the token that they called with."""

    player_id: str
    token_hash: bytes


class Login(NamedTuple):
    player_id: str
    token: str
    created: bool = False
    """The player is new."""
    displaced: bool = False
    """The oldest token has been revoked to make room."""


def invalid_token() -> CallError:
    message = "the token is unknown or revoked: send 'authorization: Bearer <token>', or Register"
    return CallError(pb.ERROR_REASON_TOKEN_INVALID, message)


def suspended() -> CallError:
    return CallError(pb.ERROR_REASON_PLAYER_SUSPENDED, "the operator has suspended you")


def token_id(token_hash: bytes) -> str:
    """It tells nothing of the token."""
    return "k" + token_hash[:8].hex()


# Coming in


async def register(sql: Transaction, name: str, kind: int, label: str) -> Login:
    player_id = ids.new_id("p")
    await records.insert(sql, player_id, name, kind)
    return await _add_token(sql, player_id, label)


async def register_again(sql: Transaction, first_hash: bytes) -> Login:
    """The first token may have been lost on its way. Only its hash is kept, so here is another."""
    select = (
        "SELECT player_id, label FROM tokens JOIN players USING (player_id) "
        "WHERE token_hash = $1 AND revoked_at IS NULL FOR UPDATE"
    )
    for player_id, label in await sql.run(select, first_hash):
        return await _add_token(sql, player_id, label)
    message = "request_id made a player whose tokens have changed since: choose a new one"
    raise CallError(pb.ERROR_REASON_REQUEST_ID_REUSED, message)


async def sign_in(sql: Transaction, identity: Identity, name: str, kind: int, label: str) -> Login:
    """An empty name will do for an identity that has a player."""
    while True:  # until no other node links or unlinks the identity meanwhile
        if player_id := await records.owner_of(sql, identity):
            status = await lock_account(sql, player_id, deleted_too=True)
            if await records.owner_of(sql, identity) == player_id:
                if status.suspended or status.deleted:  # see `delete_own`
                    raise suspended()
                return await _add_token(sql, player_id, label)
        elif await records.owner_of(sql, identity.hashed()):
            raise suspended()
        elif not name:
            raise InvalidField("name", "is required the first time: this identity has no player")
        elif await records.link(sql, identity, player_id := ids.new_id("p")):
            await records.insert(sql, player_id, name, kind)
            return (await _add_token(sql, player_id, label))._replace(created=True)


async def link(sql: Transaction, holder: Holder, identity: Identity, label: str) -> Login:
    await _lock_for(sql, holder)
    if await records.owner_of(sql, identity.hashed()):
        raise suspended()
    if not await records.owner_of(sql, identity):
        await records.link(sql, identity, holder.player_id)
    owner = await records.owner_of(sql, identity)
    if owner != holder.player_id:
        problem = "this identity has another player" if owner else "you have another identity"
        raise CallError(pb.ERROR_REASON_ALREADY_LINKED, f"{problem}: sign in without link")
    return await _add_token(sql, holder.player_id, label)


# Tokens


async def create_token(sql: Transaction, holder: Holder, label: str) -> Login:
    await _lock_for(sql, holder)
    return await _add_token(sql, holder.player_id, label)


async def create_device_code(sql: Transaction, holder: Holder, now: float) -> codes.Issued:
    await _lock_for(sql, holder)
    return await codes.issue(sql, holder.player_id, now + codes.DEVICE_SECONDS, holder.token_hash)


async def redeem_code(
    sql: Transaction, ask: pb.RedeemDeviceCodeRequest, now: float, address: str
) -> Login:
    """A preview's login has no token."""
    player_id = (await codes.find(sql, ask.code, now)).player_id
    status = await lock_account(sql, player_id, deleted_too=True)
    code = await codes.find(sql, ask.code, now)  # another node may have spent it meanwhile
    token = code.token_for(ask.code, ask.request_id)
    if code.spent and (ask.preview or not await tokens.credential(sql, ids.hash_token(token))):
        raise codes.invalid()
    if status.suspended:
        raise suspended()
    if ask.preview or code.spent:
        return Login(player_id, "" if ask.preview else token)
    await codes.spend(sql, code, ids.hash_token(token), now)
    if code.is_link:
        sql.state(LinkUsed(player_id, address))
    return await _add_token(sql, player_id, ask.label, token)


async def _add_token(sql: Transaction, player_id: str, label: str, token: str = "") -> Login:
    token, oldest = token or ids.new_token(), (await tokens.of(sql, player_id))[MOST_TOKENS - 1 :]
    await tokens.revoke(sql, player_id, oldest)
    await tokens.insert(sql, player_id, tokens.new(token, label, in_use=True))
    return Login(player_id, token, displaced=bool(oldest))


async def revoke_token(sql: Transaction, holder: Holder, its_id: str) -> None:
    await _lock_for(sql, holder, suspended_too=True)
    held = await tokens.of(sql, holder.player_id)
    named = [token for token in held if token_id(token.token_hash) == its_id]
    await tokens.revoke(sql, holder.player_id, named)


async def rotate_token(sql: Transaction, holder: Holder) -> str:
    """Earlier unused tokens stay valid: a delayed request mustn't void its own retry's answer."""
    await _lock_for(sql, holder)
    token, held = ids.new_token(), await tokens.of(sql, holder.player_id)
    [label] = [it.label for it in held if it.token_hash == holder.token_hash]
    unused = [it for it in held if not it.in_use]
    await tokens.revoke(sql, holder.player_id, unused[_UNUSED_TOKENS_KEPT - 1 :])
    await tokens.insert(sql, holder.player_id, tokens.new(token, label, in_use=False))
    return token


async def complete_rotation(sql: Transaction, holder: Holder) -> None:
    """At its first use, a token from a rotation becomes the player's only one."""
    await _lock_for(sql, holder)
    held = await tokens.of(sql, holder.player_id)
    others = [it for it in held if it.token_hash != holder.token_hash]
    if not any(it.in_use for it in held if it not in others):
        await tokens.put_in_use(sql, holder.token_hash)
        await tokens.revoke(sql, holder.player_id, others)


async def reset_tokens(sql: Transaction, player_id: str, *, unlink: bool) -> str:
    await lock_account(sql, player_id)
    await shut_out(sql, player_id)
    if unlink:
        await records.unlink(sql, player_id)
    await tokens.tell_the_caches(sql, player_id)  # for a restore to see, even if they had no token
    return (await _add_token(sql, player_id, "")).token


async def shut_out(sql: Transaction, player_id: str) -> None:
    await tokens.revoke(sql, player_id, await tokens.of(sql, player_id))
    await codes.withdraw_all(sql, player_id)


# Names, suspension and deletion


async def choose_name(sql: Transaction, holder: Holder, name: str) -> None:
    if (await _lock_for(sql, holder)).name_locked:
        raise CallError(pb.ERROR_REASON_NAME_LOCKED, "the operator has locked your name")
    namesake = await namesakes.claim(sql, holder.player_id, name)
    await records.set_name(sql, holder.player_id, name, namesake)


async def impose_name(sql: Transaction, player_id: str, name: str, *, lock: bool) -> None:
    status = await lock_account(sql, player_id)
    await records.set_status(sql, player_id, status._replace(name_locked=lock))
    await namesakes.release(sql, player_id, but=name)
    await records.set_name(sql, player_id, name, await namesakes.claim(sql, player_id, name))
    await tokens.tell_the_caches(sql, player_id)
    await NameImposed(player_id).record(sql)


async def set_suspended(sql: Transaction, player_id: str, *, suspended: bool) -> None:
    status = await lock_account(sql, player_id, deleted_too=not suspended)
    if status.deleted:
        await records.unlink(sql, player_id)  # see `delete_own`
    else:
        await records.set_status(sql, player_id, status._replace(suspended=suspended))
    await tokens.tell_the_caches(sql, player_id)
    if suspended:
        await codes.withdraw_links(sql, player_id)
        await PlayerSuspended(player_id).record(sql)


async def delete_own(sql: Transaction, holder: Holder) -> None:
    """It is no way out of a suspension: the identity stays barred until the operator lifts it."""
    status = await _lock_for(sql, holder, suspended_too=True)
    identity = await records.unlink(sql, holder.player_id)
    await delete(sql, holder.player_id)
    if status.suspended and identity:
        await records.link(sql, identity.hashed(), holder.player_id)


async def delete(sql: Transaction, player_id: str) -> None:
    if (await lock_account(sql, player_id, deleted_too=True)).deleted:
        return
    await records.set_status(sql, player_id, Status(False, False, deleted=True))
    await records.unlink(sql, player_id)
    await shut_out(sql, player_id)
    await records.set_name(sql, player_id, NEUTRAL_NAME, 0)
    await namesakes.release(sql, player_id)
    await blocks.remove_all(sql, player_id)
    await sql.run("UPDATE players SET operator = FALSE WHERE player_id = $1", player_id)
    await sql.run("DELETE FROM visits WHERE player_id = $1", player_id)
    await tokens.tell_the_caches(sql, player_id)
    await PlayerErased(player_id).record(sql)


async def check_may_play(sql: Transaction, player_id: str) -> None:
    """A suspension or an erasure then either finds what this transaction adds, or came first."""
    status = await lock_account(sql, player_id, deleted_too=True)
    if status.deleted:  # as the gate would have said a moment later
        raise invalid_token()
    if status.suspended:
        raise suspended()


async def lock_account(sql: Transaction, player_id: str, *, deleted_too: bool = False) -> Status:
    status = await records.lock(sql, player_id) if ids.is_id(player_id) else None
    if not status:
        message = "no player has that id; ids begin with p and have 17 characters"
        raise CallError(pb.ERROR_REASON_PLAYER_NOT_FOUND, message)
    if status.deleted and not deleted_too:
        raise CallError(pb.ERROR_REASON_PLAYER_NOT_FOUND, "that player has been deleted")
    return status


async def _lock_for(sql: Transaction, holder: Holder, *, suspended_too: bool = False) -> Status:
    """The gate may have let in a token that another node has just revoked."""
    status = await records.lock(sql, holder.player_id)
    if not (status and await tokens.credential(sql, holder.token_hash)):
        raise invalid_token()
    if status.suspended and not suspended_too:
        raise suspended()
    return status
