"""`sql`: query the warehouse, read-only."""

import csv
import json
import sys
from collections.abc import Iterator
from typing import Any

import duckdb

from screen_platform.commands.console import console, errors, plain, print_problems
from screen_platform.common.problems import InputError, Problem
from screen_platform.delivery.spreadsheets import as_text, needs_mark
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.sql import connect
from screen_platform.warehouse.waiting import waiting_warehouse


def run_query(query: str, home: Home, output: str) -> None:
    if not home.warehouse.exists():
        message = "there is no warehouse yet. Run a screen first, or name the home with --home."
        raise InputError(Problem(message, str(home.warehouse)))
    print_problems(waiting_warehouse(home), errors)
    try:
        with connect(str(home.warehouse), read_only=True) as database:
            if output == "table":
                if (answer := database.sql(query)) is not None:
                    answer.show(max_rows=200, max_width=console.width)
                return
            columns = [name for name, *_ in database.execute(query).description or []]
            if output == "json":
                for row in _rows(database):
                    print(json.dumps(dict(zip(columns, row, strict=True)), default=str))
            else:
                sys.stdout.write("\N{BYTE ORDER MARK}" if needs_mark(sys.stdout) else "")
                writer = csv.writer(sys.stdout, lineterminator="\n")
                writer.writerow(map(as_text, columns))
                writer.writerows(map(as_text, row) for row in _rows(database))
    except duckdb.Error as error:
        remedy = " Reopen that client read-only." if "Conflicting lock" in str(error) else ""
        raise InputError(Problem(plain(error) + remedy)) from None


def _rows(database: duckdb.DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    while batch := database.fetchmany(10_000):
        yield from batch
