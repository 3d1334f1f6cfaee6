"""A plan's time against that of 1,000 lmerTest simulations. Needs R with lmerTest.

    python -m benchmarks.planning.speed

A simulation is charged for its fit alone, at the pilot's size. That flatters it: the planned
study is larger, and a search needs 1,000 simulations at each size that it tries.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import shotstats
from benchmarks.measure import measure, table
from benchmarks.planning.populations import as_table, draw, effect_for, real

FIT = Path(__file__).parents[1] / "verdicts" / "speed.R"
FORMULA = "y ~ 1 + (1 | set) + (1 | set:order) + (1 | item) + (1 | set:item)"
REPEATS = 3


def fit_seconds(study, folder):
    rows = pd.DataFrame(np.indices(study.shape).reshape(3, -1).T, columns=["set", "order", "item"])
    rows.assign(y=study.ravel()).to_csv(folder / "study.csv", index=False)
    return float(measure("Rscript", FIT, folder / "study.csv", FORMULA, "linear").out.split()[0])


def call_seconds(pilot, effect):
    start = time.process_time()
    shotstats.power(pilot, baseline="old", effect=effect)
    return time.process_time() - start


def row(population, sets, items, folder, rng):
    studies, effect = (
        draw(population, sets, 2, items, rng, n=REPEATS),
        effect_for(population, 40, items),
    )
    pilot, path = as_table(studies[0]), folder / "pilot.parquet"
    pilot.to_parquet(path)
    command = (sys.executable, "-m", "shotstats", "power", path, "--baseline", "old")
    whole = min(measure(*command, "--effect", effect).seconds for _ in range(REPEATS))
    call = min(call_seconds(pilot, effect) for _ in range(REPEATS))
    peer = 1000 * np.median([fit_seconds(study, folder) for study in studies])
    return {
        "pilot": f"{sets} sets × 2 orders × {items} items",
        "Python, CPU": f"{call:.2f} s",
        "command": f"{whole:.2f} s",
        "1,000 lmerTest fits": f"{peer:,.0f} s",
        "over the command's time": f"{peer / whole:,.0f}",
    }


if __name__ == "__main__":
    population, rng = real()["sst2 none − plain"], np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        table([row(population, *size, Path(folder), rng) for size in ((10, 200), (100, 200))])
