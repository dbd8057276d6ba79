"""Write down the kind of assay that each readout seems to be, so that no later plate changes it."""

import polars as pl

from screen_platform.analysis.plates.assays import AUTO, MEASUREMENT, VIABILITY
from screen_platform.api import Analysis
from screen_platform.commands.init.proposed_settings import ProposedSettings
from screen_platform.common.problems import InputError, listing

ABOUT = "The kind of assay: viability, inhibition, activation, measurement or auto."


def propose_assays(proposed: ProposedSettings, analysis: Analysis) -> None:
    """From the screen as it is written so far. Without a positive control that works, a kind is
    only a fallback, and stays open."""
    try:
        kinds, plates = analysis["readout_assays"], analysis["plate_qc"]
    except InputError:
        return
    if kinds.is_empty():
        return
    has_window = bool(plates["positive_direction"].count())
    is_ratio = any(readout.formula for readout in proposed.settings.readouts.values())
    if is_ratio and not has_window and set(kinds["assay"]) == {VIABILITY}:
        reason = "a ratio of two channels counts no cells, and no positive control gives it a range"
        proposed.findings.append(f"Assay: {MEASUREMENT}, as {reason}.")
        proposed.set("assay", MEASUREMENT, ABOUT, "Set auto once there is a positive control.")
        return
    alike = kinds.group_by("assay", "reason", maintain_order=True).agg("readout")
    proposed.findings += [
        f"Assay of {listing(readouts, 3)}: {assay}, as {reason}."
        for assay, reason, readouts in alike.rows()
    ]
    if not has_window:
        proposed.suggest("assay", kinds["assay"][0], ABOUT, "Until it is set, the controls decide.")
    elif kinds["assay"].n_unique() == 1:
        proposed.set("assay", kinds["assay"][0], ABOUT)
    else:
        # To call one readout viability is also to say that it counts the live cells.
        is_open = (pl.col("assay") == VIABILITY) & ~pl.col("has_bins")
        assays = kinds.select("readout", pl.when(is_open).then(pl.lit(AUTO)).otherwise("assay"))
        stated = proposed.settings.model_dump(exclude_defaults=True).get("readouts", {})
        own = {name: stated.get(name, {}) | {"assay": assay} for name, assay in assays.rows()}
        if not stated:
            proposed.comments.pop("readouts", None)
        proposed.set("readouts", own, "Only the readouts listed here are analysed.", ABOUT)
