import codecs
import csv
import io

import polars as pl

from screen_platform.delivery.spreadsheets import write_csv

ROWS = pl.DataFrame(
    {"unit": ["µM", "-", "+", "@x", "=A1"], "relation": ["=", "<", ">", "==", "-1"]}
)


def test_a_file_tells_excel_its_encoding_and_a_lone_sign_is_no_formula(tmp_path):
    write_csv(ROWS, path := tmp_path / "rows.csv")
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    assert list(csv.reader(io.StringIO(path.read_text("utf-8-sig")))) == [
        ["unit", "relation"],
        *(["µM", "="], ["-", "<"], ["+", ">"], ["'@x", "'=="], ["'=A1", "-1"]),
    ]


def test_output_has_the_mark_only_at_the_start_of_a_file(tmp_path):
    write_csv(ROWS, piped := io.BytesIO())
    assert piped.getvalue().startswith(b"unit,")
    for _ in range(2):
        with (tmp_path / "redirected.csv").open("ab") as file:
            write_csv(ROWS, file)
    assert (tmp_path / "redirected.csv").read_bytes() == codecs.BOM_UTF8 + 2 * piped.getvalue()
