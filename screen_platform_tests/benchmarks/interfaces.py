"""Every feature through Python, the command line, a run from the UI, SQL and the report."""

import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from screen_platform_tests.benchmarks import screens
from screen_platform_tests.benchmarks.timing import cost_of
from screen_platform_tests.browser import chromium
from screen_platform_tests.pipeline.served import graphql, served, stop_sensors, wait_for
from screen_platform_tests.report.pages import drawn, section_names
from screen_platform_tests.simulated import PROGRAM, Folder, Lab

FEATURES = {
    # name: usual size, its unit, the main table
    "viability": (50, "plates", "hits"),
    "dose_response": (1000, "curves", "gr_metrics"),
    "synergy": (200, "blocks", "synergy_scores"),
    "cell_cycle": (6, "plates", "cell_cycle_shifts"),
    "morphology": (6, "plates", "phenotype_distances"),
    "clustering": (500, "samples", "clusters"),
    "prediction": (200, "samples", "predictions"),
    "comparison": (200, "samples", "differential_features"),
}
LAUNCH = """mutation($key: String!) { launchRun(executionParams: {
    selector: {repositoryLocationName: "screen_platform", repositoryName: "__repository__",
               jobName: "analyse_screen"},
    executionMetadata: {tags: [{key: "dagster/partition", value: $key}]}
}) { ... on LaunchRunSuccess { run { id } } } }"""
STATUS = "query($id: ID!) { runOrError(runId: $id) { ... on Run { status } } }"


def from_the_ui(folder, parent):
    """From the click to the run's end, in a home that knows the screen but has no results of it."""
    lab = Lab(parent / "served", watch_seconds=3600)
    lab.command("run", shutil.copytree(folder, lab.home.screens / folder.name, ignore=_data))
    with served(lab.home) as address:
        stop_sensors(address)
        shutil.copytree(folder, lab.home.screens / folder.name, dirs_exist_ok=True)
        start = time.perf_counter()
        run = graphql(address, LAUNCH, key=folder.name)["launchRun"]["run"]
        wait_for(lambda: graphql(address, STATUS, **run)["runOrError"]["status"] == "SUCCESS")
        return time.perf_counter() - start


def _data(_, names):
    return [name for name in names if name != "screen.yaml"]


def opening(path):
    """Seconds until the first two sections are drawn, and until all are."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(300_000)
        start, times = time.perf_counter(), []
        page.goto(path.as_uri())
        for name in section_names(page):
            drawn(page, name)
            times.append(time.perf_counter() - start)
    return times[1], times[-1]


def measure(feature, size, parent, *, is_first):
    _, unit, table = FEATURES[feature]
    folder, lab = getattr(screens, feature)(parent / feature, size), Lab(parent / "home")
    lab.command("run", Folder(parent / "earlier").path)
    if is_first:
        # Compiles what has never been compiled on this machine.
        cost_of(PROGRAM, "run", folder, "--home", parent / "warm")
    script = f"import screen_platform; screen_platform.analyse({str(folder)!r})[{table!r}]"
    costs = [
        cost_of(sys.executable, "-c", script),
        cost_of(PROGRAM, "run", folder, "--home", lab.home.root),
        f"{from_the_ui(folder, parent):.1f} s",
        cost_of(PROGRAM, "sql", f"from {table}", "--home", lab.home.root),
        "{:.1f} s, {:.1f} s".format(*opening(lab.home.deliverables(feature)["report"])),
    ]
    print(f"| {feature} | {size:,} {unit} | {' | '.join(map(str, costs))} |", flush=True)


def main():
    print("| Feature | Size | Python | CLI | UI | SQL | Report: first, all |")
    for feature in sys.argv[1:] or FEATURES:
        for factor in (1, 10):
            with TemporaryDirectory() as parent:
                measure(feature, factor * FEATURES[feature][0], Path(parent), is_first=factor == 1)
