"""Read the decisions files, and report the rows that cannot be followed."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, combinations
from operator import attrgetter
from pathlib import Path

from screen_platform.analysis.dose_response.decisions.names import (
    UnclearDecisionError,
    curve_terms,
)
from screen_platform.common.names import column_name
from screen_platform.common.problems import Problem, did_you_mean, listing
from screen_platform.screen.decisions.revocations import with_revocations
from screen_platform.screen.decisions.rows import (
    ACTIONS,
    COLUMNS,
    CURVE_ACTIONS,
    GUARD,
    ON_POINTS,
    Decision,
    standing,
)
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.parsing.named_tables import RequiredColumns, read_tables
from screen_platform.screen.parsing.stacking import stack
from screen_platform.settings import Settings

NEEDS = RequiredColumns(
    [{"plate", "action"}, {"matching", "action"}, {"curve", "action"}],
    "the columns plate and action",
)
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
    decisions = with_revocations(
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


def report_unsigned(decisions: Sequence[Decision], findings: Findings) -> None:
    if unsigned := [d for d in decisions if not (d.by and d.date and d.reason)]:
        message = (
            f"{len(unsigned):,} of {len(decisions):,} decisions do not say who, when and why. "
            "Fill in by, date and reason."
        )
        findings.add(Problem(message, unsigned[0].file, unsigned[0].line, severity="info"))
