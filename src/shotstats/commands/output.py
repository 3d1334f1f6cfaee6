"""What every command returns: one object for the terminal, a notebook and ``--json``."""

import html
import json
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from shotstats.analysis.question import Question
from shotstats.design.notes import Note
from shotstats.reports.document.blocks import Block
from shotstats.reports.document.terminal import to_text

if TYPE_CHECKING:
    import pandas as pd

Result = TypeVar("Result")


class Output(Generic[Result]):
    """A command's answer. Its text, JSON and HTML are each made when they are asked for.

    Attributes
    ----------
    result
        The full result object, for callers who want more than the rows.
    key
        The key of `rows` in the JSON object.
    blocks
        A function that tells the result, in sentences and tables.
    extra
        The JSON object's other keys.
    note_values
        What `notes` says, as values with a code and fields.
    """

    def __init__(
        self,
        *,
        result: Result,
        key: str,
        rows: "pd.DataFrame | list[dict[str, Any]]",
        blocks: Callable[[], Iterable[Block]] = tuple,
        extra: Mapping[str, Any] | None = None,
        notes: Iterable[Note] = (),
    ) -> None:
        self.result, self.key, self._rows, self.blocks = result, key, rows, blocks
        self.extra, self.note_values = dict(extra or {}), tuple(notes)

    @cached_property
    def rows(self) -> "pd.DataFrame":
        """The result as a table."""
        import pandas as pd  # `interval` prints its answer in less time than this takes

        return pd.DataFrame(self._rows)

    @cached_property
    def text(self) -> str:
        """What the command prints."""
        return to_text(self.blocks())

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know about the input. The command prints them to standard error."""
        return tuple(map(str, self.note_values))

    @property
    def passed(self) -> bool | None:
        """Whether the check that ``fail_if`` asked for passed; ``None`` if none was asked for."""
        return bool(self.extra["gate"]["passed"]) if "gate" in self.extra else None

    def adding(self, *blocks: Block, notes: Iterable[Note] = (), **extra: Any) -> "Output[Result]":
        """Return this answer with more blocks, notes and JSON keys after its own."""
        return Output(
            result=self.result,
            key=self.key,
            rows=self.rows,
            blocks=lambda: [*self.blocks(), *blocks],
            extra=self.extra | extra,
            notes=(*self.note_values, *notes),
        )

    def to_frame(self) -> "pd.DataFrame":
        """Return the result as a table, in the outcome's own units."""
        return self.rows.copy()

    def to_dict(self) -> dict[str, Any]:
        """Return the object that ``--json`` prints. A number that is undefined is ``None``."""
        from shotstats.commands.json_values import plain

        content = {self.key: self.rows, **self.extra, "notes": self.notes}
        return {key: plain(value) for key, value in content.items()}

    def to_json(self) -> str:
        """Return what ``--json`` prints, with a line for each row."""
        content = self.to_dict()
        # The standard library indents in Python, at a tenth of its usual speed.
        encode = json.JSONEncoder(allow_nan=False, default=str).encode
        rows = ",".join(f"\n    {encode(row)}" for row in content.pop(self.key))
        rest = json.dumps(content, indent=2, allow_nan=False, default=str)
        return f"{{\n  {encode(self.key)}: [{rows}\n  ],{rest[1:]}"

    def __getstate__(self) -> dict[str, Any]:
        # A local function cannot be pickled, so a copy keeps the text in its place.
        return {**vars(self), "text": self.text, "blocks": tuple}

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # MathJax skips these classes, so a dollar sign in a name stays a dollar sign.
        table = self.rows.to_html(index=False, max_rows=60)
        text = html.escape("\n".join([self.text, *self.notes]))
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<pre>{text}</pre></div>'


def question_fields(question: Question) -> dict[str, Any]:
    """What was asked, for the top of a JSON object."""
    return {name: getattr(question, name) for name in ("factor", "outcome", "better", "alpha")}
