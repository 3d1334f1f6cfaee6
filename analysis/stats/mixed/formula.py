"""Turn a formula in lme4's notation and a table into arrays."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd
from formulaic import Formula, ModelMatrix, model_matrix
from formulaic.errors import FormulaicError
from scipy.sparse import csr_array

from shotstats.analysis.stats.arrays import Codes, Floats, combine
from shotstats.analysis.stats.checks import finite_numbers, label_codes
from shotstats.errors import ShotstatsError, count, suggestion

_QUOTED = re.compile(r"`[^`]*`|'[^']*'|\"[^\"]*\"")
_NAME = re.compile(r"`([^`]+)`|([\w.]+)")
_EXAMPLE = "y ~ x + (1|a) + (1|a:b)"


@dataclass(frozen=True)
class ModelArrays:
    """The outcomes (n,), the fixed effects (n, p) with their names, and each term's groups."""

    y: Floats
    x: "csr_array[np.float64]"
    names: Sequence[str]
    groups: Mapping[str, Codes]


def model_arrays(formula: str, frame: pd.DataFrame) -> ModelArrays:
    """Evaluate ``formula`` on every row of ``frame``. Formulaic reads all but the random terms."""
    sides = _split(formula, "~") if isinstance(formula, str) else []
    if len(sides) != 2 or not sides[0].strip():
        raise ShotstatsError(f"The formula must have the form {_EXAMPLE!r}, not {formula!r}.")
    fixed, terms = "1", list[tuple[str, ...]]()
    for part in _split(f"+{sides[1].strip()}", "+-", keep=True)[1:]:
        if _is_random(part):
            terms += _random_terms(part)
        else:
            fixed += f" {part}"
    if not terms:
        raise ShotstatsError(f"The formula has no random term. Add one, as in {_EXAMPLE!r}.")
    groups = {}
    for term in terms:
        columns = (label_codes(_column(frame, name), len(frame), repr(name)) for name in term)
        groups[":".join(term)] = combine(columns, len(frame))
    y, x = _outcome(sides[0].strip(), frame), _matrix(fixed, frame)
    return ModelArrays(y, csr_array(x, dtype=float), x.model_spec.column_names, groups)


def _outcome(text: str, frame: pd.DataFrame) -> Floats:
    if len(_split(text, "+-*/:^|")) > 1:  # a formula's operators are not arithmetic
        raise ShotstatsError(f"To compute the outcome {text!r}, write it in Python within I(...).")
    y = _matrix(f"0 + {text}", frame)
    if y.shape[1] != 1 or y.model_spec.factor_contrasts:
        raise ShotstatsError(f"The outcome {text!r} must be one column of numbers.")
    return np.asarray(y.toarray()[:, 0], dtype=float)


def _split(text: str, separators: str, *, keep: bool = False) -> list[str]:
    """Split outside brackets and quotes. With ``keep``, a part starts with its separator."""
    bare = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)
    depths = list(accumulate((each in "([{") - (each in ")]}") for each in bare))
    if depths and (depths[-1] or min(depths) < 0):
        raise ShotstatsError(f"The brackets in {text!r} do not match.")
    cuts = [at for at, each in enumerate(bare) if each in separators and not depths[at]]
    starts = [0, *(at + (not keep) for at in cuts)]
    return [text[start:end] for start, end in zip(starts, [*cuts, len(text)], strict=True)]


def _is_random(part: str) -> bool:
    """Whether it has a bar that is not within a call, such as ``I(a | b)``."""
    bare = _QUOTED.sub("_", part)
    return "|" in re.sub(r"\w\(.*\)|\{.*\}", "", bare)


def _random_terms(part: str) -> Iterator[tuple[str, ...]]:
    """Each term's columns: ``(1|a/b)`` stands for ``a`` and ``a:b``."""
    shown = part.removeprefix("+").strip()
    match = re.fullmatch(r"\(\s*1\s*\|(.*)\)", shown, re.DOTALL)
    if not match:
        raise ShotstatsError(
            f"{shown!r} is not a random intercept, such as (1|a), added on its own. Random slopes "
            "cannot be fitted. If the effect of a factor x varies with a, add (1|a) + (1|a:x)."
        )
    outer: tuple[str, ...] = ()
    for step in _split(match[1], "/"):
        names = [_NAME.fullmatch(name.strip()) for name in _split(step, ":")]
        if not all(names):
            raise ShotstatsError(
                f"After the bar in {shown!r}, give columns joined by : or /. Put a name that has "
                "spaces or signs in `backticks`."
            )
        yield (outer := (*outer, *(name[1] or name[2] for name in names if name)))


def _column(frame: pd.DataFrame, name: str) -> "pd.Series":
    if name not in frame.columns:
        raise ShotstatsError(f"The table has no column {name!r}. {suggestion(name, frame.columns)}")
    if (n_columns := list(frame.columns).count(name)) > 1:
        raise ShotstatsError(f"The table has {n_columns} columns named {name!r}. Rename one.")
    column = frame[name]
    if n_missing := int(column.isna().sum()):
        raise ShotstatsError(
            f"{name!r} has {count(n_missing, 'missing value')}. Fill them, or leave those rows "
            f"out with frame.dropna(subset={name!r})."
        )
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories().reset_index(drop=True)
    return pd.Series(column.to_numpy()).infer_objects()  # formulaic misreads nullable types


def _columns_of(formula: Formula, terms: str, frame: pd.DataFrame) -> set[str]:
    """Formulaic's own list lacks the arguments of transforms, and cuts names at a dot."""
    words = {name[1] or name[2] for name in _NAME.finditer(re.sub(r"[\w.]+\(", "(", terms))}
    found = {word for word in words if word in frame.columns}
    listed = {str(name) for name in formula.required_variables}
    return found | (listed - {name.partition(".")[0] for name in found})


def _matrix(terms: str, frame: pd.DataFrame) -> ModelMatrix:
    try:
        formula = Formula(terms)
        columns = {
            name: _column(frame, name) for name in sorted(_columns_of(formula, terms, frame))
        }
        rows = pd.DataFrame(columns, index=range(len(frame)))
        with np.errstate(all="ignore"):
            matrix = model_matrix(formula, rows, context={}, na_action="raise", output="sparse")
    except ShotstatsError:
        raise
    except (FormulaicError, SyntaxError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise ShotstatsError(f"The formula cannot be evaluated. {cause}") from error
    finite_numbers(matrix.data, repr(terms.removeprefix("0 +").removeprefix("1 +").strip()))
    return matrix
