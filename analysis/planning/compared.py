"""All that planning takes from `compare`: its fit of a pilot, and its test of simulated studies."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from shotstats.analysis.estimate import estimate_mean
from shotstats.analysis.inference import (
    FEW_SETS,
    SETS_FOR_EQUIVALENCE,
    Inference,
    infer,
    skewness,
    tie_allowance,
    widening,
)
from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.mixed.balanced import fit_strata
from shotstats.analysis.stats.mixed.fit import Variance
from shotstats.analysis.stats.mixed.terms import Factors, separable
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.unshared import measure_unshared
from shotstats.design.factors import DEFAULT_DESIGN, ROW, Design

__all__ = ["FEW_SETS", "SETS_FOR_EQUIVALENCE", "Inference", "skewness"]


def infer_studies(
    n: int,
    axes: Mapping[str, int],
    terms: Sequence[str],
    squares: Mapping[Factors, Floats],
    *,
    design: Design,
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
    item_means
        (n, items). Without them, nothing is allowed for items that tie.
    unshared
        For each sample of one level's own, such as its paraphrases: its size, and the estimated
        variance (n,) of its mean.
    """
    variance, allowance = Variance(np.zeros(n), np.zeros(n)), np.zeros(n)
    for count, value in unshared:
        variance += Variance(value, 2 * value**2 / (count - 1))
        allowance += value * (widening(count) ** 2 - 1)
    if squares:
        fitted = separable(terms, axes, lambda factors: math.prod(axes[name] for name in factors))
        variance += fit_strata(squares, np.zeros((n, 1)), axes, fitted).variance_of(np.ones(1))
    if item_means is not None and item_means.shape[1] > 1:
        allowance += tie_allowance(item_means, 1.0)
    sampled = {design[name]: count for name, count in axes.items() if count > 1}
    return infer(np.zeros(n), variance, sampled, allowance)


def fitted_variances(sample: Observations, design: Design, span: float) -> Mapping[str, float]:
    """The variance of each term, with the orders taken as a sample even if all were run."""
    return estimate_mean(sample, design, span=span).components.variances


def independent_variance(sample: Observations, span: float) -> float:
    """The variance that an interval allows between one factor's values, even if nearly all tie."""
    rows = Observations({ROW: np.arange(len(sample))}, sample.values)
    test = estimate_mean(rows, DEFAULT_DESIGN, span=span).inference
    return float(test.test_se[0] ** 2 * len(sample))


def unshared_variances(side: Observations, design: Design, span: float) -> Mapping[str, float]:
    """The variance of each sampled factor that belongs to one level, such as its paraphrases."""
    own = [factor.name for factor in design if not factor.shared and factor.sampled_from]
    return measure_unshared(side, own, design, span=span).components
