"""MetaXpress's layouts, simulated."""

import pytest

from screen_platform import analyse
from screen_platform_tests.readers.files import read, save

WELLS = ["B02", "B03", "C02", "C03"]
HEADER = ["Plate ID", "Well Name", "Site ID", "MEASUREMENT SET ID", "Total Cells"]


def about(barcode="N/A", name="Monday", number=41):
    return [
        ["Barcode", barcode],
        ["Plate Name", name],
        ["Plate ID", number],
        ["Acquisition User", "x"],
    ]


def log(rows, header=HEADER):
    above = ["ATF", "Barcode [Plate Info]=N/A", "Plate Name [Plate Info]=Monday"]
    return [*([line] for line in above), header, *rows]


def values_in(path, well="B03", **options):
    _, rows, _ = read(path, **options)
    return {(p, r): v for p, r, v in rows.filter(well=well)["plate", "readout", "value"].rows()}


def test_measurements_head_the_columns_and_a_plate_without_a_barcode_has_its_name(tmp_path):
    rows = [["", "Nuclei", "Area"], *([well, 10 + n, 0.5 + n] for n, well in enumerate(WELLS))]
    path = save(tmp_path / "a.xlsx", [*about(), *rows, *about(name="Friday", number=42), *rows])
    assert values_in(path) == {
        (plate, readout): value
        for plate in ("Monday", "Friday")
        for readout, value in (("Nuclei", 11), ("Area", 1.5))
    }


@pytest.mark.parametrize(
    ("measurements", "readouts"),
    [
        (["Nuclei", "Area"], ["Nuclei", "Area"]),
        (["Area"], ["Area, time point 1", "Area, time point 2"]),
    ],
)
def test_numbered_columns_are_called_by_the_lines_above(tmp_path, measurements, readouts):
    rows = [["Measurement", *measurements], ["", 1, 2], *([well, 7, 9] for well in WELLS)]
    found = values_in(save(tmp_path / "a.xlsx", [*about("BC7"), *rows]))
    assert found == {("BC7", readouts[0]): 7, ("BC7", readouts[1]): 9}


def test_sites_are_averaged_and_neither_sets_nor_plates_are(tmp_path):
    runs = [(41, 900, 10), (41, 1000, 100), (42, 901, 50)]
    rows = [[p, well, site, s, n + site] for p, s, n in runs for well in WELLS for site in (1, 3)]
    path = save(tmp_path / "a.txt", log(rows), "\t")
    assert values_in(path, by_well=True) == {("41", "Total Cells"): 102, ("42", "Total Cells"): 52}
    assert ("41", "Total Cells, measurement set 900") in values_in(path)
    assert any("measurement set 900" in problem.message for problem in read(path)[2])


@pytest.mark.parametrize("sets", [[7], [7, 8]])
def test_cells_are_counted_once_or_not_at_all(tmp_path, sets):
    header = [*HEADER[:4], "Cell ID", "Cell: Area"]
    rows = [
        [41, well, site, one, cell, 80 + cell]
        for one in sets
        for n, well in enumerate(WELLS)
        for site in (1, 2)
        for cell in range(20 - n)
    ]
    save(tmp_path / "raw/a.txt", log(rows, header), "\t")
    analysis = analyse(tmp_path, settings={"imaging": {}})
    if len(sets) == 1:
        assert analysis["raw_plates"]["value"].to_list()[:3] == [40, 38, 36]
    else:
        assert analysis["plate_status"]["status"].to_list() == ["rejected"]
        assert "several measurement sets" in analysis.problems[0].message
