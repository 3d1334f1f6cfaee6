"""Keys and values in pages, and the attention of rows that each add one token to their own.

A row sees a few segments: its prefix, perhaps a prompt that its repeats share, and its own tokens.
Each page is attended to once, by all of its readers together, and a row's pages are then weighed
by the log-sum-exp of their scores. So nothing is read twice, and only last pages hold padding.
Shapes are named as in `attention`; a pool has N pages of S slots, each with up to R readers.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from shotstats.scoring.local import kernels
from shotstats.scoring.local.attention import Layer
from shotstats.scoring.local.tree import Indices

# Up to this many queries a page, a processor sums weighted rows faster than it multiplies.
_FEW_QUERIES = 4

# From this many, it pays to call oneDNN for each head.
_MANY_QUERIES = 40

_HIDDEN = -1e30  # finite, so that a page with nothing to see has no weight rather than NaN


@dataclass(eq=False)
class Segment:
    """Consecutive tokens, from position ``start`` up to ``stop``, which may grow to ``limit``."""

    start: int
    stop: int
    limit: int
    pages: list[int] = field(default_factory=list)


class Pool:
    """Segments that have about as many readers as one another. Its pages in use have no gaps.

    A page has ``size`` slots. Set ``expected`` to the slots that will be needed, if that is known,
    so that the pool need not be copied as it grows.
    """

    def __init__(self, device: torch.device, size: int) -> None:
        self.device, self.size, self.expected = device, size, 0
        self.pages: list[tuple[Segment, int]] = []  # each one's segment, and its number in that
        self._layers: dict[int, list[Tensor]] = {}  # as `read` gives them, with spare pages
        self._cleared: dict[int, int] = {}

    def reserved(self, segment: Segment) -> int:
        """Return the most slots that a segment's pages can come to."""
        return -((segment.start - segment.limit) // self.size) * self.size

    def grow(self, segment: Segment, count: int) -> list[int]:
        """Make room for ``count`` more tokens, and return their slots."""
        places = range(segment.stop - segment.start, segment.stop - segment.start + count)
        segment.stop += count
        while len(segment.pages) * self.size < places.stop:
            self.pages.append((segment, len(segment.pages)))
            segment.pages.append(len(self.pages) - 1)
        return [segment.pages[each // self.size] * self.size + each % self.size for each in places]

    def keep(self, segments: Collection[Segment]) -> None:
        """Drop all other segments, and move the last pages into the gaps."""
        kept = np.array([segment in segments for segment, _ in self.pages], dtype=bool)
        count = int(kept.sum())
        gaps, last = np.flatnonzero(~kept[:count]), np.flatnonzero(kept[count:]) + count
        for gap, page in zip(gaps.tolist(), last.tolist(), strict=True):
            segment, number = self.pages[gap] = self.pages[page]
            segment.pages[number] = gap
        del self.pages[count:]
        if len(gaps):
            to, source = (torch.from_numpy(each).to(self.device) for each in (gaps, last))
            for held in (each for pair in self._layers.values() for each in pair):
                held.index_copy_(0, to, held.index_select(0, source))

    def write(self, layer: int, slots: Tensor, key: Tensor, value: Tensor) -> None:
        """Put tokens' keys and values, (1, G, T, D), in ``slots``."""
        if layer not in self._layers:
            self._layers[layer] = [
                key.new_empty(0, key.shape[1], key.shape[3], self.size),
                value.new_empty(0, value.shape[1], self.size, value.shape[3]),
            ]
        pair, count, cleared = self._layers[layer], len(self.pages), self._cleared.get(layer, 0)
        for which, old in enumerate(pair):
            if count > len(old):
                expected = self.expected // self.size
                room = expected if count <= expected else 2 * count
                pair[which] = old.new_empty(room, *old.shape[1:])
                pair[which][:cleared] = old[:cleared]
            if count > cleared:
                pair[which][cleared:count] = 0  # an empty slot has no weight, but must be finite
        for held, new in (pair[0].mT, key), (pair[1], value):
            held[slots // self.size, :, slots % self.size] = new[0].transpose(0, 1)
        self._cleared[layer] = max(count, cleared)

    def read(self, layer: int) -> list[Tensor]:
        """Return the keys, (N, G, D, S), and the values, (N, G, S, D)."""
        return [each[: len(self.pages)] for each in self._layers[layer]]


class Reading:
    """Which rows read each page of a pool in one step. ``depths`` are the rows' positions."""

    def __init__(self, pool: Pool, readers: Mapping[Segment, list[int]], depths: Indices) -> None:
        self.rows = np.full((len(pool.pages), max(map(len, readers.values()))), -1)  # (N, R)
        for segment, rows in readers.items():
            self.rows[segment.pages, : len(rows)] = rows
        bounds = np.array([(each.start + pool.size * n, each.stop) for each, n in pool.pages])
        positions = bounds[:, :1] + np.arange(pool.size)
        self._filled = (positions < bounds[:, 1:])[:, None]  # (N, 1, S)
        self._full = self._filled.all()
        self._distances = depths[self.rows][:, :, None] - positions[:, None]  # (N, R, S)
        self._pool, self._rows = pool, torch.from_numpy(self.rows.clip(0)).to(pool.device)
        self._masks: dict[int | None, Tensor] = {}
        self._bags: dict[torch.Size, Tensor] = {}

    def attend(self, layer: Layer, query: Tensor) -> tuple[Tensor, Tensor]:
        """Return attention within each page, (N R, H, D), and the log of its weight, (N R, H)."""
        keys, values = self._pool.read(layer.index)
        (n, r), groups, heads = self.rows.shape, keys.shape[1], query.shape[1]
        asked = query.index_select(0, self._rows.view(-1)).view(n, r, groups, -1, query.shape[-1])
        scores = self._product(asked.transpose(1, 2).flatten(2, 3), keys)  # (N, G, R H/G, S)
        if layer.cap:
            scores.div_(layer.cap).tanh_().mul_(layer.cap)
        if layer.window or not self._full:
            scores.view(n, groups, r, -1, self._pool.size).add_(self._mask(layer.window))
        shares = scores.softmax(dim=-1)
        weight = scores.amax(dim=-1) - shares.amax(dim=-1).log_()
        output, weight = (
            each.unflatten(2, (r, -1)).transpose(1, 2)
            for each in (self._product(shares, values), weight)
        )
        return output.reshape(n * r, heads, -1), weight.reshape(n * r, heads)

    def _product(self, left: Tensor, right: Tensor) -> Tensor:
        """Return ``left @ right``. A bag of embeddings does it near the speed of memory."""
        shape = n, groups, queries, inner = left.shape
        if n == 1 and queries >= _MANY_QUERIES and left.is_cpu and kernels.preferred(left.dtype):
            return torch.stack(list(map(kernels.product, left[0], right[0].mT)))[None]
        if queries > _FEW_QUERIES or not left.is_cpu:
            return left @ right
        if shape not in self._bags:
            rows = torch.arange(n * groups * inner).view(n, groups, 1, inner)
            self._bags[shape] = rows.expand(shape).reshape(-1, inner)
        weights, table = left.reshape(-1, inner), right.flatten(0, 2)
        sums = embedding_bag(self._bags[shape], table, mode="sum", per_sample_weights=weights)
        return sums.view(n, groups, queries, -1)

    def _mask(self, window: int | None) -> Tensor:
        if window not in self._masks:
            visible = self._filled & (self._distances < window) if window else self._filled
            added = np.where(visible, np.float32(0), np.float32(_HIDDEN))[:, None, :, None]
            self._masks[window] = torch.from_numpy(added).to(self._pool.device)
        return self._masks[window]


class PagedAttention:
    """One step's `Attend`. The rows' new tokens go in ``slots`` of the pool ``own``."""

    def __init__(self, readings: Sequence[Reading], own: Pool, slots: list[int]) -> None:
        rows = np.concatenate([each.rows.ravel() for each in readings])
        counts = np.bincount(rows[rows >= 0])
        used = np.arange(counts.max()) < counts[:, None]  # (T, the most pages of a row)
        table = np.zeros(used.shape, dtype=np.int64)
        table[used] = np.argsort(rows, kind="stable")[-counts.sum() :]
        self._readings, self._own = readings, own
        self._table, self._unused, self._slots = (
            torch.as_tensor(each, device=own.device) for each in (table, ~used[..., None], slots)
        )

    def __call__(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        self._own.write(layer.index, self._slots, key, value)
        query = query[0].transpose(0, 1) * layer.scale  # (T, H, D)
        parts = zip(*(each.attend(layer, query) for each in self._readings), strict=True)
        output, weight = (
            torch.cat(each).index_select(0, self._table.view(-1)).unflatten(0, self._table.shape)
            for each in parts
        )
        shares = weight.masked_fill_(self._unused, -torch.inf).softmax(dim=1)
        return torch.sum(output.mul_(shares[..., None]), dim=1)[None]
