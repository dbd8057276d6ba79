"""A morphology screen and a matrix to cluster, both simulated, through `run` and in Python."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from screen_platform_tests.benchmarks import screens
from screen_platform_tests.benchmarks.timing import cost_of
from screen_platform_tests.simulated import PROGRAM, Lab


def by_run(folder):
    """In a home that has had a run of this kind, which also compiles what is not yet compiled."""
    return cost_of(PROGRAM, "run", folder, "--home", folder.parent / "home")


def in_python(folder, *tables):
    script = (
        f"import screen_platform as s; a = s.analyse({str(folder)!r}); [a[t] for t in {tables}]"
    )
    return cost_of(sys.executable, "-c", script)


def morphology(parent, n_plates):
    Lab(parent / "home")
    by_run(screens.morphology(parent / "earlier", 3))
    cost = by_run(screens.morphology(parent / "whole", n_plates))
    print(f"Morphology, {n_plates} plates of 500 features, through `run`: {cost}")
    print("  targets: 60 plates in 11 s, and 600 under 4,000 MB")


def clustering(parent, n_samples):
    Lab(parent / "home")
    by_run(screens.clustering(parent / "earlier", 100))
    folder = screens.clustering(parent / "whole", n_samples)
    run, alone = by_run(folder), in_python(folder, "clusters")
    with_maps = in_python(folder, "clusters", "embeddings")
    print(f"Clustering {n_samples:,} samples through `run`: {run}")
    print(f"  Python, the clusters: {alone}: {run.seconds / alone.seconds:.2f}x (target 1.5x)")
    print(f"  Python, with the maps: {with_maps}: {run.seconds / with_maps.seconds:.2f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="12 plates and 2,000 samples")
    parser.add_argument("--plates", type=int, help="by default 60; 0 leaves morphology out")
    parser.add_argument("--samples", type=int, help="by default 5,000; 0 leaves clustering out")
    options = parser.parse_args()
    for measure, stated, usual in (
        (morphology, options.plates, 12 if options.quick else 60),
        (clustering, options.samples, 2000 if options.quick else 5000),
    ):
        if size := usual if stated is None else stated:
            with TemporaryDirectory() as parent:
                measure(Path(parent), size)
