"""Hits: the treatments that changed a readout."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from typing import Any

import polars as pl

from screen_platform.analysis.groups import group_ids
from screen_platform.analysis.keys import CONDITION, CONTEXT, TREATMENT
from screen_platform.analysis.labels import joined
from screen_platform.analysis.viability.hits import SCORES, WITHOUT_CALL
from screen_platform.analysis.viability.rules import BY_EFFECT, BY_FOLD
from screen_platform.common.problems import counted, listing
from screen_platform.features.plates.reasons import why_undefined
from screen_platform.features.viability.delivered import delivered_rules
from screen_platform.features.viability.methods import hit_methods, hit_rule
from screen_platform.features.viability.sections import repeats
from screen_platform.report.crowds import uncovered
from screen_platform.report.delivery import Delivery, once_a_delivery
from screen_platform.report.feature import Feature, Finding, Overview, Tile, Tone
from screen_platform.report.listings import Abridgement, Listing, where_the_rest_is
from screen_platform.report.packing import with_figures_as_shown
from screen_platform.report.section import Content, Section, table
from screen_platform.report.wording import context_name, readout_labels
from screen_platform.screen.structures.headers import smiles_columns
from screen_platform.tables import TABLES
from screen_platform.tables.columns import annotation_columns

ANNOTATIONS_IN_VIEW = 2
SIZES = {BY_FOLD: "fold", BY_EFFECT: "effect_pct"}
"""By what a hit needs, the column that it is ranked by beside its score."""
MOST_TESTS = 100_000
"""On the page. Only inactive ones are left out."""


def _ranked(delivery: Delivery) -> pl.DataFrame:
    """Hits lead, the strongest first; then whatever has no answer, the weak and the inactive."""
    reasons = [
        pl.when(pl.col(name).is_null()).then(pl.lit(f"no {name}: {reason}"))
        for name, reason in why_undefined(delivery).items()
    ]
    note = joined(*reasons) if reasons else pl.lit(None, pl.String)
    whys = {status: why for status, why in WITHOUT_CALL.items() if status != "not scored"}
    no_call = pl.col("status").replace_strict(whys, default=None)
    rank = pl.col("status").replace_strict({"hit": 0, "weak": 2, "inactive": 3}, default=1)
    return (
        delivery.rows("hits")
        .with_columns(note=pl.coalesce(no_call, note))
        .sort(rank, "is_unreliable", -pl.col("score").abs(), nulls_last=True, maintain_order=True)
    )


HITS = Listing(
    "Hits",
    ("hits",),
    _ranked,
    first=(*TREATMENT, "gene", "status"),
    descriptions={"note": "Why a figure is undefined, or there is no call."},
    if_huge=Abridgement(pl.col("status") != "inactive", "the tests that are not inactive"),
)
LIMITS = Listing(
    "Hits under other limits",
    ("hit_limits",),
    headings={
        "z": "Score limit",
        "effect_limit_pct": "Effect limit (%)",
        "is_current": "In force",
        "n_tested": "Tested",
        "n_hits": "Hits",
        "n_expected": "Expected by chance",
        "n_expected_high": "At most",
        "n_negatives": "Negative sets",
        "n_negative_hits": "Negative hits",
    },
)


def _section(delivery: Delivery) -> Content:
    hits = delivery.rows("hits")
    details = [*SCORES, "inhibition_pct", "score_name", "direction", "is_hit", "wells", "note"]
    details += [] if hits["n_failed"].sum() else ["n_failed"]
    needs = {delivered_rules(delivery).of(name).needs for name in hits["readout"].unique()}
    details += [] if BY_EFFECT in needs else ["effect_pct"]
    details += [] if needs != {BY_EFFECT} and hits["fold"].count() else ["fold"]
    # An annotation that is the same throughout tells no treatment from another.
    annotations = annotation_columns(hits, TABLES["hits"])
    telling = [name for name in annotations if hits[name].n_unique() > 1]
    in_view = [name for name in telling if not smiles_columns([name])][:ANNOTATIONS_IN_VIEW]
    contexts = {name: hits[name].unique().sort().to_list() for name in CONTEXT}
    details += ["is_unreliable", *(name for name in annotations if name not in in_view)]
    details += [name for name, values in contexts.items() if len(values) == 1]
    listed, left_out = _abridged(delivery)
    tables = table(listed, HITS, details=details)
    if left_out:
        tables = {"hits": replace(tables["hits"], rows=with_figures_as_shown(tables["hits"].rows))}
    counts = _counts(delivery)
    text = {
        "rule": hit_rule(delivery),
        "counts": counts,
        "columns": _count_columns(counts),
        "filters": {name: values for name, values in contexts.items() if len(values) > 1},
    }
    # The hits are a block of their own, so that opening the page unpacks only them.
    data = {"only_hits": tables["hits"].rows.filter("is_hit")}
    return Content(text, data, tables, left_out=left_out)


def _abridged(delivery: Delivery) -> tuple[Delivery, str]:
    """Without the inactive tests that a very large screen has no room for, and a word on them."""
    hits = delivery.rows("hits")
    if hits.height <= MOST_TESTS:
        return delivery, ""
    is_inactive, size = hits["status"] == "inactive", hits["score"].abs()
    room = max(MOST_TESTS - int((~is_inactive).sum()), MOST_TESTS // 10)
    if is_inactive.sum() <= room:
        return delivery, ""
    limit = ceil(100 * size.filter(is_inactive).top_k(room + 1).sort()[0]) / 100
    kept = hits.filter(~is_inactive | (size > limit).fill_null(True))
    return delivery.with_tables(hits=kept), (
        f"To keep this file small, the table of tests leaves out the {hits.height - kept.height:,} "
        f"inactive ones whose score lies within ±{limit:g}; the counts and figures include them. "
        f"{where_the_rest_is(delivery, HITS)}"
    )


def _plot(delivery: Delivery) -> Content | None:
    hits, rules = delivery.rows("hits"), delivered_rules(delivery)
    if not hits["is_hit"].count():
        return None
    own = [
        {"readout": name, **rules.of(name)._asdict()} for name in hits["readout"].unique().sort()
    ]
    data = {
        "hit_rules": pl.DataFrame(own).drop("z_weak"),
        "ranking": _ranking(hits, {rule["needs"] for rule in own}),
        "hit_limits": delivery.rows("hit_limits").drop("screen"),
    }
    return Content({"has_limits": delivery.has("hit_limits")}, data)


def _ranking(hits: pl.DataFrame, needs: set[str]) -> pl.DataFrame:
    """The tests that can be seen in some ranking, with their rank in each that shows them."""
    measures = ["score", "fold", "effect_pct"]
    is_called = hits["is_hit"].is_not_null()
    call = pl.when("is_hit").then(pl.col("direction") + " hit").otherwise("status")
    points = hits.select(*measures, call=call, context=group_ids(hits, CONTEXT))
    points = points.with_row_index().filter(is_called)
    ranks = []
    for name in ["score", *(SIZES[need] for need in sorted(needs) if need in SIZES)]:
        ranked = points.with_columns(rank=pl.col(name).rank("ordinal").over("context"))
        is_drawn = uncovered(ranked, "rank", name, by=["context", "call"], grid=(200, 120))
        ranks.append(
            ranked.select(pl.when(is_drawn).then("rank").alias(f"{name}_rank")).to_series()
        )
    drawn = points.select("index", "call", *ranks).filter(
        pl.any_horizontal(pl.col("^.*_rank$").is_not_null())
    )
    described = hits.select(*CONTEXT, *TREATMENT, "gene", *measures)[drawn["index"]]
    return described.hstack(drawn.drop("index"))


@once_a_delivery
def _counts(delivery: Delivery) -> list[dict[str, Any]]:
    hits = delivery.rows("hits")
    direction, status = pl.col("direction"), pl.col("status")
    return (
        hits.group_by(CONTEXT)
        .agg(
            treatments=pl.len(),
            scored=pl.col("is_hit").count(),
            down=(direction == "down").sum(),
            up=(direction == "up").sum(),
            weak=(status == "weak").sum(),
            inactive=(status == "inactive").sum(),
            **{name: (status == name).sum() for name in WITHOUT_CALL},
        )
        .sort(CONTEXT)
        .with_columns(context=context_name(labels=readout_labels(delivery)))
        .to_dicts()
    )


def _count_columns(counts: list[dict[str, Any]]) -> dict[str, str]:
    def if_any(*names: str) -> dict[str, str]:
        return {name: name[0].upper() + name[1:] for name in names if any(r[name] for r in counts)}

    hits = {"treatments": "Tests", "down": "Down hits", "up": "Up hits"}
    return hits | if_any("weak") | {"inactive": "Inactive"} | if_any(*WITHOUT_CALL)


def _overview(delivery: Delivery) -> Overview:
    hits = delivery.rows("hits")
    counts, findings = _counts(delivery), [*_cautions(hits), *_on_withheld(delivery)]
    lines = [("Hits", _in_words(row)) for row in counts]
    if not hits["is_hit"].count():
        findings.append(Finding("fail", "No treatment has a call.", "hits"))
        return Overview("Hits could not be called.", findings, counts=lines)
    down, up = (sum(row[direction] for row in counts) for direction in ("down", "up"))
    tiles = [Tile("Down hits", down, "down"), Tile("Up hits", up, "up")]
    ways = {delivered_rules(delivery).of(name).way for name in hits["readout"].unique()}
    if ways in ({-1}, {1}):
        tiles = [Tile("Hits", down + up, "up" if ways == {1} else "down")]
    headline = f"{counted(down + up, 'hit')}." if down + up else "No hits."
    if (n := hits.filter("is_hit").n_unique(TREATMENT[::3])) < down + up:
        headline = f"{counted(down + up, 'hit')} from {counted(n, 'treatment')}."
    return Overview(headline, findings, tiles, lines)


def _in_words(row: dict[str, Any]) -> str:
    names = ["down", "up", *["weak"] * (row["weak"] > 0), "inactive"] if row["scored"] else []
    names += [name for name in WITHOUT_CALL if row[name]]
    counts = ", ".join(f"{row[name]:,} {name}" for name in names)
    return f"{row['context']}: {counts}"


def _cautions(hits: pl.DataFrame) -> Iterator[Finding]:
    if n := hits.filter("is_hit", qc_verdict="fail").height:
        text = f"{counted(n, 'hit')} with a well on a failed plate that was accepted or kept."
        yield Finding("warn", text, "hits")
    for status, why in WITHOUT_CALL.items():
        if n := hits.filter(status=status).height:
            tone: Tone = "info" if status == "unreliable" else "warn"
            yield Finding(tone, f"{counted(n, 'test')} without a call ({status}): {why}.", "hits")


def _on_withheld(delivery: Delivery) -> Iterator[Finding]:
    withheld = delivery.rows("withheld_calls").filter(pl.col("status") != "hit")
    if n := withheld.n_unique(CONDITION):
        plates = listing(withheld["plate"].unique(maintain_order=True).to_list())
        text = f"Failed plates, each on its own, would give {counted(n, 'more call')}: {plates}."
        yield Finding("warn", text, "repeats")


FEATURE = Feature(
    ("hits",),
    [
        Section("hits", "Hits", _section),
        Section("repeats", "Plates to repeat", repeats.plates_to_repeat),
        Section("hit_plot", "Ranking", _plot),
    ],
    [HITS, LIMITS, repeats.PLATES, repeats.CALLS],
    hit_methods,
    _overview,
)
