"""Win rates, from their contrasts against one half."""

from collections.abc import Iterator
from typing import Any

from shotstats.analysis.contrasts.wins import EVEN
from shotstats.analysis.results import Comparison, Comparisons, Judgments
from shotstats.analysis.scale import RATE
from shotstats.design.factors import JUDGE
from shotstats.errors import count
from shotstats.reports.document.blocks import Tabular
from shotstats.reports.document.numbers import Units, number, p_equals, pvalue
from shotstats.reports.topics.comparisons.rows import correction_fields
from shotstats.reports.topics.comparisons.sentences import alternative_sentences, doubt_of
from shotstats.reports.topics.design import quoted, scope_sentence, size_fields
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.rates.rows import (
    RateRow,
    capped,
    counts_column,
    level_name,
    rate_table,
    with_interval,
)
from shotstats.reports.topics.tasks import weights_sentence

_TEST = ("se", "df", "pvalue", "pvalue_adjusted", "verdict")


class WinsTopic:
    """The rows and the words of win rates."""

    title, axis, reference = "Win rates", "Win rate (%)", EVEN
    marks = "The vertical line is an even match."
    method = (
        "A win rate is the mean over items of their judgments. Its interval and its test against "
        "50% are Wilson's where each item has one win or loss, and otherwise come from a mixed "
        "model of the sampled factors. Several p-values are adjusted by Holm."
    )

    def __init__(self, result: Comparisons) -> None:
        self.question, self._result = result.question, result
        self._rates = [(each, each.judgments) for each in result.comparisons if each.judgments]
        self.rows = [
            RateRow(
                each.group,
                each.level,
                judged.opponent or "",
                each.level_mean,
                EVEN + each.low,
                EVEN + each.high,
                each.too_few,
                main=True,
            )
            for each, judged in self._rates
        ]
        self.units = Units(RATE).fitted(0, min(row.high - row.low for row in self.rows))

    def fields(self) -> list[dict[str, Any]]:
        """The rows of `summary`."""
        return [
            row.fields(opponent=judged.opponent, **_evidence(each, judged))
            for row, (each, judged) in zip(self.rows, self._rates, strict=True)
        ]

    def contrast_fields(self) -> list[dict[str, Any]]:
        """The rows of `compare`, whose estimate is the win rate less one half."""
        names = ("level", "baseline", "estimate", "low", "high")
        return [
            with_group(
                each.group,
                {name: getattr(each, name) for name in names}
                | _evidence(each, judged)
                | {"sign_pvalue": each.sign_test.pvalue, "win_rate": each.level_mean},
            )
            for each, judged in self._rates
        ]

    def table(self) -> Tabular:
        """Each rate, with its counts and its test."""
        alpha, judged = self.question.alpha, [judged for _, judged in self._rates]
        pvalues = [pvalue(each.pvalue_adjusted, alpha=alpha) for each, _ in self._rates]
        return rate_table(
            self.rows,
            (self.question.factor, "against", "win rate"),
            self.units,
            alpha,
            *(
                (n, "r", [number(getattr(each, n)) for each in judged])
                for n in ("wins", "losses", "ties")
            ),
            counts_column("missing", [each.n_missing for each in judged]),
            ("adjusted p" if pvalues[1:] else "p", "r", pvalues),
        )

    def sentences(self) -> list[str]:
        """Each rate's finding, and what they generalise to."""
        found = [
            self._finding(row, *rate) for row, rate in zip(self.rows, self._rates, strict=True)
        ]
        return [*capped(found), "A tie counts as half a win.", *self._scope()]

    def _finding(self, row: RateRow, each: Comparison, judged: Judgments) -> str:
        alpha = self.question.alpha
        against = f" against {quoted(judged.opponent)}" if judged.opponent else ""
        finding = {
            "inconclusive": "which is too close to 50% to call",
            "equivalent": "which is within the margin of 50%",
        }.get(each.verdict, f"which is {'above' if each.estimate > 0 else 'below'} 50%")
        finding = "which has no verdict" if doubt_of(each) else finding
        test = "" if row.too_few else f", {finding} ({p_equals(each.pvalue_adjusted, alpha=alpha)})"
        missing = f"; {number(judged.n_missing)} more had no verdict" if judged.n_missing else ""
        first = (
            f"The win rate of {quoted(level_name(row, self.rows))}{against} is "
            f"{with_interval(row, self.units, alpha)}{test}, on "
            f"{count(judged.total, 'judgment')}{missing}."
        )
        return " ".join([first, *alternative_sentences(each, self._result)])

    def _scope(self) -> Iterator[str]:
        scopes = [each.scope for each, _ in self._rates]
        if any(judged.total > each.scope.n_items for each, judged in self._rates):
            items = count(max(scope.n_items for scope in scopes), "item")
            yield f"Judgments of one item tend to agree, so the sample size is {items}."
        fullest = max(scopes, key=lambda scope: len(scope.counts))
        yield scope_sentence(fullest, *["this judging"] * (fullest.count(JUDGE) < 2))
        yield from filter(None, [weights_sentence(self.question, scopes)])


def _evidence(each: Comparison, judged: Judgments) -> dict[str, Any]:
    judges = each.scope.count(JUDGE)
    return {
        **{name: getattr(each, name) for name in _TEST},
        **correction_fields(each),
        **{name: getattr(judged, name) for name in ("wins", "losses", "ties")},
        "n_judgments": judged.total,
        "n_missing": judged.n_missing,
        **size_fields(each.scope),
        "n_judges": judges if judges > 1 else 0,
    }
