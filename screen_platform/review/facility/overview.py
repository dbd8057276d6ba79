"""Where each screen stands, and what in it waits for a person."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from screen_platform.common.problems import InputError, Problem
from screen_platform.common.stamps import file_stamp
from screen_platform.review.deciding.plates import AWAITS_DECISION
from screen_platform.review.facility.stored import Glance, glance_at, stacked
from screen_platform.screen.provenance import digest
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.store import known_screens
from screen_platform.warehouse.trial import view_rows

MOST_EXAMPLES = 12
MOST_DRIFT_ROWS = 2_000
"""Of each readout, the latest."""

Kind = Literal["failed", "second_read", "held", "rejected", "refused", "curves"]


@dataclass(frozen=True)
class WaitingItem:
    kind: Kind
    count: int
    examples: list[dict[str, str | None]]
    """Each has a plate, or None, and why it waits."""


def edition(home: Home) -> str:
    """Changes with anything that the overview shows, and opens no file."""
    return digest([(store.screen, file_stamp(store.state_file)) for store in known_screens(home)])


def overview(home: Home) -> dict[str, Any]:
    current, glances, unreadable = edition(home), [], []
    for store in known_screens(home):
        try:
            glances.append(glance_at(store))
        except (InputError, OSError) as error:
            unreadable.append({"screen": store.screen, "why": str(error)})

    def table(name: str) -> pl.DataFrame:
        return stacked(name, (glance.tables[name] for glance in glances))

    plates = view_rows("stg_plate_verdicts", table).partition_by("screen", as_dict=True)
    drift = view_rows("qc_drift", table).with_columns(pl.col("date").dt.to_string("%F"))
    is_recent = pl.int_range(pl.len(), 0, -1).over("readout") <= MOST_DRIFT_ROWS
    glances.sort(key=lambda glance: glance.last_run or "new", reverse=True)
    return {
        "edition": current,
        "screens": [_screen(glance, plates.get((glance.store.screen,))) for glance in glances],
        "unreadable": unreadable,
        "drift": drift.filter(is_recent).drop("cell_line", "time_h", "plate_split"),
    }


def _screen(glance: Glance, plates: pl.DataFrame | None) -> dict[str, Any]:
    state = glance.state
    fates = [] if plates is None else plates["verdict"].fill_null(plates["status"]).to_list()
    return {
        "screen": glance.store.screen,
        "based_on": glance.tables["screen_record"]["based_on"].first(),
        "standing": _standing(glance),
        "last_run": glance.last_run,
        "plates": Counter(fates),
        "z_prime": None if plates is None else plates["z_prime"].median(),
        "results": {label: line for label, line in state.headlines.items() if label != "Plate QC"},
        "tasks": [] if state.is_archived else [task for task in _tasks(glance) if task.count],
    }


def _standing(glance: Glance) -> str:
    if not glance.state.files:
        return "not run yet"
    if not glance.state.is_complete:
        return "out of date"
    return "archived" if glance.state.is_archived else "up to date"


def _tasks(glance: Glance) -> list[WaitingItem]:
    statuses, errors = glance.tables["plate_status"], glance.tables["problems"]
    errors = errors.filter(severity="error")
    failed = glance.tables["plate_qc"].filter(AWAITS_DECISION)
    waiting = statuses.filter(status="waiting")
    is_reread = pl.col("plate").is_in(errors.filter(code="second_read")["plate"].implode())
    # What holds back a plate is listed with that plate.
    held = statuses.filter(pl.col("status").is_in(["waiting", "rejected"]))
    listed = set(held["reason"])
    refused = [
        {"plate": None, "why": text}
        for row in errors.join(held, "plate", "anti", maintain_order="left").to_dicts()
        if (text := str(Problem(row["message"], row["file"], row["line"]))) not in listed
    ]
    return [
        _plates("failed", failed.unique("plate", keep="first", maintain_order=True), "reasons"),
        _plates("second_read", waiting.filter(is_reread), "reason"),
        _plates("held", waiting.filter(~is_reread), "reason"),
        _plates("rejected", statuses.filter(status="rejected"), "reason"),
        WaitingItem("refused", len(refused), refused[:MOST_EXAMPLES]),
        WaitingItem("curves", glance.n_doubtful_curves, []),
    ]


def _plates(kind: Kind, rows: pl.DataFrame, why: str) -> WaitingItem:
    return WaitingItem(
        kind, rows.height, rows.head(MOST_EXAMPLES).select("plate", why=why).to_dicts()
    )
