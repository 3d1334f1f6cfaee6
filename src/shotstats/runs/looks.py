"""What a run's table says of when it is looked at, and the folder's record of verdicts seen.

The columns travel with the table, so that a copy of it gets the same verdict as the folder.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from shotstats.design.columns import CHOOSING, LOOK, LOOK_NUMBER, LOOK_SHARE, PLANNED, UNTIL_DECIDED
from shotstats.errors import ShotstatsError
from shotstats.runs.atomic import replacing
from shotstats.study.schedule import Horizon, Schedule

SEEN = "verdicts-seen.json"

_LEVEL = ["model", "shots", "wording"]

#: How many rows are scored, by the values of `_LEVEL`.
RowCounts = Counter[tuple[str, int, str]]


@dataclass(frozen=True)
class _Size:
    """A study's size when its verdict was seen, by wording. ``margin`` is a run's in rounds."""

    seed: int
    margin: float | None
    sizes: dict[str, int]

    def grew_into(self, later: "_Size") -> bool:
        shared = self.sizes.keys() & later.sizes.keys()
        larger = any(self.sizes[name] < later.sizes[name] for name in shared)
        return self.seed == later.seed and bool(shared) and (larger or self.margin != later.margin)


_SIZES = TypeAdapter(list[_Size])


def record_verdict(folder: Path, schedule: Schedule) -> None:
    """Note that the study's verdict is being shown. A folder that is read-only cannot grow."""
    seen = _seen(folder)
    if (size := _size(schedule)) not in seen:
        with suppress(OSError), replacing(folder / SEEN) as file:
            file.write(_SIZES.dump_json([*seen, size], indent=2))


def look_number(folder: Path, schedule: Schedule) -> int:
    """1, and one more for each smaller version of the study whose verdict was seen."""
    seen = _seen(folder)
    size = _size(schedule) if seen else None
    return 1 + sum(each.grew_into(size) for each in seen if size)


def count_rows(frame: pd.DataFrame) -> RowCounts:
    """Count each level's rows, without those that were for choosing."""
    frame = frame[frame[LOOK] != CHOOSING] if LOOK in frame else frame
    return Counter(frame.groupby(_LEVEL, observed=True).size().to_dict())  # type: ignore[arg-type]


def with_looks(
    frame: pd.DataFrame, schedule: Schedule, rows: RowCounts, number: int
) -> pd.DataFrame:
    """Add the columns of looks to a part of a table that has ``rows`` in all."""
    horizons: Mapping[tuple[int, str], Horizon] = {
        (each.shots, each.wording): each for each in schedule.horizons()
    }
    groups = frame.groupby(_LEVEL, observed=True, sort=False)
    levels = groups.size().index.tolist()
    # A candidate that lost has no horizon, and its rows are all for choosing.
    found = [horizons.get((n, name), Horizon(n, name, PLANNED, 1)) for _, n, name in levels]
    shares = [min(max(rows[at], 1) / h.rows, 1.0) for at, h in zip(levels, found, strict=True)]
    codes = groups.ngroup().to_numpy()
    kinds = pd.Categorical([each.rule for each in found], [PLANNED, UNTIL_DECIDED, CHOOSING])
    rules = pd.Series(kinds.take(codes), frame.index)
    rules = rules.mask(frame[LOOK] == CHOOSING, CHOOSING) if LOOK in frame else rules
    columns: dict[str, Any] = {
        LOOK: rules,
        LOOK_SHARE: np.array(shares)[codes],
        LOOK_NUMBER: number,
    }
    return frame.drop(columns=LOOK, errors="ignore").assign(**columns)


def _size(schedule: Schedule) -> _Size:
    study, sizes = schedule.study, dict[str, int]()
    if schedule.rounds:
        sizes = {n: schedule.n_available * len(w.instruction) for n, w in study.variants.items()}
        return _Size(study.seed, study.analysis.margin, sizes)
    for each in schedule.horizons():
        sizes[each.wording] = max(sizes.get(each.wording, 0), each.rows)
    return _Size(study.seed, None, sizes)


def _seen(folder: Path) -> list[_Size]:
    try:
        return _SIZES.validate_json((folder / SEEN).read_bytes())
    except FileNotFoundError:
        return []
    except ValidationError:
        raise ShotstatsError(
            f"{folder / SEEN} is damaged. It lists the sizes at which this study's verdict was "
            "seen. Restore it or, if the study never grew after that, remove it."
        ) from None
