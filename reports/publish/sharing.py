"""What a report may say of its input. Reports get shared, and paths and cells name people.

The table is renamed before it is analysed, so that no sentence, figure or file sees the old names.
"""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path, PureWindowsPath

import pandas as pd
from pandas.api.types import is_numeric_dtype

from shotstats.analysis.diagnostics.subgroups import item_columns
from shotstats.analysis.levels import encode, group_columns
from shotstats.analysis.means.strata import Strata
from shotstats.analysis.question import Question
from shotstats.design.columns import ITEM_TEXT, KEYS, RIGHT_ANSWER, UNREADABLE
from shotstats.design.factors import ITEM
from shotstats.design.notes import Note, Private
from shotstats.metrics import METRICS
from shotstats.readers.names import without_folders
from shotstats.readers.tables.columns import OURS
from shotstats.reports.results import Input, Results
from shotstats.runs.folder import RunFolder
from shotstats.runs.manifest import Manifest
from shotstats.study.data import file_hash
from shotstats.table import Source, Table


def shareable_notes(notes: Iterable[Note], inputs: Sequence[Source] = ()) -> tuple[Note, ...]:
    """Each sentence once, as others may read it. No folder is named but one of the ``inputs``."""
    given = {source.path for source in inputs}

    def told(note: Note) -> str:
        paths = {k: v for k, v in note.fields.items() if isinstance(v, Path) and v not in given}
        folders = {key: "a folder" for key, path in paths.items() if path.is_dir()}
        return Note(note.code, note.template, **{**note.fields, **folders}).shareable()

    codes = {without_folders(told(note)): note.code for note in notes}
    return tuple(Note(code, "{text}", text=text) for text, code in codes.items())


@dataclass(frozen=True, kw_only=True)
class Shareable:
    """A table and what is asked of it, under the names that a report may show.

    Attributes
    ----------
    text
        Whether the report may quote text.
    withheld
        The columns that describe the items, but whose values it may not show.
    renamings
        For the user alone: what each value that was a path is now called.
    """

    table: Table
    question: Question
    strata: Strata | None
    text: bool
    withheld: Sequence[str]
    renamings: Sequence[Note]


def shareable(
    table: Table, question: Question, strata: Strata | None, *, include_text: bool
) -> Shareable:
    """Cut the paths in a table's names and, unless ``include_text``, hide what nobody named."""
    frame, stratum = table.frame, [strata.column] if strata else []
    asked = question.factor, *group_columns(frame, question), "opponent", *stratum
    named = [name for name in dict.fromkeys(asked) if name in frame]
    names = _short_names(value for name in named for value in encode(frame[name]).names)
    for name in (name for name in named if names and frame[name].isin(names).any()):
        frame = frame.assign(**{name: frame[name].astype("category").cat.rename_categories(names)})
    # A set's or an item's name may be its text, unless a study gave it.
    own = all(source.kind == "run" for source in table.sources)
    if not include_text and not own:
        frame = _numbered(frame, {*question.design.names} - {ITEM.name, *named})
    found = _item_columns(table, question)
    shown = tuple(name for name in found if include_text or name in named)
    notes, caveats = (shareable_notes(own, table.sources) for own in (table.notes, table.caveats))
    shares = (
        {names.get(name, name): share for name, share in strata.shares.items()} if strata else {}
    )
    baseline = names.get(question.baseline or "", question.baseline)
    weights = {names.get(task, task): weight for task, weight in question.task_weights.items()}
    return Shareable(
        table=replace(table, frame=frame, notes=notes, caveats=caveats, item_columns=shown),
        question=replace(question, baseline=baseline, task_weights=weights),
        strata=strata and replace(strata, shares=shares),
        text=include_text,
        withheld=[name for name in found if name not in shown],
        renamings=[
            Note("renamed", "The report calls {name} {short!r}.", name=Private(name), short=short)
            for name, short in names.items()
        ],
    )


def with_text(results: Results, sources: Sequence[Source]) -> Results:
    """Let the report quote answers and, of a single run, a prompt."""
    if [source.kind for source in sources] != ["run"]:
        return replace(results, include_text=True)
    folder = RunFolder(sources[0].path or "")
    plan, [lead, *_] = folder.schedule, results.in_focus(results.summary.means)
    task, texts = lead.group.get("task"), plan.texts()
    prompt = max(
        plan.prompts, key=lambda p: (p.task == task, p.wording == plan.study.baseline, p.shots)
    )
    prefix, query = texts.first(prompt)
    [model, *_] = folder.manifest().models.values()
    return replace(results, include_text=True, prompt=model.prompt or prefix.whole(query.text))


def described(source: Source) -> Input:
    """Describe a source without saying where it is."""
    if source.path is None:
        return Input("a data frame", source.kind, source.n_rows)
    found = Input(without_folders(source.path.resolve().name), source.kind, source.n_rows)
    if source.kind == "run":
        return replace(found, manifest=_shareable_manifest(RunFolder(source.path).manifest()))
    return replace(found, sha256=file_hash(source.path)) if source.path.is_file() else found


def _item_columns(table: Table, question: Question) -> list[str]:
    """The columns by which the results could be split further."""
    taken = (*OURS, *KEYS, *METRICS, ITEM_TEXT, RIGHT_ANSWER, UNREADABLE)
    others = [name for name in table.frame.columns if name not in taken]
    found = table.item_columns or item_columns(table.frame, others)
    return [name for name in found if name not in (question.factor, question.outcome, *question.by)]


def _short_names(values: Iterable[object]) -> dict[str, str]:
    """A name without folders for each value that has some. Names that would clash get numbers."""
    short = {name: without_folders(name) for name in values if isinstance(name, str)}
    uses = Counter(short.values())
    for name, cut in short.items():
        if name != cut and uses[cut] > 1:
            short[name] = next(each for n in count(1) if (each := f"{cut} ({n})") not in uses)
            uses[short[name]] = 1
    return {name: cut for name, cut in short.items() if name != cut}


def _numbered(frame: pd.DataFrame, columns: Set[str]) -> pd.DataFrame:
    """Number the values of columns of text from 1, in the order that the analysis gives them."""
    texts = (
        name for name in frame.columns if name in columns and not is_numeric_dtype(frame[name])
    )
    codes = {name: encode(frame[name]).codes for name in texts}
    return frame.assign(**{n: pd.arrays.IntegerArray(own, own == 0) for n, own in codes.items()})


def _shareable_manifest(manifest: Manifest) -> Manifest:
    """Name the study's models and files alone, and drop where it ran and the data's text."""
    shared, study = manifest.model_copy(deep=True), manifest.study
    # Windows' rules take either separator, and the run may come from another machine.
    named = study.with_files(lambda path: PureWindowsPath(path).name)
    shared.study = named.model_copy(update={"models": list(map(without_folders, study.models))})
    shared.models = {without_folders(name): model for name, model in shared.models.items()}
    for check in (model.self_check for model in shared.models.values()):
        if check and check.problem:
            check.problem = without_folders(check.problem)
    for model in shared.models.values():
        model.prompt = ""
    for spell in shared.timings:
        spell.where = ""
    return shared
