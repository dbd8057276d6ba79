import shutil

import pytest

from screen_platform_tests.simulated import Folder, Lab
from screen_platform_tests.warehouse.stored import StoredScreen


@pytest.fixture(scope="session")
def analysed_home(tmp_path_factory):
    parent = tmp_path_factory.mktemp("analysed")
    lab = Lab(parent / "home")
    lab.analyse(Folder(parent / "pilot"))
    return lab.home.root


@pytest.fixture
def pilot(analysed_home, tmp_path):
    """In a home of its own, published."""
    return StoredScreen(Lab(shutil.copytree(analysed_home, tmp_path / "home")), "pilot")
