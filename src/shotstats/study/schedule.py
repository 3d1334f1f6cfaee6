"""The schedule: every prompt of a study and the items that it is given."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated

import pandas as pd
from pydantic import PlainSerializer, PlainValidator

from shotstats.design.columns import PLANNED
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, suggestion
from shotstats.study import draws
from shotstats.study.data import Dataset, Row, by_task, load_dataset
from shotstats.study.prompts import Adapter, Prompt, Task, Texts
from shotstats.study.sampling import TaskData, n_orders, n_sets
from shotstats.study.schema import DesignSection, Study, role
from shotstats.tasks.options import CHOICES, LISTED, options_of

MOST_PROMPTS = 200_000
MOST_PREDICTIONS = 50_000_000
MOST_SHOTS = 1_000

_MOST_GROUPS = 100
_LETTERS = 26
LONGEST_GROUP_NAME = 60

# A run folder keeps a note as its sentence, which holds no path and none of the data's text.
_SavedNote = Annotated[
    Note,
    PlainValidator(lambda text: Note("schedule", "{text}", text=text)),
    PlainSerializer(lambda note: str(note), return_type=str),
]


@dataclass(frozen=True)
class Horizon:
    """How one wording's scoring ends, and the ``rows`` of which a look at it has a share."""

    shots: int
    wording: str
    rule: str
    rows: int


@dataclass(frozen=True, kw_only=True)
class Rounds:
    """How a run that chooses its own size is stopped, and how far it has come.

    Attributes
    ----------
    pilot
        The fixed design that the folder had before, whose scores count too.
    caveats
        Why some wording was given up without a verdict.
    """

    horizons: list[Horizon]
    pilot: DesignSection | None = None
    finished: bool = False
    caveats: list[_SavedNote] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """All that a study draws. Unless it runs in `Rounds`, every model gets the same prompts.

    Attributes
    ----------
    items, examples
        The rows in use, by their number in the data file plus their task's ``first_row``.
    shares
        The lists of items that prompts point to.
    prompts
        In the order of the work: zero-shot first, then set by set.
    groupings
        The item columns that name groups, such as a genre.
    n_available
        How many items the data holds, drawn or not.
    tasks
        By name. A study of one task has it under an empty name.
    """

    study: Study
    items: dict[int, Row]
    examples: dict[int, Row]
    shares: list[list[int]]
    prompts: list[Prompt]
    groupings: list[str]
    n_available: int
    data_hashes: dict[str, str]
    notes: list[_SavedNote]
    tasks: dict[str, Task] = field(default_factory=lambda: {"": Task()})
    rounds: Rounds | None = None

    @property
    def n_predictions(self) -> int:
        """The number of predictions for each model that gets every prompt."""
        return sum(len(self.shares[prompt.share]) for prompt in self.prompts)

    def of_model(self, model: str) -> "Schedule":
        """Return the part that one model gets."""
        return replace(self, prompts=[each for each in self.prompts if each.model in ("", model)])

    def horizons(self) -> list[Horizon]:
        """Say how each wording's scoring ends."""
        if self.rounds:
            return self.rounds.horizons
        rows: Counter[tuple[int, str]] = Counter()
        for prompt in self.prompts:
            rows[prompt.shots, prompt.wording] += len(self.shares[prompt.share])
        return [Horizon(*level, PLANNED, n) for level, n in rows.items()]

    def first_prompts(self) -> dict[str, Prompt]:
        """Return the first prompt of each wording at each shot count, by a title."""
        first: dict[tuple[str, str, int], Prompt] = {}
        for prompt in sorted(self.prompts, key=lambda each: each.shots):
            first.setdefault((self.tasks[prompt.task].part, prompt.wording, prompt.shots), prompt)
        return {
            f"{part and part + ', '}{name}, {n} shots": p for (part, name, n), p in first.items()
        }

    def texts(self, adapter: Adapter | None = None) -> Texts:
        """Return the renderer of this schedule's prompts."""
        return Texts(self, adapter)


@dataclass(frozen=True)
class Material:
    """A study's data, which its draws are made from. ``blank`` is a schedule with none."""

    blank: Schedule
    tasks: list[TaskData]

    def undealt(self) -> Schedule:
        """Return a schedule with each task's items, and no prompts."""
        schedule = replace(self.blank, items={}, examples={}, shares=[], prompts=[], tasks={})
        for task in self.tasks:
            shares, first = task.shares(), task.first_row
            place = Task(part=task.part, share=len(schedule.shares), first_row=first)
            schedule.tasks[task.name] = place
            schedule.shares.extend([first + n for n in each] for each in shares)
            schedule.items.update({first + n: task.items[n] for n in shares[0]})
        return schedule


def make_schedule(study: Study, frames: Mapping[str, pd.DataFrame] | None = None) -> Schedule:
    """Read the study's data and make its draws. ``frames`` stand for the files of their names."""
    _refuse_oversize(study, [(part, 1) for part in study.parts.values()])
    material = read_material(study, frames)
    every, notes = material.tasks, material.blank.notes
    for name, part in study.parts.items():
        own = [task for task in every if task.part == name]
        notes += _of_part(name, [*_design_notes(part), *_size_notes(part, own)])
    sizes = [(t.study, t.study.design.items_per_set or len(t.shares()[0])) for t in every]
    _refuse_oversize(study, sizes)
    schedule, placed = material.undealt(), []
    try:
        for task in every:
            for place, prompt in task.prompts(first_share=schedule.tasks[task.name].share):
                schedule.examples.update(task.examples_of(prompt))
                placed.append((place, prompt))
    except ShotstatsError as error:  # a pool is too small, and the notes may say why
        raise ShotstatsError(" ".join(map(str, [error, *notes]))) from None
    # The tasks take turns, so that a half-finished run has them all.
    schedule.prompts.extend(prompt for _, prompt in sorted(placed, key=lambda each: each[0]))
    return without_twins(schedule)


def read_material(study: Study, frames: Mapping[str, pd.DataFrame] | None = None) -> Material:
    """Read the study's data. ``frames`` stand for the files of their names."""
    parts, tasks, first_row = study.parts, list[TaskData](), 0
    for part in parts.values():
        _refuse_many_shots(part)
    datasets = {name: load_dataset(part, frames or {}) for name, part in parts.items()}
    for name, dataset in datasets.items():
        own = _tasks(parts[name], name, dataset, first_row)
        first_row += 1 + max(n for task in own for n in (*task.items, *task.pool))
        tasks += own
    blank = Schedule(
        study=study,
        items={},
        examples={},
        shares=[],
        prompts=[],
        groupings=list(dict.fromkeys(c for n in parts for c in _groupings(parts[n], datasets[n]))),
        n_available=sum(len(dataset.items) for dataset in datasets.values()),
        data_hashes={role(n, k): h for n, own in datasets.items() for k, h in own.hashes.items()},
        notes=[note for name, own in datasets.items() for note in _of_part(name, own.notes)],
    )
    if unknown := [name for name in study.analysis.fixed if name not in blank.groupings]:
        raise ShotstatsError(
            f"analysis.fixed: {unknown[0]!r} is not a column that puts the items in a few groups. "
            + (suggestion(unknown[0], blank.groupings) if blank.groupings else "Remove it.")
        )
    return Material(blank, tasks)


def _of_part(name: str, notes: Iterable[Note]) -> list[Note]:
    text = "In {task!r}: {note}"
    return [Note(note.code, text, task=name, note=note) if name else note for note in notes]


def _tasks(study: Study, part: str, dataset: Dataset, first_row: int) -> list[TaskData]:
    if any(LISTED in study.template(name).columns for name in study.wordings):
        rows = *dataset.items.values(), *dataset.pool.values()
        if (most := max(len(options_of(row)) for row in rows)) > _LETTERS:
            raise ShotstatsError(
                f"An item has {most:,} options, and there are {_LETTERS} letters. Take {{choices}} "
                "out of the template, so that the options' text is scored."
            )
    pools = by_task(study, dataset.pool)
    return [
        TaskData(
            study=study,
            name="/".join(filter(None, [part, name])),
            part=part,
            first_row=first_row,
            items=items,
            pool=pools[name],
            named=dataset.named.get(name, {}),
        )
        for name, items in by_task(study, dataset.items).items()
    ]


def _refuse_many_shots(study: Study) -> None:
    if study.shots[-1] > MOST_SHOTS:
        raise ShotstatsError(f"design.shots: the limit is {MOST_SHOTS:,}. Use fewer shots.")


def _refuse_oversize(study: Study, tasks: list[tuple[Study, int]]) -> None:
    """``tasks`` has each one's part of the study, and the items that a prompt is given."""
    prompts = predictions = 0
    for part, n_items in tasks:
        _refuse_many_shots(part)
        phrases = sum(len(wording.instruction) for wording in part.variants.values())
        prefixes = sum(max(n_sets(part, n), 1) * n_orders(part, n) for n in part.shots)
        own = phrases * prefixes * part.design.repeats * max(len(study.models), 1)
        prompts, predictions = prompts + own, predictions + own * n_items
    for count, limit, what in [
        (prompts, MOST_PROMPTS, "prompts"),
        (predictions, MOST_PREDICTIONS, "predictions"),
    ]:
        if count > limit:
            size = f"{count:,}" if count < 10**15 else "over a million billion"
            raise ShotstatsError(
                f"This design has {size} {what}, and the limit is {limit:,}. Use fewer sets, "
                'orders or items; in place of orders = "all", draw a few, such as orders = 24.'
            )


def _size_notes(study: Study, tasks: list[TaskData]) -> list[Note]:
    """Refuse more items than any task has, and count the tasks that have too few."""
    sizes, notes = [len(task.items) for task in tasks], []
    for key, size in ("items", study.design.items), ("items_per_set", study.design.items_per_set):
        if size and size > max(sizes):
            raise ShotstatsError(
                f"design.{key} is {size:,}, but there are only {max(sizes):,} items to draw from. "
                "Lower it, or leave it out to use them all."
            )
        if size and (n := sum(each < size for each in sizes)):
            text = "Tasks with fewer items than design.{key}, which use all that they have: {n:,}."
            notes.append(Note("small_tasks", text, key=key, n=n))
        sizes = [min(each, size or each) for each in sizes]
    return notes


def _design_notes(study: Study) -> list[Note]:
    orders = study.design.orders
    notes = [
        Note(
            "fewer_orders",
            "At shots = {shots} a set has {n} of the {asked} orders asked for.",
            shots=shots,
            n=n_orders(study, shots),
            asked=orders,
        )
        for shots in study.shots
        if shots and orders != "all" and n_orders(study, shots) < orders
    ]
    if isinstance(study.design.sets, dict):
        notes.append(
            Note(
                "chosen_sets",
                "The example sets were chosen, not drawn at random, so results apply only to "
                "sets chosen in the same way.",
            )
        )
    return notes


def _groupings(study: Study, dataset: Dataset) -> list[str]:
    """Columns of a few short values that recur. Free text and ids stay out of the table."""
    shown = {column for name in study.wordings for column in study.template(name).columns}
    data, groupings = study.data, []
    taken = {data.target, data.task, data.cluster, data.id, data.working, *data.option_columns}
    taken |= {CHOICES, str(data.choices)} if data.choices else set()
    for column in next(iter(dataset.items.values())):
        counts = Counter(row[column] for row in dataset.items.values())
        few = len(counts) <= min(_MOST_GROUPS, len(dataset.items) - 1)
        if few and 0 < max(map(len, counts)) <= LONGEST_GROUP_NAME:
            groupings.append(column)
    return [column for column in groupings if column not in shown | taken]


def without_twins(schedule: Schedule) -> Schedule:
    """Keep one of the wordings that give the same prompts at a shot count."""
    study, texts = schedule.study, schedule.texts()
    asks: dict[tuple[int, str], list[object]] = defaultdict(list)
    for prompt in schedule.prompts:
        kind, template = texts.kind(prompt), texts.template(prompt)
        prefix = draws.digest(vars(texts.prefix(prompt)))
        asks[prompt.shots, prompt.wording] += prefix, template.before, kind.labels, kind.decoding
    first: dict[object, str] = {}
    twins = {}
    for shots, name in sorted(asks, key=lambda each: (each[0], each[1] != study.baseline)):
        if (kept := first.setdefault((shots, *asks[shots, name]), name)) != name:
            twins[shots, name] = Note(
                "same_prompts",
                "At shots = {shots}, wording {name!r} gives the same prompts as {kept!r}, "
                "which is reported for both.",
                shots=shots,
                name=name,
                kept=kept,
            )
    prompts = [prompt for prompt in schedule.prompts if (prompt.shots, prompt.wording) not in twins]
    return replace(schedule, prompts=prompts, notes=schedule.notes + list(twins.values()))
