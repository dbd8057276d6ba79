"""What people write in many ways is one thing, and what is wrong is named with its place."""

import gzip

import pytest

from screen_platform import analyse
from screen_platform.common.problems import InputError
from screen_platform.readers import text
from screen_platform_tests.simulated import CONTROLS, WELLS, map_text, plate_text


def problems(folder):
    rows = analyse(folder.path)["problems"]
    return [
        f"{file}:{line} {message}" for file, line, message in rows["file", "line", "message"].rows()
    ]


def statuses(folder):
    return dict(analyse(folder.path)["plate_status"]["plate", "status"].rows())


def values(folder, plate):
    return dict(analyse(folder.path)["raw_plates"].filter(plate=plate)["well", "value"].rows())


def test_rows_and_columns_grids_and_numbered_wells_are_the_same_wells(folder):
    expected = values(folder, "P1")
    pairs = "".join(f"{w[0]},{int(w[1:])},{value}\n" for w, value in expected.items())
    numbered = "".join(f"{n},{value}\n" for n, value in enumerate(expected.values(), 1))
    rows = [[row, *(str(v) for w, v in expected.items() if w[0] == row)] for row in "ABCDEFGH"]
    grid = "\n".join(",".join(row) for row in [["", *map(str, range(1, 13))], *rows]) + "\n"
    folder.configure(plate_size=96, readouts=["signal"])
    for content in (f"row,column,signal\n{pairs}", f"well,signal\n{numbered}", grid):
        folder.write("raw/P1.csv", content)
        assert values(folder, "P1") == expected
    folder.write("raw/P1.csv", grid.replace(",".join(rows[2]) + "\n", ""))
    assert values(folder, "P1") == {w: value for w, value in expected.items() if w[0] != "C"}


def test_lower_case_rows_after_z_are_not_upper_cased(folder):
    folder.write("raw/P1.csv", "well,signal\nA01,1\nZ48,2\na01,3\nf48,4\n")
    assert values(folder, "P1") == {"A01": 1, "Z48": 2, "AA01": 3, "AF48": 4}


def test_an_overflow_is_missing_and_keeps_its_token(folder):
    lines = plate_text("P1").splitlines()
    lines[2:4] = ["A02,OVRFLW", "A03,****"]
    folder.write("raw/P1.csv", "\n".join(lines) + "\n")
    flagged = analyse(folder.path)["raw_plates"].drop_nulls("flag")
    assert flagged["well", "value", "flag"].rows() == [
        ("A02", None, "OVRFLW"),
        ("A03", None, "****"),
    ]


def test_doses_in_any_molar_spelling_are_replicates(folder):
    doses = {"B02": "10 nM", "B03": "0.01µM", "B04": "1e-8 M", "B05": "0.01 uM"}
    rows = [f"{w},{CONTROLS.get(w, 'X' if w in doses else w)},{doses.get(w, '')}" for w in WELLS]
    folder.write("plate_maps/map.csv", "\n".join(["well,treatment,dose", *rows]) + "\n")
    hits = analyse(folder.path)["hits"].filter(treatment="X")
    assert hits["dose", "dose_unit", "n_replicates"].rows() == [(0.01, "uM", 12)]


def test_a_barcode_that_lost_its_zero_is_suggested_and_not_merged(folder):
    folder.add_plate("0123")
    folder.write("plates.csv", "plate,cell_line\nP1,a\nP2,a\nP3,a\n123,a\n")
    assert [statuses(folder)[plate] for plate in ("0123", "123")] == ["waiting", "expected"]
    assert any("Is it 123?" in problem for problem in problems(folder))


def test_every_fault_is_listed_at_once_with_its_line(folder):
    folder.configure(controls={"negative": "DMSO", "positive": "Staur"})
    folder.write("raw/P1.csv", plate_text("P1") + "A05,7\nQ99,3\n")
    folder.write("plate_maps/map.csv", map_text().replace("C03,drug C03\n", ""))
    found = "\n".join(problems(folder))
    for expected in (
        "raw/P1.csv:98 well A05 has a second 'signal' value; the first is in 'raw/P1.csv', line 6",
        "raw/P1.csv:99 well Q99",
        "raw/P2.csv:29 1 well with a value but no role or treatment, left out as empty: C03",
        "no well holds Staur. Did you mean Stauro?",
    ):
        assert expected in found
    assert statuses(folder) == {"P1": "rejected", "P2": "analysed", "P3": "analysed"}


@pytest.mark.parametrize("length", [200, 405, 700])
def test_a_truncated_file_is_no_smaller_plate(folder, length):
    folder.write("raw/P1.csv", plate_text("P1")[:length])
    assert statuses(folder)["P1"] == "rejected"


def test_an_ambiguous_decimal_mark_is_asked_about(folder):
    folder.write("raw/P1.csv", "well;signal\n" + "".join(f"{well};1,234\n" for well in WELLS))
    assert any("decimal: comma" in problem for problem in problems(folder))
    folder.configure(decimal="comma")
    assert set(values(folder, "P1").values()) == {1.234}


def test_a_mistyped_column_gets_the_nearest(folder):
    folder.configure(readouts=["singal"])
    assert any("Did you mean signal?" in problem for problem in problems(folder))


def test_a_file_that_unpacks_past_the_limit_stops_only_itself(folder, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 2**20)
    folder.write("plate_maps/map.csv", map_text())
    (folder.path / "plate_maps/P1.csv.gz").write_bytes(gzip.compress(b"A01,x\n" * 10**6))
    assert statuses(folder) == {"P1": "rejected", "P2": "analysed", "P3": "analysed"}
    assert any("more than 1 MB" in problem for problem in problems(folder))


LAUGHS = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(15)
)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [("raw: " + "[" * 30 + "]" * 30, "nests more than"), (LAUGHS, "expands past")],
    ids=["deep", "aliases"],
)
def test_settings_past_the_limits_are_refused(folder, settings, cause):
    folder.write("screen.yaml", settings)
    with pytest.raises(InputError, match=cause):
        analyse(folder.path)
