"""Add decisions to a screen's decisions.csv."""

import csv
import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from screen_platform.common.files import replacing
from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, Problem
from screen_platform.readers.text_tables import GAP
from screen_platform.screen.decisions.reading import NEEDS
from screen_platform.screen.decisions.rows import COLUMNS, GUARD, Decision
from screen_platform.screen.files.inventory import OWN_DECISIONS, is_marked_archived
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.load import Screen, load_screen
from screen_platform.screen.parsing.named_tables import read_tables
from screen_platform.screen.plates import LoadOptions
from screen_platform.settings import Settings

PROPOSED = "this decision"
ARCHIVED = "the screen is archived. Unset archived to decide anything."
ALWAYS_WRITTEN = ("plate", "well", "readout", "action", "value", "read", "by", "date", "reason")
"""The file gains any other column with the first decision that fills it."""


def record_decision(
    folder: Path, decision: Decision, lock: FileLock, cache: Path | None
) -> Decision:
    """Tries it on the screen first, and refuses one that could not be followed."""
    require_open(folder)
    decision = signed(decision)
    with lock:
        screen = load_screen(folder, LoadOptions(cache, proposed=[decision]))
        require_followed(screen)
        append_decisions(folder, screen, [decision])
    return decision


def why_closed(folder: Path) -> str | None:
    """Why nothing can be decided in this folder, if that is so."""
    if is_marked_archived(folder):
        return ARCHIVED
    file = (folder / OWN_DECISIONS.path).resolve()
    for path, what in ((file.parent, "the screen's folder"), (file, OWN_DECISIONS.path)):
        if path.exists() and not is_writable(path):
            return (
                f"{what} is read-only, so no decision can be saved. Have it made writable, "
                "or decide in a second analysis that is based_on this one."
            )
    return None


def is_writable(path: Path) -> bool:
    """The system lets root write anywhere, but what nobody may write was meant to stay."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def require_open(folder: Path) -> None:
    if reason := why_closed(folder):
        raise InputError(Problem(reason))


def as_proposed(decision: Decision) -> Decision:
    """As it will be read back from the file, and dated now."""
    said: dict[str, Any] = {
        name: " ".join(text.split()) or None
        for name in COLUMNS
        if (text := getattr(decision, name))
    }
    return replace(
        Decision(**said, file=PROPOSED),
        action=column_name(decision.action or ""),
        date=datetime.now().astimezone().isoformat(timespec="seconds"),
    )


def signed(decision: Decision) -> Decision:
    decision = as_proposed(decision)
    if not decision.by or not decision.reason:
        raise InputError(Problem("a decision has to say who made it, and why."))
    return decision


def require_followed(screen: Screen) -> None:
    """Of a screen that was loaded with proposed decisions."""
    if "decision_rows" not in screen.frames:
        raise InputError(Problem("the screen has no plates to decide on."))
    if refusals := [p for p in screen.problems if p.file == PROPOSED]:
        raise InputError(*(Problem(problem.message) for problem in refusals))


def append_decisions(folder: Path, screen: Screen, decisions: Sequence[Decision]) -> None:
    """All or none. Hold the screen's decision lock."""
    own = (
        f for f in screen.files if f.kind == "decisions" and f.name.lower() == OWN_DECISIONS.path
    )
    _append(folder, next(own, None), decisions, screen.settings)


def _append(
    folder: Path, file: InputFile | None, decisions: Sequence[Decision], settings: Settings
) -> None:
    """A file that someone saved keeps its separator, title and columns, and gains those it
    lacks."""
    rows, separator, header, positions = [list[str]()], ",", 0, dict[str, int]()
    if file:
        table, *_ = read_tables(file, settings, NEEDS, lambda _: None)
        sheet = table.block.sheet
        rows, separator = [record.split(GAP) for record in sheet.records], sheet.separator or ","
        names = table.block.headers
        header = next(
            i for i, row in enumerate(rows) if [c.strip() for c in row[: len(names)]] == names
        )
        rows[header] = list(names)
        positions = {name: at[0] for name, at in table.columns.items()}
    for name in COLUMNS:
        is_needed = name in ALWAYS_WRITTEN or any(getattr(d, name) for d in decisions)
        if is_needed and name not in positions:
            positions[name] = len(rows[header])
            rows[header].append(name)
    for decision in decisions:
        cells = {positions[name]: text for name in COLUMNS if (text := getattr(decision, name))}
        rows.append([_guarded(cells.get(at, "")) for at in range(len(rows[header]))])
    path = file.path if file else folder / OWN_DECISIONS.path
    # Excel takes a file for UTF-8 only if it has a byte order mark.
    encoding = "utf-8" if str(rows).isascii() else "utf-8-sig"
    with replacing(path.resolve()) as draft, draft.open("w", encoding=encoding, newline="") as text:
        width = len(rows[header])
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
            row + [""] * (width - len(row)) for row in rows
        )


def _guarded(cell: str) -> str:
    return f"'{cell}" if GUARD.match(f"'{cell}") else cell
