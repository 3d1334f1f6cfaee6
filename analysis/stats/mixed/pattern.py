"""Where each entry of a sparse symmetric matrix, of its factor and of its inverse is stored.

Unknowns are ranked in the order of their elimination. A front with e unknowns of its own and b in
its boundary has a panel: e rows of the upper triangle, each e + b long. Fronts of like size are
padded to one shape, so that NumPy takes a batch at once. One flat array holds all the panels,
and then the root.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from shotstats.analysis.stats.arrays import Codes, Floats, combine
from shotstats.analysis.stats.mixed.ordering import Stage

_BATCH_NUMBERS = 2**19
_MOST_PADDING = 1.5

Compressed: TypeAlias = "csr_array[np.float64] | csc_array[np.float64]"


@dataclass(frozen=True)
class FrontBatch:
    """n fronts of one stage, whose panels lie at ``span``.

    Attributes
    ----------
    own : (n, e)
        Ranks. Padding comes first, and is one past the last rank.
    boundary : (n, b)
        Ranks. Padding comes last, and repeats a rank, with entries that are zero.
    """

    span: slice
    own: Codes
    boundary: Codes
    dense: bool

    def panels(self, entries: Floats) -> Floats:
        """A view (n, e, e + b) of its part of ``entries``."""
        return entries[self.span].reshape(*self.own.shape, -1)

    @cached_property
    def pairs(self) -> tuple[Codes, ...]:
        """The rows and columns of the upper triangle of a boundary."""
        return np.triu_indices(self.boundary.shape[1])


@dataclass(frozen=True)
class Rows:
    """The panels of one stage as a sparse matrix, with a row for each rank in ``own``.

    Attributes
    ----------
    matrix, transposed
        Their structure alone. The data of both are the entries at ``span``.
    """

    span: slice
    own: Codes
    matrix: Compressed
    transposed: Compressed


class SparsityPattern:
    """The storage for ``size`` unknowns that are eliminated in ``stages``.

    Attributes
    ----------
    order, rank
        The unknown at each rank, and the rank of each unknown.
    updates
        For each batch, the addresses (n, pairs) of its boundaries' entries; none if it is dense.
    diagonal
        The address of each unknown's diagonal entry.
    """

    def __init__(self, stages: Sequence[Stage], size: int) -> None:
        root = np.flatnonzero(stages[-1].left) if stages else np.arange(size)
        self.size, self.n_root, self.n_entries = size, len(root), 0
        self.order = np.concatenate([*(stage.own.indices for stage in stages), root])
        self.rank = np.empty(size, dtype=np.int32)
        self.rank[self.order] = np.arange(size)
        fronts = [self._fronts(stage) for stage in stages]
        fronts.append(self._whole_root(1))
        self._places = vstack(fronts, format="csr", dtype=np.int32)
        self._places.data = np.concatenate([_positions(each) for each in fronts])
        n_own = np.concatenate([*(np.diff(stage.own.indptr) for stage in stages), [len(root)]])
        self._front_of = np.repeat(np.arange(len(n_own), dtype=np.int32), n_own)
        self._row_start = np.zeros(size + 1, dtype=np.int32)
        batches = [list(self._lay_out(*each)) for each in zip(stages, fronts, strict=False)]
        self._row_start[-len(root) - 1 : -1] = self.n_entries + np.arange(len(root)) * len(root)
        self.n_entries += len(root) ** 2
        self.stages = [_rows(each, size + 1) for each in batches]
        self.batches = [batch for each in batches for batch in each]
        self.updates = [None if b.dense else self._between(b) for b in self.batches]
        self.diagonal = self.address(self.rank, self.rank)

    def address(self, i: Codes, j: Codes) -> Codes:
        """Where the entries between the ranks ``i`` and ``j`` are. They must share a front."""
        row, column = np.minimum(i, j).ravel(), np.maximum(i, j).ravel()
        found: Codes = self._row_start[row] + self._places[self._front_of[row], column]
        return found.reshape(i.shape)

    def root(self, entries: Floats) -> Floats:
        """A view of the root in ``entries``, as a lower triangle in LAPACK's order."""
        return entries[-(self.n_root**2) :].reshape(self.n_root, self.n_root).T

    def _between(self, batch: FrontBatch) -> Codes:
        return self.address(*(batch.boundary.take(each, axis=1) for each in batch.pairs))

    def _whole_root(self, n: int) -> "csr_array[np.bool_]":
        ranks = np.tile(np.arange(self.size - self.n_root, self.size, dtype=np.int32), n)
        starts = np.arange(n + 1, dtype=np.int32) * self.n_root
        return csr_array((np.ones(len(ranks), dtype=bool), ranks, starts), shape=(n, self.size))

    def _fronts(self, stage: Stage) -> "csr_array[np.bool_]":
        """Each front's ranks in rising order, which puts its own first."""

        def ranked(part: "csr_array[np.bool_]") -> "csr_array[np.bool_]":
            return csr_array((part.data, self.rank[part.indices], part.indptr), shape=part.shape)

        boundary = self._whole_root(stage.own.shape[0]) if stage.dense else ranked(stage.boundary)
        fronts = ranked(stage.own) + boundary
        fronts.sort_indices()
        return fronts

    def _lay_out(self, stage: Stage, fronts: "csr_array[np.bool_]") -> Iterator[FrontBatch]:
        """Give the next addresses to the panels of ``stage``."""
        n_own, n_boundary = (each.astype(np.int32) for each in stage.sizes())
        for members in _batches(np.maximum(n_own, 1), n_boundary, stage.dense):
            n, e, b = len(members), max(int(n_own[members].max()), 1), n_boundary[members].max()
            padding = e - n_own[members, None]
            first, last = fronts.indptr[members, None], fronts.indptr[members + 1, None] - 1
            at = first - padding + np.arange(e + b)
            ranks = np.where(at < first, self.size, fronts.indices[np.clip(at, first, last)])
            span = slice(self.n_entries, self.n_entries + n * e * int(e + b))
            rows = np.arange(span.start, span.stop, e + b).reshape(n, e)
            self._row_start[ranks[:, :e]], self.n_entries = rows + padding, span.stop
            yield FrontBatch(span, ranks[:, :e], ranks[:, e:], stage.dense)


def _positions(fronts: "csr_array[np.bool_]") -> Codes:
    """Each entry's place in its row."""
    starts = np.repeat(fronts.indptr[:-1], np.diff(fronts.indptr))
    return (np.arange(fronts.nnz) - starts).astype(np.int32)


def _batches(e: Codes, b: Codes, dense: bool) -> Iterator[Codes]:
    """Group fronts of like size, few enough at a time for their arrays to stay in the cache."""
    classes = (np.log(each.max() / each) // np.log(_MOST_PADDING) for each in (e, b))
    shape = combine((each.astype(int) for each in classes), len(e))
    numbers = e * (e + b.astype(float)) + (0 if dense else b.astype(float) ** 2)
    for members in (np.flatnonzero(shape == each) for each in range(int(shape.max()) + 1)):
        parts = min(int(numbers[members].sum() // _BATCH_NUMBERS) + 1, len(members))
        yield from np.array_split(members, parts)


def _rows(batches: Sequence[FrontBatch], width: int) -> Rows:
    fronts = [np.hstack([b.own, b.boundary]).repeat(b.own.shape[1], axis=0) for b in batches]
    lengths = np.concatenate([[0], *(np.full(*front.shape) for front in fronts)])
    indices = np.concatenate([front.ravel() for front in fronts], dtype=np.int32)
    parts = np.empty(len(indices)), indices, np.cumsum(lengths, dtype=np.int32)
    matrix = csr_array(parts, shape=(len(lengths) - 1, width))
    return Rows(
        span=slice(batches[0].span.start, batches[-1].span.stop),
        own=np.concatenate([batch.own.ravel() for batch in batches]),
        matrix=matrix,
        transposed=matrix.T,
    )
