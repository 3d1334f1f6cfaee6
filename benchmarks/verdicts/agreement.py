"""Agreement with live lmerTest on random designs. Needs R with lmerTest.

python -m benchmarks.verdicts.agreement [DESIGNS]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import shotstats
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.reml import fit_reml
from shotstats.analysis.stats.observations import Observations

KINDS = (
    "balanced",
    "holes",
    "unequal orders",
    "own items",
    "reused items",
    "per prompt",
    "no sets",
)
CROSSED = ("set", "set:order", "item", "set:item")
FACTORS = ["set", "order", "item"]
#: A standard deviation under this share of the residual's counts as near zero.
NEAR_ZERO = 0.02


def random_design(kind, rng):
    """Paired differences on a design of this kind, with some variances zero."""
    sets = 1 if kind == "no sets" else rng.integers(3, 21)
    orders = 1 if kind == "no sets" else rng.integers(2 if kind == "unequal orders" else 1, 5)
    items = 1 if kind == "per prompt" else rng.integers(8, 41)
    s, o, i = np.indices((sets, orders, items)).reshape(3, -1)
    if kind == "own items":
        i = s * items + i
    if kind == "reused items":
        i = (s * items + i) % (items * sets // 2 + 1)
    sd = rng.uniform(0.1, 0.9, 4) * (rng.random(4) < 0.75)
    d = rng.normal(0, 0.3) + rng.normal(size=len(s))
    for scale, group in zip(sd, (s, s * orders + o, i, s * (i.max() + 1) + i), strict=True):
        d += scale * rng.normal(size=group.max() + 1)[group]
    if items > 1 and rng.random() < 0.5:
        d = (d > 0.8) - 1.0 * (d < -0.8)
    keep = np.ones(len(d), dtype=bool)
    if kind in ("unequal orders", "per prompt"):
        keep = o < rng.integers(1, orders + 1, sets)[s]
    if kind == "holes" or (kind in ("own items", "reused items") and rng.random() < 0.5):
        keep = rng.random(len(d)) < rng.uniform(0.5, 0.95)
    return pd.DataFrame({"set": s, "order": o, "item": i, "d": d})[keep]


def ours(kind, rows):
    """What `compare` gives for two wordings that differ by ``d``, and its REML criterion."""
    absent = {"no sets": ["set", "order"], "per prompt": ["item"]}.get(kind, [])
    table = pd.concat([rows.assign(wording="b"), rows.assign(wording="a", d=0.0)])
    options = {"baseline": "a", "outcome": "d", "missing": "none"}  # -1 is a difference
    row = shotstats.compare(table.drop(columns=absent), **options).rows.iloc[0]
    sample = Observations({name: rows[name].to_numpy() for name in FACTORS}, rows.d.to_numpy())
    fit = fit_reml(Layout(sample, CROSSED))
    return {"kind": kind, **row[["estimate", "se", "df"]], "criterion": fit.criterion[0]}


def lmertest(designs):
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "designs.csv"), Path(folder, "fits.csv")
        pd.concat(rows.assign(design=n) for n, rows in enumerate(designs)).to_csv(source)
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), source, result], check=True)
        return pd.read_csv(result, index_col="design")


def main(n_designs=200):
    rng = np.random.default_rng(0)
    kinds = [KINDS[n % len(KINDS)] for n in range(n_designs)]
    designs = [random_design(kind, rng) for kind in kinds]
    mine, theirs = pd.DataFrame(map(ours, kinds, designs)), lmertest(designs)
    gap = mine.criterion - theirs.criterion
    errors = pd.DataFrame(
        {
            "estimate, % of se": 100 * (mine.estimate - theirs.estimate).abs() / theirs.se,
            "se, %": 100 * (mine.se / theirs.se - 1).abs(),
            "df, %": 100 * (mine.df / theirs.df - 1).abs(),
        }
    )
    same = gap.abs() < 1e-4
    print(f"{n_designs} designs: the same optimum in {same.sum()}, ", end="")
    print(f"ours better in {(~same & (gap < 0)).sum()}, lme4's in {(~same & (gap > 0)).sum()}")
    print("\nLargest disagreement at the same optimum")
    print(errors[same].groupby(mine.kind).max().round(4).to_string())
    near_zero = theirs.theta < NEAR_ZERO
    off = same & (errors["df, %"] > 2)
    print(
        f"\ndf off by over 2%: {(off & ~near_zero).sum()} of {(same & ~near_zero).sum()} ", end=""
    )
    print(f"clear of zero variances, {(off & near_zero).sum()} of {(same & near_zero).sum()} near")
    if not same.all():
        print("\nDifferent optima")
        print(errors.assign(kind=mine.kind, criterion_gap=gap)[~same].round(4).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
