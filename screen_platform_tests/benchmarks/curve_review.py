"""The review of simulated curves through the review server: a preview, a page and an approval."""

import argparse
import tempfile
import time
from pathlib import Path

from screen_platform_tests.benchmarks.timing import seconds_of
from screen_platform_tests.features.dose_response.decided import (
    planted_responses,
    responses_screen,
    run_curves,
)
from screen_platform_tests.review.reviewing import review_server
from screen_platform_tests.review.test_curves import APPROVE, Reviewer
from screen_platform_tests.simulated import Lab


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--curves", type=int, default=10_000)
    count = parser.parse_args().curves
    table = planted_responses(n_plain=count - 4)
    for assay in ("viability", "inhibition"):
        with tempfile.TemporaryDirectory() as parent:
            lab = Lab(Path(parent, "home"))
            run_curves(lab, responses_screen(Path(parent), table, assay=assay))
            with review_server(lab.home) as server:
                print(f"{count:,} curves of {assay}")
                time_review(Reviewer(server))


def time_review(reviewer):
    start = time.perf_counter()
    listed = reviewer.page()["curves"]
    print(f"  first page, with the fit of the screen: {time.perf_counter() - start:.2f} s")
    plain, spoilt = reviewer.open("Drug 1"), reviewer.open("Spoilt")
    left_out = {"action": "leave_out", "point": plain["points"][0]["name"]}
    calls = {
        "next page": lambda: reviewer.page(after=listed[-1]["name"]),
        "open a curve": lambda: reviewer.open("Drug 1"),
        "preview without a point": lambda: reviewer.preview(plain, left_out),
        "the same, with an outlier": lambda: reviewer.preview(spoilt, left_out),
        "preview of a fixed slope": lambda: reviewer.preview(
            plain, {"action": "fix", "value": "hill=1"}
        ),
    }
    for name, call in calls.items():
        print(f"  {name}: {seconds_of(call, repeats=9):.3f} s")
    views = [reviewer.open(curve["name"]) for curve in listed]
    start = time.perf_counter()
    statuses = {reviewer.save(view, APPROVE).status for view in views}
    print(f"  {len(views)} approvals: {time.perf_counter() - start:.2f} s")
    assert statuses == {200}
