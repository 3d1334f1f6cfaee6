"""The plain path: one ordinary forward pass for each sequence. The fast path answers to it."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from shotstats.scoring.local.tokens import Choice, Ids

#: Is told a prompt's index and its new tokens after each one, and says whether to stop.
Finished = Callable[[int, Ids], bool]


class PlainPath:
    """Runs any causal model as transformers loads it. ``pause`` is called between passes."""

    def __init__(self, model: Any, pause: Callable[[], None]) -> None:
        self._model = model
        self._pause = pause

    def log_probabilities(self, choices: Sequence[Choice]) -> list[list[float]]:
        """Return the log-probability of each label of each choice."""
        return [self._score(choice) for choice in choices]

    def generate(self, prompts: Sequence[Ids], finished: Finished, most: int) -> None:
        """Decode each prompt greedily until ``finished``, which comes by ``most`` tokens."""
        for index, prompt in enumerate(prompts):
            new: Ids = []
            for _ in range(most):
                new.append(int(self._next(prompt + new, 1).argmax()))
                if finished(index, new):
                    break

    def _score(self, choice: Choice) -> list[float]:
        passes = {
            stem: self._next([*choice.context, *stem], len(stem) + 1)
            for stem in {tuple(label[:-1]) for label in choice.labels}
        }
        return [
            passes[tuple(label[:-1])][range(len(label)), label].sum().item()
            for label in choice.labels
        ]

    def _next(self, ids: Ids, last: int) -> torch.Tensor:
        """The next token's log-probabilities at the ``last`` positions, (last, vocabulary)."""
        self._pause()
        inputs = torch.tensor([ids], device=self._model.device)
        logits: torch.Tensor = self._model(inputs, use_cache=False, logits_to_keep=last).logits
        return logits[0, -last:].log_softmax(dim=-1)
