"""Timing a process, and printing results."""

import json
import subprocess
import sys
from dataclasses import dataclass

# A child starts out with its parent's peak memory, so a small process stands between.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
print(json.dumps([time.perf_counter() - start, peak, done.stdout]))
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_bytes: int
    out: str


def measure(*command):
    """Run a command, which must succeed, on Linux."""
    arguments = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(arguments, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Measured(*json.loads(done.stdout))


def table(rows):
    """Print dictionaries as a Markdown table, each as it comes."""
    for at, row in enumerate(rows):
        for line in [row.values()] if at else [row, ["---"] * len(row), row.values()]:
            print(f"| {' | '.join(map(str, line))} |", flush=True)
    print(flush=True)
