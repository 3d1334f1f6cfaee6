"""Choosing the tokens of a batch's replies, and when each ends. Both paths decode by it."""

import numpy as np
from torch import Tensor

from shotstats.runs.batches import Batch
from shotstats.scoring.local.tokens import Ids, Tokens
from shotstats.tasks.generated import Generated
from shotstats.tasks.query import Decoding
from shotstats.tasks.replies.reasoning import before_stop

#: Tokens generated past a stop string, so that a later stop string can often be tried unrun.
TOKENS_PAST_STOP = 8


class Decoder:
    """The replies to a batch, as far as they have got. Each has at ``most`` so many tokens."""

    def __init__(self, tokens: Tokens, batch: Batch, decoding: Decoding) -> None:
        prefix, queries = batch.prefix, list(batch.queries.values())
        self.batch, self.most, self.unfinished = batch, decoding.max_tokens, len(queries)
        self.prompts = tokens.prompts(prefix, queries)
        self.results = [Generated(text="", ends=[], ended=False) for _ in queries]
        self._tokens, self._queries, self._decoding = tokens, queries, decoding
        self._ends = {*tokens.configured_ends, tokens.tokenizer.eos_token_id}
        # A tag that the prompt opens is kept with the reply, which then reads as reasoning.
        self._thought = tokens.rendered(prefix, queries[:1]).thought
        self._new: list[Ids] = [[] for _ in queries]

    def extend(self, indices: list[int], logits: Tensor) -> dict[int, int]:
        """Add a token to some replies, by their logits. Return it for each that goes on."""
        if temperature := self._decoding.temperature:
            chosen = [
                draw(row, temperature, self._queries[index].seed or 0, len(self._new[index]))
                for index, row in zip(indices, logits.cpu().numpy(), strict=True)
            ]
        else:
            chosen = logits.argmax(dim=-1).tolist()
        going = {i: token for i, token in zip(indices, chosen, strict=True) if self._add(i, token)}
        self.unfinished -= len(indices) - len(going)
        return going

    def _add(self, index: int, token: int) -> bool:
        """Record a token, and say whether the reply goes on."""
        result, new = self.results[index], self._new[index]
        if token in self._ends:
            result["ended"] = True
            return False
        new.append(token)
        result["text"] = self._thought + self._tokens.continuation(self.prompts[index], new)
        result["ends"].append(len(result["text"].rstrip("\N{REPLACEMENT CHARACTER}")))
        earlier = result["ends"][-TOKENS_PAST_STOP - 1] if len(new) > TOKENS_PAST_STOP else 0
        # The tokens past a stop may show that it fell in reasoning.
        texts = result["text"][:earlier], result["text"]
        stopped = all(before_stop(text, self._decoding.stop) is not None for text in texts)
        return not stopped and len(new) < self.most


def draw(logits: np.ndarray, temperature: float, seed: int, position: int) -> int:
    """Sample a token from softmax(logits / temperature), by the Gumbel-max trick.

    Batches round the logits differently. That changes this draw only if the best two tie,
    whereas it would move every boundary of a cumulative sum.
    """
    uniform = np.random.default_rng([seed, position]).random(len(logits))
    return int(np.argmax(logits - temperature * np.log(-np.log(uniform))))
