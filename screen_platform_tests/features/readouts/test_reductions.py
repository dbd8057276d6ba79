"""Kinetic reads, from raw files to hits and to the report."""

import random

import polars as pl
import pytest

import screen_platform
from screen_platform.commands.init.calculations import propose_calculations
from screen_platform.commands.init.proposed_settings import ProposedSettings
from screen_platform.features.readouts import report
from screen_platform.features.readouts.demo import PLANTED, simulate_enzyme
from screen_platform_tests.features.readouts.screens import (
    LAYOUT,
    RATE,
    activity,
    analysed,
    errors,
    hits,
    statuses,
    traces,
)
from screen_platform_tests.readers.files import save
from screen_platform_tests.readers.writers import LAYOUTS, simulate
from screen_platform_tests.report import pages
from screen_platform_tests.report.deliveries import deliver

TIME = pl.col("Time (s)")


def rates(screen):
    return screen["kinetic_wells"]["value"].to_numpy()


def on_a_clock(rows):
    whole = TIME.cast(pl.Int64)
    clock = pl.format("0:0{}:{}", whole // 60, (whole % 60).cast(pl.String).str.zfill(2))
    return rows.select("well", "rfu", Time=clock)


@pytest.mark.parametrize(
    "raw",
    [
        traces(delay=0.21),
        traces(delay=300).sort("well", maintain_order=True),
        traces().select("well", "rfu", (TIME / 60).alias("Time [min]")),
        traces().select("well", "rfu", seconds=TIME),
        traces().select("well", "rfu", time_h=(TIME / 3600).round(9)),
        on_a_clock(traces()),
        traces().pivot("well", index="Time (s)").insert_column(1, pl.lit(25.1).alias("Temp (C)")),
    ],
    ids=["in turn", "well by well", "minutes", "seconds", "hours", "clock", "wells across"],
)
def test_rates_are_per_second_however_time_is_written(tmp_path, raw):
    screen = analysed(tmp_path, {"P1": raw}, readouts=RATE)

    assert errors(screen) == []
    assert rates(screen) == pytest.approx(10 * activity(1))
    assert screen.screen.frames["wells"]["readout", "time_h"].unique().rows() == [("rate", None)]
    assert screen["raw_plates"].height == 9 * 96


def test_times_without_a_unit_are_not_guessed(tmp_path):
    files = {"P1": traces().rename({"Time (s)": "Time"})}

    assert "gives no unit" in errors(analysed(tmp_path, files, readouts=RATE))[0]
    told = analysed(tmp_path, files, readouts=RATE, constants={"time_unit": "s"})
    assert rates(told) == pytest.approx(10 * activity(1))


@pytest.mark.parametrize(
    "how",
    [
        {"kinetic": "slope", "window_s": 120},
        {"kinetic": "max_slope"},
        {"kinetic": "peak", "baseline_s": [0, 0]},
        {"kinetic": "area", "baseline_s": [0, 0]},
    ],
)
def test_an_inhibitor_of_a_falling_trace_is_a_hit_downwards(tmp_path, how):
    screen = analysed(tmp_path, {"P1": traces(rate=-10)}, readouts={"rate": {"of": "rfu"} | how})

    assert screen["hits"].filter("is_hit")["treatment", "direction"].rows() == [("B05", "down")]
    assert screen["plate_qc"]["verdict"].to_list() == ["pass"]
    assert rates(screen).max() < 0


def test_a_ratio_of_channels_read_in_turn_is_reduced_and_built_on(tmp_path):
    lamp = 1 + TIME / 100
    one = traces().select("well", TIME, readout=pl.lit("F340"), value=pl.col("rfu") * lamp)
    other = traces().select("well", TIME + 15, readout=pl.lit("F380"), value=lamp)
    readouts = {
        "fura": {"formula": "F340 / F380"},
        "rate": {"of": "fura", "kinetic": "slope", "window_s": [0, 120], "analyse": False},
        "per_minute": {"formula": "60 * rate"},
    }

    screen = analysed(tmp_path, {"P1": pl.concat([one, other])}, readouts=readouts)

    assert screen["normalised_wells"]["value"].to_numpy() == pytest.approx(600 * activity(1))


def test_two_runs_of_a_plate_never_merge_but_its_continuation_does(tmp_path):
    first, again = (rows.with_columns(plate=pl.lit("P1")) for rows in (traces(), traces(2)))
    files = {"a": first, "b": again.with_columns(TIME + 0.01)}

    assert statuses(analysed(tmp_path, files, readouts=RATE)) == {"P1": "waiting"}
    choice = {"decisions.csv": "plate,action,read\nP1,choose_read,b.csv\n"}
    assert rates(analysed(tmp_path, choice, readouts=RATE)) == pytest.approx(10 * activity(2))
    halves = {"a": first.filter(TIME < 70), "b": first.filter(TIME > 70)}
    continued = analysed(tmp_path / "halves", halves, readouts=RATE)
    assert set(continued["kinetic_wells"]["n_reads"]) == {5}


@pytest.mark.parametrize("delay", [0, 0.21])
def test_a_file_cut_in_a_late_read_is_rejected(tmp_path, delay):
    files = {"P1": traces(delay=delay), "P2": traces(2, delay=delay).head(700)}

    assert statuses(analysed(tmp_path, files, readouts=RATE)) == {
        "P1": "analysed",
        "P2": "rejected",
    }


def test_a_window_without_reads_says_where_they_are(tmp_path):
    readouts = {"rate": RATE["rate"] | {"window_s": [0, 4]}}

    screen = analysed(tmp_path, {"P1": traces()}, readouts=readouts)

    assert any("from 0 to 240 s" in problem.message for problem in screen.problems)
    assert screen["normalised_wells"]["value"].count() == 0


def test_the_demo_finds_its_inhibitors_and_draws_every_trace(tmp_path, browser, monkeypatch):
    simulate_enzyme(tmp_path / "demo")
    inhibitors = {name for name, (left, _) in PLANTED.items() if left < 1}
    assert hits(screen_platform.analyse(tmp_path / "demo")) == inhibitors
    monkeypatch.setattr(report, "MOST_POINTS", 5000)
    first_reads = pl.read_csv(tmp_path / "demo/raw/ENZ-1.csv")["C05"].gather_every(2)

    with pages.opened(browser, deliver(tmp_path / "demo"), tmp_path) as page:
        section = pages.drawn(page, "traces")
        section.locator("[data-well=C05]").hover()

        assert section.locator("[data-wall] path").count() == 384
        assert "Only 1 of 2 plates" in section.inner_text()
        [own] = [trace for trace in pages.traces(section, "trace") if trace["name"] == "C05"]
        assert own["y"] == pytest.approx(first_reads.to_list(), abs=110)
        [window] = section.locator("[data-plot]").evaluate("node => node.layout.shapes")
        assert (window["x0"], window["x1"]) == (0, 160)

        for key in ("ArrowDown", "ArrowLeft"):
            section.get_by_role("application").press(key)
        assert section.locator(".trace-reading strong").text_content() == "D04"


def test_a_listed_trace_is_no_time_course_but_its_baseline_is_analysed(tmp_path):
    readouts = {
        "f": "rfu",
        "f0": {"of": "f", "kinetic": "mean", "window_s": [0, 0]},
        "relative": {"formula": "f / f0"},
        "top": {"of": "relative", "kinetic": "peak"},
    }

    wells = analysed(tmp_path, {"P1": traces()}, readouts=readouts)["normalised_wells"]

    assert set(wells["readout"]) == {"f0", "top"}
    assert wells.filter(readout="top")["value"].to_numpy() == pytest.approx(1 + activity(1) / 6)


@pytest.mark.parametrize("name", [name for name, layout in LAYOUTS.items() if layout.times[-1]])
def test_each_instruments_kinetic_export_gives_its_rates(tmp_path, name):
    run = simulate(random.Random(1), 96, ["P1"], [450], [0, 1, 2, 3])
    for key in run.values:
        run.values[key] = str(1000 + 60 * key[2] * (12 * key[3] + key[4]))
    save(tmp_path / "raw/P1.txt", list(LAYOUTS[name].write(run)), separator="\t")

    screen = analysed(tmp_path, {}, readouts={"rate": {"of": "signal", "kinetic": "slope"}})

    assert errors(screen) == []
    assert rates(screen) == pytest.approx(range(96), rel=1e-5)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (traces(), {"slope": {"of": "rfu", "kinetic": "slope", "window_s": [0, 120]}}),
        (
            traces().with_columns(rfu=pl.when(TIME == 150).then(5000).otherwise(900)),
            {"peak": {"of": "rfu", "kinetic": "peak", "baseline_s": [0, 60]}},
        ),
        (traces().with_columns(TIME * 240), None),
    ],
    ids=["progress curve", "flux", "growth"],
)
def test_a_reduction_is_proposed_for_kinetic_reads_only(tmp_path, raw, expected):
    proposed = ProposedSettings(tmp_path, tmp_path)

    propose_calculations(proposed, analysed(tmp_path, {"P1": raw}).screen.frames["readings"])

    assert proposed.keys.get("readouts") == expected


@pytest.mark.parametrize(("of_negatives", "expected"), [(0, ["C03"]), (900, [])])
def test_a_well_without_the_stir_of_its_addition_is_named(tmp_path, of_negatives, expected):
    """Where the negatives respond, a flat well is an antagonist."""
    name = pl.col("well")
    response = pl.when(name.str.ends_with("01")).then(of_negatives).otherwise(900)
    rise = (60 * (TIME == 6) + response * (TIME > 10)) * (name != "C03")
    reads = LAYOUT["well"].to_frame().join(pl.DataFrame({"Time (s)": range(30)}), how="cross")
    readouts = {"peak": {"of": "rfu", "kinetic": "peak", "baseline_s": 4}}

    screen = analysed(
        tmp_path, {"P1": reads.with_columns(rfu=800 + TIME % 3 + rise)}, readouts=readouts
    )

    assert screen["kinetic_wells"].filter("is_still")["well"].to_list() == expected
