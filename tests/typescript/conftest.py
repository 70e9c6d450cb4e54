import subprocess

import pytest

from tests.web.conftest import browser, new_page  # noqa: F401
from tests.web.site import CLIENTS, install


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A clean folder, in which the packed client is installed as its users install it."""
    install()
    folder = tmp_path_factory.mktemp("project")
    (folder / "package.json").write_text('{"type": "module"}')
    pack = ["npm", "pack", "--silent", "--pack-destination", folder]
    subprocess.run(pack, cwd=CLIENTS / "typescript", check=True)
    [package] = folder.glob("*.tgz")
    quietly = ["--silent", "--prefer-offline", "--no-audit"]
    subprocess.run(["npm", "install", *quietly, package], cwd=folder, check=True)
    return folder
