"""The variance that comes from what one level does not share with another.

Its paraphrases are always its own. Its sets, items or judges may be too. Each is averaged away
before the levels are paired, and how its effect changes with what is shared stays in that average.
What is measured here is the rest.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from shotstats.analysis.inference import tie_allowance, widening
from shotstats.analysis.sampling import OF_ITEMS, Draws, counts_of, draws_of, random_terms
from shotstats.analysis.stats.arrays import Floats
from shotstats.analysis.stats.mixed.fit import Fit, Variance
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.reml import fit_reml
from shotstats.analysis.stats.observations import Observations
from shotstats.design.factors import ITEM, ORDER, ROW, Design

NO_VARIANCE = Variance(np.zeros(1), np.zeros(1))


@dataclass(frozen=True, kw_only=True)
class Unshared:
    """What one level's own factors add to the variance of an estimate.

    Attributes
    ----------
    counts
        How many values each has. Those with several were taken as a sample.
    components
        The variance of each of their terms.
    allowances
        Variance that is added for the interval alone, by its reason.
    """

    counts: Mapping[str, int]
    variance: Variance = NO_VARIANCE
    components: Mapping[str, float] = field(default_factory=dict)
    allowances: Mapping[str, float] = field(default_factory=dict)
    draws: tuple[Draws, ...] = ()
    converged: bool = True


def measure_unshared(
    sample: Observations,
    own: Collection[str],
    design: Design,
    *,
    span: float,
    lent: Collection[str] = (),
    owner: str = "",
) -> Unshared:
    """Estimate what the factors ``own`` add to the variance of the mean of ``sample``.

    Of each factor in ``lent`` the other level has one value, which is given the variance of these.
    """
    counts = {name: n for name, n in counts_of(sample, design).items() if name in own}
    if max(counts.values(), default=1) == 1:
        return Unshared(counts=counts)
    layout = Layout(sample, random_terms(sample, design))
    if not layout.complete and ITEM.name in sample.codes and ITEM.name not in own:
        # With holes this is far quicker. It counts a little noise twice, and so errs wide.
        sample = sample.mean_over(*OF_ITEMS)
        layout = Layout(sample, random_terms(sample, design))
    fit = fit_reml(layout)

    terms = [set(sample.codes if name == "residual" else name.split(":")) for name in fit.terms]
    skewed = [name for name in counts if name in design and design[name].skewed]
    kept = [
        term <= set(own) and bool(term & {*skewed} or not _inside_shared(sample, term, own))
        for term in terms
    ]
    given = [any(term <= {name, ORDER.name} for name in lent) for term in terms]
    weights = (layout.loadings(np.full(len(sample), 1 / len(sample))) + given) * kept
    parts, errors = fit.variances[0] * weights, _errors(fit, weights)
    allowances = {
        "own_skew": sum(
            float(part) * (max(widening(counts[name]) for name in term & {*skewed}) ** 2 - 1)
            for part, term in zip(parts, terms, strict=True)
            if part and term & {*skewed}
        )
    }
    # A lent variance counts in full, so an estimate near zero would matter most where it is least
    # sure. It is taken as at least half its standard error.
    allowances["own_floor"] = float(np.maximum(np.sqrt(errors) / 2 - parts, 0) @ given)
    if {ITEM.name, ROW} & {*counts} or len(sample.codes) == len(counts):
        means = sample.mean_by(*([name for name in counts if name in OF_ITEMS] or counts))
        allowances["ties"] = float(tie_allowance(means.values[None], span)[0])
    return Unshared(
        counts=counts,
        variance=fit.combined(weights)
        + Variance(np.zeros(1), errors[parts == 0].max(initial=0, keepdims=True)),
        components={
            name: variance
            for name, variance, is_own in zip(
                fit.terms, fit.variances[0].tolist(), kept, strict=True
            )
            if is_own
        },
        allowances=allowances,
        draws=tuple(
            draws_of(sample, name, more=name in lent, owner=owner)
            for name, n in counts.items()
            if n > 1 and name not in (*OF_ITEMS, ORDER.name)
        ),
        converged=bool(fit.converged[0]),
    )


def counted_items(rate: float, n: int) -> Unshared:
    """What ``n`` unlisted items add to a rate's variance, at the most.

    One success and one failure are imagined among them (Agresti and Caffo 2000).
    """
    share = (rate * n + 1) / (n + 2)
    value = np.array([share * (1 - share) / (n + 2)])
    variance = Variance(value, 2 * value**2 / max(n - 1, 1))
    return Unshared(counts={ITEM.name: n}, variance=variance)


def _errors(fit: Fit, weights: Floats) -> Floats:
    """The variance of each weighted variance's mean square, which is not zero on the boundary."""
    curvature = np.diagonal(fit.information[0])
    return np.asarray(2 * weights**2 / np.where(curvature > 0, curvature, np.inf))


def _inside_shared(sample: Observations, term: set[str], own: Collection[str]) -> bool:
    """Whether a term is nested in a shared factor, between whose values it then shows already."""
    size = sample.index(*term).max()
    shared = (name for name in sample.codes if name not in own and sample.count(name) > 1)
    return any(sample.index(*term, name).max() == size for name in shared)
