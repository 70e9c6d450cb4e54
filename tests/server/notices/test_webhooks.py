"""Webhooks, against a receiver on loopback and the Standard Webhooks library."""

import re
import time
from datetime import datetime
from email.utils import formatdate

import pytest
from google.protobuf.json_format import ParseDict
from standardwebhooks import Webhook
from structlog.testing import capture_logs

from grandprix import v1 as pb
from grandprix_server.core.metrics import REGISTRY
from grandprix_server.notices import sender, webhooks
from grandprix_server.notices.facts import ReportCreated
from grandprix_server.ratings.facts import SeasonFinished
from tests.support.accounts import ADMIN_KEY, operator_at, rows_holding
from tests.support.lobby import finished
from tests.support.receiver import HANG
from tests.support.tournament import Cup
from tests.support.user import refused
from tests.support.waiting import eventually

DISCORD, SLACK = pb.WEBHOOK_FORMAT_DISCORD, pb.WEBHOOK_FORMAT_SLACK
SECRET_PATH = "/hooks/a-long-secret-token"


@pytest.fixture
async def node(start_node):
    # No seasons, or skipping some days near a month's end would send one more message.
    return await start_node(admin_key=ADMIN_KEY, site_url="https://club.example/", seasons="off")


async def until(node, wanted, clock=None, seconds=0):
    """The first webhook, once it is as wanted."""

    async def check():
        if clock:
            clock.skip(seconds)
        first = (await operator_at(node).ListWebhooks()).webhooks[0]
        return wanted(first) and first

    return await eventually(check)


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
async def test_every_event_arrives_once_and_verifies(start_site, receiver):
    site = await start_site(admin_key=ADMIN_KEY)
    node = site.nodes[0]
    operator = operator_at(node)
    made = await operator.CreateWebhook(url=f"{receiver.origin}/all")
    assert await operator_at(site.nodes[-1]).CreateWebhook(url=f"{receiver.origin}/all ") == made
    await operator.CreateWebhook(url=f"{receiver.origin}/some", events=["tournament.finished"])
    await operator.CreateWebhook(url=f"{receiver.origin}/chat", format=SLACK)
    assert (await operator.TestWebhook(webhook_id=made.webhook_id)).error == ""
    cup = await Cup.started(site, 2, table={"unlisted": True})
    ann, bob = cup.entrants
    await cup.settle_all()

    async def state(sql):
        sql.state(SeasonFinished("2026-03", 0, 86400, [bob.id]))
        sql.state(ReportCreated("r1", ann.id, bob.id))

    await node.server.store.write(state)
    await receiver.got("/all", 6)
    await until(node, lambda it: not it.backlog)
    posts = receiver.posts["/all"]
    sent = [Webhook(made.secret).verify(it.body, it.headers) for it in posts]
    data = {it["type"]: it["data"] for it in sent}
    assert len(posts) == len({it.headers["webhook-id"] for it in posts}) == 6
    assert data.keys() == {"webhook.test", *webhooks.Event}
    assert all(re.fullmatch(r"\d{4}-.*Z", it["timestamp"]) for it in sent)
    [table] = await cup.tables()
    assert ParseDict(data["race.finished"], pb.TableSummary()).standings == table.standings
    final = ParseDict(data["tournament.finished"], pb.Tournament())
    assert (final.standings, final.invite_code) == ((await cup.get()).standings, "")
    assert data["season.finished"]["leaders"] == [
        {"playerId": bob.id, "name": "Player 2", "namesake": 0}
    ]
    assert data["report.created"]["playerId"] == ann.id
    assert [it.json["type"] for it in await receiver.got("/some", 1)] == ["tournament.finished"]
    assert [it.json["text"] for it in await receiver.got("/chat", 2)] == [
        "The season 2026-03 has finished, led by Player 2.",
        "A new report is waiting for the operators.",
    ]
    for _ in range(2):
        await operator.DeleteWebhook(webhook_id=made.webhook_id)
    assert len((await operator.ListWebhooks()).webhooks) == 2
    with refused("WEBHOOK_NOT_FOUND"):
        await operator.TestWebhook(webhook_id=made.webhook_id)
    audited = {it.action for it in (await operator.ListAuditLog()).entries}
    assert audited == {"create-webhook", "test-webhook", "delete-webhook"}


async def test_names_stay_text_in_chat(node, receiver):
    for path, kind in (("/discord", DISCORD), ("/slack", SLACK)):
        await operator_at(node).CreateWebhook(url=receiver.origin + path, format=kind)
    players = [await node.register(it) for it in ("@everyone *{0}* [a](b)", "<!channel> & <@1>")]
    await finished(players, unlisted=True)
    link = f"https://club.example/#replay={await finished(players)}"
    [discord], [slack] = await receiver.got("/discord", 1), await receiver.got("/slack", 1)
    assert discord.json["allowed_mentions"] == {"parse": []}
    assert discord.json["content"] == (
        r"A race has finished: 1. \@everyone \*{0}\* \[a\]\(b\) (0 km), "
        rf"2. \<!channel\> & \<\@1\> (0 km). {link}"
    )
    assert slack.json["mrkdwn"] is False
    assert f"2. &lt;!channel&gt; &amp; &lt;@1&gt; (0 km). {link}" in slack.json["text"]


async def test_chat_gets_an_evenings_result_and_then_the_next_date(node, receiver, clock):
    start = datetime.fromisoformat("2091-03-20T20:00+01:00").timestamp()
    clock.skip(start - 3600 - clock.now())
    events = ["tournament.created", "tournament.finished"]
    await operator_at(node).CreateWebhook(url=receiver.origin + "/", format=SLACK, events=events)
    ann, bob = await node.register("Ann"), await node.register("Bob")
    options = {"name": "Cup", "repeat": pb.REPEAT_WEEKLY, "time_zone": "Europe/Paris"}
    made = await ann.CreateTournament(options=options | {"starts_at": {"seconds": int(start)}})
    cup = Cup(ann, [ann, bob], made.tournament)
    for user in cup.entrants:
        await user.JoinTournament(invite_code=cup.code)
    await cup.start()
    await cup.settle_all()
    assert [it.json["text"].partition(" https:")[0] for it in await receiver.got("/", 3)] == [
        "A new tournament is open: Cup. It starts on Tuesday 20 March at 20:00 CET.",
        "The tournament Cup has finished: 1. Ann, 2. Bob.",
        "A new tournament is open: Cup. It starts on Tuesday 27 March at 20:00 CEST.",
    ]


def test_what_is_asked_for_is_checked():
    """Only the text is judged: nothing is sent."""
    assert webhooks.checked("https://discord.com/api/webhooks/1/a", 0, []).format == DISCORD
    assert webhooks.checked(" https://hooks.slack.com/services/T/B/a\n", 0, []).format == SLACK
    for url in ("", "club.invalid/secret", "ftp://a.invalid/secret", "http://", "http://[/secret"):
        with pytest.raises(Exception, match="url must be an http") as caught:
            webhooks.checked(url, 0, [])
        assert "secret" not in str(caught.value)
    with pytest.raises(Exception, match=r"events may have only race\.finished"):
        webhooks.checked("https://a.invalid/", 0, ["race.started"])


async def test_retries_wait_as_asked_and_lose_an_erased_name(node, receiver, clock):
    await operator_at(node).CreateWebhook(url=receiver.origin + SECRET_PATH)
    in_two_hours = formatdate(time.time() + 7200, usegmt=True)
    receiver.answers[SECRET_PATH] += [(429, {"retry-after": in_two_hours}), 500, 503]
    ann, gone = await node.register(), await node.register("Zebulon")
    with capture_logs() as logs:
        await finished([ann, gone])
        listed = await until(node, lambda it: it.last_error)
    assert (listed.last_error, listed.backlog) == ("HTTP 429", 1)
    assert "a webhook failed" in str(logs) and "secret" not in f"{logs} {listed}"
    await gone.DeletePlayer()
    assert await rows_holding(node, "Zebulon") == []
    await node.stop()
    clock.skip(7000)
    await node.start()
    await eventually(lambda: REGISTRY.get_sample_value("grandprix_webhook_oldest_seconds") > 7000)
    await operator_at(node).ListWebhooks()
    assert len(receiver.posts[SECRET_PATH]) == 1
    listed = await until(node, lambda it: not it.backlog, clock, 20)
    first, *retries = receiver.posts[SECRET_PATH]
    assert not listed.last_error and listed.HasField("last_delivered_at")
    assert [it.headers["webhook-id"] for it in retries] == [first.headers["webhook-id"]] * 3
    assert b"Zebulon" in first.body and not any(b"Zebulon" in it.body for it in retries)


async def test_a_hang_or_a_refused_message_holds_up_nothing_else(node, receiver, clock):
    for path in ("/hung", "/picky"):
        await operator_at(node).CreateWebhook(url=receiver.origin + path)
    receiver.answers["/hung"].append(HANG)
    receiver.answers["/picky"].append(400)
    players = await node.players(2)
    tables = [await finished(players)]
    await receiver.got("/hung", 1)
    tables.append(await finished(players, raced=True))
    await receiver.got("/picky", 3)
    assert len(receiver.posts["/hung"]) == 1
    await node.stop()  # in mid-delivery
    clock.skip(31)
    await node.start()
    told = [it.json["data"]["tableId"] for it in await receiver.got("/hung", 3)]
    assert told == [tables[0], *tables]


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
async def test_the_backlog_is_bounded_in_length_and_age(node, receiver, clock, monkeypatch):
    monkeypatch.setattr(sender, "MOST_WAITING", 2)
    await operator_at(node).CreateWebhook(url=f"{receiver.origin}/down")
    receiver.answers["/down"] += [503] * 1000
    players = await node.players(2)
    for _ in range(3):
        await finished(players)
    assert (await until(node, lambda it: it.dropped, clock, 5)).backlog == 2
    clock.skip(2 * 86400)
    await receiver.got("/down", len(receiver.posts["/down"]) + 1)
    clock.skip(86400)
    assert (await until(node, lambda it: not it.backlog)).dropped == 3


async def test_the_commands_and_a_restore(node, receiver, operate, command, database):
    added, secret = await operate("add-webhook", receiver.origin + SECRET_PATH)
    webhook_id = added.split()[1]
    await operate("test-webhook", webhook_id)
    [posted] = receiver.posts[SECRET_PATH]
    assert Webhook(secret.split()[-1]).verify(posted.body, posted.headers)["type"] == "webhook.test"
    receiver.answers[SECRET_PATH].append((302, {"location": "/elsewhere"}))
    failed = await command("test-webhook", webhook_id, "--database", database)
    assert failed.error.endswith("HTTP 302") and "/elsewhere" not in receiver.posts
    assert await operate("list-webhooks") == [
        f"{webhook_id}  {receiver.origin}/...oken  (standard, all events, backlog 0)"
    ]
    await operate("backup", "saved.db")
    await operate("delete-webhook", webhook_id)
    await node.stop()
    await operate("restore", "saved.db")
    assert (await operate("list-webhooks"))[0].startswith("There is no webhook")
    assert "no webhook" in (await command("delete-webhook", "w", "--database", database)).error


async def test_a_deletion_outlasts_a_restore_from_before_the_webhook(node, receiver, operate):
    await operate("backup", "monday.db")
    added, _ = await operate("add-webhook", receiver.origin + SECRET_PATH)
    await operate("backup", "tuesday.db")
    await operate("delete-webhook", added.split()[1])
    await node.stop()
    await operate("restore", "monday.db")
    await operate("restore", "tuesday.db")
    assert (await operate("list-webhooks"))[0].startswith("There is no webhook")
