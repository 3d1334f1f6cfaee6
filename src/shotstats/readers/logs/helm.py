"""Runs of HELM: a row for each instance, train trial and perturbation."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from shotstats.design.columns import REPEAT
from shotstats.design.factors import SET
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, count, listing
from shotstats.readers.files.records import as_text
from shotstats.readers.files.text import unpacked_name
from shotstats.readers.logs.evidence import Evidence, content_hash, totals_note, unreadable_note
from shotstats.readers.logs.example_sets import ONE_SET
from shotstats.readers.logs.names import item_name
from shotstats.readers.logs.stream import beside, open_json, whole_json
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.tables.columns import OURS, asked_for
from shotstats.readers.tables.levels import values_of
from shotstats.table import Source, Table

TOOL = "HELM"

_INSTANCES, _SPEC, _TOTALS = "per_instance_stats.json", "run_spec.json", "stats.json"
_CONTEXT = ["split", "sub_split", "perturbation"]
_UNPERTURBED = "original"

#: A run does not say which statistic is its main one. These are, in HELM's leaderboards.
_MAIN = (
    *("chain_of_thought_correctness", "math_equiv_chain_of_thought", "math_equiv"),
    *("final_number_exact_match", "exact_match_indicator", "ifeval_strict_accuracy"),
    *("exact_match", "quasi_exact_match", "f1_score", "rouge_2", "bleu_4"),
)


class _Spec(NamedTuple):
    """What was run. The ``variant`` is all of the run's name that is not its scenario."""

    task: str | None = None
    model: str | None = None
    shots: int | None = None
    variant: str | None = None


def is_instances(path: Path) -> bool:
    """Tell whether a file is named as the statistics of a run's instances are."""
    return unpacked_name(path).name == _INSTANCES


def is_of_run(path: Path) -> bool:
    """Tell whether a file is one of those that lie beside the instances' statistics."""
    name = unpacked_name(path).name
    others = (_TOTALS, "scenario.json", "scenario_state.json")
    return name == _SPEC or (name in others and bool(beside(path, _INSTANCES)))


def instances_of(path: Path) -> tuple[list[Path], list[Note]]:
    """Return the instances' statistics of the run that a file is of."""
    if found := beside(path, _INSTANCES):
        return [found], []
    text = "The HELM run {run} has no {name}, and is not read. Copy that file too, or run it again."
    return [], [Note("no_samples", text, run=path.resolve().parent, name=_INSTANCES)]


def read(path: Path, request: ReadOptions) -> Part:
    """Read one run's ``per_instance_stats.json``."""
    spec = _spec(path)
    frame, metrics = _frame(path)
    main = [name for name in _MAIN if name in metrics]
    if request.scored and not (main or request.outcomes):
        raise ShotstatsError(
            f"{path} does not say which statistic is the main one. Name it with --outcome: "
            f"the choices are {listing(metrics)}."
        )
    outcomes = [name for name in request.outcomes or main[:1] if name in metrics]
    notes = _check_totals(frame, outcomes, path)
    frame["perturbation"] = _perturbation_names(frame["perturbation"])
    for name, usual in (("split", "test"), ("perturbation", _UNPERTURBED)):
        if name not in asked_for(request):
            frame, left_out = _only(frame, name, usual, path)
            notes += left_out
    if spec.task is None:
        text = "No {name} lies beside {file}, so its scenario and model are unknown."
        notes.append(Note("run_unknown", text, name=_SPEC, file=path))
    evidence = Evidence(tuple(dict.fromkeys([*main, *metrics])), dict.fromkeys(main, "higher"))
    # Instances are numbered within their scenario, and their text is not in this file.
    scenario = content_hash(spec.task)
    evidence.contents = {item: f"{scenario[:16]} {item}" for item in frame["item"].unique()}
    settings = {"model": spec.model, "shots": spec.shots, "task": spec.task}
    frame = _with_design(frame, spec).assign(**{k: v for k, v in settings.items() if v is not None})
    grouping = ("sub_split",) if frame["sub_split"].nunique() > 1 else ()
    source, outcome = Source(TOOL, path, len(frame)), next(iter(outcomes), None)
    table = Table(frame, (source,), tuple(notes), outcome=outcome, item_columns=grouping)
    run = path.resolve().parent
    return Part(
        table, str(path), run=str(run.parent / (spec.variant or run.name)), evidence=evidence
    )


def without_lone_sets(parts: list[Part], _: ReadOptions) -> list[Part]:
    """Where all runs of a scenario had one trial, cover its examples only."""
    tasks = [tuple(values_of(part, "task")) for part in parts]
    varied = {t for t, p in zip(tasks, parts, strict=True) if len(values_of(p, SET.name)) > 1}
    return [
        replace(
            p,
            table=replace(
                p.table, frame=p.frame.drop(columns=[SET.name, "set_key"]), caveats=(ONE_SET,)
            ),
        )
        if SET.name in p.frame and task not in varied
        else p
        for task, p in zip(tasks, parts, strict=True)
    ]


def _spec(path: Path) -> _Spec:
    """Read ``run_spec.json``, or else the run's name, which its folder bears."""
    file = beside(path, _SPEC)
    spec = whole_json(file, dict) if file else {}
    if file and not isinstance(spec.get("name"), str):
        raise ShotstatsError(f"{file} does not name its run. Copy it again as HELM wrote it.")
    scenario, _, listed = spec.get("name", path.resolve().parent.name).partition(":")
    named = dict(pair.partition("=")[::2] for pair in listed.split(",") if pair)
    if not spec and "model" not in named:
        return _Spec()
    adapter = spec.get("adapter_spec") or {}
    own = {key: value for key, value in named.items() if not key.startswith("model")}
    arguments = spec["scenario_spec"].get("args") or {} if "scenario_spec" in spec else own
    return _Spec(
        task=f"{scenario}:{_joined(arguments)}".removesuffix(":"),
        model=adapter.get("model") or named.get("model"),
        shots=adapter.get("max_train_instances"),
        variant=_joined({key: value for key, value in named.items() if key not in arguments}),
    )


def _joined(arguments: dict[str, Any]) -> str:
    return ",".join(f"{key}={as_text(value)}" for key, value in sorted(arguments.items()))


def _context(name: dict[str, Any], perturbation: Any = None) -> tuple[str, str, str]:
    """Return the split, the sub-split and the perturbation that a statistic is of."""
    perturbation = name.get("perturbation") or perturbation
    described = json.dumps(perturbation, sort_keys=True) if perturbation else ""
    return name.get("split") or "", name.get("sub_split") or "", described


def _frame(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows and the statistics' names. Each of a run's metrics lists every instance."""
    rows: dict[tuple[Any, ...], dict[str, float]] = defaultdict(dict)
    instances: dict[tuple[str, int], None] = {}
    with open_json(path) as stream:
        for entry in stream.records():
            instance = as_text(entry["instance_id"]), entry.get("train_trial_index", 0)
            instances[instance] = None
            if stats := entry["stats"]:
                row = rows[*instance, *_context(stats[0]["name"], entry.get("perturbation"))]
                row |= {stat["name"]["name"]: stat.get("mean", math.nan) for stat in stats}
    if not rows:
        raise ShotstatsError(f"{path} holds no statistics of instances. Run HELM again.")
    # An instance with no statistics does not say its split, and is a row with no outcome.
    usual, scored = Counter(key[2:] for key in rows).most_common(1)[0][0], {k[:2] for k in rows}
    rows |= {(*instance, *usual): {} for instance in instances if instance not in scored}
    keys = pd.DataFrame(list(rows), columns=["item", "trial", *_CONTEXT])
    keys["item"] = keys["item"].map(item_name)
    scores = pd.DataFrame(list(rows.values()), dtype=float)
    taken = {*OURS, *keys.columns} - {"correct"}
    scores = scores.rename(columns=lambda name: f"{name}.value" if name in taken else name)
    return pd.concat([keys, scores], axis=1), list(scores.columns)


def _perturbation_names(described: pd.Series) -> pd.Series:
    """Name each perturbation. Its seeds share a name, and other settings of it are numbered."""
    names, numbers, uses = {"": _UNPERTURBED}, dict[str, int](), Counter[str]()
    for text in sorted(set(described) - {""}):
        settings = json.loads(text) | {"seed": None}
        name, key = settings["name"], json.dumps(settings, sort_keys=True)
        if key not in numbers:
            uses[name] += 1
            numbers[key] = uses[name]
        names[text] = name if numbers[key] == 1 else f"{name} ({numbers[key]})"
    return described.map(names)


def _only(
    frame: pd.DataFrame, name: str, usual: str, path: Path
) -> tuple[pd.DataFrame, list[Note]]:
    """Keep one split or perturbation, since HELM's totals never pool them."""
    values = frame[name].unique().tolist()
    if len(values) == 1:
        return frame, []
    if usual not in values:
        raise ShotstatsError(
            f"{path} has the {name}s {listing(values)}. Keep them apart with --by {name}."
        )
    kept = frame[name] == usual
    text = "Only the {name} {usual!r} is analysed, and not {others}; --by {name} gives each."
    others = listing(value for value in values if value != usual)
    note = Note("rows_left_out", text, name=name, usual=usual, others=others)
    return frame[kept].reset_index(drop=True), [note]


def _with_design(frame: pd.DataFrame, spec: _Spec) -> pd.DataFrame:
    """Make train trials example sets: a trial's number seeds its examples, whatever the model."""
    trials = frame.pop("trial")
    if spec.shots or (spec.shots is None and trials.nunique() > 1):
        frame[SET.name] = trials
        frame["set_key"] = f"{spec.task} " + trials.astype("str")
    cell = [name for name in ("item", SET.name, *_CONTEXT) if name in frame]
    turns = frame.groupby(cell).cumcount()
    return frame.assign(**{REPEAT: turns}) if turns.any() else frame


def _check_totals(frame: pd.DataFrame, outcomes: list[str], path: Path) -> list[Note]:
    if not (file := beside(path, _TOTALS)):
        return []
    try:
        stats = [s for s in whole_json(file, list) if isinstance(s, dict) and "mean" in s]
    except ShotstatsError as error:
        return [unreadable_note(file, error, "the totals are unchecked")]
    totals: dict[tuple[object, ...], float] = {
        (stat["name"]["name"], *_context(stat["name"])): stat["mean"] for stat in stats
    }
    problems, checked = [], False
    for (split, sub_split, perturbation), rows in frame.groupby(_CONTEXT):
        for name in outcomes:
            if (theirs := totals.get((name, split, sub_split, perturbation))) is not None:
                ours, checked = rows.groupby("trial")[name].mean().mean(), True
                if not math.isclose(ours, theirs, abs_tol=1e-6):
                    where = f"{count(len(rows), 'row')} of the split {split!r}"
                    problems.append(f"{name} averages {ours:.4g} in {where}, not {theirs:.4g}")
    return [totals_note(TOOL, path, problems)] if checked else []
