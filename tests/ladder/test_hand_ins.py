"""Which folders are entrants, what makes a new version, and what is copied."""

import csv
import io
import os
import shutil

import pytest

from grandprix.ladder import LadderError, hand_ins, store
from grandprix.ladder.grades import grades_csv, widest_grade_margin
from grandprix.ladder.hand_ins import Entrant, entrants_in, slug_of, take_in
from grandprix.ladder.standings import Standing


@pytest.fixture
def kept(tmp_path):
    with store.opened(tmp_path / ".ladder") as kept:
        yield kept


@pytest.fixture
def ann(tmp_path):
    (tmp_path / "ann").mkdir()
    (tmp_path / "ann/bot.py").write_text("first")
    return Entrant("ann", "ann", tmp_path / "ann")


def copied(kept, number):
    copy = kept.copy_of("ann", number)
    return {str(it.relative_to(copy)): it.read_text() for it in copy.rglob("*") if it.is_file()}


def test_only_a_change_to_the_files_is_a_new_version(kept, ann):
    assert take_in(ann, kept).number == 1
    os.utime(ann.folder / "bot.py", (0, 0))
    for litter in (".git/HEAD", "__pycache__/bot.pyc", ".DS_Store", "bot.py~", "venv/pyvenv.cfg"):
        (ann.folder / litter).parent.mkdir(exist_ok=True)
        (ann.folder / litter).write_text("litter")
    assert take_in(ann, kept).number == 1

    (ann.folder / "bot.py").write_text("other")
    os.utime(ann.folder / "bot.py", (0, 0))  # the same size and date
    assert take_in(ann, kept).number == 2
    (ann.folder / "bot.py").rename(ann.folder / "bot")
    assert take_in(ann, kept).number == 3
    assert os.access(kept.copy_of("ann", 3) / "bot", os.X_OK)
    (ann.folder / "bot").rename(ann.folder / "helper")
    assert take_in(ann, kept).number == 4
    (ann.folder / "helper").chmod(0o700)
    assert take_in(ann, kept).number == 5
    assert os.access(kept.copy_of("ann", 5) / "helper", os.X_OK)
    (ann.folder / "helper").rename(ann.folder / "BOT.MJS")
    assert take_in(ann, kept).number == take_in(ann, kept).number == 6
    assert [it.name for it in kept.copy_of("ann", 6).iterdir() if it.is_file()] == ["bot.mjs"]
    assert (copied(kept, 1), copied(kept, 2)) == ({"bot.py": "first"}, {"bot.py": "other"})


def test_a_helper_keeps_the_name_that_it_is_imported_by(kept, ann):
    files = {"bot.py": "first", "bot.mjs": "import './Bot.js'", "Bot.js": "", "lib/Bot.mjs": ""}
    (ann.folder / "lib").mkdir()
    for name, text in files.items():
        (ann.folder / name).write_text(text)
    assert copied(kept, take_in(ann, kept).number) == files


def test_a_bot_is_not_renamed_to_a_folder_beside_it(kept, ann):
    (ann.folder / "bot.js").mkdir()
    for name in ("BOT.JS", "bot.js/notes.txt"):
        (ann.folder / name).touch()
    assert copied(kept, take_in(ann, kept).number).keys() >= {"BOT.JS", "bot.js/notes.txt"}


def test_no_link_is_followed_and_no_pipe_is_read(kept, ann, tmp_path):
    (tmp_path / "bob").mkdir()
    (tmp_path / "bob/bot.py").write_text("Bob's secret")
    (ann.folder / "theirs.py").symlink_to(tmp_path / "bob/bot.py")
    (ann.folder / "all").symlink_to(tmp_path / "bob")
    (ann.folder / "loop").symlink_to(ann.folder)
    os.mkfifo(ann.folder / "pipe")
    take_in(ann, kept)
    assert [it.name for it in kept.copy_of("ann", 1).iterdir()] == ["bot.py"]


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_BYTES", "MiB"), ("MAX_FILES", "files and"), ("MAX_DEPTH", "deep")]
)
def test_a_folder_past_a_limit_is_refused_once(limit, cause, kept, ann, monkeypatch):
    monkeypatch.setattr(hand_ins, limit, 2)
    (ann.folder / "a/b/c").mkdir(parents=True)
    for _ in range(2):
        version = take_in(ann, kept)
        assert (version.number, version.status) == (1, "refused") and cause in version.cause
    assert not kept.copy_of("ann", 1).exists()


def test_half_a_copy_is_replaced_and_a_lost_one_is_made_again(kept, ann):
    kept.copy_of("ann", 1).mkdir(parents=True)
    (kept.copy_of("ann", 1) / "left.py").write_text("by a killed run")
    assert (take_in(ann, kept).number, copied(kept, 1)) == (1, {"bot.py": "first"})
    shutil.rmtree(kept.folder / "versions")
    assert (take_in(ann, kept).number, copied(kept, 2)) == (2, {"bot.py": "first"})


def test_who_the_entrants_are(ann, tmp_path):
    for name in (".git", "__MACOSX", "state", os.fsdecode(b"caf\xe9")):
        (tmp_path / name).mkdir()
    (tmp_path / "bob.zip").touch()
    entrants, strays = entrants_in(tmp_path, tmp_path / "state")
    assert ([it.name for it in entrants], strays) == (["ann", "caf\ufffd"], ["bob.zip"])
    for folder, state, problem in [
        (tmp_path, ann.folder / "state", "which is an entrant"),
        (tmp_path, tmp_path, "a folder of its own"),
        (ann.folder, tmp_path / "state", "no entrants"),
    ]:
        with pytest.raises(LadderError, match=problem):
            entrants_in(folder, state)


def test_a_link_to_a_rivals_work_is_no_entrant(kept, ann, tmp_path):
    take_in(ann, kept)
    (tmp_path / "ann/week 1").mkdir()
    (tmp_path / ".clones/bob").mkdir(parents=True)
    links = {"bob": ".clones/bob", "cy": "ann", "di": "ann/week 1", "eve": ".ladder/versions/ann/1"}
    for name, target in (links | {"fay": "."}).items():
        (tmp_path / name).symlink_to(target)
    entrants, strays = entrants_in(tmp_path, kept.folder)
    assert ([it.name for it in entrants], strays) == (["ann", "bob"], ["cy", "di", "eve", "fay"])


def test_no_two_names_share_a_file_even_where_case_is_ignored():
    names = ["zoe", "Zoe", "Zoé", "Zoe\u0301", "李", "王", "../zoe", "z" * 250, slug_of("Zoe")]
    slugs = [slug_of(name) for name in names]
    assert len({slug.lower() for slug in slugs}) == len(names)
    assert all(slug.isascii() and "/" not in slug and len(slug) < 70 for slug in slugs)


def test_a_state_folder_is_for_one_ladder_and_one_run_at_a_time(kept, ann, tmp_path):
    (tmp_path / "torn").mkdir()
    (tmp_path / "torn/ladder.db").write_text("This is no database, though it has the name.")
    for folder, problem in [
        (kept.folder, "another run"),
        (ann.folder, "no ladder.db"),
        (tmp_path / "torn", "not a database"),
    ]:
        with pytest.raises(LadderError, match=problem), store.opened(folder):
            pass


def test_a_margin_counts_only_as_far_as_it_could_move_the_grade():
    hopeless, middling = Standing(None, 100, 400, 2, False), Standing(None, 1065, 22, 1, False)
    assert (widest_grade_margin([hopeless]), widest_grade_margin([middling, hopeless])) == (0, 10)


def test_names_stay_text_in_the_grades(kept):
    names = ["=1+1", " @SUM(A1)", "\uff1d1", "-2", 'O"Neil, Zoé', "two\nlines"]
    versions = [kept.add_version(slug_of(name), name, "", "good") for name in names]
    versions[0].races = 2
    data = grades_csv([Standing(it, 1065, 30, 1, True) for it in versions[:-1]], versions[-2:])
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
    shown = ["'=1+1", "' @SUM(A1)", "'\uff1d1", "'-2", 'O"Neil, Zoé', "two lines"]
    assert [row["bot"] for row in rows] == shown
    assert [row["grade"] for row in rows] == ["50", "", "", "", "", "0"]
    assert [row["note"] for row in rows[-2:]] == ["version 1 doesn't run", "no version runs"]
