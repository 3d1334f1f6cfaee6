"""What to expect of an effect under one new example set."""

import numpy as np
from scipy.special import stdtrit

from shotstats.analysis.contrasts.contrast import Contrast
from shotstats.analysis.results import NewSet
from shotstats.analysis.sampling import OF_ITEMS
from shotstats.analysis.stats.sign_test import SignTest
from shotstats.design.factors import ORDER, SET


def predict_new_set(
    found: Contrast, signs: SignTest, *, alpha: float, largest: float
) -> NewSet | None:
    """Predict the effect under one new set in one new order, taking set effects as normal.

    The interval is that of Higgins, Thompson and Spiegelhalter (2009), widened as the confidence
    interval is, and never narrower. ``signs`` is over the sets; no effect is beyond ``largest``.
    """
    scope, test, fit = found.estimate.scope, found.estimate.inference, found.estimate.components
    sample, n = found.differences, scope.n_sets
    if sample is None or SET.name not in sample.codes or SET.name not in scope.sampled or n < 3:
        return None
    prompts = scope.design.terms([SET.name, ORDER.name])
    between = sum(fit.variances.get(name, 0.0) for name in prompts)
    # A variance that came out as zero is only known to be below its own standard error.
    noise = sum(
        variance
        for term, variance in fit.variances.items()
        for names in [(term, *fit.merged.get(term, ()))]
        if term not in prompts and any(t == "residual" or SET.name in t.split(":") for t in names)
    )
    items_a_set = (sample.index(SET.name, *OF_ITEMS).max() + 1) / n
    between = max(between, noise / items_a_set * np.sqrt(2 / (n - 1)))
    sd = np.sqrt(between * test.widening**2 + test.test_se[0] ** 2)
    half = float(-sd * stdtrit(min(n - 1, test.test_df[0]), alpha / 2))
    low, high = found.estimate.value - half, found.estimate.value + half
    return NewSet(
        max(low, -largest), min(high, largest), signs.wins / n, signs.ties / n, signs.losses / n
    )
