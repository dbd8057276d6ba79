"""What an analyst sees in Chromium, on one real server. watch_screens is stopped, so that a test
can look before the run."""

import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import polars as pl
import pytest
from playwright.sync_api import expect

from screen_platform.commands.remove import remove_screen
from screen_platform.pipeline.instance import instance_of
from screen_platform.pipeline.launch import run_screen
from screen_platform.pipeline.partitions import plate_key, screen_key
from screen_platform_tests.browser import watch_errors
from screen_platform_tests.pipeline.served import graphql, served, stop_sensors, wait_for
from screen_platform_tests.report.pages import drawn
from screen_platform_tests.simulated import HITS, PLANTED, Folder, Lab, map_text, plate_text

PATIENCE_MS = 60_000
ODD_NAME = "plates 50% #1"
BACKFILLS = "{ partitionBackfillsOrError { ... on PartitionBackfills { results { status } } } }"
RUNS = "{ runsOrError { ... on Runs { results { id jobName tags { key value } } } } }"
MINE = """import dagster as dg
import polars as pl

@dg.asset
def mine(hits: pl.DataFrame):
    return hits.filter("is_hit").select("treatment", "score")
"""
STRONG = """-- Strong hits.
-- size: How far from the rest.
select screen, treatment, abs(score) as size from {{ ref('hit_list') }}"""


def run(lab, screen):
    """In a thread, for Playwright holds this one's event loop."""
    with ThreadPoolExecutor() as threads:
        assert threads.submit(run_screen, lab.home, screen, lambda *_: None).result() is None


class Facility:
    def __init__(self, lab, address, page):
        self.lab, self.address, self.page = lab, address, page

    def open(self, asset, key=None):
        view = f"?view=partitions&partition={quote(key)}" if key else ""
        self.page.goto(f"{self.address}/assets/{asset}{view}")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible(timeout=PATIENCE_MS)

    def value(self, label):
        """In the table of metadata."""
        return self.page.locator(f"tr:has(> td:first-child :text-is('{label}')) > td").nth(1)

    def lists(self, key, colour):
        """It is the one partition of the status that the UI draws in that colour."""
        status, count = {"red": ("FAILED", "Failed (1)"), "grey": ("MISSING", "Missing (1)")}[
            colour
        ]
        self.page.goto(f"{self.address}/assets/plate_qc?view=partitions&status={status}")
        self.sees(count)
        self.sees(key)
        expect(self.page.get_by_text("pilot/P1")).to_have_count(0)

    def run(self, screen):
        run(self.lab, screen)

    def folder(self, screen):
        return self.lab.home.screens / screen


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its home has moved since the screens were run."""
    root = tmp_path_factory.mktemp("ui")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SCREEN_PLATFORM_HOME", "DAGSTER_HOME"):
            patch.setenv(name, "")
        lab = Lab(root / "first")
        (lab.home.assets / "mine.py").write_text(MINE)
        (lab.home.assets / "oops.py").write_text("def oops(:")
        (lab.home.models / "strong.sql").write_text(STRONG)
        Folder(lab.home.screens / "pilot")
        mixed = Folder(lab.home.screens / ODD_NAME)
        mixed.add_plate("P2", positive=1)
        mixed.add_plate("P3", folds=PLANTED | {"A01": 0.5})
        for screen in ("pilot", ODD_NAME):
            run(lab, screen)
        lab = Lab(lab.home.root.rename(root / "moved"), watch_seconds=1)
        with served(lab.home) as address:
            stop_sensors(address, only="watch_screens")
            yield lab, address


@pytest.fixture(scope="module")
def tab(browser):
    """One, so that the UI's scripts are fetched once."""
    page = browser.new_page(viewport={"width": 1500, "height": 950})
    page.set_default_timeout(PATIENCE_MS)
    return page


@pytest.fixture
def ui(server, tab):
    return Facility(*server, tab)


def test_hits_shows_their_number_and_a_picture(ui):
    ui.open("hits", "pilot")
    expect(ui.value("hits")).to_have_text(str(len(HITS)), timeout=PATIENCE_MS)
    for name in HITS:
        expect(ui.value("strongest hits")).to_contain_text(name)
    ui.value("picture").get_by_text("Show Markdown").click()
    picture = ui.page.get_by_alt_text("picture")
    wait_for(lambda: picture.bounding_box()["width"] > 600)


def test_an_asset_that_does_not_apply_to_a_plate_says_so(ui):
    ui.open("cell_cycle_gates", "pilot/P1")
    ui.sees("does not apply to this screen")


def test_one_list_tells_failed_plates_from_those_with_warnings(ui):
    ui.open("plate_qc", plate_key(ODD_NAME, "P3"))
    ui.page.goto(ui.address + ui.value("list").get_by_role("link").first.get_attribute("href"))
    rows = ui.value("plates to look at").locator("tbody tr")
    expect(rows).to_have_text([re.compile("^P2FAIL"), re.compile("^P3warn")], timeout=PATIENCE_MS)
    ui.page.goto(f"{ui.address}/assets/plate_qc?view=checks&checkDetail=verdict")
    ui.sees("Execution history")
    ui.page.get_by_role("tab", name="Partitions").last.click()
    ui.sees("Failed (1)")


def test_the_report_opens_from_its_asset_and_no_other_file_does(ui):
    ui.open("report", ODD_NAME)
    with ui.page.expect_popup() as opened:
        ui.value("open").get_by_role("link").first.click()
    report = opened.value
    errors = watch_errors(report)
    assert report.url.startswith(ui.address)
    expect(drawn(report, "hits")).to_contain_text("drug B03")
    assert errors == []
    report.close()

    def fetched(name):
        return ui.page.request.get(f"{ui.address}/reports/{name}")

    assert (
        fetched("pilot.xlsx").body() == ui.lab.home.deliverables("pilot")["workbook"].read_bytes()
    )
    (ui.lab.home.reports / "link.html").symlink_to(ui.lab.home.root / "platform.yaml")
    for name in ("link.html", "..%2Fplatform.yaml", "absent.html"):
        assert "settle_seconds" not in fetched(name).text()


def test_sql_models_describe_their_columns_and_the_facilitys_shows_as_built(ui):
    ui.open("hit_list")
    ui.sees("Cell line in the well.")
    wait_for(lambda: ui.lab.sql("from model_status") == [("strong", None)])
    ui.open("strong")
    ui.sees("built: a view in the warehouse")
    expect(ui.page.get_by_role("cell", name="How far from the rest.")).to_be_visible()


def test_a_broken_python_file_and_a_folder_without_settings_get_messages(ui):
    ui.folder("forgotten").mkdir()
    ui.open("broken_files/oops_py")
    ui.sees("assets/oops.py, line 1: SyntaxError")
    ui.page.goto(f"{ui.address}/runs/{wait_for(lambda: runs(ui, 'no_screen_yaml')).pop()}")
    ui.sees("screens/forgotten has no screen.yaml")


def runs(ui, job=None, key=None):
    return {
        run["id"]
        for run in graphql(ui.address, RUNS)["runsOrError"]["results"]
        if run["jobName"] == job or {"key": "dagster/partition", "value": key} in run["tags"]
    }


def test_a_changed_map_shows_until_a_run_from_the_ui_which_the_facilitys_asset_follows(ui):
    (ui.folder("pilot") / "plate_maps/map.csv").write_text(map_text(B03="corrected"))

    def is_marked():
        ui.open("hits", "pilot")
        return "out of date" in ui.value("status").inner_text()

    wait_for(lambda: not ui.lab.sql("from result_status where screen = 'pilot' and is_current"))
    wait_for(is_marked)
    ui.sees("Unsynced")

    ui.page.get_by_role("button", name="Materialize").first.click()
    ui.page.get_by_role("button", name="Launch").last.click()
    kept = ui.lab.home.outputs / "mine/pilot.parquet"
    wait_for(lambda: "corrected" in pl.read_parquet(kept)["treatment"])
    assert "corrected" in ui.lab.hits("pilot")
    ui.open("hits", "pilot")
    expect(ui.value("status")).to_have_text("computed", timeout=PATIENCE_MS)
    ui.page.wait_for_load_state("networkidle")
    expect(ui.page.get_by_text("Unsynced")).to_have_count(0)
    ui.open("mine", "pilot")
    expect(ui.value("first rows")).to_contain_text("corrected", timeout=PATIENCE_MS)


def test_a_corrupt_plate_is_red_a_deleted_one_grey_and_a_repaired_one_green(ui):
    raw = ui.folder("pilot") / "raw"
    files = {path: path.read_text() for path in raw.iterdir()}
    (ui.folder("pilot") / "plates.csv").write_text("plate\nP1\nP2\nP3\n")
    (raw / "P2.csv").write_text(files[raw / "P2.csv"][:400])
    (raw / "P3.csv").unlink()
    ui.run("pilot")
    ui.lists("pilot/P2", "red")
    ui.lists("pilot/P3", "grey")
    ui.open("plate_qc", "pilot/P2")
    ui.page.get_by_text("View logs").click()
    ui.sees("pilot/P2: raw/P2.csv")

    for path, text in files.items():
        path.write_text(text)
    ui.run("pilot")
    ui.open("plate_qc", "pilot/P2")
    ui.sees("Failed (0)")
    expect(ui.value("verdict")).to_have_text("pass", timeout=PATIENCE_MS)
    expect(ui.page.get_by_text("did not materialize")).to_have_count(0)


def test_materialise_all_on_one_plate_runs_its_screen_alone(ui):
    settings = ui.folder(ODD_NAME) / "screen.yaml"
    settings.write_text("controls: [")
    (ui.folder("pilot") / "raw/P2.csv").write_text(plate_text("again"))
    others, followed = runs(ui, key=screen_key(ODD_NAME)), runs(ui, "facility_assets")
    ui.page.goto(f"{ui.address}/asset-groups")
    ui.page.get_by_role("button", name="Materialize all").click()
    ui.page.get_by_text("Select a partition or create one").click()
    ui.page.get_by_text("pilot/P2").first.click()
    ui.page.get_by_text("Launch runs to materialize").click()
    ui.page.get_by_role("button", name="Launch backfill").click()
    ui.sees("Created backfill")
    ui.page.goto("about:blank")

    def backfills():
        found = graphql(ui.address, BACKFILLS)["partitionBackfillsOrError"]["results"]
        return {backfill["status"] for backfill in found} - {"REQUESTED"}

    assert wait_for(backfills) == {"COMPLETED_SUCCESS"}
    assert ui.lab.sql("select is_current from screen_summary where screen = 'pilot'") == [(True,)]
    assert runs(ui, key=screen_key(ODD_NAME)) == others != set()
    assert runs(ui, "facility_assets") > followed


def test_a_screen_with_the_name_of_a_removed_one_has_no_history(ui, tmp_path):
    ui.folder("pilot").rename(tmp_path / "away")
    remove_screen(ui.lab.home, "pilot", is_confirmed=True)
    Folder(ui.folder("pilot"), plates=["P1"])
    for name, key in (("screens", "pilot"), ("plates", "pilot/P1")):
        with instance_of(ui.lab.home) as instance:
            instance.add_dynamic_partitions(name, [key])
    for asset, key in (("mine", "pilot"), ("hits", "pilot"), ("plate_qc", "pilot/P1")):
        ui.open(asset, key)
        ui.sees("Missing (1)")
    ui.sees("View all historical events (0)")
    assert not (ui.lab.home.outputs / "mine/pilot.parquet").exists()
