"""Maps without labels, rows of units, and plain tables of images or cells."""

import pytest

from screen_platform import InputError, analyse
from screen_platform_tests.readers.files import read, save, save_workbook
from screen_platform_tests.simulated import CONTROLS, HITS, WELLS, Folder, map_text

NAMES = [[CONTROLS.get(w, f"drug {w}") for w in WELLS[at : at + 12]] for at in range(0, 96, 12)]
INNER = [row[1:11] for row in NAMES[1:7]]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("above", [[], [["Layout of Monday"], []]])
def test_a_whole_plate_needs_no_labels(tmp_path, suffix, above):
    folder = Folder(tmp_path / "pilot")
    (folder.path / "plate_maps/map.csv").unlink()
    save(folder.path / f"plate_maps/map.{suffix}", [*above, *NAMES])
    hits = analyse(folder.path)["hits"].filter(status="hit")
    assert dict(hits["treatment", "direction"].rows()) == HITS


def test_a_workbook_s_inner_wells_are_read_where_they_stand(tmp_path):
    sheets = {"Compound": INNER, "Dose (nM)": [[100 * n for n in range(1, 11)]] * 6}
    with_margin = {name: [[], *(["", *row] for row in rows)] for name, rows in sheets.items()}
    _, rows, problems = read(save_workbook(tmp_path / "map.xlsx", with_margin))
    assert rows.filter(well="C04")["treatment", "dose"].rows() == [("drug C04", "300.0")]
    assert "from B02 to G11" in problems[0].message


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_inner_wells_without_a_margin_could_be_anywhere(tmp_path, suffix):
    with pytest.raises(InputError, match="row letters"):
        read(save(tmp_path / f"map.{suffix}", INNER))


@pytest.mark.parametrize("units", [["", "", "nM", "min"], ["-", "name", "[nmol/L]", "(min)"]])
def test_a_row_of_units_is_used(tmp_path, units):
    folder = Folder(tmp_path / "pilot", plates=["P1"])
    rows = [[well, CONTROLS.get(well, f"drug {well}"), 250, 90] for well in WELLS]
    save(folder.path / "plate_maps/map.csv", [["Well", "Drug", "Conc", "Time"], units, *rows])
    wells = analyse(folder.path)["normalised_wells"].filter(well="B03")
    assert wells["dose", "dose_unit", "time_h"].rows() == [(0.25, "uM", 1.5)]


def test_a_row_of_units_may_not_contradict_the_header(tmp_path):
    rows = [["well", "drug", "dose (µM)"], ["", "", "nM"], ["B02", "Nutlin", 5]]
    with pytest.raises(InputError, match="in nM"):
        read(save(tmp_path / "map.csv", rows))


def test_rows_that_are_images_are_averaged_and_rows_that_are_cells_are_counted(tmp_path):
    header = ["plate", "well", "Field", "area"]
    images = [["P1", well, field, 10 * field] for well in WELLS for field in (1, 2)]
    cells = [row for n, row in enumerate(images) for _ in range(4 + n // 2 % 3)]
    for name, rows, expected in (("images", images, [15, 15]), ("cells", cells, [8, 10])):
        save(tmp_path / name / "raw/P1.csv", [header, *rows])
        found = analyse(tmp_path / name, settings={})["raw_plates"]
        assert found["value"].to_list()[:2] == expected


def test_cells_under_a_row_of_units(tmp_path):
    rows = [["B02", 1, "Nutlin", 250, 80 + cell] for cell in range(15)]
    header = [["well", "field", "drug", "dose", "area"], ["", "", "", "nM", "µm²"]]
    save(tmp_path / "raw/P1.csv", [*header, *rows])
    wells = analyse(tmp_path, settings={}).screen.frames["wells"]
    assert wells["value", "dose", "dose_unit"].rows() == [(15, 0.25, "uM")]


@pytest.mark.parametrize("typed", ["DMSO.", "ＤＭＳＯ"])  # noqa: RUF001
def test_a_control_is_known_however_it_was_typed(tmp_path, typed):
    folder = Folder(tmp_path / "pilot", plates=["P1"])
    folder.write("plate_maps/map.csv", map_text(A01=typed))
    assert analyse(folder.path)["plate_qc"]["n_negative"].to_list() == [8]


@pytest.mark.parametrize("end", ["Total,11,130", "```"])
def test_what_ends_a_table_of_responses_is_no_treatment(tmp_path, end):
    (tmp_path / "r.csv").write_text(f"drug,dose,viability\nNutlin,1,90\nNutlin,10,40\n{end}\n")
    rows = analyse(tmp_path, settings={"responses": "r.csv"}).screen.frames["response_rows"]
    assert rows["treatment"].to_list() == ["Nutlin"] * 2


def test_a_wavelength_after_each_row_of_a_grid_is_no_well(tmp_path):
    rows = [["", *range(1, 13)], *([letter, *[0.5] * 12, 405] for letter in "ABCDEFGH")]
    _, readings, problems = read(save(tmp_path / "P1.csv", rows))
    assert readings["value"].to_list() == [0.5] * 96
    assert not [problem for problem in problems if problem.severity == "error"]
