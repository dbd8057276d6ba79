"""Distances as in R's `dist`: a gap drops its coordinate, and sums are scaled up for it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from screen_platform.analysis.clustering.kernels import Labels, row_start
from screen_platform.analysis.compiling import compiled, inner
from screen_platform.analysis.fitting.threads import run_in_chunks
from screen_platform.analysis.robust import Floats

DIRECT = ("minkowski", "manhattan", "euclidean", "maximum", "canberra", "binary", "mismatch")
MINKOWSKI, MANHATTAN, EUCLIDEAN, MAXIMUM, CANBERRA, BINARY, MISMATCH, CORRELATION = range(8)
BLOCK = 256
CANCELLED = 1e-13
"""A squared distance this small beside the squared lengths is rounding error."""


@dataclass(frozen=True, eq=False)
class Space:
    """Samples, and how far apart they are."""

    values: Floats
    filled: Floats
    """The same without gaps."""
    distance: str = "euclidean"
    p: float = 2

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_squared(self) -> bool:
        """These two distances are already squared Euclidean ones, between `coordinates`."""
        return self.distance in ("correlation", "mismatch")

    @cached_property
    def coordinates(self) -> Floats:
        """For what needs points and not distances. Under correlation, only a shape counts."""
        return unit_rows(self.filled) if self.distance == "correlation" else self.filled

    @cached_property
    def identities(self) -> Labels:
        """A number that samples with equal values share."""
        seen: dict[bytes, int] = {}
        return np.array([seen.setdefault(row.tobytes(), len(seen)) for row in self.filled + 0.0])

    @cached_property
    def condensed(self) -> Floats:
        """The upper triangle, row after row."""
        n = len(self)
        distances = np.empty(n * (n - 1) // 2)
        for start in range(0, n, BLOCK):
            _keep_upper(self.between(slice(start, start + BLOCK), slice(start, n)), distances, n)
        return distances

    @cached_property
    def square(self) -> Floats:
        square = np.zeros((len(self), len(self)))
        _mirror(self.condensed, square)
        return square

    def take(self, rows: Labels) -> "Space":
        """The samples at these rising positions. Distances that are known are not taken again."""
        if len(rows) == len(self):
            return self
        part = replace(self, values=self.values[rows], filled=self.filled[rows])
        if "condensed" in vars(self):
            known = vars(part)["condensed"] = np.empty(len(rows) * (len(rows) - 1) // 2)
            _among(self.condensed, len(self), rows, known)
        if "identities" in vars(self):
            vars(part)["identities"] = self.identities[rows]
        return part

    def between(self, rows: slice | Labels, others: slice | Labels) -> Floats:
        if self._points is None:
            block = self._directly(self.values[rows], self.values[others])
            if self._has_gaps and (is_unknown := np.isnan(block)).any():
                stand_in = self._directly(self.filled[rows], self.filled[others])
                block[is_unknown] = stand_in[is_unknown]
            return block
        points, lengths = self._points
        block = points[rows] @ points[others].T
        _from_products(block, lengths[rows], lengths[others], self.distance == "correlation")
        return block

    def nearest(self, others: Labels) -> Labels:
        """For every sample, the index into `others` of the closest."""
        step = max(BLOCK, 2**22 // len(others))
        blocks = (self.between(slice(at, at + step), others) for at in range(0, len(self), step))
        return np.concatenate([block.argmin(axis=1) for block in blocks])

    @cached_property
    def _has_gaps(self) -> bool:
        return bool(np.isnan(self.values).any())

    @cached_property
    def _points(self) -> tuple[Floats, Floats] | None:
        """With their squared lengths, where one matrix product gives the distances."""
        if self._has_gaps or self.distance not in ("euclidean", "correlation"):
            return None
        if self.distance == "correlation":
            return self.coordinates, np.ones(len(self))
        points = self.values - np.median(self.values[:: len(self) // 100 + 1], axis=0)
        return points, np.einsum("ij,ij->i", points, points)

    def _directly(self, rows: Floats, others: Floats) -> Floats:
        rows, others = np.ascontiguousarray(rows), np.ascontiguousarray(others)
        block = np.empty((len(rows), len(others)))
        chunk = max(8, 2**22 // others.size)
        if self.distance == "manhattan" and not self._has_gaps:
            run_in_chunks(_manhattan_block, len(rows), max(chunk, 32), rows, others, block)
        else:
            kind = (*DIRECT, "correlation").index(self.distance)
            run_in_chunks(_block, len(rows), chunk, rows, others, kind, float(self.p), block)
        return block


def unit_rows(values: Floats) -> Floats:
    """Centred and of length 1, so that products are correlations. A flat row's are 0."""
    centred = values - values.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    is_flat = lengths <= 1e-12 * np.abs(values).max(axis=1, keepdims=True)
    return centred / np.where(is_flat, np.inf, lengths)


@compiled
def _from_products(block: Floats, lengths: Floats, others: Floats, is_correlation: bool) -> None:
    for i in range(block.shape[0]):
        for j in range(block.shape[1]):
            both = lengths[i] + others[j]
            squared = both - 2 * block[i, j]
            squared = squared if squared > CANCELLED * both else 0.0
            block[i, j] = squared / 2 if is_correlation else np.sqrt(squared)


@compiled
def _manhattan_block(start: int, stop: int, rows: Floats, others: Floats, block: Floats) -> None:
    """Four rows at a time against a tile that stays in cache, as loading costs more than adding."""
    for tile in range(0, len(others), 32):
        for i in range(start, stop, 4):
            i1, i2, i3 = min(i + 1, stop - 1), min(i + 2, stop - 1), min(i + 3, stop - 1)
            for j in range(tile, min(tile + 32, len(others))):
                a = b = c = d = 0.0
                for f in range(others.shape[1]):
                    a += abs(rows[i, f] - others[j, f])
                    b += abs(rows[i1, f] - others[j, f])
                    c += abs(rows[i2, f] - others[j, f])
                    d += abs(rows[i3, f] - others[j, f])
                block[i, j], block[i1, j], block[i2, j], block[i3, j] = a, b, c, d


@compiled
def _block(
    start: int, stop: int, rows: Floats, others: Floats, kind: int, p: float, block: Floats
) -> None:
    for j in range(len(others)):
        for i in range(start, stop):
            if kind == CORRELATION:
                block[i, j] = _correlation_distance(rows[i], others[j])
            else:
                block[i, j] = _distance(rows[i], others[j], kind, p)


@inner
def _distance(a: Floats, b: Floats, kind: int, p: float) -> float:
    """NaN if no feature was measured in both."""
    total = used = shared = 0.0
    if kind in (MANHATTAN, EUCLIDEAN):
        for f in range(len(a)):
            gap = abs(a[f] - b[f])
            term = gap * gap if kind == EUCLIDEAN else gap
            total += term if gap == gap else 0.0
            used += 1.0 if gap == gap else 0.0
        total *= len(a) / used
        return np.sqrt(total) if kind == EUCLIDEAN else total
    for f in range(len(a)):
        gap, size = abs(a[f] - b[f]), abs(a[f]) + abs(b[f])
        if gap != gap:
            continue
        shared += 1
        if size == 0 and kind in (CANBERRA, BINARY):
            continue
        used += 1
        if kind == MAXIMUM:
            total = max(total, gap)
        elif kind == MINKOWSKI:
            total += gap**p
        elif kind == CANBERRA:
            total += gap / size
        elif kind == BINARY:
            total += a[f] == 0 or b[f] == 0
        else:
            total += gap != 0
    if used == 0:
        return 0.0 if shared else np.nan
    if kind == MAXIMUM:
        return total
    if kind == BINARY:
        return total / used
    total *= len(a) / used
    return total ** (1 / p) if kind == MINKOWSKI else total


@inner
def _correlation_distance(a: Floats, b: Floats) -> float:
    """One minus Pearson's r over the features measured in both."""
    used = sum_a = sum_b = 0.0
    for f in range(len(a)):
        is_shared = a[f] - b[f] == a[f] - b[f]
        used += 1.0 if is_shared else 0.0
        sum_a += a[f] if is_shared else 0.0
        sum_b += b[f] if is_shared else 0.0
    if used < 3:
        return np.nan
    mean_a, mean_b = sum_a / used, sum_b / used
    aa = bb = ab = 0.0
    for f in range(len(a)):
        is_shared = a[f] - b[f] == a[f] - b[f]
        x, y = (a[f] - mean_a if is_shared else 0.0), (b[f] - mean_b if is_shared else 0.0)
        aa, bb, ab = aa + x * x, bb + y * y, ab + x * y
    is_flat = aa <= 1e-24 * mean_a**2 or bb <= 1e-24 * mean_b**2
    return 1.0 if is_flat else max(1 - ab / np.sqrt(aa * bb), 0.0)


@compiled
def _keep_upper(block: Floats, condensed: Floats, n: int) -> None:
    first = n - block.shape[1]
    for i in range(len(block)):
        later, row = block[i, i + 1 :], condensed[row_start(first + i, n) :]
        for j in range(len(later)):
            row[j] = later[j]


@compiled
def _mirror(condensed: Floats, square: Floats) -> None:
    """Filled in bands of rows, so that the mirrored half is written a cache line at a time."""
    n = len(square)
    for band in range(0, n, 16):
        for j in range(band + 1, n):
            for i in range(band, min(band + 16, j)):
                square[i, j] = square[j, i] = condensed[row_start(i, n) + j - i - 1]


@compiled
def _among(condensed: Floats, n: int, rows: Labels, part: Floats) -> None:
    at = 0
    for i in range(len(rows)):
        offset = row_start(rows[i], n) - rows[i] - 1
        for j in range(i + 1, len(rows)):
            part[at] = condensed[offset + rows[j]]
            at += 1
