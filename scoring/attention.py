"""Attention over packed tokens, plugged into transformers' own models.

A model is called on tokens from many sequences laid end to end. Its attention layers call
`_attend`, which hands their queries, keys and values to the calling thread's `Step`.
Shapes: H query heads, G key heads, T tokens, D features.
"""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from shotstats.scoring.tree import Indices, Tree

NAME = "shotstats_packed"

#: (layer, query (1, H, T, D), key (1, G, T, D), value, scale) to output (1, T, H, D)
Attend = Callable[[int, Tensor, Tensor, Tensor, float | None], Tensor]


@dataclass
class Step:
    """One call of a model. ``wanted`` are the tokens whose next token is asked for."""

    attend: Attend
    wanted: Tensor
    layers_left: int
    layer: int = 0


current_step: ContextVar[Step] = ContextVar("current_step")


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, *_: Any, **options: Any
) -> tuple[Tensor, None]:
    step = current_step.get()
    output = step.attend(step.layer, query, key, value, options.get("scaling"))
    step.layer += 1
    step.layers_left -= 1
    return output, None


def register() -> None:
    """Make `NAME` one of transformers' attention implementations."""
    AttentionInterface.register(NAME, _attend)


class Memory:
    """Each layer's keys and values, in ``size`` slots."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._layers: list[tuple[Tensor, Tensor]] = []

    def write(self, layer: int, start: int, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        """Put tokens in the slots from ``start``, and return all the slots up to their last."""
        if layer == len(self._layers):
            keys, values = (
                t.new_empty(1, t.shape[1], self._size, t.shape[3]) for t in (key, value)
            )
            self._layers.append((keys, values))
        stop = start + key.shape[2]
        keys, values = (slots[:, :, :stop] for slots in self._layers[layer])
        keys[:, :, start:], values[:, :, start:] = key, value
        return keys, values


def additive(visible: NDArray[np.bool_], device: torch.device) -> Tensor:
    """Turn a table of what is visible into a mask to add to attention scores."""
    return torch.from_numpy(np.where(visible, np.float32(0), np.float32("-inf"))).to(device)


def attend_masked(
    query: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float | None
) -> Tensor:
    """Return ordinary attention, of shape (1, T, H, D)."""
    grouped = query.shape[1] != keys.shape[1]
    output = scaled_dot_product_attention(
        query, keys, values, mask, scale=scale, enable_gqa=grouped
    )
    return output.transpose(1, 2)


@dataclass(frozen=True)
class _Block:
    """Neighbouring nodes. Afterwards the slots ``kept`` move down to start at ``settled``."""

    tokens: slice
    depth: int
    mask: Tensor
    settled: int
    kept: Tensor


class TreeWalk:
    """Attention for a tree's nodes, visited in order a block at a time.

    Outside its block, a node can see only the path from the root to the block's first node.
    So memory is a stack that holds that path, and a token is never compared with more than
    its own sequence and one block.
    """

    def __init__(self, tree: Tree, block_size: int, device: torch.device) -> None:
        self._tree, self._block_size, self._device = tree, block_size, device
        self._stack = Memory(int(tree.depths.max()) + block_size)
        self._path: Indices = np.arange(0)

    def advance(self, nodes: Indices) -> Attend:
        """Return the attention for the next run of nodes."""
        starts = range(0, len(nodes), self._block_size)
        blocks = [self._block(nodes, slice(at, at + self._block_size)) for at in starts]

        def attend(
            layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float | None
        ) -> Tensor:
            outputs = []
            for block in blocks:
                own = (slice(None), slice(None), block.tokens)
                keys, values = self._stack.write(layer, block.depth, key[own], value[own])
                outputs.append(attend_masked(query[own], keys, values, block.mask, scale))
                if len(block.kept):
                    kept = keys.index_select(2, block.kept), values.index_select(2, block.kept)
                    self._stack.write(layer, block.settled, *kept)
            return torch.cat(outputs, dim=1)

        return attend

    def _block(self, nodes: Indices, tokens: slice) -> _Block:
        nodes, depth = nodes[tokens], len(self._path)
        slots = np.concatenate([self._path, nodes])
        kept = np.flatnonzero(self._tree.ends[slots] > nodes[-1] + 1)
        settled = int((kept == np.arange(len(kept))).sum())
        self._path = slots[kept]
        mask = additive(self._tree.visible(nodes, slots), self._device)
        return _Block(
            tokens, depth, mask, settled, torch.from_numpy(kept[settled:]).to(self._device)
        )
