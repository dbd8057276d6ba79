"""The report by keyboard, by touch and in small windows, and what it says of itself."""

import re
from dataclasses import replace
from importlib.metadata import distribution

import polars as pl
import pytest

from screen_platform.report.notices import plotly_file
from screen_platform_tests.axe import serious_findings
from screen_platform_tests.report.deliveries import deliver
from screen_platform_tests.report.pages import (
    drawn,
    illegible_labels,
    opened,
    section_names,
    shown_rows,
)
from screen_platform_tests.report.screens import WELLS, plate, write_screen

NAMES = {
    "B03": "Cytotoxic CX",
    "E07": "Cytotoxic B",
    "G09": "Non-cytotoxic C",
    "D05": "Cytotoxic C",
}
GENES = {"B03": "PLK10", "E07": "XPLK1", "G09": "PLK1"}
FAILED = "Plate 7 & the long name of it"


@pytest.fixture(scope="module")
def delivery(tmp_path_factory):
    """Twelve plates, of which one failed. The second readout is unreliable where cells died."""

    def one(n):
        name = f"Plate {n} & the long name of it"
        rows = plate(name, replicate=n, positive_fold=1 if name == FAILED else 0.05)
        return rows.rename({"signal_rlu": "cell_count"}).with_columns(
            treatment=pl.col("well").replace_strict(NAMES, default=pl.col("treatment")),
            gene=pl.Series(GENES.get(well) for well in WELLS),
            spots=pl.col("cell_count") / 10 + n,
            dose=pl.when(well="G09").then(0.000734449).when(role="sample").then(1),
            dose_unit=pl.when(role="sample").then(pl.lit("uM")),
        )

    return deliver(write_screen(tmp_path_factory.mktemp("s") / "s", map(one, range(1, 13))))


@pytest.fixture(scope="module")
def page(browser, delivery, tmp_path_factory):
    outdated = replace(delivery, outdated_because="The folder is gone. " * 6)
    with opened(browser, outdated, tmp_path_factory.mktemp("page"), width=390) as page:
        page.set_viewport_size({"width": 390, "height": 720})
        yield page


@pytest.fixture
def hits(page, delivery):
    table = drawn(page, "hits").locator("#hit-table")
    table.get_by_label("Search").fill("")
    table.get_by_label("Show", exact=True).select_option("All treatments")
    table.get_by_label("Reliability").select_option("All")
    table.get_by_text(f"of {delivery.rows('hits').height} rows").wait_for()
    return table


def test_paging_keeps_the_focus_to_the_last_page_and_beyond(page, hits):
    hits.get_by_role("button", name="Next").focus()
    for _ in range(14):
        page.keyboard.press("Enter")
    assert re.fullmatch(r"\d+–(\d+) of \1 rows", hits.get_by_role("status").text_content())
    assert page.evaluate("document.activeElement.textContent") == "Next"


@pytest.mark.parametrize(
    ("query", "column", "expected"),
    [
        ("cytotoxic  c", "treatment", ["Cytotoxic C", "Non-cytotoxic C", "Cytotoxic CX"]),
        ("plk1", "gene", ["PLK1"]),
    ],
)
def test_the_exact_match_comes_first(hits, query, column, expected):
    hits.get_by_label("Search").fill(query)
    found = list(dict.fromkeys(row[column] for row in shown_rows(hits)))
    assert found[: len(expected)] == expected
    assert len(found) > len(expected)


def test_unreliable_rows_can_be_shown_alone(hits, delivery):
    hits.get_by_label("Reliability").select_option("Unreliable")
    expected = delivery.rows("hits").filter("is_unreliable")["treatment"]
    assert sorted(row["treatment"] for row in shown_rows(hits)) == sorted(expected) != []


def test_a_small_dose_has_three_digits_and_no_exponent(hits):
    hits.get_by_label("Search").fill("non-cytotoxic")
    assert {row["dose"] for row in shown_rows(hits)} == {"0.000734"}


def test_a_dot_leads_to_its_treatment_however_its_dose_is_written(page):
    label = ["Non-cytotoxic C 0.000734449 uM", "1.9 and 1.9"]
    page.evaluate("detail => dispatchEvent(new CustomEvent('dotclick', { detail }))", label)
    page.locator("#subject[data-state]").wait_for()
    try:
        assert page.locator("#subject h2").text_content() == "Non-cytotoxic C"
        assert serious_findings(page, "#subject") == []
    finally:
        page.keyboard.press("Escape")


def test_a_link_opens_its_plate_even_a_second_time(page):
    link = page.locator("#summary").get_by_role("link", name=FAILED)
    for _ in range(2):
        link.click()
        page.locator(".plate-detail h3", has_text=FAILED).wait_for()
        page.locator(".thumbnail").first.click()
        page.locator(".plate-detail h3", has_text="Plate 1 &").wait_for()


def test_a_phone_has_legible_labels_and_links_that_land_below_the_bars(page):
    for name in section_names(page):
        page.locator(f"nav a[href='#{name}']").click()
        page.wait_for_selector(f"#{name}[data-state=drawn]")
        page.wait_for_function(
            "id => document.querySelector(`#${id} h2`).getBoundingClientRect().top < 720", arg=name
        )
        menu, title = page.locator("nav").bounding_box(), page.locator(f"#{name} h2").bounding_box()
        assert menu["y"] + menu["height"] <= title["y"] < 720, name
        assert illegible_labels(page.locator(f"#{name}")) == []
    assert serious_findings(page) == []


def test_the_menu_scrolls_in_a_low_window(page):
    page.set_viewport_size({"width": 1400, "height": 400})
    try:
        drawn(page, "hits")
        page.get_by_role("button", name="Print").focus()
        box = page.get_by_role("button", name="Print").bounding_box()
        assert box["y"] + box["height"] <= 400
        assert page.locator("nav").evaluate("menu => menu.scrollTop") > 0
    finally:
        page.set_viewport_size({"width": 390, "height": 720})


def test_a_swipe_scrolls_the_page_and_a_zoom_can_be_undone(browser, delivery, tmp_path):
    with opened(browser, delivery, tmp_path, width=390, has_touch=True) as page:
        plot = drawn(page, "distributions").locator("[data-plot]")
        shown = "plot => plot.layout.yaxis.range"
        whole, top, box = plot.evaluate(shown), page.evaluate("scrollY"), plot.bounding_box()
        x, y = box["x"] + 150, box["y"] + 250
        fingers = page.context.new_cdp_session(page)
        steps = [("touchStart", 0), *(("touchMove", step) for step in range(20, 140, 20))]
        for kind, step in steps:
            points = [{"x": x, "y": y - step}]
            fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        fingers.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
        page.wait_for_function("top => scrollY > top + 50", arg=top)
        assert plot.evaluate(shown) == whole

        plot.hover()
        page.mouse.down()
        plot.hover(position={"x": 280, "y": 100})
        page.mouse.up()
        reset = plot.get_by_role("button", name="Reset view")
        reset.wait_for()
        assert plot.evaluate(shown) != whole
        reset.click()
        reset.wait_for(state="hidden")
        assert plot.evaluate(shown) == whole


def test_the_notices_of_plotly_and_of_all_that_it_bundles_can_be_read(page):
    shown = page.locator("footer pre").text_content()
    script = plotly_file().read_text(encoding="utf-8")
    [licence] = [file for file in distribution("plotly").files if file.name == "LICENSE.txt"]
    assert "Permission is hereby granted" in licence.read_text()
    assert licence.read_text() in shown
    assert re.search(r"plotly\.js v[\d.]+\n\* Copyright", shown)
    notices = re.findall(r"@(?:license|copyright) [^\n\\]+", script)
    assert len(notices) > 3
    assert [notice for notice in notices if notice not in shown] == []
