"""What ``--include-text`` quotes of an item: its text, its right answer and the two answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
from pandas.api.types import is_numeric_dtype

from shotstats.analysis.question import Question
from shotstats.design.columns import ITEM_TEXT, MODEL_ANSWER, NORMALISED, RIGHT_ANSWER
from shotstats.design.factors import ITEM
from shotstats.metrics.gold import parse_gold
from shotstats.readers.files import text_column
from shotstats.readers.files.header import column_key
from shotstats.readers.parts import FILE
from shotstats.readers.reading import CALIBRATION
from shotstats.readers.tables.columns import OURS
from shotstats.runs.design_columns import item_keys
from shotstats.runs.folder import RunFolder
from shotstats.table import Table
from shotstats.tasks.options import LISTED, letter, options_of

_TEXTS = (
    *(ITEM_TEXT, "text", "input", "question", "sentence", "problem", "query", "instruction"),
    *("body", "message", "content", "review"),
)
_RIGHT = (RIGHT_ANSWER, "gold", "label", "target", "expected", "expected_output", "reference")
_REPLIES = ("output", "raw_output", "response", "reply", "completion", "model_output", "pred")
_CALIBRATED = "_calibrated"

#: The names of columns that hold text, however short and regular it is.
TEXT_NAMES = (*_TEXTS, *_RIGHT, *_REPLIES, "answer")


@dataclass(frozen=True)
class _RunItem:
    """An item of a run: its text, any options, and the classes' label words under each wording."""

    text: str
    options: Sequence[str]
    words: Mapping[str, Mapping[str, str]]

    def spelt(self, answer: str, wording: str, order: str) -> str:
        """A class as its label word, and the letter of an option in ``order`` as its text."""
        if self.options:
            places = map(int, order.split()) if order else range(len(self.options))
            words = {letter(at): self.options[place] for at, place in enumerate(places)}
            return f"{answer}. {words[answer]}" if answer in words else answer
        own = self.words.get(wording) or next(iter(self.words.values()))
        return own.get(answer, answer).strip()


def quotations(
    table: Table,
    question: Question,
    level: pd.DataFrame,
    baseline: pd.DataFrame,
    shown: Collection[str],
) -> list[pd.Series]:
    """The text, the right answer and the baseline's and the level's answer, for pairs of rows.

    Each is empty where the table lacks it. The columns ``shown`` already name the item.
    """
    level, baseline = (rows.reset_index(drop=True) for rows in (level, baseline))
    names = {column_key(name): name for name in level.columns if name != question.outcome}

    def agrees(name: str) -> bool:
        return text_column(level[name]).equals(text_column(baseline[name]))

    # Tables give this name to the right answer, and to the model's.
    vague = [names["answer"]] if "answer" in names else []
    right = [names[key] for key in _RIGHT if key in names] + list(filter(agrees, vague))
    replies = [names[key] for key in _REPLIES if key in names]
    replies += [name for name in vague if name not in right]
    # The item's own column holds its text if another has its id.
    taken = {*OURS, FILE, question.factor, *question.by, *right, *replies, *table.own_columns}
    taken = taken - {ITEM.name, ITEM_TEXT} | {*shown}
    texts = [n for n in level.columns if n not in taken and _is_text(level[n]) and agrees(n)]
    text = _cells(level, *texts, "prompt")
    for name in texts[1:]:
        text += " / " + text_column(level[name])

    known = _run_items(table)
    if known:
        text = _cells(level, "item_key").map({k: v.text for k, v in known.items()}).fillna(text)
    gold = _spelt(_cells(level, *right), level, known)
    if right[:1] == ["gold"]:
        gold = gold.map({cell: _gold_text(cell) for cell in gold.unique()})
    return [text, gold, *(_answer(rows, question, replies, known) for rows in (baseline, level))]


def _is_text(column: pd.Series) -> bool:
    """Whether a column is called the item's text, or holds sentences."""
    if column_key(str(column.name)) in _TEXTS:
        return True
    if is_numeric_dtype(column):
        return False
    return bool(text_column(column[:100]).str.contains(r"\S\s+\S+\s+\S|[^\x00-\x7f]{8}").any())


def _cells(rows: pd.DataFrame, *names: str) -> pd.Series:
    """The text of the first of the columns ``names`` that there is."""
    found = (text_column(rows[name]) for name in names if name in rows)
    return next(found, pd.Series("", rows.index, dtype="str"))


def _gold_text(cell: str) -> str:
    return " | ".join(", ".join(spans) for spans in parse_gold(cell))


def _answer(
    rows: pd.DataFrame, question: Question, replies: Sequence[str], known: Mapping[str, _RunItem]
) -> pd.Series:
    """The answer that was scored and, where it says more, the reply that it was read from."""
    ending = next((end for end in (_CALIBRATED, NORMALISED) if question.outcome.endswith(end)), "")
    scored = [name + end for end in (ending, "") for name in ("prediction", MODEL_ANSWER)]
    columns = [*[name for name in scored if name in rows][:1], *replies]
    answer, reply = _cells(rows, *columns), _cells(rows, *columns[1:])
    if question.factor == CALIBRATION and f"prediction{_CALIBRATED}" in rows:
        answer = answer.where(rows[CALIBRATION] == "raw", _cells(rows, f"prediction{_CALIBRATED}"))
    plain = [each.str.strip().str.casefold() for each in (answer, reply)]
    answer = _spelt(answer, rows, known)
    adds = (plain[1] != "") & (plain[1] != plain[0]) & (plain[1] != answer.str.casefold())
    return answer.mask(adds, (answer + " (reply: " + reply + ")").where(answer != "", reply))


def _spelt(answers: pd.Series, rows: pd.DataFrame, known: Mapping[str, _RunItem]) -> pd.Series:
    if not known:
        return answers
    columns = (_cells(rows, name).tolist() for name in ("item_key", "wording", "option_order"))
    spelt = [
        known[key].spelt(answer, *place) if key in known else answer
        for answer, key, *place in zip(answers.tolist(), *columns, strict=True)
    ]
    return pd.Series(spelt, answers.index, dtype="str")


def _run_items(table: Table) -> dict[str, _RunItem]:
    """The items of the table's runs, by ``item_key``, as stacked runs may have been renumbered."""
    found: dict[str, _RunItem] = {}
    for source in (each for each in reversed(table.sources) if each.kind == "run"):
        plan = RunFolder(source.path or "").schedule
        keys, parts = item_keys(plan), plan.study.parts
        for task in plan.tasks.values():
            study = parts[task.part]
            words = {name: each.labels or {} for name, each in study.variants.items()}
            fields = (name for each in words for name in study.template(each).item_columns)
            columns = [name for name in dict.fromkeys(fields) if name != LISTED]
            for number in plan.shares[task.share]:
                row = plan.items[number]
                text = " / ".join(row[name] for name in columns if name in row)
                options = list(options_of(row).values()) if study.data.choices else []
                found[keys[number]] = _RunItem(text, options, words)
    return found
