"""Deriving ``correct`` from predictions, or from the replies in a column ``output``."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from shotstats.design.columns import APART, DESIGN, UNREADABLE
from shotstats.design.factors import ITEM
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, count, listing
from shotstats.metrics import metric_name, score_answers
from shotstats.metrics.gold import text_list
from shotstats.metrics.marks import final_gold
from shotstats.readers.files import text_column
from shotstats.readers.files.header import column_key, fold
from shotstats.readers.parts import Part
from shotstats.readers.tables.values import MISSING, as_levels, class_name
from shotstats.tasks.replies.golds import answer_kinds, kinds_for, metric_for
from shotstats.tasks.replies.labels import LabelAnswers, label_words
from shotstats.tasks.replies.reader import AnswerKind, read_answer

#: Columns that say why a call ended, and the reasons of a call that did not fail.
_FINISH = ("finish", "finish_reason", "stop_reason")
_FINISHED = (
    *("stop", "stop_sequence", "end", "end_turn", "eos", "length", "max_tokens"),
    *("refusal", "filtered", "content_filter"),
)


def with_correct(part: Part, *, wanted: bool, lacks_outcome: bool) -> Part:
    """Add ``correct``, if it is wanted, to a table that has only what it follows from.

    Replies with neither labels nor a metric are scored only if the table ``lacks_outcome``.
    """
    columns = set(part.frame)
    if wanted and "correct" not in columns:
        if {"label", "prediction"} <= columns:
            part = _agreement(part, "prediction", "correct")
        elif {"output", "choices", "label"} <= columns:
            part = _classified(part)
        elif {"output", "gold"} <= columns and (lacks_outcome or "metric" in columns):
            part = _matched(part)
    if {"label", "prediction_calibrated"} <= columns and "correct_calibrated" not in columns:
        part = _agreement(part, "prediction_calibrated", "correct_calibrated")
    return part


def predicted_classes(frame: pd.DataFrame, title: str) -> pd.Series:
    """Read the class that each ``output`` names among its ``choices``; NaN if unreadable."""
    choices = text_column(frame["choices"])
    kinds = {}
    for row, cell in choices.reset_index(drop=True).drop_duplicates().items():
        try:
            kinds[cell] = LabelAnswers(label_words(cell))
        except ValueError as error:
            raise ShotstatsError(
                f"{title}, data row {int(str(row)) + 1:,}: {cell[:60]!r} in column 'choices' "
                'should give each class its label word, as in {"0": "bad", "1": "good"}.'
            ) from error
    return _read(frame, [kinds[cell] for cell in choices.tolist()])


def _agreement(part: Part, prediction: str, outcome: str) -> Part:
    """Compare label and prediction, whatever their case."""
    label, answer = (as_levels(part.frame[name], class_name) for name in ("label", prediction))
    classes = label.cat.categories
    # The last entry stands for a missing answer, whose code is -1.
    as_class = np.append(classes.get_indexer(answer.cat.categories), -1)[answer.cat.codes]
    blank = (label.isna() | answer.isna()).to_numpy()
    strange = (as_class < 0) & ~blank
    if strange.any() and (strange | blank).all() and len(classes) > 1:
        raise ShotstatsError(
            f"In {part.title}, no {prediction} ({listing(answer.cat.categories)}) is one of the "
            f"labels ({listing(classes)}). Write both the same way, or add a column {outcome!r}."
        )
    if strange.any():
        note = Note(
            "unmatched_predictions",
            "{file}: {predictions} that no label matches, counted as wrong.",
            file=part.file,
            predictions=count(int(strange.sum()), "prediction"),
        )
        part = part.having(part.frame, note)
    missing = blank & (label.isna() | ~_answered(part)).to_numpy() if blank.any() else blank
    correct = np.where(missing, np.nan, as_class == label.cat.codes.to_numpy())
    return part.having(part.frame.assign(**{outcome: correct}))


def _classified(part: Part) -> Part:
    frame, failed = part.frame, _failed_calls(part)
    prediction = predicted_classes(frame, part.title).mask(failed)
    right = prediction.fillna("").map(fold) == text_column(frame["label"]).map(fold)
    scored = frame.assign(prediction=prediction, correct=right.astype(float).mask(failed))
    return _counted(part.having(scored), failed, prediction.isna())


def _matched(part: Part) -> Part:
    """Score each reply's answer by the table's metric, or else by what its gold answer is."""
    frame, failed = part.frame, _failed_calls(part)
    gold = text_column(frame["gold"]).map(cache(final_gold))
    if "metric" in frame:
        metric = _one_metric(part)
        kinds = list(map(kinds_for(metric, gold.unique().tolist()).__getitem__, gold.tolist()))
        metrics = pd.Series(metric, frame.index)
    else:
        metric, kinds = "correct", _kinds_of_golds(frame, gold)
        metrics = pd.Series(list(map(metric_for, kinds)), frame.index)
        part = part.having(frame, Note("scored_by_gold", _SCORED_BY_GOLD, file=part.file))
    answer = _read(frame, kinds)
    score = pd.Series(np.nan, frame.index)
    for name in metrics.unique():
        own = metrics == name
        score[own] = np.array(score_answers(answer[own].fillna(""), gold[own], [name])[name])
    score = score.mask(answer.isna() & score.notna(), 0).mask(failed)
    scored = {metric: score, "correct": (score == 1).astype(float).mask(score.isna())}
    frame = frame.assign(output=answer.fillna(""), raw_output=_texts(frame, "output"), **scored)
    return _counted(part.having(frame), failed, answer.isna() & score.notna())


_SCORED_BY_GOLD = (
    "{file} has no scores, so a reply is right if its final answer is the option, label, number "
    "or text in 'gold'. A column 'metric' names another scoring."
)


def _one_metric(part: Part) -> str:
    metrics = [name for name in text_column(part.frame["metric"]).str.strip().unique() if name]
    if len(metrics) != 1:
        raise ShotstatsError(f"The column 'metric' of {part.title} must name one metric.")
    return metric_name(metrics[0])


def _kinds_of_golds(frame: pd.DataFrame, gold: pd.Series) -> list[AnswerKind]:
    tasks = _texts(frame, "task")
    # The rows of one prompt are as many as the items, whatever names those.
    prompts = [name for name in ("wording", *APART, *DESIGN) if name != ITEM.name]
    rows = pd.DataFrame({name: _texts(frame, name) for name in prompts})
    n_items = rows.value_counts().groupby("task").max().to_dict()
    kinds = {
        task: answer_kinds(own.unique().tolist(), n_items=n_items[task])
        for task, own in gold.groupby(tasks)
    }
    return [kinds[task][cell] for task, cell in zip(tasks.tolist(), gold.tolist(), strict=True)]


def _read(frame: pd.DataFrame, kinds: Sequence[AnswerKind]) -> pd.Series:
    @cache
    def answer(kind: AnswerKind, reply: str, prompt: str, stop: str) -> str | None:
        if prompt and isinstance(kind, LabelAnswers):
            kind = kind.with_options(prompt)
        return read_answer(reply, kind, stops=stops(stop))

    @cache
    def stops(cell: str) -> Sequence[str]:
        return text_list(cell) or ()

    cells = (_texts(frame, name).tolist() for name in ("output", "prompt", "stop"))
    return pd.Series(list(map(answer, kinds, *cells)), frame.index, dtype="str")


def _texts(frame: pd.DataFrame, name: str) -> pd.Series:
    return text_column(frame[name]) if name in frame else pd.Series("", frame.index, dtype="str")


def _answered(part: Part) -> pd.Series:
    """Mark the rows for which the model is known to have replied, if only with nothing."""
    frame = part.frame
    answered = _texts(frame, "output").str.strip() != ""
    if part.has_nulls and "output" in frame:
        # A file that `prompts` wrote has an empty text wherever nobody has filled in an answer.
        unfilled = (_texts(frame, "output") == "") & ("phrase_key" in frame)
        answered |= frame["output"].notna() & ~unfilled
    for name in (name for name in frame.columns if column_key(name) in _FINISH):
        answered |= _texts(frame, name).str.strip().str.lower().isin(_FINISHED)
    if "error" in frame:
        answered &= _texts(frame, "error").str.strip().str.lower().isin([*MISSING, "false", "0"])
    return answered


def _failed_calls(part: Part) -> pd.Series:
    failed = ~_answered(part)
    if (failed | (_texts(part.frame, "output") == "")).all():
        raise ShotstatsError(
            f"The column 'output' of {part.title} holds no answers. Fill in the model's answer "
            "to each prompt, and leave no value where the call failed."
        )
    return failed


def _counted(part: Part, failed: pd.Series, unreadable: pd.Series) -> Part:
    """Mark the unreadable replies, and say how many they and the failed calls are."""
    unreadable = unreadable & ~failed
    notes = [
        Note(code, template, file=part.file, n=n, some=count(n, noun), total=len(failed))
        for code, noun, n, template in (
            ("failed_calls", "failed call", int(failed.sum()), _FAILED),
            ("unreadable_replies", "answer", int(unreadable.sum()), _UNREADABLE),
        )
        if n
    ]
    return part.having(part.frame.assign(**{UNREADABLE: unreadable}), *notes)


_FAILED = "{file}: {some} among {total:,} prompts, counted as missing."
_UNREADABLE = (
    "{file}: {some} among {total:,} could not be read, and counted as wrong. "
    "`shotstats audit` shows examples."
)
