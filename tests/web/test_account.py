"""The account page: names, devices, tokens, leaving, and an identity provider."""

import base64

import httpx
import pytest
from oidc_provider_mock import _app as provider_app
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from tests.support.process import ServerProcess
from tests.web.looks import check_screen
from tests.web.playing import button, deal, sign_in
from tests.web.site import CLIENTS, Player, serve_site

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

    phone = new_page(locale="fr-FR")
    phone.goto(link)
    expect(phone.get_by_role("dialog")).to_contain_text("Piloter en tant que <b>Ada</b>")
    assert phone.url == f"{site.url}#account"
    with phone.expect_response("**/RevokeToken"):
        confirm(phone, "Piloter")
    expect(phone.get_by_label("Votre identifiant")).to_have_value(ada.id)
    check_screen(phone, "account-fr")
    phone.goto(link)
    expect(phone.get_by_role("alert")).to_contain_text("déjà servi")
    expect(phone.get_by_label("Votre identifiant")).to_have_value(ada.id)

    confirm(page, "Close")
    expect(page.get_by_text("Web browser")).to_be_visible()
    button(page, "Remove").click()
    confirm(page, "Remove")
    phone.reload()
    expect(phone.get_by_text("Son jeton reste ici")).to_be_visible()


def test_a_pasted_token_replaces_nobody_for_good_and_outlasts_signing_out(site, new_page):
    ada, bruno = Player(site, "Ada"), Player(site, "Bruno")
    page = account(new_page, site, ada)
    button(page, "Enter a token").click()
    for wrong in ("nonsense", "pas un jeton é"):
        sign_in(page, wrong)
        expect(page.get_by_role("alert")).to_contain_text("doesn't know this token")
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


@pytest.fixture
def issuer(monkeypatch):
    """The provider, set up as one is for a page: a client without a secret, and CORS."""
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    grant = provider_app.AuthorizationCodeGrant
    monkeypatch.setattr(grant, "TOKEN_ENDPOINT_AUTH_METHODS", ["none"])
    with run_server_in_thread() as provider:

        @provider.app.after_request
        def add_headers(response):
            response.headers["access-control-allow-origin"] = "*"
            # Its login page would fetch a style sheet from the internet.
            response.headers["content-security-policy"] = "default-src 'none'"
            return response

        yield f"http://localhost:{provider.server_port}"


def log_in(page, subject):
    page.get_by_placeholder("sub").fill(subject)
    button(page, "Authorize").click()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_signing_in_with_a_provider(issuer, tmp_path, new_page):
    flags = ["--no-limits", "--jwt-issuer", issuer, "--jwt-audience", "club"]
    with (
        ServerProcess(tmp_path, *flags) as server,
        serve_site(server, "--issuer", issuer, "--client-id", "club") as site,
    ):
        name = issuer.removeprefix("http://")
        ada = Player(site, "Ada")
        page = account(new_page, site, ada)
        button(page, f"Link this driver to {name}").click()
        button(page, "Deny").click()
        expect(page.get_by_role("alert")).to_have_text("Signing in didn't work: access_deniedClose")
        button(page, f"Link this driver to {name}").click()
        log_in(page, "ada")
        expect(page.get_by_text("You are signed in.")).to_be_visible()

        # A newcomer, invited to a table, comes back to it.
        table = ada.create(seats=2)
        other = new_page()
        other.goto(site.table(table))
        button(other, "Take a seat").click()
        check_screen(other, "sign-in")
        button(other, f"Sign in with {name}").click()
        log_in(other, "bruno")
        sign_in(other, "Bruno")
        expect(other.get_by_role("dialog")).to_have_count(0)
        assert other.url == site.table(table)

        other.goto(f"{site.url}#account")
        expect(other.locator(".whoami")).to_have_text("Bruno")
        button(other, f"Sign in with {name}").click()
        log_in(other, "ada")
        expect(other.get_by_label("Your id")).to_have_value(ada.id)
