"""Token sequences as one tree, so that what they share is computed once."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shotstats.scoring.local.tokens import shared_length

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Tree:
    """Nodes in depth-first order, so node ``j`` leads to node ``i`` iff ``j <= i < ends[j]``.

    Attributes
    ----------
    depths
        Each node's position in its sequences.
    paths
        The nodes of each sequence.
    """

    tokens: Indices
    depths: Indices
    ends: Indices
    paths: dict[tuple[int, ...], list[int]]

    def visible(self, queries: Indices, keys: Indices) -> NDArray[np.bool_]:
        """Return which of ``keys`` each of ``queries`` attends to, shape (queries, keys)."""
        return (keys <= queries[:, None]) & (queries[:, None] < self.ends[keys])


def grow_tree(sequences: Iterable[tuple[int, ...]]) -> Tree:
    """Merge the common beginnings of ``sequences``.

    Examples
    --------
    >>> tree = grow_tree([(7, 8, 9), (7, 5)])
    >>> tree.tokens.tolist(), tree.depths.tolist(), tree.paths[7, 8, 9]
    ([7, 5, 8, 9], [0, 1, 1, 2], [0, 2, 3])
    """
    tokens: list[int] = []
    depths: list[int] = []
    closed: list[tuple[list[int], int]] = []
    paths = {}
    path: list[int] = []
    previous: tuple[int, ...] = ()
    for sequence in sorted(set(sequences)):
        shared = shared_length([previous, sequence])
        closed.append((path[shared:], len(tokens)))
        path = [*path[:shared], *range(len(tokens), len(tokens) + len(sequence) - shared)]
        tokens += sequence[shared:]
        depths += range(shared, len(sequence))
        paths[sequence], previous = path, sequence
    ends = np.full(len(tokens), len(tokens))
    for nodes, end in closed:
        ends[nodes] = end
    return Tree(np.array(tokens), np.array(depths), ends, paths)
