"""Why figures are undefined, gathered from the notes that the analysis left on the wells."""

import polars as pl

from screen_platform.analysis.plates.normalise import undefined
from screen_platform.report.delivery import Delivery, once_a_delivery

NOTED_IN = {
    # column: the table that holds it, and its name in that table's notes
    "inhibition_pct": ("normalised_wells", "inhibition"),
    "z_samples": ("well_scores", "z_samples"),
    "z_negative": ("well_scores", "z_negative"),
    "b_score": ("well_scores", "b_score"),
}


@once_a_delivery
def why_undefined(delivery: Delivery) -> dict[str, str]:
    """The reasons for each figure that some usable well lacks."""
    notes = {table: delivery.rows(table)["note"].unique() for table in dict(NOTED_IN.values())}
    found: dict[str, pl.Series] = {
        column: notes[table].str.extract(undefined(word, "([^;]+)")).drop_nulls().unique().sort()
        for column, (table, word) in NOTED_IN.items()
    }
    return {column: ", or ".join(reasons) for column, reasons in found.items() if len(reasons)}
