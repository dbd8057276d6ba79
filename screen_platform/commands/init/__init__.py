"""`init`: look at a folder of exports, and write a commented screen.yaml for it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from screen_platform.api import Analysis
from screen_platform.commands.console import console, plain, print_as_listed
from screen_platform.commands.init.assays import propose_assays
from screen_platform.commands.init.calculations import propose_calculations
from screen_platform.commands.init.columns import propose_columns
from screen_platform.commands.init.controls import UNNAMED, propose_control_column, propose_controls
from screen_platform.commands.init.folder import SortedFile, sort_files
from screen_platform.commands.init.imaging import propose_imaging
from screen_platform.commands.init.matrices import propose_matrix
from screen_platform.commands.init.plates import (
    propose_layouts,
    propose_plate_column,
    propose_plate_key,
    propose_shared_plate,
)
from screen_platform.commands.init.proposed_settings import SCHEMA_FILE, ProposedSettings
from screen_platform.commands.init.responses import (
    propose_endpoint,
    propose_fractions,
    propose_tagged_controls,
)
from screen_platform.commands.init.sources import (
    propose_cellhts2,
    propose_long_tables,
    propose_sources,
)
from screen_platform.commands.init.summary import described_wells, layout_picture, understood
from screen_platform.common.causes import FEW, one_per_cause
from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.readers.sd_files import is_sd_file
from screen_platform.screen.files.cellhts2 import find_project
from screen_platform.screen.files.paths import SUFFIXES, InputFile, expand, shown
from screen_platform.screen.load import Screen, load_screen
from screen_platform.screen.plates import LoadOptions
from screen_platform.settings import Source
from screen_platform.settings.file import FILE_NAME
from screen_platform.settings.schema import settings_schema

TEMPLATE = "plate_maps/template.csv"
TEMPLATE_COLUMNS = ["role", "treatment", "dose", "dose_unit", "cell_line"]
MOST_SHOWN = 20


def init_screen(folder: Path, origin: Path | None) -> int:
    """Returns 0, or 1 if the screen as written has errors. No file is ever replaced."""
    folder, origin = (Path(os.path.abspath(path)) for path in (folder, origin or folder))  # noqa: PTH100
    _refuse_to_replace(folder / FILE_NAME)
    proposed = ProposedSettings(folder, origin)
    files = _files_in(proposed)
    if project := find_project(files):
        propose_cellhts2(proposed, project)
    found = [] if project else _propose_files(proposed, files)
    if not proposed.keys.keys() & {"raw", "responses", "matrix"}:
        message = "no file here holds readings. Name the folder of exports with --from."
        left_out = [Problem(question, severity="warning") for question in proposed.questions]
        raise InputError(Problem(message, str(origin)), *left_out[:MOST_SHOWN])
    with TemporaryDirectory() as cache:
        draft = _Draft(proposed, Path(cache))
        screen = _complete(draft, found, is_cellhts2=bool(project))
        if screen:
            proposed.findings += understood(screen)
            propose_assays(proposed, Analysis(screen, folder))
            screen = draft.load()
        draft.write()
        (folder / SCHEMA_FILE).write_text(settings_schema(), encoding="utf-8")
        return _tell(proposed, screen)


@dataclass
class _Draft:
    """The screen's folder, as it is proposed so far."""

    proposed: ProposedSettings
    cache: Path
    written: set[str] = field(default_factory=set)
    loaded: tuple[str, Screen | None] = ("", None)

    def write(self) -> None:
        folder, tables = self.proposed.folder, self.proposed.tables
        new = [name for name in tables if name not in self.written]
        for name in new:
            _refuse_to_replace(folder / name)
        folder.mkdir(parents=True, exist_ok=True)
        for name in new:
            (folder / name).parent.mkdir(exist_ok=True)
            tables[name].write_csv(folder / name, include_bom=True)
        self.written.update(new)
        (folder / FILE_NAME).write_text(self.proposed.as_yaml(), encoding="utf-8")

    def load(self) -> Screen | None:
        """It is read again only if a key has changed."""
        if (keys := repr(self.proposed.keys)) != self.loaded[0]:
            self.write()
            try:
                self.loaded = keys, load_screen(self.proposed.folder, LoadOptions(self.cache))
            except InputError as error:
                self.loaded = keys, None
                for problem in one_per_cause(error.problems):
                    self.proposed.ask(str(problem))
        return self.loaded[1]


def _propose_files(proposed: ProposedSettings, files: list[InputFile]) -> list[SortedFile]:
    found, unknown = sort_files(proposed, files)
    if any(one.kind == "raw" for one in found):
        if results := [one.file.name for one in found if one.kind == "responses"]:
            proposed.ask(f"Left out, as they may be results of these plates: {listing(results)}.")
        found = [one for one in found if one.kind != "responses"]
    has_data = any(one.kind in ("raw", "responses") for one in found)
    if not has_data and not propose_long_tables(proposed, found):
        others = [file for file in files if file.name in unknown]
        others += [one.file for one in found if one.kind == "annotations"]
        for file in (used := propose_matrix(proposed, others)):
            unknown.pop(file.name, None)
        found = [] if used else found
    for file in propose_tagged_controls(proposed, found, [f for f in files if f.name in unknown]):
        unknown.pop(file.name, None)
    proposed.questions += [f"Left out: {problem}" for problem in list(unknown.values())[:FEW]]
    if rest := list(unknown)[FEW:]:
        proposed.questions.append(f"Also left out, as they could not be read: {listing(rest)}.")
    propose_shared_plate(proposed, found)
    propose_plate_column(proposed, found)
    propose_columns(proposed, found)
    propose_plate_key(proposed, found)
    propose_fractions(proposed, found)
    propose_sources(proposed, found)
    return found


def _complete(draft: _Draft, found: list[SortedFile], *, is_cellhts2: bool) -> Screen | None:
    """The screen is read as proposed, and what it holds gives the rest."""
    proposed = draft.proposed
    if (screen := draft.load()) and propose_layouts(proposed, found, screen):
        propose_sources(proposed, found)
    _keep_apart(draft)
    if not is_cellhts2 and (screen := draft.load()) and "readings" in screen.frames:
        propose_calculations(proposed, screen.frames["readings"])
    if (screen := draft.load()) and (wells := described_wells(screen)) is not None:
        propose_control_column(proposed, wells)
    if (screen := draft.load()) and (wells := described_wells(screen)) is not None:
        _propose_contents(proposed, screen, wells, is_cellhts2=is_cellhts2)
        propose_imaging(proposed, found, wells)
    elif screen and (rows := screen.frames.get("response_rows")) is not None:
        _ask_for_unit(proposed, rows)
        propose_endpoint(proposed, rows)
    _keep_apart(draft)
    return draft.load()


def _keep_apart(draft: _Draft) -> None:
    """A column that explains the response splits the results. Another may then show."""
    while screen := draft.load():
        names = [name for problem in screen.problems for name in problem.unpooled.split()]
        if not (names := [name for name in names if name not in screen.settings.split_by]):
            return
        about = f"Wells that differ in {listing(names)} respond differently, and are kept apart."
        draft.proposed.split_by(names, about)
        draft.proposed.ask(f"Whether {listing(names)} should keep results apart, as assumed.")


def _refuse_to_replace(path: Path) -> None:
    if path.exists():
        raise InputError(
            Problem("it is there already. Move it away, or name a new folder.", str(path))
        )


def _files_in(proposed: ProposedSettings) -> list[InputFile]:
    if not proposed.origin.exists():
        raise InputError(Problem("there is no such folder. Correct --from.", str(proposed.origin)))
    paths = expand(proposed.origin.parent, proposed.origin.name, is_stated=True) or []
    files, others = [], []
    for path, is_named in paths:
        name = shown(path, [proposed.origin.parent if is_named else proposed.origin])
        if is_named or is_sd_file(path) or path.suffix.lower() in SUFFIXES:
            files.append(InputFile("raw", path, name, Source(path=str(path))))
        else:
            others.append(name)
    if others:
        proposed.questions.append(f"Left out, as they are no tables: {listing(others)}.")
    return files


def _ask_for_unit(proposed: ProposedSettings, rows: pl.DataFrame) -> None:
    if rows.filter(pl.col("dose") > 0, pl.col("dose_unit").is_null()).height:
        proposed.suggest("constants", {"dose_unit": "nM"}, "The files give doses without a unit.")
        proposed.questions.append("The unit of the doses. Set it under constants.")


def _propose_contents(
    proposed: ProposedSettings, screen: Screen, wells: pl.DataFrame, *, is_cellhts2: bool
) -> None:
    _ask_for_unit(proposed, wells)
    is_named = ~wells["treatment"].str.contains(UNNAMED)
    has_maps = any(file.kind == "plate_maps" for file in screen.files)
    if not has_maps and not is_named.any() and not (proposed.folder / TEMPLATE).exists():
        places = wells.select("row", "col", "well").unique().sort("row", "col")
        empty = dict.fromkeys(TEMPLATE_COLUMNS, pl.lit(None, pl.String))
        proposed.tables[TEMPLATE] = places.select("well", **empty)
        about = "A template for every plate. Add a plate column if they differ."
        proposed.set("plate_maps", ["plate_maps"], about)
        proposed.questions.append(
            f"What is in the wells, as there is no plate map. Fill in {TEMPLATE}."
        )
    propose_controls(proposed, wells, rest_are_controls=is_cellhts2)


def _tell(proposed: ProposedSettings, screen: Screen | None) -> int:
    written = listing([FILE_NAME, *proposed.tables])
    console.print(plain(f"Wrote {written} in {proposed.folder}."), style="bold")
    for finding in proposed.findings:
        console.print(plain(f"  {' '.join(finding.split())}"))
    if screen and (wells := described_wells(screen)) is not None:
        console.print(layout_picture(wells))
    if proposed.questions:
        console.print("Not worked out:", style="bold yellow")
        for question in proposed.questions:
            console.print(plain(f"  - {question}"))
    faults = (
        [problem for problem in screen.problems if problem.severity == "error"] if screen else []
    )
    print_as_listed(one_per_cause(faults)[:MOST_SHOWN])
    console.print(
        plain(f"Next: look over {FILE_NAME}, then screen-platform check {proposed.folder}")
    )
    return int(bool(faults) or not screen)
