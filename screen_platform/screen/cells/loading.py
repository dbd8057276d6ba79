"""Group the exports by plate, and reduce those groups that are not in the cache yet."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from screen_platform.problems import InputError
from screen_platform.provenance import digest, software
from screen_platform.readers.cells.exports import Export, find_exports
from screen_platform.screen.cells import cache as reductions
from screen_platform.screen.cells.naming import has_well
from screen_platform.screen.cells.readings import ImagedWells
from screen_platform.screen.cells.reduction import reduce_plates
from screen_platform.screen.cells.survey import Located, Survey, survey
from screen_platform.screen.files import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.identity import plate_from_name
from screen_platform.screen.plate_list import PlateList
from screen_platform.screen.settings import Settings

READING_KEYS = {
    **dict.fromkeys(
        ["columns", "constants", "missing", "decimal", "plate_size", "well_order"], True
    ),
    **dict.fromkeys(["readouts", "split_by"], True),
    "scores": {"group_by"},
    "imaging": {"compartments", "focus", "focus_iqr", "aggregate", "hours_per_timepoint"},
    "cell_cycle": {"dna"},
    "morphology": {"mechanism"},
}
"""The settings that a reduction depends on."""
SURVEYS_KEPT_COST = 20_000_000
"""Surveys are kept for the second pass while their rows and headers take about 80 MB."""


def load_exports(
    files: list[InputFile],
    settings: Settings,
    plate_list: PlateList,
    known: Collection[str],
    findings: Findings,
    cache: Path | None,
) -> ImagedWells | None:
    root = cache / "cells" if cache else Path(reductions.scratch().name)
    context = digest(software(), settings.model_dump(include=READING_KEYS))  # type: ignore[arg-type]
    exports = {_stamp(context, one): one for one in _locate(files, settings, plate_list, known)}
    surveys = _Surveys(exports, settings, root)
    contents = {stamp: surveys.contents(stamp) for stamp in exports}
    has_cells = any(kind == "cells" for kind, _ in contents.values())
    contents = {
        stamp: (kind, plates)
        for stamp, (kind, plates) in contents.items()
        if kind != "other" and not (kind == "wells" and has_cells)
    }
    if not contents:
        return None
    seen = [*known, *(plate for _, plates in contents.values() for plate in plates)]
    for stamp, error in surveys.failures.items():
        findings.reject_all(_likely_plates(exports[stamp], seen), error)

    imaged = ImagedWells(
        {path for stamp in contents for path in exports[stamp].export.paths}, settings
    )
    folders = []
    for stamps in _sharing_plates(
        {s: plates for s, (kind, plates) in contents.items() if kind != "broken"}
    ):
        folder = root / digest(stamps)
        plates = sorted({plate for stamp in stamps for plate in contents[stamp][1]})
        try:
            if not (reduction := reductions.load(folder)):
                reduction = reduce_plates(surveys.of_group(stamps), settings)
                reductions.save(reduction, folder)
        except InputError as error:
            findings.reject_all(plates, error)
            continue
        findings.problems += reduction.findings.problems
        findings.held_back |= reduction.findings.held_back | findings.held_back
        imaged.add(reduction, folder)
        folders.append(folder.name)
    surveys.save()
    if cache:
        reductions.prune(root, folders)
    return imaged


def _locate(
    files: list[InputFile], settings: Settings, plate_list: PlateList, known: Collection[str]
) -> Iterator[Located]:
    by_path = {
        file.path: file
        for file in files
        if file.source.header and not file.source.sheet and not file.source.plate_columns
    }
    sources = {id(file.source): file for file in by_path.values()}

    @lru_cache(maxsize=64)
    def is_header(source: int, cells: tuple[str, ...]) -> bool:
        return has_well(list(cells), sources[source], settings)

    names = {path: file.name for path, file in by_path.items()}
    for export in find_exports(
        names,
        lambda path, cells: is_header(id(by_path[path].source), tuple(cells)),
        settings.decimal,
    ):
        file = by_path[export.paths[0]]
        listed = plate_list.plates_in(file) or plate_list.plates_in(
            replace(file, path=file.path.parent)
        )
        stated = file.source.constants.get("plate") or (
            listed[0] if len(listed) == 1 else settings.constants.get("plate")
        )
        yield Located(export, file, stated, _plate_in_path(export, known))


def _plate_in_path(export: Export, known: Collection[str]) -> str:
    """A known barcode that starts the export's name or that of a folder above it; else its name."""
    for name in (export.stem, *reversed(Path(export.name).parent.parts)):
        cut = [name, *(name[: gap.start()] for gap in reversed([*re.finditer("-", name)]))]
        if plate := next(
            (p for start in cut if (p := plate_from_name(start, known)) in known), None
        ):
            return plate
    return re.sub(r"-[A-P]\d\d(-\d+)?$", "", export.stem)


def _likely_plates(located: Located, seen: Collection[str]) -> list[str]:
    """Of an export that cannot be read, and so cannot say."""
    return [located.stated_plate or _plate_in_path(located.export, set(seen))]


def _stamp(context: str, located: Located) -> str:
    """With the time of the last change, which a copy that keeps the date cannot fake."""
    states = []
    for path in located.export.paths:
        with suppress(OSError):
            status = path.stat()
            states.append((path.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    source = located.file.source.model_dump(exclude={"path"})
    return digest(
        context, located.export.name, states, source, located.stated_plate, located.named_plate
    )


def _sharing_plates(plates_of: dict[str, list[str]]) -> list[list[str]]:
    """Exports in groups that have no plate in common. One that names no plate joins its neighbour."""
    group_of: dict[str, list[str]] = {}
    last = list(next(filter(None, plates_of.values()), [""]))
    for stamp, plates in plates_of.items():
        last = plates or last
        group, *others = {id(g): g for p in last if (g := group_of.get(p))}.values() or [[]]
        for other in others:
            group += other
            group_of |= {plate: group for plate, g in group_of.items() if g is other}
        group.append(stamp)
        group_of |= dict.fromkeys(last, group)
    return list({id(group): group for group in group_of.values()}.values())


class _Surveys:
    """What each export holds, remembered between runs so that an unchanged one is not opened."""

    def __init__(self, exports: dict[str, Located], settings: Settings, root: Path) -> None:
        self._exports, self._settings, self._path = exports, settings, root / "contents.json"
        self.failures: dict[str, InputError] = {}
        self._kept: dict[str, Survey] = {}
        self._kept_cost = 0
        self._contents: dict[str, tuple[str, list[str]]] = {}
        with suppress(OSError, ValueError):
            self._contents = json.loads(self._path.read_text())

    def contents(self, stamp: str) -> tuple[str, list[str]]:
        """Its kind and its plates."""
        if stamp not in self._contents:
            try:
                found = self._survey(stamp)
            except InputError as error:
                if not self._exports[stamp].export.is_certain and not self._names_objects(stamp):
                    return "other", []
                self.failures[stamp] = error
                return "broken", []
            plates = found.images["plate"].drop_nulls().unique().to_list() if found else []
            self._contents[stamp] = (found.kind if found else "other", sorted(plates))
            if found and self._kept_cost < SURVEYS_KEPT_COST:
                self._kept[stamp] = found
                self._kept_cost += 0 if found.image_of_row is None else len(found.image_of_row)
                self._kept_cost += 30 * sum(len(part.headers) for part in found.parts)
        return self._contents[stamp]

    def _names_objects(self, stamp: str) -> bool:
        """Whether the ordinary reader would only make a worse job of this file."""
        settings = self._settings
        with suppress(InputError):
            headers = self._exports[stamp].export.open().objects[0].headers
            is_asked = settings.imaging or settings.cell_cycle or settings.morphology
            return bool(is_asked or re.search(r"(?i)object.?n(o\b|umber)", " ".join(headers)))
        return False

    def _survey(self, stamp: str) -> Survey | None:
        tables = self._exports[stamp].export.open()
        try:
            return survey(self._exports[stamp], tables, self._settings)
        finally:
            tables.release()

    def of_group(self, stamps: list[str]) -> list[Survey]:
        found = (self._kept.pop(stamp, None) or self._survey(stamp) for stamp in stamps)
        return [one for one in found if one]

    def save(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        current = {stamp: held for stamp, held in self._contents.items() if stamp in self._exports}
        self._path.write_text(json.dumps(current))
