"""`pick`: turn hits into an Echo cherry-pick list and a follow-up screen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from screen_platform.commands.console import console, plain, print_problems
from screen_platform.commands.lookup import find_screen
from screen_platform.common.problems import InputError, Problem, counted, listing
from screen_platform.delivery.folders import refuse_among_inputs
from screen_platform.delivery.picking.choice import TABLES, left_by_triage
from screen_platform.delivery.picking.files import steps, write_follow_up
from screen_platform.delivery.picking.follow_up import FollowUp, plan_follow_up
from screen_platform.delivery.picking.order import Dosing, PickChoice, Plating
from screen_platform.delivery.quantities import Dose
from screen_platform.delivery.stored import current_screen
from screen_platform.screen.files.paths import SUFFIXES, InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.parsing.named_tables import RequiredColumns, read_tables
from screen_platform.screen.parsing.stacking import stack
from screen_platform.settings import Settings, Source
from screen_platform.warehouse.home import Home

NAMES_NEED = RequiredColumns([{"treatment"}, {"gene"}], "a treatment or gene column")
MOST_UNFILLED_SHOWN = 5


def pick_hits(
    home: Home,
    screen: str,
    out: Path | None,
    order: tuple[PickChoice, Dosing, Plating],
    *,
    is_stamped: bool,
) -> int:
    """Returns the exit code: 1 if some picks could not be filled."""
    store, (choice, dosing, plating) = find_screen(home, screen), order
    results = current_screen(store, TABLES)
    out = out or Path(f"{store.screen}_follow_up")
    refuse_among_inputs(out, store.folder(), results.settings)
    choice = replace(choice, add=list(_names(choice.add)), remove=list(_names(choice.remove)))
    plan = plan_follow_up(
        results, out.resolve().name, (choice, dosing, plating), is_stamped=is_stamped
    )
    write_follow_up(plan, out)
    _summarise(plan, out, order[1].stock)
    if left := left_by_triage(results, choice):
        console.print(f"  {plain(' '.join(left))}")
    return int(bool(plan.unfilled))


def _names(typed: Sequence[str]) -> Iterator[str]:
    """Each is a name, or a table of them."""
    for text in typed:
        path = Path(text)
        if path.suffix.lower() not in SUFFIXES:
            yield text
            continue
        findings = Findings()
        file = InputFile("names", path, text, Source(path=text))
        rows = stack(read_tables(file, Settings(), NAMES_NEED, findings.add), ())
        for row in rows.to_dicts():
            if row["_error"]:
                raise InputError(Problem(row["_error"], row["_file"], row["_line"]))
            if name := row.get("treatment") or row.get("gene"):
                yield name
        print_problems(findings.problems)


def typed_columns(text: str | None) -> list[int]:
    parts = [part.strip() for part in text.split(",")] if text else []
    if not all(part.isdecimal() for part in parts):
        raise InputError(Problem(f"--control-columns: write them as 2,23, and not as {text}."))
    return list(map(int, parts))


def _summarise(plan: FollowUp, out: Path, stock: Dose | None) -> None:
    picks = list(dict.fromkeys(portion.pick for *_, portion in plan.placed))
    console.print(
        plain(f"{counted(len(picks), 'pick')} on {counted(plan.plates.height, 'plate')}, in {out}"),
        style="bold yellow" if plan.unfilled else "bold green",
    )
    cautions = [
        f"not filled: {one.pick.treatment}{f' at {one.asked}' if one.asked else ''}: {one.obstacle}"
        for one in plan.unfilled[:MOST_UNFILLED_SHOWN]
    ]
    if plan.unfilled:
        cautions.append(f"unfilled.csv lists all {len(plan.unfilled):,} that are not filled.")
    if doubtful := [pick.treatment for pick in picks if pick.qc_verdict == "fail"]:
        cautions.append(f"picked from plates that failed QC: {listing(doubtful, 5)}.")
    if stock and (own := [pick.treatment for pick in picks if pick.stock != stock]):
        cautions.append(f"the library's own stock goes before --stock for {listing(own, 5)}.")
    print_problems([Problem(text, severity="warning") for text in cautions])
    for step in steps(plan):
        console.print(f"  {plain(step)}")
