"""How often the verdict's interval holds the truth, beside the usual methods.

python -m benchmarks.verdicts.calibration [real|simulated] [--studies N] [--orders N] [--items N]

evalstats gets a column if it is installed. It is slow, so it sees fewer studies, at 10 sets only.
"""

import argparse
import importlib.util
import warnings

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.verdicts import populations
from shotstats.analysis.inference import FEW_SETS, SETS_FOR_EQUIVALENCE, infer_balanced
from shotstats.analysis.mixed.balanced import fit_balanced
from shotstats.analysis.mixed.terms import Term

SETS = (5, 7, 9, 10, 20, 30)
BATCH = 250
EVALSTATS_STUDIES = 250
MARGINS = np.arange(0.005, 0.2, 0.005)


def t_interval(estimate, se, df):
    half = se * stats.t.isf(0.025, df)
    return estimate - half, estimate + half


def intercept_only(studies):
    """`correct ~ wording + (1 | set)` by REML with Satterthwaite's df, as lmerTest fits it."""
    axes = ("wording", "set", "row")
    terms = [Term("set", frozenset(["set"])), Term("residual", frozenset(axes))]
    fit = fit_balanced(1.0 * studies.reshape(*studies.shape[:3], -1), axes, terms, fixed="wording")
    variance = fit.variance_of(contrast := np.array([-1.0, 1.0]))
    return t_interval(fit.means @ contrast, np.sqrt(variance.value), variance.df)


def evalstats_interval(study):
    """Its default comparison, with each set and order passed as a run."""
    import evalstats

    scores = study.reshape(2, -1, study.shape[-1])
    prompt, run, item = np.indices(scores.shape).reshape(3, -1)
    frame = pd.DataFrame({"prompt": np.array(["a", "b"])[prompt], "run": run, "item": item})
    with warnings.catch_warnings(action="ignore"):
        data = evalstats.load_from(frame.assign(score=scores.ravel()))
        pair = evalstats.compare(data, factors="prompt", n_bootstrap=200).to_dict()["pairwise"][0]
    low, high = pair["ci_low"], pair["ci_high"]
    return (low, high) if pair["a"] == "b" else (-high, -low)


def intervals(studies):
    """Each method's lower and upper ends."""
    d = (studies[:, 1] - studies[:, 0]).astype(float)
    test, items = infer_balanced(d), d.mean(axis=(1, 2))
    return {
        "shotstats": test.interval(),
        "Satterthwaite": t_interval(test.estimate, test.se, test.df),
        "per item": t_interval(test.estimate, stats.sem(items, axis=1), items.shape[1] - 1),
        "intercept only": intercept_only(studies),
    }


def false_equivalence(low, high):
    """Its highest rate over margins, with the true effect shifted from zero to the margin."""
    rates = []
    for shift in (*MARGINS, *-MARGINS):
        a, b = low + shift, high + shift
        rates.append(np.mean((-abs(shift) < a) & (a <= 0) & (b >= 0) & (b < abs(shift))))
    return max(rates)


def measure(population, sets, options, rng):
    truth = np.mean(population[1] - population[0])

    def draw(n):
        return populations.draw_studies(population, n, sets, options.orders, options.items, rng)

    batches = [intervals(draw(BATCH)) for _ in range(options.studies // BATCH)]
    ends = {name: np.hstack([batch[name] for batch in batches]) - truth for name in batches[0]}
    if sets == FEW_SETS and importlib.util.find_spec("evalstats"):
        ends["evalstats"] = np.array([*map(evalstats_interval, draw(EVALSTATS_STUDIES))]).T - truth
    row = {name: 100 * np.mean((low <= 0) & (high >= 0)) for name, (low, high) in ends.items()}
    widths = {name: np.mean(high - low) for name, (low, high) in ends.items()}
    row["width"] = widths["shotstats"] / widths["Satterthwaite"]
    if sets >= SETS_FOR_EQUIVALENCE:
        row["false equivalent"] = 100 * false_equivalence(*ends["shotstats"])
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["real", "simulated"])
    parser.add_argument("--studies", type=int, default=10_000)
    parser.add_argument("--orders", type=int, default=2)
    parser.add_argument("--items", type=int, default=150)
    options = parser.parse_args()
    rng, rows = np.random.default_rng(1), []
    for kind in options.kinds:
        for name, population in getattr(populations, kind)():
            about = {"population": name, "skew": populations.skew(population)}
            rows += [{**about, "sets": n, **measure(population, n, options, rng)} for n in SETS]
    print(
        "Coverage of 95% intervals, in percent. With no effect, 100 − coverage is false verdicts."
    )
    print(pd.DataFrame(rows).round(2).to_string(index=False, na_rep=""))


if __name__ == "__main__":
    main()
