"""Installed as users install it, the server runs the README's bot from outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from tests.support import process
from tests.support.docs import ROOT, code_blocks


@pytest.fixture
def uv(tmp_path):
    program = shutil.which("uv", path=ROOT / ".tools/bin")
    if not program:
        pytest.skip("uv isn't in .tools, where `make test` puts it")
    return lambda *arguments: subprocess.run([program, "-q", *arguments], cwd=tmp_path, check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job(source, uv, tmp_path, monkeypatch):
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
        [package] = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists() and shutil.which("git"):
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this needs git, and a git checkout")
    programs = tmp_path / "env/bin"
    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--python", programs / "python", package)

    monkeypatch.setattr(process, "BIN", programs)
    monkeypatch.chdir(tmp_path)
    with process.ServerProcess(tmp_path) as server:
        [bot] = code_blocks("README.md", "python")
        command = [programs / "python", "-c", bot.replace("127.0.0.1:50051", server.grpc)]
        assert subprocess.check_output(command, text=True).startswith(("Won", "Lost"))
        listed = [programs / "grandprix", "tables", "--server", server.grpc]
        environment = process.clean_environment(GRANDPRIX_CONFIG_DIR=str(tmp_path))
        subprocess.run(listed, check=True, capture_output=True, env=environment)
