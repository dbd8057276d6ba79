"""Trees, PAM and t-SNE on a simulated 5,000 x 500 matrix, beside SciPy, R and scikit-learn."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.manifold import TSNE, trustworthiness

from screen_platform.analysis.clustering import medoids
from screen_platform.analysis.clustering import tsne as our_tsne
from screen_platform.analysis.clustering.distances import Space
from screen_platform.analysis.clustering.neighbours import neighbourhood
from screen_platform.analysis.clustering.trials import judge, sensible_distances, try_trees

GROUPS = 10
SCIPY_NAMES = {
    "manhattan": "cityblock",
    "mcquitty": "weighted",
    "ward.D2": "ward",
    "ward.D": "ward",
}


def simulated(n, p=500, seed=20250117):
    """Overlapping groups in 20 hidden factors, with noise on every feature."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(GROUPS, 20))[rng.integers(GROUPS, size=n)] + rng.normal(size=(n, 20))
    return factors @ rng.normal(size=(20, p)) / 20**0.5 + rng.normal(size=(n, p))


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def report(what, peer, theirs, ours, target):
    ratio = f"{theirs / ours:.1f}x (target {target}x)"
    print(f"{what}: {ours:.2f} s against {theirs:.1f} s for {peer}, {ratio}")


def trial(values):
    """Ours also cuts each tree 20 ways and scores the cuts; SciPy takes each distance once."""

    def ours(values):
        spaces = [Space(values, values, name) for name in sensible_distances(values)]
        return judge(try_trees(spaces, [], 20), None, 20, 0.75)

    def theirs():
        scores = []
        for (distance,), pairs in judged.group_by("distance", maintain_order=True):
            distances = pdist(values, SCIPY_NAMES.get(distance, distance))
            for linkage in pairs["linkage"]:
                is_unsquared = linkage == "ward.D"
                given = np.sqrt(distances) if is_unsquared else distances
                merges = hierarchy.linkage(given, SCIPY_NAMES.get(linkage, linkage))
                merges[:, 2] **= 2 if is_unsquared else 1
                scores.append(hierarchy.cophenet(merges, distances)[0])
        return scores

    ours(values[:100])
    judged, our_seconds = timed(ours, values)
    scores, their_seconds = timed(theirs)
    report(f"Trial of {judged.height} trees", "SciPy", their_seconds, our_seconds, 3)
    difference = np.abs(judged["cophenetic"].to_numpy() - scores).max()
    print(f"  cophenetic correlations differ by at most {difference:.0e}")


def pam(values):
    medoids.pam(Space(values[:100], values[:100]).square, GROUPS)
    square, our_measuring = timed(lambda: Space(values, values).square)
    found, our_searching = timed(medoids.pam, square, GROUPS)
    with tempfile.TemporaryDirectory() as folder:
        values.tofile(path := Path(folder) / "matrix.bin")
        command = [
            "Rscript",
            Path(__file__).with_name("pam.R"),
            path,
            str(len(values)),
            str(GROUPS),
        ]
        measuring, searching, objective = map(float, subprocess.check_output(command).split())
    report("PAM from the matrix", "R", measuring + searching, our_measuring + our_searching, 5)
    report("PAM from the distances", "R", searching, our_searching, 5)
    print(
        f"  mean distance to the medoid: {square[found].min(axis=0).mean():.8f}, R {objective:.8f}"
    )


def tsne(values):
    def ours(values):
        return our_tsne.layout(neighbourhood(values, 90, seed=1), 30)

    ours(values[:100])
    layout, our_seconds = timed(ours, values)
    theirs, their_seconds = timed(
        TSNE(perplexity=30, random_state=1, n_jobs=-1).fit_transform, values
    )
    report("t-SNE", "scikit-learn", their_seconds, our_seconds, 2)
    trust = [trustworthiness(values, found, n_neighbors=10) for found in (layout, theirs)]
    print(f"  trustworthiness at 10 neighbours: {trust[0]:.4f}, scikit-learn {trust[1]:.4f}")


def main():
    benchmarks = {"trial": trial, "pam": pam, "tsne": tsne}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=benchmarks)
    parser.add_argument("--samples", type=int, default=5000)
    options = parser.parse_args()
    for name in [options.only] if options.only else benchmarks:
        benchmarks[name](simulated(options.samples))
