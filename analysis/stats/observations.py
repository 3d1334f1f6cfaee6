"""Outcomes with integer codes for their place in the design."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shotstats.analysis.stats.arrays import Codes, Flags, Floats, combine, lookup


@dataclass(frozen=True)
class Observations:
    """One value a cell of the design.

    Attributes
    ----------
    codes
        For each factor that applies, such as ``"set"``, its code at each value. Codes mean the
        same for every level of a table, so they may have gaps.
    """

    codes: Mapping[str, Codes]
    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    def index(self, *factors: str) -> Codes:
        """Number the combinations of ``factors`` from 0. An absent factor is constant."""
        return combine((self.codes[name] for name in factors if name in self.codes), len(self))

    def count(self, factor: str) -> int:
        """Return how many levels ``factor`` has here, or 0 if it does not apply."""
        return int(np.count_nonzero(np.bincount(self.codes[factor]))) if factor in self.codes else 0

    def where(self, kept: Flags) -> "Observations":
        """Return the values that ``kept`` marks."""
        return Observations({name: c[kept] for name, c in self.codes.items()}, self.values[kept])

    def mean_by(self, *factors: str) -> "Observations":
        """Average within each combination of ``factors``."""
        index = self.index(*factors)
        codes = {name: lookup(index, self.codes[name]) for name in factors if name in self.codes}
        return Observations(codes, np.bincount(index, self.values) / np.bincount(index))

    def mean_over(self, factor: str) -> "Observations":
        """Average ``factor`` away."""
        if factor not in self.codes:
            return self
        return self.mean_by(*(name for name in self.codes if name != factor))

    def set_weights(self) -> Floats:
        """Weights that sum to 1 and count sets equally, and orders equally within a set."""
        prompt = self.index("set", "order")
        owner = lookup(prompt, self.index("set"))
        orders = np.bincount(owner)
        weights: Floats = (1 / (np.bincount(prompt) * orders[owner] * len(orders)))[prompt]
        return weights

    def by_set(self) -> "Observations":
        """Each set's mean, counting its orders equally."""
        return self.mean_by("set", "order").mean_by("set")

    def mean(self) -> float:
        """The mean under `set_weights`."""
        return float(self.by_set().values.mean())


def stack(parts: Sequence[Observations], factor: str) -> Observations:
    """Join observations of the same factors, numbering the parts in a new ``factor``."""
    number = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part) for part in parts])
    codes = {name: np.concatenate([part.codes[name] for part in parts]) for name in parts[0].codes}
    return Observations({factor: number, **codes}, np.concatenate([part.values for part in parts]))
