"""docs/analysis.md, followed as its reader would."""

import subprocess
import sys

from tests.support.docs import code_blocks
from tests.support.process import BIN, clean_environment

PAGE = "docs/analysis.md"


def test_the_command_prints_what_the_page_shows_and_the_program_runs(tmp_path):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=env, encoding="utf-8")

    env = clean_environment(COLUMNS="100", PYTHONUTF8="1")
    env["PATH"] = f"{BIN}:{env['PATH']}"
    [shown], [program] = code_blocks(PAGE, "text"), code_blocks(PAGE, "python")
    assert run("sh", "-ec", code_blocks(PAGE, "sh")[0]).endswith(shown)
    [replay] = tmp_path.glob("replays/*")
    assert run(sys.executable, "-c", program, replay).count(", cost ") == 3
