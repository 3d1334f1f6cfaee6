"""The work that a schedule still lacks, in the pieces that a back end is given."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from shotstats.errors import ShotstatsError
from shotstats.runs.keys import Keys
from shotstats.runs.store import Scores, Store
from shotstats.study.prompts import Prompt
from shotstats.tasks.generated import Generated
from shotstats.tasks.query import Decoding, Message, Prefix, Query

#: About the most work that a kill can lose, on each core.
QUERIES_PER_BATCH = 256

# With this few prefixes a core would idle for much of the run, so each is cut in two.
# Replies gain from being many at once, and take over idle cores, so only a lone prefix is.
_FEW_PREFIXES = 8
_FEWEST_TO_CUT = 64


@dataclass(frozen=True)
class Done:
    """Results to save under a prefix's key. ``tokens`` counts the prefix once."""

    key: str
    scores: Scores
    tokens: int


@dataclass(frozen=True, kw_only=True)
class Batch:
    """One prefix with the queries that it lacks, by their keys: all that a worker needs."""

    key: str
    prefix: Prefix
    queries: dict[str, Query]
    decoding: Decoding | None

    def text(self, query: Query) -> str:
        """Return the whole prompt as one text."""
        return self.prefix.whole(query.text)

    def messages(self, query: Query) -> list[Message]:
        """Return the whole prompt as a chat."""
        return self.prefix.messages(query.text)

    def done(self, results: Mapping[str, Any], *, tokens: int = 0) -> Done:
        """Check the results of some or all of the queries, by their keys, for saving.

        A query with labels takes a log-probability for each. Any other takes the reply: its
        whole text, or a `Generated`.
        """
        scores = {key: _checked(self.queries[key], result) for key, result in results.items()}
        return Done(self.key, scores, tokens)


def _checked(query: Query, result: Any) -> Any:
    if not query.labels:
        if isinstance(result, str):
            return Generated(text=result, ends=[], ended=True)
        if isinstance(result, dict) and Generated.__required_keys__ <= result.keys():
            return result
        raise ShotstatsError(f"A back end gave a {type(result).__name__}. Give the reply's text.")
    try:
        values = [] if isinstance(result, str) else list(map(float, result))
    except (TypeError, ValueError):
        values = []
    if len(values) != len(query.labels):
        raise ShotstatsError(
            f"A back end must give a log-probability for each of {len(query.labels)} labels, "
            "as a list in their order."
        )
    if not all(map(math.isfinite, values)):
        raise ShotstatsError("The model's scores are not finite. Check its weights or its code.")
    if max(values) > 0:
        raise ShotstatsError("A back end gave a score above 0. Give the log of each probability.")
    return values


def batch_of(keys: Keys, key: str, prompt: Prompt, queries: dict[str, Query]) -> Batch:
    """Return the batch that asks ``queries`` after the prefix of ``prompt``."""
    decoding = keys.texts.kind(prompt).decoding
    return Batch(key=key, prefix=keys.texts.prefix(prompt), queries=queries, decoding=decoding)


def missing_batches(keys: Keys, scorer: str, store: Store | None) -> Iterator[Batch]:
    """Yield what ``store`` lacks of the schedule, in its order, asking for nothing twice."""
    # Wordings may share a prefix, and so a key, while their replies end at different limits.
    by_key: dict[tuple[str, Decoding | None], list[Prompt]] = defaultdict(list)
    for prompt in keys.schedule.prompts:
        by_key[keys.prefix(scorer, prompt), keys.texts.kind(prompt).decoding].append(prompt)
    for (key, decoding), prompts in by_key.items():
        wanted: dict[str, Query] = {}
        for prompt in prompts:
            wanted |= keys.asked(prompt)
        settled = store.answers(key, keys.texts.kind(prompts[0])) if store else {}
        for piece in _pieces(wanted, few=len(by_key) < (2 if decoding else _FEW_PREFIXES)):
            if lacking := {each: wanted[each] for each in piece if each not in settled}:
                yield batch_of(keys, key, prompts[0], lacking)


def _pieces(queries: Mapping[str, Query], *, few: bool) -> list[list[str]]:
    """Deal out the keys in turn. A text's repeats stay together, so that it is read once."""
    total = len(queries)
    count = max(math.ceil(total / QUERIES_PER_BATCH), 1 + (few and total >= _FEWEST_TO_CUT))
    repeats: dict[str, list[str]] = defaultdict(list)
    for key, query in queries.items():
        repeats[query.text].append(key)
    size = math.ceil(total / count)
    hands = [keys[at : at + size] for keys in repeats.values() for at in range(0, len(keys), size)]
    return [list(chain(*hands[start::count])) for start in range(count)]
