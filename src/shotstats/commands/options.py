"""The options that several commands share."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from shotstats.commands.declaration import Option
from shotstats.design.factors import Factor
from shotstats.metrics import unescape_stop

if TYPE_CHECKING:
    from shotstats.scoring.models import Given

Names = str | Sequence[str]

_table = partial(Option, group="Table options")
_scoring = partial(Option, group="Scoring options")

Strata = Annotated[str | None, Option("The column of each item's stratum.")]
Shares = Annotated[
    Mapping[str, float | str] | None,
    Option("Each stratum's share of the population, as in low=0.7."),
]
IncludeText = Annotated[
    bool, Option("Quote items, examples and answers. By default the report shows none of them.")
]
Overwrite = Annotated[
    bool,
    Option("Give up your edits to the files of an earlier report. Others are never replaced."),
]
Margin = Annotated[
    float | str | None,
    Option("The smallest difference that matters, such as 0.02, in place of the study's own."),
]
FailIf = Annotated[
    str | None,
    Option(
        "For CI. worse: exit 1 on a verdict of worse. unproven: exit 1 unless a loss beyond the "
        "margin is excluded. In Python, see the answer's passed."
    ),
]
Markdown = Annotated[
    str | PathLike[str] | None,
    Option("Write the check's summary, for a pull request, to this .md file."),
]


class TableOptions(TypedDict, total=False):
    """The options of every command that analyses a table."""

    factor: Annotated[
        str | None,
        _table("The column that names what is compared. Default: wording, or else the files."),
    ]
    baseline: Annotated[
        str | None,
        _table("The prompt or other level to compare the rest with. A run folder knows its own."),
    ]
    outcome: Annotated[
        Names | None,
        _table(
            "The column that is measured. Default: correct, or a log's first metric. Give "
            "several yes-or-no outcomes to see how often all of them pass."
        ),
    ]
    checked_by: Annotated[
        str | None,
        _table(
            "A column of trusted scores for a random part of the rows, which correct a judge's. "
            "Default: one named like human_score. none leaves the judge's scores as they are."
        ),
    ]
    lower_is_better: Annotated[bool, _table("Less of the outcome is better, as for a cost.", False)]
    by: Annotated[Names, _table("Analyse each group of this column apart; one or several.", ())]
    column: Annotated[
        Mapping[str, str] | None,
        _table("Say which of your columns plays a role, as in set=seed or item=id."),
    ]
    split: Annotated[
        Mapping[str, str] | None,
        _table('Split a column into others by a pattern, as in "id={item}__{model}".'),
    ]
    wide: Annotated[bool, _table("Each level is a column of the table.", False)]
    sheet: Annotated[
        str | None,
        _table("Which sheet of a workbook, or which key of a JSON object, has the rows."),
    ]
    missing: Annotated[
        float | str | Sequence[float | str],
        _table(
            "A code for a failed score, such as -1; one or several. Those rows have no outcome. "
            "none says that every number is a score.",
            (),
            hyphen=True,
        ),
    ]
    margin: Annotated[
        float | str | None, _table("The smallest difference that matters, such as 0.02 or 2%.")
    ]
    planned: Annotated[
        int | None,
        _table(
            "This is an early look at a study of so many sets, or items if it has no sets. "
            "A run folder knows its own."
        ),
    ]
    unit: Annotated[
        str | None, _table("The outcome's unit, such as '$' or ms. % says that it is a rate.")
    ]
    alpha: Annotated[
        float, _table("The accepted chance of a false alarm; 0.05 gives 95% CIs.", 0.05)
    ]
    seed: Annotated[int, _table("The seed of any resampling.", 0)]
    fixed: Annotated[
        Names, _table("Make the result cover only the values that this column has here.", ())
    ]
    sampled: Annotated[
        Names, _table("Make the result cover other values of this column too, such as task.", ())
    ]
    declare: Annotated[
        Sequence[Factor],
        _table("More sources of variation, each a column of the table.", (), python_only=True),
    ]


class ScoreOptions(TypedDict, total=False):
    """The options of the commands that run a model."""

    until_decided: Annotated[
        bool,
        _scoring(
            "Choose the design, and score until every wording has a verdict. It needs a margin, "
            "and stops at the budget.",
            False,
        ),
    ]
    pick_best: Annotated[
        bool,
        _scoring(
            "Drop losing wordings early, and measure the winner on fresh data. With one wording, "
            "pick among its example sets and orders.",
            False,
        ),
    ]
    csv: Annotated[
        bool, _scoring("From now on, keep predictions.csv beside predictions.parquet.", False)
    ]
    stop: Annotated[
        Names,
        _scoring(
            r"Stop strings in place of a generation study's own, such as '\n'.",
            (),
            hyphen=True,
            from_text=unescape_stop,
        ),
    ]
    precision: Annotated[
        str,
        _scoring(
            "float32, or bfloat16, which is faster on some processors and moves the scores a "
            "little.",
            "float32",
        ),
    ]
    device: Annotated[str, _scoring("cpu, cuda, cuda:N or mps (untested).", "cpu")]
    scheduler: Annotated[
        Any, _scoring("The address of a Dask scheduler (in Python, also a client) to score on.")
    ]
    budget: Annotated[
        str | None,
        _scoring(
            "The most to spend in this run: 30min, '$5' or 5000calls. A run until decided has 30 "
            "minutes and 2,000 calls unless given this."
        ),
    ]
    concurrency: Annotated[
        int | None,
        _scoring("The most calls at once to a hosted model. Default: 32, or 1 to a function."),
    ]
    timeout: Annotated[float, _scoring("The seconds to wait for a server's reply.", 120.0)]
    backends: Annotated[
        Sequence["Given"],
        _scoring(
            "Functions from messages to text, or back ends of your own, in place of the study's "
            "models.",
            (),
            python_only=True,
        ),
    ]
    trust_remote_code: Annotated[bool, _scoring("Let a model run code that comes with it.", False)]
