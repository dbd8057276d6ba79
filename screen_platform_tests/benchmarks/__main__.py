"""Runs the named benchmarks, or all of them, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
NAMES = sorted(path.stem for path in HERE.glob("[!_]*.py") if "\ndef main(" in path.read_text())

chosen = sys.argv[1:] or NAMES
if unknown := set(chosen) - set(NAMES):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join(NAMES)}.")
failed = []
for name in chosen:
    print(f"\n== {name}", flush=True)
    if subprocess.call([sys.executable, "-c", f"from {__package__}.{name} import main; main()"]):
        failed.append(name)
sys.exit(f"Did not finish: {', '.join(failed)}" if failed else 0)
