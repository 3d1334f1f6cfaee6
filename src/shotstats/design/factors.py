"""The sources of variation in a study, each declared once.

Random terms, pairing, the planner's variances, the words of a report and the R script are all
derived from these declarations.
"""

from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from itertools import product

from shotstats.errors import ShotstatsError


@dataclass(frozen=True)
class Factor:
    """A source of variation, such as the example sets.

    Attributes
    ----------
    name
        Its column in the long table.
    noun
        What a sentence calls one of its values.
    nested_in
        The factor within which its values count: order 1 of two sets are two orders.
    shared
        Whether one value means the same under every level. If so, levels are paired on it wherever
        they have the same values.
    sampled_from
        From this many values up, a result covers new ones; with fewer, these only.
        ``None`` fixes the factor.
    skewed
        Whether a rare value can move the outcome widely, as part of a prompt can.
    fixes
        A factor that is fixed whenever this one is: these items lie in these clusters.

    Examples
    --------
    >>> Factor("persona", "persona").plural
    'personas'
    """

    name: str
    noun: str
    _: KW_ONLY
    nested_in: str | None = None
    shared: bool = True
    sampled_from: int | None = 2
    skewed: bool = False
    fixes: str | None = None

    def __post_init__(self) -> None:
        if not self.name or ":" in self.name:
            raise ShotstatsError(
                f"{self.name!r} cannot name a factor. Rename the column, with no colon."
            )

    @property
    def plural(self) -> str:
        """What a sentence calls several of its values."""
        return f"{self.noun}s"

    def is_sampled(self, count: int) -> bool:
        """Whether a result from ``count`` of its values covers new ones."""
        return self.sampled_from is not None and count >= self.sampled_from


@dataclass(frozen=True)
class Design:
    """The factors that a table may have.

    Examples
    --------
    >>> DEFAULT_DESIGN.terms(["set", "order", "item"])
    ('set', 'set:order', 'item', 'set:item', 'set:order:item')
    >>> DEFAULT_DESIGN.declare(Factor("persona", "persona")).terms(["item", "persona"])
    ('item', 'persona', 'item:persona')
    """

    factors: tuple[Factor, ...]

    def __iter__(self) -> Iterator[Factor]:
        return iter(self.factors)

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Factor:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Factor]:
        return {factor.name: factor for factor in self}

    @property
    def names(self) -> tuple[str, ...]:
        """The factors' columns."""
        return tuple(self._by_name)

    def declare(self, *factors: Factor) -> "Design":
        """Return this design with ``factors`` added, each in the place of any of its name."""
        return Design(tuple({each.name: each for each in (*self, *factors)}.values()))

    def fix(self, *names: str) -> "Design":
        """Return this design, covering only the values that ``names`` have in the table."""
        along = filter(None, (self[name].fixes for name in names))
        return self.declare(*(replace(self[name], sampled_from=None) for name in (*names, *along)))

    def sample(self, *names: str) -> "Design":
        """Return this design, speaking of new values of ``names`` however few the table has."""
        return self.declare(*(replace(self[name], sampled_from=2) for name in names))

    def including(self, *columns: str) -> "Design":
        """Return this design with a factor for each of ``columns`` that is not one yet."""
        return self.declare(
            *(Factor(name, f"{name} group") for name in columns if name not in self)
        )

    def path(self, name: str) -> tuple[str, ...]:
        """The factors that ``name`` is nested in, from the outermost, and then itself."""
        parent = self[name].nested_in
        return (*(self.path(parent) if parent else ()), name)

    def terms(self, names: Collection[str]) -> tuple[str, ...]:
        """A random intercept for each of the factors ``names``, and for each of their crossings."""
        chains = {ROW: ["", ROW]} if ROW in names and ROW not in self else {}
        for name in (name for name in self.names if name in names):
            own = ":".join(step for step in self.path(name) if step in names)
            chains.setdefault(self.path(name)[0], [""]).append(own)
        for chain in chains.values():
            chain.sort(key=len)  # a parent may have been declared after its child
        crossings = product(*reversed(chains.values()))
        return tuple(":".join(filter(None, reversed(parts))) for parts in crossings)[1:]


TASK = Factor("task", "task", sampled_from=None)
PHRASE = Factor("phrase", "paraphrase", shared=False, skewed=True)
SET = Factor("set", "example set", skewed=True, fixes="order")
ORDER = Factor("order", "order", nested_in=SET.name)
CLUSTER = Factor("cluster", "cluster")
ITEM = Factor("item", "item", nested_in=CLUSTER.name, fixes=CLUSTER.name)
JUDGE = Factor("judge", "judge", sampled_from=5)

DEFAULT_DESIGN = Design((TASK, PHRASE, SET, ORDER, CLUSTER, ITEM, JUDGE))

#: Stands in for the item in a table with no design column, whose rows are taken as independent.
ROW = "row"
