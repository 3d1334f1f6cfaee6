"""The same answers under other stop strings and normalisations."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd

from shotstats.analysis.audit.extraction import NEXT_QUESTION
from shotstats.analysis.audit.results import LABEL_MATCH, Rescoring, Reversal
from shotstats.analysis.audit.scorer import scores
from shotstats.analysis.audit.stored import Stops, each
from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group
from shotstats.design.factors import DEFAULT_DESIGN, ITEM, PHRASE, SET
from shotstats.metrics import METRICS, cut

#: The published metric that each repaired one stands in for.
PUBLISHED = {
    "drop_repaired": "drop_official",
    "drop_repaired_em": "drop_official_em",
    "token_f1_repaired": "token_f1",
}

#: What the interval of a difference between two scorings is over.
SAMPLED = tuple(name for name in DEFAULT_DESIGN.names if name != PHRASE.name)

_SMALL_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
_DIGITS = {word: str(number) for number, word in enumerate(_SMALL_NUMBERS.split())}
_NUMBER_WORD = re.compile(rf"(\s*)({'|'.join(_DIGITS)})(?=\.?\s*$)", re.IGNORECASE | re.ASCII)
_TIE = 1e-9


@dataclass(frozen=True)
class OtherScoring:
    """Every answer's score under one other scoring, and whether its text ends too early."""

    scoring: str
    setting: str
    scores: pd.Series
    undecided: pd.Series


def other_scorings(rows: pd.DataFrame, metric: str, stops: Stops) -> Iterator[OtherScoring]:
    """Score again with every repair, and then with one change at a time."""
    never = pd.Series(False, rows.index)
    yield OtherScoring("repaired", "", rows["repaired"], rows["rerun"] != "")
    if metric == LABEL_MATCH:
        return
    short = (rows["place"] == "line").any()
    usual = ("\n", "\n\n") if short else NEXT_QUESTION
    tried = [rows["output"]]
    for stop in dict.fromkeys((*usual, *stops)):
        found = pd.Series([stop in raw for raw in rows["raw"]], rows.index)
        if not found.any():
            continue
        text = each(rows["raw"], partial(cut, stops=(stop,)))
        if not any(map(text.equals, tried)):
            tried.append(text)
            undecided = ~found & ~rows["complete"] & each(rows["stops"], partial(_sooner, stop))
            yield OtherScoring("stop", stop, _rescored(rows, text, metric), undecided.astype(bool))
    if metric == "exact_match":  # the others ignore outer white space
        yield OtherScoring(
            "strip", "", _rescored(rows, each(rows["output"], str.strip), metric), never
        )
    if METRICS[metric].repaired != metric:
        yield OtherScoring("metric", METRICS[metric].repaired, rows["normalised"], never)
    if metric in PUBLISHED:
        yield OtherScoring("metric", PUBLISHED[metric], rows["official"], never)
    spelt = _rescored(rows, each(rows["output"], _in_digits), metric)
    yield OtherScoring("number_words", "", spelt.clip(lower=rows["reported"]), never)


def rescore(
    rows: pd.DataFrame, system: Group, others: Sequence[OtherScoring], *, alpha: float
) -> Iterator[Rescoring]:
    """Set each scoring of one system's ``rows`` against the reported one, paired by answer."""
    design, reported = _design(rows), rows["reported"]
    sides = pd.concat([design.assign(side=0), design.assign(side=1)], ignore_index=True)
    question = Question(factor="side", outcome="y", baseline="0", alpha=alpha)
    for other in others:
        score = other.scores[rows.index]
        stacked = sides.assign(y=np.concatenate([reported, score]))
        (difference,) = compare(stacked, question).comparisons
        yield Rescoring(
            system=system,
            scoring=other.scoring,
            setting=other.setting,
            reported=float(reported.mean()),
            score=float(score.mean()),
            estimate=difference.estimate,
            low=difference.low,
            high=difference.high,
            n_changed=int((score != reported).sum()),
            n_undecided=int(other.undecided[rows.index].sum()),
        )


def reversals(results: Sequence[Rescoring]) -> list[Reversal]:
    """List the pairs of systems that one scoring puts in the other order, or parts from a tie."""
    return [
        Reversal(scoring=a.scoring, setting=a.setting, rises=a.system, falls=b.system)
        for a, b in permutations(results, 2)
        if a.reported < b.reported + _TIE and a.score > b.score + _TIE
    ]


def _design(rows: pd.DataFrame) -> pd.DataFrame:
    """Return what was sampled. With one example set, the interval covers that set only."""
    names = SAMPLED if rows[SET.name].nunique() > 1 else (ITEM.name,)
    design = rows[[name for name in names if rows[name].notna().all()]]
    if ITEM.name not in design:
        design = design.assign(**{ITEM.name: rows.index})
    # Paraphrases and repeats are averaged: both scorings see the very same texts.
    return design.assign(repeat=design.groupby(list(design), observed=True).cumcount())


def _rescored(rows: pd.DataFrame, text: pd.Series, metric: str) -> pd.Series:
    changed = (text != rows["output"]) & rows["modelled"]
    result = rows["reported"].copy()
    result[changed] = scores(text[changed], rows.loc[changed, "gold"], metric)
    return result


def _sooner(stop: str, used: Stops) -> bool:
    """Say whether one of the stops that were used can have come before this one."""
    return stop not in used and any(not other.startswith(stop) for other in used)


def _in_digits(output: str) -> str:
    match = _NUMBER_WORD.match(output)
    return match[1] + _DIGITS[match[2].lower()] + output[match.end() :] if match else output
