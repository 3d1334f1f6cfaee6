"""Which column is the factor, and which level each input is when it has no such column."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from shotstats.design.notes import Note, Private
from shotstats.errors import ShotstatsError, listing, suggestion
from shotstats.readers.files.header import fold
from shotstats.readers.files.text import unpacked_name
from shotstats.readers.names import distinct_endings, public_steps, short_names
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.tables.values import as_levels, constant, distinct, n_cells
from shotstats.table import Table

#: The factor when named inputs each hold several wordings.
_SOURCE = "source"

#: Columns whose values may be paths. Those that stand together name the same things.
_NAMING = (("model", "opponent"), ("wording",), ("judge",), ("task",))


@dataclass(frozen=True)
class Levels:
    """Inputs that all hold the factor.

    Attributes
    ----------
    aliases
        The level that a file's path, name or stem stands for.
    """

    parts: list[Part]
    factor: str
    aliases: Mapping[str, str]


def settle_levels(parts: Sequence[Part], request: ReadOptions) -> Levels:
    """Choose the factor, and make each input that lacks it a level."""
    factor = request.factor or _default_factor(parts, request.baseline)
    if len(parts) == 1 and factor not in parts[0].frame and not parts[0].name:
        _check_lone_table(parts[0], factor, request)
    labelled = [
        _label(part, factor, title) for part, title in zip(parts, _titles(parts), strict=True)
    ]
    aliases: dict[str, set[str]] = defaultdict(set)
    for part in labelled:
        paths = [Path(path) for path in (part.path, part.run) if path]
        for alias in (
            *(n for p in paths for n in (str(p), p.name, p.stem)),
            *values_of(part, "model"),
        ):
            aliases[alias].update(values_of(part, factor))
    if all(part.evidence or _is_level(part, factor) for part in parts):
        labelled = _fold_settings(labelled, factor)
    return Levels(labelled, factor, {a: min(own) for a, own in aliases.items() if len(own) == 1})


def with_short_names(parts: Sequence[Part], request: ReadOptions) -> tuple[list[Part], ReadOptions]:
    """Cut the paths among the names of models and levels, and the baseline, to their endings."""
    parts, baseline = list(map(_with_levels, parts)), request.baseline
    for columns in dict.fromkeys((*_NAMING, (request.factor or "wording",), *zip(request.groups))):
        held = [(at, name) for name in columns for at, p in enumerate(parts) if name in p.frame]
        short = short_names(text for at, name in held for text in _texts(parts[at].frame[name]))
        if not short:
            continue
        # Where paths had to be numbered, only the user can be told which is which.
        notes = [
            Note("path_named", "{name!r} stands for {path}.", name=new, path=Private(old, "a path"))
            for old, new in short.items()
            if re.search(r" \(\d+\)$", new)
        ]
        for at, name in held:
            frame = parts[at].frame
            levels = as_levels(frame[name]).cat.rename_categories(short)
            parts[at] = parts[at].having(frame.assign(**{name: levels}), *notes)
        baseline = short.get(baseline or "", baseline)
    return parts, replace(request, baseline=baseline)


def _with_levels(part: Part) -> Part:
    """Turn names into categories once, since several steps list their values."""
    frame = part.frame
    names = [n for n in ("model", "wording", "task") if n in frame and frame[n].dtype == "str"]
    return part.having(frame.assign(**{name: as_levels(frame[name]) for name in names}))


def without_slips(table: Table, keys: Sequence[str]) -> Table:
    """Merge names that are spelt alike, unless each has its own row for the same cell."""
    keys = [name for name in dict.fromkeys(keys) if name in table.frame]
    for name in keys:
        frame = table.frame
        if not isinstance(frame[name].dtype, pd.CategoricalDtype):
            continue
        names = frame[name].cat.categories.astype("str")
        plain = names.str.normalize("NFKC").str.casefold().str.removesuffix(".")
        if plain.is_unique:
            continue
        key = dict(zip(names, plain, strict=True))
        usual = {key[level]: level for level in frame[name].value_counts().index[::-1]}
        spelling = {level: usual[key[level]] for level in names}
        merged = frame.assign(**{name: as_levels(frame[name], spelling.get)})
        if n_cells(merged, keys) == n_cells(frame, keys):
            slips = Private(listing(level for level in names if spelling[level] != level))
            template = "In the column {name!r}, spelling variants are ignored ({slips})."
            note = Note("spelling", template, name=name, slips=slips)
            table = table.having(merged, note)
    return table


def _texts(column: pd.Series) -> list[str]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = pd.Series(column.cat.categories)
    return [] if column.dtype.kind in "biuf" else distinct(column)[1].tolist()


def values_of(part: Part, name: str) -> list[str]:
    """Return the values that a column takes, if the part has it."""
    return distinct(part.frame[name])[1].unique().tolist() if name in part.frame else []


def _is_level(part: Part, factor: str) -> bool:
    return bool(part.name) or factor not in part.frame


def _default_factor(parts: Sequence[Part], baseline: str | None) -> str:
    """Return ``wording``, unless the inputs have none and plainly differ in something else."""
    if any(part.name for part in parts):
        several = any(part.name and len(values_of(part, "wording")) > 1 for part in parts)
        return _SOURCE if several else "wording"
    if any("wording" in part.frame for part in parts):
        return "wording"
    for name in ("model", "task"):
        values = {value for part in parts for value in values_of(part, name)}
        if baseline in values and len(values) > 1 and all(name in part.frame for part in parts):
            return name
    runs: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for part in parts:
        for model in values_of(part, "model") or [""]:
            runs[model, *values_of(part, "task")].add(part.run or part.title)
    models = {key[0] for key in runs}
    told_apart = len(models) > 1 or len(set().union(*runs.values())) == 1
    one_run_each = all(len(found) == 1 for found in runs.values())
    return "model" if "" not in models and told_apart and one_run_each else "wording"


def _check_lone_table(part: Part, factor: str, request: ReadOptions) -> None:
    """One table with no factor is one level, unless the options show that more were meant."""
    baseline, frame = request.baseline, part.frame
    if request.factor not in (None, "wording") and request.scored:
        raise ShotstatsError(
            f"{part.title} has no column {factor!r}. {suggestion(factor, frame.columns)}"
        )
    if baseline is not None and not (part.path and baseline in (part.path.stem, part.path.name)):
        holders = [n for n in frame if fold(baseline) in map(fold, values_of(part, str(n)))]
        remedy = (
            f"The baseline is a value of {holders[0]!r}: use --factor {holders[0]}."
            if holders
            else "Name the column to compare with --factor, give one file for each level, or use "
            f"--wide if each level is a column. Its columns are {listing(frame.columns)}."
        )
        raise ShotstatsError(f"{part.title} has no column {factor!r}. {remedy}")


def _titles(parts: Sequence[Part]) -> list[str]:
    """Name each run by the shortest form of its path that tells it from the others."""
    runs: dict[str, list[Path]] = defaultdict(list)
    for part in parts:
        runs[part.run or part.title].append(part.path or Path(part.title))
    short = {
        run: unpacked_name(paths[0]).stem
        if len(paths) == 1 and not Path(run).is_dir()
        else _folder_name(Path(run))
        for run, paths in runs.items()
    }
    folders = {run: _folder_name(paths[0].resolve().parent) for run, paths in runs.items()}
    forms = (_without_paths(short), _without_paths(folders), distinct_endings(runs))
    names = next(form for form in forms if len(set(filter(None, form.values()))) == len(runs))
    return [names[part.run or part.title] for part in parts]


def _folder_name(folder: Path) -> str:
    return "".join(public_steps(str(folder.resolve()))[-1:])


def _without_paths(names: Mapping[str, str]) -> dict[str, str]:
    short = short_names(names.values())
    return {run: short.get(name, name) for run, name in names.items()}


def _typed(part: Part, factor: str) -> pd.DataFrame:
    if factor not in part.frame:
        return part.frame
    levels = as_levels(part.frame[factor])
    if (empty := levels.isna()).any():
        raise ShotstatsError(
            f"{part.title}, data row {empty.argmax() + 1:,}: the column {factor!r} is empty "
            f"({empty.sum():,} such rows in all). Write the level in every row, or delete the row."
        )
    return part.frame.assign(**{factor: levels})


def _label(part: Part, factor: str, title: str) -> Part:
    frame = part.frame
    if part.name and len(values_of(part, factor)) > 1:
        if "model" in frame or factor == "model":
            raise ShotstatsError(
                f"{part.title} is named {part.name!r}, but it holds several levels of {factor!r}. "
                "Leave out the name, or compare the files by another factor, as in --factor source."
            )
        frame = frame.assign(model=constant(part.name, frame))
    elif _is_level(part, factor):
        frame = frame.assign(**{factor: constant(part.name or title, frame)})
    return part.having(_typed(part.having(frame), factor))


def _fold_settings(parts: list[Part], factor: str) -> list[Part]:
    """Where each level has its own model or shots, these are what is compared, not kept apart."""
    for name in ("model", "shots", "filter"):
        settings: dict[str, set[str]] = defaultdict(set)
        for part in parts:
            for level in values_of(part, factor):
                settings[level].update(values_of(part, name) or [""])
        own = all(len(values) == 1 for values in settings.values())
        if name != factor and own and len(set().union(*settings.values())) > 1:
            each = "; ".join(f"{level}: {min(v) or 'not stated'}" for level, v in settings.items())
            template = "The levels also differ in {column} ({each})."
            note = Note("levels_differ", template, column=name, each=each)
            parts = [p.having(p.frame.drop(columns=name, errors="ignore"), note) for p in parts]
    return parts
