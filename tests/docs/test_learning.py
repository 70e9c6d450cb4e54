"""docs/learning.md, followed as its reader would."""

import re
import shlex
import subprocess
import sys

from tests.support.docs import code_blocks
from tests.support.process import BIN, clean_environment

PAGE = "docs/learning.md"
ONE_AGENT, EVERY_SEAT = code_blocks(PAGE, "python")


def run(*command, folder=None):
    return subprocess.check_output(command, cwd=folder, env=clean_environment(), text=True)


def test_one_agent_finishes_a_race():
    assert float(run(sys.executable, "-c", ONE_AGENT)) in (-0.5, 0, 0.5)


def test_a_policy_races_in_the_environment_and_in_the_arena(tmp_path):
    (tmp_path / "learned.py").write_text(EVERY_SEAT)
    rewards = dict(map(str.split, run(sys.executable, "learned.py", folder=tmp_path).splitlines()))
    assert float(rewards["seat_0"]) == -float(rewards["seat_1"]) != 0
    [script] = code_blocks(PAGE, "sh")
    program, *arguments = shlex.split(script)
    table = run(BIN / program, *arguments, folder=tmp_path)
    assert re.search(r"learned.py:Learned +\d+\.\d%", table)
