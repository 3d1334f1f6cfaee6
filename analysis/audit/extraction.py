"""Where in the generated text a system's answer stands.

One extraction serves all of a system's answers. Choosing the best for each answer would credit
lucky guesses, and no real run could reproduce the score.
"""

from dataclasses import dataclass, replace

import pandas as pd

from shotstats.analysis.audit.results import Place
from shotstats.analysis.audit.scorer import mostly_bare, sample, scores
from shotstats.analysis.audit.stored import Stops, each
from shotstats.analysis.stats.arrays import Floats
from shotstats.metrics import cut, parse_gold
from shotstats.metrics.marks import final_answer, final_gold, marked_answer
from shotstats.tasks.replies.reader import END_TOKENS

#: How a model starts to invent the next example.
NEXT_QUESTION = ("\nQuestion:", "\nQ:", "\nProblem:", "\nPassage:")

_CLEARLY_HIGHER = 1.1
_CLEARLY_MORE = 8


@dataclass(frozen=True)
class Extraction:
    """A way to take the answer from raw text: cut at ``stops``, after any blank lines."""

    place: Place
    stops: Stops
    skips_blank_lines: bool = False

    def body(self, raw: str) -> str:
        """Return the text in which to look for a stop."""
        return raw.lstrip() if self.skips_blank_lines else raw

    def text(self, raw: str) -> str:
        """Return the text up to its stop."""
        return cut(self.body(raw), self.stops)

    def extracts(self, metric: str) -> bool:
        """Say whether the final answer must be taken out first; numeric match finds it itself."""
        return self.place == "final" and metric != "numeric_match"

    def scores(self, answers: pd.DataFrame, metric: str) -> Floats:
        """Score each answer as read."""
        said, gold = each(answers["raw"], self.text), answers["gold"]
        if self.extracts(metric):
            said, gold = each(said, final_answer), each(gold, final_gold)
        return scores(said, gold, metric)


def choose_extraction(answers: pd.DataFrame, metric: str, *, own_run: bool) -> Extraction:
    """Return the usual extraction for these gold answers, unless another is clearly the right one.

    An ``own_run`` is read with stop strings alone, so that `score` can give the same text.
    """
    some = sample(answers)
    everything = "\0".join(answers["raw"])
    ends = tuple(token for token in END_TOKENS if token in everything)
    extractions: dict[Place, Extraction] = {
        "line": Extraction("line", ("\n", *ends)),
        "whole": Extraction("whole", (*NEXT_QUESTION, *ends), not own_run),
        "final": Extraction("final", (*NEXT_QUESTION, *ends), not own_run),
    }
    if not own_run:
        extractions["line"] = _past_blank_lines(extractions["line"], answers, metric)
    tried = {place: extraction.scores(some, metric) for place, extraction in extractions.items()}
    chosen = _usual_place(some, metric, line_suffices=tried["line"].sum() >= tried["final"].sum())
    for place, theirs in tried.items():
        best = tried[chosen]
        if theirs.sum() > _CLEARLY_HIGHER * best.sum():
            shown = (theirs > best).sum() >= 2 * (theirs < best).sum() + _CLEARLY_MORE
            chosen = place if shown or _fits(extractions[place], some["raw"]) else chosen
    return extractions[chosen]


def _usual_place(answers: pd.DataFrame, metric: str, *, line_suffices: bool) -> Place:
    spans = [parse_gold(cell)[0][0].strip() for cell in answers["gold"]]
    outputs = [output.strip() for output in answers["output"]]
    worked = _most([marked_answer(span) is not None for span in spans])
    if worked or metric == "numeric_match":
        one_line = not worked and not any("\n" in output for output in outputs)
        if not (line_suffices and (one_line or mostly_bare(outputs))):
            return "final"
    # If most outputs are empty, the model opens with a line break and was stopped there.
    # One that was stopped in its reasoning needs other stops too.
    silent = _most([not output for output in outputs]) or _most(list(answers["still_reasoning"]))
    return "whole" if silent or (not worked and any("\n" in span for span in spans)) else "line"


def _past_blank_lines(extraction: Extraction, answers: pd.DataFrame, metric: str) -> Extraction:
    """Skip blank lines at the start only if a right answer ever follows them."""
    late = answers[[raw.lstrip(" \r").startswith("\n") for raw in answers["raw"]]]
    skipping = replace(extraction, skips_blank_lines=True)
    return skipping if (skipping.scores(sample(late), metric) == 1).any() else extraction


def _fits(extraction: Extraction, raws: pd.Series) -> bool:
    """Say whether most of the texts have the shape that this extraction expects."""
    if extraction.place == "line":
        return mostly_bare(raws)
    if extraction.place == "final":
        return _most([marked_answer(extraction.text(raw)) is not None for raw in raws])
    return _most([raw.lstrip(" ").startswith("\n") for raw in raws])


def _most(flags: list[bool]) -> bool:
    return 2 * sum(flags) > len(flags)
