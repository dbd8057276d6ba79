"""Grow and walk CART trees, compiled.

A forest sorts the same features again at every node of every tree. Here each feature is sorted
once; a node then orders its samples by marking their places in a bit set and reading it back.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from screen_platform.analysis.compiling import inner
from screen_platform.analysis.robust import Floats

Indices = NDArray[np.integer]
Bits = NDArray[np.uint64]
ONE, WORD = np.uint64(1), np.uint64(64)
ROOT, NO_FEATURE = np.intp(0), np.intp(-1)
"""Typed, as numba compiles a function anew for each plain constant that it is given."""


# numba files its cache by function and line, with the names of these classes inside. After a
# rename the functions below must move, or numba fails on the entry that an upgrade leaves behind.
class SortedFeatures(NamedTuple):
    """Features x samples."""

    values: Floats
    """In rising order."""
    places: Indices
    """Where each sample is in that order."""


class DecisionTree(NamedTuple):
    """A value per node. A sample above `limit` goes to the node after `left`."""

    feature: Indices
    """-1 at a leaf."""
    limit: Floats
    left: Indices
    answer: Floats
    gain: Floats
    """The split's fall in Gini impurity times its samples, or in summed squares."""


class Bag(NamedTuple):
    members: Indices
    """The samples that were drawn. The other fields have a value for every sample."""
    target: Floats
    weights: Floats
    slots: Indices
    """Which total a sample adds to."""
    amounts: Floats


def sort_features(values: Floats) -> SortedFeatures:
    columns = np.ascontiguousarray(values.T)
    samples = np.argsort(columns, axis=1, kind="stable").astype(np.int32)
    places = np.empty_like(samples)
    np.put_along_axis(places, samples, np.arange(len(values), dtype=np.int32)[None], axis=1)
    return SortedFeatures(np.take_along_axis(columns, samples, axis=1), places)


def grow_tree(
    data: SortedFeatures,
    target: Floats,
    weights: Floats,
    n_classes: int,
    mtry: int,
    largest_leaf: float,
    rng: np.random.Generator,
) -> DecisionTree:
    """Splits until a node is pure or weighs no more than `largest_leaf`.

    Gini impurity and summed squares both fall most where sum(total ** 2) / weight, added over the
    two sides, is greatest: with a total of weights per class, or one total of weighted targets.
    """
    n_features, n = data.places.shape
    members = np.flatnonzero(weights).astype(np.uint32)
    slots = target.astype(np.uint32) if n_classes else np.zeros(n, np.uint32)
    bag = Bag(members, target, weights, slots, weights if n_classes else weights * target)
    feature, left, starts, stops = np.zeros((4, 2 * len(members)), np.int32)
    limit, answer, gain = np.zeros((3, len(feature)))
    feature[:], stops[0] = -1, len(members)
    totals, below = np.zeros((2, max(n_classes, 1)))
    places, sample_at = np.empty((2, n), np.uint32)
    bits, words = np.zeros(n // 64 + 1, np.uint64), np.zeros(n // 4096 + 1, np.uint64)
    # Made here, as each way of making an array takes a tenth of a second to compile.
    scratch = (starts, stops, np.arange(n_features), totals, below, places, sample_at, bits, words)
    tree = DecisionTree(feature, limit, left, answer, gain)
    n_nodes = _grow(tree, data, bag, scratch, n_classes, mtry, largest_leaf, rng)
    # A slice alone would keep the unused nodes in memory.
    return DecisionTree._make(column[:n_nodes].copy() for column in tree)


@njit(cache=True, nogil=True, error_model="numpy")
def _grow(
    tree: DecisionTree,
    data: SortedFeatures,
    bag: Bag,
    scratch: tuple[np.ndarray, ...],
    n_classes: int,
    mtry: int,
    largest_leaf: float,
    rng: np.random.Generator,
) -> int:
    """Fills the tree, and returns the number of its nodes."""
    feature, limit, left, answer, gain = tree
    members, target, weights, slots, amounts = bag
    starts, stops, candidates, totals, below, places, sample_at, bits, words = scratch
    all_places, values, n_features, n_nodes = data.places, data.values, len(candidates), 1
    for node in range(len(feature)):
        if node == n_nodes:
            break
        here = members[starts[node] : stops[node]]
        totals[:], weight, is_pure, squares = 0.0, 0.0, True, 0.0
        for sample in here:
            totals[slots[sample]] += amounts[sample]
            weight += weights[sample]
            is_pure &= target[sample] == target[here[0]]
        commonest = 0
        for slot in range(len(totals)):
            squares += totals[slot] ** 2
            commonest = slot if totals[slot] > totals[commonest] else commonest
        answer[node] = commonest if n_classes else totals[0] / weight
        if is_pure or weight <= largest_leaf:
            continue

        best, last_below = -1.0, 0
        for tried in range(n_features):
            if tried >= mtry and best >= 0:
                break
            pick = tried + int(rng.random() * (n_features - tried))
            column = candidates[pick]
            candidates[pick], candidates[tried] = candidates[tried], column
            for index in range(len(here)):
                places[index] = all_places[column, here[index]]
            _order(here, places, sample_at, bits, words)
            for slot in range(len(below)):
                below[slot] = 0.0
            light, squares_below, squares_above = 0.0, 0.0, squares
            for index in range(len(here) - 1):
                sample = sample_at[places[index]]
                own, amount = slots[sample], amounts[sample]
                squares_below += amount * (amount + 2 * below[own])
                squares_above += amount * (amount - 2 * (totals[own] - below[own]))
                below[own] += amount
                light += weights[sample]
                heavy = weight - light
                if squares_below * heavy + squares_above * light > best * light * heavy:
                    low, high = values[column, places[index]], values[column, places[index + 1]]
                    if low < high:
                        best = max(squares_below / light + squares_above / heavy, 0.0)
                        feature[node], last_below = column, places[index]
                        middle = (low + high) / 2
                        limit[node] = middle if middle < high else low
        if best < 0:
            continue

        n_below = 0
        for index in range(len(here)):
            if all_places[feature[node], here[index]] <= last_below:
                here[index], here[n_below] = here[n_below], here[index]
                n_below += 1
        gain[node], left[node] = max(best - squares / weight, 0.0), n_nodes
        starts[n_nodes], stops[n_nodes + 1] = starts[node], stops[node]
        stops[n_nodes] = starts[n_nodes + 1] = starts[node] + n_below
        n_nodes += 2
    return n_nodes


@njit(cache=True, nogil=True, inline="always")
def _order(samples: Indices, places: Indices, sample_at: Indices, bits: Bits, words: Bits) -> None:
    """Sorts the samples' places, noting who is at each. `words` marks the used parts of `bits`."""
    for index in range(len(samples)):
        place = np.uint64(places[index])
        sample_at[place] = samples[index]
        bits[place // WORD] |= ONE << place % WORD
        words[place // WORD // WORD] |= ONE << place // WORD % WORD
    count = 0
    for block in range(len(words)):
        in_use, words[block] = words[block], 0
        while in_use:
            word = block * 64 + np.int64(trailing_zeros(in_use))  # type: ignore[call-arg]
            in_use &= in_use - ONE
            marks, bits[word] = bits[word], 0
            while marks:
                places[count] = word * 64 + np.int64(trailing_zeros(marks))
                marks &= marks - ONE
                count += 1


@inner
def _answer(
    tree: DecisionTree, sample: Floats, node: np.intp, swapped: np.intp, swapped_value: float
) -> float:
    while tree.feature[node] >= 0:
        feature = tree.feature[node]
        value = swapped_value if feature == swapped else sample[feature]
        node = tree.left[node] + (value > tree.limit[node])
    return tree.answer[node]


@njit(cache=True, nogil=True)
def answers(tree: DecisionTree, values: Floats, rows: NDArray[np.intp]) -> Floats:
    found = np.empty(len(rows))
    for index, row in enumerate(rows):
        found[index] = _answer(tree, values[row], ROOT, NO_FEATURE, 0.0)
    return found


@njit(cache=True, nogil=True)
def shuffled_losses(
    tree: DecisionTree,
    values: Floats,
    target: Floats,
    rows: NDArray[np.intp],
    has_classes: bool,
    rng: np.random.Generator,
) -> Floats:
    """Per feature, the rise in mean error on `rows` when each takes its value from a random one.

    Only a feature on a sample's path can change its answer, so no other is tried.
    """
    rises, last_asked = np.empty(values.shape[1]), np.empty(values.shape[1])
    for feature in range(len(rises)):
        rises[feature], last_asked[feature] = 0, -1
    worst = 1.0 if has_classes else np.inf
    for row in rows:
        sample, node = values[row], ROOT
        before = _answer(tree, sample, ROOT, NO_FEATURE, 0.0) - target[row]
        while tree.feature[node] >= 0:
            feature = tree.feature[node]
            if last_asked[feature] != row:
                last_asked[feature], donor = row, rows[int(rng.random() * len(rows))]
                after = _answer(tree, sample, node, feature, values[donor, feature]) - target[row]
                rises[feature] += (min(after**2, worst) - min(before**2, worst)) / len(rows)
            node = tree.left[node] + (sample[feature] > tree.limit[node])
    return rises
