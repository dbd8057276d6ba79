"""Each action in Chromium against the real `serve`, ending in the warehouse. They share one server,
and each test leaves the screen published."""

import csv
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from screen_platform_tests.axe import serious_findings
from screen_platform_tests.browser import watch_errors
from screen_platform_tests.pipeline.served import PATIENCE_S, graphql, wait_for
from screen_platform_tests.report.pages import drawn
from screen_platform_tests.review.reviewing import Reviewed, served_for_review, troubled
from screen_platform_tests.simulated import WELLS, Lab

NAME = "pilot <i> & 5%"
PATH = "/screens/pilot%20%3Ci%3E%20%26%205%25"
MARKUP = "<img src=x onerror=alert(1)> bubble"
RUNS = """{ runsOrError(filter: {pipelineName: "analyse_screen"}) {
    ... on Runs { results { status } } } }"""

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("review")
    lab, folder = Lab(root / "home", watch_seconds=2), troubled(root / NAME)
    stored = "".join(f"drug {well},SRC1,{well}\n" for well in WELLS)
    folder.write("library.csv", f"treatment,source_plate,source_well\n{stored}")
    lab.run(folder)
    with served_for_review(lab.home) as server:
        yield lab, folder, server


@pytest.fixture
def reviewer(browser, site):
    """Opens the screen's page in a browser of its own."""
    contexts, errors = [], []

    def opened(place=""):
        contexts.append(browser.new_context(viewport={"width": 1400, "height": 900}))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        errors.append(watch_errors(page))
        page.goto(site[2].url + PATH + place)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert [e for of_page in errors for e in of_page if "409 (Conflict)" not in e] == []


def select(page, plate, *wells):
    maps = drawn(page, "heat_maps")
    maps.locator(f".thumbnail[title={plate}]").click()
    expect(maps.locator(".plate-detail h3")).to_contain_text(plate)
    for well in wells:
        maps.locator(f".plate-detail [data-well={well}]").click()
    return maps


def effect(page, name):
    return page.locator(f".effects:not([aria-busy]) [data-effect={name}]")


def sign(page, reason, by="ana"):
    panel = page.locator("#decision")
    panel.get_by_label("Reason").fill(reason)
    panel.get_by_label("By", exact=True).fill(by)
    panel.get_by_role("button", name="Save").click()
    return panel


def decide(page, action, expected):
    page.locator("#decision").get_by_role("button", name=action, exact=True).click()
    expect(effect(page, "plates")).to_contain_text(expected)
    expect(sign(page, action)).to_be_hidden()


def await_publication(page):
    expect(page.locator(".run-status")).to_contain_text("Published")


def test_a_mask_is_previewed_saved_run_once_and_shown_in_place(site, reviewer):
    lab, _, server = site
    page = reviewer()
    hits = drawn(page, "hits")
    hits.get_by_label("Show").select_option("All treatments")
    expect(hits.locator(".pager")).to_contain_text("1–15 of")
    hits.get_by_role("button", name="Next").click()
    drawn(page, "heat_maps").get_by_label("Colour by").select_option(index=1)
    colouring = page.get_by_label("Colour by").input_value()
    maps = select(page, "P3", "A01", "B01")
    expect(page.locator("#decision h2")).to_have_text("2 wells on P3")
    expect(effect(page, "plates")).to_contain_text("fail → pass")
    previewed, top = effect(page, "plates").inner_text(), maps.bounding_box()["y"]
    assert serious_findings(page) == []
    sign(page, MARKUP)
    await_publication(page)

    ((verdict, z_prime),) = lab.sql("select verdict, z_prime from plate_qc where plate = 'P3'")
    assert verdict == "pass"
    assert f"→ {z_prime:.2f}" in previewed
    assert lab.sql('select well, "by", reason from decisions') == [("A01 B01", "ana", MARKUP)]

    page.wait_for_selector("body[data-place]")
    assert maps.bounding_box()["y"] == pytest.approx(top, abs=3)
    assert page.get_by_label("Colour by").input_value() == colouring
    assert "16–30 of" in hits.locator(".pager").inner_text()
    expect(maps.locator(".plate-detail h3")).to_contain_text("P3")
    assert maps.locator(".plate-detail [data-well][data-state=masked]").count() == 2
    expect(page.locator("#decided-list")).to_contain_text(MARKUP)

    def runs():
        return [run["status"] for run in graphql(server.dagster, RUNS)["runsOrError"]["results"]]

    wait_for(lambda: "SUCCESS" in runs())
    assert runs() == ["SUCCESS"]


def test_a_read_is_chosen_and_plates_are_accepted_rotated_and_excluded(site, reviewer):
    lab, page = site[0], reviewer("#plate=P2")
    expect(page.locator("#decision h2")).to_contain_text("second read")
    decide(page, "Use raw/P2_again.csv", "waiting → analysed")
    page.get_by_label("Decide on P4").click()
    expect(page.locator("#decision h2")).to_contain_text("failed QC")
    decide(page, "Accept plate", "enters the results")
    select(page, "P4", "C03")
    expect(page.locator("#decision h2")).to_have_text("1 well on P4")
    decide(page, "Rotate 180°", "fail → pass")
    select(page, "P5").get_by_role("button", name="Select plate").click()
    expect(page.get_by_role("button", name="Exclude plate")).to_have_attribute(
        "aria-pressed", "true"
    )
    decide(page, "Exclude plate", "analysed → excluded")
    wait_for(lambda: lab.statuses()["P5"] == "excluded")
    await_publication(page)

    assert lab.sql("select verdict, accepted is not null from plate_qc where plate = 'P4'") == [
        ("pass", True)
    ]
    assert lab.sql(
        "select distinct source_file from raw_plates where plate = 'P2' and is_used"
    ) == [("raw/P2_again.csv",)]
    for plate in ("P2", "P4"):
        expect(page.get_by_label(f"Decide on {plate}")).to_have_count(0)
    # Without axe-core, the test that masks P3 is skipped.
    if lab.sql("from decisions where plate = 'P3'"):
        expect(page.locator("#waiting-list")).to_have_text("No plate waits for a decision.")


def test_two_reviewers_lose_nothing_and_a_decision_is_revoked(site, reviewer):
    lab, folder, _ = site
    ana, ben = reviewer(), reviewer()
    select(ana, "P6").locator(".plate-detail text[data-row='2']").click()
    select(ben, "P1", "D04", "D05")
    expect(sign(ana, "clogged tip")).to_be_hidden()

    panel = sign(ben, "a hair", by="ben")
    expect(panel.get_by_role("alert")).to_contain_text("ana decided: mask P6 C01-C12 (clogged tip)")
    assert "a hair" not in (folder.path / "decisions.csv").read_text()
    assert panel.get_by_label("Reason").input_value() == "a hair"
    assert ben.locator(".plate-detail .picked").count() == 2
    expect(panel.get_by_role("button", name="Save")).to_be_enabled()
    expect(sign(ben, "a hair", by="ben")).to_be_hidden()

    ben.get_by_label("Revoke mask P6 C01-C12").click()
    expect(effect(ben, "plates")).to_contain_text("P6")
    expect(sign(ben, "it was the next plate", by="ben")).to_be_hidden()
    masks = """select plate, "by", revoked_by is not null from decisions
        where action = 'mask' and plate <> 'P3' order by plate"""
    wait_for(lambda: lab.sql(masks) == [("P1", "ben", False), ("P6", "ana", True)])
    await_publication(ben)
    masked = "select plate, n_masked from plate_qc where plate in ('P1', 'P6') order by plate"
    assert lab.sql(masked) == [("P1", 2), ("P6", 0)]


def test_limits_become_a_second_analysis_and_ticks_a_pick_list(site, reviewer):
    lab, page = site[0], reviewer()
    shortlist = drawn(page, "shortlist")
    shortlist.locator("[name=fold_below]").fill("0.25")
    expect(shortlist.locator("#limit-counts")).to_have_text("2 hits0 gained, 1 lost")
    shortlist.get_by_role("button", name="Tick all listed").click()
    expect(shortlist.locator("#n-ticked")).to_have_text("2 treatments ticked")
    shortlist.get_by_label("Tick drug G09").uncheck()
    shortlist.get_by_label("Tick drug E07").check()
    shortlist.get_by_label("Volume (nL)").fill("25")
    with page.expect_download() as download:
        shortlist.get_by_role("button", name="Download pick list").click()
    with ZipFile(download.value.path()) as archive:
        lines = archive.read(f"{NAME}_follow_up/echo/pick_list.csv").decode().splitlines()
    assert {row["Source Well"] for row in csv.DictReader(lines)} == {"B3", "E7"}
    assert serious_findings(page) == []

    shortlist.get_by_label("Name of a second analysis").fill("strict")
    shortlist.get_by_role("button", name="Save analysis").click()
    shortlist.get_by_role("link", name="strict").click()
    expect(page.locator("#summary .headline")).to_contain_text("2 hits")
    wait_for(lambda: lab.hits("strict") == {"drug B03": "down", "drug G09": "up"})
    assert len(lab.hits(NAME)) == 3


def test_dagster_and_the_review_page_link_to_each_other(site, reviewer):
    server, page = site[2], reviewer()
    for label in ("Report", "Workbook"):
        link = page.locator(".review-bar").get_by_role("link", name=label)
        assert page.request.head(link.get_attribute("href")).ok
    answer = page.request.get(server.dagster + PATH.replace("screens", "review"), max_redirects=0)
    assert answer.headers["location"] == server.url + PATH


def test_a_page_of_another_origin_gets_nothing(site, browser, tmp_path):
    _, folder, server = site
    before = (folder.path / "decisions.csv").read_text()
    note = {"decisions": [{"plate": "P1", "action": "note"}], "by": "x", "reason": "x"}
    note["version"] = server.get(f"{PATH}/waiting").json["version"]
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as other, browser.new_page() as page:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        outcomes = page.evaluate(
            """([url, note]) => {
                const post = { method: "POST", body: JSON.stringify(note) };
                const headers = { "Content-Type": "application/json" };
                return Promise.allSettled([
                    fetch(url),
                    fetch(`${url}/decisions`, { ...post, mode: "no-cors" }),
                    fetch(`${url}/decisions`, { ...post, headers }),
                ]).then((all) => all.map(({ status }) => status));
            }""",
            [server.url + PATH, note],
        )
        other.shutdown()
    assert outcomes == ["rejected"] * 3
    assert server.get(PATH, {"Host": "rebound.example"}).status == 403
    assert (folder.path / "decisions.csv").read_text() == before


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/server_info", {"Host": "rebound.example"}),
        ("/server_info", {"Origin": "https://other.example"}),
        ("/graphql?query=%7Bversion%7D", {}),
    ],
)
def test_dagsters_port_is_no_way_round_the_guard(site, path, headers):
    dagster = Reviewed(urlsplit(site[2].dagster).port)
    assert (dagster.get(path, headers).status, dagster.get("/server_info").status) == (403, 200)


def test_the_page_says_why_a_run_failed(site, reviewer):
    page = reviewer()
    site[1].configure(hits={"z": "high"})
    expect(page.locator(".run-status")).to_contain_text("The run failed: screen.yaml")
    expect(page.locator(".run-status")).to_contain_text("These results are out of date")
