"""Results as the values that JSON has."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from shotstats.design.notes import Note


def plain(value: Any) -> Any:
    """Return ``value`` in lists and dictionaries, with ``None`` for an undefined number."""
    if isinstance(value, pd.DataFrame):
        names, columns = list(map(str, value.columns)), (_cells(c) for _, c in value.items())
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    if isinstance(value, Note):
        return str(value)
    if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value


def _cells(column: pd.Series) -> list[Any]:
    if column.dtype == object:
        return list(map(plain, column))
    defined = column.notna() & ~column.isin([math.inf, -math.inf])
    return column.astype(object).where(defined, None).tolist()
