"""How an analysis joins the report, shown with one made up here."""

from dataclasses import replace

import polars as pl
import pytest

from screen_platform.common.features import FEATURES
from screen_platform.features import reports
from screen_platform.features.reports import features_of, write_report
from screen_platform.report import summary
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Feature, Finding, Overview, Tile
from screen_platform.report.listings import Listing
from screen_platform.report.page import HERE
from screen_platform.report.sections.records import listings_around, sections_around
from screen_platform.settings import Settings
from screen_platform.tables import TABLES
from screen_platform_tests.report.deliveries import deliver
from screen_platform_tests.report.pages import workbook
from screen_platform_tests.report.screens import plate, write_screen

OVERVIEW = Overview("2 curves.", [Finding("warn", "One is flat.", "x")], [Tile("Curves", 2)])


@pytest.fixture(scope="module")
def analysed_plate(tmp_path_factory):
    return deliver(write_screen(tmp_path_factory.mktemp("one"), [plate("P1")]))


@pytest.fixture
def one_plate(analysed_plate):
    """A delivery keeps its summary, and these tests change the features."""
    return replace(analysed_plate)


def add(monkeypatch, overview):
    feature = Feature(
        (),
        listings=[Listing("Curves", ("decisions",))],
        methods=lambda _: {"Curves": "Fitted."},
        overview=lambda _: overview,
    )
    monkeypatch.setattr(reports, "features_of", lambda d: features_of(d) | {"curves": feature})
    return feature


def test_an_analysis_that_did_not_run_leaves_no_trace(one_plate, tmp_path):
    assert list(features_of(one_plate)) == ["viability", "plates"]
    write_report(one_plate, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert 'section("heat_maps"' in page
    assert 'section("replicates"' not in page


def test_hits_give_way_to_what_the_screen_was_run_for(one_plate, monkeypatch):
    add(monkeypatch, OVERVIEW)
    assert reports.summary_of(one_plate).headline.startswith("3 hits.")
    feature = add(monkeypatch, replace(OVERVIEW, leads=True))
    led = reports.summary_of(replace(one_plate))
    assert led.headline == "2 curves. The plate passed quality control."
    assert Finding("info", "3 hits.", "hits") in led.findings
    assert (led.tone, led.features[0], led.tiles[0].label) == ("warn", feature, "Curves")


def test_a_screen_without_plates_does_not_speak_of_them(monkeypatch, tmp_path):
    add(monkeypatch, OVERVIEW)
    delivery = Delivery("doses", Settings(), {})
    said = reports.summary_of(delivery)
    assert (said.headline, said.tiles) == ("2 curves.", [Tile("Curves", 2)])
    assert said.methods == [("Curves", "Fitted.")]
    assert workbook(delivery, tmp_path)["Summary"]["B2"].value == "2 curves."


def test_the_analyses_fit_in_one_report_together():
    everything = Delivery("all", Settings(), dict.fromkeys(TABLES, pl.DataFrame({"x": [1]})))
    features = features_of(everything)
    modules = {
        name for name in FEATURES if (HERE.parent / "features" / name / "report.py").exists()
    }
    assert set(features) == modules

    together = summary.Summary("pass", "", [], [], [], [], list(features.values()))
    sections, listings = sections_around(together), listings_around(together)
    for names in (
        [section.name for section in sections],
        [listing.name for listing in listings],
        [listing.title.lower() for listing in listings],
    ):
        assert len(names) == len(set(names))
    folders = [HERE / "sections", *reports.SECTION_FOLDERS]
    templates = [path.stem for folder in folders for path in folder.glob("*.html")]
    assert all(templates.count(section.name) == 1 for section in sections)
    assert all(len(listing.title) <= 26 for listing in listings)
