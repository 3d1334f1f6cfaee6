"""The size of a study, and the variance that it leaves in an effect."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from shotstats.analysis.estimate import PHRASES_FOR_VARIANCE
from shotstats.analysis.stats.arrays import Floats

#: The order of the variances in every array of them.
TERMS = ("phrase", "set", "set:order", "item", "set:item", "residual")
PHRASE, SET, ORDER, ITEM, SET_ITEM, RESIDUAL = range(len(TERMS))

#: A deck from which no item need be dealt twice.
ENDLESS = 10**12

Dimension = Literal["sets", "items", "phrases"]


@dataclass(frozen=True, kw_only=True)
class Design:
    """How much a study draws. ``sets`` and ``items`` are 0 where they do not apply.

    Attributes
    ----------
    items
        How many each prompt is given.
    deck
        0 if all sets share their items. Otherwise each set is dealt its own from this many,
        and none is reused until all have been dealt.

    Examples
    --------
    >>> Design(sets=10, items=50, deck=200).distinct_items
    200
    >>> Design(sets=10, orders=2, items=50).loadings
    array([0.   , 0.1  , 0.05 , 0.02 , 0.002, 0.001])
    """

    sets: int = 0
    orders: int = 1
    items: int = 0
    phrases: int = 1
    deck: int = 0

    @property
    def dimension(self) -> Dimension:
        """The count that a plan solves for."""
        return "sets" if self.sets else "items" if self.items else "phrases"

    @property
    def size(self) -> int:
        """That count."""
        return int(getattr(self, self.dimension))

    def sized(self, size: int) -> "Design":
        """Return this design with another `size`."""
        return replace(self, **{self.dimension: size})

    @property
    def distinct_items(self) -> int:
        """How many different items the study scores."""
        return int(distinct_items(self.sets, self.items, self.deck))

    @property
    def loadings(self) -> Floats:
        """The weight of each of `TERMS` in the variance of the effect."""
        return loadings(self.sets, self.orders, self.items, self.phrases, self.deck)


def distinct_items(sets: ArrayLike, items: ArrayLike, deck: int) -> Floats:
    """Do as `Design.distinct_items` does, for many designs."""
    dealt = np.minimum(np.multiply(sets, items), deck) if deck else items
    return np.asarray(dealt, dtype=float)


def loadings(
    sets: ArrayLike, orders: ArrayLike, items: ArrayLike, phrases: int, deck: int
) -> Floats:
    """Do as `Design.loadings` does, for many designs: (..., terms)."""
    s, o, i = (np.maximum(count, 1.0) for count in (sets, orders, items))
    item = 1 / i
    if deck:
        # Dealt evenly, `extra` items of the deck are used once more than the others.
        uses, extra = np.divmod(s * i, deck)
        item = (deck * uses**2 + extra * (2 * uses + 1)) / (s * i) ** 2
    phrase = (phrases >= PHRASES_FOR_VARIANCE) / phrases
    parts = (phrase, 1 / s, 1 / (s * o), item, 1 / (s * i), 1 / (s * o * i))
    return np.stack(np.broadcast_arrays(*parts), axis=-1)
