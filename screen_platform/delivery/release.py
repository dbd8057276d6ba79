"""Freeze one screen into a folder, check such a folder later, and read it back."""

import re
from collections import Counter
from pathlib import Path

import polars as pl

from screen_platform.analysis.compounds.toolkit import rdkit_version
from screen_platform.common.problems import InputError, Problem
from screen_platform.delivery.folders import new_folder
from screen_platform.delivery.sd_export import exported_structures, write_sd_file
from screen_platform.delivery.spreadsheets import write_csv
from screen_platform.report.delivery import Delivery
from screen_platform.report.record import run_facts, settings_text
from screen_platform.screen.files.paths import InputFile
from screen_platform.settings import Source
from screen_platform.settings.recorded import recorded_settings
from screen_platform.tables import TABLES
from screen_platform.tables.columns import annotation_columns
from screen_platform.tables.earlier import in_current_form
from screen_platform.warehouse.annotations import as_published
from screen_platform.warehouse.sql import connect, literal, parquet

CHECKSUMS, DATABASE = "SHA256SUMS", "results.duckdb"
LEFT_BY_FILE_BROWSERS = {".DS_Store", "Thumbs.db", "desktop.ini"}
CONTENTS = f"""\
report.html      The report. It opens in any browser, without a network.
workbook.xlsx    The report's tables.
csv/             Every table that has rows. columns.csv describes them. Text that a
                 spreadsheet would run as a formula has an apostrophe put before it.
{DATABASE}   The same tables, for SQL. Open it read-only.
structures.sdf   The hits and the compounds with curves, if they have structures.
settings.yaml    Every setting of the analysis, defaults included.
{CHECKSUMS}       A checksum of each file. Check with: sha256sum -c {CHECKSUMS}
"""


def write_release(screen: Delivery, path: Path) -> None:
    """Takes a `client_copy`."""
    from screen_platform.engine.deliverables import WRITERS

    with new_folder(path) as folder:
        WRITERS["report"](screen, folder / "report.html")
        WRITERS["workbook"](screen, folder / "workbook.xlsx")
        tables = {name: screen.rows(name) for name in TABLES if screen.has(name)}
        hit_list = _write_database(tables, folder)
        (folder / "csv").mkdir()
        write_csv(_dictionary(tables), folder / "csv" / "columns.csv")
        for name, rows in (tables | {"hit_list": hit_list}).items():
            if rows.height:
                write_csv(rows, folder / "csv" / f"{name}.csv")
        if (structures := exported_structures(screen)).height and rdkit_version():
            write_sd_file(screen, structures, folder / "structures.sdf")
        (folder / "settings.yaml").write_text(settings_text(screen), encoding="utf-8")
        (folder / "README.txt").write_text(_readme(screen), encoding="utf-8")
        lines = [f"{checksum(folder / name)}  {name}\n" for name in _files_in(folder)]
        (folder / CHECKSUMS).write_bytes("".join(lines).encode())
        for name in _files_in(folder):
            (folder / name).chmod(0o444)


def _write_database(tables: dict[str, pl.DataFrame], folder: Path) -> pl.DataFrame:
    """Returns the hit list. The file starts empty: a pruned warehouse would keep traces."""
    from screen_platform.warehouse.catalogue import create_tables, create_views

    tables = {name: as_published(name, rows) for name, rows in tables.items()}
    annotations = {name: annotation_columns(rows, TABLES[name]) for name, rows in tables.items()}
    with connect() as database:
        database.execute(
            f"attach {literal(folder / DATABASE)} as results (storage_version 'v1.0.0'); "
            "use results; begin"
        )
        create_tables(database, annotations)
        create_views(database, annotations)
        database.commit()
        for name, rows in tables.items():
            # A name of its own, as DuckDB caches what it has read of a file.
            carrier = folder / f"{name}.parquet"
            rows.write_parquet(carrier, compression="lz4", statistics=False)
            database.execute(f"insert into {name} by name from {parquet(carrier)}")
            carrier.unlink()
        database.execute("checkpoint results")
        return pl.DataFrame(database.sql("from hit_list"))


def _dictionary(tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    rows = [
        (name, TABLES[name].description, column, described.description)
        for name in tables
        for column, described in TABLES[name].columns.items()
    ]
    return pl.DataFrame(rows, ["table", "about", "column", "description"], orient="row")


def _readme(screen: Delivery) -> str:
    plates = Counter(screen.rows("plate_status")["status"])
    facts = {"Plates": ", ".join(f"{n:,} {status}" for status, n in plates.most_common())}
    lines = [f"{label}: {fact}" for label, fact in (facts | run_facts(screen)).items() if fact]
    return "\n".join([f"Results of the screen {screen.screen}", "", *lines, "", CONTENTS])


def _files_in(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def checksum(path: Path) -> str | None:
    return InputFile("release", path, path.name, Source(path=path.name)).checksum()


def is_release(folder: Path) -> bool:
    return (folder / CHECKSUMS).is_file()


def verify(folder: Path) -> list[Problem]:
    """Every file that is changed, missing or added."""
    if not is_release(folder):
        message = f"this is no release, as it has no {CHECKSUMS}. Name the release's folder."
        raise InputError(Problem(message, str(folder)))
    listed, problems = {}, []
    text = (folder / CHECKSUMS).read_text(encoding="utf-8", errors="replace")
    for number, line in enumerate(text.splitlines(), 1):
        if entry := re.fullmatch(r"([0-9a-f]{64})  (.+)", line):
            listed[entry[2]] = entry[1]
        else:
            problems.append(Problem("this is not a checksum and a file.", CHECKSUMS, number))
    present = set(_files_in(folder)) - {CHECKSUMS}
    for name in sorted(present | listed.keys() | {DATABASE}):
        if name not in present:
            problems.append(Problem("the file is missing.", name))
        elif name in listed:
            if checksum(folder / name) != listed[name]:
                problems.append(Problem("the file has changed since the release.", name))
        elif Path(name).name not in LEFT_BY_FILE_BROWSERS:
            problems.append(Problem("the file is no part of the release.", name))
    return problems


def read_release(folder: Path) -> Delivery:
    """Tables that the releasing version did not have are empty."""
    if damage := [problem for problem in verify(folder) if problem.file == DATABASE]:
        raise InputError(Problem(f"{damage[0].message} Restore it.", str(folder / DATABASE)))
    with connect(str(folder / DATABASE), read_only=True) as database:
        held = database.sql("select table_name from duckdb_tables() where estimated_size > 0")
        tables = {
            name: in_current_form(name, pl.DataFrame(database.sql(f"from {name}")))
            for (name,) in held.fetchall()
            if name in TABLES
        }
    run = tables["runs"].row(-1, named=True)
    return Delivery(run["screen"], recorded_settings(run["settings"]), tables)
