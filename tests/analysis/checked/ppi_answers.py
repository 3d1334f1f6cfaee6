"""Write ppi.json: tables with a checked judge, and what ppi-python makes of them.

pip install ppi-python && python tests/analysis/checked/ppi_answers.py
"""

import json
from importlib import metadata
from pathlib import Path

import numpy as np
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate


def answer(y, f, n):
    parts = y[:n], f[:n], f[n:]
    low, high = ppi_mean_ci(*parts, alpha=0.05)
    ends = ppi_mean_pointestimate(*parts), low, high
    return dict(zip(("estimate", "low", "high"), (end.item() for end in ends), strict=True))


def case(kind, total, n, rng):
    quality = 0.8 * rng.normal(size=total) + 0.6 * rng.normal(size=(2, total))
    seen = quality + np.array([[0.1], [0.6]]) + 0.6 * rng.normal(size=(2, total))
    y, f = {
        "pass or fail": (1 * (quality > -0.4), 1 * (seen > -0.4)),
        "one to five": (np.clip(each.round() + 3, 1, 5).astype(int) for each in (quality, seen)),
        "hundredths": ((50 + 10 * each).round(2) for each in (quality, seen)),
    }[kind]
    answers = {"a": answer(y[0], f[0], n), "b": answer(y[1], f[1], n)}
    answers["b - a"] = answer(y[1] - y[0], f[1] - f[0], n)
    return {"kind": kind, "judge": f.tolist(), "checks": y[:, :n].tolist(), "answers": answers}


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    sizes = [("pass or fail", 600, 80), ("one to five", 600, 80), ("hundredths", 300, 120)]
    found = {"version": metadata.version("ppi-python"), "cases": [case(*s, rng) for s in sizes]}
    Path(__file__).with_name("ppi.json").write_text(json.dumps(found) + "\n")
