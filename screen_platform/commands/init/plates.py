"""Draft what names the plates, so that readings and maps meet."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from screen_platform.commands.init.folder import SortedFile, header_of
from screen_platform.commands.init.proposed_settings import ProposedSettings
from screen_platform.common.names import loose_id
from screen_platform.common.problems import listing
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.plate_list import PlateList
from screen_platform.screen.load import Screen
from screen_platform.screen.parsing.columns import Table
from screen_platform.screen.parsing.exports import DEFAULT_NAME
from screen_platform.screen.readings.raw import read_raw

LIKE_PLATE = re.compile(
    r"((assay|dest|destination)_?)?(plate_?(name|id|barcode|number|no)?|barcode)"
)
WITHIN_A_WELL = re.compile(r"site|field|fov|image|object|cell|plane|label|channel|url|file|path")
CELLS_IN_A_WELL = 10


def propose_plate_column(proposed: ProposedSettings, files: list[SortedFile]) -> None:
    """Of several columns that could name the plate, the one by which raw files and maps agree.

    Without a map, that which tells most plates apart, and a name before a number.
    """
    raw = [one for one in files if one.kind == "raw"]
    others = [one for one in files if one.kind in ("plate_maps", "plates")]
    tables = [table for one in (*raw, *others) for table in one.tables]
    headers = dict.fromkeys(
        header_of(table, name)
        for table in tables
        for name in table.own_columns
        if LIKE_PLATE.fullmatch(name) and _holds_plates(table, name)
    )
    if not headers:
        return
    read = {header: _names(raw, header) for header in (None, *headers)}
    agreed = {header: len(names & _names(others, header)) for header, names in read.items()}

    def fineness(header: str | None) -> tuple[int, bool]:
        return len(read[header]), not any(map(str.isdecimal, read[header]))

    matching = max(read, key=lambda header: (agreed[header], *fineness(header)))
    finest = max(read, key=lambda header: (len(read[header]), header == matching))
    if finest != matching and agreed[matching]:
        # The maps are those of library plates, of which each has several copies.
        for one in (*raw, *others):
            if one.tables and (theirs := _header_in(one.tables[0], matching)):
                one.state("columns", {"layout": [theirs]})
    if finest:
        proposed.set("columns", {"plate": finest}, f"{finest} names the plates.")


def _holds_plates(table: Table, name: str) -> bool:
    """A barcode may also be a sample's."""
    return 2 * len(table.cells(name)) <= len(table.block.records) or "well" not in table.columns


def _header_in(table: Table, header: str | None) -> str | None:
    if header in table.block.headers:
        return header
    return header_of(table, "plate") if "plate" in table.columns else None


def _names(files: Iterable[SortedFile], header: str | None) -> set[str]:
    """What the plates of these files are called if this column names them, or else the usual."""
    names: set[str] = set()
    for one in files:
        columns = [(table, _header_in(table, header)) for table in one.tables]
        own = {c for t, at in columns if at for c in t.block.cells(t.block.headers.index(at))}
        own |= {read.plate for export in one.exports for read in export.reads}
        own |= {added.plate for export in one.exports for added in export.additions}
        names |= own - {""} or ({one.file.stem} if one.tables or one.exports else set())
    return names


def propose_shared_plate(proposed: ProposedSettings, files: list[SortedFile]) -> None:
    """An imager writes a file for each measurement of a time course, and may name no plate."""
    courses: dict[tuple, list[SortedFile]] = defaultdict(list)
    for one in files:
        reads = [read for export in one.exports for read in export.reads]
        times = frozenset(read.time_h for read in reads)
        if len(times) > 2 and all(re.fullmatch(DEFAULT_NAME, read.plate) for read in reads):
            courses[one.format, one.file.path.parent, times, frozenset(reads[0].wells)].append(one)
    for alike in courses.values():
        readouts = [
            {read.readout for export in one.exports for read in export.reads} for one in alike
        ]
        if len(alike) > 1 and sum(map(len, readouts)) == len(set().union(*readouts)):
            start = os.path.commonprefix([one.file.stem for one in alike])  # noqa: RUF071
            plate = start.strip("_- .") or alike[0].file.stem
            for one in alike:
                one.state("constants", {"plate": plate})
            proposed.ask(f"Whether the {len(alike)} files of {plate} are of one plate, as assumed.")


def propose_plate_key(proposed: ProposedSettings, files: list[SortedFile]) -> None:
    """Where a well occurs twice on a plate, another column may be part of the plate's name, or
    else its rows are cells."""
    plain = [one for one in files if one.kind == "raw" and one.format in ("long table", "table")]
    if not plain:
        return
    rows = read_raw([one.file for one in plain], proposed.settings, PlateList(), (), Findings())
    key: list[str] = [
        name for name in ("plate", "well", "readout", "time_h") if name in rows.columns
    ]
    table = plain[0].tables[0]
    if (n_places := rows.select(pl.struct(key).n_unique()).item()) == rows.height:
        return
    candidates = (
        name
        for name in table.columns
        if name in rows.columns
        and name not in key
        and not WITHIN_A_WELL.search(name.replace("cell_line", ""))
        and rows[name].n_unique() <= rows["well"].len() / rows["well"].n_unique()
        and not rows.select(pl.struct(*key, name).is_duplicated().any()).item()
    )
    if name := next(candidates, None):
        parts = [header_of(table, part) for part in (name, "plate") if part in table.columns]
        about = f"Only {' and '.join(parts)} together tell plates apart."
        proposed.set("columns", {"plate": parts}, about)
        if name in table.own_columns and len(parts) > 1:
            values = rows[name].unique(maintain_order=True).to_list()
            proposed.split_by([name], f"Results are kept apart by {parts[0]}.")
            proposed.ask(
                f"Whether the values of {parts[0]} ({listing(values, 3)}) are replicates. To pool "
                "them, give each plate its cell_line in plates.csv, and remove split_by."
            )
    elif rows.height > CELLS_IN_A_WELL * n_places and _has_uneven_wells(rows, key):
        proposed.set("imaging", {}, "Each well has many rows, which are taken for its cells.")


def _has_uneven_wells(rows: pl.DataFrame, key: list[str]) -> bool:
    """Cells differ in number from well to well, and the reads of a time course do not."""
    return rows.group_by(key).len()["len"].n_unique() > 2


def propose_layouts(proposed: ProposedSettings, files: list[SortedFile], screen: Screen) -> bool:
    """Where the maps know each plate that was read by a similar name, or there is just one of each,
    a plate list joins them. False if there is nothing to join."""
    read = [p.plate for p in screen.problems if p.plate and p.code == "unmatched_plate"]
    mapped = [plate for plate, (status, _) in screen.plates.items() if status == "expected"]
    maps = [one for one in files if one.kind == "plate_maps"]
    if not read or len(read) + len(mapped) < len(screen.plates) or "plates" in proposed.keys:
        return False
    similar = {loose_id(name): name for name in mapped}
    # Beside the map of P2, P1 is a plate whose own map is missing.
    is_pair = (
        len(read) == len(mapped) == 1 and len({re.sub(r"\d", "", p) for p in read + mapped}) > 1
    )
    layouts = [similar.get(loose_id(plate), mapped[0] if is_pair else None) for plate in read]
    if None in layouts or len(similar) < len(mapped):
        return False
    for one in maps:
        if one.tables and (
            theirs := _header_in(one.tables[0], proposed.keys.get("columns", {}).get("plate"))
        ):
            one.state("columns", {"layout": [theirs]})
    proposed.tables["plates.csv"] = pl.DataFrame({"plate": read, "layout": layouts})
    proposed.set("plates", "plates.csv", "The name that each plate has in the maps.")
    proposed.ask(f"Whether {read[0]} is the maps' {layouts[0]}, as plates.csv now says.")
    return True
