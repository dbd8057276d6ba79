"""Steps that treat each sample on its own, and so learn nothing from the others."""

import numpy as np

from screen_platform.analysis.matrix.model import Matrix, UnsuitableDataError
from screen_platform.analysis.matrix.recipe import Counts, Log
from screen_platform.analysis.robust import Floats
from screen_platform.common.problems import counted

LOGARITHMS = {"log2": np.log2, "log10": np.log10, "ln": np.log}


def per_million(matrix: Matrix, counts: Counts) -> Floats:
    """Counts, or counts per base, as parts per million of each sample's total."""
    if counts == "none":
        return matrix.values
    rates = matrix.values
    if counts == "tpm":
        if matrix.lengths is None:
            raise UnsuitableDataError(
                "TPM needs the length of each feature. Give lengths under matrix."
            )
        rates = rates / matrix.lengths
    totals = np.nansum(rates, axis=1, keepdims=True)
    return 1e6 * rates / np.where(totals > 0, totals, np.nan)


def logarithm(values: Floats, matrix: Matrix, log: Log, pseudocount: float) -> Floats:
    """Refuses a value that has no logarithm: as a gap, it would be filled with a typical one."""
    if log == "none":
        return values
    shifted = values + pseudocount
    rows, columns = np.nonzero(shifted <= 0)
    if len(rows):
        raise UnsuitableDataError(
            f"The logarithm is undefined for {counted(len(rows), 'value')}, the first being "
            f"{values[rows[0], columns[0]]:g} for {matrix.features[columns[0]]} in "
            f"{matrix.names[rows[0]]}. Set a pseudocount, or log: none."
        )
    return LOGARITHMS[log](shifted)


def indicators(matrix: Matrix) -> Matrix:
    """A feature of 0 and 1 for each category of each categorical feature."""
    if matrix.categories is None:
        return matrix
    columns = [
        (column, code, f"{feature}={category}")
        for column, feature in enumerate(matrix.features)
        for code, category in enumerate(matrix.categories[column])
    ]
    positions, codes, names = zip(*columns, strict=True)
    repeated = matrix.values[:, list(positions)]
    return matrix.with_features(np.where(np.isnan(repeated), np.nan, repeated == codes), names)
