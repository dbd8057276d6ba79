"""Wall time and peak memory of a command or a call."""

import subprocess
import sys
import time
from statistics import median
from typing import NamedTuple

LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def cost_of(*command):
    """Through a small process, since a child's peak memory starts at that of its parent."""
    launcher = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    return Cost(*map(float, subprocess.check_output(launcher).split()))


def typical(costs):
    return Cost(*map(median, zip(*costs, strict=True)))


def seconds_of(call, repeats=5):
    """The median, after one call that warms up."""
    call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return median(times)
