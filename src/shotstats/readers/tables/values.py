"""Cells as numbers, for an outcome, or as names, for the factor and the design."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shotstats.errors import ShotstatsError
from shotstats.readers.files import text_column

#: What R, pandas, Excel and people write where there is no number.
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "-", "–", "—"})

PREFERENCES = {
    **dict.fromkeys(("win", "wins", "won"), 1.0),
    **dict.fromkeys(("tie", "ties", "tied", "draw", "draws"), 0.5),
    **dict.fromkeys(("loss", "losses", "lose", "lost"), 0.0),
}
_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "pass", "passed", "correct", "right"), 1.0),
    **dict.fromkeys(("false", "no", "n", "fail", "failed", "incorrect", "wrong"), 0.0),
    # Excel writes its booleans in the language of the desktop.
    **dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), 1.0),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar"), 0.0),
    **PREFERENCES,
}
_NUMBER = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]+)?"
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2},[0-9]{3}"
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,17})(?:[.,]0+)?")


def distinct(column: pd.Series) -> tuple[NDArray[np.integer], pd.Series]:
    """Return each row's code, and the stripped text of each code in order of appearance."""
    if column.dtype == object:
        column = text_column(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, seen = pd.factorize(column.cat.codes.to_numpy())
        values = pd.Categorical.from_codes(seen, dtype=column.dtype)
        return codes, text_column(pd.Series(values)).str.strip()
    codes, uniques = pd.factorize(column, use_na_sentinel=False)
    return codes, text_column(pd.Series(uniques)).str.strip()


def as_levels(column: pd.Series, rename: Callable[[str], str] | None = None) -> pd.Series:
    """Return a column as categories of stripped text, missing where it is empty."""
    codes, words = distinct(column)
    if rename:
        words = words.map(rename)
    merged, names = pd.factorize(words.mask(words == ""))
    values = pd.Categorical.from_codes(merged.astype(np.int32)[codes], names.astype("str"))
    return pd.Series(values, index=column.index)


def constant(value: str, frame: pd.DataFrame) -> pd.Series:
    """Return a column for ``frame`` that holds one level."""
    codes = np.zeros(len(frame), dtype=np.int8)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index([value])), index=frame.index)


def as_design(column: pd.Series) -> pd.Series:
    """Return a column of identifiers as whole numbers if all are, and otherwise as levels."""
    if pd.api.types.is_integer_dtype(column.dtype):
        return column
    codes, words = distinct(column)
    numbers: list[int | None] = []
    for word in words.tolist():
        whole = _WHOLE.fullmatch(word)
        if not whole and word.lower() not in MISSING:
            return as_levels(column)
        numbers.append(int(whole[1]) if whole else None)
    if not any(number is not None for number in numbers) and (words != "").any():
        return as_levels(column)
    values = pd.array(numbers, dtype="Int64" if None in numbers else "int64")
    return pd.Series(values.take(codes), index=column.index)


def as_numbers(column: pd.Series, title: str) -> pd.Series:
    """Return an outcome as numbers, NaN where it is missing.

    Examples
    --------
    >>> as_numbers(pd.Series([" Yes", "FALSE", "0,25", "61%", "NA"]), "results").tolist()
    [1.0, 0.0, 0.25, 0.61, nan]
    """

    def refuse(row: int, problem: str) -> ShotstatsError:
        value = str(column.iloc[row])[:60]
        return ShotstatsError(
            f"{title}, data row {row + 1:,}: {value!r} in column {column.name!r} {problem}"
        )

    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        codes, words = distinct(column)
        parsed = _parse(words, lambda code, problem: refuse(int(np.argmax(codes == code)), problem))
        numbers = parsed[codes]
    if (infinite := np.abs(numbers) > 1e150).any():
        raise refuse(int(np.argmax(infinite)), "is too large to average. Leave the cell empty.")
    return pd.Series(numbers, index=column.index, copy=False)


def _parse(words: pd.Series, refuse: Callable[[int, str], ShotstatsError]) -> NDArray[np.floating]:
    words = words.str.lower().str.replace("−", "-")
    digits = words.str.removesuffix("%").str.rstrip()
    numeric = digits.str.fullmatch(_NUMBER)
    if (unknown := ~(numeric | words.isin(_WORDS) | words.isin(MISSING))).any():
        raise refuse(
            int(np.argmax(unknown)),
            "is not an outcome. Write a plain number, true/false, yes/no or win/loss/tie, "
            "and leave the cell empty where there is none.",
        )
    commas = numeric & digits.str.contains(",", regex=False)
    points = numeric & digits.str.contains(".", regex=False)
    thousands = digits.str.fullmatch(_THOUSANDS) | digits.str.replace(".", ",").str.fullmatch(
        _THOUSANDS
    )
    if commas.any() and (doubt := thousands & bool(points.any() or thousands[commas].all())).any():
        raise refuse(
            int(np.argmax(doubt)),
            "could hold a decimal mark or a thousands separator. Write every number with a "
            "decimal point and no separator.",
        )
    percent = numeric & words.str.endswith("%")
    plain = digits.where(numeric).str.replace(",", ".").astype("float64[pyarrow]")
    numbers = plain.to_numpy(dtype=float, na_value=np.nan)
    if percent.any() and (bare := ~percent & (np.abs(numbers) > 1)).any():
        raise refuse(int(np.argmax(bare)), "lacks the % sign that other rows have. Add it.")
    numbers = np.where(percent, numbers / 100, numbers)
    numbers[~numeric] = [_WORDS.get(word, np.nan) for word in words[~numeric]]
    return numbers


def cell_codes(frame: pd.DataFrame, columns: Sequence[str]) -> NDArray[np.int64]:
    """Return a number for each row, equal where the rows agree in all of ``columns``."""
    key, size = np.zeros(len(frame), dtype=np.int64), 1
    for name in columns:
        column = frame[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, width = column.cat.codes.to_numpy(), len(column.cat.categories) + 1
        else:
            codes, values = pd.factorize(text_column(column) if column.dtype == object else column)
            width = len(values) + 1
        if size * width >= 2**62:
            key, seen = pd.factorize(key)
            size = len(seen)
        key *= width
        key += codes
        key += 1
        size *= width
    return key


def n_cells(frame: pd.DataFrame, columns: Sequence[str]) -> int:
    """Count the combinations of ``columns`` that occur."""
    key = cell_codes(frame, columns)
    key.sort()
    return int(np.count_nonzero(key[1:] != key[:-1])) + bool(len(key))
