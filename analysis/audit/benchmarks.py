"""Does each benchmark rank models as the others do?

Abilities go together, so a benchmark that stands apart either measures something else or is
scored wrongly. Ranks are used because honest benchmarks have floors and ceilings.
"""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtri

from shotstats.analysis.audit.results import Benchmark, OddModel
from shotstats.analysis.audit.trend import trend
from shotstats.errors import ShotstatsError

_FEWEST_MODELS = 6
_FEWEST_BENCHMARKS = 3

_SMALLEST_GAP = 0.2  # in correlation: with many models, any gap at all is significant
_FAR_RANKS = 0.35  # as a share of the models
_FAR_SDS = 6
_BAND_SDS = 3
_NARROWEST_BAND = 0.4  # in standard deviations of ability
_MAD_TO_SD = 1.4826


def can_check(table: pd.DataFrame) -> bool:
    """Say whether enough benchmarks have scores of enough models."""
    return int((table.count() >= _FEWEST_MODELS).sum()) >= _FEWEST_BENCHMARKS


def check_benchmarks(table: pd.DataFrame, *, alpha: float = 0.05) -> tuple[Benchmark, ...]:
    """Flag the benchmarks of a (models, benchmarks) table that do not follow the others.

    One is flagged if its Spearman correlation with the others' consensus is clearly below
    theirs (Fisher's z, with Bonferroni's correction over benchmarks), or if a few models are
    far out of line both in rank and in score. Missing scores are NaN.
    """
    counts = table.count()
    if not can_check(table):
        raise ShotstatsError(
            f"Checking benchmarks against each other takes at least {_FEWEST_BENCHMARKS} of them "
            f"and {_FEWEST_MODELS} models on each, but this table has {len(counts)} and "
            f"{counts.min()}."
        )
    ranks = _shares(table)
    first = pd.Series({name: _correlation(table[name], _others(ranks, name)) for name in table})
    # A broken benchmark would blur the consensus against which the sound ones are judged.
    sound = table[first.index[first >= first.median() - _SMALLEST_GAP]]
    ranks = _shares(sound)
    correlations = pd.Series({n: _correlation(table[n], _others(ranks, n)) for n in table})
    standard = (sound - sound.mean()) / sound.std()
    noise = float(np.nanmedian([_robust_sd(standard[n] - _others(standard, n)) for n in standard]))
    return tuple(
        _check(
            str(name),
            pd.DataFrame(
                {"y": table[name], "rank": _others(ranks, name), "x": _others(standard, name)}
            ).dropna(),
            typical=float(correlations.drop(name).median()),
            band=max(_BAND_SDS * noise, _NARROWEST_BAND),
            level=alpha / len(counts),
        )
        for name in table
    )


def _check(name: str, own: pd.DataFrame, *, typical: float, band: float, level: float) -> Benchmark:
    """Judge one benchmark: ``y`` is its score, and ``rank`` and ``x`` are the others' consensus."""
    correlation = _correlation(own["y"], own["rank"])
    odd, expected, flagged = own.iloc[:0], own["y"], False
    if len(own) >= _FEWEST_MODELS:
        # Fisher's z of Spearman's correlation has this variance (Fieller, Hartley, Pearson 1957).
        z = (_fisher(typical) - _fisher(correlation)) / math.sqrt(1.06 / (len(own) - 3))
        weak = typical - correlation >= _SMALLEST_GAP and z > ndtri(1 - level)
        line, off = trend(own["x"].to_numpy(), own["y"].to_numpy(), band=band)
        expected = pd.Series(line, own.index)
        residual = (own["y"] - expected).abs()
        moved = _shares(own[["y", "rank"]]).diff(axis=1)["rank"].abs()
        far = off & (residual > _FAR_SDS * _MAD_TO_SD * residual[~off].median())
        far &= moved > max(_FAR_RANKS, _BAND_SDS * _MAD_TO_SD * moved.median())
        flagged = bool(weak or far.any())
        odd = own.loc[residual[off & flagged].sort_values(ascending=False, kind="stable").index]
    rest = own.drop(odd.index)
    return Benchmark(
        benchmark=name,
        n_models=len(own),
        correlation=correlation,
        typical=typical,
        checked=len(own) >= _FEWEST_MODELS,
        flagged=flagged,
        models=tuple(
            OddModel(model=str(model), score=float(score), expected=float(guess))
            for model, score, guess in zip(odd.index, odd["y"], expected[odd.index], strict=True)
        ),
        correlation_without=_correlation(rest["y"], rest["rank"]),
    )


def _shares(table: pd.DataFrame) -> pd.DataFrame:
    return (table.rank() - 0.5) / table.count()


def _others(table: pd.DataFrame, name: object) -> pd.Series:
    return table.loc[:, table.columns != name].mean(axis=1)


def _correlation(first: pd.Series, second: pd.Series) -> float:
    """Return Spearman's correlation; 0 where scores do not vary, since they follow nothing."""
    ranks = pd.DataFrame({"first": first, "second": second}).dropna().rank()
    return float(ranks["first"].corr(ranks["second"])) if (ranks.nunique() > 1).all() else 0.0


def _robust_sd(values: pd.Series) -> float:
    return _MAD_TO_SD * float((values - values.median()).abs().median())


def _fisher(correlation: float) -> float:
    return math.atanh(min(max(correlation, -0.99), 0.99))
