"""Draft the analyses that an export of cells or profiles allows."""

from contextlib import suppress

import numpy as np
import polars as pl

from screen_platform.commands.init.folder import SortedFile
from screen_platform.commands.init.proposed_settings import ProposedSettings
from screen_platform.common.problems import InputError
from screen_platform.readers.cells.tables import CellTable
from screen_platform.screen.cells.naming import CELLPROFILER_FEATURE, dna_column
from screen_platform.screen.cells.survey import MANY_FEATURES

SIZES = ("_AreaShape_Area", "_AreaShape_Perimeter", "_AreaShape_MajorAxisLength", "Radius")


def propose_imaging(
    proposed: ProposedSettings, files: list[SortedFile], wells: pl.DataFrame
) -> None:
    """Both analyses compare with the negative controls, and are only suggested without any."""
    table = next((one.cells for one in files if one.cells), None)
    if table is None:
        return
    has_negatives = "negative" in {*wells["role"], *proposed.keys.get("controls", {})}
    propose = proposed.set if has_negatives else proposed.suggest
    is_wide = sum(map(bool, map(CELLPROFILER_FEATURE.match, table.headers))) > MANY_FEATURES
    if is_wide or "ObjectNumber" in table.headers:
        keys = {"is_normalised": True} if _has_negative_sizes(table) else {}
        propose("morphology", keys, "Profiles, and their distances from the negative controls.")
        return
    with suppress(InputError):
        dna = dna_column(table.headers, None, table.name)
        propose("cell_cycle", {"dna": dna}, "Cell-cycle fractions, from each cell's DNA content.")


def _has_negative_sizes(table: CellTable) -> bool:
    """Then its values are scores."""
    sizes = [header for header in table.headers if header.endswith(SIZES)][:4]
    try:
        return bool(sizes) and any(np.nanmin(piece.values) < 0 for piece in table.numbers(sizes))
    finally:
        table.release()
