"""KcViab through the Python API beside base R, and through the command line beside its imports."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

from screen_platform import analyse
from screen_platform_tests.benchmarks.timing import cost_of, seconds_of, typical
from screen_platform_tests.public_data import public_data
from screen_platform_tests.real_screens import kcviab
from screen_platform_tests.simulated import PROGRAM, Folder

IMPORTS = (sys.executable, "-c", "import dagster, pandera.polars, duckdb")


def beside_r(folder, data, repeats):
    def ours():
        return analyse(folder)["hits"].filter(direction="down").height

    script = Path(__file__).with_name("kcviab.R")
    answers = [
        subprocess.check_output(["Rscript", script, data], text=True).split()
        for _ in range(repeats)
    ]
    assert {int(n_hits) for n_hits, _ in answers} == {ours()}
    theirs, seconds = median(float(taken) for _, taken in answers), seconds_of(ours, 3 * repeats)
    print(
        f"Python API {seconds:.3f} s, base R {theirs:.2f} s: {theirs / seconds:.1f}x (target 20x)"
    )


def tenfold(folder, parent):
    """The same library ten times over, as further layouts."""
    large = shutil.copytree(folder, parent / "tenfold")
    data, plates = public_data("plates/kcviab"), pl.read_csv(folder / "plates.csv")
    genes = pl.read_csv(
        data / "GeneIDs_Dm_HFA_1.1.txt",
        separator="\t",
        quote_char=None,
        infer_schema=False,
        truncate_ragged_lines=True,
    )
    lists, libraries = [], []
    for copy in range(10):
        prefix, shift = f"{copy}_" if copy else "", copy * plates["layout"].max()
        named = (prefix + pl.col(name) for name in ("file", "plate"))
        lists.append(plates.with_columns(*(n.name.keep() for n in named), pl.col("layout") + shift))
        libraries.append(genes.with_columns(pl.col("Plate").cast(int) + shift))
        for file in plates["file"]:
            # Another gain in each copy, or it would be ignored as a duplicate.
            rows = pl.read_csv(data / file, separator="\t", has_header=False)
            rows.with_columns((pl.nth(2) * (1 + copy / 37)).round().cast(int)).write_csv(
                large / f"{prefix}{file}", separator="\t", include_header=False
            )
    pl.concat(lists).write_csv(large / "plates.csv")
    pl.concat(libraries).write_csv(large / "genes.csv")
    settings = (large / "screen.yaml").read_text()
    settings = settings.replace(str(data / "FT*.txt"), "'*FT*.txt'")
    (large / "screen.yaml").write_text(
        settings.replace(str(data / "GeneIDs_Dm_HFA_1.1.txt"), "genes.csv")
    )
    return large


def with_own_files(folder, data):
    """So that a well can be changed."""
    for file in data.glob("FT*.txt"):
        shutil.copyfile(file, folder / file.name)
    settings = folder / "screen.yaml"
    settings.write_text(settings.read_text().replace(str(data / "FT*.txt"), "FT*.txt"))


def change_a_well(folder):
    path = min(folder.glob("FT*.txt"))
    rows = pl.read_csv(path, separator="\t", has_header=False)
    rows[200, 2] += 1000
    rows.write_csv(path, separator="\t", include_header=False)


def beside_imports(folder, large, parent, repeats):
    """In a home that holds a small screen. The well changes just before its run."""
    used, home = parent / "used", parent / "home"
    cost_of(PROGRAM, "run", Folder(parent / "earlier").path, "--home", used)

    def run(screen, *, is_first=False):
        if is_first:
            shutil.rmtree(home, ignore_errors=True)
            shutil.copytree(used, home)
        return cost_of(PROGRAM, "run", screen, "--home", home)

    rounds = []
    for _ in range(repeats):
        costs = [cost_of(*IMPORTS), run(folder, is_first=True), run(folder)]
        change_a_well(folder)
        rounds.append([*costs, run(folder)])
    imports, whole, again, changed = map(typical, zip(*rounds, strict=True))
    print(f"Imports: {imports}")
    for label, cost, target in (
        ("Whole run", whole, 3),
        ("One well changed", changed, 2),
        ("Unchanged", again, 1.5),
    ):
        print(f"{label}: {cost}: {cost.seconds / imports.seconds:.1f}x that (target {target}x)")
    if large:
        ten = typical([run(large, is_first=True) for _ in range(repeats)])
        print(
            f"Ten times the plates: {ten}: {ten.seconds / whole.seconds:.1f}x the whole run "
            "(target: at most 6x, under 1 GB)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two rounds, and no tenfold screen")
    is_quick, data = parser.parse_args().quick, public_data("plates/kcviab")
    repeats = 2 if is_quick else 5
    with TemporaryDirectory() as scratch:
        parent = Path(scratch)
        folder = kcviab(parent, data.parent, qc={"failed_plates": "keep"})
        large = None if is_quick else tenfold(folder, parent)
        with_own_files(folder, data)
        beside_r(folder, data, 1 if is_quick else repeats)
        beside_imports(folder, large, parent, repeats)
