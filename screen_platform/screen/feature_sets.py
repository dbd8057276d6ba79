"""GMT files, and the sequences and models that protein families are found with."""

import re
from collections.abc import Iterator

import polars as pl

from screen_platform.problems import InputError, Problem
from screen_platform.readers.sheets import GAP, read_sheets
from screen_platform.readers.text import WORKBOOK_SUFFIXES, read_text
from screen_platform.screen.files import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.settings import Settings

GMT_LAYOUT = "Each line of a GMT file is a set's name, a description, then its members, with tabs."


def read_frames(
    of_kind: dict[str, list[InputFile]], settings: Settings, findings: Findings
) -> dict[str, pl.DataFrame]:
    """`set_members` from GMT files; `proteins` and `family_models` for protein families."""
    files, frames = of_kind["feature_sets"], {}
    if gmt_files := [file for file in files if file.source in settings.feature_sets]:
        frames["set_members"] = _named_apart(pl.concat(_read_gmt(f, findings) for f in gmt_files))
    if families := settings.protein_families:
        sequences = [file for file in files if file.source in families.sequences]
        models = [file for file in files if file.source in families.models]
        if not sequences or not models:
            raise InputError(Problem("protein_families needs a sequence file and a model file."))
        frames["proteins"] = pl.DataFrame(
            [protein for file in sequences for protein in _read_fasta(file)],
            ["protein", "sequence", "residues"],
            orient="row",
        )
        frames["family_models"] = pl.DataFrame(
            [(file.name, file.stem, "\n".join(_lines(file))) for file in models],
            ["file", "stem", "text"],
            orient="row",
        )
    return frames


def _lines(file: InputFile) -> list[str]:
    return re.split(r"\r\n?|\n", read_text(file.path, file.name))


def _gmt_rows(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    """With a tab anywhere, commas in names are text. Without, a spreadsheet has saved the file."""
    is_workbook = file.path.suffix.lower() in WORKBOOK_SUFFIXES
    if not is_workbook and any("\t" in line.strip() for line in _lines(file)):
        yield from enumerate((line.split("\t") for line in _lines(file)), start=1)
        return
    for sheet in read_sheets(file.path, file.name, file.source.sheet):
        yield from zip(sheet.lines, (record.split(GAP) for record in sheet.records), strict=True)


def _read_gmt(file: InputFile, findings: Findings) -> pl.DataFrame:
    sets: dict[str, list[str]] = {}
    for line, cells in _gmt_rows(file):
        name, *rest = (cell.strip().strip('"').strip() for cell in cells)
        members = [member for member in rest[1:] if member]
        if name.startswith("#") or not (name or any(rest)):
            continue
        if not name or not members:
            cause = f"{name} has no members" if name else "a set has no name"
            findings.add(Problem(f"{cause}. {GMT_LAYOUT}", file.name, line, severity="warning"))
        elif name in sets and {*sets[name]} != {*members}:
            message = f"{name} is already a set with other members. Give each its own name."
            raise InputError(Problem(message, file.name, line))
        else:
            sets[name] = members
    if not sets:
        raise InputError(Problem(f"there is no set in this file. {GMT_LAYOUT}", file.name))
    rows = pl.DataFrame({"set_name": list(sets), "member": list(sets.values())}).explode("member")
    return rows.unique(maintain_order=True).with_columns(
        collection=pl.lit(file.stem), file=pl.lit(file.name)
    )


def _named_apart(members: pl.DataFrame) -> pl.DataFrame:
    """Where two files use one name, for themselves or for a set, the file tells them apart."""

    def is_shared(column: str) -> pl.Expr:
        return pl.col("file").n_unique().over(column) > 1

    members = members.with_columns(
        collection=pl.when(is_shared("collection")).then("file").otherwise("collection")
    )
    longer = pl.format("{} ({})", "set_name", "collection")
    return members.select(
        "collection",
        set_name=pl.when(is_shared("set_name")).then(longer).otherwise("set_name"),
        member="member",
    )


def _read_fasta(file: InputFile) -> list[tuple[str, str, str]]:
    """Name, id and residues. The name is a UniProt or Ensembl header's gene, or else the id."""
    records: list[tuple[str, str, list[str]]] = []
    for number, line in enumerate(map(str.strip, _lines(file)), start=1):
        if line.startswith(">") and (words := line[1:].split()):
            gene = re.search(r"\b(?:GN=|gene_symbol:)(\S+)", line)
            records.append((gene[1] if gene else words[0], words[0], []))
        elif records and re.fullmatch(r"[A-Za-z*.\s-]*", line):
            records[-1][2].append(re.sub(r"[^A-Za-z]", "", line))
        elif line:
            message = "this is not protein FASTA: a line with > and a name, then its residues."
            raise InputError(Problem(message, file.name, number))
    if not records:
        raise InputError(Problem("there is no sequence in this file. Save it as FASTA.", file.name))
    return [(name, accession, "".join(parts)) for name, accession, parts in records]
