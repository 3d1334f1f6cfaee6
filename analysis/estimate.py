"""The mean of one sample of outcomes or of differences, over new values of what was sampled."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shotstats.analysis.inference import Inference, infer, widening
from shotstats.analysis.results import Scope
from shotstats.analysis.stats.arrays import lookup
from shotstats.analysis.stats.interval import Interval
from shotstats.analysis.stats.mixed.fit import Components, Variance
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.reml import fit_reml
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.weights import by_set, mean_of_sets, set_weights
from shotstats.design.factors import ITEM, ORDER, ROW, SET, Design

_NO_VARIANCE = Variance(np.zeros(1), np.zeros(1))


@dataclass(frozen=True)
class Unshared:
    """What a factor that belongs to one level, such as its paraphrases, adds to a mean's variance.

    Attributes
    ----------
    of_mean
        ``None`` if its values were not taken as a sample.
    component
        The variance between its values.
    allowance
        Variance that is added for the interval alone, since its values may be skewed.
    """

    factor: str
    count: int
    of_mean: Variance | None = None
    component: float = 0.0
    allowance: float = 0.0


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


def random_terms(sample: Observations, design: Design) -> tuple[str, ...]:
    """The terms that are fitted. A crossing of three factors or more is left as the residual."""
    terms = design.terms(sample.codes)
    return terms[:-1] if len(sample.codes) > 2 else terms


def shared_part(sample: Observations, design: Design) -> Observations:
    """Average away the factors that belong to one level."""
    return sample.mean_over(*(factor.name for factor in design if not factor.shared))


def measure_unshared(sample: Observations, design: Design, *, span: float) -> Iterator[Unshared]:
    """Estimate the variance between the values of each factor that belongs to one level.

    How a value's effect changes with the set or the item is not counted here: it stays in the
    values' average, where `estimate_mean` finds it.
    """
    for factor in (each for each in design if not each.shared and each.name in sample.codes):
        name, count = factor.name, sample.count(factor.name)
        if factor.is_sampled(count):
            variance = _between(sample, name, design, span)
            value, stretch = float(variance.value[0]), widening(sample.mean_by(name).values)
            yield Unshared(name, count, variance, value * count, value * (stretch**2 - 1))
        else:
            yield Unshared(name, count)
        sample = sample.mean_over(name)


def estimate_mean(
    sample: Observations,
    design: Design,
    *,
    span: float,
    unshared: Sequence[Unshared] = (),
    all_orders: bool = False,
    equal_sets: bool = False,
) -> Estimate:
    """Fit the crossed model to ``sample``, which is a `shared_part`.

    Parameters
    ----------
    span
        The outcome's range.
    all_orders
        Average over orders, since they are all that there are.
    equal_sets
        Weight sets equally, in place of by their precision.
    """
    added = [each for each in unshared if each.of_mean]
    seen, sample = sample, _sampled_part(sample, design, all_orders, keep_one=not added)

    estimate, variance = np.array([mean_of_sets(sample)]), _NO_VARIANCE
    components = Components(variances={}, merged={}, converged=True)
    if len(sample) > 1:
        layout = Layout(sample, random_terms(sample, design))
        fit = fit_reml(layout)
        components = fit.components()
        if equal_sets and not layout.complete:
            variance = fit.combined(layout.loadings(set_weights(sample)))
        else:
            estimate, variance = fit.means[:, 0], fit.variance_of(np.ones(1))
    own: dict[str, float] = {}
    for each in added:
        variance += each.of_mean or _NO_VARIANCE
        own[each.factor] = own.get(each.factor, 0.0) + each.component

    has_items = bool({ITEM.name, ROW} & sample.codes.keys())
    inference = infer(
        estimate,
        variance,
        set_means=by_set(sample).values[None] if SET.name in sample.codes else None,
        item_means=sample.mean_by(ITEM.name, ROW).values[None] if has_items else None,
        span=span,
    )
    return Estimate(
        replace(inference, allowance=inference.allowance + sum(each.allowance for each in added)),
        replace(components, variances={**own, **components.variances}),
        _scope(seen, sample, unshared, design, all_orders),
    )


def total_variance(inference: Inference) -> Variance:
    """The variance that the interval of a design with no sets rests on."""
    value = inference.se**2 + inference.allowance
    return Variance(value, 2 * value**2 / np.maximum(inference.df, 1))


def _between(sample: Observations, name: str, design: Design, span: float) -> Variance:
    """The variance that the values of the factor ``name`` give to their mean."""
    count = sample.count(name)
    # With holes, averaging the items is quicker, and errs on the wide side.
    if not design[ITEM.name].sampled_from or (
        SET.name in sample.codes and not Layout(sample, random_terms(sample, design)).complete
    ):
        sample = sample.mean_over(ITEM.name)
    if len(sample) == count:
        rows = Observations({ROW: np.arange(count)}, sample.values)
        return total_variance(estimate_mean(rows, design, span=span).inference)
    fit = fit_reml(Layout(sample, random_terms(sample, design)))
    return fit.combined(np.array([term == name for term in fit.terms]) / count)


def _sampled_part(
    sample: Observations, design: Design, all_orders: bool, *, keep_one: bool
) -> Observations:
    """Average over the fixed factors, unless ``keep_one`` and nothing would be left to sample."""
    sample = sample.mean_over(ORDER.name) if all_orders else sample
    fixed = [
        factor.name
        for factor in design
        if factor.name in sample.codes and not factor.is_sampled(max(sample.count(factor.name), 2))
    ]
    return sample if keep_one and len(fixed) == len(sample.codes) else sample.mean_over(*fixed)


def _scope(
    seen: Observations,
    fitted: Observations,
    unshared: Sequence[Unshared],
    design: Design,
    all_orders: bool,
) -> Scope:
    counts = {**_counts(seen, design)}
    for each in unshared:
        counts[each.factor] = max(counts.get(each.factor, 0), each.count)
    sampled = {each.factor for each in unshared if each.of_mean}
    sampled |= {name for name in fitted.codes if counts[name] > 1}
    if ORDER.name in fitted.codes and SET.name in sampled:
        sampled.add(ORDER.name)
    names = (*design.names, ROW)
    return Scope(
        counts={name: counts[name] for name in names if name in counts},
        sampled=tuple(name for name in names if name in sampled),
        all_orders=all_orders,
        design=design,
    )


def _counts(sample: Observations, design: Design) -> Mapping[str, int]:
    counts = {name: sample.count(name) for name in sample.codes}
    if ORDER.name in counts:
        path = design.path(ORDER.name)
        counts[ORDER.name] = int(
            np.bincount(lookup(sample.index(*path), sample.index(*path[:-1]))).max()
        )
    return counts
