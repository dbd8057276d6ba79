"""`compare`: one report across screens."""

from collections.abc import Sequence
from pathlib import Path

from screen_platform.commands.console import console, plain, print_problems
from screen_platform.commands.lookup import find_screen
from screen_platform.common.files import replacing
from screen_platform.common.problems import InputError, Problem
from screen_platform.delivery.across.marts import read_across
from screen_platform.delivery.across.page import write_comparison
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.publish import publish
from screen_platform.warehouse.store import stored_screens
from screen_platform.warehouse.waiting import require_current_warehouse


def compare_screens(home: Home, screens: Sequence[str], out: Path | None) -> None:
    named = list(dict.fromkeys(find_screen(home, screen).screen for screen in screens))
    if not stored_screens(home):
        raise InputError(Problem("the home has no results yet. Run a screen.", str(home.root)))
    out = out or home.root / "comparison.html"
    if out.suffix.lower() not in (".html", ".htm") or out.resolve().parent == home.reports:
        message = "name an .html file outside the reports folder, which holds what clients get."
        raise InputError(Problem(message, str(out)))
    publish(home)
    require_current_warehouse(home)
    across = read_across(home, named)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as draft:
        write_comparison(across, draft)
    console.print(f"Comparison: {plain(out)}")
    print_problems([Problem(text, severity="warning") for text in across.cautions])
