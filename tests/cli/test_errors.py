"""Every error is one line and a non-zero status."""

import pytest
import trustme

from tests.support.addresses import dead_address
from tests.support.process import ServerProcess


@pytest.mark.parametrize(
    "command", ["play", "tables", "watch", "bot beginner", "replay t1", "verify t1"]
)
def test_with_no_server_it_says_how_to_start_one(commands_for, command):
    with dead_address() as address:
        error = commands_for(address).error(*command.split())
    assert f"no server at {address}: start one with `grandprix-server`" in error


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("race", "No such command 'race'"),
        ("verify", "Missing argument"),
        ("verify gone.json", "gone.json: No such file"),
        ("tables --server localhost", "HOST:PORT"),
        ("tables --ca-file gone.pem", "gone.pem"),
        (f"tables --ca-file {__file__}", "holds no certificate"),
        ("tables --mine", "nobody has played"),
        ("play --distance 600", "'600' is not one of"),
        ("play --move-timer nan", "number of seconds"),
        ("play --bot expert --match", "choose one of"),
        ("play --resume --seats 3", "for a new table"),
        ("play --resume", "no race to resume"),
        ("play --join NOPE-NOPE", "no table has the id or invite code 'NOPE-NOPE'"),
        ("play --invite Nobody", "nobody online is called 'Nobody'"),
        ("play --seats 2 --bot expert --bot expert", "seats"),
        ("play --name a\x1b[2Jb", "name"),
        ("play --name \udcff", "not valid text"),
        ("watch a\x1b[2Jb", "no table"),
        ("bot gone.py:Mine", "can't read gone.py"),
        ("bot beginner --seats 3", "--match"),
    ],
)
def test_a_mistake_is_named(commands, command, cause):
    error = commands.error(*command.split())
    assert cause in error
    assert "\x1b" not in error


def test_several_addresses(commands, shared_server):
    with dead_address() as dead:
        assert commands.run("tables", "--server", f"{dead},{shared_server.grpc}").exit_code == 0


def test_a_closed_server_behind_tls(commands_for, tmp_path, monkeypatch):
    authority, ca, key, other = trustme.CA(), *(tmp_path / name for name in ("ca", "key", "other"))
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(key)
    ca.write_bytes(authority.cert_pem.bytes().decode().replace("\n", "\r\n").encode("utf-16"))
    trustme.CA().cert_pem.write_to_path(other)
    flags = ["--tls-cert", key, "--tls-key", key, "--registration-key", "sesame"]
    with ServerProcess(tmp_path / "server", *flags) as server:
        commands = commands_for(server.grpc)
        assert "if it needs TLS" in commands.error("tables")
        distrusting = commands.start(
            "tables", "--ca-file", other
        )  # where gRPC's own log would show
        assert distrusting.wait(60) == 1
        assert "its certificate" in distrusting.output()
        assert distrusting.output().count("\n") == 1

        play = ["play", "--resume", "--ca-file", ca]
        assert "needs a key" in commands.error(*play)
        assert "refuses that key" in commands.error(*play, "--registration-key", "barley")
        assert "no race to resume" in commands.error(*play, "--registration-key", "sesame")

        authority.cert_pem.write_to_path(ca)
        monkeypatch.setenv("SSL_CERT_FILE", str(ca))
        assert commands.run("tables", "--tls").stdout.startswith("No open tables")
