"""Any kind of task, as it is put to a model that gives a reply and no log-probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from shotstats.design.columns import UNREADABLE
from shotstats.errors import ShotstatsError
from shotstats.tasks.choices import ChoiceKind
from shotstats.tasks.generated import Generated
from shotstats.tasks.kind import TaskKind
from shotstats.tasks.labels import LabelKind
from shotstats.tasks.options import letter
from shotstats.tasks.query import Decoding, Query
from shotstats.tasks.replies import labels
from shotstats.tasks.replies.reader import read_answer
from shotstats.tasks.reply import FINISHES, Reply, TokenPrices

_NO_ANSWER = ("refusal", "filtered")

#: One prompt's replies, with what its kind of task read in them.
_Read = tuple[Sequence[Reply], Any]


@dataclass(frozen=True)
class ReplyKind:
    """A `TaskKind` whose raw result is a `Reply`. A failed call is a row with no outcome.

    Free text is cut and scored as ``asked`` would. A label or an option is read out of the reply.
    """

    asked: TaskKind
    decoding: Decoding
    price: TokenPrices | None = None

    stand_ins = ()

    @property
    def labels(self) -> tuple[str, ...]:
        return self.asked.labels

    def example_answer(self, row: Mapping[str, str], shown: str | None) -> str:
        return self.asked.example_answer(row, shown)

    def query(self, text: str, row: Mapping[str, str]) -> Query:
        query = self.asked.query(text, row)
        unlisted = isinstance(self.asked, ChoiceKind) and not self.asked.lettered
        if unlisted and not all(label.strip() in text for label in query.labels):
            raise ShotstatsError(
                "A hosted model gives no log-probabilities, so it can only choose among options "
                "that it is shown. Put {choices} in the template."
            )
        return query

    def fullness(self, raw: Reply) -> int:
        return 0 if self.settle(raw) is None else 1 if "error" in raw else 2

    def settle(self, raw: Reply) -> Reply | None:
        """A reply stands unless the study's limit has changed so that it would end elsewhere."""
        limit = self.decoding.max_tokens
        if raw.get("limit", limit) < limit and raw["finish"] == "length":
            stopped = self.asked.decoding and self.asked.settle(_generated(raw, raw["limit"]))
            return raw if stopped else None
        too_long = limit < min(raw.get("limit", 0), raw.get("output_tokens", limit + 1))
        return None if too_long else raw

    def read(
        self, queries: Sequence[Query], answers: Sequence[Reply], stand_ins: list[Any]
    ) -> _Read:
        if not self.asked.decoding:
            return answers, list(map(self._class_in, answers, queries))
        cut = [self.asked.settle(_generated(each, self.decoding.max_tokens)) for each in answers]
        return answers, self.asked.read(queries, cut, stand_ins)

    def outcomes(self, frame: pd.DataFrame, prompts: Sequence[_Read]) -> dict[str, Any]:
        """Add to the outcomes what each call took, and why it ended."""
        replies = [reply for each, _ in prompts for reply in each]
        calls = pd.DataFrame(replies, columns=list(Reply.__annotations__), index=frame.index)
        found = [each for _, each in prompts]
        scored = self._free_text if self.asked.decoding else self._classes
        outcomes = scored(frame, found, calls).mask(calls["error"].notna())
        tokens = {name: calls[name].to_numpy(float) for name in ("input_tokens", "output_tokens")}
        return {
            **{name: outcomes[name].array for name in outcomes.columns},
            **tokens,
            "cost": self.price.of(**tokens) if self.price else np.nan,
            "seconds": calls["seconds"].to_numpy(float),
            "error": calls["error"].astype("str").array,
            "reported_model": calls["reported_model"].astype("str").array,
            "temperature_refused": calls["temperature_refused"].notna().to_numpy(),
        }

    def target_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        return self.asked.target_columns(rows)

    def export_columns(self, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
        return self.asked.export_columns(rows)

    def _class_in(self, reply: Reply, query: Query) -> str | None:
        if isinstance(self.asked, LabelKind):
            words = self.asked.words
        else:
            words = tuple((letter(n), label.strip()) for n, label in enumerate(query.labels))
        return read_answer(_answer_text(reply), _reader(words).with_options(query.text))

    def _classes(self, frame: pd.DataFrame, found: list[Any], calls: pd.DataFrame) -> pd.DataFrame:
        names = [name for each in found for name in each]
        prediction = pd.Series(names, frame.index, dtype=frame["label"].dtype)
        columns = {
            "prediction": prediction,
            "correct": (prediction == frame["label"]).astype(float),
            "output": calls["text"].astype("str"),
            "finish": pd.Categorical(calls["finish"], FINISHES),
            UNREADABLE: prediction.isna().astype("boolean"),
        }
        return pd.DataFrame(columns)

    def _free_text(
        self, frame: pd.DataFrame, found: list[Any], calls: pd.DataFrame
    ) -> pd.DataFrame:
        scored = pd.DataFrame(self.asked.outcomes(frame, found), index=frame.index)
        declined = calls["finish"].isin(_NO_ANSWER)
        scored = scored.assign(
            raw_output=calls["text"].astype("str"),
            finish=pd.Categorical(calls["finish"].where(declined, scored["finish"]), FINISHES),
        )
        flags = dict.fromkeys(scored.select_dtypes(bool), "boolean")
        return scored.astype({"correct": float, **flags})


@lru_cache(maxsize=2**10)
def _reader(words: tuple[tuple[str, str], ...]) -> labels.LabelAnswers:
    return labels.LabelAnswers(dict(words))


def _answer_text(reply: Reply) -> str:
    # A server that takes the reasoning out of a reply leaves the line breaks that followed it.
    return "" if reply.get("finish") in _NO_ANSWER else reply.get("text", "").lstrip("\r\n")


def _generated(reply: Reply, n_tokens: int) -> Generated:
    """A server does not say where its tokens end, so one that was cut off ends only at its last."""
    text, cut = _answer_text(reply), reply.get("finish") == "length"
    return Generated(text=text, ends=[len(text)] * n_tokens * cut, ended=not cut)
