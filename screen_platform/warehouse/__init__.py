"""The Parquet store, and the DuckDB file that is published from it."""
