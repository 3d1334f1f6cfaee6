"""Draw the README's figure: python docs/finding.py"""

from dataclasses import replace
from pathlib import Path

import shotstats
from shotstats.reports.document.blocks import Plot
from shotstats.reports.figures.effects import plot_effects
from shotstats.reports.figures.saving import figure_files
from shotstats.study.file import EXAMPLES

table = EXAMPLES / "politeness/predictions.parquet"
result = shotstats.compare(table, baseline="plain", margin=0.02).result
# With 8 items a set, a set's own difference is mostly noise, and would flatten the intervals.
rows = tuple(replace(each, set_differences={}) for each in reversed(result.comparisons))
result = replace(result, comparisons=rows)
plot = Plot(
    name="finding", caption="", alt="", panels=[lambda ax: plot_effects(result, ax=ax)], height=1.4
)
Path(__file__).with_suffix(".png").write_bytes(figure_files(plot, kinds=["png"])["png"])
