"""Agglomerative and divisive trees, their cuts, and how well they keep the distances."""

from dataclasses import dataclass

import fastcluster
import numpy as np

from screen_platform.analysis.clustering.distances import Space
from screen_platform.analysis.clustering.kernels import Labels, row_start
from screen_platform.analysis.compiling import compiled
from screen_platform.analysis.robust import Floats

DIVISIVE = "diana"
FASTCLUSTER_NAMES = {"mcquitty": "weighted", "ward.D": "ward", "ward.D2": "ward"}
ON_UNSQUARED = ("ward.D", "centroid", "median")
"""R applies these formulas to the distances as they are, and fastcluster to their squares."""


@dataclass(frozen=True, eq=False)
class Tree:
    """The leaves from left to right, and the merge that first joins each to the next."""

    order: Labels
    steps: Labels
    """From 0, for each pair of neighbouring leaves."""
    heights: Floats
    """Of each step. With centroid and median linkage they may fall."""

    def cut(self, k: int) -> Labels:
        """As R's `cutree`, by undoing the last merges, so heights may tie or fall."""
        labels = np.zeros(len(self.order), np.intp)
        labels[self.order[1:]] = np.cumsum(self.steps >= len(self.order) - k)
        return labels

    def cophenetic_correlation(self, distances: Floats) -> float | None:
        """None where all distances, or all heights, are equal."""
        meets = np.empty(len(self.order))
        r = _cophenetic_correlation(distances, self.order, self.steps, self.heights, meets)
        return float(np.clip(r, -1, 1)) if np.isfinite(r) else None


def grow(space: Space, linkage: str) -> Tree:
    if linkage == DIVISIVE:
        order, heights, splits = _divide(space.square)
        merged = np.lexsort((-splits, heights))
        return Tree(order, np.argsort(merged), heights[merged])
    method = FASTCLUSTER_NAMES.get(linkage, linkage)
    if linkage in ON_UNSQUARED:
        merges = fastcluster.linkage(np.sqrt(space.condensed), method, preserve_input=False)
        merges[:, 2] **= 2
    else:
        merges = fastcluster.linkage(space.condensed, method)
    starts, steps = np.zeros(2 * len(space), np.intp), np.empty(len(merges), np.intp)
    _lay_out(merges, starts, steps)
    return Tree(np.argsort(starts[: len(space)]), steps, merges[:, 2].copy())


@compiled
def _lay_out(merges: Floats, starts: Labels, steps: Labels) -> None:
    """`starts` gets the position of the first leaf of each leaf and each merge."""
    n = len(merges) + 1
    for step in range(n - 2, -1, -1):
        left, right = int(merges[step, 0]), int(merges[step, 1])
        starts[left] = starts[n + step]
        starts[right] = starts[left] + (1 if left < n else int(merges[left - n, 3]))
        steps[starts[right] - 1] = step


@compiled
def _cophenetic_correlation(
    distances: Floats, order: Labels, steps: Labels, heights: Floats, meets: Floats
) -> float:
    """A row at a time: two leaves meet at the latest step that lies between them."""
    n = len(order)
    typical, top = distances[0], heights[-1]
    d = h = dd = hh = dh = 0.0
    for position in range(n):
        latest = 0
        for other in range(position + 1, n):
            latest = max(latest, steps[other - 1])
            meets[order[other]] = heights[latest]
        latest = 0
        for other in range(position - 1, -1, -1):
            latest = max(latest, steps[other])
            meets[order[other]] = heights[latest]
        leaf = order[position]
        row, later = distances[row_start(leaf, n) : row_start(leaf + 1, n)], meets[leaf + 1 :]
        for j in range(len(row)):
            x, y = row[j] - typical, later[j] - top
            d, h, dd, hh, dh = d + x, h + y, dd + x * x, hh + y * y, dh + x * y
    count = len(distances)
    spread_d, spread_h = dd - d * d / count, hh - h * h / count
    if spread_d <= 1e-20 * count * typical**2 or spread_h <= 1e-20 * count * top**2:
        return np.nan
    return (dh - d * h / count) / np.sqrt(spread_d * spread_h)


@compiled
def _divide(square: Floats) -> tuple[Labels, Floats, Labels]:
    """DIANA. For each pair of neighbouring leaves: the diameter at which they part, and when."""
    n = len(square)
    order, heights, splits = np.arange(n), np.zeros(n - 1), np.arange(n, 2 * n - 1)
    pending, count = [(0, n)], 0
    while pending:
        start, stop = pending.pop()
        size, diameter = _splinter(square, order[start:stop])
        if diameter > 0:
            heights[start + size - 1], splits[start + size - 1] = diameter, count
            count += 1
            pending.append((start, start + size))
            pending.append((start + size, stop))
    return order, heights, splits


@compiled
def _splinter(square: Floats, members: Labels) -> tuple[int, float]:
    """Moves the splinter group to the front of `members`; returns its size and their diameter."""
    m = len(members)
    to_rest, to_group, diameter = np.zeros(m), np.zeros(m), 0.0
    for i in range(m):
        row = square[members[i]]
        for j in range(m):
            to_rest[i] += row[members[j]]
            diameter = max(diameter, row[members[j]])
    has_left, size = np.zeros(m, np.bool_), 0
    while size < m - 1:
        keenest, gain = -1, 0.0
        for i in range(m):
            urge = to_rest[i] / (m - size - 1) - to_group[i] / max(size, 1)
            if not has_left[i] and urge > gain:
                keenest, gain = i, urge
        if keenest < 0:
            break
        has_left[keenest], size = True, size + 1
        row = square[members[keenest]]
        for i in range(m):
            to_rest[i] -= row[members[i]]
            to_group[i] += row[members[i]]
    before, front, back = members.copy(), 0, size
    for i in range(m):
        members[front if has_left[i] else back] = before[i]
        front, back = front + has_left[i], back + (not has_left[i])
    return size, diameter
