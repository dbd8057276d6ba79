"""A long list, searched on the server and sent a page at a time."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from pydantic import Field

from screen_platform.review.web import Body

PAGE_ROWS = 15


class Paged(Body):
    search: str = Field(default="", max_length=200)
    page: int = Field(default=0, ge=0)


def matching(rows: pl.DataFrame, search: str, columns: Sequence[str]) -> pl.DataFrame:
    """Those with every word somewhere. Where a cell is exactly what was typed, the row leads."""
    if not (words := search.lower().split()):
        return rows
    texts = [pl.col(name).str.to_lowercase() for name in columns if name in rows.columns]
    has_all = (
        pl.any_horizontal(text.str.contains(word, literal=True) for text in texts) for word in words
    )
    is_exact = pl.any_horizontal(text.eq_missing(" ".join(words)) for text in texts)
    return rows.filter(has_all).sort(~is_exact, maintain_order=True)


def page_of(rows: pl.DataFrame, asked: Paged, searched: Sequence[str]) -> dict[str, Any]:
    """A page beyond the end gives the last one."""
    rows = matching(rows, asked.search, searched)
    page = min(asked.page, max(rows.height - 1, 0) // PAGE_ROWS)
    shown = rows.slice(page * PAGE_ROWS, PAGE_ROWS)
    return {"page": page, "first": page * PAGE_ROWS, "total": rows.height, "rows": shown}
