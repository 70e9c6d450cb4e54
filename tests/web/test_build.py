"""Installing, building and serving the front-end."""

import json
import os
import signal
import subprocess

import httpx
import pytest

from tests.support.docs import ROOT
from tests.web.site import CLIENTS, WEB, install


def test_make_web_serves_the_page_on_loopback_for_the_server_named(shared_server):
    install()
    server_url = f"http://{shared_server.web}"
    command = ["make", "--silent", "web", f"ARGS=--server {server_url} --port 0"]
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as make:
        try:
            url = next(line for line in make.stdout if line.startswith("Open ")).split()[1]
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as site:
                assert "<title>Grand Prix</title>" in site.get("/").text
                assert server_url in site.get("/main.js").text
        finally:
            os.killpg(make.pid, signal.SIGTERM)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--server", "localhost:8080"], "the server must be a URL"),
        (["--port", "web"], "the port must be a number"),
        (["--issuer", "https://login.example"], "go together"),
        (["--issuer", "http://login.example", "--client-id", "club"], "must be an https URL"),
        (["--sever", "x"], "--sever"),
    ],
)
def test_a_bad_flag_is_one_line(flags, complaint):
    install()
    done = subprocess.run(["node", WEB / "build.mjs", *flags], capture_output=True, text=True)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert complaint in line


def test_the_lock_file_pins_every_package_and_names_no_registry():
    lock = json.loads((CLIENTS / "package-lock.json").read_text())
    packages = [
        package
        for path, package in lock["packages"].items()
        if "node_modules/" in path and not package.get("link")
    ]
    assert packages
    assert all("integrity" in package and "resolved" not in package for package in packages)
