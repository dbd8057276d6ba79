"""Which input a view shows, and what has changed since."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from threading import Lock
from typing import Any

import polars as pl

from screen_platform.common.problems import listing
from screen_platform.screen.decisions.rows import COLUMNS
from screen_platform.screen.provenance import digest

MOST_REMEMBERED = 200
MOST_DECISIONS_TOLD = 10

Files = dict[str, tuple[str, str | None]]
"""The kind and the checksum of each input file, by name."""


def files_of(rows: Iterable[tuple[str, str, str | None]]) -> Files:
    return {name: (kind, checksum) for name, kind, checksum in rows}


def version_of(files: Files) -> str:
    return digest(sorted(files.items()))


@dataclass(frozen=True)
class InputSnapshot:
    files: Files
    decisions: pl.DataFrame
    """With the columns of decisions.csv, and id."""


class StaleViewError(Exception):
    def __init__(self, version: str, changes: list[str]) -> None:
        super().__init__(*changes)
        self.version, self.changes = version, changes


class Versions:
    """The input behind the versions that were last handed out."""

    def __init__(self) -> None:
        self._known: OrderedDict[str, InputSnapshot] = OrderedDict()
        self._lock = Lock()

    def remember(self, snapshot: InputSnapshot) -> str:
        version = version_of(snapshot.files)
        with self._lock:
            self._known[version] = self._known.pop(version, snapshot)
            if len(self._known) > MOST_REMEMBERED:
                self._known.popitem(last=False)
        return version

    def snapshot(self, version: str) -> InputSnapshot | None:
        return self._known.get(version)

    def changes(self, seen: str, now: str) -> list[str]:
        """In sentences. Decisions on curves do not count: each has its own curve's version."""
        if seen == now:
            return []
        earlier, later = self._known.get(seen), self._known.get(now)
        if earlier is None or later is None:
            return ["The screen's files have changed since this page was opened."]
        return _differences(earlier, later)


def _differences(earlier: InputSnapshot, later: InputSnapshot) -> list[str]:
    then, now = (
        {(row["id"], row["date"]): row for row in snapshot.decisions.to_dicts()}
        for snapshot in (earlier, later)
    )
    told = [
        word(row)
        for word, ones, others in ((_made, now, then), (_unmade, then, now))
        for key, row in ones.items()
        if key not in others and not row.get("curve")
    ]
    if len(told) > MOST_DECISIONS_TOLD:
        told[MOST_DECISIONS_TOLD:] = [f"And {len(told) - MOST_DECISIONS_TOLD:,} more decisions."]
    explained = "decisions" if then.keys() != now.keys() else None
    old, new = (
        {name: sha256 for name, (kind, sha256) in snapshot.files.items() if kind != explained}
        for snapshot in (earlier, later)
    )
    groups = {
        "New": [name for name in new if name not in old],
        "Changed": [name for name in new if name in old and new[name] != old[name]],
        "Gone": [name for name in old if name not in new],
    }
    return told + [f"{how}: {listing(names, 5)}." for how, names in groups.items() if names]


def _made(decision: dict[str, Any]) -> str:
    why = f" ({decision['reason']})" if decision["reason"] else ""
    return f"{decision['by'] or 'Someone'} decided: {in_words(decision)}{why}."


def _unmade(decision: dict[str, Any]) -> str:
    return f"No longer on file: {in_words(decision)}."


def in_words(decision: dict[str, Any]) -> str:
    """What was decided, without who, when and why."""
    # An approval's value is the seal of the curve's data.
    unsaid = ("action", "by", "date", "reason", "value" if decision["action"] == "approve" else "")
    about = (name for name in COLUMNS if name not in unsaid)
    return " ".join(str(decision[name]) for name in ("action", *about) if decision.get(name))
