"""Means that count example sets equally, and orders equally within a set."""

import numpy as np

from shotstats.analysis.stats.arrays import Floats, lookup
from shotstats.analysis.stats.observations import Observations
from shotstats.design.factors import ORDER, SET


def set_weights(sample: Observations) -> Floats:
    """Each value's weight; they sum to 1."""
    prompt = sample.index(SET.name, ORDER.name)
    owner = lookup(prompt, sample.index(SET.name))
    orders = np.bincount(owner)
    weights: Floats = (1 / (np.bincount(prompt) * orders[owner] * len(orders)))[prompt]
    return weights


def by_set(sample: Observations) -> Observations:
    """Each set's mean."""
    by_order = sample.mean_by(SET.name, ORDER.name) if ORDER.name in sample.codes else sample
    return by_order.mean_by(SET.name)


def mean_of_sets(sample: Observations) -> float:
    """The mean under `set_weights`."""
    return float((by_set(sample) if SET.name in sample.codes else sample).values.mean())
