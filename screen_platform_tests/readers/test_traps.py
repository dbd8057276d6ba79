"""Exports that can be misread and still look right."""

import random
import re
from datetime import datetime, timedelta

import pytest

from screen_platform import analyse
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


def write_multiskan(path, grid):
    return save(path, [["Results of Photometric"], ["Plate: P1 - Wavelength: 450"], *grid], "\t")


@pytest.mark.parametrize(("n_rows", "width"), [(6, 10), (3, 12), (8, 6)])
def test_part_of_a_multiskan_plate_is_refused(tmp_path, n_rows, width):
    path = write_multiskan(tmp_path / "a.txt", [["0.51"] * width] * n_rows)

    with pytest.raises(InputError, match="nothing says which wells were read"):
        read(path)


def test_part_of_a_multiskan_plate_is_read_as_its_refusal_says(tmp_path):
    grid = [[f"{row}.{column:02}" for column in range(2, 12)] for row in range(2, 8)]
    write_multiskan(tmp_path / "a.txt", grid)
    (tmp_path / "screen.yaml").write_text(
        "raw: {path: a.txt, format: {shape: grid, wells: B02:G11}}"
    )

    rows = analyse(tmp_path)["normalised_wells"]

    values = dict(rows["well", "value"].rows())
    assert (len(values), values["B02"], values["G11"]) == (60, 2.02, 7.11)


def bare_envision(cells):
    rows = list(plate_readers.envision(small_run([None], channels=[450]), has_labels=False))
    return [*rows[:4], *[cells] * 8, *rows[8:]]


@pytest.mark.parametrize("width", [6, 10, 11])
def test_a_narrow_envision_grid_without_labels_is_refused(tmp_path, width):
    with pytest.raises(InputError, match="nothing says which wells were read"):
        read(save(tmp_path / "a.csv", bare_envision([*["15"] * width, ""])))


@pytest.mark.parametrize(("before", "after"), [(0, 3), (1, 2), (1, 0)])
def test_an_envision_grid_that_keeps_its_unread_columns_is_placed(tmp_path, before, after):
    path = save(tmp_path / "a.csv", bare_envision([*[""] * before, *["15"] * 10, *[""] * after]))

    wells = read(path)[1].drop_nulls("value")["well"]

    assert (wells.min(), wells.max()) == (f"A{1 + before:02}", f"H{10 + before}")


@pytest.mark.parametrize(
    "header", [[], [["Software Version", "3.11"], ["Plate Number", "Plate 1"]]]
)
def test_a_gen5_layout_of_doses_is_no_reading(tmp_path, header):
    layout = [["Layout"], [], ["", "", *range(1, 13)]]
    layout += [["", row, *(2**n for n in range(12)), "Conc/Dil"] for row in "ABCDEFGH"]

    with pytest.raises(InputError, match="Gen5's layout"):
        read(save(tmp_path / "a.xlsx", [*header, [], *layout]))
