import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from screen_platform.analysis.dose_response import (
    align_reads,
    dose_points,
    dose_response_metrics,
    gr_metrics,
    static_toxic_metrics,
)
from screen_platform.analysis.dose_response.controls import pair_dead_readout
from screen_platform_tests.analysis.dose_response.inputs import (
    DOSES,
    as_wells,
    complete,
    hill_curve,
)

PLANTED_GR = hill_curve(DOSES, ec50=0.3, e_inf=-0.5)
PLANTED_GR50 = 0.3 * 0.5 / 1.0


def plate(doublings=3.0, seeded=500, **keys):
    """Four vehicle wells, and a series whose growth rates follow PLANTED_GR."""
    counts = seeded * (PLANTED_GR + 1) ** doublings
    table = {
        "treatment": ["A"] * 9 + [None] * 4,
        "dose": [*DOSES, *[None] * 4],
        "signal": [*counts, *[seeded * 2.0**doublings] * 4],
    }
    return as_wells(table, **{"time_h": 72.0} | keys)


def time0_plate(seeded=500, **keys):
    return as_wells({"signal": [seeded] * 4}, **{"plate": "T0", "time_h": 0.0} | keys)


def stacked(*plates):
    return pl.concat(plates, how="diagonal_relaxed")


def growth(*plates, **settings):
    return gr_metrics(dose_points(stacked(*plates), **settings))


def test_the_control_drops_two_of_seven_wells_from_each_end():
    vehicle = as_wells({"signal": [1, 2, 100, 110, 150, 900, 5000]}, well="vehicle", time_h=None)
    treated = as_wells({"treatment": "A", "dose": [1, 2], "signal": [60, 30]})

    assert dose_points(stacked(vehicle, treated))["relative_count"].to_list() == [0.5, 0.25]


@pytest.mark.parametrize("key", ["plate", "cell_line", "plate_split"])
def test_controls_are_not_shared(key):
    second = plate(seeded=90, **{key: "b"}).with_columns(pl.col("well") + "b")
    points = dose_points(stacked(plate(**{key: "a"}), second))

    assert set(points["control_count"]) == {4000, 720}
    assert points["relative_count"].round(9).n_unique() == 9


def test_a_masked_well_leaves_the_fit_and_is_counted():
    is_spoilt = pl.col("well") == "4"
    wells = plate().with_columns(is_masked=is_spoilt, signal=pl.when(~is_spoilt).then("signal"))
    masked = dose_response_metrics(dose_points(wells))
    removed = dose_response_metrics(dose_points(wells.filter(~is_spoilt)))

    assert (masked["n_excluded"][0], masked["flags"][0]) == (1, "wells_excluded")
    assert_frame_equal(masked.drop("n_excluded", "flags"), removed.drop("n_excluded", "flags"))


def test_a_plate_without_vehicle_gives_a_reason():
    table = dose_response_metrics(dose_points(plate().drop_nulls("treatment")))

    assert table.select("fit", "reason").row(0) == ("none", "no vehicle wells on the plate")


def test_time0_plates_match_on_cell_line_and_batch():
    cultures = [("X", "1", 500, 3), ("X", "2", 900, 2), ("Y", "1", 200, 1.5)]
    plates = []
    for line, batch, seeded, doublings in cultures:
        keys = {"cell_line": line, "batch": batch}
        plates.append(plate(doublings, seeded, plate=line + batch, **keys))
        plates.append(time0_plate(seeded, plate=f"T0{line}{batch}", **keys))
    table = growth(*plates, plate(cell_line="Z", batch="1"))

    assert table["gr50"].to_list() == pytest.approx([PLANTED_GR50, PLANTED_GR50, None])
    assert table["gr_inf"][0] == pytest.approx(-0.5)
    assert table["gr_aoc"][0] == pytest.approx(np.trapezoid(1 - PLANTED_GR) / 8)
    assert table["gr_baseline"].to_list() == ["time-0 plate", "time-0 plate", None]


def test_a_split_uses_a_common_time0_plate_but_not_that_of_another_split():
    splits = [plate(plate=name, split=name) for name in "ab"]

    assert growth(*splits, time0_plate())["fit"].to_list() == ["sigmoid", "sigmoid"]
    assert growth(*splits, time0_plate(split="a"))["fit"].to_list() == ["sigmoid", "none"]


@pytest.mark.parametrize(
    ("keys", "settings"),
    [
        ({}, {"doubling_time_h": 24}),
        ({"cell_line": "X"}, {"doubling_time_h": {"X": 24, "Y": 50}}),
        ({"doubling_time_h": "24"}, {"doubling_time_h": 50}),
        ({"cell_line": "X"}, {"doubling_time_h": {"x": 24}}),
        ({"doubling_time_h": "24,0 h"}, {}),
    ],
)
def test_a_stated_doubling_time_gives_gr(keys, settings):
    assert growth(plate(**keys), **settings)["gr50"][0] == pytest.approx(PLANTED_GR50)


@pytest.mark.parametrize(
    ("others", "reason"),
    [
        ([], "no time-0 count or doubling time"),
        ([time0_plate(batch="2")], "no usable time-0 plate has this cell line, batch and split"),
        ([time0_plate(4000)], "the controls did not grow"),
        ([time0_plate(3900)], "the controls did not grow"),
        ([time0_plate(9000)], "the controls did not grow"),
        ([time0_plate(0)], "the time-0 count is not above zero"),
    ],
)
def test_without_growth_gr_is_null_with_a_reason_and_ic50_stays(others, reason):
    points = dose_points(stacked(plate(), *others))

    assert gr_metrics(points).select("gr50", "gr_max", "reason").row(0) == (None, None, reason)
    assert dose_response_metrics(points)["ic50_relation"][0] == "="


def test_a_signal_below_the_blank_is_full_kill_but_a_negative_count_is_refused():
    signal = pl.when(pl.col("well") == "8").then(-3.0).otherwise("signal")
    table = growth(plate(0.9).with_columns(signal=signal), time0_plate())
    counts = {"dose": [1], "cell_count": [-3], "control_count": [9], "time0_count": [2]}

    assert table["gr_max"][0] == -1
    assert {"below_blank", "slow_growth"} <= set(table["flags"][0].split("; "))
    assert dose_points(responses=complete(counts, treatment="A"))["reason"][0] == "a negative count"


def time_course(name, start, elapsed):
    return stacked(*(plate(h / 24, plate=name, time_h=start + h) for h in elapsed))


def test_time_courses_are_fitted_per_read_across_clocks_and_a_missed_read():
    courses = (
        time_course("P1", 0.5, [0, 24, 48, 72]),
        time_course("P2", 1.5, [0, 24.2, 72.1]),
        time_course("P3", 3.0, [0, 24.1, 47.9, 71.8]),
    )
    table = growth(*courses)

    assert table["time_h"].to_list() == pytest.approx([1.5, 25.6, 49.4, 73.5])
    assert table["n_wells"].to_list() == [0, 27, 18, 27]
    assert table["gr50"].to_list() == pytest.approx([None, *[PLANTED_GR50] * 3])
    assert table["reason"][0] == "the baseline read"

    ends = align_reads(stacked(*courses), endpoint_h=50).filter("is_endpoint")
    assert ends["time_h"].to_list() == pytest.approx([48.5, 73.6, 50.9])
    last = align_reads(stacked(*courses)).filter("is_endpoint")
    assert last["read_h"].to_list() == [73.5] * 3


def test_a_course_that_starts_a_day_later_keeps_its_clock():
    wells = stacked(time_course("P1", 0, [0, 24, 48]), time_course("P2", 24, [0, 24]))
    reads = align_reads(wells, endpoint_h=24)

    assert reads["read_h"].to_list() == [0, 24, 48, 24, 48]
    assert reads.filter("is_endpoint")["time_h"].to_list() == [24, 24]
    assert "late_baseline" in growth(wells)["flags"][-1]


def test_static_and_toxic_parts_recover_planted_division_and_death_rates():
    # Over 3 days the controls double daily. Rates are in doublings a day.
    division = np.append(np.log2(1 + hill_curve(DOSES, ec50=0.03, e_inf=0.2)), [1] * 4)
    death = np.append(np.log2(1 / hill_curve(DOSES, ec50=1, e_inf=0.7)), [0] * 4) + 0.01
    live = 1e5 * 2 ** (3 * (division - death))
    dead = 1000 + (live - 1e5) * death / (division - death)
    wells = stacked(
        plate().with_columns(signal=live),
        plate(readout="dead").with_columns(signal=dead),
        time0_plate(1e5),
        time0_plate(1000, readout="dead"),
    )
    static, toxic = static_toxic_metrics(
        dose_points(wells, dead_readouts={"cells": "dead"})
    ).to_dicts()

    assert (static["component"], static["readout"]) == ("static", "cells")
    assert [static["gec50"], static["gr_inf"]] == pytest.approx([0.03, 0.2], rel=1e-5)
    assert [toxic["gec50"], toxic["gr_inf"]] == pytest.approx([1, -0.3], rel=1e-5)
    assert toxic["gr50"] is toxic["gr50_relation"] is None


def test_a_late_first_read_is_each_wells_own_baseline():
    """The drug had a day to act before it, which a shared baseline would count as growth lost."""
    table = growth(time_course("P1", 0, [24, 48, 72]))

    assert table["gr50"].to_list() == pytest.approx([None, PLANTED_GR50, PLANTED_GR50])
    assert "late_baseline" in table["flags"][-1]


def test_an_unreadable_doubling_time_gives_a_reason():
    table = growth(plate(doubling_time_h="2 days"))

    assert table["reason"][0] == "the doubling time is not a number above zero"


def test_an_endpoint_is_pooled_with_the_usual_one_only_if_it_is_near():
    ends = {"P1": [72], "P2": [72], "P3": [66], "P4": [], "P5": [72, 78]}
    wells = stacked(*(time_course(name, 0, [0, 24, 48, *last]) for name, last in ends.items()))

    assert align_reads(wells).filter("is_endpoint")["pooled_h"].to_list() == [72, 72, 72, 48, 78]


@pytest.mark.parametrize(
    ("readouts", "pairs"),
    [
        (["Live cells", "Dead cells", "area"], {"Live cells": "Dead cells"}),
        (["cell_count", "dead_count"], {"cell_count": "dead_count"}),
        (["liver_marker", "dead_count"], {}),
        (["live_a", "live_b", "dead"], {}),
        (["live_dead_ratio"], {}),
    ],
)
def test_readouts_are_paired_only_where_their_names_are_clear(readouts, pairs):
    assert pair_dead_readout(readouts) == pairs


def test_treatments_at_one_dose_give_no_points():
    assert dose_points(as_wells({"treatment": ["A", "B", None], "dose": 10, "signal": 1})) is None
