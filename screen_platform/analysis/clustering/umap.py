"""UMAP (McInnes, Healy and Melville 2018), with umap-learn's defaults.

That package compiles for a minute on first use, and takes seconds to import ever after.
"""

import numpy as np
from scipy.sparse import csr_array

from screen_platform.analysis.clustering.kernels import Labels
from screen_platform.analysis.clustering.neighbours import Neighbourhood, decay_rates
from screen_platform.analysis.compiling import compiled
from screen_platform.analysis.robust import Floats

MOST_FOR_LONG_RUN = 10_000
NEGATIVE_SAMPLES = 5
LONGEST_STEP = 4.0
DROPPED_BITS = 16
"""Forces are looked up by the leading bits of a squared distance, which give it to within 0.4%."""


def n_neighbours(n: int, neighbours: int) -> int:
    """UMAP counts each sample among its own."""
    return min(neighbours, n // 2)


def memberships(near: Neighbourhood, neighbours: int) -> csr_array:
    """The fuzzy union of the samples' neighbourhoods, each of which weighs log2 of its size."""
    count = n_neighbours(len(near.start), neighbours)
    distances = near.distances[:, : count - 1]
    nearest = np.where(distances > 0, distances, np.inf).min(axis=1, keepdims=True)
    gaps = np.maximum(distances - nearest, 0)
    rates = decay_rates(gaps, lambda exponents: np.exp(-exponents).sum(axis=1), np.log2(count))
    narrowest = 1e-3 * distances.sum(axis=1, keepdims=True) / count
    graph = near.graph(np.exp(-gaps / np.maximum(1 / rates, narrowest)))
    return graph + graph.T - graph * graph.T


def similarity_curve(min_dist: float) -> tuple[float, float]:
    """The a and b with which 1 / (1 + a d^2b) best follows a decay that begins at `min_dist`."""
    distances = np.linspace(0, 3, 300)[1:]
    wanted = np.exp(np.minimum(min_dist - distances, 0))
    terms = np.column_stack([np.ones_like(distances), 2 * np.log(distances)])
    log_a_and_b = np.array([0.0, 1.0])
    for _ in range(30):  # Gauss-Newton
        curve = 1 / (1 + np.exp(terms @ log_a_and_b))
        log_a_and_b += np.linalg.lstsq(terms * (curve * (1 - curve))[:, None], curve - wanted)[0]
    return float(np.exp(log_a_and_b[0])), float(log_a_and_b[1])


def layout(near: Neighbourhood, neighbours: int, min_dist: float, seed: int) -> Floats:
    points = 10 * (near.start - near.start.min(axis=0)) / np.ptp(near.start, axis=0)
    links, forces = memberships(near, neighbours).tocoo(), _force_table(min_dist)
    ends, weights = np.column_stack(links.coords).astype(np.uint32), links.data / links.data.max()
    epochs = 500 if len(points) <= MOST_FOR_LONG_RUN else 200
    rng, waited = np.random.default_rng(seed), np.zeros(len(weights))
    for epoch in range(epochs):
        # A link is drawn as often as its weight says.
        waited += weights
        due = np.flatnonzero(waited >= 1)
        waited[due] -= 1
        strangers = rng.integers(len(points), size=(len(due), NEGATIVE_SAMPLES), dtype=np.uint32)
        _move(points, ends, due, strangers, forces, 1 - epoch / epochs)
    return points


def _force_table(min_dist: float) -> Floats:
    """A row of pulls and a row of pushes, each as a multiple of the offset between two points."""
    a, b = similarity_curve(min_dist)
    infinity = np.float32(np.inf).view(np.uint32)
    middles = np.arange(2 ** (DROPPED_BITS - 1), infinity, 2**DROPPED_BITS, dtype=np.uint32)
    squares = middles.view(np.float32).astype(np.float64)
    forces = [-a * squares ** (b - 1), 1 / (0.001 + squares)]
    return 2 * b * np.array(forces) / (1 + a * squares**b)


@compiled
def _move(
    points: Floats,
    ends: np.ndarray,
    due: Labels,
    strangers: np.ndarray,
    forces: Floats,
    rate: float,
) -> None:
    """The two ends of each due link draw together, and its strangers push the first away."""
    for turn in range(len(due)):
        head, tail = ends[due[turn], 0], ends[due[turn], 1]
        x, y = points[head, 0], points[head, 1]
        move_x = move_y = 0.0
        for slot in range(NEGATIVE_SAMPLES + 1):
            other = strangers[turn, slot - 1] if slot else tail
            dx, dy = x - points[other, 0], y - points[other, 1]
            bits = np.float32(dx * dx + dy * dy).view(np.uint32)
            force = forces[1 if slot else 0, bits >> DROPPED_BITS]
            dx = rate * min(max(force * dx, -LONGEST_STEP), LONGEST_STEP)
            dy = rate * min(max(force * dy, -LONGEST_STEP), LONGEST_STEP)
            move_x, move_y = move_x + dx, move_y + dy
            if not slot:
                points[tail, 0] -= dx
                points[tail, 1] -= dy
        points[head, 0], points[head, 1] = x + move_x, y + move_y
