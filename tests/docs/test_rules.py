import doctest
import re

from grandprix_engine import DECK, Card, Race
from grandprix_engine.shuffle import commitment_to, secret_of
from tests.support.docs import ROOT, code_blocks

PAGE = "docs/rules.md"


def test_the_table_of_cards_is_the_deck_in_canonical_order():
    lines = (ROOT / PAGE).read_text(encoding="utf-8").splitlines()
    rows = [re.findall(r"`(\w+)` \N{MULTIPLICATION SIGN} (\d+)", line) for line in lines]
    cells = [row[column] for column in range(4) for row in rows if column < len(row)]
    assert tuple(Card[name] for name, copies in cells for _ in range(int(copies))) == DECK


def test_the_shuffle_is_the_engines():
    [code] = code_blocks(PAGE, "python")
    exec(code, names := {})
    assert Race.stacked(names["deck"], first_seat=names["first_seat"]) == Race.start("monaco")
    assert names["commitment"] == commitment_to(secret_of("monaco"))


def test_the_session_at_the_prompt():
    [session] = code_blocks(PAGE, "pycon")
    failed, tried = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(session, {}, PAGE, PAGE, 0)
    )
    assert (failed, tried) == (0, session.count(">>>"))
