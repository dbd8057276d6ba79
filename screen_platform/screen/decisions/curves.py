"""The decisions that are about curves. Which curve each means is known only to the analysis."""

import polars as pl

from screen_platform.analysis.dose_response.decisions.names import curve_terms, folded
from screen_platform.screen.decisions.rows import CURVE_ACTIONS
from screen_platform.screen.readings.definitions import Definitions
from screen_platform.settings import Settings


def standing_on_curves(decisions: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Of a screen's `decision_rows`. Those on a readout that a re-analysis leaves out have nothing
    to be followed on, and are no mistake."""
    rows = decisions.filter(pl.col("action").is_in(CURVE_ACTIONS), pl.col("revoked_by").is_null())
    if rows.height and (absent := set(map(folded, Definitions(settings).not_analysed))):
        readouts = (folded(curve_terms(name).get("readout", "")) for name in rows["curve"])
        rows = rows.filter([readout not in absent for readout in readouts])
    return rows.drop("plate")
