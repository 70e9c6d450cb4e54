"""The account page: names, devices, tokens and leaving."""

import base64
import subprocess

import httpx
from playwright.sync_api import expect

from tests.support.process import BIN, clean_environment
from tests.web.looks import check_screen
from tests.web.playing import button, deal, region, sign_in
from tests.web.site import CLIENTS, Player

IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/17.0 Mobile/15E148 Safari/604.1"
)
READ_QR = """async (png) => {
  const bytes = Uint8Array.from(atob(png), (c) => c.charCodeAt());
  const image = await createImageBitmap(new Blob([bytes]));
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context.drawImage(image, 0, 0);
  const { data, width, height } = context.getImageData(0, 0, image.width, image.height);
  return jsQR(data, width, height).data;
}"""


def account(new_page, site, player=None, **options):
    page = new_page(player, **options)
    page.goto(f"{site.url}#account")
    return page


def confirm(page, name):
    button(page.get_by_role("dialog"), name).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def is_valid(player, token):
    headers = {"authorization": f"Bearer {token}"}
    url = player.url("PlayerService/GetPlayer")
    return httpx.post(url, json={}, headers=headers, trust_env=False).is_success


def test_renaming_and_a_second_device_by_its_qr_code(site, new_page):
    ada = Player(site, "Ada")
    page = account(new_page, site, ada)
    expect(page.get_by_label("Your id")).to_have_value(ada.id)
    button(page, "Rename").click()
    sign_in(page, "x" * 33)
    expect(page.get_by_role("alert")).to_contain_text("1 to 32 characters")
    sign_in(page, "<b>Ada</b>")
    expect(page.locator(".whoami")).to_have_text("<b>Ada</b>")
    check_screen(page, "account")

    button(page, "Add a device").click()
    picture = base64.b64encode(page.get_by_role("img", name="QR code").screenshot()).decode()
    page.evaluate((CLIENTS / "node_modules/jsqr/dist/jsQR.js").read_text() + ";0")
    link = page.evaluate(READ_QR, picture)
    expect(page.get_by_label("Link", exact=True)).to_have_value(link)
    check_screen(page, "add-device")

    phone = new_page(locale="fr-FR", user_agent=IPHONE)
    phone.goto(link)
    expect(phone.get_by_role("dialog")).to_contain_text("Piloter en tant que <b>Ada</b>")
    assert phone.url == f"{site.url}#account"
    assert len(ada.call("PlayerService/ListTokens")["tokens"]) == 1
    confirm(phone, "Piloter")
    expect(phone.get_by_label("Votre identifiant")).to_have_value(ada.id)
    check_screen(phone, "account-fr")
    phone.goto(link)
    expect(phone.get_by_role("alert")).to_contain_text("déjà servi")
    expect(phone.get_by_label("Votre identifiant")).to_have_value(ada.id)

    confirm(page, "Close")
    expect(page.get_by_text("Safari · iOS")).to_be_visible()
    button(page, "Remove").click()
    confirm(page, "Remove")
    expect(phone.get_by_role("alert")).to_contain_text("Cet appareil a été retiré de votre compte.")
    check_screen(phone, "removed")


def test_a_rename_reaches_the_right_driver_and_their_other_device(site, new_page):
    ada, bruno = Player(site, "Ada"), Player(site, "Bruno")
    page, phone = account(new_page, site, ada), new_page(ada)
    phone.clock.install()
    phone.goto(site.url)
    button(page, "Rename").click()
    tab = page.context.new_page()
    tab.goto(page.url)
    button(tab, "Enter a code").click()
    sign_in(tab, bruno.token)
    expect(page.locator(".whoami")).to_have_text("Bruno")

    sign_in(page, "Adèle")
    expect(tab.locator(".named strong", has_text="Adèle")).to_be_visible()
    names = [each.call("PlayerService/GetPlayer")["player"]["name"] for each in (ada, bruno)]
    assert names == ["Adèle", "Bruno"]
    phone.clock.fast_forward(15_000)
    expect(phone.locator(".whoami")).to_have_text("Adèle")
    ada.call("PlayerService/DeletePlayer")
    expect(phone.get_by_role("alert")).to_contain_text("Your driver has been deleted.")
    expect(phone.locator("header.top")).not_to_contain_text("Adèle")


def test_signing_in_from_an_invitation_takes_its_seat(site, new_page):
    ada, bruno = Player(site, "Ada"), Player(site, "Bruno")
    page = new_page()
    page.goto(f"{site.url}#code={ada.create(unlisted=True)['inviteCode']}")
    button(page, "Take a seat").click()
    button(page, "I already have a driver").click()
    code = bruno.call("PlayerService/CreateDeviceCode")["code"]
    sign_in(page, f"{site.url}#account&device={code}")
    expect(page.locator(".driver strong")).to_have_text(["Ada", "Bruno"])

    # A link that was pasted is spent, like one that was opened.
    page.goto(f"{site.url}#account&device={code}")
    expect(page.get_by_role("alert")).to_contain_text("already used")


def test_a_pasted_token_replaces_nobody_for_good_and_outlasts_signing_out(site, new_page):
    ada, bruno = Player(site, "Ada"), Player(site, "Bruno")
    page = account(new_page, site, ada)
    button(page, "Enter a code").click()
    for wrong, why in [
        ("nonsense", "This code is wrong"),
        ("pas un jeton é" * 3, "doesn't know this token"),
        (bruno.token[::-1], "doesn't know this token"),
    ]:
        sign_in(page, wrong)
        expect(page.get_by_role("alert")).to_contain_text(why)
    sign_in(page, f" {bruno.token} ")
    expect(page.get_by_label("Your id")).to_have_value(bruno.id)

    button(page, "Sign out").click()
    expect(button(page, "Cancel")).to_be_focused()
    check_screen(page, "sign-out")
    with page.expect_response("**/RevokeToken"):
        confirm(page, "Sign out")
    assert [each["current"] for each in bruno.call("PlayerService/ListTokens")["tokens"]] == [True]

    page.reload()
    expect(page.get_by_text("No driver is signed in")).to_be_visible()
    button(page, "Drive").click()
    confirm(page, "Drive")
    expect(page.get_by_label("Your id")).to_have_value(ada.id)


def operate(server, *command):
    environment = clean_environment(GRANDPRIX_DATABASE=server.database)
    subprocess.check_output([BIN / "grandprix-server", *command], env=environment)


def test_a_driver_who_is_let_back_in_hears_of_their_races(own_site, server_process, new_page):
    _, ada, bruno = deal(own_site, "", "")
    page = new_page(ada)
    page.clock.install()
    page.goto(f"{own_site.url}#inbox")
    expect(page).to_have_title("Your turn · Grand Prix")
    operate(server_process, "suspend", ada.id)
    expect(page.get_by_role("alert")).to_contain_text("suspended")

    operate(server_process, "unsuspend", ada.id)
    bruno.create(invitees=[ada.id])
    page.clock.fast_forward(15_000)
    expect(region(page, "Invitations")).to_contain_text("Bruno")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_suspended_driver_can_take_their_data_and_leave(own_site, server_process, new_page):
    ada, bruno = Player(own_site, "Ada"), Player(own_site, "Bruno")
    operate(server_process, "suspend", ada.id)
    page = account(new_page, own_site, ada)
    button(page, "Enter a code").click()
    sign_in(page, bruno.token)
    expect(page.get_by_role("dialog")).to_have_count(0)
    button(page, "Drive").click()
    confirm(page, "Drive")
    with page.expect_download():
        button(page, "Download my data").click()
    button(page, "Delete my driver").click()
    confirm(page, "Delete my driver")
    expect(page.get_by_text("No driver is signed in")).to_be_visible()
    assert bruno.call("PlayerService/GetPlayer", playerId=ada.id)["player"]["deleted"]


def test_deleting_a_driver_though_the_answer_is_lost(site, new_page):
    table, ada, bruno = deal(site, "", "")
    page = account(new_page, site, ada)

    def lose(route):
        route.fetch()
        route.abort("connectionreset")

    page.route("**/DeletePlayer", lose, times=1)
    button(page, "Delete my driver").click()
    confirm(page, "Delete my driver")
    expect(page.get_by_text("No driver is signed in")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert not is_valid(ada, ada.token)
    assert bruno.view(table)["phase"] == "PHASE_FINISHED"
    assert ada.token not in page.evaluate("JSON.stringify(localStorage)")
