"""Faster linear layers: the only module that touches torch's private oneDNN operators.

torch's default float32 product goes through MKL, which on AMD processors runs at under half
the rate of oneDNN with weights packed once. Without those operators, plain products are used.
"""

import ctypes
import mmap
import sys
from collections import Counter
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from shotstats.scoring.attention import current_step

_TYPICAL_ROWS = 512


@cache
def can_pack(dtype: torch.dtype) -> bool:
    """Say whether this build and processor multiply by packed weights of ``dtype``."""
    try:
        eye = torch.eye(16, dtype=dtype)
        return bool(packed_product(eye, pack(eye), None).equal(eye))
    except (AttributeError, RuntimeError):
        return False


def pack(weight: Tensor) -> Tensor:
    """Lay out a weight of shape (out, in) for `packed_product`."""
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _TYPICAL_ROWS)
    return packed


def packed_product(x: Tensor, weight: Tensor, bias: Tensor | None, *, gelu: bool = False) -> Tensor:
    """Apply a linear layer, and GELU's tanh form in the same pass if asked."""
    after = ("gelu", [], "tanh") if gelu else ("none", [], "")
    product: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, *after)
    return product


class FastLinear(nn.Module):
    """A linear layer that multiplies in ``dtype`` and answers in float32."""

    def __init__(self, layer: nn.Linear | Conv1D, dtype: torch.dtype, *, head: bool) -> None:
        super().__init__()
        weight = (layer.weight.T if isinstance(layer, Conv1D) else layer.weight).detach().to(dtype)
        self.packed = weight.device.type == "cpu" and can_pack(dtype)
        self.weight = pack(weight) if self.packed else weight
        self.bias = None if layer.bias is None else layer.bias.detach().to(dtype)
        self.head = head
        self.gelu = False

    def forward(self, x: Tensor) -> Tensor:
        step = current_step.get()
        if step.layers_left or self.head or x.shape[-2] == len(step.wanted):
            return self._apply_to(x)
        # After the last attention no token affects another, so only the wanted ones matter.
        few = self._apply_to(x[..., step.wanted, :])
        return few.new_zeros(*x.shape[:-1], few.shape[-1]).index_copy_(-2, step.wanted, few)

    def _apply_to(self, x: Tensor) -> Tensor:
        x = x.to(self.weight.dtype)
        if self.packed and x.numel():
            return packed_product(x, self.weight, self.bias, gelu=self.gelu).float()
        if self.packed:
            return x.new_empty(*x.shape[:-1], self.weight.shape[0], dtype=torch.float32)
        y = nn.functional.linear(x, self.weight, self.bias)
        return (nn.functional.gelu(y, approximate="tanh") if self.gelu else y).float()


def swap_linear_layers(model: Any, dtype: torch.dtype) -> None:
    """Replace a model's linear layers one by one, so that its weights are held only once.

    The output layer stays in float32: bfloat16 would round GPT-2's logits to halves.
    """
    head = model.get_output_embeddings()
    uses = Counter(each.data_ptr() for _, each in model.named_parameters(remove_duplicate=False))
    for parent in [module for module in model.modules() if type(module) not in (nn.Linear, Conv1D)]:
        for name in list(parent._modules):
            layer = getattr(parent, name)
            if type(layer) not in (nn.Linear, Conv1D):
                continue
            fast = FastLinear(layer, torch.float32 if layer is head else dtype, head=layer is head)
            setattr(parent, name, fast)
            if fast.packed and uses[layer.weight.data_ptr()] == 1:
                _release(layer.weight)
        if isinstance(getattr(parent, "act", None), NewGELUActivation) and hasattr(parent, "c_fc"):
            parent.c_fc.gelu, parent.act = True, nn.Identity()


def _release(weight: Tensor) -> None:
    """Hand back the pages of a weight that is finished with.

    Weights are mapped from their file, and stay resident while any other is in use.
    """
    if sys.platform == "linux" and weight.is_contiguous():
        start = -(-weight.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
        stop = (weight.data_ptr() + weight.nbytes) // mmap.PAGESIZE * mmap.PAGESIZE
        size = ctypes.c_size_t(max(stop - start, 0))
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), size, mmap.MADV_DONTNEED)
