"""A file of ``shotstats prompts`` whose ``output`` column the user has filled in."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from shotstats.errors import ShotstatsError, count, listing
from shotstats.metrics import cut, score_answers
from shotstats.metrics.gold import text_list
from shotstats.readers.files import text_column
from shotstats.readers.files.header import fold
from shotstats.readers.parts import Part
from shotstats.readers.tables.values import MISSING, as_levels

_NEGATED = re.compile(r"(?:\bnot|n['’]t|\bnor|\bneither|\bnon)[\s*_\"'-]+(?:an?\s+)?$", re.I)
_THOUGHTS = re.compile(r"(?s)^\s*<think>.*?(?:</think>|$)")


def named_class(answer: str, choices: Mapping[str, str]) -> str | None:
    r"""Return the class whose label word an answer names, if it names just one.

    The first line that names any label decides. If it names several, it must open with one
    and then break off, as in "Positive. Nothing in it is negative."

    Examples
    --------
    >>> words = {"0": "bad", "1": "good"}
    >>> [named_class(text, words) for text in ("**Good.**", "bad\nReview: good", "good or bad")]
    ['1', '0', None]
    """
    classes = {fold(word): name for name, word in choices.items()}
    answer = _THOUGHTS.sub("", answer)
    for bare in (answer, answer.strip().strip("*_\"'`().!")):
        if fold(bare) in classes:
            return classes[fold(bare)]
    pattern = _label_pattern(tuple(choices.values()))
    for line in answer.split("\n"):
        found = [m for m in pattern.finditer(line) if not _NEGATED.search(_before(line, m))]
        if not found:
            continue
        first = found[0]
        opens = not re.search(r"\w", line[: first.start()])
        breaks_off = re.match(r"[*_\"']*(?:[.:;!)]|\s+[-–—(]|,\s+not\b)", line[first.end() :])
        if len({fold(match.group()) for match in found}) == 1 or (opens and breaks_off):
            return classes.get(fold(first.group()))
        break
    return None


def _before(line: str, match: re.Match[str]) -> str:
    return line[max(0, match.start() - 20) : match.start()]


@lru_cache
def _label_pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    # A one-letter label keeps its case, or the article "a" would be an answer.
    options = [
        re.escape(word) if len(word) == 1 else f"(?i:{re.escape(word)})"
        for word in sorted((word.strip() for word in words), key=len, reverse=True)
    ]
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(options)})(?![^\W_])")


def with_correct(part: Part, *, wanted: bool) -> Part:
    """Add ``correct``, if it is wanted, to a table that has only what it follows from."""
    if wanted and "correct" not in part.frame:
        if "label" in part.frame and "prediction" in part.frame:
            part = _agreement(part, "prediction", "correct")
        elif "output" in part.frame:
            part = scored_answers(part)
    if {"label", "prediction_calibrated"} <= set(part.frame) and (
        "correct_calibrated" not in part.frame
    ):
        part = _agreement(part, "prediction_calibrated", "correct_calibrated")
    return part


def _agreement(part: Part, prediction: str, outcome: str) -> Part:
    """Compare label and prediction, whatever their case."""
    label, answer = (as_levels(part.frame[name], _class_name) for name in ("label", prediction))
    classes = label.cat.categories
    # The last entry stands for a missing answer, whose code is -1.
    as_class = np.append(classes.get_indexer(answer.cat.categories), -1)[answer.cat.codes]
    missing = (label.isna() | answer.isna()).to_numpy()
    strange = (as_class < 0) & ~missing
    if strange.any() and (strange | missing).all() and len(classes) > 1:
        raise ShotstatsError(
            f"In {part.title}, no {prediction} ({listing(answer.cat.categories)}) is one of the "
            f"labels ({listing(classes)}). Write both the same way, or add a column {outcome!r}."
        )
    if strange.any():
        part = part.having(
            part.frame,
            f"{part.title}: {count(int(strange.sum()), 'prediction')} that no label matches, "
            "counted as wrong.",
        )
    correct = np.where(missing, np.nan, as_class == label.cat.codes.to_numpy())
    return part.having(part.frame.assign(**{outcome: correct}))


def _class_name(cell: str) -> str:
    # A column of numbers with a gap in it is written as 1.0 where its neighbour has 1.
    return re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", fold(cell))


def scored_answers(part: Part) -> Part:
    """Add ``correct``. An answer that names no label is wrong, and a failed call is missing."""
    frame = part.frame
    labelled = {"choices", "label"} <= set(frame)
    if not labelled and not {"gold", "metric"} <= set(frame):
        return part
    output = text_column(frame["output"])
    failed = output.str.strip() == ""
    if "error" in frame:
        failed |= ~text_column(frame["error"]).map(fold).isin([*MISSING, "false", "0"])
    if failed.all():
        raise ShotstatsError(
            f"The column 'output' of {part.title} holds no answers. Fill in the model's answer "
            "to each prompt, and leave the cell empty where the call failed."
        )
    if failed.any():
        calls = count(int(failed.sum()), "failed call")
        note = f"{part.title}: {calls} among {len(frame):,} prompts, counted as missing."
        part = part.having(frame, note)
    return (_classified if labelled else _matched)(part, output, failed)


def _classified(part: Part, output: pd.Series, failed: pd.Series) -> Part:
    frame = part.frame
    prediction = _predictions(output, text_column(frame["choices"]), part.title).mask(failed)
    right = prediction.fillna("").map(fold) == text_column(frame["label"]).map(fold)
    part = part.having(
        frame.assign(prediction=prediction, correct=right.astype(float).mask(failed))
    )
    if not (unnamed := int((prediction.isna() & ~failed).sum())):
        return part
    return part.having(
        part.frame,
        f"{part.title}: {count(unnamed, 'answer')} among {len(frame):,} named no label, or "
        "several, and counted as wrong.",
    )


def _matched(part: Part, output: pd.Series, failed: pd.Series) -> Part:
    """Score free text as a run does: cut at the study's stop strings, then by its metric."""
    frame = part.frame
    stops = text_column(frame["stop"]) if "stop" in frame else pd.Series("", frame.index)
    lists = {cell: text_list(cell) or () for cell in stops.unique()}
    # A chat model may open with the line break that ends a base model's answer.
    texts = [
        cut(text.lstrip(), lists[stop]).strip() for text, stop in zip(output, stops, strict=True)
    ]
    answer, gold = pd.Series(texts, frame.index, dtype="str"), text_column(frame["gold"])
    metrics = [name for name in text_column(frame["metric"]).str.strip().unique() if name]
    if len(metrics) != 1:
        raise ShotstatsError(f"The column 'metric' of {part.title} must name one metric.")
    ((name, scores),) = score_answers(answer, gold, metrics).items()
    score = pd.Series(scores, frame.index).mask(failed)
    scored = {name: score, "correct": (score == 1).astype(float).mask(score.isna())}
    return part.having(frame.assign(output=answer, raw_output=output, **scored))


def _predictions(output: pd.Series, choices: pd.Series, title: str) -> pd.Series:
    words: dict[str, dict[str, str]] = {}
    for row, cell in choices.reset_index(drop=True).drop_duplicates().items():
        try:
            words[cell] = {str(name): word.strip() for name, word in json.loads(cell).items()}
        except (ValueError, AttributeError) as error:
            raise ShotstatsError(
                f"{title}, data row {int(str(row)) + 1:,}: {cell[:60]!r} in column 'choices' "
                'should give each class its label word, as in {"0": "bad", "1": "good"}.'
            ) from error
    pairs = list(zip(output.tolist(), choices.tolist(), strict=True))
    named = {pair: named_class(pair[0], words[pair[1]]) for pair in set(pairs)}
    return pd.Series([named[pair] for pair in pairs], index=output.index, dtype="str")
