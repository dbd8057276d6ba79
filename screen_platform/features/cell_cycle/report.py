"""Cell-cycle fractions, and the gates that they rest on."""

from collections.abc import Iterator

import polars as pl

from screen_platform.analysis.imaging.images import CONTROL_GROUP
from screen_platform.analysis.labels import treatment_name
from screen_platform.common.problems import counted, listing
from screen_platform.features.imaging.report import failed_treatments
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import MOST_NAMED, Feature, Finding, Overview, Tile, Tone
from screen_platform.report.listings import Listing
from screen_platform.report.section import Content, Section, table

PHASES = {
    "sub_g1": "Sub-G1",
    "g0_g1": "G0/G1",
    "s": "S",
    "g2_m": "G2/M",
    "above_g2_m": "Above G2/M",
}
HEADINGS = (
    PHASES
    | {f"{phase}_shift": f"{name} shift" for phase, name in PHASES.items()}
    | {"n_cells": "Cells", "n_wells": "Wells", "n_control_cells": "Control cells"}
    | {"peak_2n": "2N peak", "peak_4n": "4N peak"}
)
LARGE_SHIFT = 0.15


def _shifts(delivery: Delivery) -> pl.DataFrame:
    """The controls lead, as what the others are held against."""
    return (
        delivery.rows("cell_cycle_shifts")
        .sort(
            pl.col("role") != "negative",
            -pl.col("total_shift"),
            nulls_last=True,
            maintain_order=True,
        )
        .with_columns(pl.col("gaining_phase").replace(PHASES))
    )


SHIFTS = Listing("Cell-cycle shifts", ("cell_cycle_shifts",), _shifts, headings=HEADINGS)
FRACTIONS = Listing("Cell-cycle fractions", ("cell_cycle_fractions",), headings=HEADINGS)
GATES = Listing("Cell-cycle gates", ("cell_cycle_gates",), headings=HEADINGS)


def _phases(delivery: Delivery) -> Content | None:
    details = [
        "role",
        "n_wells",
        "status",
        "plates_with_debris",
        *(f"{phase}_shift" for phase in PHASES),
    ]
    tables = table(delivery, SHIFTS, details=details)
    return Content(tables=tables) if tables else None


def _gates(delivery: Delivery) -> Content:
    sizes = delivery.rows("normalised_wells").group_by("plate").agg(pl.col("plate_size").max())
    curves = (
        delivery.rows("cell_cycle_densities")
        .group_by(CONTROL_GROUP)
        .agg(pl.col("dna", "density").round_sig_figs(4))
    )
    wells = (
        delivery.rows("cell_cycle_fractions")
        .group_by(CONTROL_GROUP)
        .agg(
            *("well", "role", "n_cells", "is_masked", pl.col(*PHASES).round(3)),
            treatment=treatment_name(),
            well_flags="flags",
        )
    )
    plates = delivery.rows("cell_cycle_gates").drop("screen").join(sizes, on="plate")
    for more in (curves, wells):
        plates = plates.join(more, on=CONTROL_GROUP, how="left", nulls_equal=True)
    details = ["peak_4n", "bandwidth", "cut_sub_g1", "cut_g0_g1", "cut_s", "cut_g2_m"]
    return Content(
        data={"gated_plates": plates.sort(CONTROL_GROUP)},
        tables=table(delivery, GATES, details=details),
    )


def _methods(delivery: Delivery) -> dict[str, str]:
    from screen_platform.analysis.cell_cycle.gating import cuts

    options, gates = delivery.settings.cell_cycle, delivery.rows("cell_cycle_gates")
    assert options is not None
    rules = {
        "auto": "the peak that, with a 4N population at twice its DNA, accounted for most cells",
        "highest": "the highest peak",
        "manual": "a position given in the settings",
    }
    used = ", or else ".join(text for rule, text in rules.items() if rule in gates["peak_rule"])
    multiples = listing([f"{cut:g}" for cut in cuts(1, options.peak_width)])
    return {
        "Cell cycle": (
            "Per plate and cell line, a Gaussian kernel density was taken of the negative "
            f"controls' total DNA intensity. 2N was {used}. Cells were cut into five classes at "
            f"{multiples} times 2N, so S is a class of DNA content and not a count of replicating "
            "cells. A treatment's shift is its pooled fraction less that of its plates' controls; "
            "its total leaves out sampling noise. A well whose stain had drifted by more than "
            f"{options.max_drift:.0%} was gated on its own peaks."
        )
    }


def _findings(gates: pl.DataFrame, wells: pl.DataFrame) -> Iterator[Finding]:
    from screen_platform.analysis.cell_cycle.gating import unclear_wells

    def about(tone: Tone, rows: pl.DataFrame, before: str, after: str = "") -> Finding:
        plates = rows["plate"].unique(maintain_order=True).to_list()
        text = f"{before} {listing(plates)}{after}."
        return Finding(tone, text, "dna_gates", plates[:MOST_NAMED])

    if (ungated := gates.filter(pl.col("peak_2n").is_null())).height:
        yield about("fail", ungated, "No cell-cycle fractions on")
    if (doubtful := gates.drop_nulls(["peak_2n", "flags"])).height:
        yield about("warn", doubtful, "Check the cell-cycle gates of")
    if (drifted := wells.filter("has_own_gates", ~pl.col("is_masked"))).height:
        before = f"The DNA stain has drifted in {counted(drifted.height, 'well')} on"
        yield about("info", drifted, before, "; each was gated on its own peaks")
    if (unclear := unclear_wells(wells)).height:
        before = f"No fractions for {counted(unclear.height, 'well')} on"
        yield about("warn", unclear, before, ", where stain drift cannot be told from an arrest")


def _overview(delivery: Delivery) -> Overview:
    gates, wells = delivery.rows("cell_cycle_gates"), delivery.rows("cell_cycle_fractions")
    treatments = delivery.rows("cell_cycle_shifts").filter(pl.col("role") != "negative")
    shifts = treatments["total_shift"]
    n_shifted = int((shifts >= LARGE_SHIFT).sum())
    headline = (
        f"{n_shifted:,} of {counted(shifts.count(), 'treatment')} moved {LARGE_SHIFT:.0%} or more "
        "of the cells to another phase."
    )
    tiles = [Tile("Cells gated", int(wells.drop_nulls("g0_g1")["n_cells"].sum()))]
    findings = [*_findings(gates, wells), *failed_treatments(treatments, "cell_cycle")]
    aside = delivery.rows("cell_cycle_shifts")["plates_with_debris"].drop_nulls().unique()
    if plates := sorted({plate for names in aside for plate in names.split(", ")}):
        text = (
            f"Left out of the pooled fractions, for debris among the controls: {listing(plates)}."
        )
        findings.append(Finding("warn", text, "dna_gates", plates[:MOST_NAMED]))
    return Overview(headline if shifts.count() else "", findings, tiles, leads=True)


FEATURE = Feature(
    ("cell_cycle_gates",),
    [
        Section("cell_cycle", "Cell cycle", _phases),
        Section("dna_gates", "DNA gates", _gates),
    ],
    [SHIFTS, FRACTIONS, GATES],
    _methods,
    _overview,
)
