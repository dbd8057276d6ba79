"""Cell-cycle gates, fractions and shifts."""

from screen_platform.tables.columns import (
    CELL_LINE,
    GENE,
    PLATE,
    SPLIT,
    TIME,
    TREATMENT,
    WELL,
    boolean,
    count,
    number,
    table,
    text,
)
from screen_platform.tables.imaging import CONTROLS, ROLE, STATUS

CLASSES = {
    "sub_g1": "below the 2N window",
    "g0_g1": "in the 2N window",
    "s": "between the 2N and 4N windows",
    "g2_m": "in the 4N window",
    "above_g2_m": "above the 4N window",
}
FRACTIONS = {
    name: number(f"Fraction of the cells {where}.", low=0, high=1 + 1e-9)
    for name, where in CLASSES.items()
}

CELL_CYCLE_GATES = table(
    "cell_cycle_gates",
    "One row per plate and cell line: the 2N peak of the negative controls, and the cuts from it.",
    CONTROLS
    | {
        "peak_2n": number(
            "DNA at the 2N peak. Null, with the reason in flags, if there are no gates."
        ),
        "peak_4n": number("Twice peak_2n."),
        "highest_peak": number("DNA at the highest point of the controls' density."),
        "peak_rule": text("How peak_2n was set.", values=["auto", "highest", "manual"]),
        "bandwidth": number("Of the Gaussian kernel."),
        "n_control_cells": count("Cells of the unmasked negative controls."),
        "cut_sub_g1": number("Where sub-G1 ends and G0/G1 starts."),
        "cut_g0_g1": number("Where S starts."),
        "cut_s": number("Where G2/M starts."),
        "cut_g2_m": number("Where G2/M ends."),
        "flags": text("What to check, or why there are no gates."),
    },
    key=list(CONTROLS),
)

CELL_CYCLE_DENSITIES = table(
    "cell_cycle_densities",
    "Points on the DNA density of each plate's negative controls, for plots.",
    CONTROLS
    | {
        "dna": number("Total DNA intensity.", required=True),
        "density": number("Kernel density there.", low=0, required=True),
    },
)

CELL_CYCLE_FRACTIONS = table(
    "cell_cycle_fractions",
    "One row per well: its cells in each of the five DNA classes.",
    PLATE
    | WELL
    | CONTROLS
    | SPLIT
    | ROLE
    | TREATMENT
    | {"n_cells": count("Cells with a DNA value, in kept images.")}
    | FRACTIONS
    | {f"n_{name}": count(f"Cells {where}.", required=False) for name, where in CLASSES.items()}
    | {
        "n_without_dna": count("Cells left out because their DNA value is missing."),
        "stain_drift": number(
            "How far its peaks lie from the controls', as a fraction. "
            "Null with under 50 cells, or where an arrest hides its peaks."
        ),
        "has_own_gates": boolean(
            "Whether its gates were moved with its drifted peaks.", required=False
        ),
        "is_masked": boolean("A masked well enters neither the gates nor the shifts."),
        "flags": text("Stain drift, or why there are no fractions."),
    },
    key=["plate", "well", "time_h"],
)

CELL_CYCLE_SHIFTS = table(
    "cell_cycle_shifts",
    "One row per treatment: its pooled fractions, and their shift from the controls of its plates.",
    CELL_LINE
    | TIME
    | SPLIT
    | TREATMENT
    | GENE
    | ROLE
    | STATUS
    | {
        "n_wells": count("Unmasked wells with gated cells; of failed plates only if all are."),
        "n_cells": count("Cells in those wells."),
        "total_shift": number(
            "Fraction of the cells that would have to change class to match the controls, "
            "beyond sampling noise.",
            low=0,
        ),
        "gaining_phase": text(
            "The class that grew most. Null if nothing moved beyond noise.", values=list(CLASSES)
        ),
    }
    | FRACTIONS
    | {f"{name}_shift": number(f"{name} less that of the controls.") for name in CLASSES}
    | {
        "flags": text("Why there is no shift."),
        "plates_with_debris": text("Plates left out, for the debris among their controls."),
    },
    annotated=True,
)
