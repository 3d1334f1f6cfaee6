"""Free-text answers: the model replies, and metrics score the reply against the right answer."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from shotstats.metrics import METRICS, absent_word_share, gold_text, score_answers
from shotstats.tasks.generated import Answer, Generated, answer
from shotstats.tasks.query import Decoding, Query


@dataclass(frozen=True, kw_only=True)
class GenerationKind:
    """A `TaskKind` whose raw result is a `Generated`.

    Attributes
    ----------
    target
        The data column with the right answer.
    metric
        A reply is ``correct`` if this gives it a full score.
    """

    target: str
    decoding: Decoding
    metric: str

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
    ) -> list[tuple[Query, Answer]]:
        return list(zip(queries, answers, strict=True))

    def outcomes(
        self, frame: pd.DataFrame, prompts: Sequence[list[tuple[Query, Answer]]]
    ) -> dict[str, Any]:
        """Score the answers by every metric."""
        queries, answers = zip(*chain.from_iterable(prompts), strict=True)
        outputs = [each.output for each in answers]
        scores = score_answers(outputs, frame["gold"], list(METRICS))
        finishes = [each.finish for each in answers]
        return {
            "output": pd.array(outputs, dtype="str"),
            "raw_output": pd.array([each.raw_output for each in answers], dtype="str"),
            "finish": pd.Categorical(finishes, categories=["stop", "length", "end"]),
            "raw_complete": [each.raw_complete for each in answers],
            "correct": np.equal(scores[self.metric], 1).astype(np.int8),
            **scores,
            "absent_words": list(map(absent_word_share, outputs, (q.text for q in queries))),
        }

    def target_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        golds = pd.Index([row[self.target] for row in rows], dtype="str")
        return {"gold": pd.Categorical(golds, categories=golds.unique())}

    def export_columns(self) -> dict[str, str]:
        return {"stop": json.dumps(self.decoding.stop), "metric": self.metric}
