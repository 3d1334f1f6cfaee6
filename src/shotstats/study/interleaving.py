"""The order in which single calls are made, so that a run stopped anywhere is a fair one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from shotstats.study.draws import ranked
from shotstats.study.prompts import Prompt
from shotstats.study.schedule import Schedule

#: Of shape (2, predictions): the position of each one's prompt, and the number of its item.
Predictions = NDArray[np.int64]


def interleaved(schedule: Schedule) -> Iterator[Predictions]:
    """Yield the predictions, one order of one example set at a time.

    Each item is given to every wording before the next item is, and the wordings take turns to
    go first. Items come in random order, since a data file may be sorted.
    """
    groups: dict[Prompt, list[int]] = defaultdict(list)
    for position, prompt in enumerate(schedule.prompts):
        groups[replace(prompt, wording="", phrase=0, shown=())].append(position)
    shares = [ranked(share, schedule.study.seed, "calls") for share in schedule.shares]
    for number, (prompt, positions) in enumerate(groups.items()):
        rows, n = shares[prompt.share], len(positions)
        turns = (number + np.add.outer(np.arange(len(rows)), np.arange(n))) % n  # (items, prompts)
        yield np.stack([np.array(positions)[turns.ravel()], np.repeat(rows, n)])
