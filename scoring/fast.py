"""The fast path: transformers' own model, run on a tree of tokens with no padding."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from shotstats.scoring import attention
from shotstats.scoring.attention import Attend, Memory, Step, current_step
from shotstats.scoring.linear import swap_layers
from shotstats.scoring.plain import Finished
from shotstats.scoring.tokens import Choice, Ids, shared_length
from shotstats.scoring.tree import Indices, Tree, grow_tree
from shotstats.scoring.walk import walk

_DECODING_BYTES = 2**28  # of keys and values, for the prompts that are decoded together
_MOST_DECODED = 64


class FastPath:
    """Takes over ``model``, which is no use for plain passes afterwards."""

    def __init__(self, model: Any, dtype: torch.dtype, pause: Callable[[], None]) -> None:
        attention.register()
        model.set_attn_implementation(attention.NAME)
        if model.config.get_text_config()._attn_implementation != attention.NAME:
            raise NotImplementedError("its attention cannot be replaced")
        swap_layers(model, dtype)
        self._model, self._pause, self._device = model, pause, model.device
        self._config = model.config.get_text_config()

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
        for wanted, logits in self._walk(tree, np.unique(nodes)):
            here = np.flatnonzero((wanted[0] <= nodes) & (nodes <= wanted[-1]))
            rows = np.searchsorted(wanted, nodes[here])
            values[here] = logits.log_softmax(dim=-1)[rows, tokens[here]].cpu().numpy()
        totals = iter(np.add.reduceat(values, np.cumsum(lengths) - lengths).tolist())
        return [[next(totals) for _ in choice.labels] for choice in choices]

    def generate(self, prompts: Sequence[Ids], finished: Finished, most: int) -> None:
        """Decode each prompt greedily until ``finished``, which comes by ``most`` tokens."""
        for batch in self._batches(prompts, most):
            self._decode({index: tuple(prompts[index]) for index in batch}, finished, most)

    def _batches(self, prompts: Sequence[Ids], most: int) -> Iterator[list[int]]:
        """Group prompts so that their keys and values fit in a fixed amount of memory."""
        config = self._config
        heads = config.num_attention_heads
        width = (
            config.hidden_size * (getattr(config, "num_key_value_heads", None) or heads) // heads
        )
        shared = shared_length(prompts)
        room = _DECODING_BYTES // (2 * 4 * width * config.num_hidden_layers)
        batch: list[int] = []
        used = shared
        for index, prompt in enumerate(prompts):
            own = len(prompt) - shared + most
            if batch and (used + own > room or len(batch) == _MOST_DECODED):
                yield batch
                batch, used = [], shared
            batch.append(index)
            used += own
        yield batch

    def _decode(self, prompts: dict[int, tuple[int, ...]], finished: Finished, most: int) -> None:
        """Read the prompts as a tree, then add a token to each unfinished one at every step."""
        tree = grow_tree(prompts.values())
        memory = Memory(len(tree.tokens) + len(prompts) * most)
        last = np.array([tree.paths[prompt][-1] for prompt in prompts.values()])
        distinct, inverse = np.unique(last, return_inverse=True)
        first = [logits.argmax(dim=-1) for _, logits in self._walk(tree, distinct, memory)]
        tokens = torch.cat(first).cpu().numpy()[inverse]
        depths, visible = tree.depths[last], tree.visible(last, np.arange(len(tree.tokens)))
        new: dict[int, Ids] = {index: [] for index in prompts}
        while True:
            grown = [
                (i, [*ids, t]) for (i, ids), t in zip(new.items(), tokens.tolist(), strict=True)
            ]
            going = [not finished(index, ids) for index, ids in grown]
            if not (new := dict(compress(grown, going))):
                return
            tokens, depths, used = tokens[going], depths[going] + 1, visible.shape[1]
            visible = np.hstack([visible[going], np.eye(len(new), dtype=bool)])
            attend = _remembering(memory, used, attention.additive(visible, self._device))
            logits = self._step(tokens, depths, attend, np.arange(len(new)))
            tokens = logits.argmax(dim=-1).cpu().numpy()

    def _walk(
        self, tree: Tree, wanted: Indices, memory: Memory | None = None
    ) -> Iterator[tuple[Indices, Tensor]]:
        """Run the tree; yield sorted ``wanted`` nodes with their logits, (nodes, vocabulary)."""
        for nodes, attend in walk(tree, self._device):
            start = int(nodes[0])
            here = wanted[(start <= wanted) & (wanted <= nodes[-1])]
            if memory:
                attend = _recording(attend, memory, start)
            logits = self._step(tree.tokens[nodes], tree.depths[nodes], attend, here - start)
            if len(here):
                yield here, logits

    def _step(self, tokens: Indices, depths: Indices, attend: Attend, wanted: Indices) -> Tensor:
        self._pause()
        ids, positions, rows = (
            torch.from_numpy(a).to(self._device) for a in (tokens, depths, wanted)
        )
        token = current_step.set(Step(attend, rows, layers_left=self._config.num_hidden_layers))
        try:
            output = self._model(
                ids[None], position_ids=positions[None], use_cache=False, logits_to_keep=rows
            )
        finally:
            current_step.reset(token)
        logits: Tensor = output.logits[0]
        return logits


def _recording(attend: Attend, memory: Memory, start: int) -> Attend:
    """Attend as ``attend`` does, and keep the keys and values for decoding."""

    def recording(
        layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float | None
    ) -> Tensor:
        memory.write(layer, start, key, value)
        return attend(layer, query, key, value, scale)

    return recording


def _remembering(memory: Memory, start: int, mask: Tensor) -> Attend:
    """Add new tokens to ``memory``, and attend to what ``mask`` shows of it."""

    def attend(
        layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float | None
    ) -> Tensor:
        keys, values = memory.write(layer, start, key, value)
        return attention.attend_masked(query, keys, values, mask, scale)

    return attend
