"""The faults that one task's repaired answers show."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import pandas as pd

from shotstats.analysis.audit import patterns
from shotstats.analysis.audit.causes import cause_of_credit, cause_of_loss
from shotstats.analysis.audit.repair import begins_gold
from shotstats.analysis.audit.results import LABEL_MATCH, Example, FaultKind, Finding
from shotstats.analysis.audit.stored import Stops, each
from shotstats.analysis.results import Group
from shotstats.metrics import gold_text, parse_gold
from shotstats.metrics.marks import marked_answer

_EXAMPLES = 3
# A pattern that proves nothing is reported only when it is this common.
_COMMON = 0.05

#: A kind, whether it is proven, the rows that show it, and each row's cause if it has one.
FaultyRows = tuple[FaultKind, bool, pd.DataFrame, Sequence[str]]


def find_faults(rows: pd.DataFrame, systems: Sequence[Group], metric: str) -> tuple[Finding, ...]:
    """List the findings of `repair`'s rows, whose ``system`` is a position in ``systems``."""
    changed = (rows["repaired"] != rows["reported"]) | (rows["rerun"] != "")
    by_reasoning, unreadable = rows["reasoning_scored"] & changed, rows["unreadable"]
    found: list[FaultyRows] = []
    if metric == LABEL_MATCH:
        found.append(("misread_label", True, rows[changed], ()))
    else:
        found.append(("reasoning_scored", True, rows[by_reasoning], ()))
        if len(rest := rows[~by_reasoning & ~unreadable]):
            found += [*_of_normalisation(rest, metric), *_of_stops(rest), *_of_patterns(rest)]
    found.append(("unreadable", False, rows.assign(output=rows["reply"])[unreadable], ()))
    return tuple(
        Finding(
            kind=kind,
            proven=proven,
            count=len(shown),
            details=dict(Counter(causes).most_common()),
            examples=_examples(shown, causes, systems),
        )
        for kind, proven, shown, causes in found
        if len(shown)
    )


def _of_normalisation(rows: pd.DataFrame, metric: str) -> Iterator[FaultyRows]:
    reported, normalised, repaired = rows["reported"], rows["normalised"], rows["repaired"]
    lost = rows[(repaired == 1) & (normalised > reported)]
    yield "lost_to_normalisation", True, lost, _causes(lost, cause_of_loss, metric)
    # F1 also moves a little when words part differently; that is no credit for a wrong answer.
    wrong = (normalised < reported) & ((reported == 1) | (normalised == 0))
    credited = rows[wrong & (repaired < reported)]
    yield "credited_by_normalisation", True, credited, _causes(credited, cause_of_credit, metric)


def _of_stops(rows: pd.DataFrame) -> Iterator[FaultyRows]:
    ran_on = _by_row(_runs_on, rows, "output text").astype(bool)
    exposed = rows[rows["harmful"].astype(bool)]
    # A stop that falls in run-on text has cut no answer.
    short = exposed[~ran_on[exposed.index]]
    yield _with_stop("cut_by_stop", short, _by_row(_cutting_stop, short, "output raw gold harmful"))
    yield _with_stop("stop_inside_gold", exposed, _by_row(_blocking_stop, exposed, "gold harmful"))
    moved = rows["repaired"] != rows["normalised"]
    # Text past the answer does no harm under a scorer that ignores it.
    if (ran_on & moved).any():
        yield "run_on", True, rows[ran_on], ()
    final = rows["place"] == "final"
    missed = final & ~ran_on & (rows["repaired"] == 1) & (rows["normalised"] < 1)
    yield "missed_final_answer", True, rows[missed & (rows["raw"] == rows["output"])], ()
    yield "out_of_tokens", True, rows[rows["rerun"] == "length"], ()


def _of_patterns(rows: pd.DataFrame) -> Iterator[FaultyRows]:
    holds, wrong = patterns.holds_gold(rows), rows["repaired"] < 1
    stopped = rows[(rows["place"] == "final") & (rows["rerun"] == "stop") & wrong]
    signs: dict[FaultKind, pd.DataFrame] = {
        "empty": rows[~each(rows["output"], str.strip).astype(bool)],
        "no_final_answer": stopped[each(stopped["raw"], marked_answer).isna()],
        "buried": rows[holds & (rows["reported"] == 0) & (rows["repaired"] == 0)],
        "falls_with_length": patterns.marked_down_for_length(rows[holds]),
    }
    for kind, shown in signs.items():
        if len(shown) >= _COMMON * len(rows):
            yield kind, False, shown, ()
    never_right = patterns.of_types_never_right(rows)
    yield "type_never_right", False, never_right, never_right["type"].tolist()


def _cutting_stop(output: str, raw: str, gold: str, stops: Stops) -> str:
    """Return the stop that fell inside a word or number, or partway through the gold answer."""
    for stop in stops:
        start = output.removesuffix(stop) + stop
        after = raw[len(start) :] if raw.startswith(start) else ""
        inside = start[-len(stop) - 1 : -len(stop)].isalnum() and after[:1].isalnum()
        too_early = not output.strip() and bool(after.strip())
        if (
            (inside and not stop.isspace())
            or too_early
            or (output.strip() and begins_gold(start, gold))
        ):
            return stop
    return ""


def _blocking_stop(gold: str, stops: Stops) -> str:
    """Return a stop that falls inside every gold answer."""
    texts = [", ".join(answer).strip() for answer in parse_gold(gold)]
    inner = [(marked_answer(text) or text).removesuffix(".0")[:-1] for text in texts]
    return next((stop for stop in stops if all(stop in text for text in inner)), "")


def _runs_on(output: str, text: str) -> bool:
    return len(output.strip()) > len(text.strip())


def _by_row(function: Callable[..., object], rows: pd.DataFrame, columns: str) -> pd.Series:
    arguments = zip(*(rows[column].tolist() for column in columns.split()), strict=True)
    return each(pd.Series(list(arguments), rows.index, dtype=object), lambda row: function(*row))


def _causes(rows: pd.DataFrame, cause: Callable[[str, str, str], str], metric: str) -> list[str]:
    return _by_row(lambda output, gold: cause(output, gold, metric), rows, "output gold").tolist()


def _with_stop(kind: FaultKind, rows: pd.DataFrame, stops: pd.Series) -> FaultyRows:
    found = stops != ""
    return kind, True, rows[found], stops[found].tolist()


def _rest(output: str, text: str) -> str:
    return text[len(output) :] if text.startswith(output) else ""


def _examples(
    rows: pd.DataFrame, causes: Iterable[str], systems: Sequence[Group]
) -> tuple[Example, ...]:
    """Pick the answers whose score moves most, of different causes and golds where possible."""
    ranked = rows.assign(
        cause=list(causes) or "", moved=-(rows["repaired"] - rows["reported"]).abs()
    )
    ranked = ranked.sort_values("moved", kind="stable").drop_duplicates(["cause", "gold"])
    turn = ranked.groupby("cause").cumcount().sort_values(kind="stable")
    return tuple(
        Example(
            row=int(position),
            item=None if pd.isna(row["item"]) else str(row["item"]),
            system=systems[row["system"]],
            output=row["output"],
            rest=_rest(row["output"].lstrip(), row["text"].lstrip()),
            gold=gold_text(row["gold"]),
            reported=float(row["reported"]),
            repaired=float(row["repaired"]),
        )
        for position in turn.index[:_EXAMPLES]
        for row in [rows.loc[position].to_dict()]
    )
