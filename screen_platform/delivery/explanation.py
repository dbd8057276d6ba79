"""Trace a treatment's results back to its wells, plates, files, settings and decisions."""

from dataclasses import dataclass

import polars as pl

from screen_platform.analysis.keys import CONDITION, CONTEXT, DRUG_SLOTS, PLATE_GROUP, READING
from screen_platform.analysis.labels import joined, plain, treatment_name
from screen_platform.analysis.viability.hits import WITHOUT_CALL
from screen_platform.analysis.viability.rules import BY_EFFECT, BY_FOLD, Rules
from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.delivery.differences import flattened
from screen_platform.delivery.quantities import Dose
from screen_platform.delivery.treatments import NAMES, Treatments, spelled_as_in
from screen_platform.features.viability.delivered import delivered_rules
from screen_platform.report.delivery import Delivery
from screen_platform.report.record import run_facts
from screen_platform.settings import Settings

FURTHER_RESULTS = {
    # table: title, columns
    "dose_response_metrics": (
        "Dose-response",
        "status curve_class direction ic50_relation ic50 ec50_relation ec50 efficacy "
        "dose_min dose_max e_max review reason flags",
    ),
    "gr_metrics": (
        "Growth rate",
        "status fit gr50_relation gr50 dose_min dose_max gr_max review reason flags",
    ),
    "synergy_scores": (
        "Synergy",
        "status call design combination_index shift hsa bliss loewe zip reason flags",
    ),
    "phenotype_distances": ("Morphology", "status is_active m_dist mp_value n_wells note"),
    "cell_cycle_shifts": ("Cell cycle", "status gaining_phase total_shift n_wells flags"),
}
TRACED = [
    *FURTHER_RESULTS,
    *("hits", "hit_changes", "normalised_wells", "well_scores", "raw_plates", "dose_points"),
    *("plate_qc", "plate_status", "masking_effects", "decisions", "curve_decisions"),
    *("readout_assays", "position_corrections"),
]
OF_PLATES = {"controls", "normalise", "scores", "hits", "qc"}
"""Settings shown even at their defaults. Any other is shown where it has been changed."""
LABELS = ["treatment", "gene", *CONTEXT]


@dataclass(frozen=True)
class Question:
    name: str
    cell_line: str | None = None
    readout: str | None = None
    dose: Dose | None = None


def explain(screen: Delivery, question: Question) -> dict[str, pl.DataFrame]:
    """Tables by title, from the result back to the run. Those without rows are left out."""
    asked = _asked(screen, question)
    hits, wells = asked["hits"], asked["normalised_wells"]
    wells = _with_origins(screen, wells)
    points = asked["dose_points"].filter(pl.col("plate").is_null())
    # A well of a plate that is not analysed is named only in hits.
    listed = hits["wells"].str.split(", ").explode().str.replace(r" \w+$", "").drop_nulls()
    plates = set(wells["plate"]) | set(listed)
    parts = {
        "Hit calls": _named(hits.with_columns(why=_why(delivered_rules(screen)))).select(
            *LABELS,
            pl.coalesce(pl.col("direction") + " hit", "status").alias("call"),
            *("score", "score_name", "fold", "effect_pct", "n_replicates", "why"),
        ),
        "Assay": screen.rows("readout_assays")
        .filter(pl.col("readout").is_in(pl.concat([wells["readout"], points["readout"]]).implode()))
        .select("readout", "assay", "reason"),
        **{
            title: _named(asked[name]).select(
                c for c in (*LABELS, "dose_unit", *columns.split()) if c in _kept(asked[name])
            )
            for name, (title, columns) in FURTHER_RESULTS.items()
        },
        "Wells": _named(wells).select(
            *(
                "plate",
                "well",
                "treatment",
                "role",
                *CONTEXT,
                "bound",
                "value",
                "blank",
                "baseline",
            ),
            *(
                "normalised_to",
                "fold",
                "corrected_fold",
                *(hits["score_name"].unique().sort() if hits.height else ()),
            ),
            *("source_file", "read_as", "note"),
        ),
        "Responses": _named(points).select(
            "treatment", *CONTEXT, "replicate", "cell_count", "relative_count", "gr", "reason"
        ),
        "Plates": _plates(screen, wells, plates),
        "Decisions": _decisions(screen, plates, asked["curve_decisions"]["id"]),
        "Earlier calls": _named(asked["hit_changes"]).select(
            "changed_at", "change", "direction", *LABELS, "score_before", "score_after", "cause"
        ),
        "Files": _files(screen, wells),
        "Settings": _pairs("setting", _settings(screen)),
        "Run": _pairs("of", run_facts(screen)),
    }
    return {title: rows for title, rows in parts.items() if rows.height}


def _asked(screen: Delivery, question: Question) -> dict[str, pl.DataFrame]:
    """The rows that the question is about, of each table that has treatments."""
    tables = {name: screen.rows(name) for name in TRACED if "treatment" in screen.rows(name)}
    names = Treatments(screen.screen, tables.values()).called(question.name)

    def holds_it(rows: pl.DataFrame, dose: Dose | None = None) -> pl.DataFrame:
        """A curve spans its doses, so it stays."""
        in_slots = []
        for name, amount, unit in (slot for slot in DRUG_SLOTS if slot[0] in rows):
            in_slots.append(pl.col(name).is_in(names))
            if dose and amount in rows:
                in_slots[-1] &= pl.col(amount).is_close(dose.amount, rel_tol=1e-3)
                in_slots[-1] &= pl.col(unit) == dose.unit if dose.unit else pl.lit(True)
        return rows.filter(pl.any_horizontal(in_slots))

    tables = {name: holds_it(rows) for name, rows in tables.items()}
    for column, typed in (("cell_line", question.cell_line), ("readout", question.readout)):
        if typed:
            known = (value for rows in tables.values() if column in rows for value in rows[column])
            wanted = pl.col(column) == spelled_as_in(known, typed, column.replace("_", " "))
            tables = {
                n: rows.filter(wanted) if column in rows else rows for n, rows in tables.items()
            }
    at_dose = {name: holds_it(rows, question.dose) for name, rows in tables.items()}
    dosed = [name for name, rows in tables.items() if "dose" in rows and rows.height]
    if question.dose and not any(at_dose[name].height for name in dosed):
        doses = {
            Dose(*row)
            for table in dosed
            for name, *dose in DRUG_SLOTS
            for row in tables[table].filter(pl.col(name).is_in(names))[dose].unique().rows()
            if row[0] is not None
        }
        given = listing(sorted(doses, key=lambda dose: dose.amount), 20) or "none"
        raise InputError(Problem(f"it was not given at {question.dose}. Its doses: {given}."))
    return at_dose


def _kept(rows: pl.DataFrame) -> set[str]:
    """A dose is part of its treatment's name; only a curve needs the unit beside it."""
    return set(rows.columns) - (set() if "dose_min" in rows else {"dose_unit"})


def _named(rows: pl.DataFrame) -> pl.DataFrame:
    """In order, with drugs and doses in one column."""
    order = [name for name in ("changed_at", *CONDITION, "plate", "well") if name in rows]
    name = (
        treatment_name()
        if "dose" in rows
        else joined(pl.col(n for n in NAMES if n in rows), separator=" + ")
    )
    return rows.sort(order, maintain_order=True).with_columns(treatment=name)


def _why(rules: Rules) -> pl.Expr:
    """Each test of the readout's rule, on the side that the score points to."""
    score, needs, way = pl.col("score"), rules["needs"], rules["way"]

    def test(name: str, sign: str, limit: pl.Expr) -> pl.Expr:
        is_met = pl.col(name) <= limit if sign == "<=" else pl.col(name) >= limit
        words = pl.when(is_met).then(pl.lit(sign)).otherwise(pl.lit(f"is not {sign}"))
        return pl.format("{} {} {}", pl.lit(name), words, plain(limit.cast(pl.Float64)))

    def tests(sign: str, z: pl.Expr, fold: pl.Expr) -> pl.Expr:
        return joined(
            test("score", sign, z),
            pl.when(needs == BY_FOLD).then(test("fold", sign, fold)),
            pl.when(needs == BY_EFFECT).then(test("effect_pct", ">=", rules["effect_pct"])),
            pl.when(status="weak").then(pl.lit("but far outside the noise")),
            separator=", ",
        )

    down, up = (
        tests("<=", -rules["z"], rules["fold_below"]),
        tests(">=", rules["z"], rules["fold_above"]),
    )
    return (
        pl.when(pl.col("status") == "not tested")
        .then("no usable well among " + pl.col("wells"))
        .when(pl.col("is_hit").is_null())
        .then(pl.col("status").replace_strict(WITHOUT_CALL, default=None))
        .when((way < 0) | ((way == 0) & (score < 0)))
        .then(down)
        .otherwise(up)
    )


def _with_origins(screen: Delivery, wells: pl.DataFrame) -> pl.DataFrame:
    """Adds scores, the source file, and the blank and baseline that give the fold."""
    on_plates = pl.col("plate").is_in(wells["plate"].unique().implode())
    signal, fold = pl.col("signal"), pl.col("fold")
    levels = (
        screen.rows("normalised_wells")
        .filter(on_plates)
        .group_by(PLATE_GROUP)
        .agg(
            baseline=pl.coalesce(
                pl.first("baseline_signal"), (signal / fold).filter(fold != 0).median()
            )
        )
    )
    scores = screen.rows("well_scores").filter(on_plates).rename({"note": "score_note"})
    read = screen.rows("raw_plates").filter(on_plates, "is_used")
    # A calculated readout has no raw rows of its own, but its well has.
    of_well = read.group_by("plate", "well").agg(_file=pl.first("source_file"))
    read = read.group_by(READING).agg(pl.col("source_file", "read_as").first())
    corrected = screen.rows("position_corrections").select(*READING, "corrected_fold")
    blank = pl.col("value") - signal
    masked = "masked: " + pl.col("mask_reason")
    return (
        wells.join(levels, on=PLATE_GROUP, how="left", nulls_equal=True)
        .join(scores.drop("screen"), on=READING, how="left", nulls_equal=True)
        .join(read, on=READING, how="left", nulls_equal=True)
        .join(of_well, on=["plate", "well"], how="left")
        .join(corrected, on=READING, how="left", nulls_equal=True)
        .with_columns(
            source_file=pl.coalesce("source_file", "_file"),
            blank=pl.when(blank != 0).then(blank),
            role=pl.when(pl.col("role") != "sample").then("role"),
            note=pl.coalesce(masked, "flag", "note", pl.when(fold.is_null()).then("score_note")),
        )
    )


def _plates(screen: Delivery, wells: pl.DataFrame, plates: set[str]) -> pl.DataFrame:
    before = screen.rows("masking_effects").select(
        *PLATE_GROUP, verdict_before_masking="verdict_before"
    )
    judged = (
        screen.rows("plate_qc")
        .join(wells[PLATE_GROUP], on=PLATE_GROUP, how="semi", nulls_equal=True)
        .join(before, on=PLATE_GROUP, how="left", nulls_equal=True)
    )
    return (
        screen.rows("plate_status")
        .filter(pl.col("plate").is_in(plates))
        .join(judged, on="plate", how="left", maintain_order="left")
        .select(
            *PLATE_GROUP,
            pl.coalesce("verdict", "status").alias("verdict"),
            *("z_prime", "negative_cv_pct", "n_masked", "verdict_before_masking"),
            *("is_used", "accepted"),
            reasons=joined(pl.col("reasons", "reason")),
        )
    )


def _decisions(screen: Delivery, plates: set[str], on_curves: pl.Series) -> pl.DataFrame:
    """Any on its plates, for a masked control changes every fold beside it; and on its curves."""
    return (
        screen.rows("decisions")
        .filter(
            pl.col("plate").is_null() | pl.any_horizontal(pl.col("plate", "value").is_in(plates)),
            pl.col("curve").is_null() | pl.col("id").is_in(on_curves.implode()),
        )
        .drop("screen")
    )


def _files(screen: Delivery, wells: pl.DataFrame) -> pl.DataFrame:
    """The raw files of its wells, then all that describe the screen."""
    sources = wells["source_file"].drop_nulls().unique()
    names = {*sources, *sources.str.replace(r" \[[^\[]*\]$", "")}
    is_raw = pl.col("kind") == "raw"
    return (
        screen.rows("run_inputs")
        .filter(pl.col("file").is_in(names) | (~is_raw & (pl.col("kind") != "other_screens")))
        .sort(~is_raw, pl.col("kind") == "plate_maps", maintain_order=True)
        .select("file", "kind", "sha256")
    )


def _settings(screen: Delivery) -> dict[str, str]:
    defaults = dict(flattened(Settings().model_dump(mode="json")))
    return {
        key: value
        for key, value in flattened(screen.settings.model_dump(mode="json"))
        if value != defaults.get(key) or (screen.has("hits") and key.split(".")[0] in OF_PLATES)
    }


def _pairs(what: str, values: dict[str, str]) -> pl.DataFrame:
    return pl.DataFrame(list(values.items()), {what: pl.String, "value": pl.String}, orient="row")
