"""Frames as text that can sit inside the page: gzipped, in base64. `unpack` in data.js reads it.

Inside are two lines of JSON and then bytes. The first line has the columns that are plain arrays.
The second describes those that are cheaper as a code for each value, and the bytes are the codes.
"""

import json
from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np
import polars as pl
from isal import igzip
from numpy.typing import NDArray

from screen_platform.analysis.groups import group_ids, is_constant, numbered
from screen_platform.report.listings import is_figure

SIGNIFICANT_DIGITS = 7
FEWEST_CODED = 4_000
"""Values in a column. Coding fewer saves less than it takes."""
SAMPLED = 200
BITS_A_DIGIT, BITS_AN_EXCEPTION = 3.3, 30
LARGEST_CODE = 2**30
Coding = tuple[dict[str, Any], NDArray[np.integer]]


def pack(rows: pl.DataFrame) -> str:
    rows = rows.with_columns(pl.col(_derived(rows)).round_sig_figs(SIGNIFICANT_DIGITS))
    described, planes = {}, []
    for column in rows:
        if coding := _coded(column):
            description, codes = coding
            width = max(1, -(-int(codes.max()).bit_length() // 8))
            described[column.name] = description | {"count": len(codes), "width": width}
            # All the low bytes, then all the next: the high ones are alike, and so shrink well.
            planes += [(codes >> (8 * n)).astype(np.uint8).tobytes() for n in range(width)]
    plain = BytesIO()
    arrays = (pl.lit(None) if c.name in described else pl.lit(c).implode() for c in rows)
    pl.select(a.alias(name) for a, name in zip(arrays, rows.columns, strict=True)).write_ndjson(
        plain
    )
    lines = [plain.getvalue(), json.dumps(list(described.items())).encode(), b"\n"]
    return zipped(b"".join([*lines, *planes]))


def zipped(content: bytes) -> str:
    return b64encode(igzip.compress(content, compresslevel=2, mtime=0)).decode()


def as_shown(figure: pl.Expr) -> pl.Expr:
    """With only the digits that `formatNumber` in text.js shows."""
    size = figure.abs()
    return (
        pl.when(size < 1)
        .then(figure.round_sig_figs(3))
        .when(size < 1000)
        .then(figure.round_sig_figs(4))
        .otherwise(figure.round(mode="half_away_from_zero"))
    )


def with_figures_as_shown(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(as_shown(pl.col(name)).alias(name) for name in _derived(rows))


def _derived(rows: pl.DataFrame) -> list[str]:
    return [c.name for c in rows if c.dtype.is_float() and is_figure(c) and c.name != "value"]


def _coded(column: pl.Series) -> Coding | None:
    lengths = column.list.len() if column.dtype == pl.List and not column.has_nulls() else None
    count = len(column) if lengths is None else lengths.sum()
    if count < FEWEST_CODED:
        return None
    values = column if lengths is None else column.filter(lengths > 0).explode()
    if values.dtype in (pl.String, pl.Boolean):
        coding = _by_dictionary(values)
    else:
        coding = _by_decimals(values) if values.dtype.is_numeric() else None
    if coding and lengths is not None:
        coding[0]["lengths"] = lengths.to_list()
    return coding


def _by_dictionary(values: pl.Series) -> Coding | None:
    """A code is a place in `dictionary`."""
    first = values.head(2 * FEWEST_CODED)
    if not is_constant(first) and first.n_unique() > len(first) // 5:
        return None
    codes, firsts = numbered(group_ids(values.to_frame(), [values.name]).to_numpy())
    return {"dictionary": values[firsts].to_list()}, codes


def _by_decimals(values: pl.Series) -> Coding | None:
    """A number is exactly (code + offset) / scale. Code 0 stands for the next of `exceptions`."""
    numbers = values.cast(pl.Float64).to_numpy()

    def fits(some: NDArray[np.float64], scale: Any) -> NDArray[np.bool_]:
        with np.errstate(over="ignore", invalid="ignore"):
            whole = np.rint(some * scale)
            return (whole / scale == some) & (np.abs(whole) < LARGEST_CODE)

    decimals = np.arange(10)
    misfits = ~fits(numbers[:: len(numbers) // SAMPLED + 1, None], 10.0**decimals)
    costs = BITS_A_DIGIT * decimals + BITS_AN_EXCEPTION * misfits.mean(axis=0)
    scale = 10 ** int(costs.argmin())
    is_coded = fits(numbers, scale)
    if is_coded.mean() < 0.5:
        return None
    whole = np.rint(numbers[is_coded] * scale).astype(np.int64)
    offset = int(whole.min()) - 1
    codes = np.zeros(len(numbers), np.uint32)
    codes[is_coded] = whole - offset
    others = pl.Series(numbers[~is_coded])
    exceptions = others.set(~others.is_finite(), None).to_list()
    return {"scale": scale, "offset": offset, "exceptions": exceptions}, codes
