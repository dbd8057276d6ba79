"""Imaging beside pycytominer, CytoTable, copairs and a plain permutation loop, on simulated plates.

Both sides' times leave out imports. `large` and `shuffled` have no peer: they measure the memory
for a plate of 1 million cells by 1,500 features, and need 25 GB of disk.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from screen_platform_tests.benchmarks.imaging_peers import inputs
from screen_platform_tests.benchmarks.peer_environments import peer_python

HERE = Path(__file__).parent / "imaging_peers"

COMPARISONS = {
    # name: task, peer, target, input
    "select": ("select", "pycytominer", 8, lambda p: inputs.profiles(p, 12, 384, 32, 1500)),
    "gaps": ("select", "pycytominer", 1, lambda p: inputs.profiles(p, 12, 384, 32, 1500, 0.001)),
    "aggregate": ("aggregate", "pycytominer", 2, lambda p: inputs.joined_cells(p, 100_000, 1500)),
    "csv": ("ingest", "CytoTable", 10, lambda p: inputs.cellprofiler(p, "csv", 24, 100, 1500)),
    "sites": ("ingest", "CytoTable", 10, lambda p: inputs.cellprofiler(p, "sites", 8, 100, 1500)),
    "sqlite": (
        "ingest",
        "CytoTable",
        10,
        lambda p: inputs.cellprofiler(p, "sqlite", 24, 100, 1500),
    ),
    "map": ("precision", "copairs", 30, lambda p: inputs.profiles(p, 12, 384, 32, 500)),
    "mp_value": ("mp_value", "plain loop", 50, lambda p: inputs.profiles(p, 3, 106, 6, 450)),
}
ALONE = {
    "large": lambda p: inputs.joined_cells(p, 1_000_000, 1500),
    "shuffled": lambda p: inputs.joined_cells(p, 1_000_000, 1500, True, "csv"),
}


def measure(python, side, task, path, repeats):
    command = [python, HERE / f"{side}.py", task, path, str(repeats)]
    return json.loads(subprocess.check_output(command, cwd=path.parent).splitlines()[-1])


def describe(side, found):
    return f"{side} {found['seconds']:.3f} s ({found['cpu']:.3f} s CPU), {found['mb']:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join([*COMPARISONS, *ALONE])}")
    arguments = parser.parse_args()
    for name in arguments.names or COMPARISONS:
        with tempfile.TemporaryDirectory() as folder:
            if name in ALONE:
                found = measure(
                    sys.executable, "ours", "ingest", ALONE[name](Path(folder, name)), 1
                )
                print(f"{name}: {describe('ours', found)} (target 2,048 MB)", flush=True)
                continue
            task, peer, target, simulate = COMPARISONS[name]
            path = simulate(Path(folder, name))
            ours = measure(sys.executable, "ours", task, path, 3)
            try:
                theirs = measure(peer_python(HERE), "theirs", task, path, 1)
            except subprocess.CalledProcessError:
                print(f"{name}: {describe('ours', ours)}; {peer} did not run", flush=True)
                continue
            print(
                f"{name}: {theirs['seconds'] / ours['seconds']:.1f}x (target {target}x) in "
                f"{ours['mb'] / theirs['mb']:.0%} of the memory; {describe('ours', ours)}; "
                f"{describe(peer, theirs)}; answers {ours['answer']} and {theirs['answer']}",
                flush=True,
            )
