"""Images, and the cells that entered no result."""

from screen_platform.tables.columns import (
    CELL_LINE,
    PLATE,
    TIME,
    WELL,
    boolean,
    count,
    number,
    table,
    text,
)

IMAGE = {"image": text("The field or site; `all` where the export names none.", required=True)}
ROLE = {"role": text("What the well is for: sample, negative, positive and so on.", required=True)}
CONTROLS = (
    PLATE
    | CELL_LINE
    | TIME
    | {"plate_split": text("The split, where each on the plate has its own controls.")}
)

IMAGE_QC = table(
    "image_qc",
    "One row per image: its focus, its cells, and whether it was kept.",
    PLATE
    | WELL
    | TIME
    | IMAGE
    | {
        "focus": number("PowerLogLogSlope of the DNA channel; blur makes it more negative."),
        "focus_low": number("The plate's lower fence. Null where focus was not measured."),
        "focus_high": number("The plate's upper fence."),
        "is_kept": boolean("Whether its cells enter profiles and cell-cycle fractions."),
        "reason": text("Why it was dropped."),
        "n_cells": count(
            "Cells found: n_used plus its dropped_cells that are cells.", required=False
        ),
        "n_used": count("Whole cells in a kept image. Null without object tables.", required=False),
    },
    key=["plate", "well", "time_h", "image"],
)

DROPPED_CELLS = table(
    "dropped_cells",
    "One row per image, kind of object and reason: the objects that entered no profile.",
    PLATE
    | WELL
    | TIME
    | IMAGE
    | {
        "object": text("Such as Cells or Nuclei.", required=True),
        "is_cell": boolean("Whether this is the object that the cell count counts."),
        "reason": text("Why they were dropped.", required=True),
        "n_objects": count("How many."),
    },
    key=["plate", "well", "time_h", "image", "object", "reason"],
)
