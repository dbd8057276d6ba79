"""What is recomputed, what is withdrawn, and what the warehouse then says."""

import json
import shutil
import threading
import time
from hashlib import sha256

import pytest
from python_calamine import CalamineWorkbook

from screen_platform import analyse
from screen_platform.common.problems import InputError
from screen_platform.engine import RESULTS
from screen_platform.tables import TABLES
from screen_platform.warehouse.freshness import is_up_to_date
from screen_platform.warehouse.ledger import read_ledger
from screen_platform_tests.simulated import HITS, Folder, Lab, map_text, plate_text


def computed(transaction, asset):
    return {
        key
        for key, outcome in transaction.outcomes.get(asset, {}).items()
        if outcome.action == "computed"
    }


def mentions(lab, plate):
    tables = [name for name, schema in TABLES.items() if "plate" in schema.columns]
    query = " union all ".join(
        f"select '{name}' from {name} where plate = '{plate}'" for name in tables
    )
    return {name for (name,) in lab.sql(query)}


def is_current(lab):
    return lab.sql("select is_current from screen_summary") == [(True,)]


def test_tables_too_long_to_hold_give_the_same_results_and_files(tmp_path, folder, monkeypatch):
    def outcome(lab):
        lab.run(folder)
        folder.add_plate("P4")
        transaction = lab.run(folder)
        (folder.path / "raw/P4.csv").unlink()
        book = CalamineWorkbook.from_path(lab.home.deliverables(folder.name)["workbook"])
        sheets = [
            book.get_sheet_by_name(n, load_merged_cells=False).to_python()
            for n in ("Analysed data", "Outlier wells")
        ]
        tables = [lab.sql(f"from {name} order by all") for name in (*RESULTS, "analysed_data")]
        return transaction.released, sheets, tables

    _, *held = outcome(Lab(tmp_path / "held"))
    monkeypatch.setattr("screen_platform.engine.transaction.MOST_ROWS_HELD", 100)
    monkeypatch.setattr("screen_platform.engine.refresh.LONG_ROWS", 100)
    released, *read_again = outcome(Lab(tmp_path / "released"))
    assert {"raw_plates", "well_scores", "well_outliers"} <= released
    assert read_again == held


def test_the_warehouse_holds_what_the_api_gives_with_comments_and_a_record(lab, folder):
    lab.run(folder)
    assert lab.sql("from hits") == analyse(folder.path)["hits"].rows()
    assert lab.hits() == HITS
    assert lab.sql("select count(*) from analysed_data") == [(3 * 96,)]
    assert lab.sql("select plates_passed, hits_down, hits_up from screen_summary") == [(3, 2, 1)]
    uncommented = (
        "from duckdb_columns() where database_name = 'w' and not internal and comment is null"
    )
    assert lab.sql(f"select table_name, column_name {uncommented}") == []
    checksum = sha256((folder.path / "raw/P1.csv").read_bytes()).hexdigest()
    assert lab.sql("select sha256 from run_inputs where file = 'raw/P1.csv'") == [(checksum,)]
    ((seed, settings, versions),) = lab.sql("select seed, settings, library_versions from runs")
    assert (seed, json.loads(settings)["hits"]["z"]) == (20250117, 2)
    assert "polars" in json.loads(versions)


def test_genes_count_their_reagents_and_annotation_reaches_the_marts(lab, folder):
    folder.write("library.csv", "treatment,gene,Vendor\ndrug B03,X,a\ndrug E07,X,b\ndrug C04,X,c\n")
    lab.analyse(folder)
    assert lab.sql("select gene, reagents_tested, reagents_hit from hits_per_gene") == [("X", 3, 2)]
    assert lab.sql("select vendor from hit_list where gene = 'X' order by hit_rank") == [
        ("a",),
        ("b",),
    ]


def test_only_what_changed_is_recomputed(lab, folder):
    lab.run(folder)
    assert is_up_to_date(lab.store(folder), read_ledger(lab.home))
    assert not lab.run(folder).has_acted

    folder.add_plate("P2", file="P2", folds={"A01": 0.9})
    assert not is_up_to_date(lab.store(folder), read_ledger(lab.home))
    transaction = lab.run(folder)
    assert [
        computed(transaction, name) for name in ("raw_plates", "normalised_wells", "plate_qc")
    ] == [{"P2"}] * 3

    folder.configure(hits={"z": 3})
    transaction = lab.run(folder)
    redone = {name for name in transaction.outcomes if computed(transaction, name)}
    assert {name for name in redone if transaction.outcomes[name][""].rows} == {
        "hits",
        "hit_limits",
        "report",
        "workbook",
    }


def test_a_plate_whose_file_is_deleted_leaves_no_row(lab, folder):
    lab.run(folder)
    (folder.path / "raw/P3.csv").unlink()
    lab.run(folder)
    assert mentions(lab, "P3") == set()
    assert lab.sql("select distinct n_replicates from hits") == [(2,)]


@pytest.mark.parametrize(
    "text",
    [
        "\0\0",
        plate_text("P3") + "Z99,5\n",
        plate_text("P3").replace("\nB03,", "\nB03,1e308\nB03x,"),
        plate_text("P3")[:400],
    ],
    ids=["not text", "no such well", "garbled", "cut short"],
)
def test_a_plate_that_turns_bad_loses_its_results_and_the_others_keep_theirs(lab, folder, text):
    lab.run(folder)
    folder.write("raw/P3.csv", text)
    lab.run(folder)
    assert lab.statuses() == {"P1": "analysed", "P2": "analysed", "P3": "rejected"}
    assert mentions(lab, "P3") == {"plate_status", "problems"}
    assert lab.hits() == HITS


def test_rows_that_break_a_schema_keep_out_their_plate_alone(lab, folder):
    wells = [line.split(",")[0] for line in plate_text("P3").split()[1:]]
    folder.write(
        "raw/P3.csv",
        "well,signal\n" + "".join(f"{w},{'1e308' if w == 'B03' else '1e-300'}\n" for w in wells),
    )
    lab.run(folder)
    assert lab.statuses() == {"P1": "analysed", "P2": "analysed", "P3": "rejected"}
    assert "schema of normalised_wells" in lab.sql("select message from problems")[0][0]
    assert lab.sql("select distinct n_replicates from hits") == [(2,)]


def test_one_asset_of_one_plate_is_published_and_the_rest_is_said_to_be_behind(lab, folder):
    lab.run(folder)
    folder.add_plate("P4")
    folder.add_plate("P5")
    lab.run(folder, ["normalised_wells"], plates=["P4"])
    assert lab.sql("select max(plate) from normalised_wells") == [("P4",)]
    behind = set(lab.sql("select asset, plate from result_status where not is_current"))
    assert {
        ("normalised_wells", "P5"),
        ("hits", None),
        ("hit_list", None),
        ("report", None),
    } <= behind
    assert not {("normalised_wells", "P4"), ("normalised_wells", "P1")} & behind


def test_a_corrected_map_records_the_hits_gained_and_lost(lab, folder, tmp_path):
    other = Folder(tmp_path / "other")
    for screen in (folder, other):
        lab.run(screen)
    folder.write("plate_maps/map.csv", map_text(B03="drug B04", B04="drug B03"))
    lab.run(folder)
    assert lab.sql("select screen, treatment, change, status_before, cause from hit_changes") == [
        ("pilot", "drug B04", "gained", "inactive", "plate_maps/map.csv"),
        ("pilot", "drug B03", "lost", "hit", "plate_maps/map.csv"),
    ]
    assert is_up_to_date(lab.store(other), read_ledger(lab.home))


def test_plates_wait_for_a_late_map(lab, folder):
    (folder.path / "plate_maps/map.csv").unlink()
    folder.write("plates.csv", "plate\nP1\nP2\nP3\nP4\n")
    lab.run(folder)
    assert lab.statuses() == dict.fromkeys(["P1", "P2", "P3"], "waiting") | {"P4": "expected"}
    assert lab.sql("from hits") == []
    folder.write("plate_maps/map.csv", map_text())
    lab.run(folder)
    assert lab.hits() == HITS


def test_a_file_that_is_still_growing_does_not_count(tmp_path, folder):
    lab, lines = Lab(tmp_path / "home", settle_seconds=0.5), plate_text("P4").splitlines(True)
    is_done = threading.Event()

    def copy_slowly():
        for n in range(1, len(lines)):
            folder.write("raw/P4.csv", "".join(lines[:n]))
            if is_done.wait(0.2):
                return

    copier = threading.Thread(target=copy_slowly)
    copier.start()
    time.sleep(0.05)
    lab.analyse(folder)
    is_done.set()
    copier.join()
    assert lab.statuses() == dict.fromkeys(["P1", "P2", "P3"], "analysed") | {"P4": "waiting"}


def test_a_second_analysis_follows_the_first_ones_files_and_leaves_it_alone(lab, folder, tmp_path):
    folder.configure(hits={"fold_below": 0.25})
    folder.decide("P1,C04,,mask")
    lab.analyse(folder)
    second = Folder(tmp_path / "again", plates=[])
    shutil.rmtree(second.path / "plate_maps")
    second.write("screen.yaml", "based_on: ../pilot\nhits: {fold_above: 3}\n")
    second.decide("P3,,,exclude")
    lab.analyse(second)
    assert lab.hits("again") == {"drug B03": "down"}
    assert lab.hits("pilot") == {"drug B03": "down", "drug G09": "up"}
    replicates = (
        "select screen, n_replicates from hits where treatment = 'drug C04' order by screen"
    )
    assert lab.sql(replicates) == [("again", 1), ("pilot", 2)]
    assert dict(lab.sql("select screen, based_on from screen_record")) == {
        "pilot": None,
        "again": "pilot",
    }
    folder.add_plate("P4")
    lab.analyse(second)
    assert lab.sql(replicates) == [("again", 2), ("pilot", 2)]


def test_screens_based_on_each_other_are_refused(folder):
    folder.configure(based_on=".")
    with pytest.raises(InputError, match="circle"):
        analyse(folder.path)


@pytest.mark.parametrize("outage", ["gone", "not mounted", "broken settings"])
def test_an_unreachable_screen_keeps_its_rows_but_none_looks_current(lab, folder, tmp_path, outage):
    share = shutil.move(folder.path / "raw", tmp_path / "share")
    folder.configure(raw=str(share))
    lab.run(folder)
    if outage == "broken settings":
        folder.write("screen.yaml", "raw: [")
    else:
        shutil.move(share, tmp_path / "away")
        if outage == "not mounted":
            (tmp_path / "share").mkdir()
    with pytest.raises(InputError):
        lab.run(folder)
    assert lab.hits() == HITS
    assert lab.sql("from result_status where is_current") == []
    assert "out of date" in lab.home.deliverables("pilot")["report"].read_text().lower()[:200_000]


@pytest.mark.parametrize("is_moved_first", [False, True])
def test_an_archived_screen_keeps_its_results_without_its_files(lab, folder, is_moved_first):
    lab.run(folder)
    shutil.rmtree(folder.path / "raw")
    if is_moved_first:
        with pytest.raises(InputError):
            lab.run(folder)
    folder.configure(archived=True)
    lab.run(folder)
    shutil.rmtree(folder.path)
    for path in (lab.home.warehouse, *lab.home.deliverables("pilot").values()):
        path.unlink()
    lab.run(folder)
    assert lab.hits() == HITS
    assert is_current(lab)
    assert set(lab.statuses().values()) == {"analysed"}
    assert is_up_to_date(lab.store(folder), read_ledger(lab.home))


def test_archiving_takes_in_the_last_plates_and_can_be_undone(lab, folder):
    lab.run(folder)
    folder.add_plate("P4")
    folder.configure(archived=True)
    lab.run(folder)
    folder.add_plate("P5")
    lab.run(folder)
    assert len(lab.statuses()) == 4
    folder.configure()
    lab.run(folder)
    assert len(lab.statuses()) == 5


def test_the_same_input_gives_the_same_numbers_in_another_home(lab, folder, tmp_path):
    other = Lab(tmp_path / "other")
    lab.run(folder)
    (folder.path / "raw/P1.csv").rename(tmp_path / "late.csv")
    other.run(folder)
    (tmp_path / "late.csv").rename(folder.path / "raw/P1.csv")
    other.run(folder)
    for table in ("analysed_data", "hits", "plate_qc", "well_outliers", "screen_qc"):
        assert lab.sql(f"from {table} order by all") == other.sql(f"from {table} order by all")


def test_a_name_belongs_to_one_folder(lab, folder, tmp_path):
    lab.analyse(folder)
    with pytest.raises(InputError, match="already has a screen called pilot"):
        lab.analyse(Folder(tmp_path / "elsewhere/pilot"))


def test_a_broken_model_of_the_facility_fails_alone(lab, folder):
    models = {
        "killers": (
            "-- Down hits.\nselect treatment from {{ ref('hit_list') }} where direction = 'down';"
        ),
        "n_killers": "select count(*) as n from {{ ref('killers') }}",
        "misspelt": "select treatmnt from {{ ref('hits') }}",
        "on_misspelt": "from {{ ref('misspelt') }}",
        "unclosed": "from {{ ref('hits')",
        "dropper": "select 1; drop table hits",
        "hits": "select 1",
    }
    for name, text in models.items():
        (lab.home.models / f"{name}.sql").write_text(text)
    lab.analyse(folder)
    assert lab.sql("from n_killers") == [(2,)]
    assert {name for name, error in lab.sql("from model_status") if not error} == {
        "killers",
        "n_killers",
    }
    (lab.home.models / "n_killers.sql").unlink()
    lab.analyse(folder)
    assert lab.sql("from duckdb_views() where view_name = 'n_killers'") == []
    assert lab.hits() == HITS
