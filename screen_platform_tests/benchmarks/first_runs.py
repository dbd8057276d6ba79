"""How many of the public data sets `init` takes to a right report, with nothing edited.

python -m screen_platform_tests.benchmarks first_runs [NAME...]

What is right comes from each data set's README. Sets without readings are not tried.
"""

import io
import shutil
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from screen_platform import InputError, analyse
from screen_platform.commands.init import init_screen
from screen_platform_tests.public_data import ROOT


@dataclass(frozen=True)
class Right:
    """What a right report of some files shows. None is not judged."""

    files: str
    """Globs, with spaces between them."""
    plates: int = 0
    readouts: int | None = None
    negative: str | None = None
    positive: str | None = None
    treatments: int | None = None
    """The samples' different names."""
    rows: dict[str, int | None] = field(default_factory=dict)
    """Tables that must have rows, with their number if it is known."""


def curves(files, n=None):
    return Right(files, rows={"dose_response_metrics": n})


def blocks(files, n):
    return Right(files, rows={"synergy_scores": n})


CYCLE, PROFILES = {"cell_cycle_fractions": None}, {"phenotype_distances": None}
CURVES, GROWTH = {"dose_response_metrics": None}, {"gr_metrics": None}
TOY: dict[str, int | None] = {"gr_metrics": 48}
SHARED = {
    "kcviab": Right("plates/kcviab/*", 114, 1, rows={"hits": None}),
    "breeze": Right("plates/breeze/*", 16, 1, "dmso", "BzCl", 132, CURVES),
    "vcfg": Right("plates/vcfg_pmmsq033/*", 1, 2, "vehicle", "Staurosporine"),
    "inglese": Right("plates/inglese/*", 42, 1, rows={"hits": None}),
    "nanobret": Right("assays/nanobret/*", 2, 1, treatments=16, rows=CURVES),
    "flipr": Right("assays/flipr/*", 1, 1, treatments=1, rows={"dose_response_metrics": 4}),
    "enzyme": Right("assays/enzyme/*", 1, 1, rows={"dose_response_metrics": 1}),
    "cmt1a": curves("assays/qhts_cmt1a.csv.gz", 966),
    "a1at": curves("assays/qhts_a1at.csv.gz", 1545),
    "tox21": curves("assays/tox21_era.csv.gz", 103),
    "worked_examples": curves("assays/worked_examples*.csv"),
    "columbus_hela": Right("cell_cycle/columbus_hela*", 1, 1, treatments=2, rows=CYCLE),
    "rpe1_one": Right("cell_cycle/*plate1860*", 1, 1, "NT", rows=CYCLE),
    "rpe1_three": Right("cell_cycle/*3plates*", 3, 1, "NT", rows=CYCLE),
    "example_human": Right("morphology/single_cell/example_human/*", 1, 1),
    "jump": Right("morphology/single_cell/jump*", 1, 1),
    "nf1": Right("morphology/single_cell/nf1*", 1, 1),
    "cell_health": Right("morphology/single_cell/cell_health*", 1, 1),
    "htqc": Right("morphology/single_cell/htqc*", 1, 1),
    "speckles": Right("morphology/single_cell/*speckles*", 1, 1),
    "image_qc": Right("morphology/image_qc/*", 2, rows={"image_qc": 3300}),
    "bbbc021": Right("morphology/profiles/bbbc021*", 55, None, "DMSO", None, 38, PROFILES),
    "lincs": Right("morphology/profiles/lincs*", 1, None, "DMSO", rows=PROFILES),
    "mcf10a": Right("dose_response/mcf10a*", rows=GROWTH),
    "breast": Right("dose_response/breast*", rows=GROWTH | {"static_toxic_metrics": None}),
    "breeze_wells": Right("dose_response/breeze*", 16, 1, "dmso", "BzCl", 132, CURVES),
    "gdsc": Right("dose_response/gdsc*", 120, 1, "NC-1", rows=CURVES),
    "hts007": Right("dose_response/hts007_wells*", 16, 1, treatments=27, rows=GROWTH),
    "hts007_72h": Right("dose_response/hts007_72h*", rows={"gr_metrics": 216}),
    "ccle": curves("dose_response/ccle*", 11670),
    "toy_a": Right("dose_response/toy/caseA.tsv", rows=TOY),
    "toy_b": Right("dose_response/toy/caseB_*_averaged* dose_response/toy/caseB_data*", rows=TOY),
    "toy_c": Right("dose_response/toy/caseC.tsv", rows=TOY),
    "mathews2": blocks("synergy/mathews2.csv", 2),
    "oneil2": blocks("synergy/oneil2*", 2),
    "three_drugs": blocks("synergy/ncats*", None),
    "mathews466": blocks("synergy/mathews466*", 466),
    "decrease": blocks("synergy/decrease*", 210),
    "oneil_ovarian": blocks("synergy/oneil_ovarian*", None),
    "counts": Right("statistics/counts*", rows={"differential_features": None}),
    "proteins": Right(
        "statistics/matrix.csv statistics/samples.csv", rows={"differential_features": 16}
    ),
    "serum": Right("statistics/asd*", rows={"differential_features": None}),
    **{
        name: Right(f"instruments/{name}/*", plates)
        for name, plates in {
            **{"bmg_mars": 2, "cellomics": 2, "columbus": 1, "envision": 5, "gen5": 5},
            **{"harmony": 2, "incucyte": 2, "opera": 2, "softmax": 3, "tecan": 6},
        }.items()
    },
}


def gather(root, right, folder):
    """The files, in a folder of their own."""
    folder.mkdir()
    for path in (path for pattern in right.files.split() for path in root.glob(pattern)):
        (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / path.name)
    return folder


def faults(analysis, right):
    yield from (str(p)[:200] for p in analysis.screen.problems if p.severity == "error")
    statuses = analysis["plate_status"]["status"]
    if (n := (statuses == "analysed").sum()) != right.plates:
        yield f"{n} plates"
    wells = analysis["normalised_wells"]
    described = analysis.screen.frames.get("imaged_wells", wells)
    named = described.filter(~pl.col("treatment").str.contains(":[A-Z]+[0-9]+$"))
    found = {
        "readouts": wells["readout"].n_unique(),
        "treatments": named.filter(role="sample")["treatment"].n_unique(),
        "negative": " ".join(named.filter("is_reference")["treatment"].unique()),
        "positive": " ".join(named.filter(role="positive")["treatment"].unique()),
    }
    for name, value in found.items():
        if getattr(right, name) not in (None, value):
            yield f"{name}: {value}"
    for table, n_rows in right.rows.items():
        rows = analysis[table]
        if rows.is_empty() or n_rows not in (None, rows.height):
            yield f"{rows.height} rows in {table}"
        elif "status" in rows.columns and (rows["status"] == "undefined").mean() > 0.5:
            yield f"most of {table} is undefined"


def first_run(root, right, scratch, *, with_report=True):
    """What is wrong with the result, and what `init` said."""
    said = io.StringIO()
    try:
        with redirect_stdout(said):
            init_screen(scratch / "screen", gather(root, right, scratch / "exports"))
        analysis = analyse(scratch / "screen")
        wrong = list(faults(analysis, right))
        if with_report and not wrong:
            analysis.write_report(scratch / "report.html")
            wrong = [str(p)[:200] for p in analysis.problems if p.severity == "error"]
    except InputError as error:
        wrong = [str(error)[:200]]
    return wrong, said.getvalue()


def main():
    names, n_right = sys.argv[1:] or list(SHARED), 0
    for name in names:
        with TemporaryDirectory() as scratch:
            wrong, _ = first_run(ROOT, SHARED[name], Path(scratch))
        n_right += not wrong
        print(f"{name:16} {'; '.join(wrong[:3]) or 'right'}", flush=True)
    print(f"{n_right} of {len(names)} are right.")
