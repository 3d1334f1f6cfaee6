"""The mean of one sample of outcomes or of differences, over new values of what was sampled."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shotstats.analysis.inference import Inference, fewest_df, infer, rare_allowance, tie_allowance
from shotstats.analysis.results import Corrections, Scope
from shotstats.analysis.sampling import (
    OF_ITEMS,
    Draws,
    averaged,
    counts_of,
    draws_of,
    fixed_factors,
    item_means,
    random_terms,
)
from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.interval import Interval
from shotstats.analysis.stats.mixed.fit import Components, Variance, total_variance
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.reml import fit_reml
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.unshared import NO_VARIANCE, Unshared
from shotstats.analysis.weights import mean_of_sets, set_weights
from shotstats.design.factors import ITEM, ORDER, ROW, SET, Design


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """One study's test, with the model and the design behind it.

    Attributes
    ----------
    allowances
        The parts of the test's allowance, by their reasons.
    items, draws
        The means of the shared items and of the other sampled factors' values.
    rate
        The level's rate that is nearest to 0 or 1, if the outcome is a rate.
    """

    inference: Inference
    components: Components
    scope: Scope
    allowances: Mapping[str, float]
    items: Floats
    draws: tuple[Draws, ...]
    rate: float | None
    unshared: tuple[Unshared, ...] = ()

    @property
    def value(self) -> float:
        """The estimate itself."""
        return float(self.inference.estimate[0])

    @property
    def too_few(self) -> bool:
        """Whether there is one set or one observation, so that no interval can be set."""
        return bool(self.inference.df[0] == 0)

    @property
    def corrections(self) -> Corrections:
        """What lies between the fit's standard error and the test's."""
        added = {reason: part for reason, part in self.allowances.items() if part}
        return Corrections(self.inference.widening, added, self.inference.most_df)

    def interval(self, alpha: float, limits: tuple[float, float]) -> Interval:
        """The interval, cut to the values that are possible."""
        ends = (float(end[0]) for end in self.inference.interval(alpha))
        return Interval(*(min(max(end, limits[0]), limits[1]) for end in ends))


def estimate_mean(
    sample: Observations,
    design: Design,
    *,
    span: float,
    unshared: Sequence[Unshared] = (),
    rate: float | None = None,
    all_orders: bool = False,
    equal_sets: bool = False,
    averaged_away: Mapping[str, int] | None = None,
) -> Estimate:
    """Fit the crossed model to ``sample``, from which the ``unshared`` factors are averaged away.

    Parameters
    ----------
    span
        The outcome's range.
    all_orders
        Average over orders, since they are all that there are.
    equal_sets
        Weight sets equally, in place of by their precision.
    averaged_away
        The counts of factors that ``sample`` no longer has, for the scope.
    """
    own = [n for each in unshared for n in each.counts.values() if n > 1]
    seen, sample = sample, sample.mean_over(ORDER.name) if all_orders else sample
    fixed = fixed_factors(sample, design)
    if not own and len(fixed) == len(sample.codes):
        # With nothing else to sample, "these items" would leave no uncertainty to speak of.
        fixed = [name for name in fixed if name not in OF_ITEMS]
    sample = averaged(sample, fixed)

    estimate, variance, components = _fit(sample, design, equal_sets)
    least_df = fewest_df(variance, own)
    variance = sum((each.variance for each in unshared), variance)
    counts, items = counts_of(sample, design), item_means(sample)
    allowances = Counter(item_allowances(items, span, rate) or _floor(sample, seen, variance, span))
    for each in unshared:
        allowances.update(each.allowances)
    if own and not variance.value[0] + sum(allowances.values()):
        allowances.update({"ties": tie_floor(span, max(own))})
    sampled = {ITEM if name == ROW else design[name]: n for name, n in counts.items()}
    test = infer(np.array([estimate]), variance, sampled, sum(allowances.values()), least_df)
    shown = counts if seen is sample else counts_of(seen, design)
    return Estimate(
        inference=test,
        components=_with_unshared(components, unshared),
        scope=_scope({**(averaged_away or {}), **shown}, counts, unshared, design, all_orders),
        allowances=allowances,
        items=items,
        draws=(
            *(
                draws_of(sample, n)
                for n in counts
                if counts[n] > 1 and n not in (*OF_ITEMS, ORDER.name)
            ),
            *(draws for each in unshared for draws in each.draws),
        ),
        rate=rate,
        unshared=tuple(unshared),
    )


def item_allowances(items: Floats, span: float, rate: float | None) -> dict[str, float]:
    """The larger of the two allowances for items that were not drawn; none without items."""
    if len(items) < 2:
        return {}
    ties = float(tie_allowance(items[None], span)[0])
    is_averaged = bool((items % 1).any())
    rare = rare_allowance(len(items), rate) if rate is not None and is_averaged else 0.0
    return {"rare_rate": rare} if rare > ties else {"ties": ties}


def _fit(
    sample: Observations, design: Design, equal_sets: bool
) -> tuple[float, Variance, Components]:
    if len(sample) == 1:
        return (
            float(sample.values[0]),
            NO_VARIANCE,
            Components(variances={}, merged={}, converged=True),
        )
    terms = random_terms(sample, design)
    if len(sample.codes) == 1:
        return _fit_independent(sample.values, *terms)
    layout = Layout(sample, terms)
    fit = fit_reml(layout)
    # Weighting by precision would count a large cluster's or a busy judge's items for less, and so
    # change what is estimated.
    grouped = not sample.codes.keys() <= {SET.name, ORDER.name, ITEM.name}
    if (equal_sets or grouped) and not layout.complete:
        variance = fit.combined(layout.loadings(set_weights(sample)))
        return mean_of_sets(sample), variance, fit.components()
    return float(fit.means[0, 0]), fit.variance_of(np.ones(1)), fit.components()


def _fit_independent(values: Floats, term: str) -> tuple[float, Variance, Components]:
    """With one factor, REML gives the sample's mean and variance."""
    n, mean = len(values), values.mean()
    each = total_variance(np.square(values - mean).sum(keepdims=True), n - 1, abs(mean))
    components = Components(variances={term: float(each[0])}, merged={}, converged=True)
    return float(mean), Variance.with_df(each / n, n - 1), components


def tie_floor(step: float, n: int) -> float:
    """The variance of two steps' change in one of ``n`` values, lest agreement look certain."""
    return (2 * step / n) ** 2


def _floor(
    sample: Observations, seen: Observations, variance: Variance, span: float
) -> dict[str, float]:
    """With no items to sample, raise the variance to `tie_floor`.

    A step is one item if they are known, the whole range if no value lies between, and else a
    hundredth of it.
    """
    if len(sample) < 2:
        return {}
    steps = sample.values / span
    n_steps = seen.count(ITEM.name) or (1 if np.allclose(steps, steps.round()) else 100)
    return {"ties": max(tie_floor(span / n_steps, len(sample)) - float(variance.value[0]), 0.0)}


def _with_unshared(fitted: Components, unshared: Sequence[Unshared]) -> Components:
    own: Counter[str] = Counter()
    for each in unshared:
        own.update(each.components)
    converged = fitted.converged and all(each.converged for each in unshared)
    return replace(fitted, variances={**own, **fitted.variances}, converged=converged)


def _scope(
    seen: Mapping[str, int],
    fitted: Mapping[str, int],
    unshared: Sequence[Unshared],
    design: Design,
    all_orders: bool,
) -> Scope:
    counts, sampled = dict(seen), {name for name, n in fitted.items() if n > 1}
    for name in {name for each in unshared for name in each.counts}:
        sizes = [each.counts[name] for each in unshared if name in each.counts]
        several = [n for n in sizes if n > 1]
        sampled |= {name} if several else set()
        of_levels = sum if name == ROW else min if design[name].shared else max
        counts[name] = of_levels(sizes if name == ROW else several or sizes)
    if ORDER.name in fitted and SET.name in sampled:
        sampled.add(ORDER.name)
    names = (*design.names, ROW)
    return Scope(
        counts={name: counts[name] for name in names if name in counts},
        sampled=tuple(name for name in names if name in sampled),
        all_orders=all_orders,
        design=design,
    )
