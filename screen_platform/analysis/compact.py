"""Hold a column that has one value throughout as that value, and not once per row.

Polars spells such a column out when it is read as a Series, at 16 bytes a row of text, and the
frame then keeps it so. Whoever holds a frame for long therefore hands out clones, which are free.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain

import polars as pl

MANY_ROWS = 10_000


class Clones(Mapping[str, pl.DataFrame]):
    """Frames by name that stay compact, whatever is read from them. Those that are too long to
    hold come from their `readers` each time."""

    def __init__(
        self,
        frames: Mapping[str, pl.DataFrame],
        readers: Mapping[str, Callable[[str], pl.DataFrame]] = {},
    ) -> None:
        self._frames, self._readers = frames, readers

    def __getitem__(self, name: str) -> pl.DataFrame:
        return self._readers[name](name) if name in self._readers else self._frames[name].clone()

    def __contains__(self, name: object) -> bool:
        return name in self._frames or name in self._readers

    def __iter__(self) -> Iterator[str]:
        return chain(self._frames, self._readers)

    def __len__(self) -> int:
        return len(self._frames) + len(self._readers)


def compacted(frame: pl.DataFrame) -> pl.DataFrame:
    """An equal frame, in which columns of nulls or of one text take no memory."""
    if frame.height <= MANY_ROWS:
        return frame
    schema, nulls = frame.schema, frame.null_count().row(0, named=True)
    values = dict.fromkeys(name for name in schema if nulls[name] == frame.height)
    texts = [name for name, dtype in schema.items() if dtype == pl.String and not nulls[name]]
    values |= _constant_texts(frame.clone()[texts]) if texts else {}
    return frame.with_columns(pl.lit(one, schema[name]).alias(name) for name, one in values.items())


def _constant_texts(texts: pl.DataFrame) -> dict[str, str | None]:
    ends = zip(texts.columns, texts.row(0), texts.row(-1), strict=True)
    return {
        name: first
        for index, (name, first, last) in enumerate(ends)
        if first == last and texts.select((pl.nth(index) == first).all()).item()
    }
