"""Web Push, against a push service on loopback that verifies and decrypts."""

from contextlib import aclosing

import pytest

from grandprix import AsyncClient
from grandprix_server.notices.subscriptions import MOST_PER_PLAYER, service_of
from tests.support.accounts import ADMIN_KEY, operator_at
from tests.support.lobby import create, finished
from tests.support.notices import notices
from tests.support.receiver import HANG, PushBrowser, Receiver
from tests.support.user import User, refused
from tests.support.waiting import eventually


@pytest.fixture
async def site(start_site, receiver):
    return await start_site(push_service=(receiver.origin,), admin_key=ADMIN_KEY)


async def subscribed(user, receiver):
    browser = PushBrowser(receiver)
    for _ in range(2):
        await user.AddPushSubscription(**browser.subscription)
    return browser


async def rows(site, table):
    return len(await site.nodes[0].server.database.run(f"SELECT 1 FROM {table}"))


async def settled(site, clock=None):
    async def none_waits():
        if clock:
            clock.skip(5)
        return not await rows(site, "pushes")

    await eventually(none_waits)


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
async def test_an_absent_player_gets_each_notice_on_each_browser(site, receiver, clock):
    ann, bob = await site.players(2)
    key = (await ann.GetPushKey()).public_key
    phone, desk = await subscribed(ann, receiver), await subscribed(ann, receiver)
    await site.restart(ann, bob)
    assert {(await it.GetPushKey()).public_key for it in site.tabs(ann)} == {key}
    receiver.answers[desk.path].append((429, {"retry-after": "4"}))
    table_id = (await create(bob, invitees=[ann])).table_id

    async def only_the_retry_waits():  # time that passed during a push would end its lease
        found = await site.nodes[0].server.database.run("SELECT failures FROM pushes")
        return [tuple(it) for it in found] in ([(1,)], [])

    await eventually(only_the_retry_waits)
    clock.skip(5)
    await settled(site)
    [pushed] = phone.read(key)
    assert desk.read(key) == [pushed, pushed]
    assert pushed.pop("time")
    assert pushed == {
        "seq": str((await notices(ann))[0].seq),
        "kind": "NOTICE_KIND_INVITED",
        "tableId": table_id,
        "playerId": bob.id,
        "name": "Player 1",
    }


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
async def test_one_players_pushes_cant_fill_the_queue(site, receiver):
    ann, bob = await site.players(2)
    for _ in range(MOST_PER_PLAYER):
        receiver.answers[(browser := await subscribed(ann, receiver)).path] += [HANG] * 10
    for _ in range(3):
        await finished([ann, bob])  # two notices each time
    assert await rows(site, "pushes") == 3 * MOST_PER_PLAYER
    await ann.RemovePushSubscription(endpoint=browser.subscription["endpoint"])
    assert await rows(site, "pushes") == 3 * (MOST_PER_PLAYER - 1)


async def test_the_python_client_subscribes_a_browser_and_removes_it(site, receiver):
    ann, bob = await site.players(2)
    browser = PushBrowser(receiver)
    async with AsyncClient(str(site.nodes[0].settings.grpc), token=ann.token) as client:
        await client.add_push_subscription(**browser.subscription)
        await create(bob, invitees=[ann])
        key = await client.get_push_key()
        assert len(await eventually(lambda: browser.read(key))) == 1
        await client.remove_push_subscription(browser.subscription["endpoint"])
    assert not await rows(site, "push_subscriptions")


async def test_a_push_that_fails_uses_up_none_of_the_rate(site, receiver, clock):
    ann, bob = await site.players(2)
    browser = await subscribed(ann, receiver)
    receiver.answers[browser.path] += [503] * 40  # more than one player may cause in a burst
    for _ in range(5):
        await finished([ann, bob])  # two notices each time

    async def none_waits():
        waiting = await site.nodes[0].server.database.run("SELECT due_at FROM pushes")
        if all(due_at > clock.now() for (due_at,) in waiting):
            clock.skip(1)
        return not waiting

    await eventually(none_waits)
    taken = browser.read((await ann.GetPushKey()).public_key)[40:]
    assert {int(it["seq"]) for it in taken} == {it.seq for it in await notices(ann)}


async def test_whoever_is_there_gets_only_what_they_leave_unanswered(site, receiver, clock):
    ann, bob = await site.players(2)
    browser = await subscribed(ann, receiver)
    async with aclosing(ann.WatchMyTables()) as stream:
        await anext(stream)
        await create(bob, invitees=[ann])
        await ann.MarkNoticesRead(through_seq=(await notices(ann))[-1].seq)
        await finished([ann, bob])
        await ann.JoinTable(table_id=(await create(bob, invitees=[ann])).table_id)
        ignored = (await create(bob, invitees=[ann])).table_id

        async def one_waits():
            return await rows(site, "pushes") == 1

        await eventually(one_waits)
        assert not receiver.posts[browser.path]
        await settled(site, clock)
    key = (await ann.GetPushKey()).public_key
    assert [it["tableId"] for it in browser.read(key)] == [ignored]


async def test_how_a_subscription_ends(site, receiver, clock):
    ann, bob, cat = await site.players(3)
    device = await ann.CreateToken()
    signed_out = await subscribed(User(ann.transport, device.token), receiver)
    removed, taken, unknown, gone, moved = [await subscribed(ann, receiver) for _ in range(5)]
    await ann.RevokeToken(token_id=device.token_id)
    await ann.RemovePushSubscription(endpoint=removed.subscription["endpoint"])
    await cat.RemovePushSubscription(endpoint=moved.subscription["endpoint"])  # not hers
    await cat.AddPushSubscription(**taken.subscription)
    receiver.answers[unknown.path].append(404)
    receiver.answers[gone.path].append(410)
    receiver.answers[moved.path].append((307, {"location": f"{receiver.origin}/elsewhere"}))
    for _ in range(2):
        await create(bob, invitees=[ann])
        await settled(site)
    await operator_at(site.nodes[0]).SuspendPlayer(player_id=ann.id, suspended=True)
    await settled(site)
    counts = {path: len(posts) for path, posts in receiver.posts.items()}
    assert counts == {unknown.path: 1, gone.path: 1, moved.path: 2}
    assert signed_out.path not in counts
    await ann.DeletePlayer()
    for _ in range(MOST_PER_PLAYER):
        await subscribed(cat, receiver)
    assert await rows(site, "push_subscriptions") == MOST_PER_PLAYER


async def test_a_service_that_hangs_delays_no_other(start_node, receiver, monkeypatch):
    monkeypatch.setattr("grandprix_server.notices.pusher._AT_ONCE", 1)
    async with Receiver() as stuck:
        node = await start_node(push_service=(receiver.origin, stuck.origin))
        ann, bob, cat = await node.players(3)
        hung, browser = await subscribed(ann, stuck), await subscribed(bob, receiver)
        stuck.answers[hung.path] += [HANG, HANG]
        await finished([ann, cat])
        await stuck.got(hung.path, 1)
        await finished([bob, cat])
        await receiver.got(browser.path, 2)
        assert len(stuck.posts[hung.path]) == 1


async def test_by_default_no_other_service_is_called(node, receiver):
    ann, browser = await node.register(), PushBrowser(receiver)
    with refused("INVALID_FIELD") as caught:
        await ann.AddPushSubscription(**browser.subscription)
    assert "--push-service" in caught.value.message


async def test_keys_that_no_browser_gives_are_refused(site, receiver):
    [ann], good = await site.players(1), PushBrowser(receiver).subscription
    for field, value in [("p256dh", "BA" + "A" * 85), ("p256dh", "é"), ("auth", "c2hvcnQ")]:
        with refused("INVALID_FIELD") as caught:
            await ann.AddPushSubscription(**good | {field: value})
        assert field in caught.value.message


def test_which_endpoints_are_a_known_services():
    """Only their text is judged: nothing is sent."""
    hosts = "fcm.googleapis.com updates.push.services.mozilla.com web.push.apple.com"
    for host in [*hosts.split(), "wns2-par02p.notify.windows.com"]:
        assert service_of(f"https://{host}/w/?token=a%2Bb", ())
        for other in (
            f"http://{host}/a",
            f"https://{host}:8443/a",
            f"https://{host}.invalid/a",
            f"https://{host}@host.invalid/a",
            f"https://host.invalid\\@{host}/a",
            f"https://host.invalid/{host}",
            f"https://{host}/a\r\nb: c",
            f"https://{host}/{'a' * 2048}",
        ):
            assert not service_of(other, ()), other
