"""`init` on simulated folders of the kinds that people bring."""

import numpy as np
import pytest
import yaml

from screen_platform import InputError, analyse
from screen_platform.commands.init import init_screen
from screen_platform_tests.readers.files import save
from screen_platform_tests.simulated import CONTROLS, HITS, WELLS, plate_text

NAMES = {well: CONTROLS.get(well, f"drug {well}") for well in WELLS}
MAP = [["Well", "Cpd ID"], *NAMES.items()]


def readings(plate):
    return [line.split(",") for line in plate_text(plate).splitlines()[1:]]


@pytest.fixture
def started(tmp_path):
    def start(files):
        for name, rows in files.items():
            save(tmp_path / "exports" / name, rows, "\t" if name.endswith(".txt") else ",")
        assert init_screen(tmp_path / "new", tmp_path / "exports") == 0
        return analyse(tmp_path / "new")

    return start


def hits_of(analysis):
    return dict(analysis["hits"].filter(status="hit")["treatment", "direction"].rows())


def test_it_ends_with_what_it_understood_and_takes_no_index_of_images_for_a_plate(started, capsys):
    index = [["Row", "Column", "Field", "Channel ID", "Channel Name", "URL", "PositionX [m]"]]
    index += [[1 + n // 12, 1 + n % 12, 1, 1, "DAPI", f"{n}.tiff", n / 7] for n in range(96)]
    analysis = started(
        {"P1.csv": [["well", "signal"], *readings("P1")], "map.csv": MAP, "indexfile.txt": index}
    )
    assert (analysis["plate_status"]["plate"].to_list(), hits_of(analysis)) == (["P1"], HITS)
    said = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {
        "1 plate (96 wells): P1.",
        "1 readout: signal.",
        "Negative: DMSO, in 8 wells a plate.",
        "Positive: Stauro, in 4 wells a plate.",
        "D N o o o o o o o o o o o",
        "E N o o o o o o o o o o P",
    } <= set(said)
    assert any(line.startswith("Assay of signal: viability") for line in said)


@pytest.mark.parametrize(
    ("raw_keys", "map_keys"),
    [
        (["PlateName", "Plate"], ["PlateName"]),
        (["PlateName"], ["Plate", "PlateName"]),
        (["PlateName", "Plate"], ["Plate"]),
        (["Plate", "PlateName"], []),
    ],
)
def test_plates_go_by_their_names_and_find_their_maps(started, raw_keys, map_keys):
    plates = [{"PlateName": f"BC0{n}", "Plate": 1 + n // 2} for n in range(4)]
    raw = [[*map(p.get, raw_keys), *row] for p in plates for row in readings(p["PlateName"])]
    layouts = dict.fromkeys(tuple(map(plate.get, map_keys)) for plate in plates)
    analysis = started(
        {
            "results.csv": [[*raw_keys, "Well", "Signal"], *raw],
            "map.csv": [[*map_keys, *MAP[0]], *([*at, *row] for at in layouts for row in MAP[1:])],
        }
    )
    statuses = analysis["plate_status"]["plate", "status"].rows()
    assert statuses == [(f"BC0{n}", "analysed") for n in range(4)]
    assert (analysis["raw_plates"]["readout"].n_unique(), hits_of(analysis)) == (1, HITS)


@pytest.mark.parametrize("numbered", [["ImageNumber"], []])
def test_a_table_of_images_is_one_plate(started, numbered):
    header = ["Metadata_Plate", "Metadata_Well", "Metadata_Site", "Count_Nuclei", *numbered]
    rows = [["P1", well, site, count] for well, count in readings("P1") for site in (1, 2)]
    rows = [[*row, n][: len(header)] for n, row in enumerate(rows, 1)]
    analysis = started({"Image.csv": [header, *rows], "map.csv": MAP})
    assert (analysis["plate_status"]["plate"].to_list(), hits_of(analysis)) == (["P1"], HITS)


def test_cells_are_counted_under_the_usual_headers_of_their_table(started):
    rows = [
        [well, NAMES[well], 100 + cell]
        for well, count in readings("P1")
        for cell in range(int(count) // 25)
    ]
    assert hits_of(started({"P1.csv": [["well", "Cpd ID", "area"], *rows]})) == HITS


def test_numbered_wells_whose_controls_another_column_marks(started):
    marks = {"DMSO": "NC-1", "Stauro": "PC-1"}
    rows = [
        [n, marks.get(NAMES[well], "L1"), "" if well in CONTROLS else NAMES[well], count]
        for n, (well, count) in enumerate(readings("P1"), 1)
    ]
    analysis = started({"P1.csv": [["Position", "Tag", "Drug", "Signal"], *rows]})
    assert hits_of(analysis) == HITS
    assert analysis["plate_qc"]["n_negative", "n_positive"].rows() == [(8, 4)]


def test_a_manifest_gives_each_plate_its_map_and_cell_line(started):
    files = {f"{p}.csv": [["well", "signal"], *readings(p)] for p in ("P1", "P2")}
    manifest = [["Barcode", "Template", "Cells"], ["P1", "a.csv", "HeLa"], ["P2", "b.csv", "A549"]]
    other = [[well, name.replace("drug", "other")] for well, name in MAP]
    analysis = started(files | {"a.csv": MAP, "b.csv": other, "manifest.csv": manifest})
    found = analysis["normalised_wells"].filter(well="B03")["cell_line", "treatment"].rows()
    assert found == [("HeLa", "drug B03"), ("A549", "other B03")]


def test_two_channels_of_a_known_assay_give_their_ratio(started):
    rows = [[well, 500, count] for well, count in readings("P1")]
    analysis = started({"P1.csv": [["well", "Em 620", "Em 665"], *rows], "map.csv": MAP})
    wells = analysis["normalised_wells"]
    assert wells["readout", "value"].row(0) == ("ratio", 10_000 * int(rows[0][2]) / 500)


def test_a_column_that_explains_the_responses_keeps_them_apart(started):
    rows = [
        ["Nutlin", dose, "uM", serum, 100 / (1 + dose / ic50) + error]
        for serum, ic50 in (("low", 0.05), ("high", 3))
        for dose in 10 / 3.0 ** np.arange(9)
        for error in (-1, 0, 1)
    ]
    analysis = started({"a.csv": [["Drug", "Conc", "Unit", "Serum", "% Viability"], *rows]})
    ic50s = analysis["dose_response_metrics"]["ic50"].sort().to_list()
    assert ic50s == pytest.approx([0.05, 3], rel=0.02)


def test_a_matrix_and_its_sample_sheet(started, tmp_path):
    values = np.random.default_rng(1).normal(10, 1, (8, 12)).round(3)
    matrix = [["id", *(f"p{n}" for n in range(12))], *([f"s{n}", *v] for n, v in enumerate(values))]
    samples = [["id", "Group"], *([f"s{n}", "control" if n < 4 else "ill"] for n in range(8))]
    started({"proteins.csv": matrix, "samples.csv": samples})
    keys = yaml.safe_load((tmp_path / "new/screen.yaml").read_text())
    assert keys["differential"] == {"group": "Group", "reference": "control"}
    assert keys["matrix"]["samples"].endswith("samples.csv")


@pytest.mark.parametrize(("mapped_as", "code"), [("P01", 0), ("Monday", 0), ("P2", 1)])
def test_a_lone_plate_takes_the_lone_map_unless_that_is_another_plate_s(tmp_path, mapped_as, code):
    save(tmp_path / "exports/P1.csv", [["well", "signal"], *readings("P1")])
    save(tmp_path / "exports/map.csv", [["Plate", *MAP[0]], *([mapped_as, *r] for r in MAP[1:])])
    assert init_screen(tmp_path / "new", tmp_path / "exports") == code


DOSES = [0.01, 0.03, 0.1, 0.3, 1, 3, 10]


def left_at(dose):
    return 1 / (1 + dose / 0.3)


def test_a_column_for_each_replicate_of_fractions_is_read_as_rows(started):
    header = ["drug", "dose", "viability1", "viability2", "viability3"]
    rows = [["X", d, 1.01 * left_at(d), 0.99 * left_at(d), ""] for d in DOSES]

    points = started({"a.csv": [header, *rows]})["dose_points"]

    assert sorted(points["replicate"]) == ["1"] * 7 + ["2"] * 7
    assert points.filter(dose=0.3)["relative_count"].sort().to_list() == pytest.approx(
        [0.495, 0.505]
    )


@pytest.mark.parametrize(
    "columns", [["viability_24", "viability_48"], ["viability1", "viability2"]]
)
def test_columns_of_times_or_of_two_drugs_are_no_replicates(started, columns):
    header = ["drug1", "dose1", "drug2", "dose2", *columns]

    with pytest.raises(InputError, match="no file here holds readings"):
        started({"a.csv": [header, *(["X", d, "Y", d, 50, 60] for d in DOSES)]})


def test_the_only_readings_beside_doses_are_the_response(started):
    rows = [["X", dose, 700 * left_at(dose)] for dose in DOSES]

    curves = started({"a.csv": [["Compound", "Conc", "pERK"], *rows]})["dose_response_metrics"]

    assert curves["ec50"].to_list() == pytest.approx([0.3], rel=0.01)


def test_of_several_readings_beside_doses_none_is_chosen(started):
    rows = [["X", dose, 700 * left_at(dose), 5 + dose] for dose in DOSES]

    with pytest.raises(InputError) as refusal:
        started({"a.csv": [["Compound", "Conc", "pERK", "ERK"], *rows]})

    assert "among ERK, pERK" in refusal.value.problems[1].message


def test_earlier_results_are_no_plate_list(started):
    results = [["plate", "estimate"], *(["P1", n / 7] for n in range(9))]
    files = {"P1.csv": [["well", "signal"], *readings("P1")], "map.csv": MAP, "fits.csv": results}

    assert hits_of(started(files)) == HITS


def test_counts_get_the_controls_that_their_tags_name(started):
    header = ["agent", "concentration", "cell_count", "ctrl_tag", "time0_tag"]
    rows = [[drug, d, 200, tag, "t"] for drug, tag in ("Xa", "Yb") for d in DOSES]
    controls = [*(["a", "t", n] for n in (9, 399, 401, 9000)), ["b", "t", 200]]

    points = started(
        {
            "treated.csv": [header, *rows],
            "controls.csv": [["ctrl_tag", "time0_tag", "cell_count"], *controls],
            "start.csv": [["time0_tag", "cell_count"], ["t", 100]],
        }
    )["dose_points"]

    # X doubles once where its control doubles twice.
    assert dict(points["treatment", "gr"].rows()) == pytest.approx({"X": 2**0.5 - 1, "Y": 1})


@pytest.mark.parametrize(
    ("protocol", "readouts"),
    [
        ("Dual-Glo", {"ratio"}),
        ("Nano-Glo Dual Luciferase", {"Luminescence", "Luminescence (read 2)"}),
    ],
)
def test_only_a_firefly_and_renilla_protocol_names_the_two_reads(started, protocol, readouts):
    rows = [[f"Protocol: {protocol}"], ["Result: 1"]]
    for level in (6000, 2000):
        rows += [[], ["Luminescence"], ["", "Reading:", "", "1", "", *range(1, 13)]]
        rows += [["", "", "", "", row, *range(level, level + 12)] for row in "ABCDEFGH"]

    wells = started({"P1.csv": rows, "map.csv": MAP})["normalised_wells"]

    assert set(wells["readout"]) == readouts
    assert wells.filter(well="A01")["value"].max() == (3 if "ratio" in readouts else 6000)


def test_a_ratio_without_a_positive_control_is_no_viability(started):
    rows = [[well, value, 1000] for well, value in readings("P1")]
    layout = [row for row in MAP if row[1] != "Stauro"]
    layout += [[well, f"drug {well}"] for well, name in MAP if name == "Stauro"]

    analysis = started({"P1.csv": [["well", "firefly", "renilla"], *rows], "map.csv": layout})

    assert analysis["readout_assays"]["assay", "has_bins"].rows() == [("measurement", False)]


def test_a_control_construct_that_is_given_drugs_is_no_vehicle(started):
    layout = [
        [well, "control" if well[0] < "C" else "mutant", f"drug {int(well[1:]) % 3}"]
        for well in WELLS
    ]
    files = {
        "P1.csv": [["well", "signal"], *readings("P1")],
        "map.csv": [["well", "construct", "drug"], *layout],
    }

    assert set(started(files)["normalised_wells"]["treatment"]) == {"drug 0", "drug 1", "drug 2"}
