"""Outcomes that must not be averaged as they stand: failure codes, and two scales in one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shotstats.design.columns import APART
from shotstats.design.notes import Note
from shotstats.design.outcome_names import is_amount, is_rate, is_score, is_signed
from shotstats.errors import ShotstatsError, count, listing
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.tables.values import NO_CODE, cell_codes

_CODES = (-1, -9, -99, -100, -999, -9999, 9, 99, 999, 9999)


def check_scores(
    parts: Sequence[Part], factor: str, outcome: str, request: ReadOptions
) -> list[Note]:
    """Refuse failure codes and mixed scales. Returns a caveat where a code cannot be ruled out."""
    parts = [p for p in parts if outcome in p.frame and p.table.sources[0].kind != "run"]
    if not any(p.frame[outcome].min() < 0 or p.frame[outcome].max() > 1 for p in parts):
        return []
    values = np.concatenate([part.frame[outcome].to_numpy(dtype=float) for part in parts])
    caveats = [] if NO_CODE in request.missing else _check_codes(parts, values, factor, outcome)
    positive = values[values > 0]
    could_mix = len(positive) and positive.min() <= 1 < positive.max() <= 100
    no_rate = request.unit not in (None, "%") or is_amount(outcome) or is_signed(outcome)
    if could_mix and np.nanmin(values) >= 0 and not no_rate:
        _check_scales(parts, factor, outcome)
    return caveats


def _check_codes(
    parts: Sequence[Part], values: np.ndarray, factor: str, outcome: str
) -> list[Note]:
    """A code is a customary number that lies off the scale of all the other values."""
    ends = (np.nanmin(values), np.nanmax(values))
    # Whatever its name, a column that counts up to 2 or 5 is no rate.
    rate = is_rate(outcome) and not 1 < ends[1] < 9
    for code in (int(end) for end in ends if end in _CODES or (rate and end < 0 and end % 1 == 0)):
        # Codes may come in pairs, such as -1 and -99.
        rest = values[~np.isin(values, [code, *(c for c in _CODES if c < 0)]) & ~np.isnan(values)]
        largest = np.abs(rest).max(initial=0)
        if code > 0:
            off = 0 < 9 * largest <= code and (code > 9 or rate)
        elif is_signed(outcome) or (rest < 0).any():
            off = 0 < 9 * max(largest, 2) <= -code
        else:
            off = True
        if not off:
            continue
        holder = next(part for part in parts if (part.frame[outcome] == code).any())
        rows = count(int((holder.frame[outcome] == code).sum()), "row")
        is_step = code == -1 and _is_lowest_step(values, rest, rate=rate)
        if is_step and not _spares_a_level(parts, factor, outcome, float(np.mean(values < 0))):
            template = (
                "−1 in {outcome!r} is taken as the lowest score. If it marks a failure, "
                "use --missing=-1."
            )
            return [Note("minus_one_scored", template, outcome=outcome)]
        raise ShotstatsError(
            f"In {holder.title}, {outcome!r} is {code} in {rows}, off the scale of the others. "
            f"If that marks a failure, use --missing={code}, and those rows have no outcome; if "
            f"it is a score, use --missing={NO_CODE}."
        )
    return []


def _is_lowest_step(values: np.ndarray, rest: np.ndarray, *, rate: bool) -> bool:
    """Tell whether −1 could end a short scale, being too common for failures."""
    steps, n = set(np.unique(rest).tolist()), int(np.sum(values == -1))
    if rate:
        return steps == {1} and 2 * n > len(rest)  # right and wrong, written as 1 and −1
    return steps <= {0, 1} or (steps == {0, 1, 2} and n >= int(np.sum(rest == 2)))


def _spares_a_level(parts: Sequence[Part], factor: str, outcome: str, share: float) -> bool:
    """Tell whether a level has no −1, though five or more were to be expected of a scale."""
    rows = pd.concat([part.frame[[factor, outcome]] for part in parts])
    levels = rows.groupby(factor, observed=True)[outcome].agg(["min", "count"])
    return bool(((levels["min"] >= 0) & (levels["count"] * share >= 5)).any())


def _check_scales(parts: Sequence[Part], factor: str, outcome: str) -> None:
    """Refuse fractions beside percentages: in two files, levels, tasks or cells."""
    apart = 10 if is_score(outcome) else 30
    typical: dict[tuple[object, ...], list[tuple[float, str]]] = {}
    for part in parts:
        frame = part.frame[part.frame[outcome] > 0]
        groups = [name for name in APART if name in frame and name != factor]
        for _, rows in frame.groupby(cell_codes(frame, [factor, *groups])):
            level, *group = (str(rows[name].iloc[0]) for name in (factor, *groups))
            values, where = rows[outcome], f"{listing([level, *group])} in {part.title}"
            low, high = values[values <= 1], values[values > 1]
            if (low < 1).any() and len(high) and high.min() >= apart * low.max():
                raise _two_scales(outcome, (low.median(), where), (high.median(), where))
            if high.empty or values.median() > 1:
                typical.setdefault(tuple(group), []).append((values.median(), where))
    compared = list(typical.values())
    # A mere "score" may be another metric in each task, but an accuracy is one in all.
    if is_rate(outcome):
        compared.append([one for own in compared for one in own])
    for medians in compared:
        small = max((one for one in medians if one[0] <= 1), default=None)
        large = min((one for one in medians if one[0] > 1), default=None)
        if small and large and large[0] >= apart * small[0]:
            raise _two_scales(outcome, small, large)


def _two_scales(outcome: str, small: tuple[float, str], large: tuple[float, str]) -> ShotstatsError:
    return ShotstatsError(
        f"{outcome!r} seems to be on two scales: fractions such as {small[0]:.3g} for {small[1]}, "
        f"and percentages such as {large[0]:.3g} for {large[1]}. Write all as fractions, or give "
        "each percentage its % sign. If it is no rate, name its unit with --unit."
    )
