"""The verdict on a screen in a few sentences and counts, for the first page of both files."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from screen_platform.analysis.keys import CONTEXT
from screen_platform.analysis.viability.verdicts import VERDICTS
from screen_platform.problems import counted, listing
from screen_platform.report.delivery import Delivery
from screen_platform.report.wording import context_name, verb

NOT_ANALYSED = {
    "rejected": ("fail", "rejected"),
    "waiting": ("warn", "waiting for a plate map or list entry"),
    "expected": ("warn", "expected but not yet read"),
    "excluded": ("info", "excluded by a decision"),
}


class Finding(NamedTuple):
    tone: str
    """fail, warn or info."""
    text: str
    section: str


@dataclass(frozen=True)
class Summary:
    tone: str
    headline: str
    findings: list[Finding]
    n_plates: int
    n_analysed: int
    plates: dict[str, list[str]]
    """By their worst verdict."""
    hit_counts: list[dict[str, Any]]

    def total(self, count: str) -> int:
        return sum(row[count] for row in self.hit_counts)


def summarise(delivery: Delivery) -> Summary:
    status, hits = delivery.rows("plate_status"), delivery.rows("hits")
    plates = _plates_by_verdict(delivery.rows("plate_qc"))
    n_analysed = status.filter(status="analysed").height
    findings = [*_on_plates(delivery, plates), *_on_hits(hits), *_on_problems(delivery)]
    if n_analysed and not any(plates.values()):
        findings.append(Finding("fail", "The plates have no quality verdict.", "problems"))
    findings.sort(key=lambda finding: ["fail", "warn", "info"].index(finding.tone))
    tones = {finding.tone for finding in findings}
    if not hits["is_hit"].count():
        tones.add("fail")
    return Summary(
        tone=next((tone for tone in ("fail", "warn") if tone in tones), "pass"),
        headline=_headline(hits, plates, n_analysed, status.filter(status="rejected").height),
        findings=findings,
        n_plates=status.height,
        n_analysed=n_analysed,
        plates=plates,
        hit_counts=_hit_counts(hits),
    )


def _plates_by_verdict(plate_qc: pl.DataFrame) -> dict[str, list[str]]:
    verdict = pl.col("verdict").cast(pl.Enum(VERDICTS))
    worst = plate_qc.group_by("plate").agg(verdict.max()).sort("plate")
    return {name: worst.filter(verdict=name)["plate"].to_list() for name in VERDICTS}


def _headline(hits: pl.DataFrame, plates: dict[str, list[str]], n: int, n_rejected: int) -> str:
    if not n and hits.is_empty():
        return "No plate was analysed, so there are no results."
    n_hits = int(hits["is_hit"].sum())
    if not hits["is_hit"].count():
        found = "Hits could not be called."
    else:
        found = f"{counted(n_hits, 'hit')}." if n_hits else "No hits."
    if failed := len(plates["fail"]):
        quality = f"{failed:,} of {counted(n, 'plate')} failed quality control."
    elif warned := len(plates["warn"]):
        quality = f"{warned:,} of {counted(n, 'plate')} {verb(warned, 'has', 'have')} a warning."
    elif plates["pass"]:
        every = verb(n, "The", "Every") + (" analysed" if n_rejected else "")
        quality = f"{every} plate passed quality control."
    else:
        quality = ""
    rejected = f"{counted(n_rejected, 'plate')} rejected." if n_rejected else ""
    return " ".join(filter(None, [found, quality, rejected]))


def _on_plates(delivery: Delivery, plates: dict[str, list[str]]) -> Iterator[Finding]:
    for status, (tone, state) in NOT_ANALYSED.items():
        if names := delivery.rows("plate_status").filter(status=status)["plate"].to_list():
            text = f"{counted(len(names), 'plate')} {state}, and in no result: {listing(names)}."
            yield Finding(tone, text, "problems")
    if names := plates["fail"]:
        text = f"{counted(len(names), 'plate')} failed, and still in the results: {listing(names)}."
        yield Finding("fail", text, "quality")
    if names := plates["warn"]:
        text = f"{counted(len(names), 'plate')} with a warning: {listing(names)}."
        yield Finding("warn", text, "quality")
    if n := delivery.rows("plate_qc").filter(pl.col("z_prime").is_null())["plate"].n_unique():
        text = f"Z′ is undefined on {counted(n, 'plate')}, whose verdict rests on the other checks."
        yield Finding("info", text, "quality")
    masked = delivery.rows("normalised_wells").select("plate", "well", "is_masked")
    if n := masked.filter("is_masked").n_unique():
        yield Finding("info", f"{counted(n, 'well')} masked by a decision.", "decisions")


def _on_hits(hits: pl.DataFrame) -> Iterator[Finding]:
    is_hit, status = pl.col("is_hit"), pl.col("status")
    cautions = [
        (is_hit & (pl.col("qc_verdict") == "fail"), "hit", "with a well on a failed plate"),
        (is_hit & pl.col("is_unreliable"), "hit", "unreliable: a second readout in dying cells"),
        (status == "not tested", "test", "without a usable well: not tested, rather than inactive"),
        (status == "not scored", "test", "without a score: not scored, rather than inactive"),
    ]
    for condition, noun, caution in cautions:
        if n := hits.select(condition.sum()).item():
            yield Finding("warn", f"{counted(n, noun)} {caution}.", "hits")


def _on_problems(delivery: Delivery) -> Iterator[Finding]:
    problems = delivery.rows("problems")
    if n := problems.filter(severity="error").height:
        yield Finding("fail", f"{counted(n, 'error')} kept data out of the results.", "problems")
    if n := problems.filter(severity="warning").height:
        yield Finding("warn", f"{counted(n, 'warning')} on the input or analysis.", "problems")


def _hit_counts(hits: pl.DataFrame) -> list[dict[str, Any]]:
    direction, status = pl.col("direction"), pl.col("status")
    return (
        hits.group_by(CONTEXT)
        .agg(
            treatments=pl.len(),
            scored=pl.col("is_hit").count(),
            down=(direction == "down").sum(),
            up=(direction == "up").sum(),
            unreliable=(pl.col("is_hit") & pl.col("is_unreliable")).sum(),
            inactive=(status == "inactive").sum(),
            not_tested=(status == "not tested").sum(),
            not_scored=(status == "not scored").sum(),
        )
        .sort(CONTEXT)
        .with_columns(context=context_name())
        .to_dicts()
    )
