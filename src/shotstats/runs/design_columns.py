"""The columns of the long table that the schedule alone decides."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import MISSING, fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shotstats.design.columns import (
    APART,
    CHOOSING,
    DESIGN,
    KEYS,
    LOG_PROBABILITY,
    LOOK,
    LOOKS,
    UNREADABLE,
    USAGE,
)
from shotstats.metrics import METRICS
from shotstats.runs.keys import changed_fields
from shotstats.study.draws import digest
from shotstats.study.models import may_reply
from shotstats.study.prompts import Items, Prompt, Texts, shuffles
from shotstats.study.schedule import LONGEST_GROUP_NAME, Schedule
from shotstats.study.schema import Wording

_OURS = {
    *APART,
    *DESIGN,
    *KEYS,
    *LOOKS,
    *METRICS,
    *("wording", "pattern", "label", "label_mass", "prediction", "correct", "log_odds"),
    *("prediction_calibrated", "correct_calibrated", "log_odds_calibrated", "calibration"),
    *("gold", "output", "raw_output", "raw_complete", "finish", "absent_words"),
    *("prompt", "choices", "stop", "metric", "seed", "run", "cluster", "n", UNREADABLE),
    *("prediction_norm", "correct_norm", "n_options", "option_order"),
    *("messages", "thinking", "max_tokens", "temperature", "sampling_seed"),
}
_OF_CALLS = {*USAGE, "error", "reported_model", "temperature_refused"}


class DesignColumns:
    """One row for each prompt and one for each item, to be crossed on demand.

    Attributes
    ----------
    groupings
        The name in the table of each of the schedule's grouping columns.
    """

    def __init__(self, schedule: Schedule, texts: Texts) -> None:
        self.groupings = grouping_names(schedule)
        self._prompts = _prompt_columns(schedule, texts)
        # An item has a row for each way in which it is shown, as its right letter may differ.
        views = {texts.items(prompt): prompt for prompt in schedule.prompts}
        stride = max(schedule.items) + 1
        starts = {view: place * stride for place, view in enumerate(views)}
        self._starts = np.array([starts[texts.items(prompt)] for prompt in schedule.prompts])
        targets = stacked([_targets(texts, *each) for each in views.items()])
        names, others = _item_columns(schedule, self.groupings)
        numbers = [number for view in views for number in view.rows]
        columns = [each.loc[numbers].reset_index(drop=True) for each in (names, others)]
        self._items = pd.concat([columns[0], targets, columns[1]], axis=1)
        self._items.index = pd.Index([starts[view] + n for view in views for n in view.rows])

    def rows(self, prompts: Sequence[int], items: Sequence[NDArray[np.int64]]) -> pd.DataFrame:
        """Return a row for each of the ``items`` (by number) of each prompt (by position)."""
        positions = np.repeat(prompts, [len(each) for each in items])
        right = self._items.loc[self._starts[positions] + np.concatenate(items)]
        halves = self._prompts.take(positions), right
        return pd.concat([half.reset_index(drop=True) for half in halves], axis=1)


def grouping_names(schedule: Schedule) -> dict[str, str]:
    """Return the name in the table of each of the schedule's grouping columns."""
    ours = _OURS | (_OF_CALLS if any(map(may_reply, schedule.study.models)) else set())
    return {column: _free_name(column, schedule.groupings, ours) for column in schedule.groupings}


def item_names(schedule: Schedule) -> dict[int, Any]:
    """Return the table's ``item`` for each of the schedule's: its id, or its row in its file."""
    names, parts = {}, schedule.study.parts
    for task in schedule.tasks.values():
        column = parts[task.part].data.id
        for n in schedule.shares[task.share]:
            names[n] = schedule.items[n][column] if column else str(n - task.first_row)
    numbers = all(re.fullmatch("0|[1-9][0-9]{0,8}", name) for name in names.values())
    return {n: int(name) if numbers else name for n, name in names.items()}


def item_keys(schedule: Schedule) -> dict[int, str]:
    """Return the table's ``item_key`` for each of the schedule's items, in the same order."""
    seen: Counter[str] = Counter()
    keys = {}
    for n in dict.fromkeys(n for t in schedule.tasks.values() for n in schedule.shares[t.share]):
        seen[content := digest(sorted(schedule.items[n].items()))] += 1
        keys[n] = digest(content, seen[content])[:16]
    return keys


def stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Put frames under each other. Categories stay so, and a column is empty where it lacks."""
    whole = pd.concat(frames, ignore_index=True)
    for name in whole:
        types = [frame[name].dtype for frame in frames if name in frame]
        if levels := [each.categories for each in types if isinstance(each, pd.CategoricalDtype)]:
            whole[name] = pd.Categorical(whole[name], levels[0].append(levels[1:]).unique())
        elif len(types) < len(frames) and types[0] == np.bool_:
            whole[name] = whole[name].astype("boolean")
    return whole


def _free_name(column: str, others: Sequence[str], ours: set[str]) -> str:
    name = column
    while (
        name.casefold() in ours
        or name.startswith(LOG_PROBABILITY)
        or (name != column and name in others)
    ):
        name = f"item_{name}"
    return name


def _categorical(values: Sequence[Any]) -> pd.Categorical:
    levels = [value for value in dict.fromkeys(values) if value is not None]
    return pd.Categorical(values, categories=pd.Index(levels, dtype="str"))


def _prompt_columns(schedule: Schedule, texts: Texts) -> pd.DataFrame:
    study, prompts = schedule.study, schedule.prompts
    content = {number: digest(sorted(row.items())) for number, row in schedule.examples.items()}
    examples = [[content[number] for number in prompt.examples] for prompt in prompts]
    asked = {(prompt.task, prompt.wording, prompt.phrase): prompt for prompt in prompts}
    phrases = {
        k: _phrase_key(texts.study(p).variants[p.wording], p.phrase) for k, p in asked.items()
    }

    def set_key(prompt: Prompt, examples: list[str]) -> str | None:
        task = [prompt.task] if prompt.task else []
        shuffle = [study.seed, prompt.set] if shuffles(texts.study(prompt)) else []
        return None if prompt.set is None else digest(sorted(examples), *task, *shuffle)[:16]

    sets: list[Any] = [prompt.set for prompt in prompts]
    named = any(isinstance(each, str) for each in sets)
    names = [None if each is None else str(each) for each in sets]
    columns = {
        "task": _categorical([prompt.task for prompt in prompts]),
        "shots": np.array([prompt.shots for prompt in prompts], dtype=np.int16),
        "wording": _categorical([prompt.wording for prompt in prompts]),
        "phrase": np.array([prompt.phrase for prompt in prompts], dtype=np.int32),
        "set": _categorical(names) if named else pd.array(sets, dtype="Int32"),
        "order": pd.array([prompt.order for prompt in prompts], dtype="Int32"),
        "repeat": np.array([prompt.repeat for prompt in prompts], dtype=np.int32),
        "pattern": _categorical([shlex.join(prompt.shown) or None for prompt in prompts]),
        LOOK: _categorical([CHOOSING if prompt.choosing else None for prompt in prompts]),
        "phrase_key": _categorical([phrases[p.task, p.wording, p.phrase] for p in prompts]),
        "set_key": _categorical(list(map(set_key, prompts, examples))),
        "order_key": _categorical([digest(e)[:16] if e else None for e in examples]),
    }
    unused = {
        "task": "" in schedule.tasks,
        LOOK: not any(prompt.choosing for prompt in prompts),
        "repeat": not any(part.samples for part in study.parts.values()),
        "pattern": all(part.data.answer for part in study.parts.values()),
    }
    return pd.DataFrame({name: each for name, each in columns.items() if not unused.get(name)})


def _phrase_key(wording: Wording, phrase: int) -> str:
    always = {f.name: getattr(wording, f.name) for f in fields(wording) if f.default is MISSING}
    labels = sorted((wording.labels or {}).items())
    own = {"instruction": wording.instruction[phrase], "labels": labels}
    return digest(always | own, *changed_fields(wording))[:16]


def _targets(texts: Texts, items: Items, prompt: Prompt) -> pd.DataFrame:
    return pd.DataFrame(texts.kind(prompt).target_columns(list(items.rows.values())))


def _item_columns(
    schedule: Schedule, groupings: dict[str, str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What names each item, and what else describes it, by its number in the schedule."""
    names, parts, clusters = item_names(schedule), schedule.study.parts, {}
    for task in schedule.tasks.values():
        for n in schedule.shares[task.share] if (column := parts[task.part].data.cluster) else ():
            # A cluster may go by its passage, which is not for a table that gets shared.
            text = schedule.items[n][column or ""]
            clusters[n] = text if len(text) <= LONGEST_GROUP_NAME else digest(text)[:16]
    ids, rows = list(names.values()), [schedule.items[n] for n in names]
    naming = {"item": _categorical(ids) if isinstance(ids[0], str) else np.array(ids, np.int32)}
    if clusters:
        naming["cluster"] = _categorical([clusters.get(n) for n in names])
    groups = {name: _categorical(_group(rows, c)) for c, name in groupings.items()}
    others = groups | {"item_key": _categorical(list(item_keys(schedule).values()))}
    return pd.DataFrame(naming, index=list(names)), pd.DataFrame(others, index=list(names))


def _group(rows: list[dict[str, str]], column: str) -> list[str | None]:
    """Another task's file may lack the column, or have free text in it."""
    cells = (row.get(column) for row in rows)
    return [cell if cell is None or len(cell) <= LONGEST_GROUP_NAME else None for cell in cells]
