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
_WIDENED = 2**20  # weights at a time, for the same reason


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
    """A linear layer that answers in float32. A ``shared`` weight is another layer's too.

    Until it is packed, it multiplies in float32 however its weight is held.
    """

    def __init__(self, layer: nn.Linear | Conv1D, *, shared: bool) -> None:
        super().__init__()
        self.weight = (layer.weight.T if isinstance(layer, Conv1D) else layer.weight).detach()
        self.bias = None if layer.bias is None else layer.bias.detach()
        self._shared, self._multiply = shared, _in_float32

    def narrow(self) -> None:
        """Hold the weight in bfloat16 from now on."""
        self._replace(self.weight.bfloat16())

    def pack(self) -> None:
        """Multiply in the weight's own precision where the device can, and lay it out for that."""
        if on_cpu := self.weight.is_cpu:
            if not kernels.preferred(self.weight.dtype):
                return
            self._replace(kernels.pack(self.weight))
        product = kernels.product if on_cpu else nn.functional.linear
        self.bias = None if self.bias is None else self.bias.to(self.weight.dtype)
        self._multiply = lambda x, weight, bias: product(x.to(weight.dtype), weight, bias).float()

    def forward(self, x: Tensor) -> Tensor:
        step = current_step.get(None)
        if not step or step.layers_left or x.shape[-2] == len(step.wanted):
            return self._apply_to(x)
        # After the last attention no token affects another, so only the wanted ones matter.
        few = self._apply_to(x[..., step.wanted, :])
        return few.new_zeros(*x.shape[:-1], few.shape[-1]).index_copy_(-2, step.wanted, few)

    def _apply_to(self, x: Tensor) -> Tensor:
        if not x.numel():
            return x.new_empty(*x.shape[:-1], self.weight.shape[0])
        return self._multiply(x, self.weight, self.bias)

    def _replace(self, weight: Tensor) -> None:
        if weight is not self.weight and not self._shared:
            memory.release(self.weight)
        self.weight = weight


class FastHead(nn.Module):
    """The output layer, always in float32: bfloat16 would round GPT-2's logits to halves.

    Its weight is often the embedding's, and a packed copy would hold that twice. So the few
    tokens take the weight's place in the product.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias

    def forward(self, x: Tensor) -> Tensor:
        usual = x.numel() and x.is_cpu and x.dtype == self.weight.dtype == torch.float32
        if not usual or not kernels.preferred(torch.float32):
            return _in_float32(x, self.weight, self.bias)
        logits = kernels.product(self.weight, kernels.pack(x[0])).T.contiguous()[None]
        return logits if self.bias is None else logits + self.bias


def _in_float32(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Return ``x @ weight.T + bias``, widening a narrower weight a block at a time."""
    x, bias = x.float(), None if bias is None else bias.float()
    if weight.dtype == torch.float32:
        return nn.functional.linear(x, weight, bias)
    blocks = weight.split(max(_WIDENED // weight.shape[1], 256))
    output = torch.cat([nn.functional.linear(x, each.float()) for each in blocks], dim=-1)
    return output if bias is None else output.add_(bias)


def swap_linear_layers(model: Any) -> list[FastLinear]:
    """Replace a model's linear layers with ones that hold the same weights, and return those."""
    head = model.get_output_embeddings()
    uses = Counter(each.data_ptr() for _, each in model.named_parameters(remove_duplicate=False))
    for parent, name in _places(model, nn.Linear, Conv1D):
        if (layer := getattr(parent, name)) is head:
            setattr(parent, name, FastHead(layer))
        else:
            setattr(parent, name, FastLinear(layer, shared=uses[layer.weight.data_ptr()] > 1))
    return [each for each in model.modules() if isinstance(each, FastLinear)]


def swap_activations(model: Any) -> None:
    """Replace a model's activations with faster ones."""
    for parent, name in _places(model, NewGELUActivation):
        setattr(parent, name, FastGelu())


def _places(model: Any, *kinds: type) -> list[tuple[nn.Module, str]]:
    """Find layers by their exact type, since a subclass may do something else."""
    children = ((each, *child) for each in model.modules() for child in each._modules.items())
    return [(parent, name) for parent, name, layer in children if type(layer) in kinds]
