"""Dispensers' runs taken together: which plate each is of, and what passed through which."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import filterfalse, permutations

from screen_platform.common.problems import Problem, listing
from screen_platform.readers.instruments import Addition
from screen_platform.readers.instruments.d300_reports import D300Addition
from screen_platform.readers.sheets import Sheet
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.parsing.identity import plate_from_name
from screen_platform.screen.parsing.wells import stored_well

DEFAULT_NAME = re.compile(
    r"(?i)(?=\D)(?:dest(?:ination)?|assay|int(?:ermediate)?)?[ _]?(?:plate|platte)?"
    r"[ _#]*\[?\d{0,2}\]?"
)
"""What a dispenser calls a plate that nobody named. It means nothing outside its file."""

MOST_DILUTIONS = 24

Numbered = list[tuple[int, Addition]]
"""Additions, each with the number of its run."""


@dataclass
class Dispensed:
    file: InputFile
    sheet: Sheet
    additions: list[Addition]


def intermediate_plates(runs: list[Dispensed]) -> set[str]:
    sources = {one.source_plate for run in runs for one in run.additions}
    return sources & {one.plate for run in runs for one in run.additions} - {""}


def _default_names(run: Dispensed, intermediates: Collection[str] = ()) -> list[str]:
    names = dict.fromkeys(one.plate for one in run.additions if not one.is_barcoded)
    return [name for name in names if DEFAULT_NAME.fullmatch(name) and name not in intermediates]


def shared_default_names(runs: list[Dispensed]) -> set[str]:
    intermediates = intermediate_plates(runs)
    names = Counter(name for run in runs for name in _default_names(run, intermediates))
    return {name for name, n_runs in names.items() if n_runs > 1}


def unplaced_names(
    placed: list[Dispensed], runs: list[Dispensed], known: Collection[str]
) -> set[str]:
    """The default names that several `runs` had, and that still stand for no one known plate."""
    left = {name for run in placed for name in _default_names(run)}
    return shared_default_names(placed) | (left & shared_default_names(runs)) - set(known)


def on_their_plates(runs: list[Dispensed], known: Collection[str]) -> list[Dispensed]:
    """A default name that several runs use gives way to the `known` plate that its file names."""
    shared, intermediates = shared_default_names(runs), intermediate_plates(runs)
    placed = []
    for run in runs:
        defaults, stem = _default_names(run, intermediates), run.file.stem
        plates = {}
        for index, name in enumerate(defaults, 1):
            number = re.sub(r"\D", "", name) or index
            if len(defaults) > 1:
                plate = f"{stem}_{number}"
            elif stated := {"plate", "layout"} & run.file.source.constants.keys():
                plates[name] = run.file.source.constants[max(stated)]
                continue
            else:
                words = set(re.split(r"[\s_-]+", stem)) & set(known)
                plate = words.pop() if len(words) == 1 else plate_from_name(stem, known)
            if name in shared and plate in known:
                plates[name] = plate
        additions = [
            replace(one, plate=plates[one.plate], is_barcoded=True) if one.plate in plates else one
            for one in run.additions
        ]
        placed.append(replace(run, additions=additions))
    return placed


def best_attested(runs: list[Dispensed], findings: Findings) -> list[Dispensed]:
    """A D300's protocol and reports tell of one run, whose doses must count once.

    A report's file is called after its protocol, which matters where the plates have no names.
    """
    told = [
        (run, one.evidence) for run in runs if isinstance(one := run.additions[0], D300Addition)
    ]
    superseded: dict[int, set[str]] = defaultdict(set)
    for (run, evidence), (other, its_evidence) in permutations(told, 2):
        if evidence >= its_evidence:
            continue
        plates = {one.plate for one in run.additions} & {one.plate for one in other.additions}
        if _protocol_of(run) != _protocol_of(other):
            plates = set(filterfalse(DEFAULT_NAME.fullmatch, plates))
        if plates - superseded[id(run)]:
            message = f"not read for {listing(sorted(plates), 4)}: {other.sheet.file} has that run."
            findings.add(Problem(message, run.sheet.file, severity="info"))
            superseded[id(run)] |= plates
    left = [[a for a in run.additions if a.plate not in superseded[id(run)]] for run in runs]
    return [replace(run, additions=own) for run, own in zip(runs, left, strict=True) if own]


def _protocol_of(run: Dispensed) -> str:
    return re.sub(r"( \d{4}-\d\d-\d\d \d{4})?(\.data)?$", "", run.file.stem.casefold())


def without_copies(runs: list[Dispensed], findings: Findings) -> list[Dispensed]:
    kept: list[Dispensed] = []
    for run in runs:
        same = (other for other in kept if _is_same_run(run, other))
        if run.additions and run.additions[0].plate and (first := next(same, None)):
            message = f"not read: it is a copy of {first.sheet.file}, and would double each dose."
            findings.add(Problem(message, run.sheet.file, severity="warning"))
        else:
            kept.append(run)
    return kept


def _is_same_run(run: Dispensed, other: Dispensed) -> bool:
    """However it was saved. The same transfers, made again, have another run id or time."""
    if len(run.additions) != len(other.additions):
        return False
    if {one.plate for one in run.additions} != {one.plate for one in other.additions}:
        return False
    ours, theirs = (
        Counter(
            (
                a.plate,
                stored_well(a.well),
                a.treatment,
                a.dose,
                a.volume_nl,
                a.source_plate,
                stored_well(a.source_well),
            )
            for a in each.additions
        )
        for each in (run, other)
    )
    return ours == theirs and _stamp(run.sheet) == _stamp(other.sheet)


def _stamp(sheet: Sheet) -> tuple[list[str], set[str]]:
    """Its run id and the minute of its start, which a spreadsheet keeps when it rewrites dates.

    Without an id, the minutes of all its transfers.
    """
    text = "\n".join(sheet.records)
    ids, minutes = re.findall(r"(?i)\brun id\s+(\S+)", text), re.findall(r"\d:(\d\d)[:\d]*", text)
    return ids, set(minutes[:1] if ids else minutes)


def not_made_good(additions: Numbered) -> list[Addition]:
    """A well's additions, less each that failed outright and that another run repeated."""
    arrived = {(run, one.treatment) for run, one in additions if not one.failure}
    return [
        one
        for run, one in additions
        if not one.failure
        or one.volume_nl
        or not any(other != run and name == one.treatment for other, name in arrived)
    ]


def through_intermediates(runs: list[Dispensed]) -> list[Dispensed]:
    """A transfer from an intermediate well takes on that well's compound, and its failure."""
    if not (intermediates := intermediate_plates(runs)):
        return runs
    filled: dict[tuple[str, str], Numbered] = defaultdict(list)
    for index, run in enumerate(runs):
        for one in run.additions:
            if one.plate in intermediates:
                filled[one.plate, stored_well(one.well)].append((index, one))
    own_plates = [set(_default_names(run)) for run in runs]

    def traced(index: int, one: Addition, path: tuple[tuple[str, str], ...] = ()) -> Addition:
        source = (one.source_plate, stored_well(one.source_well))
        if source not in filled or source in path or len(path) > MOST_DILUTIONS:
            return one
        upstream = [
            (run, traced(run, earlier, (*path, source)))
            for run, earlier in filled[source]
            if run == index or one.source_plate not in own_plates[index]
        ]
        # A repeat in another run comes too late for what this run drew from the well.
        contents = [a for run, a in upstream if run == index] + not_made_good(upstream)
        return _fed_from(one, contents)

    return [
        replace(run, additions=[traced(index, one) for one in run.additions])
        for index, run in enumerate(runs)
    ]


def _fed_from(one: Addition, contents: list[Addition]) -> Addition:
    drugs = {earlier.treatment for earlier in contents if not earlier.is_solvent}
    if not one.treatment and len(drugs) == 1:
        one = replace(one, treatment=drugs.pop())
    failure = next((earlier.failure for earlier in contents if earlier.failure), "")
    if one.failure or not failure:
        return one
    source = f"{one.source_plate}:{stored_well(one.source_well)}"
    return replace(one, failure=f"fed from {source}; {failure}", planned_nl=one.volume_nl)
