"""The shipped configurations, in the real nginx, Caddy and systemd."""

import asyncio
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack, aclosing
from types import SimpleNamespace

import grpc
import httpx
import pytest
import trustme

from grandprix import v1 as pb
from tests.support import transports
from tests.support.docs import ROOT
from tests.support.marks import needs_curl
from tests.support.process import BIN, ServerProcess, clean_environment
from tests.support.transports import GrpcTransport, WebTransport, frame, path_of
from tests.support.user import User, seat
from tests.support.waiting import next_where, wait_until

DEPLOY = ROOT / "server/deploy"


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"no {name}")


def adapted(name, changes):
    text = (DEPLOY / name).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def nginx(folder, backends):
    over_grpc, over_web = free_ports(2)
    listen = {"listen 8443": f"listen 127.0.0.1:{over_grpc}"}
    listen |= {"listen 443": f"listen 127.0.0.1:{over_web}"}
    site = adapted("nginx.conf", backends | listen | {"/etc/grandprix": str(folder)})
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {scratch}\n{site} }}"
    )
    return [program("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"], over_grpc, over_web


def caddy(folder, backends):
    [port] = free_ports(1)
    own = f"https://:{port} {{\nbind 127.0.0.1\ntls {folder}/fullchain.pem {folder}/key.pem"
    site = adapted("Caddyfile", backends | {"race.example.com {": own})
    (folder / "Caddyfile").write_text("{\nadmin off\nauto_https off\n}\n" + site)
    return [program("caddy"), "run", "--config", folder / "Caddyfile"], port, port


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module", params=[nginx, caddy])
def proxy(request, tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("proxy"), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(folder / "fullchain.pem")
    issued.private_key_pem.write_to_path(folder / "key.pem")
    with ServerProcess(folder, "--trusted-proxy", "127.0.0.1", "--no-limits") as server:
        backends = {"127.0.0.1:50051": server.grpc, "127.0.0.1:8080": server.web}
        command, over_grpc, over_web = request.param(folder, backends)
        own = {name: str(folder) for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME")}
        with subprocess.Popen(command, env=clean_environment(**own)) as process:
            try:
                wait_until(lambda: process.poll() or (listens(over_grpc) and listens(over_web)))
                yield SimpleNamespace(
                    server=server,
                    folder=folder,
                    grpc=f"127.0.0.1:{over_grpc}",
                    web=f"127.0.0.1:{over_web}",
                    authority=authority.cert_pem.bytes(),
                    trust=ssl.create_default_context(cadata=authority.cert_pem.bytes().decode()),
                )
            finally:
                process.kill()


@pytest.fixture
async def ways(proxy):
    """gRPC and Connect, through the proxy."""
    over_grpc, over_web = GrpcTransport(proxy.grpc), WebTransport(proxy.web)
    credentials = grpc.ssl_channel_credentials(proxy.authority)
    over_grpc.channel = grpc.aio.secure_channel(proxy.grpc, credentials)
    over_web.http = httpx.AsyncClient(
        base_url=f"https://{proxy.web}", verify=proxy.trust, trust_env=False, timeout=60
    )
    yield over_grpc, over_web
    await asyncio.gather(over_grpc.close(), over_web.close())


async def test_a_race_between_a_grpc_stream_and_a_connect_stream(ways):
    users = [await User.register(way) for way in ways]
    table_id = await seat(users, distance_km=500)
    views = await asyncio.gather(*(user.race(table_id) for user in users))
    assert [view.phase for view in views] == [pb.PHASE_FINISHED] * 2
    framed = {"content": frame(b""), "headers": {"content-type": "application/grpc-web+proto"}}
    answer = await ways[1].http.post(path_of("ListTables"), **framed)
    assert table_id.encode() in answer.content


async def test_a_play_stream_outlasts_megabytes(ways):
    ann = await User.register(ways[0])
    table_id = (await ann.CreateTable()).view.table_id

    async def requests():
        for _ in range(30):
            yield pb.PlayRequest(unwatches=["x" * 100_000])
        yield pb.PlayRequest(watches=[{"table_id": table_id}])

    async with aclosing(ann.Play(requests())) as responses:
        assert (await next_where(responses, lambda it: it.updates)).updates[0].table_id == table_id


async def test_a_socket_from_the_sites_own_page(proxy, ways):
    ann = await User.register(ways[1])
    table_id = (await ann.CreateTable()).view.table_id
    url, origin = f"wss://{proxy.web}{path_of('Play')}", f"https://{proxy.web}"
    async with transports.connect(
        url, "grandprix.v1.proto", ssl=proxy.trust, origin=origin
    ) as line:
        first = pb.PlayRequest(token=ann.token, watches=[{"table_id": table_id}])
        await line.send(first.SerializeToString())
        assert pb.PlayResponse.FromString(await line.recv()).updates[0].view.invite_code


@needs_curl
@pytest.mark.parametrize("port", ["grpc", "web"])
def test_the_server_sees_the_clients_address_and_not_a_claimed_one(proxy, port):
    request = pb.RegisterRequest(name="Ann").SerializeToString()
    kind, body = ("grpc", frame(request)) if port == "grpc" else ("proto", request)
    headers = [f"content-type: application/{kind}", "te: trailers", "x-forwarded-for: 192.0.2.1"]
    command = ["curl", "-fsk", "--noproxy", "*", "--interface", "127.0.0.7", "--data-binary", "@-"]
    command += [word for header in headers for word in ("-H", header)]
    url = f"https://{getattr(proxy, port)}{path_of('Register')}"
    answer = subprocess.check_output([*command, url], input=body)
    player = pb.RegisterResponse.FromString(answer[5:] if port == "grpc" else answer).player
    [line] = [it for it in proxy.server.logs("call") if it["player_id"] == player.player_id]
    assert line["address"] == "127.0.0.7"


def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "grandprix.service"
    unit.write_text(adapted(unit.name, {"/opt/grandprix/bin": str(BIN)}))
    verdict = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True)
    assert verdict.returncode == 0 and b"grandprix" not in verdict.stderr, verdict.stderr
