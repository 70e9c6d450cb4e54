"""The operator's webhooks, and the messages that wait for each."""

import base64
import json
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from yarl import URL

from grandprix import v1 as pb
from grandprix_server.core import ids
from grandprix_server.core.clock import set_time
from grandprix_server.core.database import Sql, Transaction
from grandprix_server.core.errors import CallError, InvalidField, LimitExceeded
from grandprix_server.rpc import validation
from grandprix_server.rpc.node import Node, Restoring

MOST_WEBHOOKS = 20
_LONGEST_URL = 2048
_CHAT_URLS = {
    pb.WEBHOOK_FORMAT_DISCORD: r"https://(\w+\.)?discord(app)?\.com/api/(v\d+/)?webhooks/",
    pb.WEBHOOK_FORMAT_SLACK: r"https://hooks\.slack(-gov)?\.com/",
}


class Event(StrEnum):
    RACE_FINISHED = "race.finished"
    TOURNAMENT_CREATED = "tournament.created"
    TOURNAMENT_FINISHED = "tournament.finished"
    SEASON_FINISHED = "season.finished"
    REPORT_CREATED = "report.created"


class Wanted(NamedTuple):
    """A webhook as it is asked for. Asking again for the same gives the same one."""

    url: str
    format: pb.WebhookFormat.ValueType
    events: str


class Receiver(NamedTuple):
    webhook_id: str
    url: str
    format: pb.WebhookFormat.ValueType
    secret: bytes
    failures: int
    """In a row, of those that showed it to be down."""


def checked(text: str, kind: pb.WebhookFormat.ValueType, events: Sequence[str]) -> Wanted:
    validation.check_enum("format", kind, pb.WebhookFormat)
    validation.check_count("events", events, 100)
    if not set(events) <= set(Event):
        raise InvalidField("events", f"may have only {', '.join(Event)}")
    url = _url(text.strip())
    by_url = (chat for chat, start in _CHAT_URLS.items() if re.match(start, url, re.I))
    kind = kind or next(by_url, pb.WEBHOOK_FORMAT_STANDARD)
    return Wanted(url, kind, " ".join(sorted(set(events))))


def _url(text: str) -> str:
    """The message mustn't quote it."""
    if len(text) <= _LONGEST_URL and text.isprintable() and re.fullmatch(r"(?i)https?://\S+", text):
        with suppress(ValueError):
            stored = text if text.isascii() else str(URL(text))
            if all(url.host and url.port for url in (URL(stored), URL(stored, encoded=True))):
                return stored
    raise InvalidField("url", f"must be an http or https URL of at most {_LONGEST_URL} characters")


async def create(sql: Transaction, wanted: Wanted) -> pb.CreateWebhookResponse:
    await sql.run("SELECT 1 FROM grandprix FOR UPDATE")  # a repeat on another node waits here
    same = "SELECT webhook_id, secret FROM webhooks WHERE url = $1 AND format = $2 AND events = $3"
    if not (rows := await sql.run(same, *wanted)):
        if len(await sql.run("SELECT 1 FROM webhooks WHERE url <> ''")) >= MOST_WEBHOOKS:
            raise LimitExceeded("webhooks", f"a server has at most {MOST_WEBHOOKS}: delete one")
        rows = await sql.run(
            "INSERT INTO webhooks (webhook_id, secret, url, format, events, due_at, failures, "
            "last_error, dropped) VALUES ($1, $2, $3, $4, $5, 0, 0, '', 0) "
            "RETURNING webhook_id, secret",
            ids.new_id("w"),
            secrets.token_bytes(32),
            *wanted,
        )
    [(webhook_id, secret)] = rows
    shown = f"whsec_{base64.b64encode(secret).decode()}"
    return pb.CreateWebhookResponse(webhook_id=webhook_id, secret=shown)


async def delete(sql: Transaction, webhook_id: str) -> None:
    wipe = "UPDATE webhooks SET url = '', secret = $2 WHERE webhook_id = $1 RETURNING 1"
    if not (ids.is_id(webhook_id) and await sql.run(wipe, webhook_id, b"")):
        raise not_found()
    await sql.run("DELETE FROM webhook_messages WHERE webhook_id = $1", webhook_id)


def not_found() -> CallError:
    message = "no webhook has that id; ids begin with w and have 17 characters"
    return CallError(pb.ERROR_REASON_WEBHOOK_NOT_FOUND, message)


async def receiver(sql: Sql, webhook_id: str) -> Receiver | None:
    select = f"SELECT {', '.join(Receiver._fields)} FROM webhooks WHERE webhook_id = $1"
    rows = await sql.run(f"{select} AND url <> ''", webhook_id) if ids.is_id(webhook_id) else ()
    return Receiver(*rows[0]) if rows else None


async def listed(sql: Sql) -> list[pb.Webhook]:
    found = []
    for webhook_id, url, kind, events, error, dropped, delivered_at, backlog in await sql.run(
        "SELECT webhook_id, url, format, events, last_error, dropped, delivered_at, "
        "(SELECT count(*) FROM webhook_messages WHERE webhook_id = webhooks.webhook_id) "
        "FROM webhooks WHERE url <> '' ORDER BY webhook_id"
    ):
        it = pb.Webhook(webhook_id=webhook_id, url=_masked(URL(url)), format=kind, backlog=backlog)
        it.events.extend(events.split())
        it.last_error, it.dropped = error, min(dropped, 2**32 - 1)
        if delivered_at:
            set_time(it.last_delivered_at, delivered_at)
        found.append(it)
    return found


def _masked(url: URL) -> str:
    rest = url.raw_path_qs.removeprefix("/")
    return f"{url.origin()}/{'...' + rest[-4:] if len(rest) > 16 else rest and '...'}"


async def queue(sql: Sql, event: Event, about: object, now: float, *, listed: bool) -> None:
    """For each webhook that wants it. `about` is JSON with ids, and never a name."""
    await sql.run(
        "INSERT INTO webhook_messages (webhook_id, message_id, made_at, event, about, due_at, "
        "failures) SELECT webhook_id, $1, $2, $3, $4, 0, 0 FROM webhooks WHERE url <> '' "
        f"AND (events = '' OR events LIKE $5) AND ($6 OR format = {pb.WEBHOOK_FORMAT_STANDARD})",
        ids.new_id("m"),
        now,
        event.value,
        json.dumps(about),
        f"%{event}%",
        listed,
    )


async def keep_deleted(node: Node, restoring: Restoring) -> None:
    """A webhook may have been deleted because its URL fell into the wrong hands."""
    for (webhook_id,) in await restoring.read_replaced(
        "SELECT webhook_id FROM webhooks WHERE url = ''"
    ):
        if await receiver(node.database, webhook_id):
            await node.database.write(partial(delete, webhook_id=webhook_id))
            restoring.counts["Webhooks deleted again"] += 1
        else:
            await node.database.write(partial(_note_deleted, webhook_id))


async def _note_deleted(webhook_id: str, sql: Sql) -> None:
    """If it is newer than the backup, a later backup may have it and be restored next."""
    await sql.run(
        "INSERT INTO webhooks (webhook_id, secret, url, format, events, due_at, failures, "
        "last_error, dropped) VALUES ($1, $2, '', 0, '', 0, 0, '', 0) ON CONFLICT DO NOTHING",
        webhook_id,
        b"",
    )
