"""All that planning takes from `compare`: its fit of a pilot, and its test of simulated studies."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from shotstats.analysis.estimate import estimate_mean, measure_unshared, total_variance
from shotstats.analysis.inference import (
    FEW_SETS,
    SETS_FOR_EQUIVALENCE,
    Inference,
    infer,
    skewness,
    widening,
)
from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.mixed.balanced import fit_strata
from shotstats.analysis.stats.mixed.fit import Variance
from shotstats.analysis.stats.mixed.terms import Factors, separable
from shotstats.analysis.stats.observations import Observations
from shotstats.design.factors import Design

__all__ = ["FEW_SETS", "SETS_FOR_EQUIVALENCE", "Inference", "skewness"]


def infer_studies(
    n: int,
    axes: Mapping[str, int],
    terms: Sequence[str],
    squares: Mapping[Factors, Floats],
    *,
    set_means: Floats | None = None,
    item_means: Floats | None = None,
    unshared: Sequence[tuple[int, Floats]] = (),
) -> Inference:
    """Test n complete studies whose estimates are zero, from the little that the test reads.

    Parameters
    ----------
    axes, terms
        The length of each axis of a study's differences, and the random terms of its model.
    squares
        The sums of squares (n,) of each subset of the axes that vary.
    set_means, item_means
        (n, sets) and (n, items). Without the second, nothing is allowed for items that tie.
    unshared
        For each sample of one level's own, such as its paraphrases: its size, and the estimated
        variance (n,) of its mean.
    """
    variance, allowance = Variance(np.zeros(n), np.zeros(n)), np.zeros(n)
    for count, value in unshared:
        variance += Variance(value, 2 * value**2 / (count - 1))
        allowance += value * (widening(np.zeros(count)) ** 2 - 1)
    if squares:
        fitted = separable(terms, axes, lambda factors: math.prod(axes[name] for name in factors))
        variance += fit_strata(squares, np.zeros((n, 1)), axes, fitted).variance_of(np.ones(1))
    test = infer(np.zeros(n), variance, set_means=set_means, item_means=item_means, span=1.0)
    return replace(test, allowance=test.allowance + allowance)


def fitted_variances(sample: Observations, design: Design, span: float) -> Mapping[str, float]:
    """The variance of each term, with the orders taken as a sample even if all were run."""
    return estimate_mean(sample, design, span=span).components.variances


def independent_variance(sample: Observations, design: Design, span: float) -> float:
    """The variance that an interval allows between one factor's values, even if nearly all tie."""
    test = estimate_mean(sample, design, span=span).inference
    return float(total_variance(test).value[0] * len(sample))


def unshared_variances(side: Observations, design: Design, span: float) -> Mapping[str, float]:
    """The variance of each sampled factor that belongs to one level, such as its paraphrases."""
    found = measure_unshared(side, design, span=span)
    return {each.factor: each.component for each in found if each.of_mean}
