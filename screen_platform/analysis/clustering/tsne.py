"""t-SNE (van der Maaten 2014), with Barnes and Hut's approximation and openTSNE's schedule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from screen_platform.analysis.clustering.kernels import Labels
from screen_platform.analysis.clustering.neighbours import Neighbourhood, decay_rates
from screen_platform.analysis.compiling import compiled
from screen_platform.analysis.fitting.threads import run_in_chunks
from screen_platform.analysis.robust import Floats

Singles = NDArray[np.float32]

PHASES = ((12, 250), (1, 500))
"""How far the affinities are exaggerated, and for how many steps."""
MOMENTUM = 0.8
LONGEST_STEP = 5
LEAF = 32
STEPS_PER_TREE = 25
ANGLE = 0.6
"""A box of samples pushes as one point if its diagonal is under this share of its distance."""
SMOOTH_WITHIN = 0.25
"""Similarity hardly changes over so short a distance, so no box counts as any nearer."""


def n_neighbours(n: int, perplexity: float) -> int:
    return min(n - 1, int(3 * perplexity))


def affinities(near: Neighbourhood, perplexity: float) -> csr_array:
    """Symmetric, and of sum 1."""

    def entropy(exponents: Floats) -> Floats:
        weights = np.exp(-exponents)
        total = weights.sum(axis=1)
        return np.log(total) + np.einsum("ij,ij->i", weights, exponents) / total

    count = n_neighbours(len(near.start), perplexity)
    gaps = near.distances[:, :count] ** 2 - near.distances[:, :1] ** 2
    weights = np.exp(-gaps * decay_rates(gaps, entropy, np.log(min(perplexity, count / 3))))
    graph = near.graph(weights / weights.sum(axis=1, keepdims=True))
    return (graph + graph.T) / (2 * len(gaps))


def layout(near: Neighbourhood, perplexity: float) -> Floats:
    gradient = Gradient.of(affinities(near, perplexity))
    points = np.array(near.start.T * 1e-4, np.float32, order="C")
    gains, move = np.ones_like(points), np.zeros_like(points)
    for exaggeration, steps in PHASES:
        for step in range(steps):
            if step % STEPS_PER_TREE == 0:
                order = gradient.tree_order(points)
            slope = gradient(points, order, exaggeration)
            is_steady = np.sign(move) != np.sign(slope)
            gains = is_steady * (gains + 0.2) + ~is_steady * (0.8 * gains + 0.01)
            move = MOMENTUM * move - len(order) / exaggeration * gains * slope
            move /= np.maximum(np.sqrt(np.square(move).sum(axis=0)) / LONGEST_STEP, 1)
            points += move
            points -= points.mean(axis=1, keepdims=True)
    return np.array(points.T, np.float64, order="C")


@dataclass(frozen=True, eq=False)
class Gradient:
    """Of the cost, at points given as a row of x and a row of y."""

    links: tuple[np.ndarray, np.ndarray, Singles]
    """The affinities, as a compressed sparse row matrix."""
    levels: list[Labels]
    """For each depth of a balanced k-d tree, where its boxes begin and end among the samples."""
    spans: Labels
    """The same for each box. The root is box 1, and the halves of box b are 2b and 2b + 1."""

    @classmethod
    def of(cls, affinities: csr_array) -> "Gradient":
        n = affinities.shape[0]
        depths = range(((n - 1) // LEAF).bit_length() + 1)
        levels = [np.arange(2**depth + 1) * n // 2**depth for depth in depths]
        spans = np.vstack([[0, 1], *(np.column_stack([at[:-1], at[1:]]) for at in levels)])
        ends, linked = affinities.indptr.astype(np.uint64), affinities.indices.astype(np.uint32)
        return cls((ends, linked, affinities.data.astype(np.float32)), levels, spans)

    def tree_order(self, points: Singles) -> Labels:
        """Each box is halved across its longer side. A stale order costs time, and no accuracy."""
        order = np.arange(points.shape[1])
        for edges in self.levels[:-1]:
            x, y = placed = points[:, order]
            starts, boxes = edges[:-1], np.repeat(np.arange(len(edges) - 1), np.diff(edges))
            sides = np.maximum.reduceat(placed, starts, 1) - np.minimum.reduceat(placed, starts, 1)
            along = np.where((sides[0] > sides[1])[boxes], x, y)
            order = order[np.argsort(along + boxes * 2.0 * float(np.ptp(along)))]
        return order

    def __call__(self, points: Singles, order: Labels, exaggeration: float = 1) -> Singles:
        placed, boxes = points.take(order, axis=1), np.empty((len(self.spans), 6), np.float32)
        _measure_boxes(placed, self.spans, boxes)
        forces = np.empty((5, len(order)), np.float32)

        def on_leaves(start: int, stop: int) -> None:
            first, last = self.levels[-1][[start, stop]]
            _pull(first, last, points, *self.links, forces)
            sources = np.empty((3, len(order)), np.float32)
            _push(start, stop, placed, order, self.spans, boxes, sources, forces)

        run_in_chunks(on_leaves, len(self.spans) // 2, 128)
        return exaggeration * forces[:2] - forces[2:4] / forces[4].sum()


@compiled
def _measure_boxes(placed: Singles, spans: Labels, boxes: Singles) -> None:
    """Along x and then along y: each box's least, greatest and mean. Halves come before wholes."""
    for box in range(len(spans) - 1, 0, -1):
        first, last = spans[box, 0], spans[box, 1]
        for axis in range(2):
            at = 3 * axis
            if 2 * box < len(spans):
                a, b, middle = 2 * box, 2 * box + 1, spans[2 * box, 1]
                low = boxes[a if boxes[a, at] < boxes[b, at] else b, at]
                high = boxes[a if boxes[a, at + 1] > boxes[b, at + 1] else b, at + 1]
                total = boxes[a, at + 2] * (middle - first) + boxes[b, at + 2] * (last - middle)
            else:
                low, high, total = placed[axis, first], placed[axis, first], 0.0
                for i in range(first, last):
                    value = placed[axis, i]
                    low, high = (value if value < low else low), (value if value > high else high)
                    total += value
            boxes[box, at], boxes[box, at + 1] = low, high
            boxes[box, at + 2] = total / (last - first)


@compiled
def _pull(
    start: int,
    stop: int,
    points: Singles,
    ends: np.ndarray,
    linked: np.ndarray,
    weights: Singles,
    forces: Singles,
) -> None:
    for i in range(start, stop):
        x, y = points[0, i], points[1, i]
        pull_x = pull_y = np.float32(0)
        for link in range(ends[i], ends[i + 1]):
            dx, dy = x - points[0, linked[link]], y - points[1, linked[link]]
            pull = weights[link] / (np.float32(1) + dx * dx + dy * dy)
            pull_x, pull_y = pull_x + pull * dx, pull_y + pull * dy
        forces[0, i], forces[1, i] = pull_x, pull_y


@compiled
def _push(
    start: int,
    stop: int,
    placed: Singles,
    order: Labels,
    spans: Labels,
    boxes: Singles,
    sources: Singles,
    forces: Singles,
) -> None:
    """For the samples of these leaves: the push of all, and their total similarity to the others.

    A leaf's samples share one walk of the tree, which lists the x, y and weight of what pushes.
    """
    one, first_leaf = np.float32(1), len(spans) // 2
    for leaf in range(first_leaf + start, first_leaf + stop):
        box, count = 1, 0
        while True:
            diagonal, distance = 0.0, SMOOTH_WITHIN**2
            for at in range(0, 6, 3):
                mean = boxes[box, at + 2]
                below, above = boxes[leaf, at] - mean, mean - boxes[leaf, at + 1]
                gap, side = below if below > above else above, boxes[box, at + 1] - boxes[box, at]
                diagonal, distance = diagonal + side * side, distance + gap * gap * (gap > 0)
            if diagonal < ANGLE**2 * distance:
                sources[0, count], sources[1, count] = boxes[box, 2], boxes[box, 5]
                sources[2, count] = spans[box, 1] - spans[box, 0]
                count += 1
            elif box < first_leaf:
                box *= 2
                continue
            else:
                for j in range(spans[box, 0], spans[box, 1]):
                    sources[0, count], sources[1, count] = placed[0, j], placed[1, j]
                    sources[2, count] = one
                    count += 1
            while box & 1:
                box >>= 1
            if not box:
                break
            box += 1
        for i in range(spans[leaf, 0], spans[leaf, 1]):
            x, y = placed[0, i], placed[1, i]
            push_x = push_y = total = np.float32(0)
            for j in range(count):
                dx, dy = x - sources[0, j], y - sources[1, j]
                similarity = one / (one + dx * dx + dy * dy)
                weighted = similarity * sources[2, j]
                total += weighted
                push_x += weighted * similarity * dx
                push_y += weighted * similarity * dy
            sample = order[i]
            forces[2, sample], forces[3, sample], forces[4, sample] = push_x, push_y, total - one
