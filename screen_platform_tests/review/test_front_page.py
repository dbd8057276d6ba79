from urllib.parse import quote

import duckdb
import pytest

from screen_platform_tests.axe import serious_findings
from screen_platform_tests.browser import chromium, watch_errors
from screen_platform_tests.review.reviewing import review_server
from screen_platform_tests.simulated import Folder, Lab, map_text

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def facility(tmp_path_factory):
    root = tmp_path_factory.mktemp("facility")
    lab = Lab(root / "home")
    troubled = Folder(root / "troubled #1")
    troubled.add_plate("P2", positive=1)
    troubled.add_plate("P3", file="P3 again")
    troubled.write("raw/P5.csv", "")
    troubled.decide("Unheard,B02,,mask,,")
    troubled.write("plates.csv", "plate\nP1\nP2\nP3\nP4\nP5\n")
    clean = Folder(root / "clean", plates=("P1", "P10"))
    clean.write("plate_maps/map.csv", map_text(B02="drug B03x", C03=MARKUP))
    clean.write("library.csv", "treatment,gene,name\ndrug B03,PLK1,Volasertib\ndrug B04,PLK10,x\n")
    for folder in (troubled, clean):
        lab.run(folder)
    Folder(lab.home.screens / "dropped")
    with review_server(lab.home) as server:
        yield lab, server


def found(server, query):
    return server.get(f"/search?q={quote(query)}").json["matches"]


def test_each_screen_has_its_progress_and_what_waits(facility):
    lab, server = facility
    # A SQL client that has the warehouse open for writing must not blank the page.
    with duckdb.connect(lab.home.warehouse):
        overview = server.get("/overview").json
    screens = {screen["screen"]: screen for screen in overview["screens"]}
    assert (screens["dropped"]["standing"], screens["clean"]["tasks"]) == ("not run yet", [])
    troubled = screens["troubled #1"]
    assert troubled["plates"] == {"pass": 1, "fail": 1, "waiting": 1, "expected": 1, "rejected": 1}
    tasks = {task["kind"]: task["examples"] for task in troubled["tasks"]}
    assert {kind: [example["plate"] for example in tasks[kind]] for kind in tasks} == {
        "failed": ["P2"],
        "second_read": ["P3"],
        "rejected": ["P5"],
        "refused": [None],
    }
    assert "decisions.csv, line 2" in tasks["refused"][0]["why"]
    assert len(overview["drift"]) == 4
    assert server.get(f"/overview?known={overview['edition']}").json is None


def test_search_puts_the_exact_match_first_and_says_what_each_screen_found(facility):
    _, server = facility
    exact, longer = found(server, "DRUG-b03")
    assert (exact["name"], longer["name"]) == ("drug B03", "drug B03x")
    outcomes = {place["screen"]: place["results"][0]["outcome"] for place in exact["screens"]}
    assert outcomes == {"clean": "down hit", "troubled #1": "down hit"}
    assert [(m["kind"], m["name"]) for m in found(server, "plk1")] == [
        ("gene", "PLK1"),
        ("gene", "PLK10"),
    ]
    assert [match["name"] for match in found(server, "volasertib")] == ["drug B03"]
    plate = found(server, "p2")[0]
    assert (plate["kind"], plate["screens"][0]["verdict"]) == ("plate", "fail")
    assert [found(server, text) for text in (".*", "' or 1=1 --", "[", " - ")] == [[]] * 4
    assert server.get("/search?q=" + "x" * 201).status == 400


def test_the_page_follows_new_plates_keeps_text_as_text_and_is_accessible(facility, tmp_path):
    lab, server = facility
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        errors = watch_errors(page)
        page.goto(server.url)
        link = page.locator("#waiting").get_by_role("link", name="P2", exact=True)
        assert link.get_attribute("href") == "screens/troubled%20%231#plate=P2"
        page.get_by_role("searchbox").fill("<img")
        assert page.locator("#found h3").inner_text() == MARKUP
        page.locator("#drift .main-svg").first.wait_for()
        assert serious_findings(page) == []

        link.focus()
        arriving = Folder(tmp_path / "arriving", plates=("A1",))
        arriving.add_plate("A2", positive=1)
        lab.analyse(arriving)
        page.locator("#waiting").get_by_role("link", name="A2", exact=True).wait_for()
        assert page.evaluate("document.activeElement.textContent") == "P2"
        page.set_viewport_size({"width": 390, "height": 800})
        page.wait_for_function("() => document.documentElement.scrollWidth <= 390")
    assert errors == []
