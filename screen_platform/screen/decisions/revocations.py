"""Which decisions a revocation undoes."""

from collections import defaultdict
from dataclasses import replace

from screen_platform.analysis.dose_response.decisions.names import (
    curve_terms,
    folded,
)
from screen_platform.common.names import column_name, loose_id
from screen_platform.screen.decisions.rows import (
    Decision,
)
from screen_platform.screen.findings import Findings


def with_revocations(decisions: list[Decision], findings: Findings) -> list[Decision]:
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
