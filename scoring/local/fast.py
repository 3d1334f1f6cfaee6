"""The fast path: transformers' own model, run on a tree of tokens with no padding."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from shotstats.scoring.local import attention
from shotstats.scoring.local.attention import Attend, Layer, Mask, Memory, Step, current_step
from shotstats.scoring.local.decoding import Extend
from shotstats.scoring.local.linear import FastLinear, swap_layers
from shotstats.scoring.local.tokens import Choice, Ids, shared_length
from shotstats.scoring.local.tree import Indices, Tree, grow_tree
from shotstats.scoring.local.walk import new_stack, walk

# The prompts that are decoded together may hold keys and values of this share of the weights.
_DECODING_SHARE = 1 / 8
_LEAST_DECODING_BYTES = 2**26
_MOST_DECODED = 64


class FastPath:
    """Takes over ``model``, which is no use for plain passes afterwards."""

    def __init__(self, model: Any, pause: Callable[[], None]) -> None:
        attention.register()
        model.set_attn_implementation(attention.NAME)
        if model.config.get_text_config()._attn_implementation != attention.NAME:
            raise NotImplementedError("its attention cannot be replaced")
        self._decoding_bytes = max(
            _DECODING_SHARE * 4 * model.num_parameters(), _LEAST_DECODING_BYTES
        )
        swap_layers(model)
        self._model, self._pause, self._device = model, pause, model.device
        self._config = model.config.get_text_config()

    def convert(self, dtype: torch.dtype) -> None:
        """Lay out the weights in ``dtype``, a layer at a time so that they are held only once."""
        for layer in self._model.modules():
            if isinstance(layer, FastLinear):
                layer.convert(dtype)

    def log_probabilities(self, choices: Sequence[Choice]) -> list[list[float]]:
        """Return the log-probability of each label of each choice."""
        asked = [(choice.context, label) for choice in choices for label in choice.labels]
        sequences = [(*context, *label[:-1]) for context, label in asked]
        tree = grow_tree(sequences)
        # A label's tokens are predicted at the last nodes of its sequence.
        lengths = [len(label) for _, label in asked]
        nodes = np.concatenate(
            [tree.paths[s][-n:] for s, n in zip(sequences, lengths, strict=True)]
        )
        tokens = np.concatenate([label for _, label in asked])
        values = np.empty(len(nodes))
        steps = walk(tree, new_stack(max(map(len, sequences)), self._device), 0, self._device)
        for wanted, logits in self._read(tree, steps, np.unique(nodes)):
            here = np.flatnonzero((wanted[0] <= nodes) & (nodes <= wanted[-1]))
            rows = np.searchsorted(wanted, nodes[here])
            values[here] = logits.log_softmax(dim=-1)[rows, tokens[here]].cpu().numpy()
        totals = iter(np.add.reduceat(values, np.cumsum(lengths) - lengths).tolist())
        return [[next(totals) for _ in choice.labels] for choice in choices]

    def generate(self, prompts: Sequence[Ids], extend: Extend, most: int) -> None:
        """Decode each prompt while ``extend`` goes on, which is for ``most`` tokens at most."""
        shared = min(shared_length(prompts), min(map(len, prompts)) - 1)
        own = [len(prompt) - shared + most for prompt in prompts]
        batches = list(self._batches(own))
        memory = Memory(shared + max(sum(own[index] for index in batch) for batch in batches))
        stack = new_stack(max(map(len, prompts)), self._device)
        for turn, batch in enumerate(batches):
            sequences = {index: tuple(prompts[index]) for index in batch}
            tree = grow_tree(sequences.values())
            # What all prompts share stays in both memories from the first batch on.
            steps = walk(tree, stack, shared if turn else 0, self._device)
            recorded = ((nodes, _recording(attend, memory, nodes[0])) for nodes, attend in steps)
            self._decode(tree, recorded, memory, sequences, extend)

    def _batches(self, own: list[int]) -> Iterator[list[int]]:
        """Group prompts, by their own tokens, so that their keys and values fit in memory."""
        config = self._config
        heads = config.num_attention_heads
        key_heads = getattr(config, "num_key_value_heads", None) or heads
        token_bytes = 2 * 4 * config.num_hidden_layers * config.hidden_size * key_heads / heads
        batch: list[int] = []
        for index, length in enumerate(own):
            size = (length + sum(own[each] for each in batch)) * token_bytes
            if batch and (size > self._decoding_bytes or len(batch) == _MOST_DECODED):
                yield batch
                batch = []
            batch.append(index)
        yield batch

    def _decode(
        self,
        tree: Tree,
        steps: Iterator[tuple[Indices, Attend]],
        memory: Memory,
        prompts: dict[int, tuple[int, ...]],
        extend: Extend,
    ) -> None:
        """Read the prompts' tree, then add a token to each unfinished one at every step."""
        last = np.array([tree.paths[prompt][-1] for prompt in prompts.values()])
        distinct, inverse = np.unique(last, return_inverse=True)
        logits = torch.cat([each for _, each in self._read(tree, steps, distinct)])[inverse]
        indices, depths, slots = list(prompts), tree.depths[last], tree.depths
        visible = tree.visible(last, np.arange(len(slots)))
        while new := extend(indices, logits):
            going = [index in new for index in indices]
            indices, depths, used = list(new), depths[going] + 1, len(slots)
            visible = np.hstack([visible[going], np.eye(len(new), dtype=bool)])
            slots = np.concatenate([slots, depths])
            attend = _remembering(memory, used, Mask(visible, depths, slots, self._device))
            logits = self._step(np.array(list(new.values())), depths, attend, np.arange(len(new)))

    def _read(
        self, tree: Tree, steps: Iterator[tuple[Indices, Attend]], wanted: Indices
    ) -> Iterator[tuple[Indices, Tensor]]:
        """Run a walk; yield sorted ``wanted`` nodes with their logits, (nodes, vocabulary)."""
        for nodes, attend in steps:
            start = int(nodes[0])
            here = wanted[(start <= wanted) & (wanted <= nodes[-1])]
            logits = self._step(tree.tokens[nodes], tree.depths[nodes], attend, here - start)
            if len(here):
                yield here, logits

    def _step(self, tokens: Indices, depths: Indices, attend: Attend, wanted: Indices) -> Tensor:
        self._pause()
        ids, positions, rows = (
            torch.from_numpy(a).to(self._device) for a in (tokens, depths, wanted)
        )
        step = Step(attend, rows, layers_left=self._config.num_hidden_layers)
        token = current_step.set(step)
        try:
            output = self._model(
                ids[None], position_ids=positions[None], use_cache=False, logits_to_keep=rows
            )
        finally:
            current_step.reset(token)
        if step.layers_left:
            raise NotImplementedError("some of its layers are not plain attention")
        logits: Tensor = output.logits[0]
        return logits


def _recording(attend: Attend, memory: Memory, start: int) -> Attend:
    """Attend as ``attend`` does, and keep the keys and values for decoding."""

    def recording(layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        memory.write(layer.index, start, key, value)
        return attend(layer, query, key, value)

    return recording


def _remembering(memory: Memory, start: int, mask: Mask) -> Attend:
    """Add new tokens to ``memory``, and attend to what ``mask`` shows of it."""

    def attend(layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        keys, values = memory.write(layer.index, start, key, value)
        return attention.attend_masked(layer, query, keys, values, mask)

    return attend
