"""Decisions that are saved through the review server."""

import csv
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from screen_platform.review.screen_page import MOST_EDITIONS
from screen_platform.screen.decisions.log import record_decision
from screen_platform.screen.decisions.rows import Decision
from screen_platform_tests.review.reviewing import review_server, troubled

MASK = {"plate": "P1", "action": "mask", "well": "B03"}


@pytest.fixture
def server(lab, folder):
    lab.analyse(folder)
    with review_server(lab.home) as running:
        yield running


def save(server, version, *decisions, by="ana", reason="bubble"):
    body = {"decisions": decisions or [MASK], "version": version, "by": by, "reason": reason}
    return server.post("/screens/pilot/decisions", body)


def rows(folder):
    with (folder.path / "decisions.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_saved_decision_is_the_row_that_decide_writes(lab, folder, server):
    reason = '=1+1, "<b>µ</b>"\nagain'
    saved = save(server, server.view("pilot")["version"], reason=reason).json
    same = Decision(**MASK, by="ana", reason=reason)
    recorded = record_decision(folder.path, same, lab.store(folder).decision_lock(), None)
    ours, theirs = ({**row, "date": None} for row in rows(folder))
    assert (ours, saved["ids"]) == (theirs, [recorded.id])


def test_ones_own_decisions_follow_each_other_without_a_run(folder, server):
    version = server.view("pilot")["version"]
    for well in ("B03", "B04"):
        version = save(server, version, MASK | {"well": well}).json["version"]
    assert [row["well"] for row in rows(folder)] == ["B03", "B04"]


def test_of_people_who_save_at_once_one_is_first_and_the_others_are_told(folder, server):
    version, people = server.view("pilot")["version"], ["ana", "ben", "cai"]
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(lambda by: save(server, version, by=by), people))
    assert sorted(answer.status for answer in answers) == [200, 409, 409]
    (first,) = rows(folder)
    told = next(answer.json for answer in answers if answer.status == 409)
    assert told["changes"] == [f"{first['by']} decided: mask P1 B03 (bubble)."]
    assert save(server, told["version"], MASK | {"well": "C03"}).status == 200
    assert len(rows(folder)) == 2


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda folder: folder.decide("P2,,,exclude,,"), "qc decided: exclude P2 (why)."),
        (lambda folder: folder.add_plate("P4"), "New: raw/P4.csv."),
        (lambda folder: folder.configure(hits={"z": 3}), "Changed: screen.yaml."),
        (lambda folder: (folder.path / "raw/P3.csv").unlink(), "Gone: raw/P3.csv."),
    ],
)
def test_a_change_from_outside_is_named(folder, server, change, told):
    version = server.view("pilot")["version"]
    change(folder)
    # A page that is opened before the next run shows the same old results.
    assert server.view("pilot")["version"] == version
    answer = save(server, version)
    assert (answer.status, answer.json["changes"]) == (409, [told])


def test_a_touched_file_makes_no_view_stale_but_an_unknown_version_is(folder, server):
    version = server.view("pilot")["version"]
    folder.add_plate("P1")
    assert save(server, "from before a restart").status == 409
    assert save(server, version).status == 200


@pytest.mark.parametrize(
    ("decisions", "signature", "message"),
    [
        ([MASK, MASK | {"well": "Z99"}], {}, "Z99"),
        ([MASK | {"plate": "P77"}], {}, "P77"),
        ([MASK | {"action": "delete"}], {}, "is not an action"),
        ([MASK], {"reason": " "}, "who made it, and why"),
        ([MASK], {"by": ""}, "who made it, and why"),
        ([MASK], {"reason": "a\x1fb"}, "malformed"),
        ([MASK | {"file": "x"}], {}, "cannot state file"),
    ],
)
def test_what_cannot_be_followed_is_refused_whole(folder, server, decisions, signature, message):
    answer = save(server, server.view("pilot")["version"], *decisions, **signature)
    assert message in answer.json["message"]
    assert not (folder.path / "decisions.csv").exists()


def test_wells_picked_on_the_map_of_a_plate_that_was_since_turned_are_refused(lab, folder, server):
    shown = server.view("pilot")["shown"]
    version = save(server, shown, {"plate": "P1", "action": "rotate"}).json["version"]

    def mask(plate, shown):
        body = {"decisions": [MASK | {"plate": plate}], "by": "ana", "reason": "bubble"}
        return server.post("/screens/pilot/decisions", body | {"version": version, "shown": shown})

    assert "values of P1 have been moved" in mask("P1", shown).json["message"]
    lab.analyse(folder)
    assert mask("P1", shown).status == 422
    version = mask("P2", shown).json["version"]
    assert mask("P1", server.view("pilot")["shown"]).status == 200


def test_an_open_page_keeps_its_data_for_a_few_runs(lab, folder, server):
    block = "/screens/pilot/blocks/{edition}/0/run_inputs".format(**server.view("pilot"))
    first, statuses = server.get(block).text, []
    for n in range(MOST_EDITIONS):
        folder.decide(f"P1,B0{n + 2},,mask,,")
        lab.run(folder, ["decisions"])
        server.view("pilot")
        statuses.append((answer := server.get(block)).text == first or answer.status)
    assert statuses == [True] * (MOST_EDITIONS - 1) + [410]


def test_a_read_only_folder_is_named_but_can_still_be_previewed(folder, server):
    folder.path.chmod(0o555)
    view = server.view("pilot")
    assert "folder is read-only" in view["closed"]
    assert save(server, view["version"]).json["message"] == view["closed"]
    assert server.post("/screens/pilot/preview", {"decisions": [MASK]}).status == 200
    folder.path.chmod(0o755)


def test_an_archived_screen_opens_without_its_files(lab, folder, server):
    folder.decide("P1,B03,,mask,,")
    folder.configure(archived=True)
    lab.run(folder)
    shutil.rmtree(folder.path)
    view = server.view("pilot")
    assert "archived" in view["closed"]
    assert "archived" in save(server, view["version"]).json["message"]
    assert "archived" in server.post("/screens/pilot/preview", {"decisions": [MASK]}).text
    assert server.post("/screens/pilot/decided", {}).json["rows"][0]["words"] == "mask P1 B03"
    assert server.get("/screens/pilot/waiting").json["plates"] == []
    assert server.get("/screens/pilot/progress").json["phase"] == "current"


def test_plates_wait_and_can_be_decided_before_the_first_run(lab):
    folder = troubled(lab.home.screens / "pilot")
    with review_server(lab.home) as server:
        assert server.view("pilot")["edition"] == ""
        waiting = server.get("/screens/pilot/waiting").json
        assert [(p["plate"], p["standing"], p["reads"]) for p in waiting["plates"]] == [
            ("P2", "second read", ["raw/P2.csv", "raw/P2_again.csv"]),
            ("P3", "failed QC", []),
            ("P4", "failed QC", []),
        ]
        choice = {"plate": "P2", "action": "choose_read", "read": "raw/P2.csv"}
        save(server, waiting["version"], choice, {"plate": "P3", "action": "accept"})
        assert [p["plate"] for p in server.get("/screens/pilot/waiting").json["plates"]] == ["P4"]
        version = server.get("/screens/pilot/waiting").json["version"]
        save(server, version, {"plate": "P4", "action": "exclude", "readout": "signal"})
        assert server.get("/screens/pilot/waiting").json["plates"] == []
    assert len(rows(folder)) == 3
