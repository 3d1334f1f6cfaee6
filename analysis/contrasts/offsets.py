"""Remove each judge's leniency, where both levels have the judges but not on the same items."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from shotstats.analysis.stats.observations import Observations, stack

_SIDE = "the two levels"


@dataclass(frozen=True)
class Evened:
    """Both sides less the offsets, and the variance that estimating those adds."""

    first: Observations
    second: Observations
    variance: float
    df: float


def without_offsets(
    first: Observations, second: Observations, name: str, apart: Collection[str]
) -> Evened:
    """Fit ``y ~ level + name + cell`` by least squares, and subtract the effects of ``name``.

    A cell is a combination of the other factors that both sides have, but for those ``apart``.
    """
    from scipy.sparse import csr_array, diags_array, hstack  # slow to load

    others = [each for each in first.codes if each in second.codes and each not in (name, *apart)]
    kept = (name, *others)
    both = stack(
        [Observations({n: s.codes[n] for n in kept}, s.values) for s in (first, second)], _SIDE
    )
    n, value, side = len(both), both.index(name), both.codes[_SIDE]
    cells, values = (
        csr_array((np.ones(n), index, np.arange(n + 1))) for index in (both.index(*others), value)
    )

    # The normal equations of (values, level, y), with the cells' means swept out.
    x = hstack([values, csr_array(np.column_stack([side, both.values - both.values.mean()]))])
    totals = cells.T @ x
    normal = (x.T @ x - totals.T @ diags_array(1 / cells.sum(axis=0)) @ totals).toarray()
    inverse = np.linalg.pinv(normal[:-1, :-1], hermitian=True, rtol=1e-10)
    fitted = inverse @ normal[:-1, -1]
    n_offsets = round(float(np.sum(inverse * normal[:-1, :-1]))) - 1
    df = max(n - cells.shape[1] - n_offsets - 1, 1)
    noise = max(normal[-1, -1] - fitted @ normal[:-1, -1], 0) / df

    # The offsets' errors count as far as the workloads differ, and they use up degrees of freedom.
    workloads = values.T @ np.where(side, 1 / len(second), -1 / len(first))
    unused = (1 / len(first) + 1 / len(second)) * n_offsets / (df + n_offsets)
    offsets = fitted[:-1][value] - fitted[:-1][value].mean()
    return Evened(
        replace(first, values=first.values - offsets[: len(first)]),
        replace(second, values=second.values - offsets[len(first) :]),
        float(noise * (workloads @ inverse[:-1, :-1] @ workloads + unused)),
        df,
    )
