"""Which metric gave a table's scores."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

from shotstats.analysis.audit.results import Scorer
from shotstats.analysis.stats.arrays import Floats
from shotstats.metrics import METRICS, answer_type, score_answers

#: Logs round their scores, and DROP's metric rounds to two places.
TOLERANCE = 0.0051

_SAMPLE = 600
_RECOGNISED = 0.9
_BARE_WORDS = 3


def scores(outputs: Iterable[str], golds: Iterable[str], metric: str) -> Floats:
    """Score each answer."""
    return np.array(score_answers(outputs, golds, [metric])[metric], dtype=float)


def sample(answers: pd.DataFrame) -> pd.DataFrame:
    """Return enough rows to choose between scorings; the same rows for the same table."""
    return answers.sample(_SAMPLE, random_state=0) if len(answers) > _SAMPLE else answers


def mostly_bare(outputs: Iterable[str]) -> bool:
    """Say whether most outputs open with a line of a few words."""
    lines = [output.lstrip().partition("\n")[0] for output in outputs]
    return 2 * sum(len(line.split()) <= _BARE_WORDS for line in lines) > len(lines)


def identify(answers: pd.DataFrame, metric: str | None) -> tuple[Scorer, Floats]:
    """Settle the metric under audit, and return it with its score for each answer."""
    logged = answers["logged"].to_numpy()
    n_logged = int(np.isfinite(logged).sum())
    name = metric or (_closest(answers) if n_logged else _usual(sample(answers)))
    own = scores(answers["output"], answers["gold"], name or "exact_match")
    found: Literal["reproduces", "assumed"] = "reproduces" if n_logged else "assumed"
    scorer = Scorer(
        metric=name or "exact_match",
        basis="given" if metric else found if name else "logged",
        n_logged=n_logged,
        n_agree=int((np.abs(own - logged) <= TOLERANCE).sum()),
    )
    return scorer, own


def _closest(answers: pd.DataFrame) -> str | None:
    """Return the metric that agrees most with the logged scores; of equals, the simplest."""
    some = sample(answers.dropna(subset="logged"))
    candidates = score_answers(some["output"], some["gold"], list(METRICS))
    agreement = {
        name: np.mean(np.abs(some["logged"].to_numpy() - own) <= TOLERANCE)
        for name, own in candidates.items()
    }
    best = max(agreement, key=agreement.__getitem__)
    return best if agreement[best] >= _RECOGNISED else None


def _usual(answers: pd.DataFrame) -> str:
    """Worked solutions to sums are judged by their last number, and short answers as in DROP."""
    numeric = np.mean([answer_type(cell) in ("integer", "decimal") for cell in answers["gold"]])
    worked = numeric >= _RECOGNISED and not mostly_bare(answers["output"])
    return "numeric_match" if worked else "drop_official"
