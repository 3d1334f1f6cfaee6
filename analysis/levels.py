"""A long table, split into the groups that are analysed apart and the levels within them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from shotstats.analysis.checked.scores import Correction
from shotstats.analysis.question import Question
from shotstats.analysis.results import Group
from shotstats.analysis.scale import Scale, scale_of
from shotstats.analysis.sequential.looks import FINAL, Look, look_of
from shotstats.analysis.stats.arrays import Codes, Floats, combine, lookup
from shotstats.analysis.stats.observations import Observations
from shotstats.analysis.weights import by_set
from shotstats.design.columns import APART, COUNT, REPEAT, UNREADABLE
from shotstats.design.factors import CLUSTER, ITEM, ORDER, PHRASE, ROW, SET, TASK, Design
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, suggestion

_BLANK = 0  # the code of an empty cell
_KEPT_IF_CONSTANT = (PHRASE.name, SET.name, ORDER.name, ITEM.name, REPEAT)
_LARGEST_OUTCOME = 1e60  # its fourth power is still a float
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, kw_only=True)
class Level:
    """One level of the factor within one group.

    Attributes
    ----------
    observations
        Repeats are averaged. In a table with no design column, the only factor is ``"row"``.
    answers, rows
        The same with nothing averaged or corrected, and the place of each in the table.
    all_orders
        Every set has each order of its examples.
    unnamed_items
        There is no item column and every cell has several rows, which were averaged.
    n_counted
        How many items each value is the mean of, in a table of counts; else 0.
    n_unreadable
        Replies in which no answer could be found, and which count as wrong.
    correction
        How the observations were made from a judge's scores, if some were checked.
    """

    name: str
    observations: Observations
    answers: Observations
    rows: Codes
    all_orders: bool
    unnamed_items: bool
    n_rows: int
    n_missing: int
    n_counted: int = 0
    n_unreadable: int = 0
    correction: Correction | None = None
    look: Look = FINAL


@dataclass(frozen=True, kw_only=True)
class Split:
    """A table's groups, each with its levels by name, in natural order.

    Attributes
    ----------
    set_names
        The name of each code of ``"set"``.
    span
        The outcome's observed range, or a stand-in if it is constant.
    shared_phrases
        The levels were given the same paraphrases, as when models are compared on one wording.
    never_shared
        Factors whose values are not the same under two levels, whatever their names.
    tasks_have_own_sets
        The tasks are known to have different examples, even where their sets have one name.
    """

    groups: tuple[tuple[Group, Mapping[str, Level]], ...]
    design: Design
    set_names: Sequence[str]
    scale: Scale
    span: float
    shared_phrases: bool
    never_shared: tuple[str, ...] = ()
    tasks_have_own_sets: bool = False
    task_weights: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[Note, ...]

    def by_set_name(self, observations: Observations) -> dict[str, float]:
        """Each set's mean under its name; empty when there are no sets."""
        if SET.name not in observations.codes:
            return {}
        means = by_set(observations)
        names = (self.set_names[code] for code in means.codes[SET.name].tolist())
        return dict(zip(names, means.values.tolist(), strict=True))


@dataclass(frozen=True)
class Column:
    """A column's code at each row, and each code's value."""

    codes: Codes
    names: Sequence[object]


def split(frame: pd.DataFrame, question: Question) -> Split:
    """Code the design, and split the rows by group and level.

    Rows with no outcome are counted and left out. Rows that nothing tells apart are refused.
    """
    if question.checks:
        from shotstats.analysis.checked.levels import split_corrected  # which builds on this

        return split_corrected(frame, question)
    values = _outcomes(frame, question)
    scale = scale_of(values, question.outcome, question.unit)
    keys = [*group_columns(frame, question), question.factor]
    known = (*question.design.names, REPEAT)
    design = [name for name in known if name in frame and name not in keys]
    columns = {name: encode(frame[name]) for name in (*keys, *design)}
    # One judge of every row, like any such constant, does not place the rows in a design.
    design = [name for name in design if name in _KEPT_IF_CONSTANT or np.ptp(columns[name].codes)]
    if not columns[question.factor].codes.all():
        raise ShotstatsError(f"Some rows have no {question.factor!r}; fill or remove them.")
    notes = []
    if ORDER.name in design and SET.name not in keys and _has_no_sets(columns):
        columns[SET.name] = columns.pop(ORDER.name)
        design = [
            name for name in known if name == SET.name or (name in design and name in columns)
        ]
        notes.append(
            Note(
                "orders_as_sets", "The table has orders but no sets, so each order counts as a set."
            )
        )

    cell = combine((columns[name].codes for name in keys), len(frame))
    parts = np.split(np.argsort(cell, kind="stable"), np.cumsum(np.bincount(cell))[:-1])
    groups: dict[tuple[tuple[str, object], ...], dict[str, Level]] = {}
    for rows in parts:
        place = {name: columns[name].names[columns[name].codes[rows[0]]] for name in keys}
        place = {name: value for name, value in place.items() if value is not None}
        level = _level(rows, values, {name: columns[name] for name in design}, place, question)
        group = tuple(item for item in place.items() if item[0] != question.factor)
        if level is None:
            notes.append(
                Note(
                    "no_outcomes",
                    "Left out {place}: none of its rows has an outcome.",
                    place=describe(place),
                )
            )
        else:
            level = _with_counts(level, frame, rows[~np.isnan(values[rows])], scale, place)
            groups.setdefault(group, {})[level.name] = replace(level, look=look_of(frame, rows))
    notes += _notes([level for levels in groups.values() for level in levels.values()], values)

    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return Split(
        groups=tuple((dict(group), levels) for group, levels in groups.items()),
        design=question.design,
        set_names=["", *map(str, columns[SET.name].names[1:] if SET.name in columns else ())],
        scale=scale,
        span=high - low or max(abs(high), 1.0),
        shared_phrases="wording" in keys[:-1] or question.factor in (*APART, "calibration"),
        never_shared=(CLUSTER.name, ITEM.name) * _tasks_have_own_items(frame, question),
        tasks_have_own_sets=_tasks_have_own_sets(frame),
        task_weights=question.task_weights,
        notes=tuple(notes),
    )


def group_columns(frame: pd.DataFrame, question: Question) -> list[str]:
    """The columns whose groups are analysed apart."""
    apart = [name for name in (*APART, "wording") if name in frame] + list(question.by)
    return [name for name in dict.fromkeys(apart) if name != question.factor]


def rows_of(frame: pd.DataFrame, group: Group) -> pd.DataFrame:
    """Return the rows of one group."""
    for name, value in group.items():
        frame = frame[frame[name] == value]
    return frame


def all_orders(*levels: Level) -> bool:
    """Whether every one of ``levels`` that has orders has them all."""
    ordered = [level for level in levels if ORDER.name in level.observations.codes]
    return bool(ordered) and all(level.all_orders for level in ordered)


def describe(place: Group) -> str:
    """Name a group or a cell for a message.

    Examples
    --------
    >>> describe({"model": "gpt2", "shots": 4})
    "model 'gpt2', shots 4"
    """
    return ", ".join(f"{name} {value!r}" for name, value in place.items())


def _notes(levels: Sequence[Level], values: Floats) -> Iterator[Note]:
    if any(level.unnamed_items for level in levels):
        yield Note(
            "unnamed_items",
            "The table has no item column, so the rows of each prompt were averaged. "
            "If a column names the items, pass --column item=NAME.",
        )
    if n_missing := int(np.isnan(values).sum()):
        yield Note(
            "missing",
            "Left out {n:,} of {total:,} rows for having no outcome.",
            n=n_missing,
            total=len(values),
        )


def _has_no_sets(columns: Mapping[str, Column]) -> bool:
    has_sets = SET.name in columns and columns[SET.name].codes.any()
    return not has_sets and int(columns[ORDER.name].codes.max()) > 1


def _outcomes(frame: pd.DataFrame, question: Question) -> Floats:
    for name in (question.factor, question.outcome, *question.by):
        if name not in frame:
            raise ShotstatsError(f"The table has no column {name!r}. {suggestion(name, frame)}")
    values = frame[question.outcome].to_numpy(dtype=np.float64, na_value=np.nan)
    if np.isnan(values).all():
        raise ShotstatsError(f"No row has a value of {question.outcome!r}; name another outcome.")
    if n_huge := int((np.abs(values) > _LARGEST_OUTCOME).sum()):
        raise ShotstatsError(
            f"{question.outcome!r} is infinite, or beyond {_LARGEST_OUTCOME:g}, in {n_huge:,} of "
            "the rows, so it has no mean. Cap those values, or name another outcome."
        )
    return values


def encode(column: "pd.Series[str]") -> Column:
    """Code a column in natural order, with `_BLANK` for an empty cell."""
    codes, uniques = pd.factorize(column)
    found = np.asarray(uniques)
    if found.dtype.kind in "iu" and found.min(initial=0) == 0:
        ranked = np.argsort(found)
        ordered = found[ranked].tolist()
    else:
        names = [int(n) if isinstance(n, float) and n.is_integer() else n for n in uniques.tolist()]
        keys = {at: _natural(str(name)) for at, name in enumerate(names) if name != ""}
        ranked = np.array(sorted(keys, key=keys.__getitem__), dtype=np.intp)
        ordered = [names[at] for at in ranked.tolist()]
    recode = np.full(len(found) + 1, _BLANK, dtype=np.int32)  # the last is for pandas' -1
    recode[ranked] = np.arange(1, len(ranked) + 1)
    return Column(recode[codes], [None, *ordered])


@lru_cache(maxsize=2**16)  # a table is split again for each alternative to its verdicts
def _natural(text: str) -> tuple[str, str]:
    """A key that sorts "set 2" before "set 10"."""
    if text.isdecimal():
        return text.zfill(20), text
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), text.casefold()), text


def _level(
    rows: Codes, values: Floats, design: Mapping[str, Column], place: Group, question: Question
) -> Level | None:
    scored = rows[~np.isnan(values[rows])]
    if not len(scored):
        return None
    codes = _design_codes(scored, design, place)
    observations = answers = Observations(codes or {ROW: np.arange(len(scored))}, values[scored])
    counts = np.bincount(observations.index(*observations.codes))
    unnamed_items = ITEM.name not in codes and counts.min() > 1
    if counts.max() > 1 and not unnamed_items:
        raise _duplicates(observations, counts, design, place)
    if unnamed_items or REPEAT in codes:
        observations = observations.mean_by(*(name for name in codes if name != REPEAT))
    return Level(
        name=str(place[question.factor]),
        observations=observations,
        answers=answers,
        rows=scored,
        all_orders=_has_all_orders(observations, place.get("shots")),
        unnamed_items=bool(unnamed_items),
        n_rows=len(scored),
        n_missing=len(rows) - len(scored),
    )


def _with_counts(
    level: Level, frame: pd.DataFrame, rows: Codes, scale: Scale, place: Group
) -> Level:
    """Count a level's unreadable replies and, in a table of counts, its items."""
    if UNREADABLE in frame:
        level = replace(level, n_unreadable=int(frame[UNREADABLE].iloc[rows].sum()))
    sample = level.observations
    if COUNT not in frame or COUNT in place or ITEM.name in sample.codes or not scale.is_bounded:
        return level
    counts = pd.to_numeric(frame[COUNT].iloc[rows], errors="coerce").to_numpy(
        float, na_value=np.nan
    )
    if not np.all((counts >= 1) & (counts % 1 == 0)):
        raise ShotstatsError(
            f"The column {COUNT!r} says how many items a row stands for, but for {describe(place)} "
            "it is not a whole number above 0. Fix it, or rename it if it means something else."
        )
    if counts.max() == 1:
        return level
    if level.unnamed_items or (ROW in sample.codes and len(sample) > 1):
        raise ShotstatsError(
            f"For {describe(place)}, nothing says whether the rows count the same items or others. "
            "Name the column that tells them apart: --column repeat=NAME or --column set=NAME for "
            "the same items, and --column task=NAME for others."
        )
    # Each cluster has items of its own, and the clusters' spread shows their noise.
    n = 0 if CLUSTER.name in sample.codes else round(float(counts.mean()))
    return replace(level, observations=sample.mean_over(ROW), n_counted=n)


def _tasks_have_own_items(frame: pd.DataFrame, question: Question) -> bool:
    """Where tasks are compared, one id is two items unless their content shows otherwise."""
    if question.factor != TASK.name or not {ITEM.name, "item_key"} <= set(frame):
        return question.factor == TASK.name
    return bool(frame.groupby(ITEM.name, observed=True)["item_key"].nunique().max() > 1)


def _tasks_have_own_sets(frame: pd.DataFrame) -> bool:
    if not {TASK.name, "set_key"} <= set(frame):
        return False
    tasks = frame.groupby("set_key", observed=True)[TASK.name].nunique()
    return bool(tasks.max() == 1)


def _design_codes(rows: Codes, design: Mapping[str, Column], place: Group) -> dict[str, Codes]:
    """The design columns that apply to these rows."""
    codes = {name: each for name, column in design.items() if (each := column.codes[rows]).any()}
    for name in (SET.name, CLUSTER.name, ITEM.name):
        if name in codes and not codes[name].all():
            raise ShotstatsError(
                f"For {describe(place)}, some rows have a value of {name!r} and others have none. "
                "Fill the column, or tell the two kinds of row apart with --by."
            )
    # With no examples, one set is only a filler. So is one order, with no set.
    zero_shot = str(place.get("shots")) == "0"
    for name in (SET.name, ORDER.name) if zero_shot else () if SET.name in codes else (ORDER.name,):
        if name in codes and np.ptp(codes[name]) == 0:
            del codes[name]
    if ORDER.name in codes and SET.name not in codes:  # the orders of one set, as under --by set
        codes = {SET.name: np.full_like(codes[ORDER.name], _BLANK), **codes}
    return codes


def _duplicates(
    rows: Observations, counts: Codes, design: Mapping[str, Column], place: Group
) -> ShotstatsError:
    first = int(np.argmax(counts > 1))
    row = int(np.argmax(rows.index(*rows.codes) == first))
    cell = {
        name: design[name].names[codes[row]] for name, codes in rows.codes.items() if codes[row]
    }
    return ShotstatsError(
        f"Duplicate rows: {describe({**place, **cell})} occurs {counts[first]:,} times "
        f"({len(rows) - len(counts):,} extra rows at that level). Remove them if they are copies. "
        "Otherwise name the column that tells them apart: --column item=NAME, --column set=NAME, "
        "--column repeat=NAME to average them, or --by NAME to analyse them apart."
    )


def _has_all_orders(observations: Observations, shots: object) -> bool:
    if ORDER.name not in observations.codes or not re.fullmatch(r"\d\d?", str(shots)):
        return False
    owner = lookup(observations.index(SET.name, ORDER.name), observations.index(SET.name))
    return set(np.bincount(owner).tolist()) == {math.factorial(int(str(shots)))}
