"""On an SMB share, a file that is open cannot be replaced."""

import errno
import os
import subprocess
import sys
import time

import pytest

from screen_platform.commands.compare import compare_screens
from screen_platform.commands.query import run_query
from screen_platform.commands.status import show_status
from screen_platform.common.files import FileInUseError, discard, replacing
from screen_platform.common.problems import InputError
from screen_platform.warehouse.waiting import retry_waiting
from screen_platform_tests.simulated import HITS


@pytest.fixture
def in_use(monkeypatch):
    """The paths in it cannot be renamed over, each with its error number."""
    refused, replace = {}, os.replace

    def as_on_a_share(source, target):
        if number := refused.get(target):
            raise OSError(number, os.strerror(number), str(source), None, str(target))
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_a_share)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    return refused


def write(path, text, may_wait=True):
    with replacing(path, may_wait=may_wait) as draft:
        draft.write_text(text)


@pytest.mark.parametrize("number", [errno.EACCES, errno.EBUSY])
def test_the_warehouse_waits_with_every_run_until_its_reader_has_gone(pilot, in_use, number):
    in_use[pilot.home.warehouse] = number
    for version in (4, 5):
        pilot.publish_version(version)
    (warning,) = retry_waiting(pilot.home)
    assert "warehouse.duckdb: another program has this file open" in str(warning)
    assert pilot.published_version() == 3
    in_use.clear()
    assert retry_waiting(pilot.home) == []
    assert pilot.published_version() == 5
    assert list(pilot.home.root.glob("*.duckdb")) == [pilot.home.warehouse]


def test_nothing_passes_a_waiting_warehouse_off_as_current(pilot, in_use, capsys):
    in_use[pilot.home.warehouse] = errno.EBUSY
    pilot.publish_version(4)
    with pytest.raises(InputError, match="earlier results"):
        compare_screens(pilot.home, [], None)
    run_query("select 1", pilot.home, "json")
    assert "warehouse.duckdb" in capsys.readouterr().err.replace("\n", "")
    show_status(pilot.home, None)
    assert "warehouse.duckdb" in capsys.readouterr().out.replace("\n", "")


def test_only_the_newest_version_of_a_workbook_is_put_in_place(pilot, in_use):
    write(path := pilot.home.deliverables("pilot")["workbook"], "first")
    in_use[path] = errno.EACCES
    write(path, "second")
    assert [warning.file for warning in retry_waiting(pilot.home)] == [str(path)]
    assert path.read_text() == "first"
    in_use.clear()
    write(path, "third")
    assert (retry_waiting(pilot.home), path.read_text()) == ([], "third")
    in_use[path] = errno.EACCES
    write(path, "fourth")
    in_use.clear()
    assert (retry_waiting(pilot.home), path.read_text()) == ([], "fourth")


def test_a_discarded_file_does_not_come_back(tmp_path, in_use):
    in_use[path := tmp_path / "report.html"] = errno.EBUSY
    write(path, "waits")
    discard(path)
    assert list(tmp_path.iterdir()) == []


def test_a_reader_that_soon_leaves_is_waited_for(tmp_path, in_use, monkeypatch):
    in_use[path := tmp_path / "state.json"] = errno.EBUSY
    monkeypatch.setattr(time, "sleep", lambda _: in_use.clear())
    write(path, "new", may_wait=False)
    assert path.read_text() == "new"


def test_a_file_that_cannot_wait_says_what_to_do_and_other_faults_are_not_mistaken(
    tmp_path, in_use
):
    in_use[path := tmp_path / "out.html"] = errno.EACCES
    with pytest.raises(FileInUseError, match=r"out\.html is open in another program\. Close it"):
        write(path, "new", may_wait=False)
    in_use[path] = errno.EIO
    with pytest.raises(OSError, match="Input/output"):
        write(path, "new")


SHARE = """
import errno, os, sys
from screen_platform.commands.cli import main
replace = os.replace
def as_on_a_share(source, target):
    if os.path.basename(target) in ("warehouse.duckdb", "pilot.xlsx"):
        raise OSError(errno.EBUSY, "Device or resource busy")
    replace(source, target)
os.replace = as_on_a_share
main()
"""


def test_run_says_what_waits_and_the_next_puts_it_in_place_without_computing(lab, folder):
    command = [sys.executable, "-c", SHARE, "run", folder.path, "--home", lab.home.root]
    blocked = subprocess.run(command, capture_output=True, text=True, check=False)
    said = " ".join(blocked.stdout.split())
    assert (blocked.returncode, said.count("another program has this file open")) == (1, 2)
    assert "pilot: published" not in said
    freed = lab.command("run", folder.path)
    assert (freed.returncode, lab.hits()) == (0, HITS)
    assert "up to date" in freed.stdout
    assert lab.home.deliverables("pilot")["workbook"].exists()
