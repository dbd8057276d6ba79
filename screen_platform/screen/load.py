"""Read a whole screen folder into frames, with every problem found on the way."""

import os
from collections import defaultdict
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import polars as pl

from screen_platform.analysis.compact import compacted
from screen_platform.common.problems import InputError, Problem
from screen_platform.screen.decisions.curves import standing_on_curves
from screen_platform.screen.files.inventory import (
    WITHOUT_PLATES,
    Lineage,
    compared_folders,
    find_files,
)
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.plates import Frames, LoadOptions, Statuses, load_plates
from screen_platform.screen.structures.rows import structures_of_responses
from screen_platform.screen.triage.rules import rule_places
from screen_platform.settings import Settings

FURTHER_KINDS = {
    "responses": "responses.tables",
    "matrix": "matrix.tables",
    "feature_sets": "matrix.feature_sets",
    "picked_from": "triage.picks",
}
"""Each is read by the `read_frames` of this module, which is imported only if need be."""


@dataclass(frozen=True)
class Screen:
    name: str
    settings: Settings
    files: list[InputFile]
    problems: list[Problem]
    plates: Statuses
    """Each plate's status and reason, in natural order."""
    frames: Frames
    """What analyses start from, by the names under which they ask for it."""
    based_on: str | None
    """The name of the first analysis of its plates, if this is another."""


def load_screen(folder: Path, options: LoadOptions | None = None) -> Screen:
    """Raises InputError if a file that bears on every plate is unusable."""
    lineage = Lineage.of(Path(os.path.abspath(folder)))  # noqa: PTH100
    return load_files(lineage, *find_files(lineage), options)


def load_files(
    lineage: Lineage,
    files: list[InputFile],
    problems: list[Problem],
    options: LoadOptions | None = None,
) -> Screen:
    """`problems` are those met in finding the files."""
    findings = Findings(problems)
    try:
        return _load(lineage, files, findings, options or LoadOptions())
    except InputError as error:
        raise InputError(*error.problems, *findings.problems) from None


def _load(
    lineage: Lineage, files: list[InputFile], findings: Findings, options: LoadOptions
) -> Screen:
    settings = lineage.settings
    of_kind: dict[str, list[InputFile]] = defaultdict(list)
    for file in files:
        of_kind[file.kind].append(file)
        if file.path in options.arriving and file.kind != "raw":
            raise InputError(
                Problem("the file is still being written. Run again once it is whole.", file.name)
            )
    frames = _other_screens(lineage, of_kind["other_screens"])
    for kind in FURTHER_KINDS:
        if of_kind[kind]:
            frames |= _read_further(kind, of_kind, settings, findings, options)
    plates: Statuses = {}
    if of_kind["raw"] or not any(of_kind[kind] for kind in WITHOUT_PLATES):
        plates, of_plates = load_plates(of_kind, settings, findings, options)
        frames |= of_plates
    elif "response_rows" in frames and of_kind["annotations"]:
        frames |= structures_of_responses(
            frames["response_rows"], of_kind["annotations"], settings, findings, options.cache
        )
    decisions = frames.get("decision_rows")
    if decisions is not None and (on_curves := standing_on_curves(decisions, settings)).height:
        frames["curve_decision_rows"] = on_curves
    # To exclude a broken plate is one way of dealing with it.
    excluded = {plate for plate, (status, _) in plates.items() if status == "excluded"}
    problems = [
        replace(problem, severity="info") if problem.plate in excluded else problem
        for problem in dict.fromkeys(findings.problems)
    ]
    frames = {name: compacted(rows) for name, rows in frames.items()}
    return Screen(lineage.folder.name, settings, files, problems, plates, frames, lineage.original)


def _other_screens(lineage: Lineage, files: list[InputFile]) -> Frames:
    """A counter-screen is kept apart from the compared ones, as it serves the triage alone."""
    checksums = defaultdict(list)
    for file in files:
        checksums[file.source.path].append(f"{file.name}:{file.checksum()}")
    rules = list(rule_places(lineage.layers, lineage.settings))
    frames = {"triage_rule_rows": pl.DataFrame(rules, infer_schema_length=None)} if rules else {}
    for name, folders in (
        ("other_screen_folders", set(compared_folders(lineage).values())),
        ("counter_screen_folders", {rule.folder for rule in rules}),
    ):
        rows = [
            (Path(at).name, at, " ".join(sums)) for at, sums in checksums.items() if at in folders
        ]
        if rows:
            frames[name] = pl.DataFrame(rows, ["name", "folder", "checksums"], orient="row")
    return frames


def _read_further(
    kind: str,
    of_kind: dict[str, list[InputFile]],
    settings: Settings,
    findings: Findings,
    options: LoadOptions,
) -> Frames:
    """An unusable file stops only the analyses that need it."""
    reader = import_module(f"screen_platform.screen.{FURTHER_KINDS[kind]}")
    proposals = {"proposed": options.proposed} if kind == "responses" else {}
    try:
        return reader.read_frames(of_kind, settings, findings, **proposals)
    except InputError as error:
        findings.problems += error.problems
        return {}
