"""What an audit returns. Scores lie between 0 and 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from shotstats.analysis.results import Group
from shotstats.design.notes import Note

FaultKind = Literal[
    "lost_to_normalisation",
    "credited_by_normalisation",
    "cut_by_stop",
    "stop_inside_gold",
    "run_on",
    "missed_final_answer",
    "out_of_tokens",
    "reasoning_scored",
    "misread_label",
    "unreadable",
    "no_final_answer",
    "empty",
    "buried",
    "falls_with_length",
    "type_never_right",
]

#: Where an answer stands in the generated text: its first line, all of it, or marked at the end.
#: A label is read wherever it stands.
Place = Literal["line", "whole", "final", "label"]

#: The scorer of replies that name a label. It is none of the metrics of free text.
LABEL_MATCH = "label_match"


@dataclass(frozen=True, kw_only=True)
class Example:
    """One answer that shows a finding.

    ``row`` is its position in the table, from 0. ``rest`` is what stored text adds to the
    answer past the stop string.
    """

    row: int
    item: str | None
    system: Group
    output: str
    rest: str
    gold: str
    reported: float
    repaired: float


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One kind of fault, and the answers that show it. An answer may show several.

    Attributes
    ----------
    proven
        The text itself shows the fault. Otherwise it is a pattern that a weak model could
        also leave.
    details
        Counts by cause, stop string or answer type.
    """

    kind: FaultKind
    proven: bool
    count: int
    details: Mapping[str, int]
    examples: tuple[Example, ...]


@dataclass(frozen=True, kw_only=True)
class Rescoring:
    """One system's score under another scoring, and its paired difference from that reported.

    Attributes
    ----------
    scoring
        ``"repaired"``, ``"stop"``, ``"metric"``, ``"strip"`` or ``"number_words"``.
    setting
        The stop string or the metric's name, where there is one.
    n_undecided
        Answers whose stored text ends too early for this scoring; they are scored as they stand.
    """

    system: Group
    scoring: str
    setting: str
    reported: float
    score: float
    estimate: float
    low: float
    high: float
    n_changed: int
    n_undecided: int


@dataclass(frozen=True, kw_only=True)
class Reversal:
    """Two systems that another scoring puts in the other order."""

    scoring: str
    setting: str
    rises: Group
    falls: Group


@dataclass(frozen=True, kw_only=True)
class SystemScore:
    """One system's score as reported and as repaired.

    Attributes
    ----------
    lower, upper
        Bounds on what the repaired score of these items will be once the ``n_rerun`` answers
        are generated again. They are certain, and say nothing of other items.
    stops
        The stop strings that may have ended this system's answers.
    n_repairable
        Answers whose score changes, and whose stored text settles it.
    absent_word_share
        The mean share of an answer's words that its ``source`` lacks; NaN with no such column.
    """

    system: Group
    place: Place
    stops: tuple[str, ...]
    n: int
    reported: float
    repaired: float
    lower: float
    upper: float
    n_repairable: int
    n_rerun: int
    absent_word_share: float


@dataclass(frozen=True, kw_only=True)
class Slice:
    """The answers of one type or length; ``n_right`` have a full score as reported."""

    name: str
    n: int
    n_right: int
    reported: float
    repaired: float


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """The scoring under audit.

    Attributes
    ----------
    basis
        How ``metric`` is known: it was ``"given"``, it ``"reproduces"`` the logged scores, or
        with no scores it was ``"assumed"``. Where no metric reproduces them the basis is
        ``"logged"``, and ``metric`` only stands in for the unknown one.
    n_logged, n_agree
        The logged scores, and those of them that ``metric`` gives too.
    """

    metric: str
    basis: Literal["given", "reproduces", "assumed", "logged"]
    n_logged: int
    n_agree: int


@dataclass(frozen=True, kw_only=True)
class TaskAudit:
    """The audit of one task's answers.

    Attributes
    ----------
    stops, better_stops
        The stop strings that were used, and those under which the repaired score is taken.
    n_rerun_for_stop
        The answers to generate again that other stop strings cure; the rest need more tokens.
    """

    task: Group
    scorer: Scorer
    stops: tuple[str, ...]
    better_stops: tuple[str, ...]
    n: int
    n_rerun_for_stop: int
    systems: tuple[SystemScore, ...]
    findings: tuple[Finding, ...]
    rescorings: tuple[Rescoring, ...]
    reversals: tuple[Reversal, ...]
    types: tuple[Slice, ...]
    lengths: tuple[Slice, ...]


@dataclass(frozen=True, kw_only=True)
class OddModel:
    """A model whose score on a benchmark is far from what its other scores predict."""

    model: str
    score: float
    expected: float


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    """How well one benchmark follows the others, in its own units.

    Attributes
    ----------
    correlation, typical
        Spearman's correlation with the others' consensus, and the median of that for the others.
    checked
        Enough models have a score on it.
    models, correlation_without
        For a flagged benchmark, the models that make it so, and the correlation of the rest.
    """

    benchmark: str
    n_models: int
    correlation: float
    typical: float
    checked: bool
    flagged: bool
    models: tuple[OddModel, ...]
    correlation_without: float


@dataclass(frozen=True, kw_only=True)
class Audit:
    """The audit of a table. ``items`` has a row for each answer, and no text."""

    tasks: tuple[TaskAudit, ...]
    items: pd.DataFrame
    benchmarks: tuple[Benchmark, ...]
    alpha: float
    notes: tuple[Note, ...]
