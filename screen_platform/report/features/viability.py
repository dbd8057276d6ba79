"""Hits: the treatments that changed a readout."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from screen_platform.analysis.keys import CONTEXT, TREATMENT
from screen_platform.analysis.labels import joined
from screen_platform.analysis.viability.hits import SCORES
from screen_platform.problems import counted
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Feature, Finding, Overview, Tile
from screen_platform.report.listings import Listing
from screen_platform.report.methods import hit_methods, hit_rule
from screen_platform.report.reasons import why_undefined
from screen_platform.report.section import Content, Section, table
from screen_platform.report.wording import context_name
from screen_platform.tables import TABLES
from screen_platform.tables.columns import annotation_columns

ANNOTATIONS_IN_VIEW = 2


def _ranked(delivery: Delivery) -> pl.DataFrame:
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


HITS = Listing(
    "Hits",
    ("hits",),
    _ranked,
    first=(*TREATMENT, "gene", "status"),
    descriptions={"note": "Why a figure is undefined."},
)


def _section(delivery: Delivery) -> Content:
    hits = delivery.rows("hits")
    details = [*SCORES, "inhibition_pct", "score_name", "direction", "is_hit", "wells", "note"]
    # An annotation that is the same throughout tells no treatment from another.
    annotations = annotation_columns(hits, TABLES["hits"])
    in_view = [name for name in annotations if hits[name].n_unique() > 1][:ANNOTATIONS_IN_VIEW]
    contexts = {name: hits[name].unique().sort().to_list() for name in CONTEXT}
    details += ["is_unreliable", *(name for name in annotations if name not in in_view)]
    details += [name for name, values in contexts.items() if len(values) == 1]
    tables = table(delivery, HITS, details=details)
    counts = _counts(hits)
    text = {
        "rule": hit_rule(delivery),
        "counts": counts,
        "columns": _count_columns(counts),
        "filters": {name: values for name, values in contexts.items() if len(values) > 1},
    }
    # The hits are a block of their own, so that opening the page unpacks only them.
    return Content(text, {"only_hits": tables["hits"].rows.filter("is_hit")}, tables)


def _plot(delivery: Delivery) -> Content | None:
    """Draws the hit table's rows."""
    has_scores = delivery.rows("hits")["is_hit"].count()
    return Content({"rule": delivery.settings.hits.model_dump()}) if has_scores else None


def _counts(hits: pl.DataFrame) -> list[dict[str, Any]]:
    direction, status = pl.col("direction"), pl.col("status")
    return (
        hits.group_by(CONTEXT)
        .agg(
            treatments=pl.len(),
            scored=pl.col("is_hit").count(),
            down=(direction == "down").sum(),
            up=(direction == "up").sum(),
            unreliable=(pl.col("is_hit") & pl.col("is_unreliable")).sum(),
            inactive=(status == "inactive").sum(),
            not_tested=(status == "not tested").sum(),
            not_scored=(status == "not scored").sum(),
        )
        .sort(CONTEXT)
        .with_columns(context=context_name())
        .to_dicts()
    )


def _count_columns(counts: list[dict[str, Any]]) -> dict[str, str]:
    rare = {"unreliable": "Unreliable hits", "not_tested": "Not tested", "not_scored": "Not scored"}
    return {"treatments": "Tests", "down": "Down hits", "up": "Up hits", "inactive": "Inactive"} | {
        name: label for name, label in rare.items() if any(row[name] for row in counts)
    }


def _overview(delivery: Delivery) -> Overview:
    hits = delivery.rows("hits")
    counts, findings = _counts(hits), list(_cautions(hits))
    lines = [("Hits", _in_words(row)) for row in counts]
    if not hits["is_hit"].count():
        findings.append(Finding("fail", "No treatment has a score.", "hits"))
        return Overview("Hits could not be called.", findings, counts=lines)
    down, up = (sum(row[direction] for row in counts) for direction in ("down", "up"))
    tiles = [Tile("Down hits", down, "down"), Tile("Up hits", up, "up")]
    headline = f"{counted(down + up, 'hit')}." if down + up else "No hits."
    if (n := hits.filter("is_hit").n_unique(TREATMENT[::3])) < down + up:
        headline = f"{counted(down + up, 'hit')} from {counted(n, 'treatment')}."
    return Overview(headline, findings, tiles, lines)


def _in_words(row: dict[str, Any]) -> str:
    names = ["down", "up", "inactive"] if row["scored"] else []
    names += [name for name in ("not_tested", "not_scored") if row[name]]
    counts = ", ".join(f"{row[name]:,} {name.replace('_', ' ')}" for name in names)
    return f"{row['context']}: {counts}"


def _cautions(hits: pl.DataFrame) -> Iterator[Finding]:
    is_hit, status = pl.col("is_hit"), pl.col("status")
    cautions = [
        (is_hit & (pl.col("qc_verdict") == "fail"), "hit", "with a well on a failed plate"),
        (
            is_hit & pl.col("is_unreliable"),
            "hit",
            "marked unreliable, being measured in dying cells",
        ),
        (status == "not tested", "test", "without a usable well: not tested, rather than inactive"),
        (status == "not scored", "test", "without a score: not scored, rather than inactive"),
    ]
    for condition, noun, caution in cautions:
        if n := hits.select(condition.sum()).item():
            yield Finding("warn", f"{counted(n, noun)} {caution}.", "hits")


FEATURE = Feature(
    ("hits",),
    [Section("hits", "Hits", _section), Section("hit_plot", "Ranking", _plot)],
    [HITS],
    hit_methods,
    _overview,
)
