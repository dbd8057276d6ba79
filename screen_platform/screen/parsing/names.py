"""Column names as people spell them, and ours."""

from screen_platform.analysis.keys import TREATMENT

WELL_DESCRIPTION = ["role", *TREATMENT, "cell_line", "replicate", "time_h", "batch"]
OUR_COLUMNS = {"plate", "layout", "well", "row", "column", *WELL_DESCRIPTION}
FIELD = "_field"
"""Readings that differ only in this column are the images of one well, and are averaged."""
FIELD_SPELLINGS = [
    f"{word}{ending}"
    for word in ("site", "field", "fov")
    for ending in ("", "id", "_id", "_index", "_no", "_number")
]

# The first spelling present is used, and only when the file lacks our own name.
OTHER_SPELLINGS = {
    "plate": ["plate_id", "plate_barcode", "plate_name", "barcode", "platename", "plateid"],
    "well": ["well_id", "well_name", "wellname", "wellid", "well_position", "wells"],
    "row": ["well_row", "wellrow"],
    "column": ["col", "well_col", "well_column", "wellcolumn"],
    "treatment": ["treatment_1", "compound", "drug", "compound_name", "drug_name"],
    "dose": ["dose_1", "concentration", "concentration_1", "conc"],
    "dose_unit": ["dose_unit_1", "dose_units", "concentration_unit"],
    "cell_line": ["cellline"],
    "replicate": ["rep"],
    "gene": ["gene_symbol", "genesymbol", "gene_name"],
    "file": ["filename", "file_name"],
}
OUR_NAME_FOR = {theirs: ours for ours, spellings in OTHER_SPELLINGS.items() for theirs in spellings}
