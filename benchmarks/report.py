"""Time whole reports, HTML and PDF, against Quarto alone on the same source.

Run as ``python -m benchmarks.report [CASE ...]``. Times are CPU seconds, Quarto's included.
"""

import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import shotstats
from benchmarks.measure import measure, table
from shotstats.reports.publish.quarto import find_quarto

CASES = {
    "small": {"wordings": 2, "sets": 0, "items": 150},
    "large": {"wordings": 5, "sets": 100, "items": 1000},
    "200-classes": {"wordings": 3, "sets": 6, "items": 1000, "classes": 200},
    "20-wordings": {"wordings": 20, "sets": 10, "items": 200},
    "57-tasks": {"wordings": 3, "sets": 4, "items": 57 * 60, "classes": 4, "tasks": 57},
    "100000-items": {"wordings": 20, "sets": 0, "items": 100_000},
}


def simulated(wordings, sets, items, classes=2, tasks=1):
    """A table with every column that a run has: four shots in two orders, or with no sets none."""
    rng, names = np.random.default_rng(0), np.array([f"class{n}" for n in range(classes)])
    shape = wordings, sets or 1, 2 if sets else 1, items
    wording, number, order, item = np.indices(shape).reshape(4, -1)
    shown = rng.integers(classes, size=(*shape[1:3], 4))
    label, row = item % classes, np.arange(len(item))
    signal = rng.normal(0, 0.4, (len(item), classes))
    signal[row, label] += rng.normal(0.7 + np.log(classes) / 4, 1, items)[item]
    scores = signal + rng.normal(0, 0.3, (*shape[:3], classes))[wording, number, order]
    scores[row, shown[number, order, -1]] += 0.3 * bool(sets)
    scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
    patterns = np.array([[" ".join(names[labels]) for labels in orders] for orders in shown])
    columns = {
        "wording": np.array(["plain", *(f"w{n}" for n in range(1, wordings))])[wording],
        "item": item,
        "label": names[label],
        "prediction": names[scores.argmax(axis=1)],
        "correct": 1 * (scores.argmax(axis=1) == label),
        "correct_calibrated": 1 * (signal.argmax(axis=1) == label),
        **{f"logprob_{name}": own for name, own in zip(names, scores.T, strict=True)},
    }
    if sets:
        columns |= {"shots": 4, "set": number, "order": order, "pattern": patterns[number, order]}
    if tasks > 1:
        columns["task"] = np.array([f"task{n}" for n in range(tasks)])[item * tasks // items]
    return pd.DataFrame(columns)


def cpu_seconds(function, *arguments, **options):
    """What a call takes, in this process and its children, and what it returns."""

    def used():
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    start = used()
    result = function(*arguments, **options)
    return used() - start, result


def timed(name, folder):
    frame, path = simulated(**CASES[name]), folder.with_suffix(".parquet")
    frame.to_parquet(path)
    command = sys.executable, "-m", "shotstats", "report", path, "--baseline", "plain"
    whole, process = cpu_seconds(measure, *command, "-o", folder)
    python, _ = cpu_seconds(shotstats.report, frame, baseline="plain", output=folder)
    quarto, _ = cpu_seconds(measure, find_quarto().path, "render", folder)
    return {
        "table": name,
        "rows": f"{len(frame):,}",
        "command (s)": f"{whole:.1f}",
        "Python (s)": f"{python:.1f}",
        "`quarto render` alone (s)": f"{quarto:.1f}",
        "command ÷ Quarto": f"{whole / quarto:.1f}",
        "peak (MB)": f"{process.peak_bytes / 1e6:,.0f}",
        "HTML (MB)": f"{(folder / 'report.html').stat().st_size / 1e6:.1f}",
    }


if __name__ == "__main__":
    find_quarto()
    with tempfile.TemporaryDirectory() as scratch:
        table([timed(name, Path(scratch, name)) for name in sys.argv[1:] or CASES])
