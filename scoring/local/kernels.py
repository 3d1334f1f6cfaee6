"""The only module that touches torch's private CPU operators.

torch's default float32 product goes through MKL, which on AMD processors with AVX-512 runs at
under half the rate of oneDNN. With only AVX2, either may be the faster, by a tenth or a fifth.
Where `preferred` says no, callers use torch's public functions.
"""

import time
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor

_TYPICAL_ROWS = 512
_TRIALS = 7


@cache
def preferred(dtype: torch.dtype) -> bool:
    """Say whether the operators work here, and are faster than torch's default."""
    capability = torch.backends.cpu.get_cpu_capability()
    if not available(dtype):
        return False
    if dtype == torch.bfloat16:  # which oneDNN would emulate on the first processors with AVX-512
        return capability != "AVX512" or bool(torch.cpu._is_avx512_bf16_supported())
    if capability != "AVX2":
        return True
    x, weight = torch.ones(256, 768), torch.ones(1536, 768)
    default = partial(torch.nn.functional.linear, x, weight)
    return speedup(default, partial(product, x, pack(weight))) > 1


def speedup(old: Callable[[], object], new: Callable[[], object]) -> float:
    """Return how many times as fast ``new`` is, by the best of a few turns each."""

    def seconds(call: Callable[[], object]) -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    before, after = zip(*((seconds(old), seconds(new)) for _ in range(_TRIALS)), strict=True)
    return float(min(before) / min(after))


@cache
def available(dtype: torch.dtype) -> bool:
    """Say whether this build and processor have the operators, for weights of ``dtype``."""
    try:
        eye, one = torch.eye(16, dtype=dtype), torch.ones(1, 1, 1, 1)
        attention_with_weight(one, one, one, one[0, 0], None)
        return bool(product(eye, pack(eye)).equal(eye))
    except (AttributeError, RuntimeError, TypeError):
        return False


def pack(weight: Tensor) -> Tensor:
    """Lay out a weight of shape (out, in) once, so that `product` need not each time."""
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _TYPICAL_ROWS)
    return packed


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return ``x @ weight.T + bias``."""
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return result


def attention_with_weight(
    query: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float | None
) -> tuple[Tensor, Tensor]:
    """Return attention (1, H, T, D), and the log-sum-exp of its scores (1, H, T)."""
    output, weight = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(
        query, keys, values, attn_mask=mask, scale=scale
    )
    return output, weight
