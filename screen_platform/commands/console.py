"""Print to the terminal. Users' text is never read as markup or as escape codes."""

import re
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from screen_platform.common.causes import one_per_cause
from screen_platform.common.problems import Problem

STYLES = {"error": "bold red", "warning": "yellow", "info": "dim"}
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def plain(text: object) -> str:
    return CONTROL_CHARACTERS.sub(" ", str(text))


def print_problems(problems: Sequence[Problem], to: Console = console) -> None:
    print_as_listed(one_per_cause(problems), to)


def print_as_listed(problems: Sequence[Problem], to: Console = console) -> None:
    """For rows of the table `problems`, which has told each cause once already."""
    for problem in problems:
        to.print(
            Text.assemble((f"  {problem.severity}: ", STYLES[problem.severity]), plain(problem))
        )
