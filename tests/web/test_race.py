"""Playing a race in the browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.playing import button, card, deal, driver

PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True}


def test_only_legal_plays_are_marked_and_a_car_drives_round_the_circuit(site, new_page):
    table, ada, bruno = deal(site, "GO KM_100", "GO")
    page = new_page(ada, reduced_motion="no-preference")
    page.goto(site.table(table))
    expect(card(page, "Go!")).to_have_accessible_name("Go!, playable")
    expect(card(page, "100 km")).to_have_accessible_name("100 km")
    cars = page.locator(".racer > g:first-child")
    on_the_line = [car.get_attribute("transform") for car in cars.all()]

    card(page, "Go!").dblclick()
    expect(driver(page, 0)).to_contain_text("Rolling")
    bruno.move(table, "PLAY", "GO")
    card(page, "100 km, playable").click()
    button(page, "Play").click()

    expect(driver(page, 0)).to_contain_text("100 / 500 km")
    expect(cars.first).not_to_have_attribute("transform", on_the_line[0])
    expect(cars.last).to_have_attribute("transform", on_the_line[1])
    expect(page.get_by_role("log").locator("li").first).to_have_text("Ada plays 100 km")


def test_choosing_a_target_by_keyboard(site, new_page):
    table, ada, bruno, chloe = deal(
        site, "GO RED_FLAG", "GO", "GO", counterAttack="COUNTER_ATTACK_OFF"
    )
    page = new_page(ada)
    page.goto(site.table(table))

    def key_for(name):
        expect(page.get_by_role("heading", name="Your turn")).to_be_visible()
        return str(ada.view(table)["hand"].index(f"CARD_{name}") + 1)

    page.keyboard.press(key_for("GO"))
    expect(button(page, "Play")).to_be_focused()
    page.keyboard.press("Enter")
    expect(driver(page, 0)).to_contain_text("Rolling")
    bruno.move(table, "PLAY", "GO")
    chloe.move(table, "PLAY", "GO")

    page.keyboard.press(key_for("RED_FLAG"))
    expect(page.locator(".answers button")).to_have_text(["Bruno", "Chloé", "Discard"])
    page.keyboard.press("Tab")
    expect(button(page, "Attack Chloé")).to_be_focused()
    page.keyboard.press("Enter")
    expect(driver(page, 2)).to_contain_text("Red flag")
    expect(driver(page, 1)).to_contain_text("Rolling")


def test_arrows_pick_escape_cancels_and_d_discards(site, new_page):
    table, ada, _ = deal(site, "", "")
    hand = ada.view(table)["hand"]
    page = new_page(ada)
    page.goto(site.table(table))
    cards = page.locator(".my-turn .hand button")
    expect(cards).to_have_count(7)
    for key, picked in [("ArrowRight", 0), ("ArrowRight", 1), ("Escape", None), ("ArrowLeft", 6)]:
        page.keyboard.press(key)
        pressed = [each.get_attribute("aria-pressed") == "true" for each in cards.all()]
        assert pressed == [index == picked for index in range(7)]
    page.keyboard.press("d")
    expect(page.get_by_role("log")).to_contain_text("Ada discards")
    assert ada.view(table)["discards"] == [hand[6]]


@pytest.mark.parametrize(
    ("answer", "state", "line"),
    [
        ("Counter with Reinforced tyres", "Rolling", "Ada counters with Reinforced tyres!"),
        ("Take the hit", "Puncture", "Ada is hit: Puncture"),
    ],
)
def test_the_counter_prompt(site, new_page, answer, state, line):
    table, ada, bruno = deal(site, "GO REINFORCED_TYRES", "PUNCTURE", counterTimer="60s")
    ada.move(table, "PLAY", "GO")
    bruno.move(table, "PLAY", "PUNCTURE", target=0)
    page = new_page(ada)
    page.goto(site.table(table))
    expect(page.get_by_role("heading", name="Bruno attacks you: Puncture!")).to_be_visible()
    button(page, answer).click()
    expect(page.get_by_role("log")).to_contain_text(line)
    expect(driver(page, 0)).to_contain_text(state)
    shields = driver(page, 0).get_by_role("img", name="Reinforced tyres")
    expect(shields).to_have_count(int(state == "Rolling"))


def test_with_nothing_to_counter_with_it_accepts_after_a_pause(site, new_page):
    table, ada, bruno = deal(site, "GO", "ACCIDENT", counterTimer="60s")
    assert "CARD_ELITE_DRIVER" not in ada.view(table)["hand"]
    ada.move(table, "PLAY", "GO")
    page = new_page(ada)
    page.goto(site.table(table))
    expect(page.locator(".idle h2")).to_contain_text("Bruno")
    page.clock.pause_at("2100-01-01")
    bruno.move(table, "PLAY", "ACCIDENT", target=0)
    expect(page.get_by_text("You have nothing to counter with.")).to_be_visible()
    page.clock.run_for(900)
    assert ada.view(table)["decision"]["kind"] == "DECISION_KIND_COUNTER"
    page.clock.run_for(2000)
    expect(driver(page, 0)).to_contain_text("Accident")
    expect(page.get_by_role("log")).not_to_contain_text("out of time")


def test_the_countdown_follows_the_servers_clock_and_not_the_browsers(site, new_page):
    table, ada, _ = deal(site, "", "", moveTimer="3600s")
    page = new_page(ada)
    page.clock.install(time="2001-01-01")
    page.goto(site.table(table))
    expect(page.get_by_role("timer")).to_have_text("59 min")
    page.clock.set_system_time("2001-01-01T00:30:00")
    expect(page.get_by_role("timer")).to_have_text(re.compile("^(29|30) min"))


def test_a_french_browser_gets_french_and_the_choice_of_language_is_kept(site, new_page):
    table, ada, bruno = deal(site, "GO SPARE_WHEEL", "PUNCTURE", counterAttack="COUNTER_ATTACK_OFF")
    ada.move(table, "PLAY", "GO")
    bruno.move(table, "PLAY", "PUNCTURE", target=0)
    page = new_page(ada, locale="fr-CA")
    page.goto(site.table(table))
    expect(page.locator("html")).to_have_attribute("lang", "fr")
    expect(page.get_by_role("log")).to_contain_text("Bruno attaque Ada : Crevaison")
    card(page, "Roue de secours, jouable").click()
    button(page, "Jouer").click()
    expect(driver(page, 0)).to_contain_text("Attend un Go")

    button(page, "en, English").click()
    page.reload()
    expect(page.get_by_role("log")).to_contain_text("Ada plays Spare wheel")


def test_every_screen_fits_a_phone_with_the_widest_names(site, new_page):
    names = [letter * 32 for letter in "WMQO"]
    table, me, *rivals = deal(site, "GO RED_FLAG", "GO", "GO", "GO", names=names)
    page = new_page(me, locale="fr", **PHONE)

    def fits(selector):
        expect(page.locator(selector).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320

    page.goto(site.table(me.create(seats=4, unlisted=True)))
    fits(".waiting")
    page.goto(site.url)
    fits(".listing li")
    for player in [me, *rivals]:
        player.move(table, "PLAY", "GO")
    page.goto(site.table(table))
    card(page, "Drapeau rouge, jouable").tap()
    fits(".target")
    discard = button(page, "Défausser").bounding_box()
    assert discard["x"] + discard["width"] <= 320
    for rival in rivals:
        rival.resign(table)
    fits(".ranking")
