"""The problems met while reading a screen, and the plates that they hold back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from screen_platform.common.causes import FEW, HINT, PARTICULARS
from screen_platform.common.problems import InputError, Problem, Severity

PROBLEM = ["_error", "_file", "_line", "plate"]


@dataclass
class Findings:
    problems: list[Problem] = field(default_factory=list)
    held_back: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each plate's status and its first reason."""
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By plate: what decisions did to it."""
    headers: dict[str, str] = field(default_factory=dict)
    """How the files write the user's own columns, for messages."""

    def add(self, problem: Problem, *, status: str = "rejected") -> None:
        self.reject([] if problem.plate is None else [problem.plate], problem, status=status)

    def reject(self, plates: Iterable[str], problem: Problem, *, status: str = "rejected") -> None:
        """One problem that, if it is an error, holds back all these plates."""
        self.problems.append(problem)
        if problem.severity == "error":
            reason = str(Problem(problem.message, problem.file, problem.line))
            for plate in plates:
                self.held_back.setdefault(plate, (status, reason))

    def reject_all(self, plates: Sequence[str], error: InputError) -> None:
        """For a file that cannot be used, with the plates that it holds."""
        for problem in error.problems:
            self.reject(plates, replace(problem, plate=plates[0] if len(plates) == 1 else None))

    def take_errors(self, rows: pl.DataFrame, severity: Severity = "error") -> pl.DataFrame:
        """Reports the rows that have an `_error`, against their `plate`, and returns the rest."""
        if rows["_error"].null_count() == rows.height:
            return rows
        bad = (
            rows.filter(pl.col("_error").is_not_null())
            .group_by("_file", "_line", "_error", maintain_order=True)
            .agg(plates=pl.col("plate").drop_nulls().unique(maintain_order=True))
            .sort("_file", "_line", maintain_order=True)
            .with_columns(
                plate=pl.when(pl.col("plates").list.len() == 1).then(pl.col("plates").list.first()),
                form=pl.col("_error").str.replace_all(f"{HINT}|{PARTICULARS}", ""),
            )
        )
        # Beyond the examples of a cause, one problem stands for all its further rows.
        cause = ["_file", "plate", "form"]
        kept = (
            bad.with_columns(rank=pl.int_range(pl.len()).over(cause).clip(upper_bound=FEW))
            .group_by(*cause, "rank", maintain_order=True)
            .agg(
                pl.col("_line", "_error").first(),
                pl.col("plates").list.explode().drop_nulls().unique(maintain_order=True),
                n_rows=pl.len(),
            )
        )
        for *problem, plates, n_rows in kept[*PROBLEM, "plates", "n_rows"].rows():
            self.reject(plates, replace(Problem(*problem), severity=severity, stands_for=n_rows))
        return rows.filter(pl.col("_error").is_null())
