"""The operator's webhooks, through AdminService and from a shell. `notices` delivers them."""

import click

from grandprix import v1 as pb
from grandprix_server.core.database import Transaction
from grandprix_server.core.outbox import WAIT_SECONDS
from grandprix_server.moderation import audit
from grandprix_server.moderation.operator import COMMAND, Operator
from grandprix_server.notices import webhooks
from grandprix_server.notices.courier import PATIENCE_SECONDS, Courier
from grandprix_server.notices.sender import Sender
from grandprix_server.notices.webhooks import Event, Wanted
from grandprix_server.rpc.call import Call
from grandprix_server.rpc.commands import database_command, existing_node, full_name
from grandprix_server.rpc.methods import Cost, Who, rpc
from grandprix_server.rpc.node import Node

_FORMATS = {
    name.removeprefix("WEBHOOK_FORMAT_").lower(): value
    for name, value in pb.WebhookFormat.items()
    if value
}


class _Operator(Operator):
    async def create_webhook(self, wanted: Wanted) -> pb.CreateWebhookResponse:
        async def create(sql: Transaction) -> tuple[pb.CreateWebhookResponse, audit.Entry]:
            await self._check_role(sql)
            made = await webhooks.create(sql, wanted)
            return made, await self._record(sql, "create-webhook", made.webhook_id)

        return await self._write(create)

    async def delete_webhook(self, webhook_id: str) -> None:
        await self._change("delete-webhook", webhook_id, webhooks.delete)

    async def test_webhook(self, webhook_id: str, patience: float) -> str:
        if not (receiver := await webhooks.receiver(self._sql, webhook_id)):
            raise webhooks.not_found()
        await self.note("test-webhook", webhook_id)
        return await self._node.part(Sender).test(receiver, patience)


class WebhookService:
    def __init__(self, node: Node) -> None:
        self._node = node

    def _operator(self, call: Call) -> _Operator:
        return _Operator(self._node, call)

    @rpc(Who.OPERATOR, Cost.CALL, logged=False)
    async def create_webhook(
        self, call: Call, ask: pb.CreateWebhookRequest
    ) -> pb.CreateWebhookResponse:
        wanted = webhooks.checked(ask.url, ask.format, ask.events)
        return await self._operator(call).create_webhook(wanted)

    @rpc(Who.OPERATOR, Cost.READ, logged=False)
    async def list_webhooks(
        self, call: Call, ask: pb.ListWebhooksRequest
    ) -> pb.ListWebhooksResponse:
        return pb.ListWebhooksResponse(webhooks=await webhooks.listed(self._node.database))

    @rpc(Who.OPERATOR, Cost.CALL, logged=False)
    async def delete_webhook(
        self, call: Call, ask: pb.DeleteWebhookRequest
    ) -> pb.DeleteWebhookResponse:
        await self._operator(call).delete_webhook(ask.webhook_id)
        return pb.DeleteWebhookResponse()

    @rpc(Who.OPERATOR, Cost.CALL, logged=False)
    async def test_webhook(self, call: Call, ask: pb.TestWebhookRequest) -> pb.TestWebhookResponse:
        error = await self._operator(call).test_webhook(ask.webhook_id, WAIT_SECONDS)
        return pb.TestWebhookResponse(error=error)


@database_command
@click.argument("url")
@click.option(
    "--format",
    "kind",
    type=click.Choice(list(_FORMATS), case_sensitive=False),
    help="Default: discord or slack for a URL of theirs, and otherwise standard.",
)
@click.option(
    "--event",
    "events",
    type=click.Choice([it.value for it in Event], case_sensitive=False),
    multiple=True,
    help="One to send; repeatable. Default: all.",
)
async def add_webhook(database: str, url: str, kind: str, events: tuple[str, ...]) -> None:
    """Send results and other news to a URL, such as a Discord or Slack channel's."""
    wanted = webhooks.checked(url, _FORMATS.get(kind, pb.WEBHOOK_FORMAT_UNSPECIFIED), events)
    async with existing_node(database) as node:
        made = await _Operator(node, COMMAND).create_webhook(wanted)
        click.echo(f"Added {made.webhook_id} in {full_name(node.database)}.")
    if wanted.format == pb.WEBHOOK_FORMAT_STANDARD:
        click.echo(f"Its signing secret: {made.secret}")


@database_command
async def list_webhooks(database: str) -> None:
    """List the webhooks, each with its backlog and last error."""
    async with existing_node(database) as node:
        found = await webhooks.listed(node.database)
        if not found:
            click.echo(f"There is no webhook in {full_name(node.database)}.")
    for it in found:
        notes = {
            next(name for name in _FORMATS if _FORMATS[name] == it.format): True,
            " ".join(it.events) or "all events": True,
            f"backlog {it.backlog}": True,
            f"given up {it.dropped}": it.dropped,
            f"last error: {it.last_error}": it.last_error,
        }
        click.echo(f"{it.webhook_id}  {it.url}  ({', '.join(key for key in notes if notes[key])})")


@database_command
@click.argument("webhook_id")
async def test_webhook(database: str, webhook_id: str) -> None:
    """Send a webhook a test message, and say whether it was taken."""
    async with existing_node(database) as node:
        try:
            error = await _Operator(node, COMMAND).test_webhook(webhook_id, PATIENCE_SECONDS)
        finally:
            await node.part(Courier).finish()
    if error:
        raise click.ClickException(f"the test was not delivered: {error}")
    click.echo(f"{webhook_id} took the test message.")


@database_command
@click.argument("webhook_id")
async def delete_webhook(database: str, webhook_id: str) -> None:
    """Delete a webhook, with the messages that wait for it."""
    async with existing_node(database) as node:
        await _Operator(node, COMMAND).delete_webhook(webhook_id)
        click.echo(f"Deleted {webhook_id} in {full_name(node.database)}.")


COMMANDS = [add_webhook, list_webhooks, test_webhook, delete_webhook]
