"""From a schedule's row numbers to what a model is asked."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TYPE_CHECKING

from shotstats.study import draws
from shotstats.study.data import Row
from shotstats.study.kinds import kinds_of
from shotstats.study.schema import Study
from shotstats.study.template import Template
from shotstats.tasks.kind import TaskKind
from shotstats.tasks.options import options_of, reordered
from shotstats.tasks.query import Decoding, Prefix, Query

if TYPE_CHECKING:
    from shotstats.study.schedule import Schedule

#: Gives the kind that one model is asked with, from the study's kind and the wording's decoding.
Adapter = Callable[[TaskKind, Decoding], TaskKind]


@dataclass(frozen=True, kw_only=True, slots=True)
class Prompt:
    """One instruction with one order of one example set.

    Attributes
    ----------
    examples, shown
        The examples' rows, and the class or letter that each is shown with.
    share
        Which of the schedule's lists of items this prompt is given.
    repeat
        Which sample of the replies it is, if they are sampled.
    model
        The one model that gets it, in a study where each has rounds of its own.
    choosing
        It is scored to pick the best prompt, and not to measure it.
    """

    wording: str
    phrase: int
    set: int | str | None = None
    order: int | None = None
    examples: tuple[int, ...] = ()
    shown: tuple[str, ...] = ()
    share: int = 0
    task: str = ""
    repeat: int = 0
    model: str = ""
    choosing: bool = False

    @property
    def shots(self) -> int:
        """The number of examples."""
        return len(self.examples)


@dataclass(frozen=True, kw_only=True)
class Task:
    """Where a schedule holds one task.

    Attributes
    ----------
    part
        Which of the study's `parts` describes it.
    share
        The list of all its items in use.
    first_row
        The number that row 0 of its files has in the schedule.
    """

    part: str = ""
    share: int = 0
    first_row: int = 0


@dataclass(frozen=True, eq=False)
class Items:
    """Items by their number, as a prompt shows them. Prompts that show them alike share one."""

    rows: dict[int, Row]


@dataclass(frozen=True, eq=False)
class Queries:
    """What is asked after a prefix. Prompts that ask alike share one of these.

    Attributes
    ----------
    items
        By the item's number.
    """

    kind: TaskKind
    items: dict[int, Query]
    stand_ins: list[Query] = field(default_factory=list)


class Texts:
    """Renders prompts: a prefix, and the queries that follow it."""

    def __init__(self, schedule: Schedule, adapter: Adapter | None = None) -> None:
        self._schedule, parts = schedule, schedule.study.parts
        self._studies = {name: parts[task.part] for name, task in schedule.tasks.items()}
        self._asking: dict[tuple[str, str], tuple[Template, TaskKind]] = {}
        items = {
            name: [schedule.items[n] for n in schedule.shares[task.share]]
            for name, task in schedule.tasks.items()
        }
        choosing = [name for name, study in self._studies.items() if study.data.choices]
        width = max((len(options_of(row)) for name in choosing for row in items[name]), default=0)
        for name, study in self._studies.items():
            for wording, kind in kinds_of(study, items[name], width=width).items():
                asked = adapter(kind, study.decoding(wording)) if adapter else kind
                self._asking[name, wording] = study.template(wording), asked
        self._examples: dict[object, tuple[str, str]] = {}
        self._items: dict[object, Items] = {}
        self._queries: dict[object, Queries] = {}

    def study(self, prompt: Prompt) -> Study:
        """Return the part of the study that describes the prompt's task."""
        return self._studies[prompt.task]

    def template(self, prompt: Prompt) -> Template:
        """Return the template of the prompt's wording."""
        return self._asking[prompt.task, prompt.wording][0]

    def kind(self, prompt: Prompt) -> TaskKind:
        """Return the kind of task, as the prompt's wording asks it."""
        return self._asking[prompt.task, prompt.wording][1]

    def prefix(self, prompt: Prompt) -> Prefix:
        """Return any system prompt, the instruction and the examples."""
        examples = zip_longest(prompt.examples, prompt.shown)
        return self._prefix(prompt, [self._example(prompt, *each) for each in examples])

    def items(self, prompt: Prompt) -> Items:
        """Return the items that may follow the prefix of ``prompt``."""
        own = shuffles(self.study(prompt))
        share = prompt.share if own else self._schedule.tasks[prompt.task].share
        if (key := (share, prompt.set if own else None)) not in self._items:
            numbers = self._schedule.shares[share]
            self._items[key] = Items({n: self._row(prompt, "items", n) for n in numbers})
        return self._items[key]

    def queries(self, prompt: Prompt) -> Queries:
        """Return what may be asked after the prefix of ``prompt``."""
        template, kind = self._asking[prompt.task, prompt.wording]
        items, turns = self.items(prompt), self._has_turns(prompt)

        def query(row: Row) -> Query:
            return kind.query(template.item(row).strip() if turns else template.item(row), row)

        if (key := (items, template, kind, turns)) not in self._queries:
            fillers = [dict.fromkeys(template.item_columns, text) for text in kind.stand_ins]
            asked = {number: query(row) for number, row in items.rows.items()}
            self._queries[key] = Queries(kind, asked, list(map(query, fillers)))
        if not (kind.decoding and kind.decoding.temperature):
            return self._queries[key]
        if prompt not in self._queries:
            self._queries[prompt] = self._seeded(prompt, self._queries[key])
        return self._queries[prompt]

    def first(self, prompt: Prompt) -> tuple[Prefix, Query]:
        """Return the prefix and the query of the prompt's first item."""
        first = self._schedule.shares[prompt.share][0]
        return self.prefix(prompt), self.queries(prompt).items[first]

    def outline(self, prompt: Prompt) -> tuple[Prefix, Query]:
        """Like `first`, with one example at most, and fields' names in place of the data."""
        template = self.template(prompt)
        names = {column: f"{{{column.strip('{}')}}}" for column in template.columns}
        slot = "{answer}" if self.study(prompt).data.answer else "{label}"
        item, pairs = template.item(names), [(template.item(names), template.reply(names, slot))]
        query = replace(
            self.first(prompt)[1], text=item.strip() if self._has_turns(prompt) else item
        )
        return self._prefix(prompt, pairs[: prompt.shots]), query

    def _example(self, prompt: Prompt, number: int, shown: str | None) -> tuple[str, str]:
        """An example's question and its reply, which every order of its set shares."""
        if (key := (prompt.wording, prompt.set, number, shown)) not in self._examples:
            template, kind = self._asking[prompt.task, prompt.wording]
            row = self._row(prompt, "examples", number)
            reply = template.reply(row, kind.example_answer(row, shown))
            self._examples[key] = template.item(row), reply
        return self._examples[key]

    def _has_turns(self, prompt: Prompt) -> bool:
        return self.study(prompt).variants[prompt.wording].chat == "turns"

    def _prefix(self, prompt: Prompt, pairs: list[tuple[str, str]]) -> Prefix:
        study = self.study(prompt)
        wording = study.variants[prompt.wording]
        instruction, system = wording.instruction[prompt.phrase], wording.system
        name = prompt.task.removeprefix(self._schedule.tasks[prompt.task].part + "/")
        for each in ("{task}", f"{{{study.data.task or 'task'}}}") if name else ():
            instruction, system = instruction.replace(each, name), system.replace(each, name)
        text = instruction and instruction + wording.separator
        turns = []
        for item, reply in pairs:
            if wording.chat == "turns":
                turns.append((text + item.strip(), reply.strip()))
                text = ""
            else:
                text += item + reply + wording.separator
        return Prefix(
            text=text,
            chat=bool(wording.chat),
            system=system,
            turns=tuple(turns),
            thinking=wording.thinking,
        )

    def _row(self, prompt: Prompt, role: str, number: int) -> Row:
        schedule, study = self._schedule, self.study(prompt)
        row = (schedule.items if role == "items" else schedule.examples)[number]
        if not study.data.choices:
            return row
        place = number - schedule.tasks[prompt.task].first_row
        return with_options(study, row, prompt.task, prompt.set, role, place)

    def _seeded(self, prompt: Prompt, queries: Queries) -> Queries:
        """Seed each reply by what is asked, so that no name or number of the study changes it."""
        draw = draws.digest(self._schedule.study.seed, vars(self.prefix(prompt)), prompt.repeat)
        asked = {n: queries.items[n] for n in self._schedule.shares[prompt.share]}
        seeds = {n: int(draws.digest(draw, query.text), 16) % 2**31 for n, query in asked.items()}
        return Queries(queries.kind, {n: replace(q, seed=seeds[n]) for n, q in asked.items()})


def shuffles(study: Study) -> bool:
    """Say whether each set has its own order of the options."""
    return study.design.shuffle_choices and bool(study.data.choices)


def with_options(study: Study, row: Row, *draw: object) -> Row:
    """Return a row as it is shown. ``draw`` says where: its task, set, role and row number."""
    order = list(range(len(options_of(row))))
    if shuffles(study):
        order = draws.ranked(order, study.seed, "options", *draw)
    return reordered(row, order, target=study.data.target, columns=study.data.option_columns)
