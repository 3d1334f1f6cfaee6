"""The columns of the long table that the schedule alone decides."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shotstats.design.columns import APART, DESIGN, KEYS, LOG_PROBABILITY
from shotstats.metrics import METRICS
from shotstats.study.draws import digest
from shotstats.study.kinds import kind_of
from shotstats.study.schedule import Schedule

_OURS = {
    *APART,
    *DESIGN,
    *KEYS,
    *METRICS,
    *("wording", "pattern", "label", "label_mass", "prediction", "correct", "log_odds"),
    *("prediction_calibrated", "correct_calibrated", "log_odds_calibrated", "calibration"),
    *("gold", "output", "raw_output", "raw_complete", "finish", "absent_words"),
    *("prompt", "choices", "stop", "metric", "seed", "run"),
}


class DesignColumns:
    """One row for each prompt and one for each item, to be crossed on demand.

    Attributes
    ----------
    groupings
        The name in the table of each of the schedule's grouping columns.
    """

    def __init__(self, schedule: Schedule) -> None:
        self.groupings = {
            column: _free_name(column, schedule.groupings) for column in schedule.groupings
        }
        self._prompts = _prompt_columns(schedule)
        self._items = _item_columns(schedule, self.groupings)

    def rows(self, prompts: Sequence[int], items: Sequence[NDArray[np.int64]]) -> pd.DataFrame:
        """Return a row for each of the ``items`` (row numbers) of each prompt (by position)."""
        left = self._prompts.take(np.repeat(prompts, [len(each) for each in items]))
        right = self._items.loc[np.concatenate(items)]
        return pd.concat([left.reset_index(drop=True), right.reset_index()], axis=1)


def _free_name(column: str, others: Sequence[str]) -> str:
    name = column
    while (
        name.casefold() in _OURS
        or name.startswith(LOG_PROBABILITY)
        or (name != column and name in others)
    ):
        name = f"item_{name}"
    return name


def _categorical(values: Sequence[Any]) -> pd.Categorical:
    levels = [value for value in dict.fromkeys(values) if value is not None]
    return pd.Categorical(values, categories=pd.Index(levels, dtype="str"))


def _prompt_columns(schedule: Schedule) -> pd.DataFrame:
    study, prompts = schedule.study, schedule.prompts
    content = {number: digest(sorted(row.items())) for number, row in schedule.examples.items()}
    examples = [[content[number] for number in prompt.examples] for prompt in prompts]
    phrases = {
        (name, phrase): digest(
            asdict(wording)
            | {"instruction": text, "labels": sorted((wording.labels or {}).items())}
        )[:16]
        for name, wording in study.variants.items()
        for phrase, text in enumerate(wording.instruction)
    }
    sets: list[Any] = [prompt.set for prompt in prompts]
    named = isinstance(study.design.sets, dict)
    columns = {
        "shots": np.array([prompt.shots for prompt in prompts], dtype=np.int16),
        "wording": _categorical([prompt.wording for prompt in prompts]),
        "phrase": np.array([prompt.phrase for prompt in prompts], dtype=np.int32),
        "set": _categorical(sets) if named else pd.array(sets, dtype="Int32"),
        "order": pd.array([prompt.order for prompt in prompts], dtype="Int32"),
        "pattern": _categorical([shlex.join(prompt.shown) or None for prompt in prompts]),
        "phrase_key": _categorical([phrases[prompt.wording, prompt.phrase] for prompt in prompts]),
        "set_key": _categorical([digest(sorted(e))[:16] if e else None for e in examples]),
        "order_key": _categorical([digest(e)[:16] if e else None for e in examples]),
    }
    return pd.DataFrame(columns).drop(columns=[] if study.classes else ["pattern"])


def _item_columns(schedule: Schedule, groupings: dict[str, str]) -> pd.DataFrame:
    study, rows = schedule.study, list(schedule.items.values())
    seen: Counter[str] = Counter()
    keys = []
    for row in rows:
        seen[content := digest(sorted(row.items()))] += 1
        keys.append(digest(content, seen[content])[:16])
    target = kind_of(study, study.baseline).target_columns(rows)
    groups = {name: _categorical([row[c] for row in rows]) for c, name in groupings.items()}
    index = pd.Index(list(schedule.items), name="item", dtype=np.int32)
    return pd.DataFrame(target | groups | {"item_key": _categorical(keys)}, index=index)
