"""Runs one task in a process of its own, for either side, and prints what it took."""

import json
import re
import sys
import time
from pathlib import Path


def main(tasks):
    """A task loads its libraries and input, and returns the function to time."""
    name, path, repeats = sys.argv[1:]
    work = tasks[name](Path(path))
    runs = []
    for _ in range(int(repeats)):
        start, cpu = time.perf_counter(), time.process_time()
        answer = work()
        runs.append((time.perf_counter() - start, time.process_time() - cpu))
    seconds, cpu = min(runs)
    # getrusage would include the peak of the process that started this one.
    peak_kb = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    print(json.dumps({"seconds": seconds, "cpu": cpu, "mb": peak_kb / 1024, "answer": answer}))
