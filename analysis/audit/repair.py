"""Each answer's repaired score, and whether its stored text settles it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from shotstats.analysis.audit.bounds import highest_score
from shotstats.analysis.audit.extraction import NEXT_QUESTION, Extraction, choose_extraction
from shotstats.analysis.audit.results import Scorer
from shotstats.analysis.audit.scorer import TOLERANCE, scores
from shotstats.analysis.audit.stored import Stops, each
from shotstats.analysis.stats.arrays import Floats
from shotstats.metrics import METRICS, parse_gold, stop_position
from shotstats.metrics.marks import final_gold, marked_answer
from shotstats.metrics.matching import bare_number

_PLAINEST = "normalised_match"
_INSIDE_A_LINE = frozenset(" .,;:!?-'\"()")


def with_reported(answers: pd.DataFrame, scorer: Scorer, own: Floats) -> pd.DataFrame:
    """Add ``reported``, the score under audit, and ``modelled``: whether the metric gives it."""
    logged = answers["logged"].to_numpy()
    agrees = (np.abs(own - logged) <= TOLERANCE) & (scorer.basis != "logged")
    modelled = agrees | np.isnan(logged) | (scorer.basis == "given")
    return answers.assign(reported=np.where(modelled, own, logged), modelled=modelled)


def repair(answers: pd.DataFrame, metric: str, *, own_run: bool) -> tuple[pd.DataFrame, Extraction]:
    """Repair the answers of one system, and return them with the extraction that was used.

    The new columns are ``place``; ``text``, up to the better stop; ``normalised``, the score
    with the metric alone repaired; ``repaired``; ``harmful``, the stops that may have cut the
    answer short; ``rerun``, which is ``"stop"``, ``"length"`` or empty; and ``upper``.
    """
    repaired_metric = METRICS[metric].repaired
    extraction = choose_extraction(answers, repaired_metric, own_run=own_run)
    used = all_stops(answers["stops"])
    harmful = _harmful(used, answers["gold"], extraction)
    kept = [stop for stop in used if stop not in harmful and not stop.startswith(extraction.stops)]
    extraction = replace(extraction, stops=(*extraction.stops, *kept))
    rows = answers.assign(
        place=extraction.place,
        text=each(answers["raw"], extraction.text),
        harmful=each(answers["stops"], lambda own: tuple(s for s in own if s in harmful)),
    )
    rows["normalised"] = (
        rows["reported"]
        if repaired_metric == metric
        else scores(rows["output"], rows["gold"], repaired_metric)
    )
    rows["repaired"] = rows["normalised"]
    again = (rows["text"] != rows["output"]) | extraction.extracts(repaired_metric)
    rows.loc[again, "repaired"] = extraction.scores(rows[again], repaired_metric)
    _defer_to_unknown_scorer(rows, extraction)
    rows["rerun"] = _rerun_reasons(rows, extraction)
    # Reasoning that has no end was cut by a stop string, or else by the token limit.
    cut_off = rows[rows["still_reasoning"] & (rows["finish"] != "end")]
    by_stop = cut_off["stops"].astype(bool) & ~cut_off["complete"]
    rows.loc[cut_off.index, "rerun"] = np.where(by_stop, "stop", "length")
    rows["upper"] = _upper(rows, extraction, repaired_metric)
    return rows, extraction


def all_stops(column: Iterable[Stops]) -> Stops:
    """List the stop strings of a column, each once."""
    return tuple(dict.fromkeys(stop for stops in dict.fromkeys(column) for stop in stops))


def begins_gold(start: str, cell: str) -> bool:
    """Say whether a gold answer starts with this text and goes on past it."""
    begun = start.lstrip().casefold()
    wanted = (", ".join(answer).strip().casefold() for answer in parse_gold(cell))
    return any(len(text) > len(begun) and text.startswith(begun) for text in wanted)


def _harmful(stops: Stops, golds: pd.Series, extraction: Extraction) -> set[str]:
    """Find the stops that can fall inside an answer."""
    if not stops:
        return set()
    cells = golds.unique() if extraction.place == "whole" else map(final_gold, golds.unique())
    wanted = "\0".join(span.strip() for c in cells for answer in parse_gold(c) for span in answer)
    spans_lines = extraction.place != "line" or extraction.skips_blank_lines
    return {
        stop
        for stop in stops
        if set(stop) <= _INSIDE_A_LINE or stop in wanted or (spans_lines and stop.isspace())
    }


def _defer_to_unknown_scorer(rows: pd.DataFrame, extraction: Extraction) -> None:
    """Keep a logged score that the metric does not give, unless the answer plainly refutes it."""
    unknown = rows[~rows["modelled"]]
    # A judge may have read a second line that takes the first back, so that is no place to cut.
    cautious = replace(
        extraction, stops=(*NEXT_QUESTION, *(s for s in extraction.stops if s != "\n"))
    )
    said = each(unknown["raw"], cautious.text)
    rows.loc[unknown.index, "text"] = said
    for column, text, right in (
        ("normalised", unknown["output"], scores(unknown["output"], unknown["gold"], _PLAINEST)),
        ("repaired", said, cautious.scores(unknown, _PLAINEST)),
    ):
        wrong = np.array(list(map(_other_number, text, unknown["gold"])), dtype=bool)
        settled = np.select([right == 1, wrong], [1.0, 0.0], unknown["reported"])
        rows.loc[unknown.index, column] = settled


def _other_number(text: str, cell: str) -> bool:
    """Say whether answer and gold are bare numbers, too far apart for a scorer's tolerance."""
    said = bare_number(text)
    wanted = [bare_number(", ".join(answer)) for answer in parse_gold(cell)]
    return said is not None and all(
        number is not None and abs(float(said) - float(number)) > 0.1 * abs(float(number))
        for number in wanted
    )


def _rerun_reasons(rows: pd.DataFrame, extraction: Extraction) -> list[str]:
    def reason(raw: str, gold: str, harmful: Stops, finish: str, complete: bool) -> str:
        open_ended = (harmful and not complete) or finish == "length"
        if not open_ended or stop_position(extraction.body(raw), extraction.stops) is not None:
            return ""
        marked = extraction.place == "final" and marked_answer(raw) is not None
        if finish == "length":
            unfinished = not marked if extraction.place == "final" else begins_gold(raw, gold)
            return "length" if unfinished else ""
        # A line break cannot have cut an answer that is already marked, or a first line begun.
        begun = marked or (extraction.place == "line" and bool(raw.strip()))
        return "" if begun and all("\n" in stop for stop in harmful) else "stop"

    columns = ("raw", "gold", "harmful", "finish", "complete")
    return list(map(reason, *(rows[column].tolist() for column in columns)))


def _upper(rows: pd.DataFrame, extraction: Extraction, metric: str) -> pd.Series:
    upper = rows["repaired"].where(rows["rerun"] == "", 1.0)
    if extraction.place != "final":
        # An unknown scorer may credit what no metric would, so its bound stays at 1.
        open_rows = rows[(rows["rerun"] != "") & rows["modelled"]]
        pairs = pd.Series(list(zip(open_rows["raw"], open_rows["gold"], strict=True)), dtype=object)
        bounds = each(pairs, lambda pair: highest_score(pair[0], pair[1], metric))
        upper.loc[open_rows.index] = bounds.to_numpy(dtype=float)
    return upper
