"""The options that every analysis command shares."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Annotated, cast

from cyclopts import Parameter

from shotstats.errors import ShotstatsError

if TYPE_CHECKING:
    from shotstats.commands.inputs import TableOptions

Json = Annotated[bool, Parameter(help="Print one JSON object.")]
StrataColumn = Annotated[str | None, Parameter(help="The column of each item's stratum.")]
Shares = Annotated[
    tuple[str, ...],
    Parameter(help="A stratum's share of the population, as in low=0.7. Repeat it for each."),
]


@Parameter(name="*", group="Table options")
@dataclass(frozen=True, kw_only=True)
class TableFlags:
    """Options of every command that analyses a table.

    Parameters
    ----------
    factor
        The column whose levels are compared. Default: wording. Files without it are its levels.
    baseline
        The level that the others are compared with. A run folder supplies its own.
    outcome
        The column that is measured. Default: correct, or a log's first metric. Repeat it
        for several yes-or-no outcomes and their conjunction.
    lower_is_better
        A fall in the outcome is the gain.
    by
        Analyse each group of this column apart. May be repeated.
    column
        Map a name of ours to a column of yours, as in set=seed. May be repeated.
    split
        Split a column into others by a pattern, as in "id={item}__{model}".
    wide
        Each level is a column of the table.
    margin
        The smallest difference that matters, such as 0.02 or 2%.
    alpha
        One minus the level of the intervals.
    seed
        The seed of any resampling.
    """

    factor: str | None = None
    baseline: str | None = None
    outcome: list[str] = field(default_factory=list)
    lower_is_better: bool = False
    by: list[str] = field(default_factory=list)
    column: list[str] = field(default_factory=list)
    split: list[str] = field(default_factory=list)
    wide: bool = False
    margin: str | None = None
    alpha: float = 0.05
    seed: int = 0

    def options(self) -> "TableOptions":
        """Return the flags as the Python functions take them."""
        mappings = {name: pairs(getattr(self, name), f"--{name}") for name in ("column", "split")}
        return cast("TableOptions", asdict(self) | mappings)


DEFAULT_FLAGS = TableFlags()


def pairs(values: Sequence[str], flag: str) -> dict[str, str]:
    """Split each ``name=value`` of a repeated option."""
    for value in values:
        if "=" not in value:
            raise ShotstatsError(f"{flag} takes name=value, but got {value!r}.")
    found = dict(value.split("=", 1) for value in values)
    if len(found) < len(set(values)):
        raise ShotstatsError(f"{flag} gives one name two values. Keep one of them.")
    return found
