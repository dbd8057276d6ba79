"""decisions.csv: what people decided about plates and wells, and which of it still stands."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import polars as pl

from screen_platform.problems import Problem, did_you_mean, listing
from screen_platform.screen.columns import Needs, read_tables
from screen_platform.screen.files import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.names import column_name, loose_id
from screen_platform.screen.settings import Settings
from screen_platform.screen.stacking import stack

NEEDS = Needs([{"plate", "action"}], "the columns plate and action")
COLUMNS = ["plate", "well", "readout", "action", "value", "read", "by", "date", "reason"]
ACTIONS = [
    "mask",
    "exclude",
    "accept",
    "rotate",
    "correct_barcode",
    "choose_read",
    "replace",
    "note",
    "revoke",
]
REQUIRED = {
    "correct_barcode": ("value", "the right barcode"),
    "choose_read": ("read", "the raw file to use"),
    "replace": ("value", "the plate that repeats it"),
    "revoke": ("value", "the id or the action of the decision"),
}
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

    @property
    def id(self) -> str:
        """Of what it says, not where. The date is left out, as spreadsheets respell it."""
        said = [getattr(self, name) for name in COLUMNS if name != "date"]
        return "d" + hashlib.sha256(repr(said).encode()).hexdigest()[:7]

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
    tables = [table for file in files for table in read_tables(file, settings, NEEDS, findings.add)]
    rows = stack(tables, settings.missing).to_dicts() if tables else []
    decisions = []
    for row in rows:
        cells = {name: GUARD.sub("", row[name]) for name in COLUMNS if row.get(name)}
        decision = Decision(**cells, file=row["_file"], line=row["_line"])
        if row["_error"]:
            findings.add(decision.mistake(row["_error"]))
        else:
            decisions.append(
                replace(
                    decision, well=decision.well or _wells_at(row.get("row"), row.get("column"))
                )
            )
    sound = []
    for decision in (*decisions, *proposed):
        decision = replace(decision, action=column_name(decision.action or ""))
        if message := _malformed(decision):
            findings.add(decision.mistake(message))
        else:
            sound.append(decision)
    return _with_revocations(sound, findings)


def _wells_at(row: str | None, column: str | None) -> str | None:
    if row and column:
        return f"r{row}c{column}" if row.isdecimal() else row + column
    return f"row {row}" if row else column and f"column {column}"


def _malformed(decision: Decision) -> str | None:
    action = str(decision.action)
    if action not in ACTIONS:
        hint = did_you_mean(action, ACTIONS) or f" Use {listing(ACTIONS, len(ACTIONS))}."
        return f"{action or 'an empty cell'} is not an action.{hint}"
    if not decision.plate and action != "note":
        return "the plate is empty. Fill it in."
    if action in REQUIRED and not getattr(decision, REQUIRED[action][0]):
        return f"{action} needs {REQUIRED[action][1]} as its {REQUIRED[action][0]}."
    if action not in ON_WELLS and (decision.well or decision.readout):
        return f"{action} is about a whole plate. Leave well and readout empty."
    return None


def _with_revocations(decisions: list[Decision], findings: Findings) -> list[Decision]:
    """A revocation undoes the matching decisions above it or, if there are none, those below."""
    decisions = list(decisions)
    for at, revocation in enumerate(decisions):
        if revocation.action == "revoke":
            matching = [i for i, other in enumerate(decisions) if _revokes(revocation, other)]
            if not matching:
                message = (
                    f"no decision on this plate matches {revocation.value}. "
                    "Give its id from the decisions table, or its action and wells."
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
        and column_name(str(revocation.value)) in (other.id, other.action)
        and agrees(revocation.well, other.well)
        and agrees(revocation.readout, other.readout)
    )


def standing(decisions: Sequence[Decision], *actions: str) -> list[Decision]:
    return [d for d in decisions if d.action in actions and d.revoked_by is None]


def report_unsigned(decisions: Sequence[Decision], findings: Findings) -> None:
    if unsigned := [d for d in decisions if not (d.by and d.date and d.reason)]:
        message = (
            f"{len(unsigned):,} of {len(decisions):,} decisions do not say who, when and why. "
            "Fill in by, date and reason."
        )
        findings.add(Problem(message, unsigned[0].file, unsigned[0].line, severity="info"))


def as_frame(decisions: Sequence[Decision]) -> pl.DataFrame:
    schema = {field.name: pl.String for field in fields(Decision)} | {
        "line": pl.Int64,
        "id": pl.String,
    }
    return pl.DataFrame([vars(d) | {"id": d.id} for d in decisions], schema=schema)
