"""An SD file as a library table: its fields, and each structure as SMILES."""

from itertools import islice
from pathlib import Path

import polars as pl

from screen_platform.analysis.compounds import molecules
from screen_platform.analysis.compounds.toolkit import rdkit_version
from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, Problem
from screen_platform.readers.blocks import Block
from screen_platform.readers.sd_files import TABLE_END, read_sd_records
from screen_platform.readers.sheets import Sheet
from screen_platform.readers.text_tables import GAP
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.structures.cache import by_file

TITLE = "sd_title"
BATCH = 2_000
UNREADABLE = (
    f"this record's structure cannot be read, or {molecules.TOO_LARGE}. Its fields still count. "
    "Draw or export it again."
)
CUT_SHORT = "the last record has no $$$$, so the file may have been cut short. Copy it again."
ROWS = pl.Schema({"record": pl.String, "line": pl.Int64, "fault": pl.String})


def read_sd_block(file: InputFile, findings: Findings, cache: Path | None) -> Block:
    rows = by_file(cache, file.name, file.checksum, lambda: _read(file))
    for line, fault in rows.drop_nulls("fault")["line", "fault"].rows():
        findings.add(Problem(fault, file.name, line, severity="warning"))
    header, *records = rows["record"].to_list()
    lines = rows["line"][1:].to_list()
    return Block(Sheet(file.name, records, lines), header.split(GAP), records, lines)


def _read(file: InputFile) -> pl.DataFrame:
    """The first row is the header. A drawn structure wins over a field that is called smiles."""
    records, headers, parts = read_sd_records(file.path, file.name), ["smiles", TITLE], []
    has_rdkit, has_tables = rdkit_version() is not None, False
    while batch := list(islice(records, BATCH)):
        blocks = [record.molblock for record in batch]
        has_tables = has_tables or any(TABLE_END in block for block in blocks)
        drawn = molecules.smiles_of_molblocks(blocks) if has_rdkit else [""] * len(batch)
        rows = []
        for record, smiles in zip(batch, drawn, strict=True):
            cells = {TITLE: record.title}
            for name, value in record.fields.items():
                cells["smiles" if column_name(name) == "smiles" else name] = value
            cells["smiles"] = smiles or cells.get("smiles", "")
            headers += [name for name in cells if name not in headers]
            text = GAP.join(cells.get(name, "").replace(GAP, " ") for name in headers)
            fault = CUT_SHORT if not record.is_closed else UNREADABLE if smiles is None else None
            rows.append((text, record.line, fault))
        parts.append(pl.DataFrame(rows, ROWS, orient="row"))
    if not has_tables:
        message = "the file holds no structure. Export the library again as an SD file."
        raise InputError(Problem(message, file.name))
    return pl.concat([pl.DataFrame([(GAP.join(headers), 0, None)], ROWS, orient="row"), *parts])
