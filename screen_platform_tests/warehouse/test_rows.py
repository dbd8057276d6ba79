"""However the warehouse came to be, it has the store's rows, in their order."""

import shutil

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from screen_platform.warehouse import publish as publishing
from screen_platform.warehouse import rows
from screen_platform.warehouse.annotations import as_published
from screen_platform.warehouse.publish import prepare, publish
from screen_platform.warehouse.sql import connect
from screen_platform.warehouse.trial import view_rows

EDITED = ("normalised_wells", "well_scores", "hits")
CATALOGUE = (
    "select table_name, column_index, column_name, data_type, comment from duckdb_columns() "
    "where database_name = 'w' and not internal and table_name != '_readings' order by all"
)


def assert_is_published(screen):
    """analysed_data is held against its SQL model, run on the store's tables."""
    with connect(str(screen.home.warehouse), read_only=True) as database:

        def published(name, like):
            found = pl.DataFrame(
                database.sql(f"from {name} where screen = '{screen.store.screen}'")
            )
            assert not any(column.count() for column in found.drop(like.columns))
            return found[like.columns]

        for name in EDITED:
            stored = as_published(name, screen.table(name))
            assert_frame_equal(published(name, stored), stored, check_exact=True)
        joined = view_rows("analysed_data", screen.table)
        assert_frame_equal(
            published("analysed_data", joined), joined, check_row_order=False, check_exact=True
        )


def edited(table, rng):
    """Some cells changed, emptied or filled; and rows reversed, lost or added."""
    is_chosen = pl.Series(rng.random(table.height) < rng.choice([0.01, 0.5, 1]))
    numbers = table.select(pl.selectors.float().exclude("time_h")).columns
    for name in rng.choice(numbers, 2):
        new = [pl.col(name) * 2, None, rng.normal()][rng.integers(3)]
        table = table.with_columns(pl.when(is_chosen).then(new).otherwise(name).alias(name))
    if "note" in table.columns:
        table = table.with_columns(note=pl.when(is_chosen).then(pl.lit("long " * rng.integers(9))))
    further = table.tail(5).with_columns(readout=pl.lit(f"readout {rng.random()}"))
    return [table, table, table.reverse(), table[7:], pl.concat([table, further])][rng.integers(5)]


def test_any_edits_leave_the_rows_of_the_store_and_spare_other_screens(pilot, monkeypatch):
    monkeypatch.setattr(rows, "FEWEST_ROWS_PATCHED", 1)
    monkeypatch.setattr(rows, "CELLS_COMPARED_AT_ONCE", 5000)
    other, rng = pilot.copy_as("other"), np.random.default_rng(1)
    for _ in range(6):
        screen = [pilot, other][rng.integers(2)]
        screen.commit(**{name: edited(screen.table(name), rng) for name in rng.choice(EDITED, 2)})
        publish(pilot.home)
        assert_is_published(screen)
    assert_is_published(pilot)
    assert_is_published(other)


def test_a_changed_cell_is_updated_where_it_is(pilot, monkeypatch):
    monkeypatch.setattr(rows, "FEWEST_ROWS_PATCHED", 1)
    pilot.copy_as("other")
    publish(pilot.home)
    pilot.publish_version(9)
    assert pilot.lab.sql("select screen, n_replicates from hits limit 1") == [("pilot", 9)]


def test_profiles_keep_their_order_when_one_changes(pilot, monkeypatch):
    monkeypatch.setattr(rows, "FEWEST_ROWS_PATCHED", 1)
    profiles = pilot.table("well_profiles").clear(2).with_columns(screen=pl.lit("pilot"))
    for first in (1.0, 3.0):
        pilot.commit(well_profiles=profiles.with_columns(value=pl.Series([[first], [2.0]])))
        publish(pilot.home)
    assert pilot.lab.sql("select value from well_profiles") == [([3.0],), ([2.0],)]


def test_a_changed_verdict_reaches_analysed_data(pilot):
    pilot.commit(plate_qc=pilot.table("plate_qc").with_columns(verdict=pl.lit("fail")))
    publish(pilot.home)
    assert pilot.lab.sql("select distinct qc_verdict from analysed_data") == [("fail",)]


def test_wells_without_scores_or_verdicts_are_all_there(pilot):
    state = pilot.store.state()
    del state.files["well_scores"], state.files["plate_qc"]
    pilot.store.commit(state)
    publish(pilot.home)
    counts = "select count(fold), count(z_samples), count(qc_verdict) from analysed_data"
    assert pilot.lab.sql(counts) == [(3 * 96, 0, 0)]


def test_annotations_that_come_and_go_leave_what_a_fresh_home_has(pilot, monkeypatch):
    monkeypatch.setattr(rows, "FEWEST_ROWS_PATCHED", 1)
    plain = {name: pilot.table(name) for name in ("normalised_wells", "hits")}

    def annotate(screen, **values):
        columns = {name: pl.lit(value) for name, value in values.items()}
        columns["screen"] = pl.lit(screen.store.screen)
        screen.commit(**{name: table.with_columns(**columns) for name, table in plain.items()})
        publish(pilot.home)

    other = pilot.copy_as("other")
    annotate(other, m="theirs", z="last")
    annotate(pilot, b="goes", m="mine", z="goes", old="a", new="b", cells="c", hits="d")
    annotate(pilot, Aa=1.5, aA="x", m="mine", old="e", new="f", cells="g", hits="h", joined="i")
    assert_is_published(pilot)
    assert_is_published(other)
    catalogue = pilot.lab.sql(CATALOGUE)
    pilot.home.warehouse.unlink()
    publish(pilot.home)
    assert pilot.lab.sql(CATALOGUE) == catalogue


def test_a_new_home_is_prepared_unseen_and_then_filled(pilot, tmp_path):
    away = shutil.move(pilot.store.path, tmp_path / "away")
    pilot.home.warehouse.unlink()
    prepare(pilot.home)
    assert not pilot.home.warehouse.exists()
    shutil.move(away, pilot.store.path)
    publish(pilot.home)
    assert_is_published(pilot)
    assert list(pilot.home.root.glob("*.duckdb*")) == [pilot.home.warehouse]


def test_what_does_not_fit_the_memory_limit_is_published_without_it(pilot, monkeypatch):
    monkeypatch.setattr(publishing, "MEMORY_LIMIT", "1MB")
    pilot.publish_version(4)
    assert pilot.published_version() == 4
    assert list(pilot.home.root.glob("*.duckdb*")) == [pilot.home.warehouse]


@pytest.mark.parametrize("is_committed", [True, False])
def test_rows_that_were_prepared_are_published_only_once_committed(pilot, is_committed):
    publish(pilot.home)
    hits = pilot.table("hits").with_columns(
        n_replicates=pl.col("n_replicates") + 1, own=pl.lit("x")
    )
    files = pilot.store.state().files | {"hits": pilot.store.write("hits", hits)}
    prepare(pilot.home, {"pilot": files})
    assert pilot.published_version() == 3
    if is_committed:
        pilot.commit(hits=hits)
    pilot.copy_as("other")
    publish(pilot.home)
    assert pilot.published_version() == 3 + is_committed
    assert_is_published(pilot)
