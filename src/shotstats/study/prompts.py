"""From a schedule's row numbers to what a model is asked."""

from dataclasses import dataclass
from itertools import zip_longest

from shotstats.study.data import Row
from shotstats.study.kinds import kind_of
from shotstats.study.schema import Study
from shotstats.study.template import Template
from shotstats.tasks.kind import TaskKind
from shotstats.tasks.query import Prefix, Query


@dataclass(frozen=True, kw_only=True, slots=True)
class Prompt:
    """One instruction with one order of one example set.

    Attributes
    ----------
    examples, shown
        The examples' rows, and the class that each is shown with.
    share
        Which of the schedule's lists of items this prompt is given.
    """

    wording: str
    phrase: int
    set: int | str | None = None
    order: int | None = None
    examples: tuple[int, ...] = ()
    shown: tuple[str, ...] = ()
    share: int = 0

    @property
    def shots(self) -> int:
        """The number of examples."""
        return len(self.examples)


@dataclass(frozen=True, eq=False)
class Queries:
    """What is asked after a prefix. Prompts that ask alike share one of these.

    Attributes
    ----------
    items
        By the item's row.
    """

    kind: TaskKind
    items: dict[int, Query]
    stand_ins: list[Query]


class Texts:
    """Renders prompts: a prefix, and the queries that follow it."""

    def __init__(self, study: Study, items: dict[int, Row], examples: dict[int, Row]) -> None:
        self._study = study
        self._items = items
        self._examples = examples
        self._kinds = {name: kind_of(study, name) for name in study.wordings}
        self._rendered: dict[tuple[Template, TaskKind], Queries] = {}

    def kind(self, wording: str) -> TaskKind:
        """Return the kind of task, as ``wording`` asks it."""
        return self._kinds[wording]

    def prefix(self, prompt: Prompt) -> Prefix:
        """Return the instruction and the examples, each followed by the separator."""
        wording = self._study.variants[prompt.wording]
        template, kind = self._study.template(prompt.wording), self.kind(prompt.wording)
        rows = [self._examples[number] for number in prompt.examples]
        answers = [kind.example_answer(*each) for each in zip_longest(rows, prompt.shown)]
        parts = [wording.instruction[prompt.phrase], *map(template.example, rows, answers)]
        text = "".join(part + wording.separator for part in parts if part)
        return Prefix(text=text, chat=wording.chat)

    def queries(self, prompt: Prompt) -> Queries:
        """Return what may be asked after the prefix of ``prompt``, each cut before its label."""
        template, kind = self._study.template(prompt.wording), self.kind(prompt.wording)
        if (template, kind) not in self._rendered:
            fillers = [dict.fromkeys(template.item_columns, text) for text in kind.stand_ins]
            self._rendered[template, kind] = Queries(
                kind,
                {n: kind.query(template.item(row), row) for n, row in self._items.items()},
                [kind.query(template.item(row), row) for row in fillers],
            )
        return self._rendered[template, kind]

    def whole(self, prompt: Prompt, row: int) -> str:
        """Return the whole text of one prediction."""
        return self.prefix(prompt).text + self.queries(prompt).items[row].text
