"""The routes and sections for deciding on wells and plates."""

from pathlib import Path
from typing import Any

import polars as pl

from screen_platform.report.section import Content, Section
from screen_platform.review.deciding.effects import effects
from screen_platform.review.deciding.plates import standings, waiting_plates
from screen_platform.review.paging import Paged, page_of
from screen_platform.review.saving import Proposed, require_wells_in_place
from screen_platform.review.versions import in_words
from screen_platform.review.warm import is_archived
from screen_platform.review.web import Body, Extension, Visit, get, post
from screen_platform.screen.decisions.rows import COLUMNS, as_frame


class AskedPlates(Body):
    plates: list[str]


def waiting(visit: Visit) -> dict[str, Any]:
    if is_archived(visit.screen.store):
        return {"plates": [], "problems": []}
    present = visit.screen.present()
    refusals = [p for p in present.trial.screen.problems if p.severity == "error" and not p.plate]
    return {
        "version": present.version,
        "plates": waiting_plates(present.trial),
        "problems": list(map(str, refusals[:5])),
    }


def plates(visit: Visit, asked: AskedPlates) -> dict[str, Any]:
    visit.screen.require_unarchived()
    trial = visit.screen.present().trial
    readouts = trial["plate_qc"]["readout"].unique(maintain_order=True).to_list()
    return {"plates": standings(trial, set(asked.plates)), "readouts": readouts}


def preview(visit: Visit, proposed: Proposed) -> dict[str, Any]:
    decisions = proposed.as_decisions()
    present, after = visit.screen.preview(decisions)
    require_wells_in_place(visit.screen, present, proposed)
    return effects(present.trial, after, {decision.plate for decision in decisions})


def decided(visit: Visit, asked: Paged) -> dict[str, Any]:
    """The latest first, but the many approvals of curves last. An archived screen's files may be
    gone, so its last run tells."""
    warm = visit.screen
    if is_archived(warm.store) and (published := warm.published()):
        rows = published.tables["decisions"]
    else:
        rows = warm.present().trial.screen.frames.get("decision_rows", as_frame([]))
    listed = rows.filter(pl.col("action") != "revoke").reverse()
    listed = listed.sort(pl.col("action") == "approve", maintain_order=True)
    page = page_of(listed, asked, ["id", *COLUMNS])
    revocations = {row["id"]: row for row in rows.filter(action="revoke").to_dicts()}
    return page | {
        "rows": [
            row | {"words": in_words(row), "revocation": revocations.get(row["revoked_by"])}
            for row in page["rows"].to_dicts()
        ]
    }


EXTENSION = Extension(
    Path(__file__).parent / "assets",
    routes=[
        get("/screens/{screen}/waiting", waiting),
        post("/screens/{screen}/plates", plates, AskedPlates),
        post("/screens/{screen}/preview", preview, Proposed),
        post("/screens/{screen}/decided", decided, Paged),
    ],
    sections=[
        Section("waiting", "To decide", lambda _: Content()),
        Section("decided", "Decisions", lambda _: Content(), follows="decisions"),
    ],
    scripts=["plate_actions"],
)
