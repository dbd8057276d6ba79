"""What earlier versions stored opens whole."""

import tarfile

import pytest

from screen_platform.home import FORMAT_VERSION
from screen_platform_tests.simulated import HITS, Lab
from screen_platform_tests.stored_home import HOMES


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_home_keeps_its_history_and_its_archived_screen(version, tmp_path):
    with tarfile.open(HOMES / f"format_{version}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    lab = Lab(tmp_path)
    assert lab.command("run", lab.home.screens / "live", lab.home.screens / "old").returncode == 0
    assert lab.hits("live") == lab.hits("old") == HITS
    assert lab.sql("select gene, vendor from hit_list where gene is not null") == [("PLK1", "Acme")]
    assert lab.sql("select count(*) from analysed_data") == [(2 * 3 * 96,)]
    assert lab.sql("select change, treatment from hit_changes order by all") == [
        ("gained", "drug B03"),
        ("lost", "mistaken"),
    ]
    assert lab.sql("select well from normalised_wells where is_masked") == [("E07",)]
    assert lab.home.deliverables("old")["report"].exists()
    assert lab.command("release", "old").returncode == 0
