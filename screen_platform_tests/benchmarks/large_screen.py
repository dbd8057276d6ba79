"""One screen of 1,000 plates of 1536 wells, from files to an open report."""

from pathlib import Path
from tempfile import TemporaryDirectory

from screen_platform_tests.benchmarks import screens
from screen_platform_tests.benchmarks.interfaces import opening
from screen_platform_tests.benchmarks.timing import cost_of
from screen_platform_tests.simulated import PROGRAM


def main():
    with TemporaryDirectory() as parent:
        folder, home = screens.viability(Path(parent, "large"), 1000, 1536), Path(parent, "home")
        print(f"Run: {cost_of(PROGRAM, 'run', folder, '--home', home)} (target: under 3 GB)")
        report = home / "reports/large.html"
        first, whole = opening(report)
        size = report.stat().st_size / 2**20
        print(f"Report of {size:.0f} MB: verdict and hits in {first:.1f} s, all in {whole:.0f} s")
