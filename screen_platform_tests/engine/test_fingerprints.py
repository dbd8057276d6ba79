"""A change of the code recomputes what uses it, and nothing else."""

import re
import sys
import threading
from collections import defaultdict
from inspect import CO_NEWLOCALS
from pathlib import Path

import numpy as np
import pytest

from screen_platform import analyse
from screen_platform.common import source_code
from screen_platform.common.source_code import PACKAGE, SourceCode, installed_code
from screen_platform.engine import RESULTS
from screen_platform.engine.calls import Calls
from screen_platform.engine.fingerprints import Fingerprints, deliverable_code
from screen_platform.screen import provenance
from screen_platform.screen.cells import loading
from screen_platform.screen.cells.catalogue import reading_code
from screen_platform.screen.load import load_screen
from screen_platform_tests.engine.test_evaluator import imaged
from screen_platform_tests.profile_screens import QUICK, annotated_screen
from screen_platform_tests.simulated import Folder


@pytest.fixture
def edit(monkeypatch):
    """Appends a comment to files, for the fingerprints alone, and undoes the edit before."""
    code = installed_code()
    original = dict(code.files)

    def append(*paths):
        edited = {f"screen_platform/{path}" for path in paths}
        assert edited <= original.keys()
        monkeypatch.setattr(code, "files", original | {p: original[p] + b"\n#" for p in edited})
        forget()

    def forget():
        code.digest.cache_clear()
        provenance.code_version.cache_clear()

    yield append
    forget()


def redone(transaction):
    return {
        name
        for name, outcomes in transaction.outcomes.items()
        if any(outcome.action == "computed" for outcome in outcomes.values())
    }


def test_a_run_after_an_edit_redoes_only_what_the_edit_touches(lab, folder, edit):
    lab.run(folder)
    edit("report/assets/page.css")
    assert redone(lab.run(folder)) == {"report"}
    edit("report/assets/page.css", "analysis/clustering/trees.py", "features/synergy/results.py")
    assert {RESULTS[name].group for name in redone(lab.run(folder)) & RESULTS.keys()} == {"synergy"}
    edit("analysis/viability/hits.py")
    again = redone(lab.run(folder))
    assert {"hits", "report", "workbook"} <= again
    assert not {"raw_plates", "normalised_wells", "plate_qc"} & again
    assert lab.sql("from result_status where not is_current") == []


def test_cells_are_read_again_for_the_reading_code_and_plug_ins_alone(
    lab, folder, edit, monkeypatch, tmp_path
):
    imaged(folder, ["P1"])
    reduce_exports, reads = loading.reduce_exports, []
    monkeypatch.setattr(loading, "reduce_exports", lambda *a: reads.append(1) or reduce_exports(*a))
    lab.run(folder, ["image_qc"])
    edit(
        "report/assets/page.css",
        "analysis/cell_cycle/gating.py",
        "features/morphology/results.py",
        "settings/clustering.py",
    )
    lab.run(folder, ["image_qc"])
    assert len(reads) == 1
    edit("screen/cells/reduction.py")
    lab.run(folder, ["image_qc"])
    assert len(reads) == 2
    before = reading_code()
    (tmp_path / "ours.py").write_text("")
    monkeypatch.setenv("SCREEN_PLATFORM_FORMATS", str(tmp_path / "ours.py"))
    assert reading_code() != before


def fingerprints(screen):
    return Fingerprints(screen, is_stored=True).wanted([])


def test_a_library_counts_for_the_results_that_use_it(tmp_path, edit, monkeypatch):
    screen = load_screen(matrix_screen(tmp_path / "matrix"))
    before = fingerprints(screen)
    monkeypatch.setitem(source_code.library_versions(), "fastcluster", "later")
    edit()
    changed = {name for name, now in fingerprints(screen).items() if now != before[name]}
    assert "embeddings" in changed
    assert "prepared_matrix" not in changed


def test_a_schema_counts_for_its_result(folder, edit):
    screen = load_screen(folder.path)
    before = fingerprints(screen)
    edit("tables/viability.py")
    assert fingerprints(screen)["hits"] != before["hits"]
    edit("tables/clustering.py", "settings/clustering.py", "screen/layout/plate_maps.py")
    assert fingerprints(screen)["hits"] == before["hits"]


def files_run_by(work):
    """Seen by the interpreter, which knows nothing of how fingerprints are made."""
    files = set()

    def note(frame, *_):
        # Imports apart, which run each module's body and call nothing of it.
        if frame.f_code.co_flags & CO_NEWLOCALS:
            files.add(frame.f_code.co_filename)

    threading.settrace(note)
    before = sys.gettrace()
    sys.settrace(note)
    try:
        work()
    finally:
        sys.settrace(before)
        threading.settrace(None)
    return {Path(f).relative_to(PACKAGE).as_posix() for f in files if f.startswith(f"{PACKAGE}/")}


def dose_screen(path):
    doses = [0, 0.01, 0.1, 1, 10]
    rows = [f"A,{a},B,{b},{100 / (1 + a + 2 * b)}\n" for a in doses for b in doses]
    path.mkdir()
    (path / "r.csv").write_text("treatment,dose,treatment_2,dose_2,viability_pct\n" + "".join(rows))
    (path / "screen.yaml").write_text("responses: r.csv\n")
    return path


def cell_screen(path):
    imaged(Folder(path))
    return path


def matrix_screen(path):
    values = np.random.default_rng(0).normal(size=(12, 8)) + np.repeat([0, 4], 6)[:, None]
    samples = {"group": ["a"] * 6 + ["b"] * 6}
    annotated_screen(path, values, samples, clustering=QUICK, differential={})
    return path


@pytest.mark.parametrize("write", [cell_screen, dose_screen, matrix_screen])
def test_every_file_that_runs_for_a_result_is_in_its_fingerprint(write, tmp_path, edit):
    analysis = analyse(write(tmp_path / "screen"))
    screen, before = analysis.screen, fingerprints(analysis.screen)
    tables = {name: analysis[name] for name in RESULTS} | screen.frames
    users = defaultdict(set)
    for name in filter(before.get, RESULTS):
        calls = Calls(screen, tables.get)
        for file in files_run_by(lambda: calls.table(RESULTS[name])):  # noqa: B023
            users[file].add(name)
    assert sum(file.startswith("analysis/") for file in users) > 10
    for file, names in users.items():
        edit(file)
        after = fingerprints(screen)
        assert not {name for name in names if after[name] == before[name]}, file


def test_every_file_that_runs_for_the_cells_or_the_report_counts_for_them(
    tmp_path, edit, monkeypatch
):
    folder, reading, found = cell_screen(tmp_path / "screen"), set(), []
    load_exports = loading.load_exports

    def traced(*arguments):
        reading.update(files_run_by(lambda: found.append(load_exports(*arguments))))
        return found[-1]

    monkeypatch.setattr(loading, "load_exports", traced)
    analysis = analyse(folder)
    assert analysis["result_status"]["is_current"].all()
    report = files_run_by(lambda: analysis.write_report(tmp_path / "report.html"))
    workbook = files_run_by(lambda: analysis.write_workbook(tmp_path / "workbook.xlsx"))
    assert "screen/cells/reduction.py" in reading
    for files, fingerprint in [
        (reading, reading_code),
        (report, lambda: deliverable_code("report")),
        (workbook, lambda: deliverable_code("workbook")),
    ]:
        edit()
        before = fingerprint()
        for file in files - {"api.py"}:
            edit(file)
            assert fingerprint() != before, file


def test_imports_are_found_in_every_form():
    sources = {
        "a": "import numpy as np\ndef f():\n    from screen_platform.b import (\n  x,  # d\n  y)\n",
        "b": "from screen_platform import c as see\n",
        "c": "if True:\n    import screen_platform.e\n",
        "d": "import scipy\n",
        "e": "from sklearn.cluster import k\n",
        "__init__": "from screen_platform import d\n",
    }
    code = SourceCode({f"screen_platform/{n}.py": text.encode() for n, text in sources.items()})
    files, outside = code.used_by("screen_platform/a.py")
    assert {Path(file).stem for file in files} == {"a", "b", "c", "e", "__init__"}
    assert outside == {"numpy", "sklearn"}


def test_no_import_escapes_the_fingerprints():
    code = installed_code()
    files, outside = code.used_by("screen_platform/features/*.py", "screen_platform/screen/*.py")
    assert not [file for file in files if re.search(rb"\n *from \.", code.files[file])]
    shape_no_number = {"filelock", "isal", "threadpoolctl", "yaml"}
    unknown = outside - sys.stdlib_module_names - source_code.LIBRARIES.keys() - shape_no_number
    assert not unknown, "add these to LIBRARIES in common/source_code.py"
