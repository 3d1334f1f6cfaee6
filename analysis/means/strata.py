"""Means of a stratified sample: as it was drawn, and reweighted to a population."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shotstats.analysis.levels import describe, rows_of
from shotstats.analysis.means.judged import place_of
from shotstats.analysis.means.summary import summarise
from shotstats.analysis.question import Question
from shotstats.analysis.results import Mean
from shotstats.analysis.scale import Scale
from shotstats.analysis.stats.bootstrap import Seed
from shotstats.design.factors import ITEM, ROW
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing


@dataclass(frozen=True)
class Strata:
    """The column that names each item's stratum, and the population's share of each, if known."""

    column: str
    shares: Mapping[str, float]


@dataclass(frozen=True)
class StratifiedLevel:
    """One level's mean in each stratum, over the sample, and over the population."""

    each: Mapping[str, Mean]
    drawn: Mean
    reweighted: Mean | None


@dataclass(frozen=True, kw_only=True)
class StratifiedMeans:
    """Every level's means."""

    question: Question
    strata: Strata
    levels: tuple[StratifiedLevel, ...]
    scale: Scale
    notes: tuple[Note, ...]


def stratified_means(
    frame: pd.DataFrame,
    question: Question,
    strata: Strata,
    *,
    bootstrap: bool = False,
    rng: Seed = 0,
) -> StratifiedMeans:
    """Estimate the sum over strata of share times mean, taking the shares as exact.

    Independent strata's intervals are combined by MOVER (Zou and Donner 2008), which keeps
    Wilson's good behaviour for rare outcomes. Where strata share example sets or paraphrases,
    the reweighted residuals go through the mixed model.

    Examples
    --------
    >>> frame = pd.DataFrame({"wording": "a", "bucket": ["low", "high"] * 4})
    >>> frame["correct"] = [0, 1, 0, 1, 0, 1, 1, 0]
    >>> strata = Strata("bucket", {"low": 0.9, "high": 0.1})
    >>> (level,) = stratified_means(frame, Question(), strata).levels
    >>> level.drawn.estimate, round(level.reweighted.estimate, 2)
    (0.5, 0.3)
    """
    frame = frame.assign(**{strata.column: _checked(frame, strata.column)})
    drawn = summarise(frame, question, bootstrap=bootstrap, rng=rng)
    apart = replace(question, by=(*question.by, strata.column))
    found: dict[object, dict[str, Mean]] = defaultdict(dict)
    for mean in summarise(frame, apart, bootstrap=bootstrap, rng=rng).means:
        found[place_of(mean, without=strata.column)][str(mean.group[strata.column])] = mean
    levels = []
    for mean in drawn.means:
        each = found[place_of(mean)]
        each = {name: each[name] for name in dict.fromkeys([*strata.shares, *each]) if name in each}
        reweighted = _reweighted(mean, each, frame, question, strata) if strata.shares else None
        if reweighted and drawn.scale.is_bounded:
            reweighted = replace(
                reweighted, low=max(reweighted.low, 0), high=min(reweighted.high, 1)
            )
        levels.append(StratifiedLevel(each, mean, reweighted))
    return StratifiedMeans(
        question=question,
        strata=strata,
        levels=tuple(levels),
        scale=drawn.scale,
        notes=drawn.notes,
    )


def _checked(frame: pd.DataFrame, column: str) -> pd.Series:
    stratum = frame[column].astype("category")
    if n_empty := int(stratum.isna().sum()):
        raise ShotstatsError(f"{n_empty:,} rows have no {column!r}. Name the stratum in every row.")
    if ITEM.name in frame:
        keys = [frame[name] for name in ("task", ITEM.name) if name in frame and name != column]
        if (homes := stratum.groupby(keys).nunique()).max() > 1:
            raise ShotstatsError(
                f"The item {homes.idxmax()!s} is in more than one {column!r}, but strata divide "
                f"the items. Number the items apart, or use --by {column} in place of --strata."
            )
    return stratum.cat.rename_categories(str)


def _reweighted(
    drawn: Mean, each: Mapping[str, Mean], frame: pd.DataFrame, question: Question, strata: Strata
) -> Mean:
    shares = {name: share for name, share in strata.shares.items() if share}
    if absent := [name for name in shares if name not in each]:
        raise ShotstatsError(
            f"For {describe({**drawn.group, question.factor: drawn.level})}, no outcome is in the "
            f"stratum {listing(absent)}, so the population's mean cannot be estimated. Sample that "
            "stratum, or merge it with another."
        )
    weights, means = np.array(list(shares.values())), [each[name] for name in shares]
    estimate = float(weights @ [mean.estimate for mean in means])
    if set(drawn.scope.sampled) <= {ITEM.name, ROW}:
        below = float(np.linalg.norm(weights * [mean.estimate - mean.low for mean in means]))
        above = float(np.linalg.norm(weights * [mean.high - mean.estimate for mean in means]))
    else:
        below, above = _shared_error(drawn, frame, question, strata)
    too_few = any(mean.too_few for mean in means)
    return replace(
        drawn,
        estimate=estimate,
        low=estimate - below,
        high=estimate + above,
        too_few=too_few,
        set_means={},
    )


def _shared_error(
    drawn: Mean, frame: pd.DataFrame, question: Question, strata: Strata
) -> tuple[float, float]:
    """How far the interval reaches below and above, when one set moves every stratum."""
    rows = rows_of(frame, drawn.group)
    rows = rows[rows[question.factor].astype("str") == drawn.level].dropna(subset=question.outcome)
    within = rows[question.outcome].groupby(rows[strata.column])
    weight = (
        rows[strata.column].map(strata.shares).astype(float) * len(rows) / within.transform("size")
    )
    residuals = weight * (rows[question.outcome] - within.transform("mean"))
    # Shifted out of the range of a rate, so that the interval is not cut at 0.
    (mean,) = summarise(rows.assign(**{question.outcome: residuals - 1}), question).means
    return mean.estimate - mean.low, mean.high - mean.estimate
