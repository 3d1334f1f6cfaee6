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
        The column whose levels are compared.
    baseline
        The level that the others are compared with. A run folder supplies its own.
    outcome
        The column that is measured. Default: correct.
    lower_is_better
        A fall in the outcome is the gain.
    by
        Analyse each group of this column apart. May be repeated.
    column
        Map a name of ours to a column of yours, as in set=seed. May be repeated.
    margin
        The smallest difference that matters, such as 0.02 or 2%.
    alpha
        One minus the level of the intervals.
    seed
        The seed of any resampling.
    """

    factor: str = "wording"
    baseline: str | None = None
    outcome: str | None = None
    lower_is_better: bool = False
    by: list[str] = field(default_factory=list)
    column: list[str] = field(default_factory=list)
    margin: str | None = None
    alpha: float = 0.05
    seed: int = 0

    def options(self) -> "TableOptions":
        """Return the flags as the Python functions take them."""
        return cast("TableOptions", asdict(self) | {"column": pairs(self.column, "--column")})


DEFAULT_FLAGS = TableFlags()


def pairs(values: list[str], flag: str) -> dict[str, str]:
    """Split each ``name=value`` of a repeated option."""
    for value in values:
        if "=" not in value:
            raise ShotstatsError(f"{flag} takes name=value, but got {value!r}.")
    return dict(value.split("=", 1) for value in values)
