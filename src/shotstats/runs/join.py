"""The long table: the current plan joined to the stored scores."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shotstats.design.columns import KEYS
from shotstats.runs.batches import Keys, item_key
from shotstats.runs.design_columns import DesignColumns
from shotstats.runs.generated import answer
from shotstats.runs.outcomes import Floats, answer_outcomes, label_outcomes, log_prior
from shotstats.runs.store import Store
from shotstats.study.schedule import Schedule

_BATCH_ROWS = 100_000


@dataclass(frozen=True)
class _Scored:
    """What is stored of one prompt: log-probabilities (items, classes), or answers."""

    position: int
    items: NDArray[np.int64]
    keys: NDArray[np.int64]
    values: Any
    prior: Floats | None = None


def joined(plan: Schedule, scorers: Mapping[str, str], store: Store) -> Iterator[pd.DataFrame]:
    """Yield the table in batches of equal columns and types. Unscored rows are left out.

    ``scorers`` has the key of each model by its name.
    """
    keys, design = Keys(plan), DesignColumns(plan)
    models = pd.CategoricalDtype(list(scorers))
    for model, scorer in scorers.items():
        for batch in _batches(keys, scorer, store):
            frame = design.rows([each.position for each in batch], [each.items for each in batch])
            frame.insert(0, "model", pd.Series(model, index=frame.index, dtype=models))
            frame["prompt_key"] = np.concatenate([each.keys for each in batch])
            outcomes = pd.DataFrame(_outcomes(keys, frame, batch))
            last = [
                name for name in ("pattern", *design.groupings.values(), *KEYS) if name in frame
            ]
            yield pd.concat([frame.drop(columns=last), outcomes, frame[last]], axis=1)


def _batches(keys: Keys, scorer: str, store: Store) -> Iterator[list[_Scored]]:
    batch: list[_Scored] = []
    size = 0
    for position in range(len(keys.plan.prompts)):
        if scored := _look_up(keys, scorer, store, position):
            batch.append(scored)
            size += len(scored.items)
        if size >= _BATCH_ROWS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _look_up(keys: Keys, scorer: str, store: Store, position: int) -> _Scored | None:
    prompt, decoding = keys.plan.prompts[position], keys.plan.study.decoding
    key, hashes = keys.prefix(scorer, prompt), keys.items(prompt.wording)
    stored = store.load(key)
    if decoding:
        stored = {item: cut for item, raw in stored.items() if (cut := answer(raw, decoding))}
    rows = [row for row in keys.plan.shares[prompt.share] if hashes[row] in stored]
    content_free = [stored.get(item_key(text)) for text in keys.texts.content_free(prompt.wording)]
    if not rows or None in content_free:
        return None
    values = [stored[hashes[row]] for row in rows]
    numbers = np.frombuffer(bytes.fromhex("".join([key[:16], *map(hashes.get, rows)])), "<i8")  # type: ignore[list-item]
    items, prompt_keys = np.array(rows), numbers[1:] ^ numbers[0]
    if decoding:
        return _Scored(position, items, prompt_keys, values)
    labels = keys.texts.labels(prompt.wording)
    by_class = [sorted(labels).index(label) for label in labels]
    prior = log_prior(np.array(content_free))[by_class]
    return _Scored(position, items, prompt_keys, np.array(values)[:, by_class], prior)


def _outcomes(keys: Keys, frame: pd.DataFrame, batch: list[_Scored]) -> dict[str, Any]:
    if decoding := keys.plan.study.decoding:
        answers = [value for each in batch for value in each.values]
        asked = zip(frame["wording"], frame["item"], strict=True)
        sources = [keys.texts.items(wording)[item] for wording, item in asked]
        return answer_outcomes(frame["gold"], answers, sources, decoding.metric)
    counts = [len(each.items) for each in batch]
    priors = np.repeat(np.array([each.prior for each in batch]), counts, axis=0)
    return label_outcomes(frame["label"], np.concatenate([each.values for each in batch]), priors)
