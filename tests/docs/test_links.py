"""Every link within the repository leads to a file, and to a heading if it names one."""

import re

import pytest

from tests.support.docs import ROOT

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]


def prose(path):
    return re.sub(r"(?ms)^```.*?^```$", "", path.read_text(encoding="utf-8"))


def links(path):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(path)) if "://" not in link]


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.+)", prose(path))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(path, link):
    file, _, anchor = link.partition("#")
    target = path.parent / file if file else path
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_every_link_resolves(page):
    assert [link for link in links(ROOT / page) if not resolves(ROOT / page, link)] == []


def test_the_readme_leads_to_every_page():
    linked = {link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert set(PAGES) - linked == {"README.md"}
