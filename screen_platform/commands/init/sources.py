"""Draft the keys that say where the files are."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase
from glob import has_magic
from pathlib import Path
from typing import Any

import polars as pl

from screen_platform.commands.init.folder import SortedFile, header_of
from screen_platform.commands.init.proposed_settings import ProposedSettings
from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, counted
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.text_tables import GAP
from screen_platform.screen.files import cellhts2
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.files.sorting import recognise_file
from screen_platform.screen.parsing.usual_names import usual_meaning
from screen_platform.settings import Settings

ABOUT = {
    "raw": "Readings",
    "plate_maps": "What is in each well",
    "plates": "What holds for a whole plate",
    "annotations": "More about each treatment",
    "decisions": "Masked wells and excluded plates",
    "responses": "Doses and responses without plates",
}


def propose_sources(proposed: ProposedSettings, files: list[SortedFile]) -> None:
    """May be called again, once more is known of the files."""
    for kind, about in ABOUT.items():
        if own := [one for one in files if one.kind == kind]:
            formats = Counter(one.format for one in own)
            seen = ", ".join(f"{counted(n, 'file')} ({name})" for name, n in formats.items())
            proposed.set(kind, _sources(proposed, [one.file for one in own]))
            proposed.comments[kind] = [f"{about}: {seen}."]
    if any(one.format == "Echo" for one in files) and "dispensing" not in proposed.examples:
        example = {"assay_volume_ul": 50, "stock": "10 mM", "stocks": "source_plates.csv"}
        proposed.suggest("dispensing", example, "What turns the Echo's volumes into doses.")


def propose_long_tables(proposed: ProposedSettings, files: list[SortedFile]) -> bool:
    """A file of grids may hold both a plate's map and its readings, and can be listed only as one.
    Each is written out as a long table. False if there is none."""
    for one in (one for one in files if one.kind == "plate_maps" and one.tables[1:]):
        blocks = {
            table.block.corner or table.block.heading or "": table.block for table in one.tables
        }
        is_read = (
            is_mostly_numbers([*block.cells(1)]) and not usual_meaning(column_name(name))
            for name, block in blocks.items()
        )
        if (
            len(blocks) == len(one.tables)
            and blocks.keys().isdisjoint(["", "well"])
            and any(is_read)
        ):
            columns = {n: dict(r.split(GAP)[:2] for r in b.records) for n, b in blocks.items()}
            wells = list(dict.fromkeys(well for cells in columns.values() for well in cells))
            table = {"well": wells} | {
                n: [c.get(w) or None for w in wells] for n, c in columns.items()
            }
            proposed.tables[f"raw/{one.file.stem}.csv"] = pl.DataFrame(table)
            one.file = replace(one.file, kind="")
    if proposed.tables:
        proposed.set("raw", ["raw"], "Copied from grids that held both the map and the readings.")
    return bool(proposed.tables)


def propose_cellhts2(proposed: ProposedSettings, project: cellhts2.Project) -> None:
    plates = proposed.tables["plates.csv"] = cellhts2.plate_list(project)
    proposed.tables["plate_maps/configuration.csv"] = cellhts2.plate_map(project, plates)
    proposed.findings.append(
        "Imported from a cellHTS2 project. Its data files are read where they are."
    )
    listed = [project.plate_list.file.path.parent / name for name in plates["file"].drop_nulls()]
    present = [path for path in dict.fromkeys(listed) if path.is_file()]
    files: list[InputFile] = []
    for path in present:
        file = InputFile("raw", path, path.name, project.plate_list.file.source)
        try:
            source = recognise_file(file, Settings()).file.source
        except InputError:
            source = files[-1].source if files else file.source
        if not source.header:
            # cellHTS2's own layout: an identifier, the well, and the value.
            value = [str(int(source.columns["well"][0]) + 1)]
            source = source.model_copy(update={"columns": source.columns | {"value": value}})
        files.append(InputFile("raw", path, path.name, source))
    proposed.set("raw", _sources(proposed, files), f"Readings: {counted(len(files), 'file')}.")
    about = f"From {project.plate_list.file.name}. Plate 6, replicate 2 is called 06_r2."
    proposed.set("plates", "plates.csv", about)
    proposed.set("plate_maps", "plate_maps", f"From {project.configuration.file.name}.")
    if project.log and project.log.block.lines:
        proposed.tables["decisions.csv"] = cellhts2.decisions(project.log, plates)
        proposed.set("decisions", "decisions.csv", f"From {project.log.file.name}.")
    if table := project.annotation:
        columns = {"layout": header_of(table, "plate")} if "plate" in table.columns else {}
        columns |= {} if "gene" in table.columns else {"gene": header_of(table, "geneid")}
        library = {"path": proposed.path_to(table.file.path), "columns": columns}
        proposed.set(
            "annotations", [library], f"{ABOUT['annotations']}, by library plate and well."
        )
    proposed.set("missing", ["NA"], "Placeholders for an empty cell.")
    proposed.set(
        "scores", {"group_by": ["replicate"]}, "Scores are taken per replicate, as in cellHTS2."
    )


def _sources(proposed: ProposedSettings, files: list[InputFile]) -> list[Any]:
    groups: dict[str, list[InputFile]] = defaultdict(list)
    for file in files:
        groups[file.source.model_dump_json(exclude={"path"})].append(file)
    sources: list[Any] = []
    for group in groups.values():
        own = group[0].source.model_dump(exclude={"path"}, exclude_defaults=True)
        if "columns" in own:
            own["columns"] = {
                k: int(v) if v.isdecimal() else v for k, (v,) in own["columns"].items()
            }
        for place in _places(proposed, [file.path for file in group]):
            sources.append({"path": place, **own} if own else place)
    return sources


def _places(proposed: ProposedSettings, paths: list[Path]) -> list[str]:
    """A folder or a glob where that means just these files, so that later plates are found too."""
    places = []
    for folder in dict.fromkeys(path.parent for path in paths):
        own = {path.name for path in paths if path.parent == folder}
        others = {path.name for path in folder.glob("[!.]*")} - own
        start = re.sub(r"[\d_ -]+$", "", os.path.commonprefix(list(own)))  # noqa: RUF071
        pattern = f"{start}*{Path(min(own)).suffix}"
        is_apart = not proposed.folder.is_relative_to(folder)
        if is_apart and not others:
            places.append(proposed.path_to(folder))
        elif (
            len(own) > 1
            and (start or is_apart)
            and not has_magic(f"{folder}{start}")
            and {name for name in own | others if fnmatchcase(name, pattern)} == own
        ):
            places.append(proposed.path_to(folder / pattern))
        else:
            places += [proposed.path_to(path) for path in paths if path.parent == folder]
    return places
