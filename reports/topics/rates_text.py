"""Sentences and tables for counts, win rates, judged rates and stratified means."""

from collections.abc import Sequence
from dataclasses import dataclass

from shotstats.analysis.means.count import Count
from shotstats.analysis.means.judged import JudgedLevel, JudgedRates
from shotstats.analysis.means.strata import StratifiedMeans
from shotstats.analysis.means.wins import MANY_JUDGES, WinRate, WinRates
from shotstats.analysis.results import Group, Mean
from shotstats.analysis.scale import RATE
from shotstats.analysis.stats.interval import Interval
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Paragraph, Tabular
from shotstats.reports.document.numbers import Units, confidence, number, p_equals, pvalue
from shotstats.reports.topics.design import (
    group_name,
    join,
    outcome_name,
    quoted,
    varying,
)
from shotstats.reports.topics.means import mean_interval

Rates = WinRates | JudgedRates | StratifiedMeans

AS_DRAWN, REWEIGHTED = "as drawn", "reweighted"

_RATE = Units(RATE)
_MOST_SENTENCES = 8


@dataclass(frozen=True)
class Line:
    """One estimate, as a table's row or a figure's. ``main`` marks the one to quote."""

    group: Group
    level: str
    measure: str
    mean: Mean | WinRate
    main: bool


@dataclass(frozen=True, kw_only=True)
class Account:
    """What the terminal and the report say of a result."""

    title: str
    lines: Sequence[Line]
    table: Tabular
    sentences: Sequence[str]
    units: Units
    alpha: float


def account(result: Rates) -> Account:
    """Lay out any of the three results."""
    if isinstance(result, WinRates):
        return _wins(result)
    return _judged(result) if isinstance(result, JudgedRates) else _stratified(result)


def level_name(line: Line, lines: Sequence[Line]) -> str:
    """Name a line's level, with its group where there are several."""
    group = group_name(line.group, varying(each.group for each in lines))
    return f"{line.level} ({group})" if group else line.level


def _table(
    lines: Sequence[Line], names: tuple[str, str, str], units: Units, alpha: float,
    extra: Sequence[tuple[str, Sequence[str]]],
) -> Tabular:  # fmt: skip
    """Lay out lines under the ``names`` of the factor, the measure and the estimate."""
    groups = varying(line.group for line in lines)
    columns = [(name, "l", [str(line.group.get(name, "")) for line in lines]) for name in groups]
    columns.append((names[0], "l", [line.level for line in lines]))
    columns.append((names[1], "l", [line.measure for line in lines]))
    columns.append((names[2], "r", [units.value(line.mean.estimate) for line in lines]))
    columns.append(
        (f"{confidence(alpha)} CI", "r", [mean_interval(line.mean, units) for line in lines])
    )
    columns += [(name, "r", list(cells)) for name, cells in extra]
    return Tabular.from_columns(column for column in columns if any(column[2]))


def _with_interval(mean: Mean | WinRate, units: Units, alpha: float) -> str:
    interval = mean_interval(mean, units)
    level = "" if mean.too_few else f"{confidence(alpha)} CI "
    return f"{units.value(mean.estimate)} ({level}{interval})"


def _counts(counts: Sequence[int]) -> list[str]:
    return [number(n) if any(counts) else "" for n in counts]


def _sizes(means: Sequence[Mean]) -> list[tuple[str, Sequence[str]]]:
    return [
        ("items", _counts([mean.scope.n_items for mean in means])),
        ("missing", _counts([mean.n_missing for mean in means])),
    ]


def _capped(sentences: list[str]) -> list[str]:
    hidden = len(sentences) - _MOST_SENTENCES
    rest = [f"The table has {count(hidden, 'more level')}."] if hidden > 0 else []
    return sentences[:_MOST_SENTENCES] + rest


def _wins(result: WinRates) -> Account:
    rates, alpha = result.rates, result.question.alpha
    # A group's opponent has a column of its own.
    groups = [{k: v for k, v in rate.group.items() if k != "opponent"} for rate in rates]
    lines = [
        Line(g, r.level, r.opponent or "", r, True) for g, r in zip(groups, rates, strict=True)
    ]
    units = _RATE.fitted(0, min(rate.high - rate.low for rate in rates))
    extra = [
        *((n, [number(getattr(r, n)) for r in rates]) for n in ("wins", "losses", "ties")),
        ("missing", _counts([rate.n_missing for rate in rates])),
        (
            "p" if len(rates) == 1 else "Holm p",
            [pvalue(r.pvalue_adjusted, alpha=alpha) for r in rates],
        ),
    ]
    sentences = [
        _win_sentence(rate, level_name(line, lines), units, alpha)
        for rate, line in zip(rates, lines, strict=True)
    ]
    return Account(
        title="Win rates",
        lines=lines,
        table=_table(lines, (result.question.factor, "against", "win rate"), units, alpha, extra),
        sentences=[*_capped(sentences), *_win_scope(rates)],
        units=units,
        alpha=alpha,
    )


def _win_sentence(rate: WinRate, name: str, units: Units, alpha: float) -> str:
    against = f" against {quoted(rate.opponent)}" if rate.opponent else ""
    side = "above" if rate.estimate > 0.5 else "below"
    finding = {
        "inconclusive": "which cannot be told from 50%",
        "equivalent": "which is within the margin of 50%",
    }.get(rate.verdict, f"which is {side} 50%")
    test = "" if rate.too_few else f", {finding} ({p_equals(rate.pvalue_adjusted, alpha=alpha)})"
    missing = f"; {number(rate.n_missing)} more had no verdict" if rate.n_missing else ""
    return (
        f"The win rate of {quoted(name)}{against} is {_with_interval(rate, units, alpha)}{test}, "
        f"on {count(rate.n_judgments, 'judgment')}{missing}."
    )


def _win_scope(rates: Sequence[WinRate]) -> list[str]:
    sentences = ["A tie counts as half a win."]
    if any(rate.n_judgments > rate.n_items for rate in rates):
        items = count(max(rate.n_items for rate in rates), "item")
        sentences.append(
            f"Judgments of one item are clustered, so the evidence is that of {items}."
        )
    judges = max(rate.n_judges for rate in rates)
    if judges > 1:
        few = min(rate.n_judges for rate in rates) < MANY_JUDGES
        reach = "but speaks of these judges only" if few else "and speaks of new ones like them"
        sentences.append(f"The interval allows for how the {judges:,} judges differ, {reach}.")
    else:
        sentences.append("The result speaks of new items drawn as these were, and of this judging.")
    return sentences


def _judged(result: JudgedRates) -> Account:
    question = result.question
    means = [
        (name, mean)
        for level in result.levels
        for name, mean in (*level.each.items(), (question.outcome, level.together))
    ]
    lines = [Line(m.group, m.level, name, m, name == question.outcome) for name, m in means]
    names = [level_name(line, lines) for line in lines if line.main]
    sentences = [
        _judged_sentence(level, name, result)
        for level, name in zip(result.levels, names, strict=True)
    ]
    sizes = _sizes([mean for _, mean in means])
    return Account(
        title="Judged rates",
        lines=lines,
        table=_table(lines, (question.factor, "outcome", "rate"), _RATE, question.alpha, sizes),
        sentences=[*_capped(sentences), *_inflated_leads(result, names)],
        units=_RATE,
        alpha=question.alpha,
    )


def _judged_sentence(level: JudgedLevel, name: str, result: JudgedRates) -> str:
    first, *others = result.outcomes
    rate = _with_interval(level.together, _RATE, result.question.alpha)
    sentence = f"For {quoted(name)}, {rate} of answers pass on {result.question.outcome}."
    if not level.alone[first]:
        return sentence
    return (
        f"{sentence} Of its {_RATE.value(level.each[first].estimate)} on {first}, "
        f"{_RATE.size(level.alone[first])} come from answers that fail on {' or '.join(others)}, "
        "as an abstention would."
    )


def _inflated_leads(result: JudgedRates, names: Sequence[str]) -> list[str]:
    """Say where the leader on the first outcome is not the leader on all of them."""
    first = result.outcomes[0]
    groups: dict[object, list[tuple[JudgedLevel, str]]] = {}
    for level, name in zip(result.levels, names, strict=True):
        groups.setdefault(frozenset(level.together.group.items()), []).append((level, name))
    sentences = []
    for levels in groups.values():
        lead, name = max(levels, key=lambda pair: pair[0].each[first].estimate)
        best, other = max(levels, key=lambda pair: pair[0].together.estimate)
        ahead = lead.each[first].estimate > best.each[first].estimate
        if ahead and lead.together.estimate < best.together.estimate:
            sentences.append(
                f"The rate on {first} is inflated: by it alone {quoted(name)} would lead, but "
                f"on {result.question.outcome} it is behind {quoted(other)}."
            )
    return sentences


def _stratified(result: StratifiedMeans) -> Account:
    question, strata = result.question, result.strata
    rows: list[tuple[Line, Mean, str]] = []
    for level in result.levels:
        drawn, share = level.drawn, {name: _RATE.value(s) for name, s in strata.shares.items()}
        place = (drawn.group, drawn.level)
        rows += [(Line(*place, n, m, False), m, share.get(n, "")) for n, m in level.each.items()]
        rows.append((Line(*place, AS_DRAWN, drawn, not level.reweighted), drawn, ""))
        if level.reweighted:
            rows.append((Line(*place, REWEIGHTED, level.reweighted, True), level.reweighted, ""))
    lines, means, shares = zip(*rows, strict=True)
    units = Units(result.scale).fitted(0, min(mean.high - mean.low for mean in means))
    sentences = []
    for level, line in zip(result.levels, (line for line in lines if line.main), strict=True):
        parts = [f"{_with_interval(level.drawn, units, question.alpha)} in the sample as drawn"]
        if level.reweighted:
            parts.append(
                f"{_with_interval(level.reweighted, units, question.alpha)} in the population"
            )
        name = quoted(level_name(line, lines))
        sentences.append(f"For {name}, the mean of {outcome_name(question)} is {join(parts)}.")
    scope = (
        "The reweighted mean takes the population's shares as exact."
        if strata.shares
        else "Give each stratum's --share to reweight the sample to a population."
    )
    extra = [*_sizes(means), ("population", shares)]
    return Account(
        title="Stratified means",
        lines=lines,
        table=_table(lines, (question.factor, strata.column, "mean"), units, question.alpha, extra),
        sentences=[*_capped(sentences), scope],
        units=units,
        alpha=question.alpha,
    )


def count_methods(result: Count) -> dict[str, Interval | None]:
    """Return a count's intervals by name, the one to quote first."""
    return {"wilson": result.wilson, "bootstrap": result.bootstrap, "normal": result.normal}


def count_blocks(result: Count) -> list[Block]:
    """Return the headline, the table and the advice for a count."""
    units = _RATE.fitted(0, (result.wilson.high - result.wilson.low) / 20)  # a digit more
    error = f", with a standard error of {units.size(result.se)}" if result.se else ""
    headline = (
        f"{result.successes:,} of {result.trials:,} is {units.value(result.estimate)}{error}."
    )
    rows = [
        [
            "Wilson" if name == "wilson" else name,
            units.value_interval(found.low, found.high) if found else "undefined",
        ]
        for name, found in count_methods(result).items()
    ]
    advice = ["Quote Wilson's. All assume independent trials; for a table, use `summary`."]
    if result.trials == 1:
        advice.insert(0, "One observation is too few to estimate a rate.")
    elif not result.se:
        advice.insert(0, "When all trials agree, only Wilson's interval has any width.")
    table = Tabular(["interval", f"{confidence(result.alpha)} CI"], rows, "lr")
    return [Paragraph(headline), table, Paragraph(*advice)]
