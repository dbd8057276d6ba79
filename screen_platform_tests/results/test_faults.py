"""A home must survive what happens to disks, files and people."""

import errno
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

from screen_platform.home import Home
from screen_platform.problems import InputError
from screen_platform_tests.simulated import HITS, Folder, Lab

EVERYTHING = (
    "select (select count(*) from analysed_data), (select list(run_id) from runs), "
    "sum(fold) from hits"
)


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_client_neither_blocks_a_run_nor_sees_half_of_it(lab, folder, read_only):
    lab.analyse(folder)
    lab.home.warehouse.chmod(0o644)
    with duckdb.connect(lab.home.warehouse, read_only=read_only) as client:
        folder.add_plate("P4")
        assert lab.command("run", folder.path).returncode == 0
        assert client.execute("select count(*) from plate_qc").fetchall() == [(3,)]
    assert lab.sql("select count(*) from plate_qc") == [(4,)]


def test_runs_at_once_on_the_same_and_on_other_screens_all_land(lab, folder, tmp_path):
    screens = [folder, folder, Folder(tmp_path / "other")]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lab.analyse, screens))
    assert lab.hits("pilot") == lab.hits("other") == HITS
    assert lab.sql("select count(*) from raw_plates") == [(2 * 3 * 96,)]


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
    def fill_up(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    lab.analyse(folder)
    before = lab.sql(EVERYTHING)
    folder.add_plate("P4")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", fill_up)
        lab.analyse(folder)
    assert lab.sql(EVERYTHING) == before
    lab.analyse(folder)
    assert len(lab.statuses()) == 4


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
