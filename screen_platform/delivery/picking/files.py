"""Write a follow-up as a screen folder that lacks only its raw files."""

from pathlib import Path

import polars as pl
import yaml

from screen_platform.analysis.labels import plain
from screen_platform.common.problems import counted, listing
from screen_platform.delivery.folders import new_folder
from screen_platform.delivery.picking.follow_up import (
    FollowUp,
    library,
    pick_table,
    picked_from,
    plate_map,
)
from screen_platform.delivery.picking.transfers import backfill_level_nl, echo_table
from screen_platform.delivery.picking.volumes import INTERMEDIATE_UL
from screen_platform.delivery.quantities import Dose
from screen_platform.delivery.spreadsheets import guarded, write_csv
from screen_platform.settings.file import FILE_NAME

HEADING = (
    "# A follow-up. Most of its samples may be active, so it is scored against its negatives.\n"
)


def write_follow_up(plan: FollowUp, path: Path) -> None:
    with new_folder(path) as folder:
        for name in ("echo", "plate_maps", "raw"):
            (folder / name).mkdir()
        for name, transfers in plan.transfers.items():
            echo_table(transfers).write_csv(folder / "echo" / f"{name}.csv", line_terminator="\r\n")
        picks = pick_table(plan)
        write_csv(picks, folder / "picks.csv")
        if plan.unfilled:
            write_csv(picks.drop_nulls("unfilled_because"), folder / "unfilled.csv")
        _write_input(plate_map(plan), folder / "plate_maps" / "layouts.csv")
        _write_input(plan.plates, folder / "plates.csv")
        _write_input(library(plan), folder / "library.csv")
        (folder / "README.txt").write_text("\n".join([*steps(plan), ""]), encoding="utf-8")
        keys = dict(plan.settings)
        if not plan.is_counter_screen:
            keys["picked_from"] = _write_input(picked_from(plan), folder / "picked_from.csv").name
        settings = yaml.safe_dump(keys, sort_keys=False, allow_unicode=True)
        (folder / FILE_NAME).write_text(HEADING + settings, encoding="utf-8")


def _write_input(rows: pl.DataFrame, path: Path) -> Path:
    """A name that would need guarding in a CSV, and so change, goes into a workbook."""
    rows = rows.select(column for column in rows if column.null_count() < len(column))
    if guarded(rows).equals(rows):
        # 1.234 could be read as a thousand and more; 1.2340 cannot.
        numbers = plain(pl.col(pl.Float64)).str.replace(r"(\.\d{3})$", "${1}0")
        write_csv(rows.with_columns(numbers), path)
        return path
    import xlsxwriter

    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(path.with_suffix(".xlsx"), options) as book:
        sheet = book.add_worksheet(path.stem)
        for number, row in enumerate([rows.columns, *rows.rows()]):
            for column, cell in enumerate(row):
                if cell is not None:
                    write = sheet.write_string if isinstance(cell, str) else sheet.write_number
                    write(number, column, cell)
    return path.with_suffix(".xlsx")


def steps(plan: FollowUp) -> list[str]:
    """What is left to do at the bench."""
    level_nl = backfill_level_nl(plan.placed)
    lists, tasks = plan.transfers, []
    if made := lists.get("intermediates"):
        plates = listing(list(dict.fromkeys(transfer.plate for transfer in made)))
        tasks.append(
            f"Run echo/intermediates.csv into {plates} (384-well Echo source plates). "
            f"Make each of those wells up to {INTERMEDIATE_UL} uL with solvent, and mix."
        )
    tasks.append(f"Run echo/pick_list.csv: {counted(len(lists['pick_list']), 'transfer')}.")
    if solvent := list(dict.fromkeys(transfer[:2] for transfer in lists.get("backfill", ()))):
        tasks.append(
            f"Put {INTERMEDIATE_UL} uL of solvent in {counted(len(solvent), 'well')} of a 384-well "
            f"source plate, row by row from {' '.join(solvent[0])}. Run echo/backfill.csv, "
            f"which brings every pick to {level_nl:g} nL."
        )
    wells_of: dict[str, list[str]] = {}
    for well, (role, treatment, dose, unit) in plan.template.controls.items():
        name = " ".join(filter(None, [treatment, str(Dose(dose, unit)) if dose else ""]))
        wells_of.setdefault(f"{role} ({name})" if name else role, []).append(well)
    tasks += [
        f"Add the controls yourself, with {level_nl:g} nL of solvent in each well:"
        + "".join(f"\n     {name}: {' '.join(wells)}" for name, wells in wells_of.items()),
        "If the plates have barcodes, put those in the plate column of the plate list.",
        "Put the exports in raw/, and run this folder as a screen.",
    ]
    if plan.is_counter_screen:
        tasks.insert(
            -1,
            "Put the counter-assay's controls in the plate map, and its readouts in screen.yaml.",
        )
    return [f"{number}. {text}" for number, text in enumerate(tasks, 1)]
