import pytest

from screen_platform_tests.browser import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running
