"""Nothing in one screen's files, or in the facility's models, spoils the warehouse for others."""

import re

import polars as pl

from screen_platform.tables import TABLES
from screen_platform.warehouse.annotations import MOST_COLUMNS
from screen_platform.warehouse.models import load_models
from screen_platform.warehouse.publish import publish
from screen_platform.warehouse.trial import run_models
from screen_platform_tests.simulated import HITS, Folder


def marts(lab, columns=None):
    """Each view's rows, in these columns or else its own."""
    columns = columns or {
        name: ", ".join(f'"{column}"' for column, *_ in lab.sql(f"describe {name}"))
        for name in load_models()
    }
    return columns, {
        name: lab.sql(f"select {c} from {name} order by all") for name, c in columns.items()
    }


def test_a_library_column_named_like_a_marts_own_is_renamed(lab, folder, tmp_path):
    folder.write("library.csv", "treatment,hit_rank,unnamed_in,select\ndrug E07,7,x,y\n")
    transaction = lab.analyse(folder)
    files = {name: transaction.store.path / file for name, file in transaction.state.files.items()}
    assert run_models(files, ["hit_rank"])["hit_list"].column.sort().to_list() == [1, 1, 2]
    lab.analyse(Folder(tmp_path / "other"))
    assert lab.hits("pilot") == lab.hits("other") == HITS
    assert lab.sql(
        'select hit_rank, hit_rank_annotation, unnamed_in_annotation, "select" from hit_list '
        "where screen = 'pilot' and treatment = 'drug E07'"
    ) == [(2, "7", "x", "y")]


def test_no_stored_column_changes_any_view(lab, folder, tmp_path):
    """Put straight into the store, so that nothing rests on how the readers spell names."""
    for screen in (folder, Folder(tmp_path / "other")):
        lab.analyse(screen)
    columns, before = marts(lab)
    sql = " ".join(model.sql({}) for model in load_models().values())
    words = sorted(set(re.findall(r"\w+", re.sub("--.*", "", sql))))
    odd = ["", "rowid", "Fold", "Vendor", "vendor", 'a"; drop table hits', "a\0b", "é" * 9999, "*"]
    store = lab.store(folder)
    state = store.state()
    tables = {name: store.table(state, name) for name in ("hits", "normalised_wells")}
    for start in range(0, len(words), MOST_COLUMNS - len(odd)):
        names = [*odd, *words[start:], *(f"c{n}" for n in range(2000))]
        for table, rows in tables.items():
            added = {
                name: [n if n % 2 else "x\0'"] * rows.height
                for n, name in enumerate(names)
                if name not in TABLES[table].columns
            }
            state.files[table] = store.write(table, rows.hstack(pl.DataFrame(added)))
        store.commit(state)
        publish(lab.home)
        assert marts(lab, columns)[1] == before
    assert len(lab.sql("describe hits")) == len(TABLES["hits"].columns) + MOST_COLUMNS


def test_columns_beyond_the_limit_are_named(lab, folder):
    names = [f"c{n}" for n in range(MOST_COLUMNS + 1)]
    folder.write("library.csv", f"treatment,{','.join(names)}\ndrug B03{',x' * len(names)}\n")
    lab.analyse(folder)
    assert lab.hits() == HITS
    assert f"it lacks {names[-1]}." in str(lab.sql("select message from problems"))


def test_a_model_of_the_facility_stores_nothing_that_is_new_since_duckdb_1_1(lab, folder):
    models = {
        "new_syntax": "select try(list_transform([1], lambda x: x + 1)) as two -- it's new",
        "new_type": "select [{'a': 1::variant}] as anything",
        "old_types": "select map {'a': [1.5]} as m, now() as t, null as n, 'a'::enum('a') as e",
    }
    for name, text in models.items():
        (lab.home.models / f"{name}.sql").write_text(text)
    lab.analyse(folder)
    assert lab.sql("from new_syntax") == [([2],)]
    assert (
        "query('" in lab.sql("select sql from duckdb_views() where view_name = 'new_syntax'")[0][0]
    )
    ((name, error),) = lab.sql("from model_status where error is not null")
    assert name == "new_type"
    assert "Cast it" in error
