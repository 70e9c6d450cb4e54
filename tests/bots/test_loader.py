import random
import sys

import pytest

from grandprix.hosting.python_bot import BotLoadError, load_class
from grandprix.hosting.spec import BuiltInSpec, parse_spec, short_names, split_command
from grandprix_engine import Race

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


def load_bot(text):
    spec = parse_spec(text)
    return load_class(spec.file, spec.class_name, spec.parameters)


def test_a_built_in_name_in_any_case():
    assert parse_spec("expert") == parse_spec("Expert") == BuiltInSpec("expert")


def test_a_files_only_bot_needs_no_name(tmp_path):
    (tmp_path / "bot.py").write_text("from grandprix_engine import Expert" + BOT)
    assert load_bot("bot.py").__name__ == "Mine"


def test_parameters_are_literals_or_else_text(tmp_path):
    (tmp_path / "bot.py").write_text(BOT)
    spec = parse_spec("bot.py:Mine?a=3&b=-0.5&c=true&d=None&e=C:/x.py&f='3'&g=[1,2]&h=")
    assert (spec.file, spec.class_name) == ("bot.py", "Mine")
    assert list(spec.parameters.values()) == [3, -0.5, True, None, "C:/x.py", "3", [1, 2], ""]


def test_bots_of_one_name_go_by_what_tells_them_apart(tmp_path):
    def names(*texts):
        return short_names(texts, list(map(parse_spec, texts)))

    for file in ("class/ann/bot.py", "class/bob/bot.py", "class/class/bot.py", "solo.py"):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    texts = ["class/ann/bot.py:Mine", "class/bob/bot.py:Mine", "solo.py:A?n=1"]
    assert names(*texts[:2], "random", "random") == ["ann", "bob", "random", "random"]
    assert names("class/ann/bot.py:One", "class/bob/bot.py") == ["ann", "bob"]
    assert names("class/ann/bot.py", "class/class/bot.py") == ["ann", "class"]
    assert names(*texts, "solo.py:A?n=2") == ["ann", "bob", "A?n=1", "A?n=2"]


def test_a_backslash_is_part_of_a_path_on_windows_only(monkeypatch):
    line = r"""node bots\mine.js "C:\My bots\#2.js" 'a b'"""
    assert split_command(line)[1] == "botsmine.js"
    monkeypatch.setattr(sys, "platform", "win32")
    assert split_command(line) == ["node", r"bots\mine.js", r"C:\My bots\#2.js", "a b"]


def test_a_file_as_people_save_it(tmp_path):
    (tmp_path / "my bots").mkdir()
    (tmp_path / "my bots/a:b.PY").write_text(BOT, "utf-8-sig", newline="\r\n")
    race = Race.start("loader")
    move = load_bot("my bots/a:b.PY:Mine")().choose(race.view(race.decision.seat))
    assert move == race.legal_moves[-1]


def test_a_file_imports_its_neighbours_and_hides_no_library(tmp_path, capsys):
    (tmp_path / "a_bots_neighbour.py").write_text("GREETING = 'hello'")
    (tmp_path / "random.py").write_text(
        "from __future__ import annotations\n"
        "import a_bots_neighbour, dataclasses\n"
        "print(a_bots_neighbour.GREETING)\n"
        "@dataclasses.dataclass\nclass Memory:\n    km: int\n"
        "if __name__ == '__main__':\n    print('run as a script')\n" + BOT
    )
    load_bot("random.py:Mine")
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
        (BOT + "class Two(Mine): pass", "bot.py", "which bot.*try bot.py:Mine or bot.py:Two"),
        (BOT, "bot.py:Mine?depth=3", "with those parameters.*depth"),
        (BOT, "bot.py:Mine?depth", "parameter 'depth': write"),
        (BOT, "bot.py:Mine?a=1&a=2", "a is given twice"),
        (BOT, "exec:", "give a command"),
        (BOT, "exec:sh 'x", "no closing quotation"),
        (BOT, "exec:no-such-program x", "can't find a program 'no-such-program'"),
        (BOT, "exec:bot.py", "put ./ before it"),
        (BOT, "x" * 2001, "at most 2,000"),
        ("", "bot.py:Mine", "it defines no Bot"),
        ("class Mine: pass", "bot.py:Mine", "not a subclass of grandprix_engine.Bot"),
        ("Mine = 3", "bot.py:Mine", "not a subclass of grandprix_engine.Bot"),
        (BOT.replace("choose", "chose"), "bot.py:Mine", "must define choose"),
        (BOT.replace("def", "async def"), "bot.py:Mine", "not async"),
        (BOT + "    def __init__(self, depth): pass", "bot.py:Mine", "without parameters.*depth"),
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
