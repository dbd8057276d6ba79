"""Numbers as people write them: decimal commas and thousands separators."""

import polars as pl

EXPONENT = r"([eE][+-]?\d+)?"
WITH_POINT = rf"^[+-]?(\d{{1,3}}(,\d{{3}})+(\.\d*)?|\d*\.\d*){EXPONENT}$"
WITH_COMMA = rf"^[+-]?(\d{{1,3}}(\.\d{{3}})+(,\d*)?|\d*,\d+){EXPONENT}$"
EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
SPACED_THOUSANDS = r"^[+-]?\d{1,3}([\s'’]\d{3})+([.,]\d+)?$"


def read_numbers(cells: pl.DataFrame, decimal: str) -> pl.DataFrame:
    """`number` and `is_ambiguous` for each row of `text`, `file` and `separator`.

    A cell such as 1,234 follows `decimal`, or else the other numbers of its file, or else the
    file's separator. What is no finite number becomes null.
    """
    text = pl.col("text")
    if decimal != "comma" and not (cells["separator"] == ";").any():
        plain = cells.select(number=_finite(text), is_ambiguous=False)
        unread = cells["text"].filter(plain["number"].is_null())
        if not unread.str.contains(r"[,\s'’−]|\..*\.").any():
            return plain

    text = text.str.replace("−", "-", literal=True)
    is_spaced = text.str.contains(SPACED_THOUSANDS)
    cells = cells.with_columns(
        text=pl.when(is_spaced).then(text.str.replace_all(r"[\s'’]", "")).otherwise(text)
    )
    text = pl.col("text")
    cells = cells.with_columns(is_open=text.str.contains(EITHER)).with_columns(
        mark=pl.when("is_open")
        .then(None)
        .when(text.str.contains(WITH_POINT))
        .then(pl.lit("point"))
        .when(text.str.contains(WITH_COMMA))
        .then(pl.lit("comma"))
    )
    shown = pl.col("mark").drop_nulls()
    has_point, separator = text.str.contains(".", literal=True), pl.col("separator")
    assumed = pl.coalesce(
        # A workbook's numeric cells reach us written with a point.
        pl.when(has_point & (separator == "")).then(pl.lit("point")),
        pl.lit(None if decimal == "auto" else decimal, pl.String),
        pl.when(shown.n_unique() == 1).then(shown.first()).over("file"),
        pl.when(
            (shown.len().over("file") == 0)
            & ((separator == ",") | (has_point & (separator == "\t")))
        ).then(pl.lit("point")),
    )
    mark = pl.col("mark")
    return cells.with_columns(mark=pl.when("is_open").then(assumed).otherwise(mark)).select(
        number=_finite(
            pl.when(mark == "comma")
            .then(text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True))
            .when(mark == "point")
            .then(text.str.replace_all(",", "", literal=True))
            .when(~pl.col("is_open"))
            .then(text)
        ),
        is_ambiguous=(pl.col("is_open") & mark.is_null()).fill_null(False),
    )


def _finite(text: pl.Expr) -> pl.Expr:
    number = text.cast(pl.Float64, strict=False)
    return pl.when(number.is_finite()).then(number)
