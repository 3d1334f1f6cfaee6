"""Draw the README's figure: python docs/finding.py"""

from dataclasses import replace
from pathlib import Path

import shotstats
from shotstats.reports.document.blocks import Plot
from shotstats.reports.figures.effects import plot_effects
from shotstats.reports.figures.saving import figure_files
from shotstats.study.file import EXAMPLES

rows = []
for name, file in ("gpt2-medium", "gpt2-medium"), ("SmolLM2-360M", "smollm2"):
    for kind, outcome in ("raw", "correct"), ("calibrated", "correct_calibrated"):
        table = EXAMPLES / f"politeness/{file}.parquet"
        result = shotstats.compare(table, baseline="plain", margin=0.02, outcome=outcome).result
        # With a few items a set, a set's own difference is mostly noise.
        bare = {"group": {}, "set_differences": {}, "per_item": None}
        rows.append(replace(result.comparisons[0], level=f"{name}, {kind}", **bare))
result = replace(
    result, comparisons=tuple(rows), question=replace(result.question, outcome="correct")
)
plot = Plot(
    name="finding", caption="", alt="", panels=[lambda ax: plot_effects(result, ax=ax)], height=1.8
)
Path(__file__).with_suffix(".png").write_bytes(figure_files(plot, kinds=["png"])["png"])
