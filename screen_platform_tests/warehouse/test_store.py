import polars as pl

from screen_platform.analysis.compact import MANY_ROWS
from screen_platform.warehouse import store
from screen_platform.warehouse.home import Home


def test_a_large_table_that_is_read_in_passes_is_the_one_written(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "LARGE_FILE", 0)
    n = MANY_ROWS + 1
    rows = pl.DataFrame(
        {f"number {k}": range(k, k + n) for k in range(store.PASSES + 1)}
        | {"*": ["same"] * n, "none": pl.Series([None] * n, dtype=pl.String), "list": [[1.5]] * n}
    )
    screen = store.ScreenStore(Home(tmp_path), "s")
    with screen.locked():
        state = store.ScreenState(folder="", files={"wells": screen.write("wells", rows)})
    found = screen.read(state, "wells")
    assert found.schema == rows.schema and found.rows() == rows.rows()
