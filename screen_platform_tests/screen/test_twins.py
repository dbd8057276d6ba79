"""A table that is kept both as a workbook and as text."""

import polars as pl
import pytest

from screen_platform import analyse
from screen_platform.common.problems import InputError
from screen_platform_tests.engine.test_decisions import masked, n_replicates, record, statuses
from screen_platform_tests.simulated import map_text, plate_text


def workbook(folder, name, text):
    pl.read_csv(text.encode()).write_excel(folder.path / name)


def errors(analysis):
    return analysis["problems"].filter(severity="error")["message"].to_list()


def test_a_new_decision_leaves_those_in_the_workbook_standing_and_can_revoke_them(folder):
    workbook(folder, "Decisions.xlsx", "plate,well,action,by,reason\nP1,B03,mask,qc,why\n")
    record(folder, plate="P2", action="mask", well="C04")
    assert masked(folder) == {"B03", "C04"}
    record(folder, plate="P1", action="revoke", value="mask")
    assert masked(folder) == {"C04"}
    record(folder, plate="P1", action="mask", well="B03")
    assert masked(folder) == {"B03", "C04"}


def test_a_decision_in_both_files_counts_once(folder):
    text = "plate,well,action,value\nP1,B03,mask,\nP1,B03,revoke,mask\nP2,C04,mask,\n"
    workbook(folder, "decisions.xlsx", text)
    folder.write("decisions.csv", "plate,well,action\nP1,B03,mask\nP2,C04,mask\nP3,D05,mask\n")
    assert analyse(folder.path)["decisions"].height == 4
    assert masked(folder) == {"C04", "D05"}


def test_decisions_that_contradict_the_other_file_are_named(folder):
    folder.add_plate("P2", file="again")
    workbook(folder, "decisions.xlsx", "plate,action,read\nP2,choose_read,P2.csv\n")
    with pytest.raises(InputError, match="Revoke one"):
        record(folder, plate="P2", action="choose_read", read="again.csv")
    folder.write("decisions.csv", "plate,action,read\nP2,choose_read,again.csv\n")
    analysis = analyse(folder.path)
    assert statuses(analysis)["P2"] == "rejected"
    assert "again.csv here, but P2.csv in decisions.xlsx" in errors(analysis)[0]


def test_accepting_a_plate_that_the_other_file_excludes_is_refused(folder):
    workbook(folder, "decisions.xlsx", "plate,action\nP2,exclude\n")
    with pytest.raises(InputError, match=r"stays out .* decisions\.xlsx.* says exclude"):
        record(folder, plate="P2", action="accept")


def test_two_libraries_complete_each_other_and_a_disputed_cell_stays_empty(folder):
    folder.write("library.csv", "treatment,gene,mw\ndrug B03,A,301.2\ndrug E07,B,\n")
    workbook(
        folder, "library.xlsx", "treatment,gene,mw\ndrug B03,A,301.24\ndrug E07,X,5.5\ndrug G09,C,"
    )
    analysis = analyse(folder.path)
    assert analysis["hits"].filter("is_hit").sort("treatment")["gene", "mw"].rows() == [
        ("A", "301.2"),
        (None, "5.5"),
        ("C", None),
    ]
    (message,) = errors(analysis)
    assert all(part in message for part in ("gene of 'drug E07'", "'X' here", "'B' in library.csv"))


def test_two_plate_lists_complete_each_other_and_a_disputed_plate_is_held_back(folder):
    folder.write("plates.csv", "plate,cell_line\nP1,HeLa\nP2,HeLa\n")
    workbook(folder, "plates.xlsx", "plate,cell_line,batch\nP1,HeLa,x\nP2,A549,x\nP3,HeLa,x\n")
    analysis = analyse(folder.path)
    assert statuses(analysis) == {"P1": "analysed", "P2": "rejected", "P3": "analysed"}
    assert set(analysis["normalised_wells"]["batch"]) == {"x"}
    assert "'A549' here, but 'HeLa' in plates.csv" in errors(analysis)[0]


def test_a_file_beside_the_folder_of_its_name_is_read_too(folder):
    workbook(folder, "plate_maps.xlsx", map_text())
    folder.write("raw.csv", "Barcode: P4\n" + plate_text("P4"))
    analysis = analyse(folder.path)
    assert "plate_maps.xlsx" in [file.name for file in analysis.screen.files]
    assert n_replicates(analysis) == {4}


def test_a_file_that_the_settings_name_is_no_twin(folder):
    folder.write("plates.csv", "plate\nP1\nP2\nP3\n")
    workbook(folder, "plates.xlsx", map_text())
    folder.write("library.csv", "treatment,gene\ndrug B03,A\n")
    folder.write("library.txt", "Ordered in May.\n")
    folder.configure(plate_maps="plates.xlsx", annotations="library.csv")
    assert n_replicates(analyse(folder.path)) == {3}
