"""Attention for a tree of tokens. Shapes are named as in `attention`; P is the trunk's length."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from shotstats.scoring.local import kernels
from shotstats.scoring.local.attention import Attend, Layer, Mask, Memory, attend_masked
from shotstats.scoring.local.tree import Indices, Tree

#: Tokens in one call of the model, and in one call of attention. A processor wants them to
#: stay in its cache; a GPU wants few calls.
_SIZES = {"cpu": (1024, 64), "cuda": (8192, 1024), "mps": (4096, 512)}

#: From this length it pays to attend to the trunk apart, with oneDNN's products.
_LONG_TRUNK = 224


@dataclass(frozen=True)
class _Block:
    """Neighbouring nodes. Afterwards the slots ``kept`` move down to start at ``settled``."""

    tokens: slice
    depth: int
    mask: Mask
    settled: int
    kept: Tensor


def new_stack(longest: int, device: torch.device) -> Memory:
    """Return memory enough to walk sequences of up to ``longest`` tokens."""
    return Memory(longest + _SIZES[device.type][1])


def walk(
    tree: Tree, stack: Memory, known: int, device: torch.device
) -> Iterator[tuple[Indices, Attend]]:
    """Yield runs of nodes, each with the attention for one call of the model.

    Outside its block, a node can see only the path from the root to the block's first node.
    So memory is a stack that holds that path, and a token is never compared with more than
    its own sequence and one block. The first ``known`` nodes, which all sequences must share,
    are on the stack already.
    """
    chunk, size = _SIZES[device.type]
    n_nodes = len(tree.tokens)
    trunk = int((tree.ends == n_nodes).cumprod().sum())  # the nodes that all sequences share
    if trunk < _LONG_TRUNK or device.type != "cpu" or not kernels.preferred(torch.float32):
        trunk = 0
    path: Indices = np.arange(known)
    for nodes in np.array_split(np.arange(known, n_nodes), math.ceil((n_nodes - known) / chunk)):
        # No block holds both the trunk's last node and the next.
        cuts = {*range(0, len(nodes), size), len(nodes), min(max(trunk - nodes[0], 0), len(nodes))}
        blocks = []
        for start, stop in pairwise(sorted(cuts)):
            block, path = _block(tree, path, nodes, slice(start, stop), device)
            blocks.append(block)
        yield nodes, partial(_attend, stack, blocks, trunk)


def _block(
    tree: Tree, path: Indices, nodes: Indices, tokens: slice, device: torch.device
) -> tuple[_Block, Indices]:
    """Return the block of ``nodes[tokens]``, and the path that the stack holds after it."""
    slots = np.concatenate([path, nodes[tokens]])
    kept = np.flatnonzero(tree.ends[slots] > slots[-1] + 1)
    settled = int((kept == np.arange(len(kept))).sum())
    visible = tree.visible(nodes[tokens], slots)
    mask = Mask(visible, tree.depths[nodes[tokens]], tree.depths[slots], device)
    moved = torch.from_numpy(kept[settled:]).to(device)
    return _Block(tokens, len(path), mask, settled, moved), slots[kept]


def _attend(
    stack: Memory,
    blocks: list[_Block],
    trunk: int,
    layer: Layer,
    query: Tensor,
    key: Tensor,
    value: Tensor,
) -> Tensor:
    outputs, weights = [], []
    if layer.cap or (layer.window and layer.window < max(each.mask.longest for each in blocks)):
        trunk = 0
    for block in blocks:
        own = (slice(None), slice(None), block.tokens)
        keys, values = stack.write(layer.index, block.depth, key[own], value[own])
        if 0 < trunk <= block.depth:
            past = keys[:, :, trunk:], values[:, :, trunk:], block.mask.within(None)[:, trunk:]
            output, weight = kernels.attention_with_weight(query[own], *past, layer.scale)
            outputs.append(output.transpose(1, 2))
            weights.append(weight)
        else:
            outputs.append(attend_masked(layer, query[own], keys, values, block.mask))
        if len(block.kept):
            kept = keys.index_select(2, block.kept), values.index_select(2, block.kept)
            stack.write(layer.index, block.settled, *kept)
    output = torch.cat(outputs, dim=1)
    if weights:
        weight = torch.cat(weights, dim=2)[0]
        after = slice(-weight.shape[1], None)  # the tokens that follow the trunk
        shared = keys[0, :, : trunk + 1], values[0, :, : trunk + 1]
        _add_trunk(output[0, after], weight, query[0, :, after], *shared, layer.scale)
    return output


def _add_trunk(
    output: Tensor, weight: Tensor, query: Tensor, keys: Tensor, values: Tensor, scale: float
) -> None:
    """Turn attention to what follows the trunk, (T, H, D), into attention to everything.

    ``keys`` and ``values`` are (G, P + 1, D). The spare slot stands for all that follows the
    trunk, with its log-sum-exp ``weight`` as its score, so one softmax weighs both parts.
    """
    keys = keys * scale
    values = values.transpose(1, 2).contiguous()
    values[:, :, -1] = 0
    heads_per_key = len(query) // len(keys)
    for head, rows in enumerate(query):
        scores = kernels.product(rows, keys[head // heads_per_key])  # (T, P + 1)
        scores[:, -1] = weight[head]
        shares = scores.softmax(dim=-1)
        from_trunk = kernels.product(shares, values[head // heads_per_key])
        torch.addcmul(from_trunk, output[:, head], shares[:, -1:], out=output[:, head])
