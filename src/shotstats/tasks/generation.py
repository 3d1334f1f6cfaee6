"""Free-text answers: the model replies, and metrics score the reply against the right answer."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from shotstats.design.columns import UNREADABLE
from shotstats.metrics import METRICS, absent_word_share, gold_text, score_answers
from shotstats.tasks.generated import Answer, Generated, answer
from shotstats.tasks.query import Decoding, Query
from shotstats.tasks.replies.golds import metric_for
from shotstats.tasks.replies.labels import LabelAnswers
from shotstats.tasks.replies.reader import AnswerKind, read_answer

_Reply = tuple["GenerationKind", Query, Answer]


@dataclass(frozen=True, kw_only=True)
class GenerationKind:
    """A `TaskKind` whose raw result is a `Generated`.

    Attributes
    ----------
    target
        The data column with the right answer.
    metric
        A reply is ``correct`` if this gives it a full score. With none, it is if the answer
        that is read from it matches.
    readers
        How the answer is read out of a reply, by the gold cell. With none, the reply is the answer.
    mark
        What the template puts between the working and the answer, if it has working.
    """

    target: str
    decoding: Decoding
    metric: str | None
    readers: Mapping[str, AnswerKind] = field(default_factory=dict, compare=False)
    mark: str | None = None

    labels = ()
    stand_ins = ()

    def example_answer(self, row: Mapping[str, str], shown: str | None) -> str:
        return gold_text(row[self.target])

    def query(self, text: str, row: Mapping[str, str]) -> Query:
        return Query(text, ())

    def fullness(self, raw: Generated) -> int:
        return len(raw["ends"]) + raw["ended"]

    def settle(self, raw: Generated) -> Answer | None:
        return answer(raw, self.decoding)

    def read(
        self, queries: Sequence[Query], answers: Sequence[Answer], stand_ins: list[Any]
    ) -> list[_Reply]:
        return [(self, *pair) for pair in zip(queries, answers, strict=True)]

    def outcomes(self, frame: pd.DataFrame, prompts: Sequence[list[_Reply]]) -> dict[str, Any]:
        """Score the answers by every metric."""
        kinds, queries, answers = zip(*chain.from_iterable(prompts), strict=True)
        golds = frame["gold"].tolist()
        found = list(map(GenerationKind._answer_in, kinds, queries, answers, golds))
        outputs = [each or "" for each in found]
        scores = score_answers(outputs, golds, list(METRICS))
        metrics = (
            self.metric or metric_for(kind.readers[gold])
            for kind, gold in zip(kinds, golds, strict=True)
        )
        right = [
            scores[name][row] == 1 and found[row] is not None for row, name in enumerate(metrics)
        ]
        finishes = [each.finish for each in answers]
        return {
            "output": pd.array(outputs, dtype="str"),
            "raw_output": pd.array([each.raw_output for each in answers], dtype="str"),
            "finish": pd.Categorical(finishes, categories=["stop", "length", "end"]),
            "raw_complete": [each.raw_complete for each in answers],
            **({UNREADABLE: [each is None for each in found]} if self.readers else {}),
            "correct": np.array(right, dtype=np.int8),
            **scores,
            "absent_words": list(map(absent_word_share, outputs, (q.text for q in queries))),
        }

    def target_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        golds = pd.Index([row[self.target] for row in rows], dtype="str")
        return {"gold": pd.Categorical(golds, categories=golds.unique())}

    def export_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        metric = {"metric": self.metric} if self.metric else {}
        return {"stop": json.dumps(self.decoding.stop), **metric}

    def _answer_in(self, query: Query, reply: Answer, gold: str) -> str | None:
        if not self.readers:
            return reply.output
        reader = self.readers[gold]
        if isinstance(reader, LabelAnswers):
            reader = reader.with_options(query.text)
        if self.mark and self.mark in reply.output:
            line = reply.output.rpartition(self.mark)[2].strip().partition("\n")[0]
            if found := reader.alone(line.removesuffix(".")):
                return found
        if self.mark is not None and reply.finish == "length":
            # The last number of unfinished working is no answer.
            return reader.marked(reply.output) or None
        return read_answer(reply.output, reader)
