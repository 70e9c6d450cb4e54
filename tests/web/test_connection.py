"""The page through reloads, outages and lost answers."""

import signal
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from tests.web.playing import button, card, deal, driver, take_turn
from tests.web.site import Player

# Events that have a line in the log, besides the start and the finish.
NARRATED = {"cardPlayed", "cardDiscarded", "attackLanded", "attackCountered"}


def test_a_whole_race_with_a_reload_and_a_server_restart(own_site, server_process, new_page):
    ada = Player(own_site, "Ada")
    # This deal makes a race of about eight turns.
    table = ada.create(
        bots=["BOT_LEVEL_BEGINNER"], seed="monza 35", counterAttack="COUNTER_ATTACK_AUTOMATIC"
    )
    page = new_page(ada)
    page.goto(own_site.table(table))
    assert take_turn(page)

    page.reload()
    assert take_turn(page)

    page.locator(".my-turn").wait_for()
    server_process.kill()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    page.locator(".hand button").first.click()
    button(page, "Discard").click()  # Made during the outage, and sent once it is over.
    server_process.start()
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    while take_turn(page):
        pass

    replay = ada.call("GameService/GetReplay", tableId=table["tableId"])["replay"]
    standings = replay["view"]["result"]["standings"]
    expect(page.locator(".podium .step")).to_have_text(
        [f"{each['rank']}{each['km']} km" for each in standings]
    )
    narrated = sum(bool(NARRATED & event.keys()) for event in replay["events"])
    expect(page.get_by_role("log").locator("li")).to_have_count(narrated + 2)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_silent_connection_is_replaced(own_site, server_process, new_page):
    table, ada, bruno = deal(own_site, "GO", "")
    page = new_page(bruno)
    page.clock.install()
    page.goto(own_site.table(table))
    expect(driver(page, 0)).to_contain_text("Needs Go")

    server_process.process.send_signal(signal.SIGSTOP)  # Its sockets stay open, and say nothing.
    page.clock.run_for(5_000)
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    server_process.process.send_signal(signal.SIGCONT)

    ada.move(table, "PLAY", "GO")
    expect(page.get_by_role("log").locator("li")).to_have_text(
        ["Ada plays Go!", "Lights out! Ada plays first"]
    )
    expect(page.get_by_text("Reconnecting")).to_be_hidden()


def test_a_race_goes_on_if_the_database_goes_back_in_time(own_site, server_process, new_page):
    table, ada, _ = deal(own_site, "GO", "")
    page = new_page(ada)
    page.goto(own_site.table(table))
    with closing(sqlite3.connect(":memory:")) as backup:
        with closing(sqlite3.connect(server_process.database)) as database:
            database.backup(backup)
        card(page, "Go!, playable").dblclick()
        expect(driver(page, 0)).to_contain_text("Rolling")
        server_process.kill()
        with closing(sqlite3.connect(server_process.database)) as database:
            backup.backup(database)
    server_process.start()
    expect(driver(page, 0)).to_contain_text("Needs Go")
    expect(page.get_by_role("log").locator("li")).to_have_text(["Lights out! Ada plays first"])
    card(page, "Go!, playable").dblclick()  # The decision that she had answered is open again.
    expect(driver(page, 0)).to_contain_text("Rolling")


def lose_first_answer(page, method):
    """The server gets the call, and the page a broken connection."""

    def lose(route):
        assert route.fetch().ok
        route.abort("connectionreset")

    page.route(f"**/{method}", lose, times=1)


def test_a_call_whose_answer_is_lost_makes_one_table(site, new_page):
    ada = Player(site, "Ada")
    page = new_page(ada)
    lose_first_answer(page, "CreateTable")
    page.goto(site.url)
    button(page, "Race now").click()
    expect(page.locator(".race")).to_be_visible()
    assert len(ada.call("TableService/ListTables", mine=True)["tables"]) == 1


def test_without_sockets_a_move_whose_answer_is_lost_is_played_once(site, new_page):
    table, ada, _ = deal(site, "GO", "")
    page = new_page(ada)
    page.route_web_socket("**/Play", lambda socket: socket.close())
    lose_first_answer(page, "SubmitMove")
    page.goto(site.table(table))
    with page.expect_response("**/SubmitMove") as second_attempt:
        card(page, "Go!, playable").dblclick()
    assert second_attempt.value.ok
    expect(driver(page, 0)).to_contain_text("Rolling")
    assert ada.view(table)["seats"][0]["played"] == ["CARD_GO"]


def test_a_seventh_tab_can_move(site, new_page):
    """A browser has six connections to a host, and a stream would hold one."""
    table, ada, _ = deal(site, "GO", "")
    context = new_page(ada).context
    for _ in range(6):
        context.new_page()
    for page in context.pages:
        page.goto(site.table(table))
        expect(page.locator(".hand")).to_be_visible()
    card(page, "Go!, playable").dblclick()
    expect(driver(context.pages[0], 0)).to_contain_text("Rolling")


def test_a_link_cannot_send_the_token_to_another_server(site, server_process, new_page):
    table, ada, _ = deal(site, "", "")
    page = new_page(ada)
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    other = f"server=http://{server_process.web}"
    page.goto(f"{site.url}?{other}#code={table['inviteCode']}&{other}")
    expect(page.locator(".hand")).to_be_visible()
    assert [url for url in urls if not url.startswith((site.url, f"{site.server_url}/"))] == []


def test_a_token_outlasts_a_server_on_the_wrong_database(own_site, server_process, new_page):
    table, ada, _ = deal(own_site, "", "")
    page = new_page(ada)
    page.clock.install()
    page.goto(own_site.table(table))
    expect(page.locator(".hand button")).to_have_count(7)

    def restart_on(database):
        server_process.kill()
        server_process.database = database
        server_process.start()

    right = server_process.database
    restart_on(f"{right}.wrong")
    page.clock.fast_forward(5_000)
    expect(page.get_by_text("There is no such table")).to_be_visible()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("doesn't know your driver")

    restart_on(right)
    page.clock.fast_forward(30_000)
    expect(page.locator(".hand button")).to_have_count(7)
    expect(page.get_by_role("alert")).to_have_count(0)
