"""Screens that start from a dispenser's report, a cellHTS2 project, or a format of one's own."""

import json
import os
import re
import subprocess

import pytest

from screen_platform import analyse
from screen_platform.commands.init import init_screen
from screen_platform_tests.public_data import public_data
from screen_platform_tests.readers.files import save
from screen_platform_tests.reference_pages import DOCS
from screen_platform_tests.simulated import CONTROLS, PROGRAM, WELLS, Folder, plate_text

ECHO_HEADER = ["Source Plate Name", "Source Well", "Destination Plate Name", "Destination Well"]
ECHO_HEADER += ["Transfer Volume", "Actual Volume", "Transfer Status"]


def test_echo_volumes_become_doses_and_a_failed_transfer_a_mask(tmp_path):
    folder = Folder(tmp_path / "pilot", plates=["P1"])
    controls = "".join(f"{well},{name}\n" for well, name in CONTROLS.items())
    folder.write("plate_maps/map.csv", f"well,treatment\n{controls}")
    folder.write("stocks.csv", "plate,well,treatment,concentration\nS,A1,Nutlin,10 mM\n")
    folder.configure(dispensing={"assay_volume_ul": 50, "stocks": "stocks.csv"})
    report = [
        ["Run ID", 1],
        ["[EXCEPTIONS]"],
        ECHO_HEADER,
        ["S", "A1", "P1", "B4", 25, 0, "Well is empty"],
        ["[DETAILS]"],
        ECHO_HEADER,
        *[["S", "A1", "P1", "B3", 25, 25, ""]] * 2,
        [],
        ["Instrument Name", "Echo"],
    ]
    save(folder.path / "plate_maps/run.csv", report)
    wells = analyse(folder.path)["normalised_wells"].filter(treatment="Nutlin")
    assert wells["well", "dose", "dose_unit", "is_masked"].rows() == [
        ("B03", 10, "uM", False),
        ("B04", 5, "uM", True),
    ]
    assert "Well is empty" in wells["mask_reason"][1]


def test_a_cellhts2_project_imports_whole(tmp_path):
    project = tmp_path / "project"
    files = {f"F{plate}{copy}.txt": (plate, copy) for plate in (1, 2) for copy in (1, 2)}
    for file in files:
        rows = [[file, *line.split(",")] for line in plate_text(file).splitlines()[1:]]
        save(project / file, rows, "\t")
    tables = {
        "Platelist": [["Filename", "Plate", "Replicate"], *([f, *at] for f, at in files.items())],
        "Plateconf": [
            ["Wells: 96"],
            ["Plates: 2"],
            ["Plate", "Well", "Content"],
            ["*", "*", "sample"],
            ["*", "[A-H]01", "neg"],
            ["*", "[E-H]12", "pos"],
        ],
        "Screenlog": [["Plate", "Sample", "Well", "Flag", "Comment"], [2, 1, "B03", "NA", "spill"]],
        "Genes": [
            ["Plate", "Well", "GeneID"],
            *([p, w, f"G{p}{w}"] for p in (1, 2) for w in WELLS),
        ],
    }
    for name, rows in tables.items():
        save(project / f"{name}.txt", rows, "\t")
    assert init_screen(tmp_path / "pilot", project) == 0
    hits = analyse(tmp_path / "pilot")["hits"].filter(direction="down")
    assert dict(hits["gene", "n_replicates"].rows()) == {
        "G1B03": 2,
        "G1E07": 2,
        "G2B03": 1,
        "G2E07": 2,
    }


def test_init_writes_a_template_where_there_is_no_map_and_replaces_nothing(
    folder, tmp_path, capsys
):
    assert init_screen(tmp_path / "new", folder.path / "raw") == 0
    assert "there is no plate map" in capsys.readouterr().out
    template = (tmp_path / "new/plate_maps/template.csv").read_text("utf-8-sig").splitlines()
    assert [line.partition(",")[0] for line in template] == ["well", *WELLS]
    schema = json.loads((tmp_path / "new/.screen.schema.json").read_text())
    assert {"raw", "controls", "hits"} <= schema["properties"].keys()
    again = subprocess.run([PROGRAM, "init", tmp_path / "new"], capture_output=True, text=True)
    assert (again.returncode, "there already" in again.stderr) == (2, True)


@pytest.mark.parametrize(("name", "n_plates"), [("kcviab", 114), ("breeze", 16)])
def test_init_takes_a_real_screen_to_a_report_unedited(lab, tmp_path, name, n_plates):
    assert init_screen(tmp_path / name, public_data("plates") / name) == 0
    assert lab.command("run", tmp_path / name).returncode == 0
    assert list(lab.statuses().values()) == ["analysed"] * n_plates
    assert lab.sql("select count(distinct plate) from plate_qc where n_positive > 0") == [
        (n_plates,)
    ]
    assert lab.home.deliverables(name)["report"].exists()


def test_the_format_in_the_manual_is_read(tmp_path):
    page = (DOCS / "instruments.md").read_text("utf-8").partition("## Adding a format")[2]
    for name, language in (("acme.py", "python"), ("export.txt", "text")):
        (tmp_path / name).write_text(re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1])
    printed = subprocess.check_output(
        [PROGRAM, "read", tmp_path / "export.txt"],
        env=os.environ | {"SCREEN_PLATFORM_FORMATS": str(tmp_path / "acme.py")},
        text=True,
    )
    assert printed.splitlines()[1:] == ["BC0042,A01,glow,1520.0,", "BC0042,A02,glow,,OVER"]
