"""The waits under `serve` and for the demo; then every feature through Python, the command line, a
run from the UI, SQL and the report."""

import argparse
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from screen_platform.common.stamps import file_stamp
from screen_platform.warehouse.home import Home
from screen_platform_tests.benchmarks import screens
from screen_platform_tests.benchmarks.timing import cost_of
from screen_platform_tests.browser import chromium
from screen_platform_tests.pipeline.served import graphql, served, stop_sensors, wait_for
from screen_platform_tests.report.pages import drawn, section_names
from screen_platform_tests.simulated import PROGRAM, Folder, Lab

FEATURES = {
    # name: usual size, its unit, the main table
    "viability": (50, "plates", "hits"),
    "inhibition": (50, "plates", "hits"),
    "kinetics": (20, "plates", "kinetic_wells"),
    "genes": (2000, "genes", "gene_scores"),
    "compounds": (400, "compounds", "compound_support"),
    "triage": (20, "plates", "triage"),
    "potency": (400, "curves", "potency_summary"),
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


def launched(address, screen):
    """Seconds from the click to the run's end."""
    start = time.perf_counter()
    run = graphql(address, LAUNCH, key=screen)["launchRun"]["run"]
    wait_for(
        lambda: graphql(address, STATUS, **run)["runOrError"]["status"] == "SUCCESS", every_s=0.1
    )
    return time.perf_counter() - start


def cpu_share(seconds):
    """Of one core, that the servers take meanwhile."""
    servers = psutil.Process().children(recursive=True)
    before = sum(sum(server.cpu_times()[:2]) for server in servers)
    time.sleep(seconds)
    return (sum(sum(server.cpu_times()[:2]) for server in servers) - before) / seconds


def await_rest():
    """The servers answer before all of them have finished starting."""
    wait_for(lambda: cpu_share(1) < 0.3, ignoring=[psutil.NoSuchProcess], every_s=0)


def under_serve(parent, repeats):
    """With the default settings. Each round adds a plate to a screen of three."""
    lab, folder = Lab(parent / "home"), Folder(parent / "pilot")
    (lab.home.root / "platform.yaml").unlink()
    lab.command("run", folder.path)
    arrivals, clicks, commands = [], [], []
    with served(lab.home) as address:
        for n in range(repeats):
            await_rest()
            time.sleep(random.uniform(0, 4))
            folder.add_plate(f"A{n}")
            arrivals.append(until_in_sql(lab, f"A{n}"))
        stop_sensors(address)
        for n in range(repeats):
            await_rest()
            folder.add_plate(f"B{n}")
            clicks.append(launched(address, folder.name))
            await_rest()
            folder.add_plate(f"C{n}")
            commands.append(cost_of(PROGRAM, "run", folder.path, "--home", lab.home.root).seconds)
    click, command = median(clicks), median(commands)
    print(f"From the UI {click:.1f} s, `run` {command:.1f} s: {click / command:.2f}x (target 1.2x)")
    print(
        f"A complete file until its rows are in SQL: {median(arrivals):.1f} s, at most "
        f"{max(arrivals):.1f} s: {max(arrivals) / command:.1f}x `run` (target: under 10 s)"
    )
    return command


def until_in_sql(lab, plate):
    """It asks only a new file, so as to take no time from the run."""
    start = time.perf_counter()
    while True:
        stamp = file_stamp(lab.home.warehouse)
        if lab.sql(f"from plate_qc where plate = '{plate}'"):
            return time.perf_counter() - start
        wait_for(lambda stamp=stamp: file_stamp(lab.home.warehouse) != stamp, every_s=0.05)


def cold_demo(parent, small_run_s):
    home, start = Home(parent / "demo"), time.perf_counter()
    cold = os.environ | {"NUMBA_CACHE_DIR": str(parent / "numba")}
    command = [PROGRAM, "demo", "--home", home.root]
    subprocess.run(command, env=cold, stdout=subprocess.DEVNULL, check=True)
    seconds, n_screens = time.perf_counter() - start, len(list(home.screens.iterdir()))
    print(
        f"The demo's {n_screens} screens with nothing compiled: {seconds:.0f} s: "
        f"{seconds / small_run_s:.0f}x that `run` (target: under 38 s)"
    )


def from_the_ui(folder, parent):
    """In a home that knows the screen but has no results of it."""
    lab = Lab(parent / "served", watch_seconds=3600)
    lab.command("run", shutil.copytree(folder, lab.home.screens / folder.name, ignore=_data))
    with served(lab.home) as address:
        stop_sensors(address)
        shutil.copytree(folder, lab.home.screens / folder.name, dirs_exist_ok=True)
        await_rest()
        return launched(address, folder.name)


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the waits alone, in two rounds")
    parser.add_argument("features", nargs="*", help=f"only these: {', '.join(FEATURES)}")
    options = parser.parse_args()
    if not options.features:
        with TemporaryDirectory() as parent:
            cold_demo(Path(parent), under_serve(Path(parent), 2 if options.quick else 5))
        if options.quick:
            return
    print("| Feature | Size | Python | CLI | UI | SQL | Report: first, all |")
    for feature in options.features or FEATURES:
        for factor in (1,) if options.quick else (1, 10):
            with TemporaryDirectory() as parent:
                measure(feature, factor * FEATURES[feature][0], Path(parent), is_first=factor == 1)
