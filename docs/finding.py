"""Draw the README's figure: python docs/finding.py"""

from pathlib import Path

import shotstats
from shotstats.reports.document import Plot
from shotstats.reports.figures.effects import plot_effects
from shotstats.reports.figures.saving import figure_files

here = Path(__file__).parent
result = shotstats.compare(
    here.parent / "benchmarks/populations/sst2.parquet", baseline="plain"
).result
plot = Plot(
    name="finding", caption="", alt="", panels=[lambda ax: plot_effects(result, ax=ax)], height=1.9
)
(here / "finding.png").write_bytes(figure_files(plot, kinds=["png"])["png"])
