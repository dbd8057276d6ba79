"""A large warehouse is not copied, and no file that anyone has open is written to."""

import shutil
import subprocess
import sys
from contextlib import suppress
from functools import partialmethod
from itertools import count
from pathlib import Path

import duckdb
import pytest

from screen_platform.warehouse import file_system, spare
from screen_platform.warehouse import publish as publishing
from screen_platform.warehouse.publish import prepare, publish
from screen_platform_tests.simulated import HITS, Lab
from screen_platform_tests.warehouse.stored import VERSION, StoredScreen


@pytest.fixture
def copies(monkeypatch, tmp_path):
    """Every warehouse counts as large. Lists the copies that are made of one."""
    if not file_system.knows_its_readers(tmp_path):
        pytest.skip("no spare is kept on this file system")
    made = []
    monkeypatch.setattr(spare, "LARGE_BYTES", 0)
    monkeypatch.setattr(publishing, "INSERTING_COST", 1)
    monkeypatch.setattr(publishing, "clone", lambda *paths: made.append(file_system.clone(*paths)))
    return made


def test_two_files_take_turns_and_neither_misses_a_change(pilot, copies):
    pilot.publish_version(1)
    other = pilot.copy_as("other")
    publish(pilot.home)
    for version in (2, 3):
        pilot.publish_version(version)
        assert (pilot.published_version(), pilot.lab.hits("other")) == (version, HITS)
    other.store.delete()
    for version in (4, 5):
        pilot.publish_version(version)
        assert (pilot.published_version(), pilot.lab.hits("other")) == (version, {})
    assert len(copies) == 1


def test_a_client_in_another_process_keeps_its_snapshot(pilot, copies):
    script = (
        "import duckdb, sys; client = duckdb.connect(sys.argv[1], read_only=True); "
        f"print(flush=True); input(); print(client.execute({VERSION!r}).fetchall())"
    )
    command, pipe = [sys.executable, "-c", script, pilot.home.warehouse], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as client:
        client.stdout.readline()
        for version in (4, 5, 6):
            pilot.publish_version(version)
        assert client.communicate("\n")[0] == "[(3,)]\n"
    assert (pilot.published_version(), len(copies)) == (6, 2)


def test_a_copy_that_is_under_way_stays_whole(pilot, copies):
    original = pilot.home.warehouse.read_bytes()
    with pilot.home.warehouse.open("rb", buffering=0) as file:
        copied = file.read(1000)
        for version in (4, 5):
            pilot.publish_version(version)
        assert copied + file.read() == original


def test_a_backup_by_hard_link_stays_as_it_was(pilot, copies, tmp_path):
    (backup := tmp_path / "backup").hardlink_to(pilot.home.warehouse)
    original = backup.read_bytes()
    for version in (4, 5):
        pilot.publish_version(version)
    assert backup.read_bytes() == original


def test_a_spare_that_a_client_wrote_to_is_not_used(pilot, copies):
    pilot.home.warehouse.chmod(0o644)
    with duckdb.connect(pilot.home.warehouse) as client:
        pilot.publish_version(4)
        client.execute("delete from plate_qc")
    pilot.publish_version(5)
    assert pilot.lab.sql("select count(*) from plate_qc") == [(3,)]


def test_the_spare_of_a_restored_home_is_not_used(pilot, copies, tmp_path):
    pilot.publish_version(4)
    restored = StoredScreen(Lab(shutil.copytree(pilot.home.root, tmp_path / "restored")), "pilot")
    restored.publish_version(5)
    assert (restored.published_version(), len(copies)) == (5, 2)


def test_a_damaged_screen_does_not_go_back_to_what_the_spare_has(pilot, copies):
    pilot.publish_version(4)
    next(pilot.store.path.glob("hits-*")).write_text("damaged")
    (pilot.home.models / "one.sql").write_text("select 1 as one")
    publish(pilot.home)
    assert (pilot.published_version(), pilot.lab.sql("from one")) == (4, [(1,)])


def test_a_copy_that_was_prepared_is_not_made_again(pilot, copies):
    prepare(pilot.home)
    assert (pilot.published_version(), len(copies)) == (3, 1)
    pilot.publish_version(4)
    assert (pilot.published_version(), len(copies)) == (4, 1)


@pytest.mark.parametrize("why", ["setting", "network file system", "NFS server"])
def test_no_spare_is_kept(pilot, copies, monkeypatch, why):
    if why == "setting":
        Lab(pilot.home.root, spare_warehouse=False)
    elif why == "NFS server":
        monkeypatch.setattr(file_system, "NFS_SERVER", pilot.home.root)
    else:
        monkeypatch.setattr(file_system, "LOCAL_FILE_SYSTEMS", set())
    pilot.publish_version(4)
    assert list(pilot.home.root.glob("*.duckdb")) == [pilot.home.warehouse]


class Killed(BaseException):
    pass


def publish_until_killed(home, n_steps, monkeypatch):
    """No file is renamed, linked or deleted after that many, not even to clean up."""
    steps = count()

    def step(path, act, *arguments, **options):
        if act.__name__ == "unlink" and not path.exists():
            return None
        if next(steps) >= n_steps:
            raise Killed
        return act(path, *arguments, **options)

    with monkeypatch.context() as patch, suppress(Killed):
        for name in ("rename", "replace", "hardlink_to", "unlink"):
            patch.setattr(Path, name, partialmethod(step, getattr(Path, name)))
        publish(home)
        return True
    return False


def test_a_kill_at_any_step_of_a_swap_loses_nothing(pilot, copies, monkeypatch):
    pilot.publish_version(0)
    pilot.publish_version(1)
    for n_steps in count():
        pilot.commit_version(version := n_steps + 2)
        is_finished = publish_until_killed(pilot.home, n_steps, monkeypatch)
        assert pilot.published_version() in (version - 1, version)
        publish(pilot.home)
        assert pilot.published_version() == version
        if is_finished:
            break
    assert n_steps > 4
