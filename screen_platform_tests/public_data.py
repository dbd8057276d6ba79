"""Public test data, kept outside the project."""

import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("SCREEN_PLATFORM_TEST_DATA", Path(__file__).parents[2] / "shared/data"))


def public_data(folder):
    """The path of a data folder. Without it the test is skipped, or fails under CI."""
    path = ROOT / folder
    if not path.exists():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"public test data not found at {path}")
    return path
