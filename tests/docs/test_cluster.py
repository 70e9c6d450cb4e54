import asyncio
import shlex
import subprocess
import sys

from grandprix_server.cli import cli
from tests.support.addresses import dead_address
from tests.support.docs import code_blocks
from tests.support.node import Node
from tests.support.process import BIN, clean_environment

PAGE = "docs/cluster.md"
URL = "postgresql://grandprix:PASSWORD@db.example.com/grandprix"


def test_the_first_example_names_the_database(monkeypatch):
    export, command = code_blocks(PAGE, "console")[0].splitlines()
    monkeypatch.setenv(*export.removeprefix("$ export ").split("="))
    _, name, *arguments = shlex.split(command)
    assert cli.make_context(name, arguments).params["database"] == URL


async def test_the_client_example_finds_the_node_that_is_up(node):
    [example] = code_blocks(PAGE, "python")
    with dead_address() as dead:
        example = example.replace("node1.example.com:50051", dead)
        example = example.replace("node2.example.com:50051", str(node.settings.grpc))
        assert "example.com" not in example
        output = await asyncio.to_thread(subprocess.check_output, [sys.executable, "-c", example])
    assert output == b"Ann\n"


async def test_the_copy_example_moves_a_player(node, postgres, clock, tmp_path):
    ann = await node.register()
    await node.stop()
    url, example = postgres.new_database(), code_blocks(PAGE, "console")[1]
    assert URL in example
    _, name, *arguments = shlex.split(example.replace(URL, url))
    subprocess.run([BIN / name, *arguments], cwd=tmp_path, env=clean_environment(), check=True)
    moved = await Node(url, clock).start()
    try:
        assert (await ann.via(moved.transport).GetPlayer()).player.name == "Ann"
    finally:
        await moved.close()
