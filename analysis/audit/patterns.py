"""How the score goes with an answer's length and type."""

import math

import numpy as np
import pandas as pd
from scipy.special import gammaln, ndtr

from shotstats.analysis.audit.results import Slice
from shotstats.analysis.audit.stored import each
from shotstats.metrics import parse_gold
from shotstats.metrics.answer_types import ANSWER_TYPES
from shotstats.metrics.tokens import words

_LENGTH_LEVEL = 0.01
_TYPE_LEVEL = 0.05
_FEWEST = 8


def by_type(rows: pd.DataFrame) -> tuple[Slice, ...]:
    """Score each type of gold answer."""
    groups = dict(iter(rows.groupby("type")))
    return tuple(_slice(name, groups[name]) for name in ANSWER_TYPES if name in groups)


def by_length(rows: pd.DataFrame) -> tuple[Slice, ...]:
    """Score the answers in up to four groups by their number of words."""
    edges = np.unique(np.quantile(rows["length"], [0.25, 0.5, 0.75], method="lower"))
    groups = [group for _, group in rows.groupby(np.searchsorted(edges, rows["length"]))]
    ends = [sorted({group["length"].min(), group["length"].max()}) for group in groups]
    return tuple(map(_slice, ["–".join(map(str, pair)) for pair in ends], groups))


def holds_gold(rows: pd.DataFrame) -> pd.Series:
    """Say of each answer whether it is right, or has a gold answer's words in a row.

    A worked solution names many numbers, so there only the final answer counts.
    """
    holds = rows["repaired"] == 1
    unsure = rows[~holds & (rows["place"] != "final")]
    wanted = each(unsure["gold"], lambda c: [_spaced(" ".join(a)) for a in parse_gold(c)])
    said = each(unsure["text"], _spaced)
    found = [any(gold in text for gold in golds) for text, golds in zip(said, wanted, strict=True)]
    holds.loc[unsure.index] = np.array(found, dtype=bool)
    return holds


def marked_down_for_length(holding: pd.DataFrame) -> pd.DataFrame:
    """Return the long answers that lose score, if score falls with length among ``holding``.

    Over all answers it falls under a sound scorer too, since hard questions get long answers.
    So Spearman's test is over distinct answers that hold the gold, on words beyond the gold's.
    """
    needed = each(holding["gold"], lambda cell: len(" ".join(parse_gold(cell)[0]).split()))
    extra = holding["length"] - needed.astype(int)
    distinct = ~holding.duplicated(["output", "gold"])
    length, score = extra[distinct].rank(), holding.loc[distinct, "reported"].rank()
    testable = len(length) >= _FEWEST and length.nunique() > 1 and score.nunique() > 1
    falls = testable and ndtr(length.corr(score) * math.sqrt(len(length) - 1)) < _LENGTH_LEVEL
    return holding[(extra > 0) & (holding["reported"] < 1) & bool(falls)]


def of_types_never_right(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the answers of types that no system ever gets right, where that is no accident.

    It is none if the repair finds right answers, if a stop string falls inside the gold answers,
    or if the other types' successes are too many to have all missed it (Fisher's exact test).
    """
    right = rows["reported"] == 1
    items = right.groupby([rows["type"], rows["question"]]).any()
    never_right = []
    for name, group in rows.groupby("type"):
        if right[group.index].any():
            continue
        stopped = name == "decimal" and all("." in stops for stops in group["harmful"])
        chance = _none_drawn(len(items), int(items.sum()), group["question"].nunique())
        some_repaired = len(group) < len(rows) and (group["repaired"] == 1).any()
        if stopped or some_repaired or chance < _TYPE_LEVEL:
            never_right.append(name)
    return rows[rows["type"].isin(never_right)]


def _none_drawn(total: int, marked: int, drawn: int) -> float:
    """Return the hypergeometric chance of no marked one among those drawn."""
    rest = total - marked
    logs = gammaln(np.array([rest, total - drawn, rest - drawn, total]) + 1)
    return math.exp(logs[0] + logs[1] - logs[2] - logs[3])


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def _slice(name: str, rows: pd.DataFrame) -> Slice:
    return Slice(
        name=name,
        n=len(rows),
        n_right=int((rows["reported"] == 1).sum()),
        reported=float(rows["reported"].mean()),
        repaired=float(rows["repaired"].mean()),
    )
