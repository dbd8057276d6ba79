"""The Gaussian kernel density of DNA content, on the linear scale."""

from dataclasses import dataclass

import numpy as np

from screen_platform.analysis.robust import Floats

STEPS_PER_BANDWIDTH = 8
REACH = 5
"""Bandwidths beyond which a cell adds nothing that matters."""
MOST_BANDWIDTHS = 500
"""How far the grid may reach from the median, so that a clump cannot coarsen it."""


def bandwidth(dna: Floats) -> float:
    """R's default, `bw.nrd0`. Zero when the middle half of the cells are all alike."""
    lower, upper = np.quantile(dna, [0.25, 0.75])
    return float(0.9 * min(dna.std(ddof=1), (upper - lower) / 1.34) * len(dna) ** -0.2)


@dataclass(frozen=True)
class Density:
    dna: Floats
    """Sorted."""
    bandwidth: float
    grid: Floats
    heights: Floats

    def at(self, positions: Floats | float) -> Floats:
        return np.asarray(np.interp(positions, self.grid, self.heights, left=0, right=0))

    def share(self, low: float, high: float) -> float:
        """Of the cells, from `low` up to `high`."""
        start, stop = np.searchsorted(self.dna, [low, high])
        return max(int(stop - start), 0) / len(self.dna)

    def modes(self) -> Floats:
        """Local maxima above zero DNA, to within a grid step, the highest first."""
        left, middle, right = self.heights[:-2], self.heights[1:-1], self.heights[2:]
        found = 1 + np.flatnonzero((middle > left) & (middle >= right) & (self.grid[1:-1] > 0))
        return self.grid[found[np.argsort(-self.heights[found], kind="stable")]]

    def refine(self, mode: float) -> float:
        """The exact maximum near a mode of the grid, by Newton's method on the cells themselves."""
        for _ in range(20):
            offsets = (self.dna - mode) / self.bandwidth
            offsets = offsets[np.abs(offsets) < 2 * REACH]
            weights = np.exp(-0.5 * offsets**2)
            curvature = weights @ (1 - offsets**2)
            if curvature <= 0:
                break
            step = float(np.clip(weights @ offsets / curvature, -0.25, 0.25))
            mode += step * self.bandwidth
            if abs(step) < 1e-10:
                break
        return float(mode)


def estimate_density(dna: Floats) -> Density | None:
    """None for cells without spread."""
    if len(dna) < 2 or (width := bandwidth(dna)) <= 0:
        return None
    dna = np.sort(dna)
    middle, step = dna[len(dna) // 2], width / STEPS_PER_BANDWIDTH
    low = max(dna[0], middle - MOST_BANDWIDTHS * width) - REACH * width
    high = min(dna[-1], middle + MOST_BANDWIDTHS * width) + REACH * width
    size = int((high - low) / step) + 2
    # Each cell is shared between the two grid points beside it.
    beyond, index = np.modf((dna[(dna >= low) & (dna < high)] - low) / step)
    below = index.astype(np.intp)
    binned = np.bincount(below, 1 - beyond, size) + np.bincount(below + 1, beyond, size)
    half = REACH * STEPS_PER_BANDWIDTH
    kernel = np.exp(-0.5 * (np.arange(-half, half + 1) / STEPS_PER_BANDWIDTH) ** 2)
    heights = np.convolve(binned, kernel, "same") / (len(dna) * width * np.sqrt(2 * np.pi))
    return Density(dna, width, low + step * np.arange(size), heights)
