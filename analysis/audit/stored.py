"""What a table holds of each generated answer."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shotstats.design.columns import UNREADABLE
from shotstats.errors import ShotstatsError, listing
from shotstats.metrics import gold_cell, parse_gold
from shotstats.metrics.gold import text_list
from shotstats.metrics.matching import bare_number
from shotstats.readers.files import text_column
from shotstats.tasks.replies.reasoning import answer_start, without_reasoning

Stops = tuple[str, ...]

_FINISHES = {"stop": "stop", "length": "length", "max_tokens": "length", "end": "end", "eos": "end"}
_MARKS = frozenset(".,;\n")
_ENOUGH_CUT_DECIMALS = 3


def stored_answers(frame: pd.DataFrame, *, outcome: str | None, stops: Stops) -> pd.DataFrame:
    """Return a row for each answer, with the frame's index.

    ``output`` is the text that was scored, ``reply`` all that is stored of the generation, and
    ``raw`` the part of that after any reasoning. ``still_reasoning`` says that there is no such
    part yet, and ``reasoning_scored`` that ``output`` holds reasoning.
    ``stops`` are those that may have ended ``output``. ``complete`` says that ``raw`` cannot
    go on under any stop string. ``logged`` is the table's own score, or NaN.
    """
    output = texts(frame["output"])
    raw = texts(frame["raw_output"]) if "raw_output" in frame else output
    finish = texts(frame["finish"]) if "finish" in frame else pd.Series("", frame.index)
    finish = each(finish, lambda reason: _FINISHES.get(reason.strip().casefold(), ""))
    complete = finish.isin(["end", "length"])
    if "raw_complete" in frame:
        complete |= text_column(frame["raw_complete"]).str.lower().isin(["true", "1"])
    recorded = each(texts(frame["stop"]), _stop_cell) if "stop" in frame else [()] * len(frame)
    used = [
        own or stops or _evident(*text) for own, *text in zip(recorded, output, raw, strict=True)
    ]
    reply = raw.where(raw != "", output)
    starts = each(reply, answer_start)
    raw = reply.mask(starts != 0, each(reply[starts != 0], without_reasoning))
    if UNREADABLE in frame:
        # These outputs were read out of whole replies, and only a stop can have cut them short.
        raw = pd.Series(list(map(_if_cut, output, raw, used)), frame.index, dtype=object)
        complete[:] = True
    return pd.DataFrame(
        {
            "output": output,
            "reply": reply,
            "raw": raw,
            "still_reasoning": starts.isna(),
            "reasoning_scored": list(map(_holds_reasoning, output, reply, starts)),
            "unreadable": frame[UNREADABLE].eq(True) if UNREADABLE in frame else False,
            "gold": texts(frame["gold"]),
            "stops": _applied(output, used),
            "finish": finish,
            "complete": complete,
            "logged": _logged(frame[outcome]) if outcome else np.nan,
        }
    )


def texts(column: pd.Series) -> pd.Series:
    """Return a column as Python strings, which the metrics take one at a time."""
    return text_column(column).astype(object)


def each(column: pd.Series, function: Callable[[Any], object]) -> pd.Series:
    """Map a function over a column, calling it once for each distinct value."""
    cells = column.tolist()
    values = {cell: function(cell) for cell in dict.fromkeys(cells)}
    found = np.fromiter(map(values.__getitem__, cells), object, len(cells))
    return pd.Series(found, column.index, dtype=object, copy=False)


def with_lists_as_spans(gold: pd.Series) -> pd.Series:
    """Read each flat list of texts as one answer of several spans, as DROP's scorer does."""
    return each(gold, lambda cell: gold_cell([spans]) if (spans := text_list(cell)) else cell)


def looks_cut_at_full_stops(answers: pd.DataFrame) -> bool:
    """Say whether no output has a full stop, and decimals come out as their whole part."""
    if any(answers["stops"]) or any("." in output for output in answers["output"]):
        return False
    whole = each(answers["gold"], _whole_part)
    decimals = answers[whole.notna()]
    short = decimals[each(decimals["output"], bare_number) == whole.dropna()]
    return short["gold"].nunique() >= _ENOUGH_CUT_DECIMALS


def _whole_part(cell: str) -> str | None:
    whole, point, _ = (bare_number(parse_gold(cell)[0][0]) or "").partition(".")
    return whole if point else None


def _stop_cell(cell: str) -> Stops:
    return () if cell in ("", "[]") else tuple(filter(None, text_list(cell) or (cell,)))


def _evident(output: str, raw: str) -> Stops:
    """Return the mark at which raw text was evidently cut, if it was one."""
    mark = raw[len(output) : len(output) + 1]
    return (mark,) if mark in _MARKS and raw.startswith(output) else ()


def _if_cut(output: str, raw: str, stops: Stops) -> str:
    """Return the raw text if a stop inside a line cut the output from it, else the output."""
    cuts = tuple(output + stop for stop in stops if not stop.isspace())
    return raw if output and raw.lstrip().startswith(cuts) else output


def _holds_reasoning(output: str, reply: str, start: int | None) -> bool:
    if start == 0 or not (said := output.strip()):
        return False
    after = "" if start is None else reply[start:]
    return reply.lstrip().startswith(said) and not after.startswith(said)


def _applied(outputs: pd.Series, stops: Sequence[Stops]) -> pd.Series:
    """Keep the stops that may have ended each output: one found before its end did not."""
    kept = [
        tuple([stop for stop in own if stop not in output[:-1]])
        for output, own in zip(outputs.tolist(), stops, strict=True)
    ]
    return pd.Series(kept, outputs.index, dtype=object)


def _logged(column: pd.Series) -> pd.Series:
    scores = column.astype(float)
    outside = scores[(scores < 0) | (scores > 1)]
    if len(outside):
        raise ShotstatsError(
            f"The audit takes scores from 0 to 1, but {column.name!r} holds "
            f"{listing(outside.unique()[:3])}. Rescale it, or name another column with --outcome."
        )
    return scores
