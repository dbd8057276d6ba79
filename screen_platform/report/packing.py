"""Frames as text that can sit inside the page: columns of JSON, gzipped, in base64."""

from base64 import b64encode
from io import BytesIO

import polars as pl
from isal import igzip

from screen_platform.report.listings import is_figure

ROWS_PER_PART = 100_000
SIGNIFICANT_DIGITS = 7


def pack(rows: pl.DataFrame) -> str:
    """One line of JSON per part, so that no step holds a large table twice."""
    derived = [c.name for c in rows if c.dtype.is_float() and is_figure(c) and c.name != "value"]
    packed = BytesIO()
    with igzip.IGzipFile(fileobj=packed, mode="wb", compresslevel=1, mtime=0) as archive:
        for part in rows.iter_slices(ROWS_PER_PART) if rows.height else [rows]:
            line = BytesIO()
            rounded = part.with_columns(pl.col(derived).round_sig_figs(SIGNIFICANT_DIGITS))
            rounded.select(pl.all().implode()).write_ndjson(line)
            archive.write(line.getbuffer())
    return b64encode(packed.getbuffer()).decode()
