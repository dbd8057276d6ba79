"""Takes the README's pictures from a home in which the demo has run."""

import sys

from screen_platform.common.wells import ROW_NAMES
from screen_platform.warehouse.home import Home
from screen_platform_tests.browser import chromium
from screen_platform_tests.reference_pages import DOCS
from screen_platform_tests.report.pages import drawn
from screen_platform_tests.review.reviewing import served_for_review
from screen_platform_tests.tutorial_pictures import shoot_decision

GRAPH = {"x": 600, "y": 340, "width": 1740, "height": 560}


def picture_review(page, server):
    """The preview of masking the row of the strongest hit. Nothing is saved."""
    page.goto(f"{server.url}/screens/demo_sirna_library")
    hits = drawn(page, "hits")
    hits.get_by_role("button", name="Details").first.click()
    plate, well = hits.locator("dt:text-is('Wells') + dd").inner_text().split(",")[0].split()
    maps = drawn(page, "heat_maps")
    maps.locator(f".thumbnail[title='{plate}']").click()
    maps.locator(f".plate-detail text[data-row='{ROW_NAMES.index(well[:-2])}']").click()
    shoot_decision(page, maps, "clogged tip", "review.png")


if __name__ == "__main__":
    home = Home.at(sys.argv[1])
    with chromium() as browser, served_for_review(home) as server:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.goto(home.deliverables("demo_sirna_library")["report"].as_uri())
        drawn(page, "hits")
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=DOCS / "pictures/report.png")
        picture_review(page, server)

        page.set_viewport_size({"width": 2400, "height": 900})
        page.goto(f"{server.dagster}/asset-groups")
        page.get_by_role("button", name="Materialize all").wait_for()
        page.wait_for_timeout(6000)
        page.screenshot(path=DOCS / "pictures/assets.png", clip=GRAPH)
