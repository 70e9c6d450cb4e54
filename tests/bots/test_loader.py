import random
import sys

import pytest

from grandprix.bot_loader import BotLoadError, load_bot
from grandprix_engine import Expert, Race

BOT = """
from grandprix_engine import Bot

class Mine(Bot):
    def choose(self, view):
        return view.legal_moves[-1]
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def test_a_built_in_name_in_any_case():
    assert load_bot("expert") is load_bot("Expert") is Expert


def test_a_file_as_people_save_it(tmp_path):
    (tmp_path / "my bots").mkdir()
    (tmp_path / "my bots/a:b.PY").write_text(BOT, "utf-8-sig", newline="\r\n")
    race = Race.start("loader")
    move = load_bot("my bots/a:b.PY:Mine")().choose(race.view(race.decision.seat))
    assert move == race.legal_moves[-1]


def test_a_file_runs_once_imports_its_neighbours_and_hides_no_library(tmp_path, capsys):
    (tmp_path / "a_bots_neighbour.py").write_text("GREETING = 'hello'")
    (tmp_path / "random.py").write_text(
        "from __future__ import annotations\n"
        "import a_bots_neighbour, dataclasses\n"
        "print(a_bots_neighbour.GREETING)\n"
        "@dataclasses.dataclass\nclass Memory:\n    km: int\n"
        "if __name__ == '__main__':\n    print('run as a script')\n" + BOT
    )
    assert load_bot("random.py:Mine") is load_bot("./random.py:Mine")
    assert capsys.readouterr().out == "hello\n"
    assert sys.modules["random"] is random


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        (BOT, "champion", "one of random, beginner, intermediate, expert"),
        (BOT, "", "give file.py:Class"),
        (BOT, "gone.py:Mine", "can't read gone.py: No such file"),
        (BOT, ".:Mine", "can't read .: Is a directory"),
        (BOT, "bot.py:Yours", "bot.py has no class Yours: try bot.py:Mine"),
        (BOT, "bot.py", "name a class after bot.py: try bot.py:Mine"),
        ("", "bot.py:Mine", "it defines no Bot"),
        ("class Mine: pass", "bot.py:Mine", "not a subclass of grandprix_engine.Bot"),
        ("Mine = 3", "bot.py:Mine", "not a subclass of grandprix_engine.Bot"),
        (BOT.replace("choose", "chose"), "bot.py:Mine", "must define choose"),
        (BOT.replace("def", "async def"), "bot.py:Mine", "not async"),
        (BOT + "    def __init__(self, depth): pass", "bot.py:Mine", "without arguments.*depth"),
        ("\nclass Mine(", "bot.py:Mine", "bot.py, line 2: SyntaxError"),
        ("\0", "bot.py:Mine", "null bytes"),
        ("import no_such_library", "bot.py:Mine", "line 1: ModuleNotFoundError.*no_such_library"),
        ("\n\nraise KeyError from None", "bot.py:Mine", "line 3: KeyError"),
        ("raise ValueError('two\\nlines')", "bot.py:Mine", "ValueError: two lines"),
        ("raise SystemExit(2)", "bot.py:Mine", "SystemExit: 2"),
    ],
)
def test_what_is_wrong_is_said_in_one_line(tmp_path, source, spec, message):
    (tmp_path / "bot.py").write_text(source)
    with pytest.raises(BotLoadError, match=message) as error:
        load_bot(spec)
    assert "\n" not in str(error.value)
