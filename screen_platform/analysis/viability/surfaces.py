"""Position effects on stacks of plates: arrays of plates x rows x columns, NaN where left out."""

import numpy as np
from numpy.typing import NDArray

from screen_platform.analysis.robust import Floats, gapped_median


def median_polish(plates: Floats, *, tolerance: float = 1e-5, most_passes: int = 200) -> Floats:
    """Tukey's additive fit at every position, sweeping rows and then columns.

    A plate stops when the sum of its absolute residuals changes by less than `tolerance` of itself.
    A row or column without values has the median effect, which is R's effect 0.
    """
    is_present = ~np.isnan(plates)
    in_row, in_column = is_present.sum(axis=2), is_present.sum(axis=1)
    row_effects, column_effects = np.zeros(in_row.shape), np.zeros(in_column.shape)
    last_sweep = np.zeros(in_column.shape)
    active = np.arange(len(plates))
    residuals, previous = plates.copy(), np.zeros(len(plates))
    for _ in range(most_passes):
        by_row = gapped_median(residuals, in_row[active])
        residuals -= by_row[:, :, None]
        by_column = gapped_median(residuals.transpose(0, 2, 1), in_column[active])
        residuals -= by_column[:, None, :]
        row_effects[active] += by_row
        column_effects[active] += by_column
        last_sweep[active] = by_column
        total = np.abs(residuals).sum(axis=(1, 2), where=is_present)
        goes_on = (total > 0) & (np.abs(total - previous) >= tolerance * total)
        if not goes_on.all():
            active, residuals, is_present = active[goes_on], residuals[goes_on], is_present[goes_on]
            if not active.size:
                break
        previous = total[goes_on]
    # R centres the column effects before the last column sweep, and the row effects after.
    row_effects = _fill(row_effects, gapped_median(row_effects))
    column_effects = _fill(column_effects, gapped_median(column_effects - last_sweep))
    return row_effects[:, :, None] + column_effects[:, None, :]


def _fill(effects: Floats, neutral: Floats) -> Floats:
    return np.where(np.isnan(effects), neutral[:, None], effects)


def loess_surface(plates: Floats) -> Floats:
    """A local quadratic fit at every position, with tricube weights out to the farthest value."""
    flat = plates.reshape(len(plates), -1)
    surface = np.empty_like(flat)
    # The fit is linear in the values, so plates with the same gaps share one smoother.
    alike: dict[bytes, list[int]] = {}
    for index, is_present in enumerate(~np.isnan(flat)):
        alike.setdefault(is_present.tobytes(), []).append(index)
    positions = np.indices(plates.shape[1:]).reshape(2, -1).T
    squares = [np.subtract.outer(*[np.arange(n, dtype=float)] * 2) ** 2 for n in plates.shape[1:]]
    cubed = (squares[0][:, None, :, None] + squares[1][None, :, None, :]).reshape(
        len(positions), -1
    )
    cubed *= np.sqrt(cubed)
    for members in alike.values():
        is_present = ~np.isnan(flat[members[0]])
        surface[members] = flat[members][:, is_present] @ _smoother(positions, cubed, is_present).T
    return surface.reshape(plates.shape)


def _smoother(
    positions: NDArray[np.intp], cubed_distances: Floats, is_present: NDArray[np.bool_]
) -> Floats:
    r, c = ((positions - positions[is_present].mean(axis=0)) / (positions.max() + 1)).T
    terms = np.column_stack([np.ones_like(r), r, c, r * r, c * c, r * c])
    known = terms[is_present]
    closeness = cubed_distances.compress(is_present, axis=1)
    closeness /= -closeness.max(axis=1, keepdims=True)
    closeness += 1
    weights = np.square(closeness)
    weights *= closeness
    moments = (weights @ (known[:, :, None] * known[:, None, :]).reshape(-1, 36)).reshape(-1, 6, 6)
    # A trace of ridge keeps layouts that cannot fix all six terms, such as two blocks, solvable.
    moments += np.eye(6) * 1e-15 * moments[:, :1, :1]
    weights *= np.matmul(
        np.linalg.solve(moments, terms[:, :, None])[:, :, 0], known.T, out=closeness
    )
    return weights
