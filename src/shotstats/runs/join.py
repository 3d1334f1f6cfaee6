"""The long table: the current schedule joined to the stored scores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shotstats.design.columns import KEYS
from shotstats.runs.design_columns import DesignColumns, stacked
from shotstats.runs.keys import Keys
from shotstats.runs.store import Store
from shotstats.study.prompts import Adapter
from shotstats.study.schedule import Schedule

_FRAME_ROWS = 100_000


@dataclass(frozen=True)
class _Stored:
    """What is stored of one prompt. ``answers`` is as its kind of task reads them."""

    position: int
    items: NDArray[np.int64]
    keys: NDArray[np.int64]
    answers: Any


def joined(
    schedule: Schedule,
    scorers: Mapping[str, str],
    store: Store,
    adapters: Mapping[str, Adapter] | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield the table in frames of equal columns and types. Unscored rows are left out.

    ``scorers`` has the key of each model by its name, and ``adapters`` says how some were asked.
    """
    plain = Keys(schedule)
    design, models = DesignColumns(schedule, plain.texts), pd.CategoricalDtype(list(scorers))
    keys = {m: Keys(schedule, a) if (a := (adapters or {}).get(m)) else plain for m in scorers}
    alike: dict[tuple[str, object], list[int]] = defaultdict(list)
    for model, own in keys.items():
        for position, prompt in enumerate(schedule.prompts):
            if prompt.model in ("", model):
                layout = schedule.tasks[prompt.task].part, type(own.texts.kind(prompt))
                alike[model, layout].append(position)

    def frames() -> Iterator[pd.DataFrame]:
        for (model, _), positions in alike.items():
            kind = keys[model].texts.kind(schedule.prompts[positions[0]])
            for part in _parts(keys[model], scorers[model], store, positions):
                frame = design.rows([each.position for each in part], [each.items for each in part])
                frame.insert(0, "model", pd.Series(model, index=frame.index, dtype=models))
                frame["prompt_key"] = np.concatenate([each.keys for each in part])
                outcomes = kind.outcomes(frame, [each.answers for each in part])
                yield pd.concat([frame, pd.DataFrame(outcomes)], axis=1)

    found: Iterable[pd.DataFrame] = frames()
    if len({layout for _, layout in alike}) > 1:  # the columns are known only from all the rows
        found = [stacked(whole)] if (whole := list(found)) else []
    for frame in found:
        last = [name for name in ("pattern", *design.groupings.values(), *KEYS) if name in frame]
        yield frame[[*frame.columns.drop(last), *last]]


def _parts(keys: Keys, scorer: str, store: Store, positions: list[int]) -> Iterator[list[_Stored]]:
    part: list[_Stored] = []
    size = 0
    for position in positions:
        if stored := _look_up(keys, scorer, store, position):
            part.append(stored)
            size += len(stored.items)
        if size >= _FRAME_ROWS:
            yield part
            part, size = [], 0
    if part:
        yield part


def _look_up(keys: Keys, scorer: str, store: Store, position: int) -> _Stored | None:
    prompt = keys.schedule.prompts[position]
    key, hashes = keys.prefix(scorer, prompt), keys.queries(prompt)
    queries = keys.texts.queries(prompt)
    settled = store.answers(key, queries.kind)
    rows = [row for row in keys.schedule.shares[prompt.share] if hashes.items[row] in settled]
    if not rows or not settled.keys() >= set(hashes.stand_ins):
        return None
    found = [hashes.items[row] for row in rows]
    answers = queries.kind.read(
        [queries.items[row] for row in rows],
        [settled[each] for each in found],
        [settled[each] for each in hashes.stand_ins],
    )
    numbers = np.frombuffer(bytes.fromhex("".join([key[:16], *found])), "<i8")
    return _Stored(position, np.array(rows), numbers[1:] ^ numbers[0], answers)
