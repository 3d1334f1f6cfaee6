"""Samples of lm-evaluation-harness, from the 0.3 write-out to the current layout."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from shotstats.design.columns import MODEL_ANSWER, NORMALISED, RIGHT_ANSWER
from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing
from shotstats.metrics.gold import gold_cell, text_list
from shotstats.readers.files.records import as_text
from shotstats.readers.logs.evidence import Evidence, content_hash, totals_note
from shotstats.readers.logs.fields import ItemFields
from shotstats.readers.logs.lm_eval_run import UNKNOWN, TaskRun, run_of
from shotstats.readers.logs.stream import open_json
from shotstats.readers.parts import Part, ReadOptions
from shotstats.table import Source, Table

_FIXED = frozenset(
    {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}
    | {"doc_hash", "prompt_hash", "target_hash", "truth"}
)
_REQUESTS = re.compile(r"(?:prompt|logit)_\d+")
_BOOLEANS = {"True": 1.0, "False": 0.0}

#: Under the name of a perplexity, each item logs its log-likelihood.
_LOG_LIKELIHOOD = "log_likelihood"


def read(path: Path, request: ReadOptions) -> Part:
    """Read one task's samples: a row for each item and filter."""
    run = run_of(path)
    evidence = Evidence(shots=run.shots, delimiter=run.config.get("fewshot_delimiter") or "\n\n")
    names: dict[str, bool] = {}
    fields = ItemFields(request, frugal=True)
    frame = _frame(_rows(path, run, request, evidence, fields, names), path)
    for name in request.outcomes:
        if name in names and name not in frame:
            raise ShotstatsError(
                f"In {path}, {name!r} is not a number for each item, so its mean would not be "
                f"the task's {name}. Use --outcome with one of {listing(_metrics(run, names))}."
            )
    evidence.metrics = _metrics(run, names)
    if not evidence.metrics and request.scored:
        raise ShotstatsError(
            f"{path} has no metric with a number for each item (it has {listing(names) or 'none'})"
            ". Add one to the task, such as acc or exact_match, and run it again."
        )
    evidence.group = run.group
    evidence.better = run.directions() | {_LOG_LIKELIHOOD: "higher"}
    checked = [name for name in request.outcomes or evidence.metrics[:1] if name in frame]
    settings = {"model": run.model, "shots": run.shots, "task": run.task}
    table = Table(
        frame.assign(**{name: value for name, value in settings.items() if value is not None}),
        (Source("lm-eval", path, len(frame)),),
        notes=(*_check_totals(frame, checked, run, path), *_gold_notes(frame, path)),
        outcome=next(iter(evidence.metrics), None),
    )
    return fields.added_to(Part(table, str(path), run=run.name, evidence=evidence))


def _frame(rows: Iterator[dict[str, Any]], path: Path) -> pd.DataFrame:
    """Gather rows in batches, as Python's objects take many times the room of a frame."""
    batches = []
    while batch := list(islice(rows, 2_000)):
        batches.append(pd.DataFrame(batch))
    if not batches:
        raise ShotstatsError(f"{path} holds no samples. Run lm-eval again with --log_samples.")
    return pd.concat(batches, ignore_index=True)


def _rows(
    path: Path,
    run: TaskRun,
    request: ReadOptions,
    evidence: Evidence,
    fields: ItemFields,
    names: dict[str, bool],
) -> Iterator[dict[str, Any]]:
    """Yield each sample's row; record in ``names`` whether each metric was ever a number."""
    blocks: Counter[str] = Counter()
    with open_json(path) as stream:
        for sample in stream.records():
            item = as_text(sample["doc_id"])
            prompt, settings = _request(sample)
            # The 0.3 write-out has no document, but its prompt ends with the item.
            content = sample.get("doc", [prompt.rpartition("\n\n")[2], sample.get("truth")])
            if item not in evidence.contents:
                digest = sample.get("doc_hash") or content_hash(content, indent=2)
                evidence.see(item, content, prompt=prompt, digest=digest)
                fields.see(item, sample.get("doc"), sample.get("target"))
                fields.quote(item, sample.get("doc", prompt.rpartition("\n\n")[2]))
            row = {"item": item, "filter": sample.get("filter")}
            if row["filter"] is None:
                row["filter"] = run.filter_name(blocks[item])
                blocks[item] += 1
            for name in sample.get("metrics") or sample:
                if name not in _FIXED and not _REQUESTS.fullmatch(name):
                    score = _number(sample.get(name))
                    name = _LOG_LIKELIHOOD if name == "perplexity" else name
                    names[name] = names.get(name, False) or score is not None
                    row |= {} if score is None else {name: score}
            row |= _chosen(sample) if request.quoted and isinstance(settings, str) else {}
            yield row | _answer(sample, settings, run) if request.answers else row


def _request(sample: dict[str, Any]) -> tuple[str, Any]:
    """Return the first request's context, and its continuation or generation settings."""
    arguments = sample.get("arguments") or [sample.get("prompt_0", "")]
    if isinstance(arguments, dict):
        arguments = list(next(iter(arguments.values())).values())
    elif isinstance(arguments[0], list):
        arguments = arguments[0]
    context = arguments[0]
    if isinstance(context, list) and len(context) == 1:
        context = context[0]  # a chat model's messages, as JSON
    return as_text(context), arguments[1] if len(arguments) > 1 else None


def _number(value: Any) -> float | None:
    if isinstance(value, str):
        try:
            return _BOOLEANS[value] if value in _BOOLEANS else float(value)
        except ValueError:
            return None
    return float(value) if isinstance(value, int | float) else None


def _answer(sample: dict[str, Any], settings: Any, run: TaskRun) -> dict[str, str | None]:
    """Return the generated text, the right answers and the stop strings, if it generated any."""
    if isinstance(sample.get("logit_0"), str):
        return {"output": as_text(sample["logit_0"]), "gold": _gold(sample.get("truth"))}
    if not isinstance(settings, dict):
        return {}
    output = sample.get("resps") or sample.get("filtered_resps")
    while isinstance(output, list):
        output = output[0] if output else ""
    doc = sample.get("doc") or {}
    spans = doc.get("answers") if "passage" in doc else None  # DROP's target is not its answers
    stop = settings.get("until") or []
    target = spans if isinstance(spans, list) else sample.get("target")
    gold: str | None = _gold(target)
    if run.config.get("doc_to_choice") and (place := as_text(target)).isdecimal():
        choices = run.choices(doc) or []
        gold = gold_cell([as_text(choices[int(place)])]) if int(place) < len(choices) else None
    return {
        "output": as_text(output),
        "gold": gold,
        "stop": json.dumps([stop] if isinstance(stop, str) else stop),
    }


def _chosen(sample: dict[str, Any]) -> dict[str, str]:
    """Return the likeliest of several options, plain and by character, and the right one."""
    arguments = sample["arguments"]
    if isinstance(arguments, dict):
        arguments = [list(each.values()) for each in arguments.values()]
    scores = [_number(r[0]) for r in sample.get("filtered_resps") or () if isinstance(r, list)]
    if len(scores) < 2 or len(scores) != len(arguments) or None in scores:
        return {}
    options = [as_text(each[1]).strip() for each in arguments]
    by_text = pd.Series(scores, dtype=float)
    by_character = by_text / [len(each) or 1 for each in options]
    if len(set(options)) == 1:  # the options are in the contexts
        options = [f"option {place + 1}" for place in range(len(options))]
    target = as_text(sample.get("target"))
    is_place = target.isdecimal() and int(target) < len(options)
    return {
        MODEL_ANSWER: options[by_text.argmax()],
        MODEL_ANSWER + NORMALISED: options[by_character.argmax()],
        # A number may be an option's place or its text.
        RIGHT_ANSWER: options[int(target)] if is_place and target not in options else target,
    }


def _gold(target: Any) -> str:
    if isinstance(target, str):
        target = list(text_list(target) or [target])
    answers = target if isinstance(target, list) else [target]
    return gold_cell(list(map(as_text, a)) if isinstance(a, list) else as_text(a) for a in answers)


def _gold_notes(frame: pd.DataFrame, path: Path) -> list[Note]:
    if "gold" not in frame or frame["gold"].notna().all():
        return []
    text = "In {file} the right answers are unknown: each is a place in choices made by code."
    return [Note("gold_unknown", text, file=path)]


def _metrics(run: TaskRun, names: dict[str, bool]) -> tuple[str, ...]:
    """Return the per-item metrics in the task's order, those that it averages first."""
    listed = list(run.aggregations())
    numeric = [name for name in dict.fromkeys([*listed, *names]) if names.get(name)]
    return tuple(sorted(numeric, key=lambda n: n == _LOG_LIKELIHOOD or not run.averages(n)))


def _check_totals(frame: pd.DataFrame, metrics: list[str], run: TaskRun, path: Path) -> list[Note]:
    if not run.totals:
        text = "No results file of their task lies beside the samples in {folder}, so {unknown}."
        folder = path.resolve().parent
        return [run.unreadable or Note("totals_unchecked", text, folder=folder, unknown=UNKNOWN)]
    problems, notes = [], []
    present = frame["filter"].unique().tolist()
    if absent := [name for name in run.filters() if name not in present]:
        problems.append(f"it has no rows for the filter {listing(absent)}")
    blocks = {str(name): rows for name, rows in frame.groupby("filter", sort=False)}
    chosen = _n_chosen(blocks, metrics, run)
    if chosen:
        text = "{file} holds {n:,} of the task's {of:,} items, as --samples chooses them."
        notes.append(Note("items_chosen", text, file=path, n=chosen, of=run.n_items))
    for name, rows in blocks.items():
        where = f" under {name}" if len(present) > 1 else ""
        if run.n_items not in (None, len(rows)) and not chosen:
            problems.append(
                f"it holds {len(rows):,} items{where}, the results file {run.n_items:,}"
            )
        for metric in metrics:
            ours, theirs = rows[metric].mean(), run.total(metric, name)
            if theirs is not None and not math.isclose(ours, theirs, abs_tol=1e-6):
                how = "" if run.averages(metric) else ", which is not a mean"
                problems.append(f"{metric}{where} averages {ours:.4g}, not {theirs:.4g}{how}")
    return [totals_note("lm-eval", path, problems), *notes]


def _n_chosen(blocks: dict[str, pd.DataFrame], metrics: list[str], run: TaskRun) -> int:
    """Return the number of items if the totals are of these few, and otherwise 0.

    Under ``--samples``, lm-eval 0.4.9 counts all of the task's items as scored. A file that was
    cut short looks the same, but does not have the recorded mean and standard error.
    """
    (n, *uneven) = {len(rows) for rows in blocks.values()}
    if uneven or run.n_items != run.n_available or n >= (run.n_items or 0):
        return 0
    agree = [
        math.isclose(ours, theirs, abs_tol=1e-6)
        for name, rows in blocks.items()
        for metric in metrics
        for ours, total in zip(
            rows[metric].agg(["mean", "sem"]), (metric, f"{metric}_stderr"), strict=True
        )
        if (theirs := run.total(total, name)) is not None
    ]
    return n if agree and all(agree) else 0
