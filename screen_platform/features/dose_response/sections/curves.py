"""What the sections on dose-response, GR and its static and toxic parts have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from screen_platform.analysis.dose_response import CLASSES, FLAGS
from screen_platform.analysis.dose_response.curves import CURVE
from screen_platform.analysis.keys import CONTEXT
from screen_platform.analysis.labels import joined, plain
from screen_platform.analysis.plates.assays import VIABILITY
from screen_platform.analysis.plates.soundness import FAILED_QC
from screen_platform.common.problems import listing
from screen_platform.features.dose_response.sections.headings import HEADINGS
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Finding
from screen_platform.report.listings import Listing
from screen_platform.report.section import Content, table

IN_VIEW = {"treatment", "cell_line", "split", "curve_class", "dss", "rmse", "flags", "review"}
DRAWN = "^fit_.*$"
IS_STANDING = pl.col("status").ne_missing(FAILED_QC)


def dose_text(dose: pl.Expr, unit: pl.Expr) -> pl.Expr:
    """Such as `0.25 µM`."""
    return plain(dose.round_sig_figs(3)) + (" " + unit.replace("uM", "µM")).fill_null("")


def flag_legend(rows: pl.DataFrame, meanings: Mapping[str, str]) -> dict[str, str]:
    """Those that occur."""
    used = set(rows["flags"].drop_nulls().unique().str.split("; ").explode())
    return {name: meaning for name, meaning in meanings.items() if name in used}


def plates_to_repeat(withheld: pl.DataFrame, what: str, section: str) -> Finding:
    plates = withheld["failed_plates"].str.split("; ").explode().unique().sort().to_list()
    return Finding("warn", f"{what}, as plates failed QC. Repeat {listing(plates, 4)}.", section)


def without_idle_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """Leaves out what only time courses, outliers, second phases and decisions fill."""
    idle = [c.name for c in rows if c.name.startswith(("outlier", "ec50_2")) and not c.count()]
    idle += [c.name for c in rows if c.name == "n_left_out" and not c.sum()]
    return rows.drop(*idle, *(["is_endpoint"] if rows["is_endpoint"].all() else []))


@dataclass(frozen=True)
class Curves:
    """A table of curves, by the names of its columns."""

    title: str
    source: str
    response: str | None
    """The column of dose_points; None where each `component` has its own."""
    potency: str
    midpoint: str
    plateau: str
    effect: str
    area: str

    @property
    def potencies(self) -> tuple[str, ...]:
        """Those that a curve may be ranked by: EC50 leads in some assays."""
        return (self.potency, self.midpoint) if self.response == "response" else (self.potency,)

    @cached_property
    def listing(self) -> Listing:
        reported = {
            f"{name}_or_bound": f"{HEADINGS[name]} with its unit, or the dose that it lies beyond."
            for name in self.potencies
        }
        return Listing(
            self.title,
            (self.source,),
            self._rows,
            first=(
                "treatment",
                "cell_line",
                "time_h",
                "split",
                "readout",
                *reported,
                "curve_class",
            ),
            headings=HEADINGS,
            descriptions=reported
            | {
                "rmse": ("Root mean square distance of the wells from the best curve."),
            },
        )

    def withheld(self, potency: str) -> Listing:
        def rows(delivery: Delivery) -> pl.DataFrame:
            dose = _bounded_text(pl.col("relation_if_accepted"), pl.col("dose_if_accepted"))
            ends = delivery.rows("withheld_potencies").filter("is_endpoint", metric=potency)
            return ends.select("failed_plates", "treatment", *CONTEXT, if_accepted=dose)

        name = HEADINGS[potency]
        return Listing(
            f"Plates to repeat for {name}",
            ("withheld_potencies",),
            rows,
            alias=f"withheld_{potency}",
            headings={"if_accepted": f"{name} if accepted (not a result)"},
            descriptions={"if_accepted": f"The {name} or bound that the failed plates would give."},
        )

    def _fitted(self, delivery: Delivery) -> pl.DataFrame:
        """No rows if no well has this response, as when a screen was not run for GR."""
        rows = delivery.rows(self.source)
        is_withheld = delivery.rows("withheld_potencies")["metric"].is_in(self.potencies).any()
        return rows if rows["n_wells"].sum() or (self.response and is_withheld) else rows.clear()

    def _rows(self, delivery: Delivery) -> pl.DataFrame:
        is_drawn = (pl.col("fit") == "sigmoid") | pl.col("fit_midpoint").is_not_null()
        about_mean = pl.col("rss") / (1 - pl.col("r2").fill_null(0))
        has_two = pl.col("fit_height_2").is_not_null()
        squares = pl.when(has_two).then("fit_rss").when(is_drawn).then("rss")
        squares = squares.when(fit="flat").then(about_mean)
        rows = self._fitted(delivery).with_columns(
            pl.when(is_drawn).then(pl.col(self.midpoint, self.plateau, "hill")),
            *map(or_bound, self.potencies),
            rmse=(squares / pl.col("n_wells")).sqrt().fill_nan(None),
        )
        if not _leads(rows, self.potency):
            rows = rows.drop(f"^{self.potency}(_relation|_low|_high)?$", "dss")
        last = ("rmse", "flags", "reason")
        return without_idle_columns(rows.select(pl.exclude(*last, DRAWN), *last))

    def content(self, delivery: Delivery) -> Content | None:
        rows = self._fitted(delivery)
        withheld = {
            name: shown
            for potency in (self.potencies if self.response else ())
            for name, shown in table(delivery, self.withheld(potency)).items()
        }
        if not ((rows["fit"] != "none").any() or withheld):
            return None
        in_view = {*IN_VIEW, *(name for name in self.potencies if _leads(rows, name))}
        if _leads(rows, self.potency):
            in_view |= {"r2", self.effect, self.area, f"{self.effect}_bound", f"{self.area}_bound"}
        if "ec50" in in_view:
            in_view |= {"ec50_low", "ec50_high", "efficacy", "hill", "direction"}
        if (rows["status"] != "ok").any():
            in_view.add("status")
        if not rows["curve_class"].count():  # results of earlier versions
            in_view.add("fit")
        reported = (f"{name}_or_bound" for name in self.potencies)
        text = {
            "flags": flag_legend(rows, FLAGS),
            "classes": {
                name: about for name, about in CLASSES.items() if name in rows["curve_class"]
            },
            "terms": sorted(set(rows["assay", "response_scale"].rows())) if "assay" in rows else [],
        }
        details = [name for name in (*rows.columns, *reported) if name not in in_view]
        return Content(
            text,
            {f"{self.source}_wells": self._wells(delivery, rows)},
            table(delivery, self.listing, details=details) | withheld,
        )

    def _wells(self, delivery: Delivery, curves: pl.DataFrame) -> pl.DataFrame:
        """What is drawn of each curve, in the order of the listing: its wells and its fit."""
        points = delivery.rows("dose_points").filter(pl.col("treatment_2").is_null())
        key, response, bound = CURVE, pl.col(self.response or "response"), pl.col("bound")
        if not self.response:
            key = [*CURVE, "component"]
            points = pl.concat(
                points.with_columns(component=pl.lit(part), response=f"gr_{part}")
                for part in ("static", "toxic")
            )
        is_own = pl.lit(self.response == "response") & (pl.col("assay") != VIABILITY)
        points = _with_omissions(points.filter(response.is_not_null()), delivery, self.response)
        if delivery.settings.dose_response.cap:
            response = pl.when(is_own).then(response).otherwise(response.clip(None, 1.0))
        is_reversed = is_own & (pl.col("effect_direction") == "down")
        mark = (
            pl.when("is_failed")
            .then(pl.lit("failed"))
            .when(pl.col("omission").is_not_null())
            .then("omission")
            .when(is_reversed)
            .then(bound.replace({"<": ">", ">": "<"}))
            .otherwise(bound)
        )
        wells = points.group_by(key).agg(
            doses=pl.col("dose").round_sig_figs(6), responses=response.round_sig_figs(4), marks=mark
        )
        # Results of earlier versions have only the reported parameters, and begin at the vehicle.
        is_toxic = pl.col("component") == "toxic" if "component" in key else pl.lit(False)
        sigmoid = {
            "fit_baseline": pl.coalesce("fit_baseline", pl.when(is_toxic).then(0.0).otherwise(1.0)),
            "fit_plateau": pl.coalesce("fit_plateau", self.plateau),
            "fit_midpoint": pl.coalesce("fit_midpoint", pl.when(fit="sigmoid").then(self.midpoint)),
            "fit_slope": pl.coalesce("fit_slope", "hill"),
        }
        aligned = curves.select(*key, "^fit_.*_2$", **sigmoid).join(
            wells, on=key, how="left", nulls_equal=True, maintain_order="left"
        )
        return aligned.select(pl.col("doses", "responses", "marks").fill_null([]), DRAWN)


def _with_omissions(points: pl.DataFrame, delivery: Delivery, response: str | None) -> pl.DataFrame:
    """Adds `omission`: aside, or left out. The parts of GR leave out what GR does by decision."""
    fitted, is_decided = response or "gr", pl.col("decision").is_not_null()
    omitted = delivery.rows("set_aside_wells").filter(is_decided | bool(response), fitted=fitted)
    if omitted.is_empty():
        return points.with_columns(omission=pl.lit(None, pl.String))
    well = [*CURVE, "dose", "plate", "well", "replicate", fitted]
    # Rows of a table may be alike in everything, and only some of them omitted.
    nth = pl.int_range(pl.len()).alias("nth")
    omission = pl.when(is_decided).then(pl.lit("left out")).otherwise(pl.lit("aside"))
    omitted = omitted.rename({"response": fitted}).select(*well, nth.over(well), omission=omission)
    return points.with_columns(nth.over(well if response else [*well, "component"])).join(
        omitted, on=[*well, "nth"], how="left", nulls_equal=True, maintain_order="left"
    )


def or_bound(potency: str) -> pl.Expr:
    """Such as `0.25 µM` or `> 10 µM`."""
    relation = pl.col(f"{potency}_relation")
    bound = pl.when(relation == ">").then("dose_max").when(relation == "<").then("dose_min")
    return _bounded_text(relation, pl.coalesce(potency, bound)).alias(f"{potency}_or_bound")


def _bounded_text(relation: pl.Expr, dose: pl.Expr) -> pl.Expr:
    text = dose_text(dose, pl.col("dose_unit"))
    return joined(pl.when(relation != "=").then(relation), text, separator=" ")


def _leads(rows: pl.DataFrame, potency: str) -> bool:
    return "lead_potency" not in rows.columns or potency in rows["lead_potency"]
