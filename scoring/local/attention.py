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
from transformers import AttentionInterface, AttentionMaskInterface

NAME = "shotstats_packed"

# Any other tensor that a layer gives its attention, such as gpt-oss's sinks, changes the result.
_HARMLESS = {"position_ids", "cache_position", "logits_to_keep"}


@dataclass(frozen=True)
class Layer:
    """A layer's attention: its scores' scale and soft cap, and how many tokens a token sees."""

    index: int
    scale: float
    cap: float | None
    window: int | None


#: (layer, query (1, H, T, D), key (1, G, T, D), value) to output (1, T, H, D)
Attend = Callable[[Layer, Tensor, Tensor, Tensor], Tensor]


@dataclass
class Step:
    """One call of a model. ``wanted`` are the tokens whose next token is asked for."""

    attend: Attend
    wanted: Tensor
    layers_left: int
    layer: int = 0


current_step: ContextVar[Step] = ContextVar("current_step")


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Any,
    *_: Any,
    **options: Any,
) -> tuple[Tensor, None]:
    for name, option in (options | {"a mask of its own": attention_mask}).items():
        if isinstance(option, Tensor) and name not in _HARMLESS:
            raise NotImplementedError(f"its attention takes {name}")
    step, scale = current_step.get(), options.get("scaling") or query.shape[-1] ** -0.5
    layer = Layer(step.layer, scale, options.get("softcap"), window=attention_mask)
    step.layer += 1
    step.layers_left -= 1
    return step.attend(layer, query, key, value), None


def _window(*, local_size: int | None = None, **_: Any) -> int | None:
    """Stand in for a mask, so that each layer is handed the window that its mask would have."""
    return local_size


def register() -> None:
    """Make `NAME` one of transformers' attention implementations."""
    AttentionInterface.register(NAME, _attend)
    AttentionMaskInterface.register(NAME, _window)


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


class Mask:
    """Which keys each query sees, (queries, keys), and the positions of both in their sequences."""

    def __init__(
        self,
        visible: NDArray[np.bool_],
        queries: NDArray[np.int64],
        keys: NDArray[np.int64],
        device: torch.device,
    ) -> None:
        self._visible, self._queries, self._keys, self._device = visible, queries, keys, device
        self.longest = int(queries.max()) + 1
        self._made: dict[int, Tensor] = {}

    def within(self, window: int | None) -> Tensor:
        """Return what to add to the scores of a layer that sees the last ``window`` tokens."""
        window = min(window or self.longest, self.longest)
        if window not in self._made:
            visible = self._visible
            if window < self.longest:
                visible = visible & (self._keys > self._queries[:, None] - window)
            added = np.where(visible, np.float32(0), np.float32("-inf"))
            self._made[window] = torch.from_numpy(added).to(self._device)
        return self._made[window]


def attend_masked(layer: Layer, query: Tensor, keys: Tensor, values: Tensor, mask: Mask) -> Tensor:
    """Return attention, of shape (1, T, H, D)."""
    added, groups = mask.within(layer.window), keys.shape[1]
    if layer.cap is None:
        grouped = query.shape[1] != groups
        output = scaled_dot_product_attention(
            query, keys, values, added, scale=layer.scale, enable_gqa=grouped
        )
        return output.transpose(1, 2)
    rows = query.reshape(groups, -1, query.shape[-1]) * (layer.scale / layer.cap)  # (G, H/G T, D)
    scores = (rows @ keys[0].mT).tanh_().mul_(layer.cap)
    scores.view(-1, *added.shape).add_(added)
    return (scores.softmax(dim=-1) @ values[0]).view(*query.shape[:-1], -1).transpose(1, 2)
