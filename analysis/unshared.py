"""The variance that comes from what one level does not share with another.

Its paraphrases are always its own. Its sets, items or judges may be too. Each is averaged away
before the levels are paired, and how its effect changes with what is shared stays in that average.
What is measured here is the rest.
"""

from collections.abc import Collection, Mapping, Sequence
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
    noise, holds_noise
        By term, what crossing them with shared factors adds to the variance of the mean. It is
        counted with the shared factors and, if ``holds_noise``, in ``components`` too.
    """

    counts: Mapping[str, int]
    variance: Variance = NO_VARIANCE
    components: Mapping[str, float] = field(default_factory=dict)
    allowances: Mapping[str, float] = field(default_factory=dict)
    draws: tuple[Draws, ...] = ()
    noise: Mapping[str, float] = field(default_factory=dict)
    holds_noise: bool = False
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
    if sample.codes.keys().isdisjoint(own):
        return Unshared(counts={})
    counts = {name: n for name, n in counts_of(sample, design).items() if name in own}
    if max(counts.values(), default=1) == 1:
        return Unshared(counts=counts)
    layout, held = Layout(sample, random_terms(sample, design)), {}
    if not layout.complete and ITEM.name in sample.codes and ITEM.name not in own:
        # With holes this is far quicker. It counts a little noise twice, and so errs wide.
        rows, sample = sample, sample.mean_over(*OF_ITEMS)
        if sample.codes.keys() <= set(own):
            within = rows.values - sample.values[rows.index(*sample.codes)]
            held["residual"] = float(within @ within) / max(len(rows) - len(sample), 1) / len(rows)
        layout = Layout(sample, random_terms(sample, design))
    fit = fit_reml(layout)

    terms = [set(sample.codes if name == "residual" else name.split(":")) for name in fit.terms]
    skewed = [name for name in counts if name in design and design[name].skewed]
    kept = [
        term <= set(own) and bool(term & {*skewed} or not _inside_shared(sample, term, own))
        for term in terms
    ]
    given = [any(term <= {name, ORDER.name} for name in lent) for term in terms]
    loadings = layout.loadings(np.full(len(sample), 1 / len(sample)))
    weights = (loadings + given) * kept
    parts, errors = fit.variances[0] * weights, _errors(fit, weights)
    fewest = [min((counts[name] for name in term & {*skewed}), default=0) for term in terms]
    allowances = {
        reason: float(value.sum())
        for reason, value in own_allowances(parts, errors, fewest, given).items()
    }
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
        noise=held
        or {
            term.name: float(part)
            for term, part, is_own in zip(
                layout.terms, fit.variances[0] * loadings, kept, strict=True
            )
            if not is_own and not term.factors.isdisjoint(own)
        },
        holds_noise=bool(held),
        converged=bool(fit.converged[0]),
    )


def own_allowances(
    parts: Floats, errors: Floats, skewed: Sequence[int], lent: Sequence[bool]
) -> dict[str, Floats]:
    """What is added, by reason, to the ``parts`` (..., k) of a variance, given their ``errors``.

    For each part, ``skewed`` is how many sets or paraphrases it rests on, or 0, and ``lent`` says
    whether it is also given to a single value of the other level.
    """
    return {
        "own_skew": parts * [widening(n) ** 2 - 1 if n else 0 for n in skewed],
        # A lent variance counts in full, so an estimate near zero would matter most where it is
        # least sure. It is taken as at least half its standard error.
        "own_floor": np.maximum(np.sqrt(errors) / 2 - parts, 0) * lent,
    }


def counted_items(rate: float, n: int) -> Unshared:
    """What ``n`` unlisted items add to a rate's variance, at the most.

    One success and one failure are imagined among them (Agresti and Caffo 2000).
    """
    share = (rate * n + 1) / (n + 2)
    value = np.array([share * (1 - share) / (n + 2)])
    return Unshared(counts={ITEM.name: n}, variance=Variance.with_df(value, max(n - 1, 1)))


def _errors(fit: Fit, weights: Floats) -> Floats:
    """The variance of each weighted variance's mean square, which is not zero on the boundary."""
    curvature = np.diagonal(fit.information[0])
    return np.asarray(2 * weights**2 / np.where(curvature > 0, curvature, np.inf))


def _inside_shared(sample: Observations, term: set[str], own: Collection[str]) -> bool:
    """Whether a term is nested in a shared factor, between whose values it then shows already."""
    size = sample.index(*term).max()
    shared = (name for name in sample.codes if name not in own and sample.count(name) > 1)
    return any(sample.index(*term, name).max() == size for name in shared)
