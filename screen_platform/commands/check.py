"""`check`: list every problem in a screen's input, and write nothing."""

from collections import Counter
from pathlib import Path

from screen_platform.api import analyse
from screen_platform.commands.console import console, plain, print_as_listed
from screen_platform.common.problems import counted


def check_screen(folder: Path) -> int:
    """Returns the exit code that `run` would give."""
    analysis = analyse(folder)
    problems = analysis.problems
    plates = Counter(analysis["plate_status"]["status"])
    severities = Counter(problem.severity for problem in problems)
    print_as_listed(problems)
    states = ", ".join(
        f"{n:,} {status.replace('analysed', 'ready')}" for status, n in plates.most_common()
    )
    console.print(
        f"{plain(analysis.name)}: {counted(severities['error'], 'error')}, "
        f"{counted(severities['warning'], 'warning')}. Plates: {states or 'none'}.",
        style="bold red" if severities["error"] else "bold green",
    )
    return 0 if not severities["error"] else 1 if plates["analysed"] or analysis.headlines else 2
