"""SIGKILL at random moments of runs, half of them while the warehouse is being published."""

import argparse
import random
import subprocess
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from screen_platform_tests.simulated import PROGRAM, Folder, Lab, map_text

TABLES = ["raw_plates", "normalised_wells", "plate_qc", "well_scores", "hits", "plate_status"]


def contents(lab):
    return lab.sql(" union all ".join(f"select sum(hash({name})) from {name}" for name in TABLES))


def write_version(folder, version):
    folder.write("plate_maps/map.csv", map_text(B03=f"version {version}"))
    folder.add_plate("P4", positive=0.05 + version / 100)
    (folder.path / "raw/P5.csv").unlink() if version else folder.add_plate("P5")


def survive(parent, n_kills, seed=0):
    """Counts how the kills left the screen. Every third run after a kill is killed in its turn."""
    lab, folder, rng = Lab(parent / "home"), Folder(parent / "pilot"), random.Random(seed)
    lab.run(Folder(parent / "bystander"))
    whole = []
    for version in (0, 1):
        write_version(folder, version)
        start = time.perf_counter()
        assert lab.command("run", folder.path).returncode == 0
        whole.append(contents(lab))
    seconds, outcomes, is_finished = time.perf_counter() - start, Counter(), True
    while outcomes.total() < n_kills:
        if is_finished:
            write_version(folder, version := 1 - version)
        command = [PROGRAM, "run", folder.path, "--home", lab.home.root]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
            if is_aimed := is_finished and rng.random() < 0.5:
                while run.poll() is None and not any(lab.home.root.glob(".draft-*.duckdb")):
                    time.sleep(0.002)
            time.sleep(rng.uniform(0, 0.25) if is_aimed else rng.uniform(0.2, 1) * seconds)
            run.kill()
        found = contents(lab)
        assert found in whole, "the warehouse is torn"
        if run.returncode:
            is_publishing = any(lab.home.root.glob(".draft-*.duckdb"))
            state = "after" if found == whole[version] else "before"
            outcomes[f"{state}, killed while publishing" if is_publishing else state] += 1
        if is_finished := rng.random() > 1 / 3 or outcomes.total() == n_kills:
            done = lab.command("run", folder.path)
            assert done.returncode == 0, done.stdout
            assert contents(lab) == whole[version]
            assert lab.sql("from result_status where not is_current") == []
            assert not list(lab.home.root.rglob(".draft-*"))
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    with TemporaryDirectory() as parent:
        outcomes = survive(Path(parent), parser.parse_args().kills)
    print(f"{outcomes.total()} kills left the screen whole: {dict(outcomes)}")
