"""Curves that are fitted again, for a decision, beside the noise of their screen."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from screen_platform.analysis.dose_response import dose_points, response_fits
from screen_platform.analysis.dose_response.curves import CURVE
from screen_platform.analysis.dose_response.decisions.names import (
    CurveIndex,
    curve_name,
    named_points,
    point_name,
)
from screen_platform.analysis.dose_response.decisions.rulings import Rulings
from screen_platform.analysis.dose_response.decisions.seals import Seal
from screen_platform_tests.analysis.dose_response.inputs import complete
from screen_platform_tests.analysis.dose_response.simulated import DESIGNS, simulate

FIGURES = ["treatment", "curve_class", "ec50", "ec50_low", "ec50_high", "activity_cutoff"]


def points_of(table):
    return dose_points(responses=complete(table).with_columns(vehicle_response=0.0))


def rulings_for(points, decisions):
    rows = [
        {"id": "d", "curve": curve, "action": action, "point": point, "value": value}
        for curve, action, point, value in decisions
    ]
    rulings = Rulings(rows, CurveIndex(points), {})
    assert [one.mistake for one in rulings.placed if one.mistake] == []
    return rulings.of("response")


@pytest.fixture(scope="module")
def screen():
    points = points_of(simulate(DESIGNS[1], 12, seed=4)[0])
    return points, response_fits(points)


def test_a_refit_that_changes_nothing_gives_the_screens_own_figures(screen):
    points, fits = screen
    plain = fits.table().filter(n_set_aside=0)
    decisions = [(name, "put_back", "dose=10", None) for name in plain["treatment"]]

    refitted = fits.only(rulings_for(points, decisions))

    assert refitted["curve_class"].n_unique() >= 4
    assert_frame_equal(refitted[FIGURES], plain[FIGURES], rel_tol=1e-6)


def test_a_refit_is_the_same_alone_and_among_others(screen):
    points, fits = screen
    names = fits.table()["treatment"].gather_every(6)
    decisions = [(name, "leave_out", "dose=10", None) for name in names]

    together = fits.table(rulings_for(points, decisions)).filter(n_left_out=2)
    alone = pl.concat(fits.only(rulings_for(points, [one])) for one in decisions)

    assert_frame_equal(alone, together, check_dtypes=False, check_column_order=False)


def test_a_bell_that_the_rules_missed_gets_the_potency_of_its_first_phase():
    dose = pl.Series([10 / 3**n for n in range(11)])
    level = 100 / (1 + 0.01 / dose) - 22 / (1 + 2 / dose) + pl.Series([0.5, -0.5] * 6)[:11]
    points = points_of(pl.DataFrame({"treatment": "A", "dose": dose, "response": level}))
    fits = response_fits(points)

    [bell] = fits.only(rulings_for(points, [("A", "classify", None, "bell")])).to_dicts()

    assert (bell["automatic_class"], bell["curve_class"]) == ("complete", "bell")
    assert bell["ec50"] == pytest.approx(0.01, rel=0.1)


def test_a_noisy_count_stays_active_when_its_slope_is_fixed():
    dose = pl.Series([8 / 3.16**n for n in range(8)])
    level = 100 / (1 + (dose / 1.0) ** 3) + pl.Series([3, 5, 25, -20, 22, -18, 20, -15])
    points = points_of(pl.DataFrame({"treatment": "A", "dose": dose, "viability_pct": level}))

    [fixed] = (
        response_fits(points).only(rulings_for(points, [("A", "fix", None, "hill=1")])).to_dicts()
    )

    assert fixed["ic50"] == pytest.approx(1.0, rel=1)
    assert (fixed["hill"], fixed["direction"]) == (pytest.approx(1), "down")


def test_every_curve_and_point_is_found_by_its_own_name():
    names = ["A; fit=gr", "fit=gr", "a", "A", "NA", "5;", " b\\", "dose=1", "µ=μ"]
    table = pl.DataFrame({"treatment": names}).join(
        pl.DataFrame({"dose": [1 / 3] * 4 + [1e-7], "response": [1.0, 1.0, 1.2, None, 1e6]}),
        how="cross",
    )
    points = points_of(table.with_columns(pl.col("treatment").str.strip_chars()))
    index = CurveIndex(points)

    for key in points.select(CURVE).unique().rows():
        assert index.find(curve_name(key)) == (key, None)
        own = index.points(key)
        for point in (point for point in own if point["response"] is not None):
            assert named_points(point_name(point, own), own, None) == [point]


def test_a_seal_has_no_edge_of_rounding_and_notices_a_swap():
    def seal(first, second):
        return Seal.of([(1.0, first, ""), (10.0, second, "")], "")

    for edge in (0.5, 0.12345, 0.1234565, 0.123456785, 5e-13, 1234567.5):
        sealed = str(seal(edge * (1 - 1e-12), 2 * edge))
        assert seal(edge * (1 + 1e-12), 2 * edge).matches(sealed)
        assert not seal(edge * 1.00001, 2 * edge).matches(sealed)
        assert not seal(2 * edge, edge).matches(sealed)
