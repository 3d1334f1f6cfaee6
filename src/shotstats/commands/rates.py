"""What ``summary``, ``compare`` and ``report`` give for wins, several outcomes and strata."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from shotstats.analysis.means.judged import JudgedRates, judged_rates
from shotstats.analysis.means.strata import stratified_means
from shotstats.analysis.means.wins import EVEN, WinRate, win_rates
from shotstats.commands.inputs import Inputs
from shotstats.commands.output import Output, question_fields
from shotstats.design.columns import WIN
from shotstats.errors import ShotstatsError
from shotstats.reports.document.blocks import Paragraph, Section
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.rates_text import Line, Rates, account

_COUNTS = ("wins", "losses", "ties", "n_judgments", "n_missing", "n_items", "n_judges")
_TEST = ("se", "df", "pvalue", "pvalue_adjusted", "verdict")


def rates_of(inputs: Inputs, *, bootstrap: bool = False) -> Output[Rates] | None:
    """Summarise strata, several outcomes or wins; return ``None`` for a table with none."""
    frame, question, seed = inputs.table.frame, inputs.question, inputs.seed
    result: Rates
    if inputs.strata:
        result = stratified_means(frame, question, inputs.strata, bootstrap=bootstrap, rng=seed)
    elif inputs.outcomes:
        result = judged_rates(frame, question, inputs.outcomes, bootstrap=bootstrap, rng=seed)
    elif question.outcome == WIN:
        if bootstrap:
            raise ShotstatsError(
                "A win rate's interval belongs with its test against 50%. Leave out --bootstrap."
            )
        result = win_rates(frame, question)
    else:
        return None
    return _output(
        result, inputs, "summary", (_row(line, result) for line in account(result).lines)
    )


def against_even(inputs: Inputs) -> Output[Rates] | None:
    """Compare each win rate with 50%; return ``None`` unless that is the only baseline."""
    if inputs.question.outcome != WIN or inputs.question.baseline is not None:
        return None
    result = win_rates(inputs.table.frame, inputs.question)
    return _output(result, inputs, "comparisons", map(_lead, result.rates))


def _output(
    result: Rates, inputs: Inputs, key: str, rows: Iterable[dict[str, Any]]
) -> Output[Rates]:
    told, table = account(result), inputs.table
    prose = Paragraph(*told.sentences, *map(str, table.caveats))
    return Output(
        result=result,
        blocks=lambda: [Section(told.title, [told.table, prose])],
        key=key,
        rows=pd.DataFrame(list(rows)),
        extra={**question_fields(inputs.question), "caveats": table.caveats},
        notes=(*table.notes, *result.notes),
    )


def _row(line: Line, result: Rates) -> dict[str, Any]:
    mean = line.mean
    row = {"level": line.level, "estimate": mean.estimate, "low": mean.low, "high": mean.high}
    if isinstance(mean, WinRate):
        own = {name: getattr(mean, name) for name in ("opponent", *_TEST, *_COUNTS)}
    else:
        measure = "outcome" if isinstance(result, JudgedRates) else "stratum"
        own = {measure: line.measure, "n_items": mean.scope.n_items, "n_missing": mean.n_missing}
    return with_group(line.group, row | own | {"too_few": mean.too_few})


def _lead(rate: WinRate) -> dict[str, Any]:
    """A row of ``compare``: the estimate and its interval are the win rate less one half."""
    signs = rate.sign_test
    row = {
        "level": rate.level,
        "baseline": rate.opponent or "50%",
        **{name: getattr(rate, name) - EVEN for name in ("estimate", "low", "high")},
        **{name: getattr(rate, name) for name in (*_TEST, *_COUNTS)},
        "sign_pvalue": signs.pvalue,
        "win_rate": rate.estimate,
    }
    return with_group(rate.group, row)
