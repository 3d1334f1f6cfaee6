"""One mixed model over all levels: an omnibus test, a variance budget and odds ratios.

The joint model pools the variances of all contrasts, so it never sets a verdict.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import stdtr, stdtrit

from shotstats.analysis.contrasts.budget import Omnibus, Share, factor_share, omnibus, random_shares
from shotstats.analysis.contrasts.compare import within
from shotstats.analysis.levels import Level, Split
from shotstats.analysis.results import Comparison, Comparisons, Group
from shotstats.analysis.stats.arrays import Floats, lookup
from shotstats.analysis.stats.mixed.fit import Fit, Optimum
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.reml import fit_reml, fit_variances
from shotstats.analysis.stats.observations import Observations, stack
from shotstats.analysis.stats.progress import Progress
from shotstats.design.factors import ITEM, ORDER, SET, Design
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError

if TYPE_CHECKING:
    from shotstats.analysis.stats.mixed.logistic import LogisticFit

#: In the names of terms, the factor that is compared.
LEVEL = "level"

#: Why a joint model and the verdict differ on whether there is an effect: the verdict is
#: adjusted for other contrasts; has our corrections; has one set; was withheld for a doubt; fixes
#: a factor; has a variance of its own; uses only paired rows; or is on the outcome's own scale.
Reason = Literal[
    "adjustment", "widening", "one_set", "doubt", "fixed", "pooling", "unpaired", "scale"
]


@dataclass(frozen=True, kw_only=True)
class Effect:
    """A level minus its baseline, unadjusted; in log-odds for the logistic model.

    ``disagreement`` is ``None`` when it agrees with the verdict on whether there is an effect.
    """

    level: str
    baseline: str
    estimate: float
    se: float
    df: float
    low: float
    high: float
    pvalue: float
    disagreement: Reason | None = None


@dataclass(frozen=True, kw_only=True)
class Model:
    """A joint fit, with each level's mean. A linear model's ``loglik`` is the restricted one."""

    means: Mapping[str, float]
    standard_errors: Mapping[str, float]
    effects: tuple[Effect, ...]
    variances: Mapping[str, float]
    loglik: float
    converged: bool


@dataclass(frozen=True, kw_only=True)
class Joint:
    """One group's joint models. The first share of the budget is the factor's own."""

    group: Group
    linear: Model
    omnibus: Omnibus
    budget: tuple[Share, ...]
    logistic: Model | None


@dataclass(frozen=True)
class Joints:
    """Every group's joint models, and why any are missing."""

    joints: tuple[Joint, ...]
    notes: tuple[Note, ...]


def fit_joint(table: Split, verdicts: Comparisons, *, logistic: bool = True) -> Joints:
    """Fit the joint model in each group of ``table`` that ``verdicts`` has contrasts for.

    Each factor of the question's design has a random intercept, and another for each level. By
    default that is ``y ~ level + (1 | set) + (1 | set:order) + (1 | item) + (1 | level:set) +
    (1 | level:set:order) + (1 | level:item)``, with ``(1 | level:phrase)`` for paraphrases.
    The logistic one is fitted where ``logistic`` is true and the outcomes are 0s and 1s.
    """
    joints, notes, progress = [], [], Progress("Fitting the joint models")
    design, alpha = verdicts.question.design, verdicts.question.alpha
    for done, (group, levels) in enumerate(table.groups):
        progress.update(f"group {done + 1:,} of {len(table.groups):,}")
        contrasts = [each for each in verdicts.comparisons if each.group == group]
        if not contrasts:
            continue
        try:
            layout = _layout(list(levels.values()), design, table)
            joint = _linear(layout, design, list(levels), contrasts, alpha)
            largest = table.scale.limits[1] - table.scale.limits[0]
            budget = (replace(each, high=min(each.high, largest)) for each in joint.budget)
            joints.append(joint := replace(joint, budget=tuple(budget)))
        except ShotstatsError as error:
            place = within(group)
            notes.append(Note("no_joint", "No joint model{within}. {why}", within=place, why=error))
            continue
        if logistic and np.isin(layout.cells.values, (0, 1)).all():
            try:
                model = _logistic(layout, joint.linear, contrasts, alpha)
                joints[-1] = replace(joint, logistic=model)
            except ShotstatsError as error:
                template = "No logistic model{within}. {why}"
                notes.append(Note("no_logistic", template, within=within(group), why=error))
    return Joints(tuple(joints), tuple(notes))


def _layout(levels: Sequence[Level], design: Design, table: Split) -> Layout:
    """Stack the levels, and give each factor its terms."""
    present = {name for level in levels for name in level.observations.codes}
    if any(level.n_counted for level in levels):
        raise ShotstatsError("It needs a row for each item, and the table gives counts.")
    if present.intersection(table.never_shared):
        raise ShotstatsError("It would pair items that have only their numbers in common.")
    apart = [each.name for each in design if not each.shared and each.name in present]
    parts = [_with_one_value(level.observations, apart) for level in levels]
    if lacking := [name for name in present if any(name not in part.codes for part in parts)]:
        nouns = " or ".join(each.plural for each in design if each.name in lacking)
        raise ShotstatsError(f"Some levels have {nouns}, and others have none.")
    if LEVEL in present:
        raise ShotstatsError(f"It calls what is compared {LEVEL!r}, so rename that column.")
    common = _main_terms(design, present.intersection(design.names).difference(apart))
    terms = [*common, *(f"{LEVEL}:{name}" for name in common)]
    for name in _main_terms(design, apart):
        terms += [name, f"{LEVEL}:{name}"] if table.shared_phrases else [f"{LEVEL}:{name}"]
    layout = Layout(stack(parts, LEVEL), terms, LEVEL)
    if len(layout.cells) - len(parts) < 2 * max(len(layout.terms), 1):
        raise ShotstatsError("There are too few observations to estimate its variances.")
    return layout


def _with_one_value(part: Observations, names: Sequence[str]) -> Observations:
    """Give ``part`` one value of each factor that it lacks, as a wording has one sentence."""
    zeros = np.zeros(len(part), dtype=np.int32)
    return Observations({**dict.fromkeys(names, zeros), **part.codes}, part.values)


def _main_terms(design: Design, names: Collection[str]) -> list[str]:
    """The term of each of the factors ``names``, without their crossings."""
    return [term for term in design.terms(names) if len(_outermost(design, term)) == 1]


def _outermost(design: Design, term: str) -> set[str]:
    """The factors that ``term`` crosses, each standing for those that are nested in it."""
    return {design.path(name)[0] for name in term.split(":")}


def _linear(
    layout: Layout, design: Design, names: list[str], contrasts: list[Comparison], alpha: float
) -> Joint:
    fit = fit_reml(layout)
    if not any(
        v > 0 for t, v in zip(layout.terms, fit.variances[0], strict=True) if LEVEL in t.factors
    ):
        raise ShotstatsError(
            "The differences between levels never vary, so there is nothing to fit."
        )
    test = omnibus(fit)
    effects = []
    for each in contrasts:
        weights = _weights(names, each)
        variance = fit.variance_of(weights)
        se, df = float(np.sqrt(variance.value[0])), float(variance.df[0])
        effect = _effect(each, float(weights @ fit.means[0]), se, df, alpha)
        effects.append(replace(effect, disagreement=_disagreement(effect, each, alpha)))
    return Joint(
        group=contrasts[0].group,
        linear=_linear_model(fit, names, effects),
        omnibus=test,
        budget=(factor_share(fit, test, alpha), *_random_budget(fit, layout, design, alpha)),
        logistic=None,
    )


def _random_budget(fit: Optimum, layout: Layout, design: Design, alpha: float) -> list[Share]:
    """The joint model's random terms, estimated beside the crossings that are in its residual.

    All levels tend to fail an item under the same examples. That noise cancels between levels,
    so a model that calls it residual credits it with the variance of level × set and × order.
    """
    names = [name for term in layout.terms for name in (term.name, *term.merged)]
    names = [name for name in names if name != "residual"]
    if (shared := _without_lone_orders(layout.observations)) is not layout.observations:
        layout = Layout(shared, names, LEVEL)
        fit = fit_variances(layout)
    shares = random_shares(fit, layout, alpha)
    common = [each.name for each in design if each.shared and each.name in layout.sizes]
    varying = {design.path(name)[0] for name in common if layout.sizes[name] > 1}
    crossings = [
        term for term in design.terms(common) if len(_outermost(design, term) & varying) > 1
    ]
    if not crossings:
        return shares
    # With holes, level × item would couple all of an item's effects with those of set × item.
    by_item = f"{LEVEL}:{ITEM.name}", ":".join((LEVEL, *design.path(ITEM.name)))
    names = [name for name in names if layout.complete or name not in by_item]
    fuller = Layout(layout.observations, (*names, *crossings), LEVEL)
    better = {share.source: share for share in random_shares(fit_variances(fuller), fuller, alpha)}
    *named, residual = shares
    lost = tuple(share.source for share in named if share.source not in better)
    kept = [replace(better[s.source], merged=s.merged) for s in named if s.source in better]
    return [*kept, replace(residual, merged=residual.merged + lost)]


def _without_lone_orders(sample: Observations) -> Observations:
    """Leave out the orders that one level has alone, unless levels share two orders of some set.

    Without such a set, no split of the variance between order and level × order fits better
    than another, and the fit would report an arbitrary one.
    """
    prompt = sample.index(SET.name, ORDER.name)
    owner = lookup(prompt, sample.index(SET.name))
    shared = np.bincount(lookup(sample.index(SET.name, ORDER.name, LEVEL), prompt)) > 1
    per_set = np.bincount(owner, shared)
    kept = (shared | (per_set == 0)[owner])[prompt]
    if per_set.max() != 1 or kept.all():
        return sample
    return sample.where(kept)


def _linear_model(fit: Fit, names: list[str], effects: list[Effect]) -> Model:
    errors = np.sqrt(fit.variances[0] @ np.diagonal(fit.loadings, axis1=1, axis2=2))
    return Model(
        means=dict(zip(names, fit.means[0].tolist(), strict=True)),
        standard_errors=dict(zip(names, errors.tolist(), strict=True)),
        effects=tuple(effects),
        variances=fit.components().variances,
        loglik=-float(fit.criterion[0]) / 2,
        converged=bool(fit.converged[0]),
    )


def _logistic(layout: Layout, linear: Model, contrasts: list[Comparison], alpha: float) -> Model:
    """Intervals borrow the linear model's degrees of freedom: Wald's z is too bold at few sets."""
    fit, names = _fit_logistic(layout), list(linear.means)
    effects = []
    for each, plain in zip(contrasts, linear.effects, strict=True):
        weights = _weights(names, each)
        se = float(np.sqrt(weights @ fit.covariance @ weights))
        effect = _effect(each, float(weights @ fit.means), se, plain.df, alpha)
        reason = _disagreement(effect, each, alpha)
        effects.append(replace(effect, disagreement=reason and (plain.disagreement or "scale")))
    return Model(
        means=dict(zip(names, fit.means.tolist(), strict=True)),
        standard_errors=dict(zip(names, np.sqrt(np.diag(fit.covariance)).tolist(), strict=True)),
        effects=tuple(effects),
        variances=fit.variances,
        loglik=fit.loglik,
        converged=fit.converged,
    )


def _fit_logistic(layout: Layout) -> "LogisticFit":
    from shotstats.analysis.stats.mixed.logistic import fit_logistic  # loads scipy.linalg

    if np.isin(layout.cells.mean_by(LEVEL).values, (0, 1)).any():
        raise ShotstatsError("A level's outcomes are all equal, so its odds are not finite.")
    if len(layout.terms) == 1:
        raise ShotstatsError("The design has no random term.")
    fit = fit_logistic(layout.equations, layout.cells.values, [t.name for t in layout.terms[:-1]])
    if not fit.converged:
        raise ShotstatsError(
            "Its fit did not converge, as happens when most items are always right or always wrong."
        )
    return fit


def _weights(names: list[str], each: Comparison) -> Floats:
    return np.array([(name == each.level) - (name == each.baseline) for name in names], dtype=float)


def _effect(each: Comparison, estimate: float, se: float, df: float, alpha: float) -> Effect:
    half = -se * float(stdtrit(df, alpha / 2))
    return Effect(
        level=each.level,
        baseline=each.baseline,
        estimate=estimate,
        se=se,
        df=df,
        low=estimate - half,
        high=estimate + half,
        pvalue=2 * float(stdtr(df, -abs(estimate) / se)),
    )


def _disagreement(effect: Effect, each: Comparison, alpha: float) -> Reason | None:
    found, judged = effect.pvalue < alpha, each.verdict in ("better", "worse")
    if found == judged and not (found and effect.estimate * each.estimate < 0):
        return None
    if each.too_few:
        return "one_set"
    if any(other.is_doubt for other in each.alternatives):
        return "doubt"
    if not judged and each.pvalue < alpha:
        return "adjustment"
    if not judged and abs(each.estimate) > -each.se * stdtrit(each.df, alpha / 2):
        return "widening"
    if judged and any(n > 1 and k not in each.scope.sampled for k, n in each.scope.counts.items()):
        return "fixed"
    moved = abs(effect.estimate - each.estimate) > abs(effect.se - each.se)
    return "unpaired" if each.n_unpaired and moved else "pooling"
