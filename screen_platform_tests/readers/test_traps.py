"""Exports that can be misread and still look right."""

import random
import re
from datetime import datetime, timedelta

import pytest

from screen_platform.common.problems import InputError
from screen_platform.common.wells import well_name
from screen_platform_tests.public_data import public_data
from screen_platform_tests.readers.files import read, save, save_workbook
from screen_platform_tests.readers.writers import further_readers, plate_readers
from screen_platform_tests.readers.writers.runs import simulate, small_run


def assert_in_place(rows, run):
    """Every value stands under the well and the time that its digits spell out."""
    assert rows.height == len(run.values)
    for row in rows.to_dicts():
        digits = f"{row['value']:.8f}"[4:]
        minute = round(60 * (row.get("time_h") or 0))
        assert (row["well"], minute) == (
            well_name(int(digits[4:6]), int(digits[6:])),
            int(digits[:4]),
        )


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("layout", ["kinetic", "across", "down"])
def test_a_comma_in_a_gen5_readout_shifts_no_well(tmp_path, layout, suffix):
    run = small_run([0, 10, 20] if layout == "kinetic" else [None])
    lines = [line.split(",") for line in further_readers.gen5_unquoted(run, layout)]

    found, rows, problems = read(save(tmp_path / f"a{suffix}", lines))

    assert (found, problems, set(rows["readout"])) == ("Gen5", [], {"GFP:485,450", "GFP:485,620"})
    assert_in_place(rows, run)


def as_date(minute):
    return str(datetime(1899, 12, 31) + timedelta(minutes=minute)).removesuffix(" 00:00:00")


@pytest.mark.parametrize(
    "spelled",
    [
        as_date,
        lambda minute: str(timedelta(minutes=minute)),
        lambda minute: plate_readers.clock(minute % 1440),
        lambda minute: f"{minute / 1440:.12f}",
        lambda minute: plate_readers.clock(minute) if minute not in (0, 1440) else "",
    ],
)
def test_a_gen5_time_course_goes_on_after_a_day_or_a_blank_time(tmp_path, spelled):
    run = small_run(range(0, 3600, 360), channels=[450])
    times = {plate_readers.clock(minute): spelled(minute) for minute in run.minutes}
    rows = [
        [times[row[0]], *row[1:]] if len(row) > 9 and row[0] in times else row
        for row in plate_readers.gen5(run, "kinetic")
    ]

    assert_in_place(read(save(tmp_path / "a.txt", rows, "\t"))[1], run)


def test_gen5_grids_of_reads_never_taken_are_no_second_time_0(tmp_path):
    run = small_run([0, 30], channels=[450])
    rows = [["Procedure Details"], ["Plate Type", "24 WELL PLATE"]]
    for number, minute in enumerate([0, 30, None], 1):
        rows += [
            [],
            [f"450 - Time {number} ({plate_readers.clock(minute or 0)})"],
            ["", *run.numbers],
        ]
        grid = run.labelled("P1", 450, minute)[1:]
        rows += [[cell or "?????" for cell in row] for row in grid]

    assert_in_place(read(save(tmp_path / "a.txt", rows, "\t"))[1], run)


def test_padded_rows_with_decimal_commas_keep_their_tabs(tmp_path):
    run = small_run([None])
    rows = [
        [*(cell.replace(".", ",") for cell in row), *[""] * (number % 4)]
        for number, row in enumerate(further_readers.multiskan(run))
    ]

    assert_in_place(read(save(tmp_path / "a.txt", rows, "\t"))[1], run)


def test_magellan_with_its_times_above_is_not_its_map(tmp_path):
    run = small_run([0, 15, 30], channels=[450])
    names = [["", *run.numbers], ["A", *["DMSO"] * 6]]
    sheets = {"Data": list(further_readers.magellan_cycles(run)), "Map": names}

    found, rows, problems = read(save_workbook(tmp_path / "a.xlsx", sheets))

    assert (found, problems) == ("Tecan Magellan", [])
    assert_in_place(rows, run)


def test_skanit_on_two_sheets_is_one_plate(tmp_path):
    run = small_run([0, 15, 30], plate="Plate 1")
    sheets = {name: list(further_readers.skanit(run, name)) for name in ("across", "list")}

    _, rows, problems = read(save_workbook(tmp_path / "a.xlsx", sheets))

    assert (set(rows["plate"]), problems) == ({"a"}, [])
    assert_in_place(rows, run)


def test_a_skanit_list_needs_no_title(tmp_path):
    run = small_run([0, 15, 30])

    found, rows, _ = read(save(tmp_path / "a.txt", list(further_readers.skanit(run, "list"))[5:-2]))

    assert (found, set(rows["readout"])) == ("SkanIt", {"Abs 450 nm", "Abs 620 nm"})
    assert_in_place(rows, run)


def test_firefly_and_renilla_are_two_readouts(tmp_path):
    run = small_run([None])
    sheets = {
        name: [
            [re.sub(r"Absorbance.*", "Luminescence", cell) for cell in row]
            for row in further_readers.glomax(run, name)
            if "Measurement Filter:" not in row
        ]
        for name in ("grid", "by well")
    }

    for number, chosen in enumerate([sheets, {"by well": sheets["by well"]}]):
        _, rows, problems = read(save_workbook(tmp_path / f"{number}.xlsx", chosen))

        assert problems == []
        assert rows.filter(well="B03")["readout", "value"].rows() == [
            ("Luminescence", 450.00000203),
            ("Luminescence (read 2)", 620.00000203),
        ]


def test_glomax_results_pasted_into_one_workbook_are_plates(tmp_path):
    runs = {name: simulate(random.Random(name), 24, [""], [450], [None]) for name in ("P1", "P2")}
    sheets = {name: list(further_readers.glomax(run)) for name, run in runs.items()}

    _, rows, problems = read(save_workbook(tmp_path / "a.xlsx", sheets))

    assert (problems, rows["plate"].value_counts().sort("plate").rows()) == (
        [],
        [("P1", 24), ("P2", 24)],
    )


def test_a_thousands_separator_in_a_time_is_no_decimal_mark(tmp_path):
    run = small_run([0, 90, 180])
    spelled = {"5400": "5,400", "10800": "10,800"}
    rows = [[spelled.get(cell, cell) for cell in row] for row in further_readers.bmg_modes(run)]

    assert_in_place(read(save(tmp_path / "a.txt", rows, "\t"))[1], run)


def test_two_softmax_reads_of_one_name_stay_apart(tmp_path):
    block = list(plate_readers.softmax(small_run([None], channels=[450])))[4:]
    rows = [["##BLOCKS= 4"], *block, *block, ["Original Filename: simulated"]]

    _, found, [problem] = read(save(tmp_path / "a.txt", rows, "\t"))

    assert found["readout"].value_counts(sort=True)["count"].to_list() == [24, 24]
    assert problem.severity == "warning"


def test_a_bmg_grid_of_some_wells_is_not_placed_by_guess(tmp_path):
    rows = [["Testname: x"], ["Chromatic: 1"], *[[5.5] * 10] * 6, [], ["End"]]

    with pytest.raises(InputError, match="no whole plate"):
        read(save(tmp_path / "a.csv", rows))


def test_further_public_files_have_their_spot_values():
    folder = public_data("instruments") / "further"
    spots = [line.split(",") for line in (folder / "expected.csv").read_text().splitlines()[1:]]
    files = {file: read(folder / file)[1] for file in {spot[0] for spot in spots}}

    for file, well, first, fewest in spots:
        series = files[file].filter(well=well).partition_by("readout")
        assert any(s["value"][0] == float(first) and len(s) >= int(fewest) for s in series), file
