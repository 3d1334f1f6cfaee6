"""Continuous batching: replies of any batch gain a token together, and others take their place."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from shotstats.scoring.local.attention import Attend, Layer, Memory
from shotstats.scoring.local.decoding import Decoder
from shotstats.scoring.local.fast import FastPath
from shotstats.scoring.local.pages import PagedAttention, Pool, Reading, Segment
from shotstats.scoring.local.tokens import shared_length
from shotstats.scoring.local.tree import Indices, Tree, grow_tree
from shotstats.scoring.local.walk import new_stack, walk

#: More rows than this make products no faster, on a processor and on a GPU.
_MOST_ROWS = {True: 128, False: 1024}

#: Prompts join in waves of this share of the rows, so that reading them is a large product too.
_WAVE = 1 / 4

#: The slots of a page, for each of a row's segments. Its own is read by it alone, padding and all.
_PAGES = 64, 64, 32

#: On a processor, a long prefix with this many replies is one page, in a pool of its own.
_CROWD = 16

#: For each pool, nodes and their slots, (2, T).
_Places = dict[Pool, Indices]


@dataclass
class _Row:
    """A reply. Its segments are its prefix, what its repeats share of its prompt, and its own."""

    decoder: Decoder
    index: int
    segments: dict[Pool, Segment]
    token: int = 0


class Rows:
    """One thread's unfinished replies, whose keys and values may take ``room`` bytes."""

    def __init__(self, path: FastPath, room: float) -> None:
        self._path, self._slots = path, room / path.token_bytes
        self._most = _MOST_ROWS[path.device.type == "cpu"]
        self._prefixes, self._common, self._own = (Pool(path.device, size) for size in _PAGES)
        self._rows: list[_Row] = []
        self._prefix = Segment(0, 0, 0)  # the latest batch's, which later waves may need

    def add(self, decoder: Decoder) -> Iterator[Decoder]:
        """Start each reply of a batch as there is room. Yield the batches that end meanwhile."""
        prompts = decoder.prompts
        longest = max(map(len, prompts))
        shared = min(shared_length(prompts), min(map(len, prompts)) - 1)
        device, pool = self._path.device, self._prefixes
        if device.type == "cpu" and len(prompts) >= _CROWD and shared > pool.size:
            pool = Pool(device, shared)
        self._prefix, stack = Segment(0, 0, shared), new_stack(longest, device)
        own = longest - shared + decoder.most + self._own.size
        fitting = min(self._slots / own, self._most)
        self._own.expected = int(fitting * own)
        size = max(int(_WAVE * fitting), 1)
        order = sorted(range(len(prompts)), key=prompts.__getitem__)  # so repeats come together
        for start in range(0, len(order), size):
            wave = self._wave(decoder, order[start : start + size], pool)
            while self._rows and not self._fit(self._rows + wave):
                yield from self._step()
            yield from self._start(wave, stack)

    def finish(self, before_step: Callable[[], None]) -> Iterator[Decoder]:
        """Yield the other batches as they end."""
        while self._rows:
            before_step()
            yield from self._step()

    def _wave(self, decoder: Decoder, indices: list[int], pool: Pool) -> list[_Row]:
        wave, shared = [], self._prefix.limit
        for prompt, same in groupby(indices, key=decoder.prompts.__getitem__):
            repeats = list(same)
            fork = len(prompt) if len(repeats) > 1 else shared
            common = Segment(shared, shared, fork)
            for index in repeats:
                own = Segment(fork, fork, len(prompt) + decoder.most - 1)
                segments = {pool: self._prefix, self._common: common, self._own: own}
                wave.append(_Row(decoder, index, segments))
        return wave

    def _fit(self, rows: list[_Row]) -> bool:
        """Say whether all of ``rows`` could reach their limits."""
        segments = {each for row in rows for each in row.segments.items()}
        slots = sum(pool.reserved(segment) for pool, segment in segments)
        return len(rows) <= self._most and slots <= self._slots

    def _start(self, wave: list[_Row], stack: Memory) -> list[Decoder]:
        """Read a wave's prompts. The prefix stays on ``stack`` from a batch's first wave on."""
        prompts = [tuple(row.decoder.prompts[row.index]) for row in wave]
        tree = grow_tree(prompts)
        steps = walk(tree, stack, self._prefix.stop, self._path.device)
        places = self._place(wave, prompts, tree)
        recorded = ((nodes, self._recording(attend, nodes, places)) for nodes, attend in steps)
        last, inverse = np.unique([tree.paths[each][-1] for each in prompts], return_inverse=True)
        logits = torch.cat([each for _, each in self._path.read(tree, recorded, last)])
        return self._extend(wave, logits[inverse])

    def _place(self, wave: list[_Row], prompts: list[tuple[int, ...]], tree: Tree) -> _Places:
        """Give slots to the tokens that have none."""
        self._readers()
        places = {}
        for pool in wave[0].segments:
            nodes, slots = [], []
            for row, prompt in zip(wave, prompts, strict=True):
                segment = row.segments[pool]
                new = tree.paths[prompt][segment.stop : segment.limit]
                nodes += new
                slots += pool.grow(segment, len(new))
            places[pool] = np.array([nodes, slots], dtype=np.int64)
        return places

    def _recording(self, attend: Attend, nodes: Indices, places: _Places) -> Attend:
        """Attend as ``attend`` does, and keep the keys and values of ``nodes`` in their places."""
        kept = []
        for pool, place in places.items():
            here = place[:, (nodes[0] <= place[0]) & (place[0] <= nodes[-1])] - [[nodes[0]], [0]]
            if here.size:
                kept.append((pool, torch.as_tensor(here, device=pool.device)))

        def recording(layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            for pool, (tokens, slots) in kept:
                pool.write(layer.index, slots, key[:, :, tokens], value[:, :, tokens])
            return attend(layer, query, key, value)

        return recording

    def _readers(self) -> dict[Pool, dict[Segment, list[int]]]:
        """Return the rows that read each segment of each pool, and drop those that none will."""
        readers: dict[Pool, dict[Segment, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, row in enumerate(self._rows):
            for pool, segment in row.segments.items():
                readers[pool][segment].append(index)
        for pool in self._prefixes, self._common, self._own:
            pool.keep({*readers.get(pool, ()), self._prefix})
        return readers

    def _step(self) -> list[Decoder]:
        """Add a token to every reply."""
        readers, rows, self._rows = self._readers(), self._rows, []
        depths = np.array([row.segments[self._own].stop for row in rows])
        slots = [self._own.grow(row.segments[self._own], 1)[0] for row in rows]
        readings = [Reading(pool, each, depths) for pool, each in readers.items() if pool.pages]
        tokens = np.array([row.token for row in rows])
        attend = PagedAttention(readings, self._own, slots)
        return self._extend(rows, self._path.step(tokens, depths, attend, np.arange(len(rows))))

    def _extend(self, rows: list[_Row], logits: Tensor) -> list[Decoder]:
        """Choose each row's token, and keep those that go on. Return the batches that ended."""
        counts, start = Counter(row.decoder for row in rows), 0
        for decoder, count in counts.items():  # a batch's rows are neighbours
            same = rows[start : start + count]
            new = decoder.extend([row.index for row in same], logits[start : start + count])
            for row in same:
                if row.index in new:
                    row.token = new[row.index]
                    self._rows.append(row)
            start += count
        return [decoder for decoder in counts if not decoder.unfinished]
