"""Grouping by hashes, against Polars' own joins and windows."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screen_platform.analysis import groups


def keys(rng, n):
    plates = pl.Series([None, *"abcdef"])[rng.integers(7, size=n)]
    return pl.DataFrame({"plate": plates, "row": rng.integers(9, size=n)}).with_columns(
        split=pl.lit(None, pl.String)
    )


@pytest.mark.parametrize("few_rows", [0, 1000])
@pytest.mark.parametrize(("n_rows", "n_others"), [(200, 40), (0, 5), (5, 0)])
def test_the_first_matching_row_is_that_of_a_join(monkeypatch, few_rows, n_rows, n_others):
    monkeypatch.setattr(groups, "FEW_ROWS", few_rows)
    rng = np.random.default_rng(0)
    rows, other = keys(rng, n_rows), keys(rng, n_others)
    firsts = other.with_row_index().unique(other.columns, keep="first")
    joined = rows.join(firsts, rows.columns, "left", nulls_equal=True, maintain_order="left")
    assert groups.matching_rows(rows, other, rows.columns).to_list() == joined["index"].to_list()


@pytest.mark.parametrize("n", [0, 200])
def test_places_in_groups_are_those_of_a_window(n):
    rows = keys(np.random.default_rng(1), n)
    places = groups.places_in_groups(groups.group_ids(rows, rows.columns).to_numpy())
    expected = rows.select(pl.int_range(pl.len()).over(rows.columns)).to_series()
    assert places.tolist() == expected.to_list()


@given(st.lists(st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1), max_size=200))
def test_each_value_finds_its_first_equal(values):
    found = groups.first_equal(np.array(values, np.int64))
    assert found.tolist() == list(map(values.index, values))


def test_values_that_share_a_slot_of_the_hash_table_stay_apart():
    values, firsts = np.random.default_rng(0).integers(2**62, size=20_000).tolist() * 2, {}
    expected = [firsts.setdefault(value, at) for at, value in enumerate(values)]
    assert groups.first_equal(np.array(values)).tolist() == expected


@pytest.mark.parametrize("n", [0, 200])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_groups_are_those_of_polars_whether_or_not_they_lie_together(n, is_sorted):
    rows = keys(np.random.default_rng(2), n).with_row_index()
    rows = rows.sort("plate") if is_sorted else rows
    expected = rows.group_by("plate", "split", maintain_order=True).agg("index")
    assert groups.by_group(rows, ["plate", "split"], pl.col("index")).rows() == expected.rows()
