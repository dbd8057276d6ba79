"""Group the exports by plate, and reduce those groups that are not in the cache yet."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from screen_platform.problems import InputError, Problem
from screen_platform.provenance import digest
from screen_platform.readers.cells.exports import Export, find_exports
from screen_platform.screen.cells import cache as reductions
from screen_platform.screen.cells.catalogue import Catalogue, Contents
from screen_platform.screen.cells.naming import has_well
from screen_platform.screen.cells.readings import ImagedWells
from screen_platform.screen.cells.reduction import reduce_plates
from screen_platform.screen.cells.survey import Located
from screen_platform.screen.files import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.identity import plate_from_name
from screen_platform.screen.plate_list import PlateList
from screen_platform.screen.settings import Settings


def load_exports(
    exports: list[Located],
    settled: Collection[Path],
    arriving: Collection[Path],
    settings: Settings,
    known: Collection[str],
    findings: Findings,
    cache: Path | None,
) -> ImagedWells | None:
    """A path that is neither `settled` nor `arriving` is an identical copy of another file."""
    root = cache / "cells" if cache else Path(reductions.scratch().name)
    waiting = [one for one in exports if any(path in arriving for path in one.export.paths)]
    catalogue = Catalogue([one for one in exports if one not in waiting], settings, root)
    contents = catalogue.contents()
    if not contents and not waiting:
        return None
    seen = {*known, *(plate for held in contents.values() for plate in held.plates)}
    for stamp, error in catalogue.failures.items():
        findings.reject_all([_likely_plate(catalogue.exports[stamp], seen)], error)
    for one in waiting:
        if len(one.export.paths) > 1:
            problem = Problem("the export is still being written.", one.export.name)
            findings.reject([_likely_plate(one, seen)], problem, status="waiting")

    owned = [*waiting, *(catalogue.exports[stamp] for stamp in contents)]
    imaged = ImagedWells({path for one in owned for path in one.export.paths}, settings)
    # The tables of fields without cells are all alike, and yet no copies.
    contents = {
        stamp: held
        for stamp, held in contents.items()
        if stamp not in catalogue.failures
        and (held.is_empty or any(p in settled for p in catalogue.exports[stamp].export.paths))
    }
    used = {name for stamp in contents for name in catalogue.exports[stamp].names}
    findings.problems[:] = [
        p for p in findings.problems if p.file not in used or "identical copy" not in p.message
    ]

    folders = []
    for stamps in _groups(_reads(contents)):
        folder = root / digest(stamps)
        try:
            if not (reduction := reductions.load(folder)):
                reduction = reduce_plates(catalogue.surveys(stamps), settings)
                reductions.save(reduction, folder)
        except InputError as error:
            findings.reject_all(sorted({p for s in stamps for p in contents[s].plates}), error)
            continue
        findings.problems += reduction.findings.problems
        findings.held_back |= reduction.findings.held_back | findings.held_back
        imaged.add(reduction, folder)
        folders.append(folder.name)
    catalogue.save()
    if cache:
        reductions.prune(root, folders)
    return imaged


def locate_exports(
    files: list[InputFile], settings: Settings, plate_list: PlateList, known: Collection[str]
) -> Iterator[Located]:
    by_path = {
        file.path: file
        for file in files
        if file.source.header and not (file.source.sheet or file.source.plate_columns)
    }
    of_source = {id(file.source): file for file in by_path.values()}

    @lru_cache(maxsize=64)
    def names_well(source: int, cells: tuple[str, ...]) -> bool:
        return has_well(list(cells), of_source[source], settings)

    def is_header(path: Path, cells: list[str]) -> bool:
        return names_well(id(by_path[path].source), tuple(cells))

    names = {path: file.name for path, file in by_path.items()}
    for export in find_exports(names, is_header, settings.decimal):
        file = by_path[export.paths[0]]
        folder = replace(file, path=file.path.parent)
        listed = plate_list.plates_in(file) or plate_list.plates_in(folder)
        stated = file.source.constants.get("plate") or (
            listed[0] if len(listed) == 1 else settings.constants.get("plate")
        )
        own_names = [names[path] for path in export.paths]
        yield Located(export, file, own_names, stated, _plate_in_path(export, known))


def _plate_in_path(export: Export, known: Collection[str]) -> str:
    """A known barcode that starts the export's name or that of a folder above it; else its name."""
    for name in (export.stem, *reversed(Path(export.name).parent.parts)):
        starts = [name[: gap.start()] for gap in re.finditer("-|$", name)]
        for start in reversed(starts):
            if (plate := plate_from_name(start, known)) in known:
                return plate
    return re.sub(r"-[A-P]\d\d(-\d+)?$", "", export.stem)


def _likely_plate(located: Located, seen: Collection[str]) -> str:
    """Of an export that cannot be read, and so cannot say."""
    return located.stated_plate or _plate_in_path(located.export, seen)


def _reads(contents: dict[str, Contents]) -> dict[str, list[Hashable]]:
    """Each export's plates. One that starts with the image that another did is a further read."""
    times_seen: Counter[str | None] = Counter()
    reads: dict[str, list[Hashable]] = {}
    for stamp, held in contents.items():
        reads[stamp] = [(plate, times_seen[held.first_image]) for plate in held.plates]
        times_seen[held.first_image] += held.first_image is not None
    return reads


def _groups(plates_of: dict[str, list[Hashable]]) -> list[list[str]]:
    """Exports in groups with no plate in common. One that names no plate joins its neighbour."""
    group_of: dict[Hashable, list[str]] = {}
    last: Sequence[Hashable] = next(filter(None, plates_of.values()), [None])
    for stamp, plates in plates_of.items():
        last = plates or last
        group, *others = {id(g): g for p in last if (g := group_of.get(p))}.values() or [[]]
        for other in others:
            group += other
            group_of |= {plate: group for plate, held in group_of.items() if held is other}
        group.append(stamp)
        group_of |= dict.fromkeys(last, group)
    return list({id(group): group for group in group_of.values()}.values())
