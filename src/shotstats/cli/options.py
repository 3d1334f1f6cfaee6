"""The options that every analysis command shares."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Annotated, cast

from cyclopts import Parameter

from shotstats.errors import ShotstatsError

if TYPE_CHECKING:
    from shotstats.commands.inputs import TableOptions

Json = Annotated[bool, Parameter(help="Print one JSON object.")]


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
        The column that is measured. Default: correct, or a log's first metric.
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
    outcome: str | None = None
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


def pairs(values: list[str], flag: str) -> dict[str, str]:
    """Split each ``name=value`` of a repeated option."""
    for value in values:
        if "=" not in value:
            raise ShotstatsError(f"{flag} takes name=value, but got {value!r}.")
    found = dict(value.split("=", 1) for value in values)
    if len(found) < len(set(values)):
        raise ShotstatsError(f"{flag} gives one name two values. Keep one of them.")
    return found
