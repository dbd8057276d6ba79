"""A preview is what the run then publishes, at a part of its cost."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from polars.testing import assert_frame_equal

from screen_platform import analyse
from screen_platform.engine.calls import Calls
from screen_platform.review.addresses import Addresses
from screen_platform.review.deciding.effects import effects
from screen_platform.review.site import MOST_WARM_SCREENS, Site
from screen_platform.screen.decisions.log import record_decision
from screen_platform.screen.decisions.rows import Decision
from screen_platform_tests.review.reviewing import review_server, troubled
from screen_platform_tests.simulated import HITS, PLANTED, WELLS, Folder

MASK = Decision(plate="P3", action="mask", well="A01 B01")


def warm(lab, folder):
    lab.analyse(folder)
    return Site(lab.home, Addresses()).warm(folder.name)


def previewed(screen, *decisions):
    present, after = screen.preview(decisions)
    return effects(present.trial, after, {decision.plate for decision in decisions})


def test_each_preview_is_what_a_fresh_analysis_then_gives(lab, tmp_path):
    folder = troubled(tmp_path / "pilot")
    screen, signature = warm(lab, folder), {"by": "qc", "reason": "why"}
    exclusion = Decision(plate="P5", action="exclude", **signature)
    for decision in (
        Decision(plate="P3", action="accept", **signature),
        Decision(plate="P3", action="mask", well="A01 B01", **signature),
        Decision(plate="P4", action="rotate", **signature),
        Decision(plate="P2", action="choose_read", read="raw/P2_again.csv", **signature),
        exclusion,
        Decision(plate="P5", action="revoke", value=exclusion.id, **signature),
        Decision(plate="P6", action="replace", value="P1", **signature),
    ):
        _, after = screen.preview([decision])
        record_decision(folder.path, decision, screen.store.decision_lock(), None)
        fresh = analyse(folder.path)
        for table in ("plate_qc", "hits"):
            assert_frame_equal(after[table], fresh[table])
        assert after.plates == fresh.screen.plates
    lab.analyse(folder)
    assert_frame_equal(after["hits"], screen.published().tables["hits"])


def test_masking_dead_vehicle_wells_is_seen_to_mend_their_plate(lab, tmp_path):
    (row,) = previewed(warm(lab, troubled(tmp_path / "pilot")), MASK)["plates"]["rows"].to_dicts()
    assert (row["plate"], row["verdict_before"], row["verdict_after"]) == ("P3", "fail", "pass")
    assert row["z_prime_before"] < 0 < 0.7 < row["z_prime_after"]


def test_hits_gained_and_lost_are_the_planted_ones(lab, tmp_path):
    folder = Folder(tmp_path / "pilot", ["P1"])
    folder.add_plate("P2", folds=PLANTED | {"B03": 1, "D05": 1})
    folder.add_plate("P1", folds=PLANTED | {"D05": 0.2})
    folder.decide("P1,,,exclude,,")
    screen = warm(lab, folder)
    swap = [
        Decision(plate="P1", action="revoke", value="exclude"),
        Decision("P2", action="exclude"),
    ]
    hits = previewed(screen, *swap, Decision("P1", "G09", action="mask"))["hits"]
    assert set(hits["gained"]["rows"]["treatment"]) == {"drug B03", "drug D05"}
    assert hits["lost"]["rows"]["treatment", "status_after"].rows() == [("drug G09", "not tested")]
    assert (hits["before"], hits["after"], hits["n_uncalled"]) == (2, len(HITS), 1)


def test_a_potency_moves_to_that_of_the_plate_that_is_left(lab, tmp_path):
    folder = Folder(tmp_path / "doses", [])
    doses = {f"{row}{at + 2:02}": 0.003 * 3**at for row in "ABCD" for at in range(9)}
    drug = {well: "moves" if well < "C" else "stays" for well in doses}
    lines = [f"{w},{drug[w]},{doses[w]},uM" if w in doses else f"{w},DMSO,," for w in WELLS]
    folder.write("plate_maps/map.csv", "\n".join(["well,treatment,dose,dose_unit", *lines]))
    folder.write("screen.yaml", "controls: {negative: DMSO}")
    for plate, ic50s in {
        "P1": {"moves": 0.2, "stays": 1},
        "P2": {"moves": 0.8, "stays": 1},
    }.items():
        folds = {well: 1 / (1 + dose / ic50s[drug[well]]) for well, dose in doses.items()}
        folder.add_plate(plate, folds=folds, positive=1)
    moved = previewed(warm(lab, folder), Decision("P2", "A02-B10", action="mask"))["potencies"]
    ((name, before, after),) = moved["rows"]["treatment", "potency_before", "potency_after"].rows()
    assert name == "moves"
    assert (before, after) == pytest.approx((0.4, 0.2), rel=0.15)


def test_a_preview_reads_no_raw_file_and_normalises_one_plate(lab, tmp_path, monkeypatch):
    screen = warm(lab, troubled(tmp_path / "pilot"))
    screen.present().trial["hits"]
    opened, computed, path_open, table = [], {}, type(tmp_path).open, Calls.table

    def noting_file(path, *arguments, **options):
        opened.append(path.parent.name)
        return path_open(path, *arguments, **options)

    def noting_result(calls, result):
        computed[result.name] = table(calls, result)
        return computed[result.name]

    monkeypatch.setattr(type(tmp_path), "open", noting_file)
    monkeypatch.setattr(Calls, "table", noting_result)
    previewed(screen, MASK)
    assert not {"raw", "plate_maps"} & set(opened)
    assert set(computed["normalised_wells"]["plate"]) == {"P3"}
    assert "raw_plates" not in computed


def test_a_changed_file_is_read_again(lab, folder):
    screen = warm(lab, folder)
    assert screen.present().trial["hits"]["is_hit"].sum() == len(HITS)
    for plate in ("P1", "P2", "P3"):
        folder.add_plate(plate, folds={"C04": 0.1})
    _, after = screen.preview([Decision("P1", "H02", action="mask")])
    assert after["hits"].filter("is_hit")["treatment"].to_list() == ["drug C04"]


def test_only_the_screens_used_last_stay_warm(lab):
    names = [Folder(lab.home.screens / f"s{n}", []).name for n in range(MOST_WARM_SCREENS + 1)]
    site = Site(lab.home, Addresses())
    first, second = site.warm(names[0]), site.warm(names[1])
    for name in (names[0], *names[2:]):
        site.warm(name)
    assert site.warm(names[0]) is first
    assert site.warm(names[1]) is not second


def test_a_slow_preview_holds_up_nobody_else(lab, folder, monkeypatch):
    lab.analyse(folder)
    has_begun, may_end, table = Event(), Event(), Calls.table

    def slow_on_p1(calls, result):
        rows = table(calls, result)
        if result.name == "normalised_wells" and set(rows["plate"]) == {"P1"}:
            has_begun.set()
            assert may_end.wait(120)
        return rows

    def mask(plate):
        decisions = [{"plate": plate, "action": "mask", "well": "B03"}]
        return server.post("/screens/pilot/preview", {"decisions": decisions}).status

    monkeypatch.setattr(Calls, "table", slow_on_p1)
    with review_server(lab.home) as server, ThreadPoolExecutor() as other:
        slow = other.submit(mask, "P1")
        assert has_begun.wait(120)
        assert (mask("P2"), slow.done()) == (200, False)
        may_end.set()
        assert slow.result() == 200
