"""The tour names only what exists."""

import re
import tomllib
from pathlib import Path
from textwrap import indent

from grandprix_server.tables import lifecycle
from tests.release.surface import MODULES
from tests.support.docs import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text()
SERVER = ROOT / "server/grandprix_server"
FOLDERS = (
    ROOT,
    SERVER,
    SERVER / "tables",
    ROOT / "server/grandprix_engine",
    ROOT / "clients/python/grandprix",
    ROOT / "tests/support",
)


def test_every_path_exists():
    paths = re.findall(r"`([\w./-]+(?:/|\.py|\.proto|\.txt|\.toml|\.ts))`", PAGE)
    assert len(paths) > 40
    assert [path for path in paths if not any((it / path).exists() for it in FOLDERS)] == []


def test_every_function_is_in_the_file_that_is_named():
    named = re.findall(r"`(?:(\w+)\.)?(\w+)`\s+in\s+`((?:\w+/)?\w+\.py)`", PAGE)
    assert len(named) > 8
    for owner, function, path in named:
        source = (SERVER / path).read_text()
        for name in filter(None, (owner, function)):
            assert re.search(rf"(def|class) {name}\b", source), (name, path)


def test_every_public_module_is_named():
    public = PAGE.partition("## What is public")[2]
    assert [name for name in MODULES if f"`{name}`" not in public] == []


def test_the_diagram_has_the_layers_in_the_order_that_is_enforced():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    [layers] = [it["layers"] for it in contracts["contracts"] if it.get("containers")]
    diagram = re.findall(r"```text\n(.*?)```", PAGE, re.S)[0]
    assert re.findall(r"(\w+)/ ", diagram) == layers
    assert {path.parent.name for path in SERVER.glob("*/__init__.py")} == set(layers)


def test_the_life_of_a_table_is_the_picture_in_the_code():
    picture = re.findall(r"```text\n(.*?)```", PAGE, re.S)[1]
    assert indent(picture, "    ") in Path(lifecycle.__file__).read_text()
