import polars as pl
from polars.testing import assert_frame_equal

from screen_platform.analysis.compact import MANY_ROWS, compacted

N = MANY_ROWS + 1


def test_a_column_that_differs_in_one_row_keeps_that_row():
    def all_but_one(usual, odd):
        return [usual] * 7 + [odd] + [usual] * (N - 8)

    rows = pl.DataFrame(
        {
            "same": ["a text too long to be held in its view"] * N,
            "blank": [""] * N,
            "^odd.*$": all_but_one("a", "b"),
            "*": ["a"] * N,
            "gap": all_but_one("a", None),
            "lone": all_but_one(None, "a"),
            "no_text": pl.Series([None] * N, dtype=pl.String),
            "no_list": pl.Series([None] * N, dtype=pl.List(pl.Float64)),
            "no_time": pl.Series([None] * N, dtype=pl.Datetime),
        }
    )
    found = compacted(rows)
    assert found.schema == rows.schema and found.rows() == rows.rows()
    assert found.hash_rows().equals(rows.hash_rows())


def test_a_frame_of_nothing_but_constants_keeps_its_height():
    rows = pl.DataFrame({"same": ["a"] * N, "none": pl.Series([None] * N, dtype=pl.Float64)})
    assert_frame_equal(compacted(rows), rows)
