"""Runs one benchmark with its options, all of them, or the quick form, each in a process of its
own."""

import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
NAMES = sorted(path.stem for path in HERE.glob("[!_]*.py") if "\ndef main(" in path.read_text())
QUICK = [
    ["viability", "--quick"],
    ["interfaces", "--quick"],
    ["profile_runs", "--quick"],
    ["large_screen", "--plates", "200"],
    ["report_opening", "--plates", "200"],
    ["large_home", "--megabytes", "500"],
]
"""Every wait that has a target, at a smaller size."""

name, *options = sys.argv[1:] or [None]
if name not in (*NAMES, "quick", None):
    sys.exit(f"There is no benchmark {name}. Choose from quick, {', '.join(NAMES)}.")
chosen = {None: [[name] for name in NAMES], "quick": QUICK}.get(name, [[name, *options]])
failed, start = [], time.perf_counter()
for name, *options in chosen:
    print(f"\n== {name}", flush=True)
    script = f"from {__package__}.{name} import main; main()"
    if subprocess.call([sys.executable, "-c", script, *options]):
        failed.append(name)
print(f"\nThat took {time.perf_counter() - start:,.0f} s.")
sys.exit(f"Did not finish: {', '.join(failed)}" if failed else 0)
