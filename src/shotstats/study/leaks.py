"""Prompts that would not ask what their writer meant: they give the answer away, or hold braces."""

import re
from collections.abc import Collection, Iterator, Mapping

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.metrics import gold_text
from shotstats.metrics.marks import marked_answer
from shotstats.metrics.numbers import final_number, lone_number
from shotstats.study.schema import Study
from shotstats.study.template import Template
from shotstats.tasks.options import LISTED, options_of

# A question may name its answer by chance, as "Which is larger, {a} or {b}?" does half the time.
_MOST_BY_CHANCE = 0.1
_SAMPLE = 200  # rows
_SOLUTION = re.compile(
    r"(?i)(?<![a-z])(rationale|solution|explanation|reasoning|working|worked|cot\b)"
)
_FIELD = re.compile(r"\{([^{}]+)\}")


def refuse_leaks(study: Study, items: Collection[Mapping[str, str]]) -> None:
    """Refuse a template with a column that gives nearly every item its answer.

    A column does so if it is the answer, states or works out the answer, or is a solution that
    holds it. To hold the answer among other text, as a passage does, is not enough.
    """
    rows = list(items)[:: -(-len(items) // _SAMPLE)]
    for template, name in {study.template(name): name for name in study.wordings}.items():
        for column in set(template.item_columns) - {LISTED, *study.data.option_columns}:
            opens = column == _opens_the_reply(template)
            sound = (
                row
                for row in rows
                if not any(_gives(row[column], x, column, opens) for x in _answers(study, row))
            )
            if not any(n >= _MOST_BY_CHANCE * len(rows) for n, _ in enumerate(sound, 1)):
                raise ShotstatsError(
                    f"The template of wording {name!r} hands each item its own answer, in "
                    f"{{{column}}}. If that is working for the examples to show and the model to "
                    f'write, add rationale = "{column}" to [data]. Otherwise take it out.'
                )


def unfilled_fields(study: Study, columns: Collection[str]) -> list[Note]:
    """Refuse label words that name a column, and point out instructions that do."""
    notes, filled = [], {"task", study.data.task} if study.data.task else set()
    for name, wording in study.variants.items():
        for field in _fields((wording.labels or {}).values(), columns):
            raise ShotstatsError(
                f"The label words of wording {name!r} are the same for every item, so {{{field}}} "
                "would be scored as it is written. For options that differ by item, name their "
                'columns in place of prompt.labels: data.choices = ["a", "b", "c", "d"].'
            )
        text = (
            "Wording {name!r} has {{{field}}} outside its template, where the model is given it as "
            "it is written. To fill it in from the data, move it to the template."
        )
        found = _fields([*wording.instruction, wording.system], {*columns} - filled)
        notes += [Note("unfilled_field", text, name=name, field=field) for field in found][:1]
    return notes


def _fields(texts: Collection[str], columns: Collection[str]) -> Iterator[str]:
    known = {column.casefold() for column in columns}
    return (name for text in texts for name in _FIELD.findall(text) if name.casefold() in known)


def _answers(study: Study, row: Mapping[str, str]) -> list[str]:
    right = row[study.data.target]
    if study.data.choices:
        return [right, options_of(row)[right]]
    return [right, study.prompt.labels[right]] if study.prompt.labels else [gold_text(right)]


def _opens_the_reply(template: Template) -> str | None:
    """The column that is on the answer's line, if the item is shown on the lines before."""
    *earlier, (lead, column), (rest, _) = [("", None), *template.before]
    return column if "\n" in lead and "\n" not in rest and any(c for _, c in earlier) else None


def _gives(cell: str, answer: str, column: str, opens: bool) -> bool:
    text, bare = _bare(cell), _bare(answer)
    if not bare or bare not in text:
        return False
    whole = rf"(?<![\w.]){re.escape(bare)}(?!\w|\.[0-9])"
    if text == bare or _bare(marked_answer(cell) or "") == bare:
        return True
    if _SOLUTION.search(column):
        return bool(re.search(whole, text))
    concludes = (number := lone_number(answer)) is not None and final_number(cell) == number
    if concludes and re.search(rf"[0-9)] ?= ?\W?{whole}", text):
        return True
    return opens and (concludes or bool(re.search(whole + "$", text)))


def _bare(text: str) -> str:
    return " ".join(text.casefold().replace(",", "").split()).strip(" .*$()")
