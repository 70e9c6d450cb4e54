"""The manual's examples, for the tests that run them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def code_blocks(page, language):
    """The fenced blocks of that language on a page, such as "docs/bots.md"."""
    text = (ROOT / page).read_text(encoding="utf-8")
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    assert blocks, f"{page} has no {language} example"
    return blocks
