"""No call rests on a failed plate, a bound's face value or a spoilt reference."""

import polars as pl
import pytest

from screen_platform.analysis.dose_response import dose_points
from screen_platform_tests.analysis.dose_response.test_soundness import failed, read_within
from screen_platform_tests.analysis.dose_response.test_wells import stacked
from screen_platform_tests.analysis.synergy.inputs import (
    IS_MARGIN,
    bliss_pair,
    effect,
    independent,
    matrix,
    plate,
    points_of,
    scored,
    synergy_cells,
    synergy_scores,
    synergy_single_agents,
    with_value,
)

WHOLE = matrix(bliss_pair)
IS_VEHICLE = pl.col("conc1") + pl.col("conc2") == 0


def part(name, where=True, table=WHOLE):
    return plate(table.filter(IS_VEHICLE | where), name, 1)


def block(*plates):
    return synergy_scores(dose_points(stacked(*plates)), seed=1).row(0, named=True)


def test_failed_plates_give_neither_replicates_nor_single_agents():
    undosed = failed(part("P9", table=matrix(lambda a, b: 0)))
    for sound in ([part("P1")], [part("P1", ~IS_MARGIN), part("P2", IS_MARGIN)]):
        row = block(*sound, undosed)

        assert [row["bliss"], row["zip"]] == pytest.approx([0, 0], abs=1e-5)
        assert (row["status"], row["failed_plates"]) == ("ok", "P9")


@pytest.mark.parametrize(
    "lost",
    [
        pl.lit(True),
        IS_MARGIN,
        ~IS_MARGIN & (pl.col("conc1") > 0.1),
        IS_MARGIN & (pl.col("conc1") > 0.1),
    ],
)
def test_a_block_that_lost_much_to_a_failed_plate_has_no_call(lost):
    row = block(part("P1", ~lost), failed(part("P2", lost)))

    assert (row["status"], row["reason"], row["failed_plates"]) == ("failed QC", "failed QC", "P2")
    assert row["call"] is row["bliss"] is row["css"] is row["window_score"] is None


def test_a_floor_in_the_readings_is_no_antagonism():
    strong = matrix(lambda a, b: independent(effect(a, 0.005, top=62), effect(b, 0.005, top=62)))
    wells = read_within(part("P1", table=strong), low=35)
    row = block(wells)
    cells = synergy_cells(dose_points(wells)).filter(inhibition_bound=">")

    assert block(wells.drop("bound"))["bliss_call"] == "antagonistic"
    assert row["bliss"] is row["bliss_call"] is None
    assert cells["bliss"].count() == cells["reason"].null_count() == 0
    assert "range" in row["reason"]


def test_calls_stand_that_hold_wherever_the_bounds_lie():
    killing = matrix(lambda a, b: 95 if a * b else effect(a + b, 1, top=30))
    slight = block(read_within(part("P1"), low=10))

    assert block(read_within(part("P1", table=killing), low=30))["call"] == "synergistic"
    assert (slight["bliss_call"], slight["bliss"]) == ("additive", pytest.approx(0, abs=2))


def test_no_call_rests_on_a_spoilt_single_agent_or_an_offset():
    def weak(a, b):
        return independent(effect(a, 3, top=40), effect(b, 3, top=40))

    spoilt = scored(with_value(matrix(weak), 0.04, 0, 95), call_by="bliss")
    offset = matrix(lambda a, b: 100 - 1.2 * (100 - weak(a, b)))

    assert (spoilt["bliss_call"], spoilt["call"]) == ("antagonistic", None)
    assert "distorts" in spoilt["reason"]
    assert scored(offset, call_by="bliss")["call"] is None
    assert scored(offset)["call"] != "synergistic"
    assert scored(offset, call_by="bliss", correct_baseline=True)["call"] == "additive"


def test_an_inactive_single_agent_has_no_ec50():
    agents = synergy_single_agents(points_of(matrix(lambda a, b: effect(a, 0.2) + 2 * (b > 0))))

    assert agents["ec50"].to_list() == pytest.approx([0.2, None])
    assert agents["reason"].is_null().to_list() == [True, False]
