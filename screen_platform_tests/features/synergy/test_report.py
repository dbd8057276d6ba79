import numpy as np
import polars as pl
import pytest

from screen_platform_tests.analysis.synergy.inputs import (
    GRID,
    SERIES,
    alone,
    anchored,
    bliss_pair,
    effect,
    independent,
    listed,
    loewe_pair,
    matrix,
    ray,
)
from screen_platform_tests.axe import serious_findings
from screen_platform_tests.features.dose_response.screens import screen_folder
from screen_platform_tests.report.deliveries import deliver
from screen_platform_tests.report.pages import (
    drawn,
    illegible_labels,
    opened,
    sheet_rows,
    traces,
    workbook,
)


@pytest.fixture(scope="module")
def delivery(tmp_path_factory):
    """A + B gains 20 points over Bliss; D + E + F gains 9 at F's top dose; X + Y has no margins."""
    blocks = [
        matrix(lambda a, b: bliss_pair(a, b) + 20 * (a * b > 0)),
        matrix(
            lambda a, b, c: independent(bliss_pair(a, b), 10 * c) + 9 * (a * b > 0) * (c == 3),
            "DEF",
            [GRID, GRID, [0, 1, 2, 3]],
        ),
        matrix(bliss_pair, "XY", [GRID[1:], GRID[1:]]),
    ]
    settings = {"responses": "d.csv", "constants": {"dose_unit": "uM"}}
    tables = {"d.csv": pl.concat(blocks, how="diagonal")}
    return deliver(screen_folder(tmp_path_factory.mktemp("pairs"), "s", settings, tables))


def test_each_block_shows_its_matrix_map_and_surface_for_a_model(browser, delivery, tmp_path):
    with opened(browser, delivery, tmp_path) as page:
        section = drawn(page, "synergy")
        block = section.locator(".block")

        def grid(name):
            return np.array(traces(section, name)[0]["z"], dtype=float)

        block.get_by_label("Model").select_option("Bliss")
        assert block.locator("h3").inner_text().startswith("A + B")
        np.testing.assert_allclose(
            grid("response")[:, 0], [bliss_pair(a, 0) for a in GRID], atol=0.1
        )
        np.testing.assert_allclose(grid("map")[1:, 1:], 20)
        np.testing.assert_allclose(grid("surface"), np.pad(np.full((5, 5), 20), (1, 0)))
        assert sum(len(trace["x"]) for trace in traces(section, "blocks")) == 5

        section.get_by_role("cell", name="D + E + F").click()
        np.testing.assert_allclose(grid("map")[1:, 1:], 9)
        block.get_by_label("F", exact=True).select_option("1 µM")
        np.testing.assert_allclose(grid("map")[1:, 1:], 0)

        section.get_by_role("cell", name="X + Y").click()
        assert "a single agent is missing" in block.inner_text()
        assert "not scored, rather than additive" in page.locator("#summary").inner_text()


def test_an_antagonistic_pair_has_no_window_and_its_surface_lets_the_page_scroll(browser, tmp_path):
    block = matrix(lambda a, b: bliss_pair(a, b) - 30 * (a * b > 0))
    settings = {"responses": "d.csv", "constants": {"dose_unit": "uM"}}
    delivery = deliver(screen_folder(tmp_path, "s", settings, {"d.csv": block}))
    with opened(browser, delivery, tmp_path, width=390) as page:
        section = drawn(page, "synergy")
        calls = section.locator(".block-calls").inner_text()
        assert "antagonistic" in calls and "window" not in calls
        assert not section.locator("[data-plot=map]").evaluate("plot => plot.layout.shapes")
        assert illegible_labels(section) == []

        surface = section.locator("[data-plot=surface]")
        eye = "plot => plot.layout.scene.camera.eye"
        surface.hover()
        first, top = surface.evaluate(eye), page.evaluate("scrollY")
        page.mouse.wheel(0, -40)
        page.wait_for_function("top => scrollY < top", arg=top)
        assert surface.evaluate(eye) == first

        surface.hover()
        page.mouse.down()
        surface.hover(position={"x": 60, "y": 100})
        page.mouse.up()
        reset = surface.get_by_role("button", name="Reset view")
        reset.click()
        reset.wait_for(state="hidden")
        seen = surface.evaluate("plot => plot._fullLayout.scene._scene.getCamera().eye")
        assert seen == pytest.approx(first, abs=0.01)
        assert serious_findings(page) == []


def test_the_workbook_leads_with_the_most_synergistic_block(delivery, tmp_path):
    book = workbook(delivery, tmp_path)
    first = sheet_rows(book["Synergy"])[0]

    assert (first["combination"], first["call"]) == ("A + B", "synergistic")
    assert first["bliss"] == pytest.approx(20)
    assert {"Synergy by dose", "Synergy single agents"} <= set(book.sheetnames)


def test_a_ray_has_its_isobologram_and_an_anchor_its_curves(browser, tmp_path):
    def sensitised(z, c):
        return independent(effect(z, 0.02 if c else 0.1), 30 * c)

    pairs = [
        listed(loewe_pair(0.25), alone(SERIES, SERIES) + ray(0.5)),
        listed(sensitised, alone(SERIES, [1]) + anchored(1), "ZC"),
    ]
    settings = {"responses": "d.csv", "constants": {"dose_unit": "uM"}}
    delivery = deliver(screen_folder(tmp_path, "s", settings, {"d.csv": pl.concat(pairs)}))

    with opened(browser, delivery, tmp_path) as page:
        summary = page.locator("#summary").inner_text()
        assert "2 of 2 combinations synergistic" in summary
        assert "combination index 0.25." in summary and "potency shift 5." in summary
        assert "additive" not in drawn(page, "synergy").inner_text()

        additive, _, mixture, *_ = traces(drawn(page, "isobolograms"), "isobologram")
        assert additive["x"] + additive["y"] == pytest.approx([0.1, 0, 0, 0.3], rel=1e-3)
        assert mixture["x"] + mixture["y"] == pytest.approx([0.015, 0.03], rel=1e-3)

        by_itself, with_anchor = traces(drawn(page, "anchors"), "series")
        for trace, anchor in ((by_itself, 0), (with_anchor, 1)):
            expected = [sensitised(dose, anchor) for dose in sorted(SERIES)]
            np.testing.assert_allclose(trace["y"], expected, atol=0.06)

    shift = sheet_rows(workbook(delivery, tmp_path)["Potency shifts"])[0]
    assert (shift["treatment"], shift["treatment_2"], round(shift["shift"])) == ("Z", "C", 5)
