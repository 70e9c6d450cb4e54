"""Notices on the site: the banner, the bell, the list, and Web Push with its service worker."""

import asyncio
import json
from threading import Thread

import pytest
from playwright.sync_api import expect

from tests.support.process import ServerProcess
from tests.support.receiver import PushBrowser, Receiver
from tests.support.waiting import wait_until
from tests.web.looks import check_in_view, check_screen
from tests.web.playing import button, region
from tests.web.site import Player, built, serve_site

CHROMIUM = "chromium"  # the headless shell shows no notifications
# A real `subscribe` would call the browser's maker, so ours gives the mock service's endpoint.
SUBSCRIBE_AT_THE_MOCK = """(({ endpoint, ...keys }) => {
  const unsubscribe = async () => localStorage.removeItem("subscribed");
  const it = { endpoint, options: {}, toJSON: () => ({ keys }), unsubscribe };
  PushManager.prototype.getSubscription = async () => localStorage.subscribed ? it : null;
  PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
    localStorage.subscribed = applicationServerKey;
    return it;
  };
})(%s)"""
SHOWN = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
  .map(({ title, body, data }) => [title, body, data])"""


def test_a_notice_shows_on_any_screen_and_is_read_on_every_device(site, new_page):
    ada, bruno = Player(site, "Ada"), Player(site, "<b>Bruno</b>")
    cup = bruno.call("TournamentService/CreateTournament", options={"name": "Spring Cup"})
    cup = {"tournamentId": cup["tournament"]["tournamentId"]}
    ada.call("TournamentService/JoinTournament", **cup)
    page, phone = new_page(ada), new_page(ada, locale="fr")
    page.goto(site.table(ada.create(bots=["BOT_LEVEL_BEGINNER"])))
    phone.goto(f"{site.url}#inbox")
    expect(page.locator(".hand")).to_be_visible()
    expect(region(phone, "Vos courses").locator("li")).to_have_count(1)

    bruno.call("TournamentService/CancelTournament", **cup)
    expect(page.get_by_role("complementary")).to_contain_text("Spring Cup was cancelled.")
    expect(phone.get_by_role("complementary")).to_contain_text("Spring Cup a été annulé.")
    # The start of the race isn't counted, since she has it before her eyes.
    expect(phone.get_by_role("link", name="Nouvelles, 1 à lire")).to_have_text("1")
    check_in_view(page, "notice-racing", ".bulletin a", ".top > *", ".hand button")
    check_in_view(phone, "notice-lobby", ".bulletin a", ".top > *")
    page.get_by_role("link", name="See").click()
    expect(page.get_by_role("heading", name="Spring Cup")).to_be_visible()
    expect(phone.get_by_role("complementary")).to_be_empty()

    invitation = bruno.create(invitees=[ada.id])
    page.get_by_role("link", name="Notices, 1 unread").click()
    rows = region(page, "Newest first").locator("li")
    expect(rows.locator("a")).to_have_text(
        [
            "<b>Bruno</b> invited you to a race.",
            "Spring Cup was cancelled.",
            "Your race against Beginner bot has started.",
        ]
    )
    expect(phone.get_by_role("link", name="Nouvelles", exact=True)).to_be_visible()
    expect(rows.get_by_text("New", exact=True)).to_have_count(1)
    check_screen(page, "notices")
    rows.first.get_by_role("link").click()
    expect(page).to_have_url(site.table(invitation))


@pytest.fixture
def push_service():
    """In a thread, since Playwright has this one's event loop."""
    loop = asyncio.new_event_loop()
    (thread := Thread(target=loop.run_forever)).start()
    receiver = asyncio.run_coroutine_threadsafe(Receiver().start(), loop).result()
    yield receiver
    asyncio.run_coroutine_threadsafe(receiver.close(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def test_a_slow_race_offers_pushes_which_show_with_the_site_closed(
    new_page, push_service, tmp_path
):
    flags = ("--site", built(), "--push-service", push_service.origin, "--club-name", "Élan")
    with ServerProcess(tmp_path, *flags) as server, serve_site(server) as site:
        ada, bruno, device = Player(site, "Ada"), Player(site, "Bruno"), PushBrowser(push_service)
        page = new_page(ada, locale="fr", permissions=["notifications"])
        page.context.add_init_script(SUBSCRIBE_AT_THE_MOCK % json.dumps(device.subscription))
        page.goto(site.url)
        expect(page.get_by_role("link", name="Nouvelles")).to_be_visible()
        expect(page.get_by_role("complementary")).to_be_empty()
        table = ada.create(moveTimer="3600s", admit="PLAYER_KIND_HUMAN")
        page.goto(site.table(table))
        check_in_view(page, "push-offer", ".bulletin button")
        button(page, "Oui").click()
        expect(page.get_by_role("complementary")).to_be_empty()
        key = page.evaluate("localStorage.subscribed")

        tools, registrations, displayed = page.context.new_cdp_session(page), [], []
        tools.on("ServiceWorker.workerRegistrationUpdated", registrations.append)
        tools.on("BackgroundService.backgroundServiceEventReceived", displayed.append)
        tools.send("ServiceWorker.enable")
        notifications = {"service": "notifications"}
        tools.send("BackgroundService.setRecording", notifications | {"shouldRecord": True})
        tools.send("BackgroundService.startObserving", notifications)
        page.goto(f"{site.url}icon.svg")  # none of the site's code runs here
        is_online = {"playerId": ada.id}
        wait_until(
            lambda: not bruno.call("PlayerService/GetPlayer", **is_online)["player"]["online"]
        )
        invitation = bruno.create(invitees=[ada.id])
        [pushed] = wait_until(lambda: device.read(key))
        tools.send(
            "ServiceWorker.deliverPushMessage",
            {
                "origin": site.server_url,
                "registrationId": registrations[0]["registrations"][0]["registrationId"],
                "data": json.dumps(pushed),
            },
        )
        # Chromium forgets a notification that is listed while on its way to the screen, so we
        # list them only afterwards. Events reach us only during a call to the browser.
        wait_until(lambda: page.evaluate("true") and displayed)
        shown = page.evaluate(SHOWN)
        assert shown == [["Élan", "Bruno vous propose une course.", site.table(invitation)]]

        page.goto(f"{site.url}#notices")
        with page.expect_response("**/RemovePushSubscription"):
            button(page, "Désactiver").click()
        expect(button(page, "Activer")).to_be_visible()
        assert page.evaluate("localStorage.subscribed") is None
