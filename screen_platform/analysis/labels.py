"""Text that names a number, a control or a group."""

from collections.abc import Sequence

import polars as pl

from screen_platform.analysis.keys import DRUG_SLOTS


def plain(column: pl.Expr) -> pl.Expr:
    """10 rather than 10.0."""
    return column.cast(pl.String).str.strip_suffix(".0")


def joined(*parts: pl.Expr, separator: str = "; ") -> pl.Expr:
    """The parts that are not null; null if all are."""
    return pl.concat_str(parts, separator=separator, ignore_nulls=True).replace("", None)


def in_counting_order(name: pl.Expr) -> pl.Expr:
    """A key to sort by, in which 2 comes before 10."""
    return name.str.replace_all(r"(\d+)", "000000000$1").str.replace_all(r"0*(\d{10})", "$1")


def treatment_name() -> pl.Expr:
    """Such as `Nutlin 10 uM + Cisplatin 1 uM`."""
    drugs = (
        joined(pl.col(name), plain(pl.col(dose)), pl.col(unit), separator=" ")
        for name, dose, unit in DRUG_SLOTS
    )
    return joined(*drugs, separator=" + ")


def control_name() -> pl.Expr:
    """Its treatment and dose, or its role where it has neither."""
    return pl.coalesce(treatment_name(), "role").alias("control")


def describe_group(columns: Sequence[str]) -> pl.Expr:
    """Such as `center=Boston, medium=RPMI`."""
    parts = [pl.lit(f"{name}=") + pl.col(name).cast(pl.String) for name in columns]
    return joined(*parts, separator=", ") if parts else pl.lit(None, pl.String)
