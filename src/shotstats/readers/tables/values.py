"""Cells as numbers, for an outcome, or as names, for the factor and the design."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shotstats.errors import ShotstatsError
from shotstats.readers.files import text_column
from shotstats.readers.files.header import fold

#: What R, pandas, Excel and people write where there is no number.
MISSING = frozenset(
    {"", "na", "n/a", "nan", "<na>", "null", "none", "-", "–", "—"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
)

#: As a value of ``--missing``, this says that every number is a score.
NO_CODE = "none"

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
#: A number with any marks, whose meaning is for its whole column to show.
NUMBER_LIKE = "[-+−]?[0-9., '’\u00a0\u202f]*[0-9][.]?(?:[eE][-+]?[0-9]+)?[ \u00a0\u202f]?%?"
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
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


def as_levels(column: pd.Series, rename: Callable[[str], str | None] | None = None) -> pd.Series:
    """Return a column as categories of stripped text, missing where it is empty."""
    codes, words = distinct(column)
    if rename:
        words = words.map(rename)
    merged, names = pd.factorize(words.mask(words == ""))
    values = pd.Categorical.from_codes(merged.astype(np.int32)[codes], names.astype("str"))
    return pd.Series(values, index=column.index)


def class_name(cell: str) -> str:
    """Return the form in which labels are compared."""
    # A column of numbers with a gap in it is written as 1.0 where its neighbour has 1.
    return re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", fold(cell))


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


def holds_outcomes(column: pd.Series) -> bool:
    """Tell whether most cells are outcomes, so that a slip in one is refused, not skipped."""
    cells = text_column(column).str.strip().str.lower()
    sample = cells[cells != ""].head(20)
    readable = sample.str.fullmatch(NUMBER_LIKE) | sample.isin(_WORDS) | sample.isin(MISSING)
    return 2 * int(readable.sum()) > len(sample)


def without_codes(column: pd.Series, missing: Sequence[str]) -> pd.Series:
    """Return a column that is empty where it held one of the user's codes for a failure."""
    if not (missing := [code for code in missing if code != NO_CODE]):
        return column
    codes, words = distinct(column)
    failed = _plain(words).isin(_plain(pd.Series(missing, dtype="str"))).to_numpy()[codes]
    kept = column if column.dtype.kind in "if" else text_column(column)
    return kept.mask(failed | column.isna())


def _plain(words: pd.Series) -> pd.Series:
    return (
        words.str.strip().str.lower().str.replace("−", "-").str.replace(r"[.,]0+$", "", regex=True)
    )


def as_numbers(column: pd.Series, title: str, *, semicolons: bool = False) -> pd.Series:
    """Return an outcome as numbers, NaN where it is missing.

    In a file with ``semicolons`` between its cells, a point may well mark thousands.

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
        parsed = _parse(
            words, lambda code, problem: refuse(int(np.argmax(codes == code)), problem), semicolons
        )
        numbers = parsed[codes]
    if (infinite := np.abs(numbers) > 1e150).any():
        raise refuse(int(np.argmax(infinite)), "is too large to average. Leave the cell empty.")
    return pd.Series(numbers, index=column.index, copy=False)


def _parse(
    words: pd.Series, refuse: Callable[[int, str], ShotstatsError], semicolons: bool
) -> NDArray[np.floating]:
    words = words.str.lower().str.replace("−", "-")
    digits = words.str.removesuffix("%").str.rstrip()
    numeric, known = digits.str.fullmatch(_NUMBER), words.isin(_WORDS) | words.isin(MISSING)
    if not (numeric | known).all():
        digits = _without_thousands_marks(digits)
        numeric = digits.str.fullmatch(_NUMBER)
    elif (doubt := _mark_in_doubt(digits, numeric, semicolons)).any():
        raise refuse(
            int(np.argmax(doubt)),
            "could hold a decimal mark or a thousands separator. Write the numbers with no "
            "separator, and any decimals with a point and a fourth digit, as in 1.2340.",
        )
    if (unknown := ~(numeric | known)).any():
        raise refuse(
            int(np.argmax(unknown)),
            "is not an outcome. Write a plain number, true/false, yes/no or win/loss/tie, "
            "and leave the cell empty where there is none, or name its code with --missing.",
        )
    percent = numeric & words.str.endswith("%")
    plain = digits.where(numeric).str.replace(",", ".").astype("float64[pyarrow]")
    numbers = plain.to_numpy(dtype=float, na_value=np.nan)
    if percent.any() and (bare := ~percent & (np.abs(numbers) > 1)).any():
        raise refuse(
            int(np.argmax(bare)),
            "lacks the % sign that other rows have. Add it, or delete any rows of totals.",
        )
    numbers = np.where(percent, numbers / 100, numbers)
    numbers[~numeric] = [_WORDS.get(word, np.nan) for word in words[~numeric]]
    return numbers


def _without_thousands_marks(digits: pd.Series) -> pd.Series:
    """Take out a mark that some cell proves to be one: 1 234, 1,234,567 or 1.234,5."""
    for mark, decimal in ((",", "[.]"), ("[.]", ","), ("[ '’\u00a0\u202f]", "[.,]")):
        grouped = digits.str.fullmatch(
            rf"[+-]?[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+(?:{decimal}[0-9]+)?"
        )
        proven = (grouped & ~digits.str.fullmatch(_NUMBER)).any()
        if proven and (grouped == digits.str.contains(mark)).all():
            return digits.str.replace(mark, "", regex=True)
    return digits


def _mark_in_doubt(digits: pd.Series, numeric: pd.Series, semicolons: bool) -> pd.Series:
    """Mark the numbers such as 1,234 and 1.234, unless the others show what the mark is."""
    either = digits.str.fullmatch(_THOUSANDS)
    if not either.any():
        return either
    commas, points = (numeric & digits.str.contains(mark, regex=False) for mark in ",.")
    if commas.any():
        return either & bool(points.any() or either[commas].all())
    if not either[points].all():
        return either & False
    # 987 beside 1.012 is far likelier to be near it than a thousand times as large.
    sizes = digits[numeric].astype("float64[pyarrow]").abs()
    return either & bool(semicolons or (sizes[~points] >= 50 * sizes[points].min()).any())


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


def follows(codes: NDArray[np.integer], cells: NDArray[np.integer]) -> bool:
    """Tell whether all the rows of each cell have one code. Cells are numbers from 0."""
    if cells.max() > 2 * len(cells):
        cells, _ = pd.factorize(cells)
    each = np.empty(cells.max() + 1, codes.dtype)
    each[cells] = codes
    return bool((each[cells] == codes).all())


def n_cells(frame: pd.DataFrame, columns: Sequence[str]) -> int:
    """Count the combinations of ``columns`` that occur."""
    key = cell_codes(frame, columns)
    key.sort()
    return int(np.count_nonzero(key[1:] != key[:-1])) + bool(len(key))
