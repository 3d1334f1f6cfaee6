"""Holding a model's weights once, in two bytes, while it computes in float32 between products."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, AutoModelForCausalLM

from shotstats.scoring.backend import Saving
from shotstats.scoring.local import kernels
from shotstats.scoring.local.linear import FastHead, FastLinear, swap_linear_layers


@contextmanager
def narrowing(model: Any) -> Iterator[bool]:
    """Take over a model that was loaded in its files' precision. Yield whether it will be rounded.

    One pass within the block sees the weights as they are stored. Each linear layer is rounded to
    bfloat16 once it has been used, so a file's wider weights are never all in memory. Embeddings
    and the output layer stay as stored, and the remaining parameters become float32.
    """
    layers = swap_linear_layers(model)
    tables = _tables(model)
    kept = {id(each.weight) for each in tables}
    for each in chain(model.parameters(), model.buffers()):
        if each.is_floating_point() and id(each) not in kept:
            each.data = each.data.float()
    for table in tables:
        table.register_forward_hook(lambda _layer, _inputs, output: output.float())
    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(lambda used, *_: used.narrow()))
        yield any(layer.weight.dtype != torch.bfloat16 for layer in layers)
    for layer in layers:
        layer.narrow()


def saving(folder: Path, *, trust_remote_code: bool) -> Saving:
    """Work out what bfloat16 would save on this processor. No weights are read."""
    config = AutoConfig.from_pretrained(folder, trust_remote_code=trust_remote_code)
    stored = (config.dtype or torch.float32).itemsize
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config, trust_remote_code=trust_remote_code)
    count = model.num_parameters()
    linear = sum(each.weight.numel() for each in swap_linear_layers(model))
    tables = sum(each.numel() for each in {table.weight for table in _tables(model)})
    freed = 2 * linear + (4 - stored) * tables
    return Saving(float32_bytes=4 * count, bfloat16_bytes=4 * count - freed, speedup=_speedup())


def _tables(model: Any) -> list[nn.Embedding | FastHead]:
    return [each for each in model.modules() if isinstance(each, nn.Embedding | FastHead)]


def _speedup() -> float:
    """Time a linear layer, and return how many times as fast it is in bfloat16."""
    with torch.random.fork_rng(devices=[]):
        wide, narrow = (FastLinear(nn.Linear(1024, 2048), shared=True) for _ in range(2))
    narrow.narrow()
    wide.pack()
    narrow.pack()
    x = torch.ones(512, 1024)
    return kernels.speedup(partial(wide, x), partial(narrow, x))
