"""Talking to a rival, and being rid of one."""

import json
import zipfile

from playwright.sync_api import expect

from tests.web.looks import check_in_view, check_screen
from tests.web.playing import button, region, seed_dealing, sign_in
from tests.web.site import Player
from tests.web.test_presses import PHONE

HOSTILE = "<img src=x onerror=alert(1)> " + "W" * 200


def say(player, room, **what):
    player.call("ChatService/SendMessage", **room, **what)


def test_chat_in_a_race_leaves_the_hand_clear_and_ends_with_a_block(site, new_page):
    names = ["Maximiliana Featherstonehaugh", "M\u0430ximiliana Featherstonehaugh"]
    ada, twin = (Player(site, name) for name in names)
    table = ada.create(
        invitees=[twin.id], seed=seed_dealing(["", ""]), unlisted=True, moveTimer="900s"
    )
    twin.join(table)
    room = {"tableId": table["tableId"]}
    page = new_page(ada, **PHONE)
    page.goto(f"{site.url}#table={table['tableId']}")
    button(page, "Chat").wait_for()
    say(twin, room, phrase="PHRASE_GOOD_LUCK")
    say(twin, room, text=HOSTILE)
    expect(page.locator(".bubbles")).to_contain_text(HOSTILE)
    clear = (".hand button", "[role=timer]", ".tools > .chat-button")
    check_in_view(page, "chat-closed", *clear, ".driver .numbered span")

    button(page, "Chat, 2 unread").click()
    button(page, "Thanks!").click()
    lines = page.get_by_role("log", name="Messages").locator("li > bdi")
    expect(lines).to_have_text(["Good luck!", HOSTILE, "Thanks!"])
    page.get_by_role("textbox").fill("1 d")
    page.keyboard.press("Enter")
    expect(lines).to_have_count(4)
    expect(page.get_by_role("textbox")).to_have_value("")
    check_in_view(page, "chat-open", *clear, ".chat input")
    button(page, "fr, Français").click()
    expect(page.locator(".lines li").first).to_have_text(f"{names[1]} #2 Bonne chance !")
    button(page, "en, English").click()

    button(region(page, "Chat"), f"Block or report {names[1]} #2").last.click()
    check_screen(page, "conduct")
    button(page, "Report").press("Enter")
    page.get_by_role("dialog").get_by_role("textbox").fill("Rude")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Your report has been sent.")
    button(page, "Block").press("Enter")
    expect(lines).to_have_text(["Thanks!", "1 d"])
    twin.resign(table)
    page.locator(".ranking").wait_for()
    check_in_view(page, "chat-finished", ".chat input", ".tools > .chat-button")
    button(page, "Switch chat off").press("Enter")
    expect(page.locator(".chat, .chat-button")).to_have_count(0)


def test_an_invitation_leads_to_a_block_which_the_account_lifts(site, new_page):
    ada, pest = Player(site, "Ada"), Player(site, "Pest")
    table = pest.create(invitees=[ada.id], unlisted=True)
    say(pest, {"tableId": table["tableId"]}, text=HOSTILE)
    pest.call("TableService/CancelTable", tableId=table["tableId"])
    page = new_page(ada)
    # Closing the table takes neither his words nor his invitation out of a report's reach.
    page.goto(site.table(table))
    expect(button(region(page, "Chat"), "Block or report Pest")).to_be_visible()
    page.goto(f"{site.url}#notices")
    expect(button(page, "Block or report Pest")).to_have_count(2)

    pest.create(invitees=[ada.id])
    page.goto(f"{site.url}#inbox")
    expect(region(page, "Invitations").locator("li")).to_have_count(1)
    check_screen(page, "invitation")
    button(page, "Block or report Pest").click()
    button(page, "Block").press("Enter")
    expect(region(page, "Invitations").locator("li")).to_have_count(0)

    page.goto(f"{site.url}#account")
    expect(region(page, "Chat and privacy")).to_contain_text("Pest")
    check_screen(page, "privacy")
    with page.expect_download() as download:
        button(page, "Download my data").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert json.loads(archive.read("player.json"))["blocked"] == [pest.id]
    page.goto(f"{site.url}#player={pest.id}")
    button(page, "Unblock").click()
    expect(button(page, "Block")).to_be_visible()

    cup = pest.call("TournamentService/CreateTournament", options={"name": "Cup"})["tournament"]
    room = {"tournamentId": cup["tournamentId"]}
    say(pest, room, phrase="PHRASE_SORRY")
    ada.call("TournamentService/JoinTournament", **room)
    page.goto(f"{site.url}#tournament={cup['tournamentId']}")
    button(page, "Hello!").click()
    expect(region(page, "Chat").locator("li")).to_have_text(["Pest Sorry!", "Ada Hello!"])
    expect(region(page, "Chat").get_by_role("textbox")).to_have_count(0)
    check_screen(page, "tournament-chat")

    # What she began is not left for whoever signs in next.
    button(page, "Block or report Pest").click()
    tab = page.context.new_page()
    tab.goto(f"{site.url}#account")
    button(tab, "Enter a code").click()
    sign_in(tab, Player(site, "Bruno").token)
    expect(page.locator(".whoami")).to_have_text("Bruno")
    expect(page.get_by_role("dialog")).to_have_count(0)
