import polars as pl

from screen_platform.warehouse.sql import BATCH, Stream, connect


def test_a_long_frame_reaches_duckdb_whole_and_in_order_each_time():
    rows = pl.select(n=pl.int_range(3 * BATCH + 1), same=pl.lit("a"), none=pl.lit(None, pl.String))
    with connect() as database:
        database.register("long", Stream(rows))
        assert database.sql("from long limit 1").fetchall() == [(0, "a", None)]
        assert pl.DataFrame(database.sql("from long")).equals(rows)
        joined = "select count(*) from long join long as other using (n)"
        assert database.sql(joined).fetchall() == [(rows.height,)]
