"""How long a local model would take over some batches, from a short timed sample."""

import time
from dataclasses import replace
from itertools import islice
from statistics import fmean

from shotstats.runs.batches import Batch
from shotstats.runs.store import Scores
from shotstats.scoring.local.survey import Survey
from shotstats.scoring.local.workers import LocalWorkers
from shotstats.tasks.generated import Generated

_CHARACTERS = 3_000  # some 750 tokens
_REPLY = 32  # tokens; a reply that passes this is taken to reach its limit
_ROWS, _STEPS = 64, 6  # replies are cheap only when many are written at once


def expected_seconds(workers: LocalWorkers, batches: list[Batch], survey: Survey) -> float:
    """Estimate the time of ``batches``, which are all answered in one way."""
    sample, lanes = _sample(batches[-1]), workers.lanes(len(batches))
    most = sample.decoding.max_tokens if sample.decoding else 1

    def read(batch: Batch) -> int:
        return survey.tokens(batch) - (most - 1) * len(batch.queries)

    # The first time is slowed by touching new memory, and only tells how long replies are.
    _, replies = _timed(workers, sample, lanes, min(most, _REPLY))
    seconds = _timed(workers, sample, lanes, 1)[0] * sum(map(read, batches)) / read(sample)
    if most == 1:
        return seconds
    steps = {key: most - 1 if len(x["ends"]) == _REPLY else _steps(x) for key, x in replies.items()}
    count = sum(len(batch.queries) for batch in batches)
    query = sample.queries[max(steps, key=steps.__getitem__)]
    rows = min(_ROWS, -(-count // lanes)) if workers.fast else 1
    wide = replace(sample, queries=dict.fromkeys(map(str, range(rows)), query))
    whole, replies = _timed(workers, wide, lanes, min(_STEPS + 1, most))
    prompt, _ = _timed(workers, wide, lanes, 1)
    step = max(whole - prompt, 0) / max(sum(map(_steps, replies.values())), 1)
    return seconds + count * fmean(steps.values()) * step


def _sample(batch: Batch) -> Batch:
    characters = sum(len(query.text) for query in batch.queries.values())
    count = max(_CHARACTERS * len(batch.queries) // max(characters, 1), 2)
    return replace(batch, queries=dict(islice(batch.queries.items(), count)))


def _steps(reply: Generated) -> int:
    """Count the calls of the model that a reply took after its prompt."""
    return len(reply["ends"]) + reply["ended"] - 1


def _timed(workers: LocalWorkers, batch: Batch, lanes: int, most: int) -> tuple[float, Scores]:
    """Time a batch as one of ``lanes`` that run at once, with replies of at ``most`` so long."""
    decoding = batch.decoding and replace(batch.decoding, max_tokens=most)
    start = time.perf_counter()
    done = list(workers.run([replace(batch, decoding=decoding)] * lanes))
    return (time.perf_counter() - start) / lanes, done[0].scores
