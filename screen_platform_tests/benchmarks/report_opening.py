"""A large screen's report: its size, and how long each section takes beside a one-plate report's.

python -m screen_platform_tests.benchmarks.report_opening [PLATES]
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from screen_platform.features.reports import write_report, write_workbook
from screen_platform_tests.benchmarks import screens
from screen_platform_tests.browser import chromium
from screen_platform_tests.report.deliveries import deliver
from screen_platform_tests.report.pages import section_names

PLATES, WELLS, REPEATS = 1000, 1536, 3
TARGET_MB, TARGET_RATIO = 25, 2
OPENING = "opening, with the hits"
# Sections come into view one by one, so that no time includes a neighbour's. While the reader
# seems busy, none is drawn ahead.
ONE_BY_ONE = """
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("main > section:nth-of-type(n + 3):not([data-seen]) { display: none }");
    document.adoptedStyleSheets = [sheet];
    setInterval(() => dispatchEvent(new Event("pointerdown")), 200);
"""
VISIT = """async name => {
    const node = document.getElementById(name);
    node.dataset.seen = "";
    node.scrollIntoView();
    if (!node.dataset.state) {
        await new Promise(done => new MutationObserver(done).observe(node, { attributes: true }));
    }
    if (node.dataset.state !== "drawn") throw new Error(`${name} was not drawn`);
    await new Promise(requestAnimationFrame);
}"""


def seconds_by_section(browser, path):
    """The time that the page's thread worked, which other programs do not lengthen."""
    with browser.new_context(offline=True, viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()
        page.set_default_timeout(300_000)
        page.add_init_script(ONE_BY_ONE)
        tools = context.new_cdp_session(page)
        tools.send("Performance.enable")
        page.goto(path.as_uri())
        seconds, before = {}, 0
        for name in section_names(page)[1:]:
            page.evaluate(VISIT, name)
            metrics = tools.send("Performance.getMetrics")["metrics"]
            [now] = [metric["value"] for metric in metrics if metric["name"] == "ThreadTime"]
            seconds[name if seconds else OPENING], before = now - before, now
        return seconds


def compare(large, *small):
    """A section that one plate cannot have is held against the next of the `small` reports."""
    times = defaultdict(lambda: defaultdict(list))
    with chromium() as browser:
        for path in (large, *small) * REPEATS:
            for name, seconds in seconds_by_section(browser, path).items():
                times[name][path].append(seconds)
    print(f"| Section | Large (s) | Smallest (s) | Ratio (target: {TARGET_RATIO}x) |")
    print("|---|---|---|---|")
    for name, by_report in times.items():
        if large in by_report and len(by_report) > 1:
            many, few, *_ = map(median, by_report.values())
            print(f"| {name} | {many:.2f} | {few:.2f} | {many / few:.1f}x |")


def written(write, delivery, path):
    start = time.perf_counter()
    write(delivery, path)
    return f"{path.stat().st_size / 1e6:.1f} MB, written in {time.perf_counter() - start:.1f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plates", type=int, default=PLATES)
    n_plates = parser.parse_args().plates
    with TemporaryDirectory() as parent:
        reports = {n: Path(parent, f"{n}.html") for n in (1, 2, n_plates)}
        for n, path in reports.items():
            delivery = deliver(screens.viability(Path(parent, f"plates_{n}"), n, WELLS))
            report = written(write_report, delivery, path)
        print(f"Report of {n_plates:,} plates: {report} (target for {PLATES:,}: {TARGET_MB} MB)")
        print(f"Workbook: {written(write_workbook, delivery, Path(parent, 'large.xlsx'))}")
        del delivery
        compare(reports[n_plates], reports[1], reports[2])
