"""The tables that a client gets. Each is a sheet of the workbook, and a section can show it."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from screen_platform.analysis.keys import CONDITION, READING
from screen_platform.analysis.labels import joined
from screen_platform.report.delivery import Delivery
from screen_platform.report.reasons import why_undefined
from screen_platform.tables import TABLES

LABELS = {*CONDITION, "line"}
"""Numbers that name a row. Null there means that they do not apply, not that they are undefined."""


@dataclass(frozen=True)
class Listing:
    title: str
    """Also the name of its sheet, so at most 26 characters."""
    sources: tuple[str, ...]
    """The tables whose schemas describe its columns."""
    build: Callable[[Delivery], pl.DataFrame] | None = None
    """By default, the rows of the first source."""
    first: tuple[str, ...] = ()
    about: str = ""

    @property
    def description(self) -> str:
        return self.about or str(TABLES[self.sources[0]].description)

    def describe(self, column: str) -> str:
        if column == "note":
            return "Why a figure is undefined."
        schemas = (TABLES[name].columns for name in self.sources)
        stated = (str(columns[column].description) for columns in schemas if column in columns)
        return next(stated, "Annotation from the plate map, plate list or library.")

    def rows(self, delivery: Delivery) -> pl.DataFrame:
        """Without the labels that no row has. A figure that is undefined throughout stays."""
        rows = self.build(delivery) if self.build else delivery.rows(self.sources[0])
        unused = [c.name for c in rows if c.null_count() == len(c) > 0 and not is_figure(c)]
        rows = rows.select(*self.first, pl.exclude(self.first)) if self.first else rows
        return rows.drop("screen", "run_id", *unused, strict=False)


def is_figure(column: pl.Series) -> bool:
    return column.dtype.is_numeric() and column.name not in LABELS


def _hits(delivery: Delivery) -> pl.DataFrame:
    """Reliable hits lead, the strongest first; then whatever has no answer; then the inactive."""
    is_tested = pl.col("status") != "not tested"
    reasons = [
        pl.when(pl.col(name).is_null()).then(pl.lit(f"no {name}: {reason}"))
        for name, reason in why_undefined(delivery).items()
    ]
    note = joined(*reasons) if reasons else pl.lit(None, pl.String)
    rank = pl.col("status").replace_strict({"hit": 0, "inactive": 2}, default=1)
    return (
        delivery.rows("hits")
        .with_columns(note=pl.when(is_tested).then(note).otherwise(pl.lit("no usable well")))
        .sort(rank, "is_unreliable", -pl.col("score").abs(), nulls_last=True, maintain_order=True)
    )


def _analysed_wells(delivery: Delivery) -> pl.DataFrame:
    scores = delivery.rows("well_scores").drop("screen").rename({"note": "_score_note"})
    note, score_note = pl.col("note"), pl.col("_score_note")
    is_repeated = score_note.str.starts_with(note).fill_null(False)
    return (
        delivery.rows("normalised_wells")
        .drop("row", "col", "plate_size", "is_library")
        .join(scores, on=READING, how="left", nulls_equal=True, maintain_order="left")
        .with_columns(note=joined(pl.when(~is_repeated).then(note), score_note))
        .select(pl.exclude("note", "_score_note"), "note")
    )


def _plate_verdicts(delivery: Delivery) -> pl.DataFrame:
    verdict = pl.col("verdict")
    return delivery.rows("plate_qc").sort(verdict != "fail", verdict != "warn", maintain_order=True)


LISTINGS = {
    "hits": Listing(
        "Hits", ("hits",), _hits, first=("treatment", "dose", "dose_unit", "gene", "status")
    ),
    "analysed_wells": Listing(
        "Analysed data",
        ("normalised_wells", "well_scores"),
        _analysed_wells,
        about="One row per well and readout: its contents, annotation, value and every score.",
    ),
    "plate_status": Listing("Plate status", ("plate_status",)),
    "problems": Listing("Problems", ("problems",), first=("severity",)),
    "plate_qc": Listing("Plate verdicts", ("plate_qc",), _plate_verdicts),
    "plate_controls": Listing("Plate controls", ("plate_controls",)),
    "plate_control_pairs": Listing("Plate control pairs", ("plate_control_pairs",)),
    "screen_qc": Listing("Screen QC", ("screen_qc",)),
    "screen_controls": Listing("Screen controls", ("screen_controls",)),
    "fold_distributions": Listing("Fold distributions", ("fold_distributions",)),
    "replicate_agreement": Listing("Replicate agreement", ("replicate_agreement",)),
    "well_outliers": Listing("Robust PCA", ("well_outliers",)),
    "decisions": Listing("Decisions", ("decisions",)),
    "run_inputs": Listing("Input files", ("run_inputs",), about="One row per input file."),
}
