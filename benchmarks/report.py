"""Time a whole report, HTML and PDF, against Quarto alone on the same source.

Run as ``python -m benchmarks.report``. With SHOTSTATS_TEST_DATA set, a real table is timed too.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import measure, table
from shotstats.reports.publish.quarto import find_quarto


def simulated(n_wordings, n_sets, n_items):
    """A two-class, four-shot table with every column that a run has."""
    rng, classes = np.random.default_rng(0), np.array(["negative", "positive"])
    shape = n_wordings, n_sets, 2, n_items
    wording, number, order, item = np.indices(shape).reshape(4, -1)
    shown = rng.integers(2, size=(n_sets, 2, 4))
    patterns = np.array([[" ".join(classes[labels]) for labels in orders] for orders in shown])
    bias = rng.normal(0, 0.4, shape[:3])[wording, number, order] + 0.5 * shown[number, order, -1]
    label = item % 2
    signal = (2 * label - 1) * rng.normal(0.8, 1, n_items)[item] + rng.normal(0, 0.5, item.size)
    lean = signal + bias
    return pd.DataFrame(
        {
            "model": "simulated",
            "shots": 4,
            "wording": np.array(["plain", *(f"w{n}" for n in range(1, n_wordings))])[wording],
            "set": number,
            "order": order,
            "item": item,
            "label": classes[label],
            "prediction": classes[1 * (lean > 0)],
            "correct": 1 * ((lean > 0) == label),
            "correct_calibrated": 1 * ((signal > 0) == label),
            "logprob_negative": -np.logaddexp(0, lean),
            "logprob_positive": -np.logaddexp(0, -lean),
            "pattern": patterns[number, order],
            "kind": np.array(["short", "long", "mixed"])[item % 3],
        }
    )


def timed(name, path, n_rows, folder):
    options = "--baseline", "plain", "--margin", "2%"
    whole = measure(sys.executable, "-m", "shotstats", "report", path, *options, "-o", folder)
    quarto = measure(find_quarto().path, "render", folder)
    return {
        "table": name,
        "rows": f"{n_rows:,}",
        "report (s)": f"{whole.seconds:.1f}",
        "`quarto render` alone (s)": f"{quarto.seconds:.1f}",
        "ratio": f"{whole.seconds / quarto.seconds:.1f}",
        "peak (MB)": f"{whole.peak_bytes / 1e6:,.0f}",
    }


def main():
    find_quarto()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        if data := os.environ.get("SHOTSTATS_TEST_DATA"):
            pilot = Path(data, "pilot", "balanced.csv")
            rows.append(timed("GPT-2 on SST-2, 4 wordings", pilot, 16_000, Path(scratch, "pilot")))
        for shape in (30, 10, 200), (5, 100, 1000):
            frame, folder = simulated(*shape), Path(scratch, str(shape[0]))
            frame.to_parquet(folder.with_suffix(".parquet"))
            name = "{} wordings, {} sets, {:,} items".format(*shape)
            rows.append(timed(name, folder.with_suffix(".parquet"), len(frame), folder))
    table(rows)


if __name__ == "__main__":
    main()
