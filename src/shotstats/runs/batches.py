"""Keys of scores, and the tasks that a plan still lacks."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from shotstats.runs.generated import answer
from shotstats.runs.store import Scores, Store
from shotstats.study.draws import digest
from shotstats.study.prompts import Prompt
from shotstats.study.schedule import Schedule
from shotstats.study.schema import Generation

#: The most work that a kill can lose, on each core.
ITEMS_PER_BATCH = 256

# With this few prefixes a core would idle for much of the run, so each is cut in two.
_FEW_PREFIXES = 8
_FEWEST_TO_CUT = 64


@dataclass(frozen=True, kw_only=True)
class Batch:
    """One prefix with items that it lacks: all that a worker needs, and no names.

    Attributes
    ----------
    items
        Each item's text by its key.
    labels
        The texts to score, sorted; empty when ``decoding`` is set.
    """

    key: str
    prefix: str
    items: dict[str, str]
    labels: tuple[str, ...]
    chat: bool = False
    decoding: Generation | None = None


@dataclass(frozen=True)
class Done:
    """A task's scores, and the tokens that it took: its prefix once, and each item's own."""

    key: str
    scores: Scores
    tokens: int


class Keys:
    """Hashes a plan's texts. A score is found by its prefix's key and its item's key."""

    def __init__(self, plan: Schedule) -> None:
        self.plan = plan
        self.texts = plan.texts()
        self._items: dict[int, dict[int, str]] = {}

    def prefix(self, scorer: str, prompt: Prompt) -> str:
        """Hash the scorer (weights, tokenizer, precision), the prefix and the label words."""
        chat = self.plan.study.variants[prompt.wording].chat
        labels = sorted(self.texts.labels(prompt.wording))
        return digest(scorer, chat, self.texts.prefix(prompt), labels)

    def items(self, wording: str) -> dict[int, str]:
        """Return each item's key by its row."""
        texts = self.texts.items(wording)  # one object for all the wordings of a template
        if id(texts) not in self._items:
            self._items[id(texts)] = {row: item_key(text) for row, text in texts.items()}
        return self._items[id(texts)]

    def task(self, key: str, prompt: Prompt, items: dict[str, str]) -> Batch:
        """Return the task of scoring ``items`` after the prefix of ``prompt``."""
        return Batch(
            key=key,
            prefix=self.texts.prefix(prompt),
            items=items,
            labels=tuple(sorted(self.texts.labels(prompt.wording))),
            chat=self.plan.study.variants[prompt.wording].chat,
            decoding=self.plan.study.decoding,
        )


def item_key(text: str) -> str:
    """Hash an item's text."""
    return digest(text)[:16]


def missing_batches(keys: Keys, scorer: str, store: Store | None) -> Iterator[Batch]:
    """Yield what ``store`` lacks of the plan, in the plan's order, asking for no text twice."""
    plan, decoding = keys.plan, keys.plan.study.decoding
    by_key: dict[str, list[Prompt]] = defaultdict(list)
    for prompt in plan.prompts:
        by_key[keys.prefix(scorer, prompt)].append(prompt)

    def settled(score: Any) -> bool:
        return score is not None and (decoding is None or answer(score, decoding) is not None)

    for key, prompts in by_key.items():
        wanted: dict[str, str] = {}
        for prompt in prompts:
            texts, hashes = keys.texts.items(prompt.wording), keys.items(prompt.wording)
            wanted |= {item_key(text): text for text in keys.texts.content_free(prompt.wording)}
            wanted |= {hashes[row]: texts[row] for row in plan.shares[prompt.share]}
        stored = store.load(key) if store else {}
        for piece in _pieces(list(wanted), few=len(by_key) < _FEW_PREFIXES):
            if lacking := {item: wanted[item] for item in piece if not settled(stored.get(item))}:
                yield keys.task(key, prompts[0], lacking)


def _pieces(items: list[str], *, few: bool) -> list[list[str]]:
    """Cut by the plan alone, so that a resumed run repeats the very sums of an unbroken one."""
    count = max(math.ceil(len(items) / ITEMS_PER_BATCH), 1 + (few and len(items) >= _FEWEST_TO_CUT))
    return [items[start::count] for start in range(count)]
