"""Outcomes with integer codes for their place in the design."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shotstats.analysis.stats.arrays import Codes, Flags, Floats, combine


@dataclass(frozen=True)
class Observations:
    """One value a cell of the design.

    Attributes
    ----------
    codes
        For each factor that applies, its code at each value. Codes may have gaps.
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
        sizes = np.bincount(index)
        row = np.empty(len(sizes), dtype=np.intp)  # one of each combination
        row[index] = np.arange(len(index))
        codes = {name: self.codes[name][row] for name in factors if name in self.codes}
        return Observations(codes, np.bincount(index, self.values) / sizes)

    def mean_over(self, *factors: str) -> "Observations":
        """Average ``factors`` away."""
        kept = [name for name in self.codes if name not in factors]
        return self if len(kept) == len(self.codes) else self.mean_by(*kept)


def stack(parts: Sequence[Observations], factor: str) -> Observations:
    """Join observations of the same factors, numbering the parts in a new ``factor``."""
    number = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part) for part in parts])
    codes = {name: np.concatenate([part.codes[name] for part in parts]) for name in parts[0].codes}
    return Observations({factor: number, **codes}, np.concatenate([part.values for part in parts]))
