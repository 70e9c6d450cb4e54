"""How a screen looks: the sizes that it must fit, and axe's accessibility rules."""

import os
from pathlib import Path

from tests.web.site import CLIENTS

SIZES = {
    "phone": {"width": 360, "height": 640},
    "short": {"width": 360, "height": 560},
    "landscape": {"width": 640, "height": 320},
    "desktop": {"width": 1280, "height": 720},
}
AXE = CLIENTS / "node_modules/axe-core/axe.min.js"


def assert_accessible(page):
    """Runs axe with its default rules on the page as it stands."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())  # The page's policy would refuse a script tag.
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
    faults = [f"{rule['help']}: {node['html']}" for rule in found for node in rule["nodes"]]
    assert not faults, "\n".join(faults)


def at_each_size(page, name):
    """Yields at each size, where the page must not scroll sideways, then restores the first.

    With SCREENSHOTS set to a folder, it saves a picture of each there.
    """
    before = page.viewport_size
    for size, viewport in SIZES.items():
        page.set_viewport_size(viewport)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{size}.png"))
        width = page.evaluate("document.documentElement.scrollWidth")
        assert width <= viewport["width"], f"{name} scrolls sideways on a {size} screen"
        yield size
    page.set_viewport_size(before)


def check_screen(page, name):
    """What every screen must pass: it fits each size, and axe finds nothing."""
    for _ in at_each_size(page, name):
        pass
    assert_accessible(page)
