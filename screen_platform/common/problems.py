"""What is wrong with an input, where it is, and what to do about it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

Severity = Literal["error", "warning", "info"]
Code = Literal["identical_copy", "no_header", "unmatched_plate", "second_read"]
"""The kinds of problem that a program tells apart. Messages get reworded; these never change."""


@dataclass(frozen=True)
class Problem:
    """An error that names a plate keeps that plate out of the results."""

    message: str
    file: str | None = None
    line: int | None = None
    plate: str | None = None
    severity: Severity = "error"
    code: Code | None = None
    stands_for: int = 1
    """The number of rows with this fault, where they are too many to keep a problem for each."""
    unpooled: str = ""
    """The columns that stop wells from being pooled, with spaces between them."""

    def __str__(self) -> str:
        place = [self.file, self.line and f"line {self.line}", self.plate and f"plate {self.plate}"]
        where = ", ".join(part for part in place if part)
        return f"{where}: {self.message}" if where else self.message


class InputError(Exception):
    """A file, a screen or a home cannot be used at all."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))

    def has(self, code: Code) -> bool:
        return any(problem.code == code for problem in self.problems)


def listing(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no choice is close."""
    by_spelling = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_spelling, n=1, cutoff=0.7)
    return f" Did you mean {by_spelling[nearest[0]]}?" if nearest else ""


def explain(error: BaseException) -> str:
    """A failure of the disk gets its remedy; an InputError has one."""
    if isinstance(error, InputError):
        return str(error)
    return f"{error}. Check the free space, the path and its permissions. Nothing stored is lost."
