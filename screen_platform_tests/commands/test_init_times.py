"""Tables of responses whose plates were each read at a time of their own."""

import pytest

from screen_platform import analyse
from screen_platform.commands.init import init_screen
from screen_platform_tests.readers.files import save


@pytest.mark.parametrize(
    ("times", "n_curves"),
    [
        ([71.9, 72.1], 1),
        ([69.7, 72.7, 76.5, 77.6], 1),
        ([24.1, 24.3, 48.2, 48.4], 2),
        ([66, 72], 2),
    ],
)
def test_plates_of_one_endpoint_give_one_curve(tmp_path, times, n_curves):
    rows = [
        [f"P{hours}", "X", dose, hours, 100 / (1 + dose)]
        for hours in times
        for dose in (0.01, 0.1, 1, 10, 100)
    ]
    save(tmp_path / "a.csv", [["plate", "drug", "dose", "time_h", "viability_pct"], *rows])

    assert init_screen(tmp_path, None) == 0

    analysis = analyse(tmp_path)
    assert analysis["dose_response_metrics"].height == n_curves
    assert analysis["dose_points"].height == len(rows)
