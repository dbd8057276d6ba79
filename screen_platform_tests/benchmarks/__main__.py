"""Runs one benchmark with its options, or all of them, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
NAMES = sorted(path.stem for path in HERE.glob("[!_]*.py") if "\ndef main(" in path.read_text())

name, *options = sys.argv[1:] or [None]
if name not in (*NAMES, None):
    sys.exit(f"There is no benchmark {name}. Choose from {', '.join(NAMES)}.")
chosen = [name] if name else NAMES
failed = []
for name in chosen:
    print(f"\n== {name}", flush=True)
    script = f"from {__package__}.{name} import main; main()"
    if subprocess.call([sys.executable, "-c", script, *options]):
        failed.append(name)
sys.exit(f"Did not finish: {', '.join(failed)}" if failed else 0)
