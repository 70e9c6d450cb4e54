"""`grandprix ladder`, week after week, with real bots."""

import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from grandprix.ladder import losses, store
from grandprix.replay import read_replay, replay_json, replay_of, verify_replay
from grandprix_engine import Race
from tests.support.commands import Commands
from tests.support.docs import ROOT
from tests.support.ladder import Classroom, bot
from tests.support.marks import needs_confinement, needs_node
from tests.support.process import BIN
from tests.support.waiting import wait_until

pytestmark = needs_confinement
NEVER_DRIVES = "return view.legal_moves[-1]"


@pytest.fixture
def room(tmp_path, monkeypatch):
    monkeypatch.setattr("grandprix.ladder.losses.KEPT", 1)  # analyzing them is most of a small run
    return Classroom(tmp_path / "Mr O'Neil's class? 1.py")


def test_three_weeks(room):
    weights = "print('ann-' + open('weights.json').read(), '\\x1b[2J')\n"
    room.hand_in("ann/week 1/Bot.py", weights + bot())
    room.hand_in("ann/week 1/weights.json", "secret")
    room.hand_in("bob/bot.py", bot(NEVER_DRIVES))
    room.hand_in("cy/essay.txt", "I forgot.")
    room.hand_in("di.zip", "")
    first = room.run("--races", 23)
    assert (first["races"], list(first["bots"])) == (24, ["ann", "bob"])
    assert [(it["bot"], it["version"]) for it in first["rejected"]] == [("cy", 1)]
    assert "cy: version 1 failed" in first["told"] and "di.zip is not a folder" in first["told"]
    assert first["rejected"][0]["cause"].endswith("only essay.txt")
    lost = sorted(room.state.glob("site/races/bob.*.json"))
    assert lost
    for path in lost:
        verify_replay(replay := read_replay(path))
        assert replay.view.seats[replay.view.result.standings[1].seat].name == "bob"

    room.hand_in("ann/week 1/Bot.py", bot("raise ValueError('ann-' + 'mistake')"))
    room.hand_in("bob/bot.py", bot())
    second = room.run("--races", 8)
    ann, bob = second["bots"]["ann"], second["bots"]["bob"]
    assert (ann["version"], ann["failures"], bob["version"]) == (1, 0, 2)
    assert ann["races"] >= first["bots"]["ann"]["races"] and 0 < bob["races"] <= 8
    assert "ann: version 2 failed, and version 1 races on: ValueError" in second["told"]
    assert not any(path.exists() for path in lost)

    hers = room.text_under("private/ann")
    assert "ann-secret" in hers and "ValueError: ann-mistake" in hers and "\x1b" not in hers
    others = room.text_under("site") + room.text_under("private/bob") + first["told"]
    assert "ann-secret" not in others and "ann-mistake" not in others
    for name in ("private", "versions", "ladder.db", "grades.csv"):
        assert not stat.S_IMODE((room.state / name).stat().st_mode) & 0o077

    again = room.run("--races", 0)  # with no second chance, which luck could pass
    assert again["rejected"] == second["rejected"] and "ann/run-0002.txt" in again["told"]
    assert room.text_under("private/ann").count("Version 2 failed its trial") == 1

    room.hand_in("ann/week 1/Bot.py", bot())
    shutil.rmtree(room.folder / "bob")
    third = room.run("--races", 0)
    assert {name: it["version"] for name, it in third["bots"].items()} == {"ann": 3}
    assert "no folder any more: bob\n" in third["told"]
    assert {it.stem for it in room.state.glob("site/bots/*")} == {"ann", "cy"}


def test_a_student_who_leaves_is_on_no_rivals_page(room):
    room.hand_in("ann/bot.py", bot(NEVER_DRIVES))
    room.hand_in("bob-leaves/bot.py", bot())
    room.run("--races", 0)
    with store.opened(room.state) as kept:
        ann, bob = kept.versions("ann") + kept.versions("bob-leaves")
        race = Race.start("monaco")
        events = [*race.events, *race.resign(0).events]
        replay = replay_of("monaco", race.options, events, [ann.name, bob.name])
        losses.offer(kept, ann, bob, replay_json(replay))
        kept.commit()
    room.run("--races", 0)
    assert "bob-leaves" in room.text_under("site/races")
    shutil.rmtree(room.folder / "bob-leaves")
    room.run("--races", 0)
    assert "bob-leaves" not in room.text_under("site")


def test_an_error_of_several_lines_is_told_by_its_first(room):
    room.hand_in("ann/bot.py", bot(r"raise ValueError('shapes differ:\n  x: 3\n  y: 4')"))
    assert room.run("--races", 0)["rejected"][0]["cause"] == "ValueError: shapes differ:"


def test_a_hang_shows_its_stack_and_a_flood_is_cut(room):
    room.hand_in("ann/bot.py", "def ponder():\n    while True: pass\n" + bot("ponder()"))
    room.hand_in("bob/bot.py", bot("print('x' * 5000)\nreturn view.legal_moves[0]"))
    report = room.run("--races", 0, "--move-time", 1)
    assert (
        list(report["bots"]) == ["bob"]
        and report["rejected"][0]["cause"] == "it gave no answer in 1 s"
    )
    assert "in ponder" in room.text_under("private/ann")
    flood = room.text_under("private/bob")
    assert 60_000 < len(flood) < 70_000 and "No more of this run's prints" in flood


def test_a_bot_cannot_read_a_rival_or_the_ladders_files(room):
    room.hand_in("ann/bot.py", bot())
    paths = [str(room.folder / "ann/bot.py"), "../../ann/1/bot.py", "../../../ladder.db"]
    tries = f"for path in {paths!r}:\n    try: print('READ', open(path, 'rb').read(9))\n"
    room.hand_in("eve/bot.py", tries + "    except OSError: print('refused')\n" + bot())
    room.run("--races", 0)
    assert "refused" in room.text_under("private/eve")
    assert "READ" not in room.text_under("private/eve")


def test_failures_after_the_trial_lose_their_races_and_are_counted(room, tmp_path):
    switch = tmp_path / "switch"
    room.hand_in(
        "ann/bot.py",
        bot(f"assert not __import__('os').path.exists({str(switch)!r})\n" + NEVER_DRIVES),
    )
    room.run("--races", 0, "--trusted")
    switch.touch()
    report = room.run("--races", 10, "--trusted")
    ann = report["bots"]["ann"]
    assert (ann["races"], ann["failures"]) == (10, 10) and ann["rating"] < 800
    assert "ann: version 1 failed in 10 of 10 races" in report["told"]
    assert room.text_under("private/ann").count("AssertionError") == 1


def test_a_good_version_sits_out_while_the_machine_lacks_its_package(room, tmp_path):
    (package := tmp_path / "installed/borrowed.py").parent.mkdir()
    package.touch()
    imports = f"import sys\nsys.path.append({str(package.parent)!r})\nimport borrowed\n"
    room.hand_in("ann/bot.py", imports + bot())
    before = room.run("--races", 2, "--trusted")["bots"]["ann"]
    package.unlink()
    room.hand_in("bob/bot.py", bot())
    report = room.run("--races", 4, "--trusted")
    ann, bob = report["bots"]["ann"], report["bots"]["bob"]
    assert (ann["races"], ann["failures"], bob["races"]) == (2, 0, 4)
    assert ann["rating"] == pytest.approx(before["rating"], abs=0.2)
    assert "ann: version 1 sits this run out: it didn't load: bot.py, line 3" in report["told"]
    package.touch()
    assert "sits" not in room.run("--races", 2, "--trusted")["told"]


@needs_node
def test_a_program_races_and_sits_out_while_its_interpreter_is_missing(room):
    room.hand_in("ann/bot.mjs", (ROOT / "clients/javascript/bot.mjs").read_text())
    assert "'node'" in room.run("--trusted", PATH="")["rejected"][0]["cause"]
    ann = room.run("--races", 2)["bots"]["ann"]
    assert (ann["version"], ann["races"]) == (1, 2)
    report = room.run("--races", 2, "--trusted", PATH="")
    assert (report["bots"]["ann"]["races"], report["bots"]["ann"]["failures"]) == (2, 0)
    assert "ann: version 1 sits this run out" in report["told"]


def test_a_run_that_is_killed_keeps_whole_deals_and_the_next_goes_on(room):
    room.hand_in("ann/bot.py", bot(f"print(end='.')\n{NEVER_DRIVES}"))
    command = [BIN / "grandprix", "ladder", room.folder, "--races", "100000", "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            wait_until(lambda: room.text_under("private").count("against") > 6)
            assert "another run" in Commands("", room.folder).error("ladder", room.folder)
        finally:
            process.kill()
        assert b"Traceback" not in process.communicate()[1]  # which waits for its workers too
    ann = room.run("--races", 2)["bots"]["ann"]
    assert ann["version"] == 1 and ann["races"] > 2
    with closing(sqlite3.connect(room.state / "ladder.db")) as sql:
        assert [*sql.execute("SELECT 2 * sum(deals) FROM pairs")] == [(ann["races"],)]
