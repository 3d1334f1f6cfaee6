"""Faster linear layers and activations, swapped into a loaded model."""

import math
from collections import Counter
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from shotstats.scoring.local import kernels, memory
from shotstats.scoring.local.attention import current_step

_C = 2 * math.sqrt(2 / math.pi)
_CACHED_ROWS = 128  # few enough that each pass finds them in the processor's cache


class FastGelu(nn.Module):
    """GPT-2's GELU, x (1 + tanh u) / 2, as x sigmoid(2u), in place: a third of the time."""

    def forward(self, x: Tensor) -> Tensor:
        if x.device.type != "cpu":
            return nn.functional.gelu(x, approximate="tanh")
        c = x.new_tensor(_C)
        for rows in x.split(_CACHED_ROWS, dim=-2):
            rows.mul_(torch.addcmul(c, rows, rows, value=0.044715 * _C).mul_(rows).sigmoid_())
        return x


class FastLinear(nn.Module):
    """A linear layer that answers in float32. A ``shared`` weight is another layer's too."""

    def __init__(self, layer: nn.Linear | Conv1D, *, shared: bool) -> None:
        super().__init__()
        self.weight = (layer.weight.T if isinstance(layer, Conv1D) else layer.weight).detach()
        self.bias = None if layer.bias is None else layer.bias.detach()
        self._loaded = None if shared else layer.weight.detach()
        self.packed = False

    def convert(self, dtype: torch.dtype) -> None:
        """Multiply in ``dtype`` from now on, and give up the weight as it was loaded."""
        self.weight = self.weight.to(dtype)
        self.bias = None if self.bias is None else self.bias.to(dtype)
        if self.weight.device.type == "cpu" and kernels.preferred(dtype):
            self.weight, self.packed = kernels.pack(self.weight), True
            if self._loaded is not None:
                memory.release(self._loaded)
        self._loaded = None

    def forward(self, x: Tensor) -> Tensor:
        step = current_step.get()
        if step.layers_left or x.shape[-2] == len(step.wanted):
            return self._apply_to(x)
        # After the last attention no token affects another, so only the wanted ones matter.
        few = self._apply_to(x[..., step.wanted, :])
        return few.new_zeros(*x.shape[:-1], few.shape[-1]).index_copy_(-2, step.wanted, few)

    def _apply_to(self, x: Tensor) -> Tensor:
        if not x.numel():
            return x.new_empty(*x.shape[:-1], self.weight.shape[0])
        product = kernels.product if self.packed else nn.functional.linear
        return product(x.to(self.weight.dtype), self.weight, self.bias).float()


class FastHead(nn.Module):
    """The output layer, always in float32: bfloat16 would round GPT-2's logits to halves.

    Its weight is often the embedding's, and a packed copy would hold that twice. So the few
    tokens take the weight's place in the product.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias

    def forward(self, x: Tensor) -> Tensor:
        if not x.numel() or x.device.type != "cpu" or not kernels.preferred(x.dtype):
            return nn.functional.linear(x, self.weight, self.bias)
        logits = kernels.product(self.weight, kernels.pack(x[0])).T[None]
        return logits if self.bias is None else logits + self.bias


def swap_layers(model: Any) -> None:
    """Replace a model's layers with ones that hold the same weights."""
    head = model.get_output_embeddings()
    uses = Counter(each.data_ptr() for _, each in model.named_parameters(remove_duplicate=False))
    for parent in [module for module in model.modules() if type(module) not in (nn.Linear, Conv1D)]:
        for name in list(parent._modules):
            layer = getattr(parent, name)
            if isinstance(layer, NewGELUActivation):
                setattr(parent, name, FastGelu())
            elif layer is head:
                setattr(parent, name, FastHead(layer))
            elif type(layer) in (nn.Linear, Conv1D):
                setattr(parent, name, FastLinear(layer, shared=uses[layer.weight.data_ptr()] > 1))
