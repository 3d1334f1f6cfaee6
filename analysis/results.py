"""What `compare` and `summarise` return. All numbers are in the outcome's own units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from shotstats.analysis.question import Question
from shotstats.analysis.scale import Scale
from shotstats.analysis.sequential.looks import Look
from shotstats.analysis.stats.interval import Interval
from shotstats.analysis.stats.mixed.fit import Components
from shotstats.analysis.stats.sign_test import SignTest
from shotstats.design.factors import DEFAULT_DESIGN, ITEM, ORDER, PHRASE, ROW, SET, Design, Factor
from shotstats.design.notes import Note

if TYPE_CHECKING:
    from shotstats.analysis.contrasts.joint import Joint
    from shotstats.analysis.means.judged import JudgedRates
    from shotstats.analysis.means.strata import StratifiedMeans
    from shotstats.analysis.sequential.best import Best

Verdict = Literal["better", "worse", "equivalent", "inconclusive"]
AlternativeKind = Literal["fixed", "worst_case", "judge", "outcome"]

#: The value of each column that is analysed apart, such as ``{"model": "gpt2", "shots": 4}``.
Group = Mapping[str, object]


@dataclass(frozen=True, kw_only=True)
class Scope:
    """What was sampled, and so what an interval covers.

    Attributes
    ----------
    counts
        How many values each factor has: the most orders in a set, the most paraphrases of a level.
    sampled
        The factors for which the interval covers new values. For the others it covers these
        only. ``"row"`` is for tables with no design column.
    all_orders
        Every order of every set was run, so the orders were averaged.
    unpaired
        The factors, besides paraphrases, of which each level had its own values.
    counted
        The table gives how many items there were, and does not list them.
    evened
        The factors, such as judges, whose offsets were removed, as cells did not pair on them.
    """

    counts: Mapping[str, int]
    sampled: tuple[str, ...]
    all_orders: bool = False
    unpaired: tuple[str, ...] = ()
    counted: bool = False
    evened: tuple[str, ...] = ()
    design: Design = field(default=DEFAULT_DESIGN, repr=False)

    def count(self, factor: Factor) -> int:
        """How many values ``factor`` has; 0 where it does not apply."""
        return self.counts.get(factor.name, 0)

    @property
    def n_sets(self) -> int:
        return self.count(SET)

    @property
    def n_orders(self) -> int:
        return self.count(ORDER)

    @property
    def n_items(self) -> int:
        return self.count(ITEM) or self.counts.get(ROW, 0)

    @property
    def n_phrases(self) -> int:
        return self.count(PHRASE)


@dataclass(frozen=True)
class Judgments:
    """The pairwise judgments behind a win rate. A graded one is a win if it is above one half."""

    opponent: str | None
    wins: int
    losses: int
    ties: int
    n_missing: int

    @property
    def total(self) -> int:
        return self.wins + self.losses + self.ties


@dataclass(frozen=True)
class NewSet:
    """The effect under one new set: where it will lie, and the shares of sets that won or not."""

    low: float
    high: float
    win_chance: float
    tie_chance: float
    loss_chance: float


@dataclass(frozen=True)
class Corrections:
    """Our corrections, from a fit's ``se`` and ``df`` to those of the interval and the p-value.

    ``test_se = widening * sqrt(se**2 + sum(allowances))`` and ``test_df = min(df, most_df)``.

    Attributes
    ----------
    allowances
        Variances, by reason: ``"ties"`` where nearly all items agree, ``"rare_rate"`` for a rate
        near 0 or 1, ``"own_skew"`` to widen the part of one level's own paraphrases or sets, and
        ``"own_floor"`` where a single sentence is given a variance that is barely measured.
    """

    widening: float = 1.0
    allowances: Mapping[str, float] = field(default_factory=dict)
    most_df: float = math.inf


@dataclass(frozen=True, kw_only=True)
class Alternative:
    """A contrast under another assumption, which is shown beside it.

    Attributes
    ----------
    kind, name
        ``"fixed"``: covering only these values of the factor or column ``name``.
        ``"worst_case"``: with every missing outcome at the score ``name``.
        ``"judge"``: by the judge ``name`` alone.
        ``"outcome"``: on ``name``, which is the outcome with or without normalising for length.
    is_doubt
        The two verdicts differed, which is why the contrast is inconclusive.
    """

    kind: AlternativeKind
    name: str
    estimate: float
    low: float
    high: float
    pvalue: float
    verdict: Verdict
    is_doubt: bool = False


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One level minus its baseline, within one group.

    Attributes
    ----------
    estimate, se, df
        Those of the REML fit, with Satterthwaite's degrees of freedom.
    test_se, test_df, corrections
        Those after our corrections. ``low``, ``high`` and ``pvalue`` are Student's, from these.
    level_mean, baseline_mean
        Over the paired rows, weighting sets equally. In an unbalanced design their difference
        is not exactly ``estimate``.
    too_few
        One set or one observation: ``df`` is 0 and the interval is all that is possible.
    sign_test, sign_unit
        The sign test and the factor that it counted, or ``None`` if none is paired.
        A win is a change in the good direction.
    set_differences
        Each set's mean difference, by the set's name.
    per_item
        The usual interval, paired over items, which ignores that sets were sampled.
    n_unpaired
        Cells of either level that have no partner in the other, and were left out.
    n_missing, level_unreadable, baseline_unreadable
        Both levels' rows with no outcome, and each level's replies with no answer in them.
    judgments
        For a win rate, which is compared with one half in place of a level.
    look
        Unless this is the one look at a finished study, the look for which ``low``, ``high`` and
        ``pvalue`` allow.
    """

    group: Group
    level: str
    baseline: str
    estimate: float
    se: float
    df: float
    test_se: float
    test_df: float
    corrections: Corrections
    low: float
    high: float
    pvalue: float
    pvalue_adjusted: float
    verdict: Verdict
    level_mean: float
    baseline_mean: float
    too_few: bool
    skew: float
    sign_test: SignTest
    sign_unit: str | None
    set_differences: Mapping[str, float]
    per_item: Interval | None
    new_set: NewSet | None
    components: Components
    scope: Scope
    n_pairs: int
    n_unpaired: int
    n_missing: int = 0
    level_unreadable: int = 0
    baseline_unreadable: int = 0
    judgments: Judgments | None = None
    look: Look | None = None
    alternatives: tuple[Alternative, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Comparisons:
    """Every contrast of one call; Holm's adjustment runs across them all.

    Attributes
    ----------
    scale
        What kind of number the outcome is. Only a rate is told in percent and points.
    notes
        What was left out, and why.
    joints
        Each group's joint models, if they were asked for.
    across
        By column, how each effect changes between its values, if that was asked for.
    overall
        With several tasks, each contrast over all of them. These are adjusted apart.
    """

    question: Question
    comparisons: tuple[Comparison, ...]
    scale: Scale
    notes: tuple[Note, ...]
    joints: "tuple[Joint, ...] | None" = None
    across: Mapping[str, "Comparisons"] = field(default_factory=dict)
    overall: "Comparisons | None" = None

    @cached_property
    def best(self) -> "tuple[Best, ...]":
        """Each group's leading level, if there was a choice, allowing for that choice."""
        from shotstats.analysis.sequential.best import leaders  # which builds on this

        return leaders(self)

    @property
    def deciding(self) -> list[Comparison]:
        """The contrasts that a decision rests on: the overall ones, and any that is in none."""
        wholes = self.overall.comparisons if self.overall else ()
        parts = {id(each) for whole in wholes for each in self.tasks_of(whole)}
        return [*wholes, *(each for each in self.comparisons if id(each) not in parts)]

    def tasks_of(self, whole: Comparison) -> list[Comparison]:
        """The contrasts that ``whole``, a row of ``overall``, is the mean of."""
        return [
            each
            for each in self.comparisons
            if (each.level, each.baseline) == (whole.level, whole.baseline)
            and whole.group.items() < each.group.items()
        ]


@dataclass(frozen=True, kw_only=True)
class Mean:
    """One level's mean within one group, weighting its sets equally.

    Attributes
    ----------
    method
        ``"model"`` is the mixed model's interval, and ``"t"`` its case with no sets.
    too_few
        There is one observation.
    set_means
        Each set's mean, by the set's name.
    n_missing
        Rows with no outcome, which were left out.
    """

    group: Group
    level: str
    estimate: float
    low: float
    high: float
    method: Literal["wilson", "t", "model", "bootstrap"]
    too_few: bool
    set_means: Mapping[str, float]
    scope: Scope
    n_rows: int
    n_missing: int
    n_unreadable: int = 0


@dataclass(frozen=True, kw_only=True)
class Summary:
    """Every level's mean. ``scale`` and ``notes`` are as in `Comparisons`.

    Attributes
    ----------
    rates
        Win rates, several outcomes' rates or stratified means. They are told in the means' place.
    overall
        With several tasks, each level's mean over all of them.
    """

    question: Question
    means: tuple[Mean, ...]
    scale: Scale
    notes: tuple[Note, ...]
    rates: "Comparisons | JudgedRates | StratifiedMeans | None" = None
    overall: "Summary | None" = None
