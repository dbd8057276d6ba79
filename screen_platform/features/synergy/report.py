"""Drug combinations: a block's maps, and synergy against sensitivity over all blocks."""

from collections.abc import Iterator

import polars as pl

from screen_platform.analysis.keys import CONTEXT, DRUG_SLOTS
from screen_platform.analysis.labels import joined, plain
from screen_platform.analysis.plates.assays import DIRECTIONS
from screen_platform.analysis.synergy import FLAGS, MODELS
from screen_platform.analysis.synergy.blocks import BLOCK, BLOCK_NAME
from screen_platform.analysis.synergy.designs import ANCHOR, FIXED_RATIO
from screen_platform.analysis.synergy.models import MODEL_NAMES
from screen_platform.common.problems import counted
from screen_platform.features.dose_response.sections.curves import (
    IS_STANDING,
    dose_text,
    flag_legend,
    plates_to_repeat,
    without_idle_columns,
)
from screen_platform.features.synergy.series_report import INDICES, SECTIONS, SHIFTS, series_methods
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Feature, Finding, Overview, Tile
from screen_platform.report.listings import Listing
from screen_platform.report.section import Content, Section, table

HEADINGS = {
    **MODEL_NAMES,
    **{
        f"{model}_{part}": f"{name} {part}"
        for model, name in MODEL_NAMES.items()
        for part in ("call", "low", "high", "expected", "fitted")
    },
    "css": "CSS",
    "is_disputed": "Models disagree",
    "inhibition_sd": "SD",
    "n_cells": "Dose combinations",
    "n_missing_cells": "Missing",
    "n_wells": "Wells",
    "ec50": "EC50",
    "rss": "RSS",
}
IN_VIEW = {"combination", "cell_line", "split", "call", *MODELS, "is_disputed", "css"}
OF_SERIES = ("combination_index", "shift")
DESIGN_FINDINGS = {
    FIXED_RATIO: ("at fixed ratios", "combination_index", "combination index", "isobolograms"),
    ANCHOR: ("with an anchor", "shift", "potency shift", "anchors"),
}
DOUBTS = {
    "failed_plate": "with wells on a plate that failed QC, which count only if it was accepted",
    "single_agent_distorts": "with a single-agent well that distorts its row or column",
}


def _ranked(delivery: Delivery) -> pl.DataFrame:
    """The most synergistic first, by the model that decides or else the median of the four."""
    call_by = delivery.settings.synergy.call_by
    score = pl.concat_list(MODELS).list.median() if call_by == "majority" else pl.col(call_by)
    call = pl.col("call").replace_strict({"synergistic": 0, "additive": 1}, default=2)
    return delivery.rows("synergy_scores").sort(
        ~pl.col("is_endpoint"), call, -score, nulls_last=True, maintain_order=True
    )


def _blocks(delivery: Delivery) -> pl.DataFrame:
    spans = (
        pl.format(
            "{} {}–{}",
            drug,
            plain(pl.col(f"window_{dose}_min").round_sig_figs(3)),
            dose_text(pl.col(f"window_{dose}_max"), pl.col(unit)),
        )
        for drug, dose, unit in DRUG_SLOTS
    )
    # The highest window of an antagonistic block is merely its least antagonistic.
    has_window = pl.col("call").ne_missing("antagonistic") & (pl.col("window_score") > 0)
    rows = (
        _ranked(delivery)
        .with_columns(pl.when(has_window).then(pl.col("^window_.*$")))
        .with_columns(combination=BLOCK_NAME, window=pl.when(has_window).then(joined(*spans)))
    )
    optional = rows.select("^.*_(low|high)$", "^window_dose_3.*$", "baseline_pct", *OF_SERIES)
    return without_idle_columns(rows.drop(c.name for c in optional if not c.count()))


SCORES = Listing(
    "Synergy",
    ("synergy_scores",),
    _blocks,
    first=("combination", "cell_line", "time_h", "split", "readout", "call", *MODELS),
    headings=HEADINGS,
    descriptions={
        "combination": "The drugs of the block.",
        "window": "Its most synergistic doses, unless it is antagonistic or none score above 0.",
    },
)
CELLS = Listing("Synergy by dose", ("synergy_cells",), headings=HEADINGS)
AGENTS = Listing("Synergy single agents", ("synergy_single_agents",), headings=HEADINGS)


def _withheld(delivery: Delivery) -> pl.DataFrame:
    ends = delivery.rows("withheld_synergy").filter("is_endpoint")
    return ends.select(
        "failed_plates", BLOCK_NAME.alias("combination"), *CONTEXT, "^.*_if_accepted$"
    )


WITHHELD = Listing(
    "Combinations to repeat",
    ("withheld_synergy",),
    _withheld,
    headings={f"{model}_if_accepted": f"{name} if accepted" for model, name in MODEL_NAMES.items()},
    descriptions=SCORES.descriptions,
)


def _matrices(delivery: Delivery) -> pl.DataFrame:
    """The cells of each block as lists, in the order of the listing."""
    drawn = [
        pl.col(dose for _, dose, _ in DRUG_SLOTS),
        pl.col("inhibition_pct", *MODELS).round(1),
        pl.col("n_wells", "is_disputed", "is_interpolated", "is_distorting", "inhibition_bound"),
    ]
    is_combination = pl.col("kind") == "combination"
    cells = (
        delivery.rows("synergy_cells")
        .filter("is_in_matrix")
        .group_by(BLOCK)
        .agg(
            *(column.name.prefix("cell_") for column in drawn),
            mean_inhibition=pl.when(
                pl.col("inhibition_bound").filter(is_combination).count() == 0
            ).then(pl.col("inhibition_pct").filter(is_combination).mean()),
        )
    )
    blocks = _ranked(delivery).select(BLOCK)
    return blocks.join(cells, on=BLOCK, how="left", nulls_equal=True, maintain_order="left").drop(
        BLOCK
    )


def _section(delivery: Delivery) -> Content:
    rows = _blocks(delivery)
    in_view = IN_VIEW | {name for name in ("time_h", "readout") if rows[name].n_unique() > 1}
    has_series = delivery.rows("synergy_scores")["design"].is_in(list(DESIGN_FINDINGS)).any()
    if has_series:
        in_view |= {"design", *OF_SERIES}
        in_view -= {name for name in ("css", "is_disputed") if not rows[name].count()}
    return Content(
        {
            "flags": flag_legend(rows, FLAGS),
            "settings": delivery.settings.synergy,
            "has_series": has_series,
        },
        {"synergy_matrices": _matrices(delivery)},
        table(delivery, SCORES, details=[name for name in rows.columns if name not in in_view])
        | table(delivery, AGENTS, details=["slot", "rss", "dose_min", "dose_max", "n_doses"])
        | table(delivery, WITHHELD),
    )


def _on_designs(blocks: pl.DataFrame) -> Iterator[Finding]:
    for design, (how, column, name, section) in DESIGN_FINDINGS.items():
        if len(values := blocks.filter(pl.col("call").is_not_null(), design=design)[column]):
            known = values.drop_nulls().sort().to_list()
            ends = dict.fromkeys(f"{value:.3g}" for value in known[:1] + known[-1:])
            found = f"{name} {' to '.join(ends)}" if ends else f"no {name}"
            yield Finding("info", f"{counted(len(values), 'combination')} {how}: {found}.", section)


def _overview(delivery: Delivery) -> Overview:
    blocks = delivery.rows("synergy_scores").filter("is_endpoint", IS_STANDING)
    synergistic, antagonistic = (
        blocks.filter(call=call).height for call in ("synergistic", "antagonistic")
    )
    cautions = [
        *((pl.col("flags").str.contains(flag), "warn", text) for flag, text in DOUBTS.items()),
        (pl.col("call").is_null(), "warn", "without a call: not scored, rather than additive"),
        (pl.col("is_disputed"), "info", "on which the models disagree"),
    ]
    findings = [
        Finding(
            "warn" if tone == "warn" else "info", f"{counted(n, 'combination')} {text}.", "synergy"
        )
        for holds, tone, text in cautions
        if (n := blocks.filter(holds).height)
    ]
    findings += _on_designs(blocks)
    if (lost := _withheld(delivery)).height:
        what = f"{counted(lost.height, 'combination')} without a call"
        findings.insert(0, plates_to_repeat(lost, what, "synergy"))
    tiles = [
        Tile("Combinations", blocks.height),
        Tile("Synergistic", synergistic, "up"),
        Tile("Antagonistic", antagonistic, "down"),
    ]
    scored = blocks["call"].count()
    if not scored:
        if n := delivery.rows("potency_shifts").filter("is_endpoint")["shift"].count():
            return Overview(f"{counted(n, 'potency shift')}.", findings, leads=True)
        return Overview(findings=findings)
    headline = f"{synergistic:,} of {counted(scored, 'combination')} synergistic."
    return Overview(headline, findings, tiles, leads=True)


def _methods(delivery: Delivery) -> dict[str, str]:
    synergy = delivery.settings.synergy
    judge = (
        "more than half of the models scored it"
        if synergy.call_by == "majority"
        else f"its {MODEL_NAMES[synergy.call_by]} score lay"
    )
    baseline = (
        "Each block was rescaled so that its lowest fitted single-agent inhibition was 0."
        if synergy.correct_baseline
        else "No baseline correction was made."
    )
    intervals = (
        f" Intervals are from {synergy.bootstrap_rounds} rounds of a parametric bootstrap "
        f"(seed {delivery.settings.seed})."
        if delivery.rows("synergy_scores")["bliss_low"].count()
        else ""
    )
    has_positive = delivery.rows("readout_assays")["assay"].is_in(list(DIRECTIONS)).any()
    scale = (
        " In an inhibition or activation assay, inhibition is the percent of the positive "
        "control's effect."
        if has_positive
        else ""
    )
    return {
        "Synergy": "Replicates were averaged, and percent inhibition was compared with the "
        "expectations of the highest single agent (HSA), Bliss independence, Loewe additivity and "
        f"zero interaction potency (ZIP; Yadav et al. 2015). {baseline} A block's score is the "
        "mean of observed minus expected over the doses that hold every drug. It was called "
        f"synergistic or antagonistic where {judge} beyond ±{synergy.threshold:g}. CSS is the "
        f"combination sensitivity score (Malyutina et al. 2019).{intervals}{scale}",
        **series_methods(delivery),
    }


FEATURE = Feature(
    ("synergy_scores",),
    [Section("synergy", "Synergy", _section), *SECTIONS],
    [SCORES, INDICES, SHIFTS, CELLS, AGENTS, WITHHELD],
    _methods,
    _overview,
)
