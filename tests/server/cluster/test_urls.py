"""URLs as hosted services give them: each parameter is honoured, or refused by its name."""

import asyncio
import socket

import pytest
import trustme

from grandprix_server.core import postgres_session, postgres_url
from grandprix_server.core.errors import OperatorError
from grandprix_server.core.store import open_database
from tests.support.addresses import dead_address
from tests.support.postgres import PASSWORD, Postgres


async def ask(url, statement="SELECT 1"):
    database = await open_database(url, serving=True)
    try:
        return (await database.run(statement))[0][0]
    finally:
        await database.close()


async def refusal(url):
    with pytest.raises(OperatorError) as caught:
        await ask(url)
    assert "sesame" not in str(caught.value) and PASSWORD not in str(caught.value)
    return str(caught.value)


@pytest.fixture
def silent():
    """The address of a host that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize(
    ("parameters", "setting", "value"),
    [
        ("keepalives=1&keepalives_idle=7", "tcp_keepalives_idle", "7"),
        ("keepalives_interval=8", "tcp_keepalives_interval", "8"),
        ("keepalives_count=4", "tcp_keepalives_count", "4"),
        ("tcp_user_timeout=9000", "tcp_user_timeout", "9000"),
        ("application_name=it%27s", "application_name", "grandprix: it's"),
        ("fallback_application_name=east", "application_name", "grandprix: east"),
        ("options=-c%20work_mem%3D5MB", "work_mem", "5MB"),
        ("search_path=games", "search_path", "games"),
        ("connect_timeout=0&client_encoding=utf8", "client_encoding", "UTF8"),
        ("channel_binding=prefer&gssencmode=disable&sslsni=1", "application_name", "grandprix"),
        ("target_session_attrs=any&load_balance_hosts=random", "transaction_read_only", "off"),
    ],
)
async def test_a_parameter_is_honoured(postgres, parameters, setting, value):
    assert await ask(f"{postgres.url()}?{parameters}", f"SHOW {setting}") == value


@pytest.mark.parametrize(
    "parameters",
    [
        "channel_binding=require",
        "gssencmode=require",
        "require_auth=scram-sha-256",
        "hostaddr=127.0.0.1",
        "client_encoding=LATIN1",
        "oauth_client_secret=sesame",
        "connect_timeout=sesame",
        "keepalives_idle=-1",
        "keepalives_count=1;SELECT",
        "target_session_attrs=standby",
        "ssl_min_protocol_version=sesame",
        "sslrootcert=sesame.pem&sslmode=verify-full",
        "sslrootcert=system&sslmode=require",
        "sslcert=sesame.pem&sslrootcert=system",
        "sslcrl=sesame.pem&sslrootcert=system",
        "max_connections=5",
    ],
)
async def test_a_parameter_that_cannot_be_honoured_is_named(postgres, parameters):
    assert parameters.partition("=")[0] in await refusal(f"{postgres.url()}?{parameters}")


async def test_connect_timeout_limits_the_wait(silent, monkeypatch):
    monkeypatch.setattr(postgres_url, "_CONNECT_SECONDS", 999)
    async with asyncio.timeout(30):
        line = await refusal(f"postgresql://me:sesame@{silent}/games?connect_timeout=1")
    assert line.endswith("no answer in time")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://grandprix:{password}@{silent},{dead},127.0.0.1:{port}/postgres?",
        "postgresql://grandprix:{password}@/postgres?host=127.0.0.1,127.0.0.1&port={hush},{port}&",
    ],
)
async def test_a_silent_host_does_not_hide_the_next(postgres, silent, url, monkeypatch):
    monkeypatch.setattr(postgres_session, "_HEAD_START_SECONDS", 0.05)
    with dead_address() as dead:
        parts = {"silent": silent, "hush": silent.partition(":")[2], "port": postgres.port}
        url = url.format(password=PASSWORD, dead=dead, **parts)
        async with asyncio.timeout(30):
            assert await ask(url + "connect_timeout=0") == 1


def test_a_list_of_hosts_may_hold_ipv6_addresses():
    read = postgres_url.read_url("postgres://me:a,b@[::1]:1,db,[::2]/games?sslmode=require")
    assert read.per_host == [
        f"postgresql://me:a,b@{host}/games?sslmode=require" for host in ("[::1]:1", "db", "[::2]")
    ]


async def test_each_host_has_its_cause_given(postgres):
    with dead_address() as dead:
        line = await refusal(f"postgresql://me:sesame@{dead},127.0.0.1:{postgres.port}/postgres")
    assert line.endswith(
        "host 1: connection refused; host 2: the user name or the password is wrong"
    )


async def test_the_systems_authorities_are_trusted_on_request(postgres, tmp_path, monkeypatch):
    authority, server = trustme.CA(), Postgres()
    server.use_tls(authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.bytes())
    encrypted = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
    with server:
        url = server.url() + "?sslrootcert=system"
        assert "does not verify" in await refusal(url)
        authority.cert_pem.write_to_path(tmp_path / "system.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
        assert await ask(url, encrypted)
        assert await ask(url + "&sslmode=verify-full", encrypted)
        assert "does not verify" in await refusal(url.replace("127.0.0.1", "localhost"))
    for demand in ("sslrootcert=system", "ssl=true"):  # of a server that has no TLS
        assert "sslmode" in await refusal(f"{postgres.url()}?{demand}")


async def test_a_service_names_the_database(postgres, tmp_path, monkeypatch):
    lines = f"host=127.0.0.1 port={postgres.port} user=grandprix password={PASSWORD}".split()
    (tmp_path / "services").write_text("\n".join(["[games]", *lines, "dbname=postgres"]))
    monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
    assert await ask("postgresql://?service=games", "SELECT current_database()") == "postgres"
