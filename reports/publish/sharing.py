"""What a report may say of its input. Reports get shared, and paths and cells name people.

The table is renamed before it is analysed, so that no sentence, figure or file sees the old names.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from itertools import count
from pathlib import PureWindowsPath

import pandas as pd
from pandas.api.types import is_numeric_dtype

from shotstats.analysis.levels import encode, group_columns
from shotstats.analysis.question import Question
from shotstats.design.factors import ITEM
from shotstats.design.notes import Note
from shotstats.reports.results import Input, Results
from shotstats.runs.folder import RunFolder
from shotstats.runs.manifest import Manifest
from shotstats.study.data import file_hash
from shotstats.table import Source, Table

_FOLDERS = re.compile(
    r"""
    (?<![\w.\\)\]}<]) (?<![:/]/)
    (?: \w+:/{2,3} | ~\w*[/\\] | \.\.?/ | / | \\\\ | [A-Za-z]:(?!\\[nrt]\\)[/\\]+ )  # a root
    (?:
        (?!\s) (?: [^/\\\n:] | :(?=\S) )+  # a folder, which may hold spaces,
        (?<![\s'"(\[=,:])                  # but does not end as words before another path would
        [/\\]+ (?=[\w.])
    )+
    | (?<!\S) ~\w*/ (?=[\w.])
    | (?<!\w) __[^\W_]\S*__ (?=[^\W_])     # as lm-eval spells a path in a folder's name
    """,
    re.VERBOSE,
)
_HOST = re.compile(r"(?<=\w://)[^\s/'\"]+")
_QUERY = re.compile(r"\?\w+=[^\s'\"]*")


def without_folders(text: str) -> str:
    r"""Cut each path or address within ``text`` to its last part.

    Examples
    --------
    >>> without_folders(r"pretrained=/home/Ann Lee/ckpt, not 'C:\Users\bo\a.csv' or org/model")
    "pretrained=ckpt, not 'a.csv' or org/model"
    """
    return _FOLDERS.sub("", _QUERY.sub("", _HOST.sub("…", text)))


def shareable_notes(notes: Iterable[Note | str]) -> tuple[str, ...]:
    """Each sentence once, as others may read it."""
    told = (note.shareable() if isinstance(note, Note) else note for note in notes)
    return tuple(dict.fromkeys(map(without_folders, told)))


def shareable_table(
    table: Table, question: Question, named: Sequence[str], *, include_text: bool
) -> tuple[Table, dict[str, str]]:
    """Return the table as a report may show it, and the new name of each value that was a path.

    ``named`` are the columns that the user asked to see, besides the question's own.
    """
    frame = table.frame
    asked = question.factor, *group_columns(frame, question), "opponent", *named
    shown = [name for name in dict.fromkeys(asked) if name in frame]
    names = _short_names(value for name in shown for value in encode(frame[name]).names)
    for name in (name for name in shown if names and frame[name].isin(names).any()):
        frame = frame.assign(**{name: frame[name].astype("category").cat.rename_categories(names)})
    # A set's name may be its examples' text, unless a study gave it. Items are listed nowhere
    # but among those that moved, and there only if they are numbered.
    if not include_text and any(source.kind != "run" for source in table.sources):
        frame = _numbered(frame, {*question.design.names} - {ITEM.name, *shown})
    notes, caveats = shareable_notes(table.notes), shareable_notes(table.caveats)
    return replace(table, frame=frame, notes=notes, caveats=caveats), names


def with_text(results: Results, sources: Sequence[Source]) -> Results:
    """Let the report quote answers and, of a single run, a prompt and the items that moved."""
    if [source.kind for source in sources] != ["run"]:
        return replace(results, include_text=True)
    plan = RunFolder(sources[0].path or "").saved.plan
    texts, baseline = plan.texts(), plan.study.baseline
    prompt = max(plan.prompts, key=lambda each: (each.wording == baseline, each.shots))
    first, moved = plan.shares[prompt.share][0], {each.item for each in results.moved}
    shown = plan.study.template(baseline).item_columns
    return replace(
        results,
        include_text=True,
        prompt=texts.prefix(prompt) + texts.items(prompt.wording)[first],
        item_text={
            number: " / ".join(row[column] for column in shown)
            for number, row in plan.items.items()
            if number in moved
        },
    )


def described(source: Source) -> Input:
    """Describe a source without saying where it is."""
    if source.path is None:
        return Input("a data frame", source.kind, source.n_rows)
    found = Input(without_folders(source.path.resolve().name), source.kind, source.n_rows)
    if source.kind == "run":
        return replace(found, manifest=_shareable_manifest(RunFolder(source.path).manifest()))
    return replace(found, sha256=file_hash(source.path)) if source.path.is_file() else found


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
    """Name the study's models and files alone, and drop where it ran."""
    shared, study = manifest.model_copy(deep=True), manifest.study
    # Windows' rules take either separator, and the run may come from another machine.
    files = {role: getattr(study.data, role) for role in manifest.data_hashes}
    data = study.data.model_copy(update={k: PureWindowsPath(v).name for k, v in files.items()})
    models = [without_folders(model) for model in study.models]
    shared.study = study.model_copy(update={"data": data, "models": models})
    shared.models = {without_folders(name): model for name, model in shared.models.items()}
    for check in (model.self_check for model in shared.models.values()):
        if check and check.problem:
            check.problem = without_folders(check.problem)
    for spell in shared.timings:
        spell.where = ""
    return shared
