"""One cause gives one message, with a count and a few examples."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from screen_platform.common.problems import Problem, counted, listing

_ONE = r"""\B'[^\n]*?'\B|"[^"]*"|[^\s,]*\d(?:[^\s,]|,\d)*"""
PARTICULARS = rf"(?:{_ONE})(?:, (?:{_ONE}))*(?: and [\d,]+ more)?"
"""What differs among the messages of one cause: quotations, and words with a digit in them."""
HINT = r" Did you mean [^?]*\?"
NAMES = r"(?:^|(?<=[a-z,:] ))[A-Z][^\s,]*"
"""A message starts in lower case, so a capital that starts no later sentence starts a name."""
FEW = 3
"""So many are told one by one, and serve as the examples of more."""
MOST_PLATES_NAMED = 20


def one_per_cause(problems: Iterable[Problem]) -> list[Problem]:
    """In their order, with more than a few of one cause told by the first.

    One that concerns several plates names them in its message, and has no `plate`.
    """
    problems = list(dict.fromkeys(problems))
    causes: dict[tuple, list[Problem]] = defaultdict(list)
    for problem in problems:
        causes[_cause_of(problem)].append(problem)
    told: dict[Problem, Problem | None] = {}
    for alike in causes.values():
        if len(alike) > FEW:
            told |= dict.fromkeys(alike) | {alike[0]: _together(alike)}
    return [one for problem in problems if (one := told.get(problem, problem))]


def _cause_of(problem: Problem) -> tuple:
    form = re.sub(f"{HINT}|{PARTICULARS}|{NAMES}", "", problem.message)
    # What is said of an excluded plate is a note, and must leave a client's copy with that plate.
    spans_plates = problem.plate is not None and problem.severity != "info"
    place = None if spans_plates else (problem.file, problem.plate)
    return problem.severity, problem.code, form, place


def _together(alike: list[Problem]) -> Problem:
    first, *others = alike
    plates = list(dict.fromkeys(problem.plate for problem in alike))
    n_more = sum(problem.stands_for for problem in others)
    examples = dict.fromkeys(filter(None, (_example(one, first) for one in others[: FEW - 1])))
    more = f"There are {n_more:,} more like it"
    more += f", such as {' and '.join(examples)}." if examples else "."
    if len(plates) == 1:
        return replace(first, message=f"{first.message} {more}")
    where = f"It concerns {counted(len(plates), 'plate')}: {listing(plates, MOST_PLATES_NAMED)}."
    return replace(first, message=f"{first.message} {more} {where}", plate=None)


def _example(problem: Problem, first: Problem) -> str:
    """What sets it apart from the first. One in another file is known by its plate."""
    if problem.file != first.file:
        return ""
    known, told = (re.findall(f"{PARTICULARS}|{NAMES}", one.message) for one in (first, problem))
    own = next((particular for particular in told if particular not in known), "")
    line = f"line {problem.line}" if problem.line and problem.line != first.line else ""
    return " on ".join(filter(None, [own.rstrip(".:;"), line]))
