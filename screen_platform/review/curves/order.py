"""The order in which curves are reviewed, and its pages."""

from collections.abc import Mapping
from threading import Lock
from typing import Any

import polars as pl

from screen_platform.analysis.dose_response.curves import CURVE
from screen_platform.analysis.dose_response.decisions.names import GR, Key, curve_name
from screen_platform.analysis.dose_response.decisions.rulings import as_rows
from screen_platform.analysis.dose_response.doubts import DOUBTS
from screen_platform.analysis.dose_response.overruling import REVIEWS
from screen_platform.analysis.fitting.frames import key_columns
from screen_platform.analysis.labels import in_counting_order
from screen_platform.engine.curve_bench import CurveBench, Rows

CURVES_PER_PAGE = 50
LISTED = ["curve_class", "doubts", "needs_review", "review"]
SHOWN = {
    "all": pl.lit(True),
    "waiting": pl.col("needs_review"),
    **{review: pl.col("review").eq_missing(review) for review in REVIEWS},
}


class CurveOrder:
    """It is settled once, so that no decision moves a curve from under its reviewer."""

    def __init__(self, bench: CurveBench, fit: str) -> None:
        self._bench, self._fit = bench, fit
        self._automatic: pl.DataFrame | None = None
        self._places: dict[Key, int] = {}
        self._decided: dict[Key, tuple[list[str], dict[str, Any]]] = {}
        """The ids of a curve's decisions, and what they make of it."""
        self._lock = Lock()

    def rows(self, decisions: Mapping[Key, Rows]) -> pl.DataFrame:
        with self._lock:
            decided = self._under(decisions)
            if self._automatic is None:
                self._automatic = self._ordered(decided)
                keys = self._automatic.select(CURVE).rows()
                self._places = {key: place for place, key in enumerate(keys)}
            return _overlaid(self._automatic, self._places, decided)

    def _under(self, decisions: Mapping[Key, Rows]) -> dict[Key, dict[str, Any]]:
        """Only a curve whose decisions have changed is fitted again."""
        ids = {key: [row["id"] for row in rows] for key, rows in decisions.items()}
        if changed := [key for key in ids if ids[key] != self._decided.get(key, [None])[0]]:
            rulings = self._bench.rulings([row for key in changed for row in decisions[key]])
            curves = self._bench.fits(self._fit).only(
                as_rows(rulings.on(key, self._fit) for key in changed)
            )
            for key, row in zip(
                curves.select(CURVE).rows(), curves[LISTED].to_dicts(), strict=True
            ):
                self._decided[key] = ids[key], row
        return {key: self._decided[key][1] for key in ids}

    def _ordered(self, decided: dict[Key, dict[str, Any]]) -> pl.DataFrame:
        """Those that wait, by their gravest doubt; then the other endpoints; then other reads."""
        curves = self._bench.fits(self._fit).table()
        if self._fit == GR:
            curves = curves.filter(pl.col("n_wells") > 0)
        curves = curves.select(*CURVE, "is_endpoint", *LISTED).with_row_index("place")
        places = {key: place for place, key in enumerate(curves.select(CURVE).rows())}
        gravest = pl.col("doubts").str.extract(r"^(\w+)").cast(pl.Enum(list(DOUBTS)))
        order = _overlaid(curves, places, decided).sort(
            pl.when("needs_review").then(gravest),
            ~pl.col("is_endpoint"),
            in_counting_order(pl.col("treatment").str.to_lowercase()),
            "place",
            nulls_last=True,
        )
        return curves[order["place"]].drop("place").with_row_index("place")


def _overlaid(
    curves: pl.DataFrame, places: Mapping[Key, int], decided: Mapping[Key, dict[str, Any]]
) -> pl.DataFrame:
    rows = [row | {"place": places[key]} for key, row in decided.items() if key in places]
    changes = pl.DataFrame(rows, curves.select("place", *LISTED).schema)
    return curves.update(changes, on="place", include_nulls=True, maintain_order="left")


def tally(curves: pl.DataFrame) -> dict[str, int]:
    return {name: curves.filter(is_shown).height for name, is_shown in SHOWN.items()}


def place_of(curves: pl.DataFrame, key: Key) -> int | None:
    wanted = pl.DataFrame([key], key_columns(CURVE), orient="row")
    found = curves.join(wanted, on=CURVE, how="semi", nulls_equal=True)
    return found["place"].item() if found.height else None


def _found(curves: pl.DataFrame, search: str) -> pl.DataFrame:
    """Those of the treatment that has this very name, or else those that have every word."""
    if not (words := search.lower().split()):
        return curves
    named = curves.filter(pl.col("treatment").str.to_lowercase() == " ".join(words))
    label = pl.concat_str(pl.col(CURVE).cast(pl.String), separator=" ", ignore_nulls=True)
    has_words = (label.str.to_lowercase().str.contains(word, literal=True) for word in words)
    return named if named.height else curves.filter(*has_words)


def page_of(
    curves: pl.DataFrame, fit: str, show: str, search: str, beside: int | None, *, is_after: bool
) -> dict[str, Any]:
    """The page after or before the place `beside`, which need not be shown any longer. Without
    one it is the page of the first curve that waits."""
    shown = _found(curves, search).filter(SHOWN[show])
    if beside is None:
        first = shown["needs_review"].arg_true().head(1).sum()
        start = end = int(first) // CURVES_PER_PAGE * CURVES_PER_PAGE
    else:
        start = end = int((shown["place"] < beside + is_after).sum())
    if beside is None or is_after:
        end = start + CURVES_PER_PAGE
    else:
        start = max(end - CURVES_PER_PAGE, 0)
    rows = shown[start:end]
    names = [curve_name(key, GR if fit == GR else None) for key in rows.select(CURVE).rows()]
    return {
        "start": start,
        "shown": shown.height,
        "curves": rows.drop("place").with_columns(name=pl.Series(names, dtype=pl.String)),
        "tally": tally(curves),
    }
