"""The fast path: transformers' own model, run on a tree of tokens with no padding."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from shotstats.scoring.local import attention
from shotstats.scoring.local.attention import Attend, Step, current_step
from shotstats.scoring.local.linear import swap_activations, swap_linear_layers
from shotstats.scoring.local.tokens import Choice
from shotstats.scoring.local.tree import Indices, Tree, grow_tree
from shotstats.scoring.local.walk import new_stack, walk


class FastPath:
    """Takes over ``model``, which is no use for plain passes afterwards."""

    def __init__(self, model: Any, pause: Callable[[], None]) -> None:
        attention.register()
        model.set_attn_implementation(attention.NAME)
        if model.config.get_text_config()._attn_implementation != attention.NAME:
            raise NotImplementedError("its attention cannot be replaced")
        swap_activations(model)
        self._layers = swap_linear_layers(model)
        self._model, self._pause, self.device = model, pause, model.device
        self._config = model.config.get_text_config()

    @property
    def token_bytes(self) -> int:
        """The size of one token's keys and values."""
        config, heads = self._config, self._config.num_attention_heads
        features = getattr(config, "head_dim", None) or config.hidden_size // heads
        key_heads = getattr(config, "num_key_value_heads", None) or heads
        return int(2 * 4 * config.num_hidden_layers * key_heads * features)

    def pack(self) -> None:
        """Lay out the weights, a layer at a time so that they are held only once."""
        for layer in self._layers:
            layer.pack()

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
        steps = walk(tree, new_stack(max(map(len, sequences)), self.device), 0, self.device)
        for wanted, logits in self.read(tree, steps, np.unique(nodes)):
            here = np.flatnonzero((wanted[0] <= nodes) & (nodes <= wanted[-1]))
            rows = np.searchsorted(wanted, nodes[here])
            values[here] = logits.log_softmax(dim=-1)[rows, tokens[here]].cpu().numpy()
        totals = iter(np.add.reduceat(values, np.cumsum(lengths) - lengths).tolist())
        return [[next(totals) for _ in choice.labels] for choice in choices]

    def read(
        self, tree: Tree, steps: Iterator[tuple[Indices, Attend]], wanted: Indices
    ) -> Iterator[tuple[Indices, Tensor]]:
        """Run a walk; yield sorted ``wanted`` nodes with their logits, (nodes, vocabulary)."""
        for nodes, attend in steps:
            start = int(nodes[0])
            here = wanted[(start <= wanted) & (wanted <= nodes[-1])]
            logits = self.step(tree.tokens[nodes], tree.depths[nodes], attend, here - start)
            if len(here):
                yield here, logits

    def step(self, tokens: Indices, depths: Indices, attend: Attend, wanted: Indices) -> Tensor:
        """Call the model once. Return the logits after the ``wanted`` of ``tokens``."""
        self._pause()
        ids, positions, rows = (
            torch.from_numpy(a).to(self.device) for a in (tokens, depths, wanted)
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
