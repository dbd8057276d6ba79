"""How to describe a table, and the columns that many tables share."""

from collections.abc import Sequence

import pandera.polars as pa
import polars as pl

from screen_platform.analysis.compact import compacted
from screen_platform.analysis.plates import findings

_EMPTY: dict[str | None, pl.DataFrame] = {}
Columns = dict[str, pa.Column]
SQL_TYPES = {
    pl.String: "varchar",
    pl.Float64: "double",
    pl.List: "double[]",
    pl.Int64: "bigint",
    pl.Boolean: "boolean",
    pl.Datetime: "timestamp",
}


def text(description: str, *, required: bool = False, values: Sequence[str] = ()) -> pa.Column:
    checks = [pa.Check.isin(values)] if values else []
    return pa.Column(pl.String, checks, nullable=not required, description=description)


def number(
    description: str, *, low: float | None = None, high: float | None = None, required: bool = False
) -> pa.Column:
    checks = [pa.Check.ge(low)] if low is not None else []
    checks += [pa.Check.le(high)] if high is not None else []
    return pa.Column(pl.Float64, checks, nullable=not required, description=description)


def bound(description: str) -> pa.Column:
    return text(description, values=["<", ">"])


def numbers(description: str) -> pa.Column:
    return pa.Column(pl.List(pl.Float64), description=description)


def count(description: str, *, required: bool = True) -> pa.Column:
    return pa.Column(pl.Int64, pa.Check.ge(0), nullable=not required, description=description)


def boolean(description: str, *, required: bool = True) -> pa.Column:
    return pa.Column(pl.Boolean, nullable=not required, description=description)


def moment(description: str) -> pa.Column:
    return pa.Column(pl.Datetime("us"), nullable=True, description=description)


def table(
    name: str,
    description: str,
    columns: Columns,
    *,
    key: Sequence[str] = (),
    annotated: bool = False,
) -> pa.DataFrameSchema:
    """An `annotated` table also takes the text columns that users add to their maps and lists."""
    return pa.DataFrameSchema(
        SCREEN | columns,
        checks=pa.Check(_is_finite, name="finite", error="NaN or infinity"),
        name=name,
        description=description,
        unique=list(key) or None,
        strict=not annotated,
    )


def is_finite() -> pl.Expr:
    """Of each row."""
    return pl.all_horizontal(
        pl.col("screen").is_not_null(), pl.col(pl.Float64).is_finite().fill_null(True)
    )


def _is_finite(data: pa.PolarsData) -> pl.LazyFrame:
    return data.lazyframe.select(is_finite=is_finite())


def annotation_columns(frame: pl.DataFrame, schema: pa.DataFrameSchema) -> list[str]:
    return [name for name in frame.columns if name not in schema.columns]


def dtypes(schema: pa.DataFrameSchema) -> dict[str, pl.DataType]:
    return {name: _instance(column.dtype.type) for name, column in schema.columns.items()}


def _instance(dtype: pl.DataType | type[pl.DataType]) -> pl.DataType:
    return dtype() if isinstance(dtype, type) else dtype


def sql_types(schema: pa.DataFrameSchema) -> dict[str, str]:
    return {name: SQL_TYPES[type(dtype)] for name, dtype in dtypes(schema).items()}


def conform(frame: pl.DataFrame, schema: pa.DataFrameSchema, screen: str) -> pl.DataFrame:
    """The schema's columns in its order and types, led by the screen's name."""
    rows = frame.with_columns(screen=pl.lit(screen)).select(
        *(pl.col(name).cast(dtype) for name, dtype in dtypes(schema).items()),
        *([] if schema.strict else annotation_columns(frame, schema)),
    )
    return compacted(rows)


def empty(schema: pa.DataFrameSchema) -> pl.DataFrame:
    if schema.name not in _EMPTY:
        _EMPTY[schema.name] = pl.Schema(dtypes(schema)).to_frame()
    return _EMPTY[schema.name].clone()


VERDICTS = findings.VERDICTS
ROLES = ["sample", "negative", "positive", "blank", "empty", "other"]

SCREEN = {"screen": text("Name of the screen: that of its folder.", required=True)}
PLATE = {"plate": text("Barcode or name of the assay plate.", required=True)}
WELL = {
    "well": pa.Column(
        pl.String, pa.Check.str_matches(r"^[A-Z]{1,2}\d{2}$"), description="Position, such as B07."
    )
}
READOUT = {"readout": text("What was measured, such as cell_count.", required=True)}
TIME = {"time_h": number("Hours of treatment when the plate was read.", low=0)}
CELL_LINE = {"cell_line": text("Cell line in the well.")}
SPLIT = {"split": text("The values of the split_by columns, such as center=Boston.")}
CONTEXT = CELL_LINE | TIME | SPLIT | READOUT
TREATMENT = {
    name: column
    for suffix, which in (("", "first"), ("_2", "second"), ("_3", "third"))
    for name, column in {
        f"treatment{suffix}": text(
            f"The {which} compound or reagent; combinations are in name order."
        ),
        f"dose{suffix}": number(f"Dose of treatment{suffix}, in dose_unit{suffix}.", low=0),
        f"dose_unit{suffix}": text(
            "uM for every molar dose; other units as given; null if none was."
        ),
    }.items()
}
GENE = {"gene": text("Gene that the treatment targets, from the annotation.")}
