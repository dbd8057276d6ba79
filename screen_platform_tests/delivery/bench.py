"""What the bench does with a pick list: dispense it, and read the plates."""

import csv

import numpy as np


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def padded(well):
    return f"{well[0]}{int(well[1:]):02}"


def library_text(wells):
    """Each drug is stored in the well of its name on the plate SRC1."""
    rows = "".join(f"drug {well},SRC1,{well},10 mM\n" for well in wells)
    return f"treatment,source_plate,source_well,stock\n{rows}"


def run_assay(follow_up, fold_of):
    """`fold_of(source_well, nl)` is the truth. Only the Echo list says what is in a sample well."""
    dispensed = {
        (row["Destination Plate Name"], padded(row["Destination Well"])): fold_of(
            padded(row["Source Well"]), float(row["Transfer Volume"])
        )
        for row in rows_of(follow_up / "echo/pick_list.csv")
    }
    layouts, rng = rows_of(follow_up / "plate_maps/layouts.csv"), np.random.default_rng(0)
    for plate in rows_of(follow_up / "plates.csv"):
        lines = ["plate,well,signal"]
        for well in (row for row in layouts if row["layout"] == plate["layout"]):
            untreated = {"positive": 0.05, "empty": 0}.get(well["role"], 1)
            fold = dispensed.get((plate["plate"], well["well"]), untreated)
            lines.append(f"{plate['plate']},{well['well']},{fold * rng.normal(1000, 15):.0f}")
        (follow_up / "raw" / f"{plate['plate']}.csv").write_text("\n".join(lines) + "\n")
