"""The mean of one sample of outcomes or of differences, over new sets, orders and items."""

from dataclasses import dataclass, replace

import numpy as np

from shotstats.analysis.inference import Inference, infer, widening
from shotstats.analysis.results import Scope
from shotstats.analysis.stats.arrays import lookup
from shotstats.analysis.stats.interval import Interval
from shotstats.analysis.stats.mixed.fit import Components, Variance
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.reml import fit_reml
from shotstats.analysis.stats.mixed.terms import CROSSED, crossed_with
from shotstats.analysis.stats.observations import Observations

#: Fewer paraphrases than this say too little about their variance, and are only averaged.
PHRASES_FOR_VARIANCE = 5

_NO_VARIANCE = Variance(np.zeros(1), np.zeros(1))


@dataclass(frozen=True)
class Phrases:
    """What sampling paraphrases adds to the variance of a mean.

    Attributes
    ----------
    of_mean
        ``None`` if they were too few to be taken as a sample.
    component
        The variance between phrases, added up over the two sides of a difference.
    allowance
        Variance that is added for the interval alone, since paraphrases are as skewed as sets.
    """

    count: int = 0
    of_mean: Variance | None = None
    component: float = 0.0
    allowance: float = 0.0

    def __add__(self, other: "Phrases") -> "Phrases":
        parts = [each.of_mean for each in (self, other) if each.of_mean]
        of_mean = sum(parts[1:], parts[0]) if parts else None
        return Phrases(
            max(self.count, other.count),
            of_mean,
            self.component + other.component,
            self.allowance + other.allowance,
        )


@dataclass(frozen=True)
class Estimate:
    """One study's test, with the model and the design behind it."""

    inference: Inference
    components: Components
    scope: Scope

    @property
    def too_few(self) -> bool:
        """Whether there is one set or one observation, so that no interval can be set."""
        return bool(self.inference.df[0] == 0)

    def interval(self, alpha: float, limits: tuple[float, float]) -> Interval:
        """The interval, cut to the values that are possible."""
        low, high = (float(np.clip(end[0], *limits)) for end in self.inference.interval(alpha))
        return Interval(low, high)


def measure_phrases(sample: Observations, *, span: float, these_items: bool = False) -> Phrases:
    """Estimate the variance between the paraphrases in ``sample``.

    How a phrase's effect changes with the set or the item is not counted here: it stays in the
    phrases' average, where `estimate_mean` finds it.
    """
    count = sample.count("phrase")
    if count < PHRASES_FOR_VARIANCE:
        return Phrases(count)
    # Noise that all phrases share needs terms of its own, or it would hide their variance.
    terms = crossed_with("phrase")
    terms = (*terms[:3], "phrase", *terms[3:], "set:item", "set:order:item")
    # With holes those cannot be fitted. Averaging the items removes that noise too, and counts
    # phrase × item as phrase, which errs on the wide side.
    if these_items or ("set" in sample.codes and not Layout(sample, terms).complete):
        sample = sample.mean_over("item")
    if len(sample) == count:
        test = estimate_mean(Observations({"row": np.arange(count)}, sample.values), span=span)
        variance = total_variance(test.inference)
    else:
        fit = fit_reml(Layout(sample, terms))
        variance = fit.combined(np.array([name == "phrase" for name in fit.terms]) / count)
    value, stretch = float(variance.value[0]), widening(sample.mean_by("phrase").values)
    return Phrases(count, variance, value * count, value * (stretch**2 - 1))


def estimate_mean(
    sample: Observations,
    *,
    span: float,
    phrases: Phrases | None = None,
    all_orders: bool = False,
    these_items: bool = False,
    equal_sets: bool = False,
) -> Estimate:
    """Fit the crossed model to ``sample``, whose paraphrases have been averaged.

    Parameters
    ----------
    span
        The outcome's range.
    all_orders, these_items
        Average over orders, or items, since they are all that there are.
    equal_sets
        Weight sets equally, in place of by their precision.
    """
    phrases = phrases or Phrases()
    seen = sample
    if all_orders:
        sample = sample.mean_over("order")
    if these_items and ("set" in sample.codes or phrases.of_mean):
        sample = sample.mean_over("item")
    estimate, variance = np.array([sample.mean()]), _NO_VARIANCE
    components = Components(variances={}, merged={}, converged=True)
    if len(sample) > 1:
        design = Layout(sample, CROSSED)
        fit = fit_reml(design)
        components = fit.components()
        if equal_sets and not design.complete:
            variance = fit.combined(design.loadings(sample.set_weights()))
        else:
            estimate, variance = fit.means[:, 0], fit.variance_of(np.ones(1))
    if phrases.of_mean:
        variance += phrases.of_mean
        variances = {"phrase": phrases.component, **components.variances}
        components = replace(components, variances=variances)
    has_items = bool({"item", "row"} & sample.codes.keys())
    inference = infer(
        estimate,
        variance,
        set_means=sample.by_set().values[None] if "set" in sample.codes else None,
        item_means=sample.mean_by("item", "row").values[None] if has_items else None,
        span=span,
    )
    inference = replace(inference, allowance=inference.allowance + phrases.allowance)
    return Estimate(inference, components, _scope(seen, sample, phrases, all_orders))


def total_variance(inference: Inference) -> Variance:
    """The variance that the interval of a design with no sets rests on."""
    value = inference.se**2 + inference.allowance
    return Variance(value, 2 * value**2 / np.maximum(inference.df, 1))


def _scope(seen: Observations, fitted: Observations, phrases: Phrases, all_orders: bool) -> Scope:
    orders = np.bincount(lookup(seen.index("set", "order"), seen.index("set")))
    sampled = [name for name in ("set", "item", "row") if fitted.count(name) > 1]
    if "order" in fitted.codes and ("set" in sampled or orders.max() > 1):
        sampled.insert("set" in sampled, "order")
    return Scope(
        n_sets=seen.count("set"),
        n_orders=int(orders.max()) if "order" in seen.codes else 0,
        n_items=seen.count("item") or seen.count("row"),
        n_phrases=phrases.count,
        sampled=("phrase", *sampled) if phrases.of_mean else tuple(sampled),
        all_orders=all_orders,
    )
