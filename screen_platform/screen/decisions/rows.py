"""The decisions files: what people decided about plates, wells and curves, and what stands."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain, combinations
from operator import attrgetter
from pathlib import Path
from typing import Any

import polars as pl

from screen_platform.analysis.dose_response.decisions.names import (
    UnclearDecisionError,
    curve_terms,
    folded,
)
from screen_platform.common.names import column_name, loose_id
from screen_platform.common.problems import Problem, did_you_mean, listing
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.parsing.columns import RequiredColumns, read_tables
from screen_platform.screen.parsing.stacking import stack
from screen_platform.settings import Settings

NEEDS = RequiredColumns(
    [{"plate", "action"}, {"matching", "action"}, {"curve", "action"}],
    "the columns plate and action",
)
IN_EVERY_ID = ("plate", "well", "readout", "action", "value", "read", "by", "reason")
COLUMNS = [*IN_EVERY_ID[:-1], "date", "reason", "matching", "curve", "point"]
ON_POINTS = ("leave_out", "put_back")
CURVE_ACTIONS = [*ON_POINTS, "fix", "classify", "approve", "reject"]
ACTIONS = [
    "mask",
    "exclude",
    "accept",
    "rotate",
    "correct_barcode",
    "choose_read",
    "replace",
    *CURVE_ACTIONS,
    "note",
    "revoke",
]
REQUIRED = {
    "correct_barcode": ("value", "the right barcode"),
    "choose_read": ("read", "the raw file to use"),
    "replace": ("value", "the plate that repeats it"),
    **dict.fromkeys(ON_POINTS, ("point", "a name such as P07 B03 or dose=10")),
    "fix": ("value", "a parameter and a number, such as hill=1,"),
    "classify": ("value", "the class"),
    "revoke": ("value", "the id or the action of the decision"),
}
ONE_CHOICE = {
    "correct_barcode": (("plate", "read"), "value"),
    "choose_read": (("plate",), "read"),
    "replace": (("plate",), "value"),
}
"""What each of these actions is about, and the column with its answer."""
RECORDED_TIME = re.compile(r"[\d-]+T[\d:]+[+-]")
ON_WELLS = ("mask", "exclude", "note", "revoke")
GUARD = re.compile(r"^'(?=[=+@-])")
"""What keeps a spreadsheet from taking a cell for a formula."""


@dataclass(frozen=True)
class Decision:
    plate: str | None = None
    well: str | None = None
    readout: str | None = None
    action: str | None = None
    value: str | None = None
    read: str | None = None
    by: str | None = None
    date: str | None = None
    reason: str | None = None
    file: str | None = None
    line: int | None = None
    revoked_by: str | None = None
    matching: str | None = None
    """Picks wells by what they hold, as in `lot=L2`; without a plate, on every plate."""
    curve: str | None = None
    """Such as `Nutlin; cell_line=A549`."""
    point: str | None = None
    """Of that curve, such as `P07 B03` or `dose=0.1; replicate=2`."""

    @cached_property
    def id(self) -> str:
        """Of what it says, not where. The date is left out, as spreadsheets respell it."""
        said = [getattr(self, name) for name in IN_EVERY_ID]
        said += [self.matching] if self.matching else []
        said += [self.curve, self.point] if self.curve or self.point else []
        return "d" + hashlib.sha256(repr(said).encode()).hexdigest()[:7]

    @property
    def takes_plate_out(self) -> bool:
        if self.action == "replace":
            return self.value != self.plate
        return self.action == "exclude" and not (self.well or self.readout or self.matching)

    @property
    def why(self) -> str:
        return self.reason or "no reason given"

    def mistake(self, message: str, plate: str | None = None) -> Problem:
        """A decision that cannot be followed holds back its plate."""
        return Problem(message, self.file, self.line, plate or self.plate)


def read_decisions(
    files: list[InputFile],
    settings: Settings,
    findings: Findings,
    proposed: Sequence[Decision] = (),
) -> list[Decision]:
    """Those that are well formed, the revoked ones too. `proposed` ones count as the last."""
    files = _oldest_first(files)
    tables = [table for file in files for table in read_tables(file, settings, NEEDS, findings.add)]
    rows = stack(tables, settings.missing).to_dicts() if tables else []
    of_file: dict[Path, list[Decision]] = {file.path: [] for file in files}
    for row in rows:
        cells = {name: GUARD.sub("", row[name]) for name in COLUMNS if row.get(name)}
        decision = Decision(**cells, file=row["_file"], line=row["_line"])
        if row["_error"]:
            findings.add(decision.mistake(row["_error"]))
        else:
            well = decision.well or _wells_at(row.get("row"), row.get("column"))
            action = column_name(decision.action or "")
            of_file[tables[row["_table"]].file.path].append(
                _without_remarks(replace(decision, well=well, action=action))
            )
    twins = [(a.path, b.path) for a, b in combinations(files, 2) if a.is_twin_of(b)]
    for earlier, later in twins:
        of_file[later] = _without_copies(of_file[later], of_file[earlier])
    decisions = _with_revocations(
        _passing([*chain(*of_file.values()), *proposed], malformed, findings), findings
    )
    for earlier, later in twins:
        _report_contradictions(decisions, of_file[earlier], of_file[later], findings)
    for file in files:
        # A proposed decision will go to decisions.csv.
        if file.path.suffix.lower() != ".csv" and file.name.lower().startswith("decisions."):
            _report_contradictions(decisions, of_file[file.path], list(proposed), findings)
    _report_vain_acceptances(decisions, findings)
    return _passing(decisions, _without_wells, findings)


def _without_remarks(decision: Decision) -> Decision:
    """Beside a decision on plates, a column headed curve or point is its author's own remark."""
    is_on_plates = decision.plate or decision.matching or decision.action == "note"
    if is_on_plates and decision.action not in CURVE_ACTIONS:
        return replace(decision, curve=None, point=None)
    return decision


def _oldest_first(files: list[InputFile]) -> list[InputFile]:
    """Of twins the CSV comes last, since new decisions are added to it."""

    def place(file: InputFile) -> tuple[int, bool]:
        first = next(i for i, other in enumerate(files) if other is file or other.is_twin_of(file))
        return first, file.path.suffix.lower() == ".csv"

    return sorted(files, key=place)


def _without_copies(decisions: list[Decision], originals: list[Decision]) -> list[Decision]:
    def identity(decision: Decision) -> tuple[str, str | None]:
        # The time that `decide` writes tells a decision made again from a copy.
        return decision.id, decision.date if RECORDED_TIME.match(decision.date or "") else None

    unmatched, own = Counter(map(identity, originals)), []
    for decision in decisions:
        unmatched[identity(decision)] -= 1
        if unmatched[identity(decision)] < 0:
            own.append(decision)
    return own


def _report_contradictions(
    decisions: list[Decision], earlier: list[Decision], later: list[Decision], findings: Findings
) -> None:
    """Within a file the last decision counts, but twins have no order."""
    for action, (subject, choice) in ONE_CHOICE.items():
        stands = standing(decisions, action)
        ones, others = ([d for d in stands if d in of_file] for of_file in (earlier, later))
        latest = {attrgetter(*subject)(one): one for one in ones}
        for about, other in {attrgetter(*subject)(other): other for other in others}.items():
            if (one := latest.get(about)) and getattr(one, choice) != getattr(other, choice):
                message = (
                    f"{action} says {getattr(other, choice)} here, but {getattr(one, choice)} in "
                    f"{one.file}, line {one.line}. Revoke one: {one.id} or {other.id}."
                )
                findings.add(other.mistake(message))


def _report_vain_acceptances(decisions: list[Decision], findings: Findings) -> None:
    """To exclude an accepted plate further down the same file is an ordinary change of mind."""
    exclusions = {
        d.plate: d for d in standing(decisions, "exclude", "replace") if d.takes_plate_out
    }
    for accept in standing(decisions, "accept"):
        out = exclusions.get(accept.plate)
        if out and (out.file != accept.file or (out.line or 0) < (accept.line or 0)):
            message = (
                f"{accept.plate} stays out although it is accepted, as {out.file}, line "
                f"{out.line} says {out.action}. Revoke one: {out.id} or {accept.id}."
            )
            findings.add(Problem(message, accept.file, accept.line, severity="warning"))


def _passing(
    decisions: list[Decision], fault: Callable[[Decision], str | None], findings: Findings
) -> list[Decision]:
    """Reports the others."""
    sound = []
    for decision in decisions:
        if message := fault(decision):
            findings.add(decision.mistake(message))
        else:
            sound.append(decision)
    return sound


def _without_wells(decision: Decision) -> str | None:
    if decision.action != "mask" or decision.well or decision.matching or decision.revoked_by:
        return None
    whole = f"{decision.readout} on the whole plate" if decision.readout else "the whole plate"
    return f"mask needs the wells to leave out. Name them, or decide exclude for {whole}."


def _wells_at(row: str | None, column: str | None) -> str | None:
    if row and column:
        return f"r{row}c{column}" if row.isdecimal() else row + column
    return f"row {row}" if row else column and f"column {column}"


def malformed(decision: Decision) -> str | None:
    action = str(decision.action)
    if action not in ACTIONS:
        hint = did_you_mean(action, ACTIONS) or f" Use {listing(ACTIONS, len(ACTIONS))}."
        return f"{action or 'an empty cell'} is not an action.{hint}"
    if fault := _misplaced_curve(decision):
        return fault
    if not (decision.plate or decision.matching or decision.curve) and action not in (
        "note",
        "revoke",
    ):
        return "the plate is empty. Fill it in."
    if action in REQUIRED and not getattr(decision, REQUIRED[action][0]):
        return f"{action} needs {REQUIRED[action][1]} as its {REQUIRED[action][0]}."
    if action not in ON_WELLS and (decision.well or decision.readout or decision.matching):
        return f"{action} is about a whole plate. Leave well, readout and matching empty."
    return None


def _misplaced_curve(decision: Decision) -> str | None:
    action = decision.action
    if not decision.curve:
        hint = " For a plate, use accept, exclude or mask." if decision.plate else ""
        message = f"{action} needs its curve, such as Nutlin; cell_line=A549.{hint}"
        return message if action in CURVE_ACTIONS or decision.point else None
    if action not in (*CURVE_ACTIONS, "revoke"):
        return f"{action} is not about a curve. Leave curve empty, or use {listing(CURVE_ACTIONS)}."
    if decision.plate or decision.well or decision.readout or decision.matching:
        return (
            "a decision on a curve leaves plate, well, readout and matching empty. Write the well "
            "under point, as P07 B03, and the readout under curve, as Nutlin; readout=nuclei."
        )
    if decision.point and action not in (*ON_POINTS, "revoke"):
        return f"{action} is about a whole curve. Leave point empty, or use leave_out."
    try:
        curve_terms(decision.curve)
    except UnclearDecisionError as error:
        return str(error)
    return None


def _with_revocations(decisions: list[Decision], findings: Findings) -> list[Decision]:
    """A revocation undoes the matching decisions above it or, if there are none, those below."""
    decisions, places = list(decisions), defaultdict(list)
    for at, decision in enumerate(decisions):
        places[decision.id].append(at)
        places[str(decision.action)].append(at)
    for at, revocation in enumerate(decisions):
        if revocation.action == "revoke":
            named = places[column_name(str(revocation.value))]
            matching = [i for i in named if _revokes(revocation, decisions[i])]
            if not matching:
                which = "on this plate" if revocation.plate else "without a plate"
                which = "on this curve" if revocation.curve else which
                message = (
                    f"no decision {which} matches {revocation.value}. "
                    "Give its id from the decisions table, or its action and its wells or curve."
                )
                findings.add(revocation.mistake(message))
            for i in [i for i in matching if i < at] or matching:
                decisions[i] = replace(
                    decisions[i], revoked_by=decisions[i].revoked_by or revocation.id
                )
    return decisions


def _revokes(revocation: Decision, other: Decision) -> bool:
    def agrees(stated: str | None, theirs: str | None) -> bool:
        return stated is None or loose_id(stated) == loose_id(theirs or "")

    return (
        other.action != "revoke"
        and other.plate == revocation.plate
        and _is_on_same_curve(revocation, other)
        and agrees(revocation.well, other.well)
        and agrees(revocation.readout, other.readout)
        and agrees(revocation.matching, other.matching)
    )


def _is_on_same_curve(revocation: Decision, other: Decision) -> bool:
    """An action alone would undo what was decided on every curve, so it undoes nothing."""
    if not revocation.curve:
        return not other.curve or column_name(str(revocation.value)) == other.id
    stated, theirs = (
        {(term, folded(value)) for term, value in curve_terms(one.curve or "").items()}
        for one in (revocation, other)
    )
    return stated <= theirs and folded(revocation.point or other.point) == folded(other.point)


def standing(decisions: Sequence[Decision], *actions: str) -> list[Decision]:
    return [d for d in decisions if d.action in actions and d.revoked_by is None]


def report_unsigned(decisions: Sequence[Decision], findings: Findings) -> None:
    if unsigned := [d for d in decisions if not (d.by and d.date and d.reason)]:
        message = (
            f"{len(unsigned):,} of {len(decisions):,} decisions do not say who, when and why. "
            "Fill in by, date and reason."
        )
        findings.add(Problem(message, unsigned[0].file, unsigned[0].line, severity="info"))


def as_row(decision: Decision) -> dict[str, Any]:
    return vars(decision) | {"id": decision.id}


def as_frame(decisions: Sequence[Decision]) -> pl.DataFrame:
    schema = {field.name: pl.String for field in fields(Decision)} | {
        "line": pl.Int64,
        "id": pl.String,
    }
    return pl.DataFrame(list(map(as_row, decisions)), schema=schema)
