"""How often the verdict's interval holds the truth, beside the usual methods.

python -m benchmarks.verdicts.coverage real|simulated|noiseless [--studies N]

evalstats gets a column if it is installed.
"""

import argparse
import importlib.util

import numpy as np
from scipy import stats

from benchmarks.measure import table
from benchmarks.verdicts import populations
from benchmarks.whole_studies import infer_balanced
from shotstats.analysis.inference import FEW_SETS
from shotstats.analysis.stats.mixed.balanced import fit_balanced
from shotstats.analysis.stats.mixed.terms import Term

SETS = (5, 7, 9, 10, 30)
DEFAULT_SHAPE = (10, 1, 872)  # sets, orders and items
BATCH = 250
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


def evalstats_intervals(studies):
    """The interval behind its default `compare`, with each set and order passed as a run."""
    from evalstats.core.resampling import bonett_price_paired_ci_multirun_shrunk as interval

    runs = studies.reshape(len(studies), 2, -1, studies.shape[-1]).swapaxes(2, 3)
    return np.transpose([interval(b, a) for a, b in runs])


def intervals(studies):
    """Each method's lower and upper ends."""
    d = (studies[:, 1] - studies[:, 0]).astype(float)
    test = infer_balanced(d)
    ends = {
        "shotstats": test.interval(),
        "Satterthwaite": t_interval(test.estimate, test.se, test.df),
    }
    if d.shape[1] == FEW_SETS and d.shape[-1] > 1:
        items = d.mean(axis=(1, 2))
        ends["per item"] = t_interval(test.estimate, stats.sem(items, axis=1), items.shape[1] - 1)
        ends["intercept only"] = intercept_only(studies)
        if importlib.util.find_spec("evalstats"):
            ends["evalstats"] = evalstats_intervals(studies)
    return ends


def ours(studies):
    return {"shotstats": infer_balanced((studies[:, 1] - studies[:, 0]).astype(float)).interval()}


def false_equivalence(low, high):
    """Its highest rate over margins, with the true effect shifted from zero to the margin."""
    rates = []
    for shift in (*MARGINS, *-MARGINS):
        a, b = low + shift, high + shift
        rates.append(np.mean((-abs(shift) < a) & (a <= 0) & (b >= 0) & (b < abs(shift))))
    return max(rates)


def errors(population, shape, studies, rng, methods=intervals):
    """Each method's ends (2, studies), less the true effect."""
    batches = [
        methods(populations.draw_studies(population, BATCH, *shape, rng))
        for _ in range(studies // BATCH)
    ]
    truth = np.mean(population[1] - population[0])
    return {name: np.hstack([batch[name] for batch in batches]) - truth for name in batches[0]}


def measure(population, options):
    rng = np.random.default_rng(1)
    shape = min(options.orders, population.shape[2]), options.items
    ends = {sets: errors(population, (sets, *shape), options.studies, rng) for sets in SETS}
    if options.kind == "real":
        ends["default"] = errors(population, DEFAULT_SHAPE, options.studies, rng, ours)

    def coverage(sets, name="shotstats"):
        low, high = ends[sets][name]
        return 100 * np.mean((low <= 0) & (high >= 0))

    def width(sets):
        ours, plain = (np.ptp(ends[sets][name], axis=0) for name in ("shotstats", "Satterthwaite"))
        return ours.mean() / plain.mean()

    return {
        "skew": f"{populations.skew(population):.1f}",
        "false, 5 / 7 / 9": " / ".join(f"{100 - coverage(sets):.1f}" for sets in (5, 7, 9)),
        **{f"{sets} sets": f"{coverage(sets):.1f} ({width(sets):.2f})" for sets in (10, 30)},
        **({"10 sets × 872": f"{coverage('default'):.1f}"} if "default" in ends else {}),
        "false equivalent": f"{100 * false_equivalence(*ends[30]['shotstats']):.1f}",
        **{name: f"{coverage(10, name):.1f}" for name in list(ends[10])[1:]},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["real", "simulated", "noiseless"])
    parser.add_argument("prefix", nargs="?", default="", help="only populations named so")
    parser.add_argument("--studies", type=int, default=10_000)
    parser.add_argument("--orders", type=int, default=2)
    parser.add_argument("--items", type=int, default=100)
    options = parser.parse_args()
    table(
        [
            {"population": name, **measure(population, options)}
            for name, population in getattr(populations, options.kind)()
            if name.startswith(options.prefix)
        ]
    )


if __name__ == "__main__":
    main()
