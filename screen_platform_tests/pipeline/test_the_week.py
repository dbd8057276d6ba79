"""A facility's week against the real daemon and web server, with a SQL client open throughout."""

import shutil

import duckdb
import pytest

from screen_platform_tests.delivery.bench import library_text, run_assay
from screen_platform_tests.pipeline.served import served, wait_for, webhook
from screen_platform_tests.simulated import HITS, PLANTED, WELLS, Folder, Lab, map_text, plate_text


@pytest.fixture(scope="module")
def facility(tmp_path_factory):
    root = tmp_path_factory.mktemp("week")
    with webhook() as (hook, messages):
        lab = Lab(root / "home", watch_seconds=1, settle_seconds=0.2, pause_seconds=1, webhook=hook)
        lab.run(Folder(root / "earlier"))
        client = duckdb.connect(lab.home.warehouse, read_only=True)
        with client, served(lab.home) as address:
            yield lab, address, messages
            assert client.sql("select distinct screen from hits").fetchall() == [("earlier",)]


def statuses(lab, screen):
    return dict(lab.sql(f"select plate, status from plate_status where screen = '{screen}'"))


def is_current(lab, screen):
    return lab.sql(f"select is_current from screen_summary where screen = '{screen}'") == [(True,)]


def test_from_arriving_plates_to_a_follow_up_screen(facility, tmp_path):
    lab, _, messages = facility
    folder = Folder(tmp_path / "pilot", plates=["P1"])
    folder.write("plates.csv", "plate\nP1\nP2\nP3\nP4\n")
    folder.write("library.csv", library_text(WELLS))
    folder.write("plate_maps/map.csv", map_text(B03="drug B04", B04="drug B03"))
    folder.write("raw/P2.csv", plate_text("P2")[:400])
    (folder.path / "raw/P3.csv").write_bytes(bytes(range(256)) * 8)
    folder.path = folder.path.rename(lab.home.screens / "pilot")
    at_first = {"P1": "analysed", "P2": "rejected", "P3": "rejected", "P4": "expected"}
    wait_for(lambda: statuses(lab, "pilot") == at_first)
    wait_for(lambda: any(message["event"] == "plate_rejected" for message in messages))

    for plate in ("P2", "P3", "P4"):
        folder.add_plate(plate)
    wait_for(lambda: set(statuses(lab, "pilot").values()) == {"analysed"})
    assert "drug B04" in lab.hits("pilot")

    mask = ["--plate", "P1", "--wells", "E07", "--reason", "bubble", "--no-run"]
    assert lab.command("decide", "pilot", "mask", *mask).returncode == 0
    folder.write("plate_maps/map.csv", map_text())
    second = lab.home.screens / "strict"
    second.mkdir()
    (second / "screen.yaml").write_text("based_on: ../pilot\nhits: {fold_below: 0.25}\n")
    wait_for(lambda: lab.hits("pilot") == HITS and lab.hits("strict"))
    assert lab.hits("strict").keys() == {"drug B03", "drug G09"}
    assert lab.sql(
        "select n_replicates from hits where screen = 'pilot' and treatment = 'drug E07'"
    ) == [(3,)]
    assert lab.sql("select change, treatment from hit_changes order by all") == [
        ("gained", "drug B03"),
        ("lost", "drug B04"),
    ]
    assert lab.sql("select distinct n_hit from shared_hits") == [(2,)]
    assert "0 gained, 1 lost, 2 kept" in lab.command("diff", "pilot", "strict").stdout
    assert "bubble" in lab.command("explain", "pilot", "drug E07").stdout

    wait_for(lambda: is_current(lab, "pilot"))
    assert lab.command("release", "pilot", "--out", tmp_path / "release").returncode == 0
    assert lab.command("release", tmp_path / "release", "--verify").returncode == 0

    follow_up = tmp_path / "confirm"
    assert lab.command("pick", "pilot", "--volume-nl", 50, "--out", follow_up).returncode == 0
    run_assay(follow_up, lambda well, _: PLANTED[well])
    shutil.move(follow_up, lab.home.screens)
    wait_for(lambda: lab.hits("confirm") == HITS)
