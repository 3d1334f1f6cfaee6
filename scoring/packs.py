"""Joining short batches into packs, so that a call of a model, or a task, has enough to do."""

from collections import deque
from collections.abc import Iterable, Iterator

from shotstats.runs.batches import Batch

#: Batches that are run together. Each is still saved under its own key.
Pack = list[Batch]


def packed(batches: Iterable[Batch], *, size: int, lanes: int) -> Iterator[Pack]:
    """Join neighbours into packs of up to ``size`` characters. A longer batch is a pack alone.

    No pack takes more than its share of what is left, so ``lanes`` that each take the next one
    finish together. The packs depend on the arguments alone, never on timing.
    """
    waiting: deque[tuple[Batch, int]] = deque()
    left = 0

    def take() -> Pack:
        nonlocal left
        pack: Pack = []
        least = left - min(size, left / lanes)
        while waiting and (not pack or left - waiting[0][1] >= least):
            batch, length = waiting.popleft()
            pack.append(batch)
            left -= length
        return pack

    for batch in batches:
        waiting.append((batch, characters(batch)))
        left += waiting[-1][1]
        while left >= size * lanes:
            yield take()
    while waiting:
        yield take()


def characters(batch: Batch) -> int:
    """Measure what a model reads of a batch, with no tokenizer."""
    own = (len(query.text) + sum(map(len, query.labels)) for query in batch.queries.values())
    return len(batch.prefix.whole("")) + sum(own)
