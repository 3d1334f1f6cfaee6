"""How the examples' labels move the answers: recency and majority-label bias."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shotstats.analysis.diagnostics.predictions import Predictions, read_predictions
from shotstats.analysis.estimate import estimate_mean
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group
from shotstats.analysis.stats.arrays import Codes, Floats, lookup
from shotstats.analysis.stats.observations import Observations
from shotstats.design.factors import DEFAULT_DESIGN, SET

#: With fewer sets the jackknife's interval is not to be trusted, and none is given.
FEWEST_SETS = 6


@dataclass(frozen=True)
class Bias:
    """A rise in a class's share of the predictions. With too few sets the ends are infinite."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Pattern:
    """The prompts whose examples show these labels in this order.

    ``shares`` has, for each class, its share of the predictions under each of the prompts.
    With ``is_ending``, the labels are only those of the last examples.
    """

    labels: tuple[str, ...]
    shares: Mapping[str, tuple[float, ...]]
    is_ending: bool

    @property
    def n_prompts(self) -> int:
        """How many prompts have this pattern."""
        return len(next(iter(self.shares.values())))

    @property
    def mean_shares(self) -> dict[str, float]:
        """Each class's share of the predictions, weighting the prompts equally."""
        return {name: float(np.mean(shares)) for name, shares in self.shares.items()}


@dataclass(frozen=True, kw_only=True)
class LabelBias:
    """One level's answers by the examples' labels, within one group.

    Attributes
    ----------
    patterns, endings
        The prompts by all of their examples' labels, and by the last one alone.
    recency
        The effect of being the last example's class, at the same count of each class.
    majority
        The effect of one more example of a class, with the same last example.
        Each is ``None`` if the prompts do not vary in a way that tells it.
    """

    group: Group
    level: str
    patterns: tuple[Pattern, ...]
    endings: tuple[Pattern, ...]
    recency: Bias | None
    majority: Bias | None
    n_sets: int


def label_bias(frame: pd.DataFrame, question: Question) -> tuple[LabelBias, ...]:
    """Measure the two biases that Zhao et al. (2021) describe, from the ``pattern`` column.

    With one row for each prompt and class, least squares fits::

        share of predictions ~ class + is the last example's class + examples of the class

    The intervals are the jackknife's over sets, widened as those of `compare` are. They assume
    that sets and orders were drawn at random, and cover these items only.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": "a", "set": 0, "order": [0] * 10 + [1] * 10})
    >>> frame["pattern"] = ["y x"] * 10 + ["x y"] * 10
    >>> frame["label"], frame["prediction"] = ["x", "y"] * 10, ["x"] * 13 + ["y"] * 7
    >>> (bias,) = label_bias(frame.assign(correct=1), Question())
    >>> round(bias.recency.estimate, 3), bias.majority
    (0.7, None)
    """
    if "pattern" not in frame:
        return ()
    codes, texts = pd.factorize(frame["pattern"])
    patterns = [*map(_parse, texts), ()]  # the last is for pandas' code of a missing value
    found = (
        _bias(level, [patterns[code] for code in _by_prompt(level, codes)], question.alpha)
        for level in read_predictions(frame, question)
    )
    return tuple(bias for bias in found if bias)


def _parse(text: object) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(str(text)))
    except ValueError:
        return ()


def _by_prompt(level: Predictions, codes: Codes) -> list[int]:
    """Each prompt's pattern; missing where its rows disagree, as when each item has its own."""
    first = lookup(level.prompt, codes[level.rows])
    mixed = np.bincount(level.prompt, first[level.prompt] != codes[level.rows]) > 0
    return [int(code) for code in np.where(mixed, -1, first)]


def _bias(level: Predictions, shown: list[tuple[str, ...]], alpha: float) -> LabelBias | None:
    classes = level.classes
    if not all(shown) or not any(label in classes for labels in shown for label in labels):
        return None
    shares = level.counts(level.prediction) / np.bincount(level.prompt)[:, None]
    last = np.array([[labels[-1] == name for name in classes] for labels in shown], dtype=float)
    counts = np.array([[labels.count(name) for name in classes] for labels in shown], dtype=float)
    sets = lookup(level.prompt, level.set)
    # With one example, the last label and the majority are the same thing.
    terms = {"recency": last, "majority": counts}
    terms = {name: term for name, term in terms.items() if np.ptp(term, axis=0).any()}
    if np.array_equal(last, counts):
        terms.pop("majority", None)
    slopes = dict(zip(terms, _regress([*terms.values()], shares, sets, alpha), strict=False))
    return LabelBias(
        group=level.group,
        level=level.level,
        patterns=_patterns(shown, shares, classes, is_ending=False),
        endings=_patterns([labels[-1:] for labels in shown], shares, classes, is_ending=True),
        recency=slopes.get("recency"),
        majority=slopes.get("majority"),
        n_sets=int(sets.max()) + 1,
    )


def _patterns(
    shown: list[tuple[str, ...]], shares: Floats, classes: tuple[str, ...], *, is_ending: bool
) -> tuple[Pattern, ...]:
    """Gather the prompts by their labels, sorted from the last example back."""
    prompts: dict[tuple[str, ...], list[int]] = {}
    for prompt, labels in enumerate(shown):
        prompts.setdefault(labels, []).append(prompt)
    return tuple(
        Pattern(
            labels, dict(zip(classes, map(tuple, shares[at].T.tolist()), strict=True)), is_ending
        )
        for labels, at in sorted(prompts.items(), key=lambda entry: entry[0][::-1])
    )


def _regress(terms: list[Floats], shares: Floats, sets: Codes, alpha: float) -> list[Bias]:
    """Fit the slopes, with an intercept for each class; none if the terms are collinear."""
    if not terms:
        return []
    z = np.stack([*terms, shares], axis=2)  # (prompts, classes, terms + 1)
    n_sets = int(sets.max()) + 1
    sizes = np.bincount(sets).astype(float)
    sums, products = np.zeros((n_sets, *z.shape[1:])), np.zeros((n_sets, *z.shape[2:] * 2))
    np.add.at(sums, sets, z)
    np.add.at(products, sets, np.einsum("pci,pcj->pij", z, z))

    def slopes(size: float, total: Floats, product: Floats) -> Floats | None:
        centred = product - total.T @ total / size
        if np.linalg.eigvalsh(centred[:-1, :-1])[0] < 1e-9 * size:
            return None
        return np.linalg.solve(centred[:-1, :-1], centred[:-1, -1]).astype(float)

    whole = sizes.sum(), sums.sum(axis=0), products.sum(axis=0)
    estimates = slopes(*whole)
    if estimates is None:
        return []
    parts = zip(whole[0] - sizes, whole[1] - sums, whole[2] - products, strict=True)
    fits = [slopes(*part) for part in parts] if n_sets >= FEWEST_SETS else [None]
    if any(fit is None for fit in fits):
        return [Bias(estimate, -math.inf, math.inf) for estimate in estimates.tolist()]
    return _jackknife(estimates, np.array(fits), alpha)


def _jackknife(estimates: Floats, fits: Floats, alpha: float) -> list[Bias]:
    """Give pseudo-values, from ``fits`` (sets, terms) that each lack one set, to the usual test."""
    pseudo = estimates + (len(fits) - 1) * (fits.mean(axis=0) - fits)
    terms = (Observations({SET.name: np.arange(len(fits))}, each) for each in pseudo.T)
    tests = (estimate_mean(each, DEFAULT_DESIGN, span=1).inference for each in terms)
    low, high = np.clip(np.hstack([test.interval(alpha) for test in tests]), -1, 1)
    ends = zip(np.minimum(low, estimates), np.maximum(high, estimates), strict=True)
    return [Bias(float(e), float(a), float(b)) for e, (a, b) in zip(estimates, ends, strict=True)]
