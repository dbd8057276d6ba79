"""Mean average precision: do a profile's partners rank above the rest, by cosine similarity?"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from math import comb

import numpy as np
import polars as pl

from screen_platform.analysis.comparison.multiple_testing import adjust_p
from screen_platform.analysis.fitting.threads import on_all_cores
from screen_platform.analysis.morphology.likeness import (
    count_as_similar,
    offer_neighbours,
    rough_error,
)
from screen_platform.analysis.morphology.profiles import (
    Indices,
    Mask,
    batches,
    members,
    without_gaps,
)
from screen_platform.analysis.morphology.relabelling import TIED, drawn_subsets, every_subset
from screen_platform.analysis.morphology.well_values import WellValues
from screen_platform.analysis.robust import Floats

NULL_SIZE = 20_000
TILE = 1024
FEW_PARTNERS = 16
EQUAL = 1e-14
"""A tie goes against the partner, so that identical profiles do not look retrievable."""
SIMILARITIES_AT_ONCE = 2**22
QUERIES = {"row": pl.Int64, "group": pl.Int64, "n_partners": pl.Int64, "n_ranked": pl.Int64}


def unit_rows(scores: Floats) -> Floats:
    scores = without_gaps(scores)
    length = np.sqrt(np.einsum("ij,ij->i", scores, scores))
    return scores / np.where(length > 0, length, 1)[:, None]


def activity_precision(scores: WellValues, treatments: Indices, is_control: Mask) -> pl.DataFrame:
    """Average precision of each well's replicates among the controls. Treatment -1 is not asked."""
    controls = unit_rows(scores[is_control])
    rough_controls, error = controls.astype(np.float32), rough_error(controls.shape[1])
    replicated = [wells for wells in members(treatments) if len(wells) > 1 and len(controls)]
    step = _rows_at_once(len(controls))

    def ahead_of(asked: Floats, partners: Floats) -> Indices:
        if partners.shape[1] > FEW_PARTNERS:
            return _ahead_of(asked @ controls.T, partners)
        counts, rough = np.empty(partners.shape, np.intp), asked.astype(np.float32)
        count_as_similar(rough @ rough_controls.T, asked, controls, partners - EQUAL, error, counts)
        return counts

    def of_batch(wells: Indices) -> list[Floats]:
        size, parts = wells.shape[1], []
        unit = unit_rows(scores[wells.ravel()]).reshape(*wells.shape, -1)
        # Only a treatment with very many wells, as a positive control has, takes several rounds.
        for start in range(0, size, step):
            asked, rows = unit[:, start : start + step], wells[:, start : start + step].ravel()
            is_partner = ~np.eye(asked.shape[1], size, start, dtype=bool)
            within = (asked @ unit.transpose(0, 2, 1))[:, is_partner].reshape(len(rows), -1)
            asked = np.ascontiguousarray(asked.reshape(len(rows), -1))
            precision = _average_precision(within, partial(ahead_of, asked))
            parts.append(_queries(rows, treatments, precision, size - 1, len(controls)))
        return parts

    tasks = [partial(of_batch, wells) for _, wells in batches(replicated, step)]
    return _stacked([part for parts in on_all_cores(tasks) for part in parts])


def mechanism_precision(scores: Floats, mechanisms: Indices, compounds: Indices) -> pl.DataFrame:
    """Average precision of other compounds of a profile's mechanism among other mechanisms."""
    annotated = np.flatnonzero(mechanisms >= 0)
    unit, kinds, compounds = (
        unit_rows(scores[annotated]),
        mechanisms[annotated],
        compounds[annotated],
    )
    parts = []
    for rows in members(kinds):
        others = np.flatnonzero(kinds != kinds[rows[0]])
        own_rows = [rows[own] for own in members(compounds[rows])]
        if len(own_rows) == 1 or not len(others):
            continue
        for _, asked in batches(own_rows, _rows_at_once(len(unit))):
            similarities = (unit[asked.ravel()] @ unit.T).reshape(*asked.shape, -1)
            for own, similarity in zip(asked, similarities, strict=True):
                partners = rows[compounds[rows] != compounds[own[0]]]
                precision = _average_precision(
                    similarity[:, partners], partial(_ahead_of, similarity[:, others])
                )
                parts.append(
                    _queries(annotated[own], mechanisms, precision, len(partners), len(others))
                )
    return _stacked(parts)


def nearest_other_compound(
    scores: Floats, rows: Indices, compounds: Indices, is_eligible: Mask
) -> Indices:
    """For each of `rows`, the most similar eligible one of another compound; -1 if there is none.

    Every pair is compared, once, and a tile at a time. Of equals the first is taken.
    """
    ordered = np.argsort(~is_eligible[rows], kind="stable")
    own, starts = rows[ordered], range(0, len(rows), TILE)
    unit = np.empty((len(own), scores.shape[1]))
    for start in starts:
        unit[start : start + TILE] = unit_rows(scores[own[start : start + TILE]])
    nearest, best = np.full(len(own), -1), np.full(len(own), -np.inf)
    state = unit, compounds[own], is_eligible[own], rough_error(unit.shape[1]), best, nearest
    for first in starts:
        if not is_eligible[own[first]]:
            break
        tile = unit[first : first + TILE].astype(np.float32)
        for second in range(first, len(own), TILE):
            rough = tile @ unit[second : second + TILE].astype(np.float32).T
            offer_neighbours(rough, first, second, *state)
    return np.where(nearest < 0, -1, own[nearest])[np.argsort(ordered)]


def _rows_at_once(n_compared: int) -> int:
    return min(max(SIMILARITIES_AT_ONCE // max(n_compared, 1), 128), TILE)


def _average_precision(partners: Floats, ahead_of: Callable[[Floats], Indices]) -> Floats:
    partners = -np.sort(-partners, axis=1)
    found = np.arange(1, partners.shape[1] + 1)
    return (found / (found + ahead_of(partners))).mean(axis=1)


def _ahead_of(others: Floats, partners: Floats) -> Indices:
    """How many of a row's other similarities come before each of its partners."""
    ordered = np.sort(others, axis=1)
    behind = [row.searchsorted(p - EQUAL) for row, p in zip(ordered, partners, strict=True)]
    return others.shape[1] - np.array(behind)


def _queries(
    rows: Indices, groups: Indices, precision: Floats, n_partners: int, n_others: int
) -> Floats:
    sizes = np.tile([n_partners, n_partners + n_others], (len(rows), 1))
    return np.column_stack([rows, groups[rows], sizes, precision])


def _stacked(parts: list[Floats]) -> pl.DataFrame:
    queries = np.concatenate([np.empty((0, len(QUERIES) + 1)), *parts])
    columns = {name: queries[:, i].astype(np.int64) for i, name in enumerate(QUERIES)}
    return pl.DataFrame(columns | {"average_precision": queries[:, -1]})


def chance_precision(n_partners: int, n_ranked: int) -> float:
    harmonic = float((1 / np.arange(1, n_ranked + 1)).sum())
    return ((n_partners - 1) * (n_ranked - harmonic) / (n_ranked - 1) + harmonic) / n_ranked


def mean_average_precision(queries: pl.DataFrame, *, seed: int) -> pl.DataFrame:
    """Per group, with the share of random rankings that do at least as well, and its FDR.

    Queries of one size share one random ranking, as their own rankings are far from independent.
    """

    @lru_cache(maxsize=64)
    def null(n_partners: int, n_ranked: int, exact_up_to: int) -> tuple[Floats, bool]:
        ranks: Iterable[Indices] = drawn_subsets(n_ranked, n_partners, NULL_SIZE, seed)
        if is_exact := comb(n_ranked, n_partners) <= exact_up_to:
            ranks = [every_subset(n_ranked, n_partners)]
        weights = np.arange(1, n_partners + 1) / n_partners
        return np.concatenate([(1 / (part + 1)) @ weights for part in ranks]), is_exact

    groups, of_query = np.unique(queries["group"].to_numpy(), return_inverse=True)
    precision = queries["average_precision"].to_numpy()
    sizes = list(zip(queries["n_partners"].to_list(), queries["n_ranked"].to_list(), strict=True))
    expected = {size: chance_precision(*size) for size in set(sizes)}
    chance = np.array([expected[size] for size in sizes])
    n_queries = np.bincount(of_query)
    mean = np.bincount(of_query, precision) / n_queries

    designs: list[list[tuple[int, int]]] = [[] for _ in groups]
    for group, size in zip(of_query.tolist(), sizes, strict=True):
        designs[group].append(size)
    alike: dict[tuple[tuple[int, int], ...], list[int]] = {}
    for group, listed in enumerate(designs):
        alike.setdefault(tuple(sorted(listed)), []).append(group)
    p_value = np.empty(len(groups))
    for design, asked in alike.items():
        if len(set(design)) == 1:
            random, is_exact = null(*design[0], NULL_SIZE)
        else:
            counts = Counter(design)
            nulls = [null(*size, 0)[0] for size in counts]
            random, is_exact = np.average(nulls, axis=0, weights=list(counts.values())), False
        as_good = len(random) - np.searchsorted(np.sort(random), mean[asked] * (1 - TIED))
        p_value[asked] = as_good / len(random) if is_exact else (as_good + 1) / (len(random) + 1)
    return pl.DataFrame(
        {
            "group": groups,
            "n_profiles": n_queries,
            "map": mean,
            "map_normalised": np.bincount(of_query, (precision - chance) / (1 - chance))
            / n_queries,
            "map_p_value": p_value,
            "map_p_adjusted": adjust_p(p_value),
        }
    )
