"""One screen of many plates of 1536 wells, from files to an open report."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from screen_platform_tests.benchmarks import screens
from screen_platform_tests.benchmarks.interfaces import opening
from screen_platform_tests.benchmarks.timing import Cost, cost_of
from screen_platform_tests.simulated import PROGRAM


def run(parent, n_plates):
    folder, home = (
        screens.viability(parent / f"p{n_plates}", n_plates, 1536),
        parent / f"{n_plates}",
    )
    cost = cost_of(PROGRAM, "run", folder, "--home", home)
    print(f"Run of {n_plates:,} plates: {cost}")
    return cost, home / f"reports/{folder.name}.html"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plates", type=int, default=1000)
    n_plates = parser.parse_args().plates
    n_fewer = n_plates // 4
    with TemporaryDirectory() as parent:
        (fewer, _), (all_of_them, report) = (run(Path(parent), n) for n in (n_fewer, n_plates))
        share = (1000 - n_fewer) / (n_plates - n_fewer)
        line = (low + share * (high - low) for low, high in zip(fewer, all_of_them, strict=True))
        print(f"  1,000 plates, on the line through those: {Cost(*line)} (target: 23 s)")
        print("  With --plates 10000, the target is under 8,000 MB")
        first, whole = opening(report)
        size = report.stat().st_size / 2**20
        print(f"Report of {size:.0f} MB: verdict and hits in {first:.1f} s, all in {whole:.0f} s")
