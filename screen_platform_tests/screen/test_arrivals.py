"""A whole file is run at once, and the start of a copy is not."""

import sys
import time

import pytest

from screen_platform.common.stamps import CLOCK_TICK_S
from screen_platform.engine import listings
from screen_platform.screen.arrivals import has_arrived
from screen_platform.screen.provenance import Inputs, StillArrivingError, input_stamp, list_input
from screen_platform.settings.home import HomeSettings
from screen_platform_tests.simulated import plate_text

WHOLE = f"Barcode: P4\n{plate_text('P4')}"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only /proc shows open files")


def is_due(folder, wakes_in=0, **settings):
    settings = HomeSettings(**{"settle_seconds": 0} | settings)
    return has_arrived(list_input(folder.path)[0], settings, time.time() + wakes_in)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_whole_plate_is_due_at_once(folder, encoding, ending):
    (folder.path / "raw/P4.csv").write_text(WHOLE, encoding, newline=ending)
    assert is_due(folder)


@pytest.mark.parametrize(
    "start",
    [
        "",
        WHOLE[:-2],
        "".join(WHOLE.splitlines(True)[:50]),
        WHOLE[:400].ljust(len(WHOLE), "\0"),
        WHOLE.rjust(1024),
    ],
    ids=["empty", "mid-number", "at a line's end", "preallocated", "at a block's end"],
)
def test_the_start_of_a_plate_must_rest_for_longer(folder, start):
    folder.write("raw/P4.csv", start)
    assert not is_due(folder)
    assert is_due(folder, pause_seconds=0)


def test_a_table_that_cannot_show_its_end_must_rest_for_longer(folder):
    folder.write("doses.csv", "treatment,dose,viability\nA,1,50\n")
    folder.configure(responses="doses.csv")
    assert not is_due(folder)


def test_files_are_given_time_to_settle(folder):
    assert not is_due(folder, settle_seconds=600)
    assert is_due(folder, wakes_in=1, settle_seconds=0.2)


@on_linux
def test_a_file_that_is_open_for_writing_waits_until_it_is_closed(folder):
    path = folder.path / "raw/P4.csv"
    with path.open("w") as copy:
        copy.write(WHOLE)
        copy.flush()
        assert not is_due(folder, pause_seconds=0)
        during = Inputs.of(folder.path, {}, settle_s=0.01)
    assert during.arriving == {path}
    assert during.stamp != input_stamp(folder.path)
    with path.open():
        assert is_due(folder)


def test_a_file_taken_on_trust_that_changes_is_not_confirmed(folder):
    inputs = Inputs.of(folder.path, {}, settle_s=600, on_trust=True)
    inputs = Inputs(**vars(inputs) | {"settles_at": 0})
    inputs.confirm()
    folder.write("raw/P3.csv", WHOLE[:100])
    with pytest.raises(StillArrivingError):
        inputs.confirm()


def test_the_watcher_lists_a_folder_again_only_after_a_change(folder, monkeypatch):
    listed = []
    monkeypatch.setattr(listings, "CLOCK_TICK_S", -CLOCK_TICK_S)
    monkeypatch.setattr(listings, "list_input", lambda at: listed.append(at) or list_input(at))
    changes = [
        lambda: None,
        lambda: folder.add_plate("P4"),
        lambda: folder.write("raw/P4.csv", "edited in place"),
        lambda: (folder.path / "raw/monday").mkdir(),
        lambda: folder.write("raw/monday/P5.csv", WHOLE),
        lambda: folder.decide("P1,C04,,mask"),
        (folder.path / "raw/P1.csv").unlink,
    ]
    for n_changes, change in enumerate(changes, 1):
        time.sleep(0.02)
        change()
        for _ in range(2):
            assert listings.watched_stamp(folder.path) == input_stamp(folder.path)
        assert len(listed) == n_changes
