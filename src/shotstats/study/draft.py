"""A study file, drafted from a table of items and a text file for each prompt."""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import tomlkit

from shotstats.design.item_ids import holds_ids
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.metrics.numbers import lone_number
from shotstats.readers.files import read_columns, text_column
from shotstats.readers.files.header import Wanted, column_key
from shotstats.readers.files.text import decode, open_bytes, read_all
from shotstats.study.file import anchored, validate_study
from shotstats.study.models import provider_and_model
from shotstats.study.schedule import make_schedule

_NAMES = {
    "text": ("text", "input", "question", "body", "message", "content", "sentence", "review"),
    "label": (
        *("label", "gold", "answer", "target", "expected", "truth", "ground_truth", "class"),
        *("expected_output", "expected_answer", "correct_answer", "true_label", "gold_label"),
    ),
}
_ROLES = {"text": "what the model is to read", "label": "the right answers", "id": "the ids"}
_SENTENCE = r"[A-Za-z]\S*\s+\S+\s+\S|[^\x00-\x7f]{8}"  # three words, or a script without spaces
_MOST_CLASSES = 100
_ITEMS_A_CLASS = 2
_WORDS_A_CLASS = 5
_ANSWER_TOKENS = 256

_NO_ID = '# id = "COLUMN"   # names the items in reports, in place of their rows'
_ROWS = "No column has an id for each item, so reports will count rows. --column id=NAME names one."

_LIMIT = """
# [generation]
# max_tokens = 16   # for a model that rambles on after its answer; one that reasons needs more
"""

_STUDY = """\
models = {models}
{prices}
[data]
items = {items}
{key} = {label}   # the column with the right answers
{id}

[prompt]
template = {template}   # the user's message, and then the reply
chat = "turns"
{scoring}
{wordings}
[analysis]
baseline = {baseline}
# margin = 0.02   # the smallest difference that matters: 2 points
"""


def draft_study(
    folder: Path, data: Path, prompts: Sequence[Path], models: list[str], named: Mapping[str, str]
) -> tuple[str, list[Note]]:
    """Return a study that runs from ``folder``, and what was assumed. ``named`` maps columns."""
    if unknown := named.keys() - _ROLES.keys():
        raise ShotstatsError(
            f"--column takes text=NAME, label=NAME or id=NAME, not {listing(unknown)}."
        )
    likely = (*_NAMES["text"], *_NAMES["label"], *named.values())
    cells = read_columns(data, Wanted(likely=likely)).frame
    frame = pd.DataFrame({name: text_column(cells[name]).str.strip() for name in cells})
    frame = frame.loc[:, (frame != "").any()]
    systems = _systems(prompts)
    written = " ".join(systems.values())
    found = _columns(frame, named, written, data)
    text, label, ids = found["text"], found["label"], found.get("id")
    _refuse_placeholder(written, text)
    classes = _classes(frame[label])
    hosted = [model for model in models if provider_and_model(model)]
    prices = "".join(f"# {_toml(model)} = {{ input = 0.15, output = 0.60 }}\n" for model in hosted)
    study = _STUDY.format(
        models=_toml([_path(Path(m), folder, "./") if Path(m).is_dir() else m for m in models]),
        prices=prices and f"\n[prices]   # dollars a million tokens: put in your own\n{prices}",
        items=_toml(_path(data, folder)),
        key="label" if classes else "answer",
        label=_toml(label),
        id=f"id = {_toml(ids)}   # names the items in reports" if ids else _NO_ID,
        template=_toml(f"{{{text}}}\n{{label}}"),
        scoring=f"labels = {_toml(classes)}\n{_LIMIT}" if classes else _generation(frame[label]),
        wordings="\n".join(map(_wording, systems, systems.values())),
        baseline=_toml(next(iter(systems))),
    )
    # What a run would refuse is refused now.
    make_schedule(anchored(validate_study(tomllib.loads(study), source=str(data)), folder))
    said = (
        "The model will read the column {text!r}. Its reply is checked against {label!r}, as {how}."
    )
    how = f"one of {len(classes)} labels" if classes else "free text"
    return study, [
        Note("drafted", said, text=text, label=label, how=how),
        Note("item_ids", "Reports will name each item by its {ids!r}." if ids else _ROWS, ids=ids),
    ]


def _systems(prompts: Sequence[Path]) -> dict[str, str]:
    """Each prompt's text, under its file's name, or its folder's where the files' are alike."""
    for names in [p.stem for p in prompts], [p.resolve().parent.name for p in prompts]:
        if len(set(names)) == len(prompts):
            break
    else:
        raise ShotstatsError("Two prompts have the same name. Give each file a name of its own.")
    systems: dict[str, str] = {}
    for name, path in zip(names, prompts, strict=True):
        with open_bytes(path) as file:
            text = decode(read_all(file, path), path)[0].replace("\r\n", "\n").strip()
        if text in systems.values():
            raise ShotstatsError(f"{path} has the same text as another prompt. Check the files.")
        systems[name.strip()] = text
    return systems


def _columns(
    frame: pd.DataFrame, named: Mapping[str, str], prompts: str, data: Path
) -> dict[str, str]:
    """Return each role's column. Ask for the text's or the label's if no clue singles it out."""
    by_key = {column_key(name): name for name in frame.columns}
    for name in named.values():
        if column_key(name) not in by_key:
            raise ShotstatsError(f"{data} has no column {name!r}. {suggestion(name, frame)}")
    found = {role: by_key[column_key(name)] for role, name in named.items()}
    spare = frame.drop(columns=list(found.values()))
    ids = [name for name in spare.columns if _has_ids(spare[name], name)]
    # Two columns are the text and the label, whatever they look like.
    if ids and len(frame.columns) > 2:
        found.setdefault("id", ids[0])
    for role, clues in _clues(frame, prompts).items():
        if role in found:
            continue
        free = ([name for name in clue if name not in found.values()] for clue in clues)
        candidates = next((names for names in free if names), [])
        if len(candidates) != 1:
            raise ShotstatsError(
                f"Which column of {data} has {_ROLES[role]}? Add --column {role}=NAME. "
                f"Its columns are {listing(frame)}."
            )
        found[role] = candidates[0]
    return found


def _has_ids(column: pd.Series, name: str) -> bool:
    is_usual = any(column_key(name) in names for names in _NAMES.values())
    return not is_usual and column.is_unique and holds_ids(name, column.tolist())


def _clues(frame: pd.DataFrame, prompts: str) -> dict[str, list[list[str]]]:
    """For each role, the columns that each clue points to, from the strongest clue down."""
    names = list(frame.columns)
    usual = {role: [n for n in names if column_key(n) in _NAMES[role]] for role in _NAMES}
    few = {name: classes for name in names if (classes := _classes(frame[name]))}
    asked_for = [
        name
        for name, classes in few.items()
        if all(re.search(rf"(?<!\w){re.escape(each)}(?!\w)", prompts, re.I) for each in classes)
    ]
    prose = [n for n in names if n not in few and frame[n].str.contains(_SENTENCE).mean() > 0.5]
    return {
        "label": [usual["label"], asked_for, list(few), [n for n in names if n not in prose]],
        # Two columns of prose, such as a subject and a body, are the user's to choose between.
        "text": [prose, usual["text"], names],
    }


def _refuse_placeholder(prompts: str, column: str) -> None:
    names = "|".join([re.escape(column), *_NAMES["text"]])
    if found := re.search(rf"\{{+ *(?:{names}) *\}}+", prompts, re.IGNORECASE):
        raise ShotstatsError(
            f"A prompt holds {found[0]}, but each file is sent as it is, as the system prompt, and "
            "the item follows as the user's message. Take that out of the file."
        )


def _classes(column: pd.Series) -> list[str]:
    """The column's classes, each in its commonest spelling, if it has a few that recur."""
    spellings: dict[str, str] = {}
    for value, _ in Counter(column[column != ""]).most_common():
        spellings.setdefault(value.casefold(), value)
    few = 1 < len(spellings) <= min(_MOST_CLASSES, len(column) / _ITEMS_A_CLASS)
    short = few and all(len(value.split()) <= _WORDS_A_CLASS for value in spellings)
    counts = len(spellings) > 10 and all(map(lone_number, spellings))
    return sorted(spellings.values()) if short and not counts else []


def _generation(answers: pd.Series) -> str:
    metric = "numeric_match" if all(map(lone_number, answers)) else "normalised_match"
    return f'\n[generation]\nstop = []\nmax_tokens = {_ANSWER_TOKENS}\nmetric = "{metric}"\n'


def _path(path: Path, folder: Path, lead: str = "") -> str:
    if path.is_absolute():
        return path.as_posix()
    return lead + Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _toml(value: str | list[str]) -> str:
    return tomlkit.item(value).as_string()


def _wording(name: str, system: str) -> str:
    text = tomlkit.string(system, multiline="\n" in system).as_string()
    return f"[wordings.{tomlkit.key(name).as_string()}]\nsystem = {text}\n"
