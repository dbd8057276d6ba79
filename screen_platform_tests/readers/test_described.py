"""Exports of an unknown instrument, read as screen.yaml describes them."""

import pytest
import yaml

from screen_platform import analyse
from screen_platform.common.problems import InputError
from screen_platform.screen.files.paths import InputFile
from screen_platform.settings import Source
from screen_platform_tests.readers.files import read, save
from screen_platform_tests.readers.test_traps import assert_in_place
from screen_platform_tests.readers.writers.runs import small_run

RUN = small_run([0, 30])


def grids(run):
    yield ["ACME", "Barcode", "P1"]
    for channel in run.channels:
        for minute in run.minutes:
            yield from [[f"Channel: {channel}", f"Elapsed = {minute}"], ["", *run.numbers]]
            yield from ([n, *row] for n, row in enumerate(run.grid("P1", channel, minute), 1))


def listed(run):
    yield from [["ACME"], ["Tray", "Pos", "Clock [min]", *run.channels]]
    for minute in run.minutes:
        for _, well, cells in run.by_well("P1", minute):
            yield ["P1", f"{well[0]}-{well[1:]}", minute, *cells]
    yield ["Done"]


def by_columns(run):
    yield ["Barcode: P1"]
    for channel in run.channels:
        yield from [[f"Channel {channel}"], run.minutes]
        for place in sorted(run.places, key=lambda place: place[::-1]):
            yield [run.cell("P1", channel, minute, place) for minute in run.minutes]


def across(run):
    yield ["Barcode: P1"]
    for channel in run.channels:
        yield from [[f"Channel {channel}"], ["t", *run.wells]]
        yield from ([minute, *run.line("P1", channel, minute)] for minute in run.minutes)


LABELS = {"plate": "Barcode", "readout": "Channel", "time_unit": "min"}
GRID = LABELS | {"shape": "grid", "after": "Channel", "skip": 1, "wells": "A1:D6"}
DESCRIBED = {
    grids: GRID | {"first_column": 2, "time": "Elapsed"},
    listed: {"shape": "list", "well": "Pos", "plate": "Tray", "time": "Clock [min]"},
    by_columns: LABELS
    | {"shape": "list", "after": "Channel", "skip": 1, "wells": "A1:D6", "order": "columns"},
    across: LABELS | {"shape": "across"},
}


def read_as_described(path, described):
    source = Source(path=str(path), format=described)
    return read(path, inputs=[InputFile("raw", path, path.name, source)])


@pytest.mark.parametrize("write", DESCRIBED)
@pytest.mark.parametrize(("name", "separator"), [("a.csv", None), ("a.xlsx", None), ("a.txt", "|")])
def test_described_layouts_come_back(tmp_path, write, name, separator):
    path = save(tmp_path / name, list(write(RUN)), separator or ",")

    _, rows, problems = read_as_described(path, DESCRIBED[write] | {"separator": separator})

    assert (problems, set(rows["plate"])) == ([], {"P1"})
    assert rows["readout"].to_list() == [str(int(value)) for value in rows["value"]]
    assert_in_place(rows, RUN)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, "here are 4 lines of 7 cells"),
        ({"first_column": 2, "skip": 0}, "here are 5 lines"),
        ({"after": "Chanel"}, "no values in the shape grid after a line with Chanel"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read_as_described(save(tmp_path / "a.csv", list(grids(RUN))), GRID | change)


@pytest.mark.parametrize("write", [by_columns, grids])
def test_an_unknown_file_is_told_how_to_be_described(tmp_path, write):
    with pytest.raises(InputError, match=r"format: in screen\.yaml"):
        read(save(tmp_path / "a.csv", list(write(RUN))))


def test_a_screen_runs_on_a_described_export(tmp_path):
    run = small_run([None], size=96, channels=[450])
    save(tmp_path / "raw/P1.txt", run.grid("P1", 450), " ")
    described = {"shape": "grid", "wells": "A01:H12", "separator": "spaces"}
    (tmp_path / "screen.yaml").write_text(yaml.dump({"raw": {"path": "raw", "format": described}}))

    wells = analyse(tmp_path)["raw_plates"]

    assert wells.filter(well="C05")["value"].to_list() == [450.00000305]
