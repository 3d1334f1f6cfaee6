"""The metrics by name."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from shotstats.errors import ShotstatsError, suggestion
from shotstats.metrics import drop, matching
from shotstats.metrics.gold import Gold, parse_gold


@dataclass(frozen=True)
class Metric:
    """A score from 0 to 1 for one answer.

    Attributes
    ----------
    title
        Its name in a sentence.
    repaired
        The metric that asks the same question without this one's faults of normalisation.
    """

    function: Callable[[str, Gold], float]
    title: str
    repaired: str


METRICS = {
    "exact_match": Metric(matching.exact_match, "exact match", "normalised_match"),
    "normalised_match": Metric(matching.normalised_match, "normalised match", "normalised_match"),
    "numeric_match": Metric(matching.numeric_match, "numeric match", "numeric_match"),
    "drop_official": Metric(drop.official_f1, "official DROP F1", "drop_repaired"),
    "drop_official_em": Metric(drop.official_em, "official DROP exact match", "drop_repaired_em"),
    "drop_repaired": Metric(drop.repaired_f1, "repaired DROP F1", "drop_repaired"),
    "drop_repaired_em": Metric(drop.repaired_em, "repaired DROP exact match", "drop_repaired_em"),
    "token_f1": Metric(matching.token_f1, "token F1", "token_f1_repaired"),
    "token_f1_repaired": Metric(
        matching.repaired_token_f1, "repaired token F1", "token_f1_repaired"
    ),
}
DEFAULT_METRIC = "drop_repaired"


def metric_name(typed: str) -> str:
    """Return the name in `METRICS` that was typed, or refuse it."""
    name = typed.strip().casefold().replace("-", "_").replace(" ", "_")
    if name not in METRICS:
        raise ShotstatsError(f"There is no metric {typed!r}. {suggestion(name, METRICS)}")
    return name


def score_answer(output: str, gold: str, *, metric: str = DEFAULT_METRIC) -> float:
    """Score one answer against a gold cell; NaN if the cell is blank.

    Examples
    --------
    >>> score_answer("$3.50", "3.5"), score_answer("$3.50", "3.5", metric="drop_official")
    (1.0, 0.0)
    """
    return score_answers([output], [gold], [metric])[metric][0]


def score_answers(
    outputs: Iterable[str], golds: Iterable[str], metrics: Sequence[str]
) -> dict[str, list[float]]:
    """Score many answers by each of ``metrics``. A pair that recurs is scored once."""
    pairs = list(zip(outputs, golds, strict=True))
    distinct = {pair: parse_gold(pair[1]) for pair in pairs}
    columns = {}
    for name in metrics:
        score = METRICS[metric_name(name)].function
        known = {
            pair: score(pair[0], gold) if gold else math.nan for pair, gold in distinct.items()
        }
        columns[name] = [known[pair] for pair in pairs]
    return columns
