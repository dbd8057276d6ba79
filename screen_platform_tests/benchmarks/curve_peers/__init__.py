"""Run the curve-fitting peers in an environment of their own, and time ourselves beside them."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import polars as pl

from screen_platform_tests.benchmarks.peer_environments import peer_python
from screen_platform_tests.benchmarks.timing import seconds_of

HERE = Path(__file__).parent
SEED = 20250117


def peer_count(description, default):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--sample", type=int, default=default, help="how many the peers are timed on; 0 for all"
    )
    return parser.parse_args().sample


def seeded_sample(table, key, count):
    """The rows of `count` values of `key`, and the factor from their time to the whole table's."""
    every = table[key].unique().sort()
    chosen = every.sample(count, seed=SEED) if 0 < count < len(every) else every
    print(f"Peers run on {len(chosen):,} of {len(every):,} (seed {SEED}); times are scaled to all.")
    return table.filter(pl.col(key).is_in(chosen.implode())), len(every) / len(chosen)


def run_peer(script, table):
    """What the script prints. Its `seconds` leave out imports and reading the table."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        table.write_csv(path)
        return json.loads(subprocess.check_output([peer_python(HERE), HERE / script, path]))


def time_ours(analyse):
    """The median of five runs, after one that loads the compiled code."""
    seconds = seconds_of(analyse)
    print(f"screen_platform: {seconds:.3f} s on {os.cpu_count()} cores")
    return seconds


def print_ratio(peer, seconds, ours, target):
    print(f"{peer}: {seconds:.1f} s, {seconds / ours:.0f}x ours (target {target}x)")
