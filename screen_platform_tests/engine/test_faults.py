"""A home must survive what happens to disks, files and people."""

import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest
from dagster import DagsterInstance
from sqlalchemy.exc import OperationalError

from screen_platform.common.problems import InputError
from screen_platform.pipeline.launch import run_screen
from screen_platform.warehouse.home import Home
from screen_platform_tests.benchmarks import kills
from screen_platform_tests.simulated import HITS, Folder, Lab

EVERYTHING = (
    "select (select count(*) from analysed_data), (select list(run_id) from runs), "
    "sum(fold) from hits"
)
PLATES_SEEN = """
    select screen, wells // 96, verdicts, n
    from (select screen, count(*) as wells from analysed_data group by screen)
    full join (select screen, count(*) as verdicts from plate_qc group by screen) using (screen)
    full join (select screen, max(n_replicates) as n from hits group by screen) using (screen)
"""


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_client_neither_blocks_a_run_nor_sees_half_of_it(lab, folder, read_only):
    lab.analyse(folder)
    lab.home.warehouse.chmod(0o644)
    with duckdb.connect(lab.home.warehouse, read_only=read_only) as client:
        folder.add_plate("P4")
        assert lab.command("run", folder.path).returncode == 0
        assert client.execute("select count(*) from plate_qc").fetchall() == [(3,)]
    assert lab.sql("select count(*) from plate_qc") == [(4,)]


def test_runs_at_once_under_four_readers_all_land_and_tear_no_read(lab, folder, tmp_path):
    screens = [folder, folder, Folder(tmp_path / "other")]
    lab.analyse(folder)
    folder.add_plate("P4")
    with ThreadPoolExecutor(7) as threads:
        runs = [threads.submit(lab.command, "run", screen.path) for screen in screens]

        def read_throughout():
            seen = set()
            while not all(run.done() for run in runs):
                seen.update(lab.sql(PLATES_SEEN))
                time.sleep(0.05)
            return seen

        readers = [threads.submit(read_throughout) for _ in range(4)]
    assert [run.result().returncode for run in runs] == [0, 0, 0]
    whole = {("pilot", 3, 3, 3), ("pilot", 4, 4, 4), ("other", 3, 3, 3)}
    for reader in readers:
        assert ("pilot", 3, 3, 3) in reader.result() <= whole
    assert set(lab.sql(PLATES_SEEN)) == {("pilot", 4, 4, 4), ("other", 3, 3, 3)}


def test_killed_runs_leave_each_screen_whole(tmp_path):
    assert kills.survive(tmp_path, n_kills=4).total() == 4


def test_a_deleted_warehouse_is_rebuilt_with_every_screen(lab, folder, tmp_path):
    lab.analyse(folder)
    lab.analyse(Folder(tmp_path / "other"))
    before = lab.sql("from hits order by all")
    lab.home.warehouse.unlink()
    lab.analyse(folder)
    assert lab.sql("from hits order by all") == before


@pytest.mark.parametrize("file", ["hits-*", "normalised_wells-*", "runs-*"])
@pytest.mark.parametrize("damage", ["flipped", "deleted"])
def test_a_damaged_table_is_repaired_from_the_warehouse(lab, folder, file, damage):
    lab.analyse(folder)
    before, store = lab.sql(EVERYTHING), lab.store(folder)
    (path,) = store.path.glob(file)
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.unlink() if damage == "deleted" else path.write_bytes(content)
    assert not lab.analyse(folder).has_acted
    assert all(map(store.is_whole, store.state().files.values()))
    assert lab.sql(EVERYTHING) == before


def test_without_a_second_copy_results_are_computed_again(lab, folder):
    lab.analyse(folder)
    lab.home.warehouse.unlink()
    next(lab.store(folder).path.glob("hits-*")).write_text("")
    lab.analyse(folder)
    assert lab.hits() == HITS


def test_a_damaged_state_file_loses_no_history(lab, folder):
    first = lab.analyse(folder).run_id
    (lab.store(folder).path / "state.json").write_text("{")
    lab.analyse(folder)
    assert lab.hits() == HITS
    assert (first,) in lab.sql("select run_id from runs")


def test_a_full_disk_leaves_all_as_it_was_and_the_next_run_finishes(lab, folder, monkeypatch):
    def fill_up(path, mode="r", *rest, opening=Path.open, **options):
        is_table = path.suffix == ".parquet" and "w" in mode
        return opening(Path("/dev/full") if is_table else path, mode, *rest, **options)

    lab.analyse(folder)
    before = lab.sql(EVERYTHING)
    folder.add_plate("P4")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "open", fill_up)
        lab.analyse(folder)
    assert lab.sql(EVERYTHING) == before
    lab.analyse(folder)
    assert len(lab.statuses()) == 4


def test_a_full_disk_under_dagsters_records_gets_a_message(lab, monkeypatch):
    def fill_up(*_):
        raise OperationalError("insert", {}, sqlite3.OperationalError("database or disk is full"))

    for name in ("DAGSTER_HOME", "SCREEN_PLATFORM_HOME"):
        monkeypatch.setenv(name, "")
    monkeypatch.setattr(DagsterInstance, "add_dynamic_partitions", fill_up)
    with pytest.raises(InputError, match=r"disk is full\. Check the free space"):
        run_screen(lab.home, "pilot", print)


def test_a_moved_home_recomputes_nothing(lab, tmp_path):
    folder = Folder(lab.home.screens / "pilot")
    lab.analyse(folder)
    moved = Lab(Path(shutil.move(lab.home.root, tmp_path / "moved [1]")))
    folder.path = moved.home.screens / "pilot"
    assert not moved.analyse(folder).has_acted
    assert moved.hits() == HITS


def test_a_home_of_a_newer_version_is_refused_untouched(lab):
    (lab.home.root / "format_version").write_text("99\n")
    with pytest.raises(InputError, match="Upgrade screen-platform"):
        Home.at(lab.home.root)
