"""What the scoring commands say."""

import shlex
from typing import TYPE_CHECKING

from shotstats.reports.document.blocks import Tabular
from shotstats.reports.document.terminal import to_text

if TYPE_CHECKING:
    import pandas as pd


def duration(seconds: float) -> str:
    """Put a time in the unit that suits it.

    Examples
    --------
    >>> duration(42.4), duration(600), duration(9000)
    ('42 s', '10 min', '2.5 h')
    """
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def scored_text(rows: "pd.DataFrame", path: str) -> str:
    """Say how much each model scored, and where the table is."""
    cells = [
        (
            row["model"],
            f"{row['predictions']:,}",
            f"{row['texts_scored']:,}",
            duration(row["seconds"]),
        )
        for row in rows.to_dict("records")
    ]
    table = to_text([Tabular(("model", "predictions", "texts scored now", "time"), cells, "lrrr")])
    return f"{table}\n\nWrote {path}"


def dry_run_text(
    rows: "pd.DataFrame", prompts: dict[str, str], labels: dict[str, list[str]]
) -> str:
    """Show a prompt of each wording, then what scoring would cost."""
    examples = [
        f"--- {title} ---\n{text}"
        + (f"\n[scored: {', '.join(map(repr, labels[title]))}]" if labels[title] else "")
        for title, text in prompts.items()
    ]
    header = ("model", "predictions", "texts to score", "tokens", "longest prompt", "expected time")
    cells = [
        (
            row["model"],
            *(f"{row[name]:,}" for name in ("predictions", "texts_to_score", "tokens", "longest")),
            duration(row["seconds"]),
        )
        for row in rows.to_dict("records")
    ]
    return "\n\n".join(
        [*examples, to_text([Tabular(header, cells, "lrrrrr")]), "Nothing was written."]
    )


def command_line(*arguments: object) -> str:
    """Spell a shotstats command so that a shell reads its arguments as they are.

    Examples
    --------
    >>> command_line("score", "my run")
    "shotstats score 'my run'"
    """
    return shlex.join(["shotstats", *map(str, arguments)])
