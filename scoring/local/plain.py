"""The plain path: ordinary forward passes, a sequence at a time. The fast path answers to it."""

import copy
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from shotstats.scoring.local.decoding import Decoder
from shotstats.scoring.local.tokens import Choice, Ids, shared_length

#: The largest difference in log-probability from a whole pass that a faster way may show.
TOLERANCE = 1e-3

#: What a model remembers of the tokens so far, under the name by which it takes that back.
Past = dict[str, Any]

_CACHE_NAMES = ("cache", "past_key_values", "cache_params", "state")


class PlainPath:
    """Runs any causal model as transformers loads it. ``pause`` is called between passes.

    Until `try_cache` allows otherwise, each pass reads its sequence from the start.

    Attributes
    ----------
    steps, branches
        Whether the model's cache is right when given one more token; and when it is copied and
        given several, which some recurrent layers get wrong.
    """

    def __init__(self, model: Any, pause: Callable[[], None]) -> None:
        self._model, self._pause = model, pause
        self._alone: AbstractContextManager[Any] = nullcontext()
        self.steps = self.branches = False

    @torch.inference_mode()
    def try_cache(self, prompt: Ids, longest: int) -> None:
        """Use the model's cache from now on, in the ways that agree with whole passes."""
        if rescales_positions(self._model.config.get_text_config(), longest):
            self._alone = threading.Lock()  # each pass sets the model's frequencies
            return
        prompt, (a, b, c) = prompt[:-4] or prompt, (5, 6, 7)  # any tokens; leave room for them
        choices = [Choice([*prompt, a, b, c], [[a, b], [b, c]]), Choice([*prompt, c], [[a, b]])]
        expected, ids = np.concatenate(self.log_probabilities(choices)), choices[0].context
        whole, _ = self._read(ids, 1, None)
        with suppress(Exception):  # an unforeseen cache can fail in any way
            _, past = self._read(ids[:-2], 1, {})
            for token in ids[-2:]:
                stepped, past = self._read([token], 1, past)
            self.steps = bool((stepped - whole).abs().max() <= TOLERANCE)
            found = np.concatenate(self._branching(choices))
            self.branches = self.steps and bool(np.abs(found - expected).max() <= TOLERANCE)

    def log_probabilities(self, choices: Sequence[Choice]) -> list[list[float]]:
        """Return the log-probability of each label of each choice."""
        if self.branches:
            return self._branching(choices)
        return [self._score(choice.context, choice.labels, None) for choice in choices]

    def generate(self, decoder: Decoder) -> None:
        """Write a batch's replies, one after another."""
        prompts = decoder.prompts
        shared, start = self._shared(prompts) if self.branches else (0, {} if self.steps else None)
        for index, prompt in enumerate(prompts):
            ids, past = prompt[shared:], copy.deepcopy(start)
            for _ in range(decoder.most):
                scores, past = self._read(ids, 1, past)
                if not (new := decoder.extend([index], scores)):
                    break
                ids = [new[index]] if self.steps else [*ids, new[index]]

    def _branching(self, choices: Sequence[Choice]) -> list[list[float]]:
        """Read what all prompts share once, and a prompt once for all its labels."""
        shared, start = self._shared([choice.context for choice in choices])
        scores = []
        for choice in choices:
            own, past = choice.context[shared:], start
            if len(own) > 1 and len({tuple(label[:-1]) for label in choice.labels}) > 1:
                own, past = own[-1:], self._read(own[:-1], 1, copy.deepcopy(start))[1]
            scores.append(self._score(own, choice.labels, past))
        return scores

    def _shared(self, prompts: Sequence[Ids]) -> tuple[int, Past | None]:
        shared = min(shared_length(prompts), min(map(len, prompts)) - 1)
        return shared, self._read(prompts[0][:shared], 1, {})[1] if shared else {}

    def _score(self, ids: Ids, labels: list[Ids], past: Past | None) -> list[float]:
        passes = {
            stem: self._read([*ids, *stem], len(stem) + 1, copy.deepcopy(past))[0]
            for stem in {tuple(label[:-1]) for label in labels}
        }
        return [passes[tuple(each[:-1])][range(len(each)), each].sum().item() for each in labels]

    def _read(self, ids: Ids, last: int, past: Past | None) -> tuple[Tensor, Past | None]:
        """Return the next token's log-probabilities at the ``last`` positions, and the new past.

        ``past`` is used up. With ``None``, no cache is kept.
        """
        self._pause()
        inputs = torch.tensor([ids], device=self._model.device)
        with self._alone:
            output = self._model(
                inputs, use_cache=past is not None, logits_to_keep=last, **past or {}
            )
        if past is not None:
            name = next(name for name in _CACHE_NAMES if name in output)
            past = {name: output[name]}
        return output.logits[0, -last:].log_softmax(dim=-1), past


class OneByOne:
    """What the plain path has in place of `Rows`: a batch ends before the next is added."""

    def __init__(self, path: PlainPath) -> None:
        self._path = path

    def add(self, decoder: Decoder) -> list[Decoder]:
        """Write a batch's replies, and return it."""
        self._path.generate(decoder)
        return [decoder]

    def finish(self, before_step: Callable[[], None]) -> list[Decoder]:
        """Return the batches that had not ended."""
        return []


def rescales_positions(config: Any, longest: int) -> bool:
    """Say whether a long sequence's first tokens are read unlike a short one's, as by Phi-3."""
    rope = getattr(config, "rope_parameters", None) or {}
    return rope.get("rope_type") == "longrope" and (
        longest > rope["original_max_position_embeddings"]
    )
