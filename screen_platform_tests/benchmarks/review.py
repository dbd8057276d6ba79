"""How long the review page's previews take on KcViab, beside a `run` that takes in one decision."""

import time
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from screen_platform_tests.benchmarks.timing import cost_of, seconds_of, typical
from screen_platform_tests.public_data import public_data
from screen_platform_tests.real_screens import kcviab
from screen_platform_tests.review.reviewing import review_server
from screen_platform_tests.simulated import PROGRAM, Lab

REPEATS = 3
PROPOSALS = {
    "mask wells": {"action": "mask", "plate": "05_r1", "well": "C03-D08"},
    "exclude a plate": {"action": "exclude", "plate": "05_r1"},
    "accept a failed plate": {"action": "accept", "plate": "18_r1"},
    "rotate a plate": {"action": "rotate", "plate": "05_r1"},
}


def run_seconds(lab, folder):
    def after_masking(column):
        mask = ("mask", "--plate", "01_r1", "--wells", f"H{column:02}", "--reason", "benchmark")
        assert lab.command("decide", folder, *mask, "--no-run").returncode == 0
        return cost_of(PROGRAM, "run", folder, "--home", lab.home.root)

    cost_of(PROGRAM, "run", folder, "--home", lab.home.root)
    return typical([after_masking(5 + n) for n in range(REPEATS)]).seconds


def main():
    with TemporaryDirectory() as scratch:
        lab, folder = Lab(Path(scratch, "home")), kcviab(Path(scratch), public_data("plates"))
        run = run_seconds(lab, folder)
        print(f"A run after one decision: {run:.2f} s. A preview may take {run / 6:.2f} s.")
        with review_server(lab.home) as server:
            path, steps = f"/screens/{folder.name}", count()

            def report(label, route, body):
                def ask():
                    assert server.post(f"{path}/{route}", body()).status == 200

                seconds = seconds_of(ask)
                print(f"{label}: {seconds:.3f} s, 1/{run / seconds:.0f} of a run")

            for label, part in (("Opening the page", ""), ("Warming the screen", "/waiting")):
                start = time.perf_counter()
                assert server.get(path + part).status == 200
                print(f"{label}: {time.perf_counter() - start:.2f} s")
            for label, decision in PROPOSALS.items():
                report(f"Preview, {label}", "preview", lambda d=decision: {"decisions": [d]})
            report(
                "Moving a hit limit",
                "shortlist",
                lambda: {"limits": [{"limits": {"fold_below": 0.51 + next(steps) / 100}}]},
            )
