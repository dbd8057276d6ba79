"""Draft what a table of responses leaves open: its scale, its endpoint and its controls."""

from dataclasses import replace
from statistics import median

import polars as pl

from screen_platform.analysis.dose_response.controls import trimmed_means
from screen_platform.analysis.dose_response.listed_times import with_shared_times
from screen_platform.commands.init.folder import SortedFile, header_of
from screen_platform.commands.init.proposed_settings import ProposedSettings
from screen_platform.common.problems import InputError, listing
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.parsing.columns import Table
from screen_platform.screen.parsing.descriptions import parse_numbers
from screen_platform.screen.parsing.named_tables import RequiredColumns, read_tables
from screen_platform.screen.parsing.stacking import stack
from screen_platform.screen.responses.tables import LOOKS_LIKE_FRACTIONS
from screen_platform.settings import Settings, Source

TAGS = {"ctrl_tag": "control_count", "time0_tag": "time0_count"}
"""As the GR calculator joins its files. The file of controls has both, so the first decides."""
TAGGED_COUNTS = RequiredColumns([{tag, "cell_count"} for tag in TAGS], "tagged counts")
FEWEST_CLOCK_TIMES = 4


def propose_fractions(proposed: ProposedSettings, files: list[SortedFile]) -> None:
    """Where nearly every viability is below 2 and many are near 1, they are not percentages."""
    for one in (one for one in files if one.kind == "responses" and not one.exports):
        table = one.tables[0]
        if name := next((n for n in ("viability", "survival") if n in table.columns), None):
            values = _numbers(table, name)["_number"]
            if 0.8 < (values.quantile(0.95) or 0) < LOOKS_LIKE_FRACTIONS[1]:
                one.state_of_responses(scale="fraction")
                proposed.ask(f"Whether a {header_of(table, name)} of 1 is 100%, as assumed.")


def propose_endpoint(proposed: ProposedSettings, rows: pl.DataFrame) -> None:
    """Where most plates have a time of their own, and all are alike, they are of one endpoint."""
    reads = rows.select("plate", "time_h").drop_nulls().unique().filter(pl.col("time_h") > 0)
    times = reads["time_h"]
    if (times.round() != times).sum() <= times.len() / 2 or times.n_unique() < FEWEST_CLOCK_TIMES:
        return
    usual = round(median(times), 1)
    apart, together = (with_shared_times(reads, h)["time_h"].n_unique() for h in (None, usual))
    if apart > together == 1:
        span = f"{min(times):g} to {max(times):g} h"
        about = f"The plates were read at {span}. Remove this to keep unlike times apart."
        proposed.set("endpoint_h", usual, about)
        proposed.ask(f"Whether the plates read at {span} are of one endpoint, as assumed.")


def propose_tagged_controls(
    proposed: ProposedSettings, files: list[SortedFile], others: list[InputFile]
) -> list[InputFile]:
    """Counts whose controls are in other files are written out with them. Returns those files."""
    tagged = [
        one
        for one in files
        if one.kind == "responses"
        and len(one.tables) == 1
        and {"ctrl_tag", "cell_count"} <= one.tables[0].columns.keys()
        and one.tables[0].columns.keys().isdisjoint(["cell_count_ctrl", "control_count"])
    ]
    sources = _tagged_tables(others) if tagged else {}
    if not sources:
        return []
    names = listing([table.file.name for tables in sources.values() for table in tables])
    counts = {tag: _numbers(tables[0], "cell_count") for tag, tables in sources.items()}
    if (
        any(len(tables) > 1 for tables in sources.values())
        or any(rows["_number"].has_nulls() or rows["_error"].count() for rows in counts.values())
        or any(one.tables[0].block.sheet.decimal_mark == "," for one in tagged)
        or len({one.file.stem for one in tagged}) < len(tagged)
    ):
        proposed.ask(
            f"Which counts of {names} are the controls. Keep one file of controls and one of time "
            "0, with a number in each row and decimal points, and run init again."
        )
    else:
        for one in tagged:
            _write_with_controls(proposed, one, counts)
        proposed.findings.append(f"responses/ is a copy, with the controls of {names} filled in.")
    return [table.file for tables in sources.values() for table in tables]


def _write_with_controls(
    proposed: ProposedSettings, one: SortedFile, counts: dict[str, pl.DataFrame]
) -> None:
    table = one.tables[0]
    rows = stack([replace(table, constants={})], ())
    if rows["_error"].count():
        return
    for tag in (tag for tag in counts if tag in rows.columns):
        means = trimmed_means(counts[tag], [tag], TAGS[tag], "_number")
        rows = rows.join(means, on=tag, how="left", maintain_order="left")
    headers = {name: header_of(table, name) for name in table.columns if name not in TAGS}
    name = f"responses/{one.file.stem}.csv"
    added = [count for count in TAGS.values() if count in rows.columns and count not in headers]
    proposed.tables[name] = rows.select(*headers, *added).rename(headers)
    source = Source(path=name, columns=one.file.source.columns)
    one.file = replace(one.file, path=proposed.folder / name, source=source)


def _tagged_tables(files: list[InputFile]) -> dict[str, list[Table]]:
    tables: dict[str, list[Table]] = {}
    for file in files:
        try:
            found = read_tables(file, Settings(), TAGGED_COUNTS, lambda _: None)
        except InputError:
            continue
        for table in found:
            tables.setdefault(next(tag for tag in TAGS if tag in table.columns), []).append(table)
    return tables


def _numbers(table: Table, name: str) -> pl.DataFrame:
    rows = stack([table], ())
    return parse_numbers(rows, rows[name], Settings())
