"""Each level's cost and latency, beside its mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from shotstats.analysis.costs import Cost
from shotstats.analysis.results import Comparison, Comparisons, Summary
from shotstats.analysis.scale import Scale
from shotstats.errors import count
from shotstats.reports.document.blocks import Tabular, TextColumn
from shotstats.reports.document.numbers import Units, number
from shotstats.reports.topics.design import outcome_name
from shotstats.reports.topics.sorting import Leveled, row_key
from shotstats.reports.topics.tables import level_columns, numbers


@dataclass(frozen=True)
class Prices:
    """Each level's calls, and the currency of their cost if it is known."""

    rows: Sequence[Cost] = ()
    unit: str = ""

    def ratio(self, each: Comparison) -> float:
        """What a level's call costs as a multiple of its baseline's; NaN if that is unknown."""
        own, other = self._of([row_key(each), (*each.group.items(), each.baseline)])
        return own / other if own > 0 and other > 0 else math.nan

    def columns(self, rows: Sequence[Leveled]) -> list[TextColumn]:
        """The column of the costs of ``rows``, if any is known."""
        return _amounts("cost per 1,000 calls", self._of(list(map(row_key, rows))), self.unit)

    def _of(self, keys: Sequence[object]) -> list[float]:
        known: dict[object, float] = {row_key(row): row.cost_per_1000 for row in self.rows}
        return [known.get(key, math.nan) for key in keys]


NO_PRICES = Prices()


def cost_table(prices: Prices, result: Comparisons | Summary | None, factor: str) -> Tabular:
    """A row for each level, with its mean in ``result`` and whatever is known of its calls."""
    rows = prices.rows
    columns = level_columns(rows, factor)
    if result:
        means, units = _means(result), Units(result.scale)
        cells = [units.value(means[key]) if key in means else "–" for key in map(row_key, rows)]
        columns.append((outcome_name(result.question), "r", cells))
    columns += prices.columns(rows)
    columns += _amounts("median latency", [row.median_seconds for row in rows], "s")
    columns += _amounts("95% within", [row.p95_seconds for row in rows], "s")
    columns += _amounts("tokens in", [row.input_tokens for row in rows], "", decimals=0)
    columns += _amounts("tokens out", [row.output_tokens for row in rows], "", decimals=0)
    known = len(columns) > len(level_columns(rows, factor)) + bool(result)
    caption = "What a call took, on average unless the heading says otherwise." * known
    if any(row.n_cut_off for row in rows):
        columns.append(("cut off", "r", [f"{r.n_cut_off:,} of {r.n_calls:,}" for r in rows]))
        caption += " A reply is cut off if it ended at the token limit."
    if lacking := sum(row.n_calls - row.n_priced for row in rows if row.n_priced):
        caption += f" The costs leave out {count(lacking, 'call')} with none."
    table = Tabular.from_columns(columns)
    return replace(table, name="costs", caption=caption.strip(), data=numbers(rows))


def _means(result: Comparisons | Summary) -> dict[tuple[object, ...], float]:
    """Each level's mean, by `row_key`."""
    found = _means(result.overall) if result.overall else {}
    if isinstance(result, Summary):
        return found | {row_key(mean): mean.estimate for mean in result.means}
    found |= {(*c.group.items(), c.baseline): c.baseline_mean for c in result.comparisons}
    return found | {row_key(each): each.level_mean for each in result.comparisons}


def _amounts(
    heading: str, values: Sequence[float], unit: str, *, decimals: int | None = None
) -> list[TextColumn]:
    """A column in which the least amount has two digits; none if no value is known."""
    known = [value for value in values if math.isfinite(value)]
    if not known:
        return []
    if decimals is None:
        least = min((abs(value) for value in known if value), default=1)
        decimals = min(max(2, 1 - math.floor(math.log10(least))), 6)
    units = Units(Scale("amount", unit), decimals)
    return [(heading, "r", [units.value(v) if math.isfinite(v) else number(v) for v in values])]
