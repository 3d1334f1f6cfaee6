"""A count of successes, with its intervals."""

from shotstats.analysis.means.count import Count
from shotstats.analysis.scale import RATE
from shotstats.analysis.stats.interval import Interval
from shotstats.reports.document.blocks import Block, Paragraph, Tabular
from shotstats.reports.document.numbers import Units, confidence


def count_methods(result: Count) -> dict[str, Interval | None]:
    """Return a count's intervals by name, the one to quote first."""
    return {"wilson": result.wilson, "bootstrap": result.bootstrap, "normal": result.normal}


def count_blocks(result: Count) -> list[Block]:
    """Return the headline, the table and the advice for a count."""
    units = Units(RATE).fitted(0, (result.wilson.high - result.wilson.low) / 20)  # a digit more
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
