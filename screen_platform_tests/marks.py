"""Marks each test by what it uses, so that nobody has to. `make quick` runs those left unmarked."""

import inspect
from functools import cache
from pathlib import Path
from types import CodeType

from hypothesis import is_hypothesis_test

MARK_BY_HELPER = {
    "served": "daemon",
    "chromium": "browser",
    "public_data": "slow",
    "PROGRAM": "slow",
    "Lab": "slow",
    "executable": "slow",
}
"""A test has the mark if it, a fixture of it or a function that they call names the helper."""
SLOW = (
    "analysis/clustering/test_against_peers.py",
    "analysis/clustering/test_maps.py",
    "analysis/dose_response/test_fitting.py",
    "analysis/plates/test_faults.py",
    "analysis/synergy/test_scores.py::test_bootstrap",
    "analysis/synergy/test_series.py::test_intervals",
    "engine/test_batches.py",
    "engine/test_decisions.py",
    "engine/test_fingerprints.py::test_every_file_that_runs",
    "features/clustering/",
    "features/comparison/test_comparison.py",
    "features/compounds/test_compounds.py",
    "features/dose_response/test_public_screens.py",
    "features/dose_response/test_report.py",
    "features/imaging/",
    "features/plates/test_assays.py",
    "features/plates/test_positions.py",
    "features/prediction/",
    "features/triage/test_delivery.py",
    "mishaps/",
    "readers/test_fuzzing.py",
    "report/test_workbook.py",
    "screen/test_pooling.py",
)
"""Beginnings of the ids of tests that are slow for another reason. Property tests are slow too."""
QUICK = (
    "common/",
    "engine/test_refresh.py::test_the_warehouse_holds_what_the_api_gives",
    "features/clustering/test_clusters.py::test_signatures_lead",
    "features/comparison/test_comparison.py::test_rank_products",
    "features/compounds/test_compounds.py::test_shuffled_hits",
    "features/imaging/test_decisions.py::test_an_excluded_plate",
    "features/imaging/test_pooling.py::test_a_failed_plate_changes_no_pooled_result",
    "features/prediction/test_prediction.py::test_the_demo",
    "mishaps/test_mishaps.py::test_a_clean_screen_loses_nothing_and_gives_back_its_truth[doses-0]",
)
"""Never marked slow: they take the quick loop through each feature, and through a home."""


def marks_of(test):
    fixtures = test._fixtureinfo.name2fixturedefs.values()
    functions = [test.function, *(definitions[-1].func for definitions in fixtures)]
    names = set().union(*map(_names_reached, functions))
    marks = {mark for helper, mark in MARK_BY_HELPER.items() if helper in names}
    if name_of(test).startswith(QUICK):
        return marks - {"slow"}
    if marks or name_of(test).startswith(SLOW) or is_hypothesis_test(test.function):
        marks.add("slow")
    return marks


def name_of(test):
    return f"{test.path.relative_to(Path(__file__).parent)}::{test.name}"


@cache
def _names_reached(start):
    names, seen, waiting = set(), set(), [start]
    while waiting:
        function = inspect.unwrap(waiting.pop())
        if inspect.isfunction(function) and _is_ours(function) and function not in seen:
            seen.add(function)
            used = _names_in(function.__code__)
            names |= used
            found = [function.__globals__.get(name) for name in used]
            for module in filter(_is_ours, list(filter(inspect.ismodule, found))):
                found += [getattr(module, name, None) for name in used]
            waiting += filter(callable, found)
    return names


def _is_ours(helper):
    return inspect.getmodule(helper).__name__.startswith(__package__)


def _names_in(code):
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
