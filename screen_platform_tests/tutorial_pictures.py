"""Takes the tutorial's pictures, by following it up to the review. Run it with `python -m`."""

from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from screen_platform.warehouse.home import Home
from screen_platform_tests.browser import chromium
from screen_platform_tests.reference_pages import DOCS
from screen_platform_tests.report.pages import drawn
from screen_platform_tests.review.reviewing import review_server
from screen_platform_tests.tutorial import steps, typed


def take_pictures(page, server):
    page.goto(f"{server.url}/screens/pilot")
    drawn(page, "hits")
    page.get_by_label("Decide on SIM0003").wait_for()
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=DOCS / "pictures/tutorial_summary.png")

    maps = drawn(page, "heat_maps")
    maps.locator(".thumbnail[title=SIM0001]").click()
    first, last = (maps.locator(f".plate-detail [data-well={well}]") for well in ("F10", "G11"))
    first.drag_to(last)
    shoot_decision(page, maps, "bubbles", "tutorial_mask.png")


def shoot_decision(page, maps, reason, name):
    page.get_by_label("Reason").last.fill(reason)
    page.get_by_label("By", exact=True).fill("qc")
    page.wait_for_selector(".effects:not([aria-busy]) [data-effect=hits]")
    maps.evaluate("node => node.scrollIntoView()")
    page.evaluate("document.activeElement.blur()")
    page.screenshot(path=DOCS / "pictures" / name)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        every_command = (arguments for commands, _ in steps() for arguments in commands)
        for arguments in takewhile(["serve"].__ne__, every_command):
            typed(arguments, folder)
        with chromium() as browser, review_server(Home.at(Path(folder, "screen_home"))) as server:
            take_pictures(browser.new_page(viewport={"width": 1300, "height": 800}), server)
