"""The main flow in Firefox, driven by Mozilla's Marionette: Playwright needs a build of its own."""

import base64
import os
import shutil
from pathlib import Path

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.web.playing import pass_turn, seed_dealing
from tests.web.site import Player


@pytest.fixture
def firefox(tmp_path):
    program = next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)
    if not program:
        pytest.skip("this test needs Firefox on the PATH (on Debian: apt install firefox-esr)")
    browser = Marionette(
        app="fxdesktop",
        bin=os.path.realpath(program),
        port=0,
        headless=True,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
        prefs={"intl.accept_languages": "en", "ui.prefersReducedMotion": 1},
    )
    try:
        browser.start_session()
        yield browser
    finally:
        browser.cleanup()


def test_a_newcomer_joins_by_link_races_to_the_finish_and_opens_the_replay(shared_site, firefox):
    patiently = Wait(
        firefox, timeout=30, ignored_exceptions=(NoSuchElementException, StaleElementException)
    )

    def find(selector):
        return patiently.until(lambda _: firefox.find_element(By.CSS_SELECTOR, selector))

    def photograph(name):
        if folder := os.environ.get("SCREENSHOTS"):
            picture = base64.b64decode(firefox.screenshot(full=False))
            Path(folder, f"firefox-{name}.png").write_bytes(picture)

    bruno = Player(shared_site, "Bruno")
    table = bruno.create(seed=seed_dealing(["", "GO KM_200 KM_200 KM_100"]), unlisted=True)
    firefox.navigate(f"{shared_site.url}#code={table['inviteCode']}")
    find(".waiting .big").click()
    find("dialog[open] input").send_keys("Ada", Keys.ENTER)
    find(".hand")

    for name in ["Go!", "200 km", "200 km", "100 km"]:
        pass_turn(table, bruno)
        find(f".my-turn [aria-label='{name}, playable']").click()
        if name == "Go!":
            photograph("race")
            firefox.refresh()
            find(f".my-turn [aria-label='{name}, playable']").click()
        find(".answers .primary:focus").send_keys(Keys.ENTER)
        patiently.until(lambda _: bruno.view(table).get("decision", {}).get("seat", 0) == 0)

    assert find(".ranking h2").get_property("textContent") == "You win!"
    find(".ranking .buttons:not(.settling) .quiet").click()
    find("[aria-label='To the finish']").click()
    photograph("replay")
    assert find(".driver.seat-1 .km").text == "500 / 500 km"
    assert len(firefox.find_elements(By.CSS_SELECTOR, ".shown li")) == 12
