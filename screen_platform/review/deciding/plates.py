"""Where plates stand, and which of them wait for a person."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from screen_platform.review.warm import TrialAnalysis
from screen_platform.screen.files.paths import natural_order

READ_AGAIN, FAILED = "second read", "failed QC"
WAITING = (READ_AGAIN, FAILED, "rejected", "waiting")
"""The standings that need a person, in the order in which they are listed."""
HAS_NO_WELL = pl.sum_horizontal("n_negative", "n_positive", "n_sample") == 0
AWAITS_DECISION = ~pl.col("is_used") & ~(HAS_NO_WELL & (pl.col("n_masked") > 0))
"""Of a row of plate_qc. A readout that was excluded fails for want of wells, but is dealt with."""


@dataclass(frozen=True)
class PlateStanding:
    plate: str
    standing: str
    """Its status, but for a second read and for failed QC that nobody has accepted."""
    reason: str | None
    reads: list[str]
    """The files to choose among, if it was read more than once."""
    n_wells: int


def waiting_plates(trial: TrialAnalysis) -> list[PlateStanding]:
    held = [plate for plate, (status, _) in trial.plates.items() if status in WAITING]
    found = standings(trial, {*held, *_failures(trial)})
    return sorted(found, key=lambda plate: WAITING.index(plate.standing))


def standings(trial: TrialAnalysis, plates: Collection[str]) -> list[PlateStanding]:
    """Of those that the screen has, in its order."""
    failures, reads, sizes = _failures(trial), dict[str, list[str]](), dict[str, int]()
    if (readings := trial.screen.frames.get("readings")) is not None:
        readings = readings.filter(pl.col("plate").is_in(list(plates)))
        sizes = dict(readings.group_by("plate").agg(pl.col("well").n_unique()).rows())
        is_reread = pl.col("source_file").n_unique().over("plate", "well", "readout", "time_h") > 1
        files = readings.filter(is_reread).group_by("plate").agg(pl.col("source_file").unique())
        reads = {plate: sorted(names, key=natural_order) for plate, names in files.rows()}
    chosen = _with_chosen_read(trial)
    found = []
    for plate, (status, reason) in trial.plates.items():
        if plate in plates:
            if status == "waiting" and plate in reads and plate not in chosen:
                status, reason = READ_AGAIN, f"It is in {' and '.join(reads[plate])}."
            elif status == "analysed" and plate in failures:
                status, reason = FAILED, failures[plate]
            found.append(
                PlateStanding(plate, status, reason, reads.get(plate, []), sizes.get(plate, 0))
            )
    return found


def _with_chosen_read(trial: TrialAnalysis) -> set[str]:
    if (decisions := trial.screen.frames.get("decision_rows")) is None:
        return set()
    return set(decisions.filter(pl.col("revoked_by").is_null(), action="choose_read")["plate"])


def _failures(trial: TrialAnalysis) -> dict[str, str]:
    """Why each plate failed, of those that nobody has accepted."""
    verdicts = trial["plate_qc"]
    why = pl.col("reasons")
    if verdicts["readout"].n_unique() > 1:
        why = pl.format("{}: {}", "readout", "reasons")
    failed = verdicts.filter(AWAITS_DECISION)
    reasons = why.unique(maintain_order=True).head(3).str.join(" ")
    return dict(failed.group_by("plate").agg(reasons.alias("why")).rows())
