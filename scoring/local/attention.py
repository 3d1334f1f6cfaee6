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
