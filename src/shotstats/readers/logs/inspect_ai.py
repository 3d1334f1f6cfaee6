"""Logs of Inspect AI: a row for each sample and epoch."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, count
from shotstats.metrics import gold_cell
from shotstats.readers.files.records import as_text
from shotstats.readers.logs.evidence import Evidence, totals_note
from shotstats.readers.logs.fields import ItemFields
from shotstats.readers.logs.inspect_archive import header_of, samples
from shotstats.readers.logs.names import item_name
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.tables.columns import OURS
from shotstats.table import Source, Table

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_FINISH = {"stop": "end", "max_tokens": "length", "model_length": "length"}

#: A scorer, and the key of one score if the scorer gives several.
_Score = tuple[str, str | None]


def read(path: Path, request: ReadOptions) -> Part:
    """Read a ``.json`` or ``.eval`` log. Epochs are repeats of their item."""
    header: dict[str, Any] = {}
    evidence, fields, rows, values = Evidence(), ItemFields(request), [], []
    for sample in samples(path, header):
        row = {"item": item_name(as_text(sample["id"])), "repeat": sample.get("epoch", 1)}
        content: list[Any] = [_text(sample.get("input")), sorted(sample.get("choices") or [])]
        # Shuffling the choices changes the letter of the target, but not the item.
        content += [] if sample.get("choices") else [sample.get("target")]
        evidence.see(row["item"], content, prompt=_prompt(sample))
        fields.see(row["item"], sample.get("metadata"), sample.get("target"))
        fields.quote(row["item"], _resolved(content[0], sample))
        rows.append(row | _answer(sample, header) if request.answers else row)
        values.append(dict(_scores(sample, header)))
    status = header.get("status", "started")
    scores = _score_columns(values)
    if not rows or (request.scored and not scores):
        lacks, remedy = ("scores", "Score it with 'inspect score'.")
        if not rows:
            lacks, remedy = ("samples", "Run the task again to its end, without --no-log-samples.")
        raise ShotstatsError(f"{path} is an Inspect log with no {lacks} ({status}). {remedy}")
    frame, notes = pd.DataFrame(rows), []
    evidence.metrics = tuple(scores)
    for name, score in scores.items():
        own = [found.get(score) for found in values]
        frame[name] = [0.0 if (n := _number(value)) is None else n for value in own]
        if any(isinstance(value, str) and value in _GRADES for value in own):
            evidence.better[name] = "higher"
        if name in (request.outcomes or evidence.metrics[:1]):
            notes += _score_notes(own, name, path)
            if request.scored:
                notes += _reduce(frame, name, score, header, path)
                notes += _check_totals(frame, name, score, header, path)
    if status != "success":
        state = "unfinished" if status == "started" else f"marked {status!r}"
        text, some = "{file} is {state}; its {some} are read.", count(len(frame), "sample")
        notes.append(Note("log_unfinished", text, file=path, state=state, some=some))
    frame = frame.assign(model=header["eval"]["model"], task=header["eval"]["task"])
    source = Source("Inspect", path, len(frame))
    table = Table(frame, (source,), tuple(notes), outcome=next(iter(scores), None))
    declared = _declared_cluster([header.get("results"), header["eval"]])
    return fields.added_to(Part(table, str(path), evidence=evidence), cluster=declared)


def _declared_cluster(entry: Any) -> str | None:
    """Find the field in ``stderr(cluster=...)``: among the results, or the task's metrics."""
    if isinstance(entry, dict):
        arguments = entry.get("params") or entry.get("options")
        if isinstance(arguments, dict) and isinstance(name := arguments.get("cluster"), str):
            return name
        entry = list(entry.values())
    found = map(_declared_cluster, entry) if isinstance(entry, list) else ()
    return next(filter(None, found), None)


def retried(paths: list[Path]) -> dict[Path, Note]:
    """Return the logs that a retry replaces. It keeps their task's id and their good samples."""
    attempts = defaultdict(list)
    for path in paths:
        header = header_of(path)
        task = header.get("eval")
        if isinstance(task, dict) and task.get("task_id"):
            key = tuple(as_text(task.get(name)) for name in ("task_id", "task", "model"))
            rank = (header.get("status") == "success", as_text(task.get("created")))
            attempts[key].append((rank, path))
    text = "{file} is left out, because {retry} is another attempt at the same run."
    replaced = {}
    for found in attempts.values():
        best, retry = max(found)
        for rank, path in found:
            # Two whole logs of one moment are one run scored twice, and not attempts.
            if path != retry and (rank < best or not best[0]):
                replaced[path] = Note("log_retried", text, file=path, retry=retry)
    return replaced


def _text(content: Any) -> str:
    """Return the text of a string, of messages, or of a message's parts."""
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict):
        return _text(content.get("content", content.get("text")))
    return as_text(content)


def _prompt(sample: dict[str, Any]) -> str:
    """Return the messages before the first that the model wrote."""
    messages = sample.get("messages") or []
    answered = [at for at, message in enumerate(messages) if message.get("source") == "generate"]
    texts = [_text(message) for message in messages[: answered[0] if answered else -1]]
    return "\n\n".join(_resolved(text, sample) for text in texts)


def _resolved(text: str, sample: dict[str, Any]) -> str:
    attachments = sample.get("attachments") or {}
    return as_text(attachments.get(text.removeprefix("attachment://"), text))


def _answer(sample: dict[str, Any], header: dict[str, Any]) -> dict[str, str]:
    output, target = sample.get("output") or {}, sample.get("target")
    choice = (output.get("choices") or [{}])[0]
    stop = (header.get("plan", {}).get("config") or {}).get("stop_seqs") or []
    finish = _FINISH.get(choice.get("stop_reason", ""), "")
    return {
        "output": _resolved(_text(output.get("completion") or choice.get("message")), sample),
        "gold": gold_cell(map(as_text, target if isinstance(target, list) else [target])),
        "stop": json.dumps(stop),
        # Inspect says "stop" both for a stop string and for the end of the text.
        "finish": "" if stop and finish == "end" else finish,
    }


def _scores(sample: dict[str, Any], header: dict[str, Any]) -> Iterator[tuple[_Score, Any]]:
    scores = sample.get("scores") or {}
    if sample.get("score"):
        name = ((header.get("results") or {}).get("scorer") or {}).get("name", "score")
        scores = scores or {name: sample["score"]}
    for scorer, score in scores.items():
        if isinstance(value := score.get("value"), dict):
            yield from (((scorer, key), inner) for key, inner in value.items())
        else:
            yield (scorer, None), value


def _number(value: Any) -> float | None:
    """Convert as Inspect does: NaN is unscored, and ``None`` is what cannot be converted."""
    if value is None or isinstance(value, int | float):
        return math.nan if value is None else float(value)
    if not isinstance(value, str):
        return None
    try:
        number = _GRADES.get(value, _WORDS.get(value.lower()))
        number = float(value) if number is None else number
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _score_columns(values: list[dict[_Score, Any]]) -> dict[str, _Score]:
    """Name each score that is ever a number."""
    found = dict.fromkeys(
        score for scores in values for score, value in scores.items() if pd.notna(_number(value))
    )
    uses = Counter(key or scorer for scorer, key in found)
    uses.update(set(OURS) - {"correct"})
    return {
        (key or scorer) if uses[key or scorer] == 1 else f"{scorer}.{key or 'value'}": (scorer, key)
        for scorer, key in found
    }


def _score_notes(values: list[Any], name: str, path: Path) -> list[Note]:
    numbers = [_number(value) for value in values]
    notes = []
    if odd := numbers.count(None):
        text = "{file}: {some} of {name!r} that no number stands for counted as 0, as Inspect does."
        notes.append(Note("odd_scores", text, file=path, some=count(odd, "score"), name=name))
    if unscored := sum(number is not None and math.isnan(number) for number in numbers):
        text = "{file}: {some} unscored or failed, counted as missing."
        notes.append(Note("samples_unscored", text, file=path, some=count(unscored, "sample")))
    return notes


def _total(score: _Score, header: dict[str, Any]) -> dict[str, Any]:
    """Return the log's first entry of totals for a score."""
    results = header.get("results") or {}
    if results.get("scorer"):
        return {"metrics": results.get("metrics") or {}}
    scorer, key = score
    entries = results.get("scores") or []
    own = [entry for entry in entries if entry.get("scorer", scorer) == scorer]
    return next((entry for entry in own if entry.get("name") == (key or scorer)), {})


def _reduce(
    frame: pd.DataFrame, name: str, score: _Score, header: dict[str, Any], path: Path
) -> list[Note]:
    """Where the task does not average its epochs, give each the item's own reduced score."""
    reducer = _total(score, header).get("reducer") or "mean"
    if reducer == "mean" or frame["item"].is_unique:
        return []
    for entry in header.get("reductions") or []:
        if (entry.get("scorer"), entry.get("reducer")) == (score[0], reducer):
            reduced = {
                item_name(as_text(one["sample_id"])): one["value"] for one in entry["samples"]
            }
            values = (reduced.get(item) for item in frame["item"])
            own = [value.get(score[1]) if isinstance(value, dict) else value for value in values]
            frame[name] = pd.Series(map(_number, own), dtype=float)
            text = "{file}: each item's epochs are reduced by {reducer!r}, as in the log."
            return [Note("epochs_reduced", text, file=path, reducer=reducer)]
    text = "{file}: epochs are averaged, though the log's totals reduce them by {reducer!r}."
    return [Note("epochs_averaged", text, file=path, reducer=reducer)]


def _check_totals(
    frame: pd.DataFrame, name: str, score: _Score, header: dict[str, Any], path: Path
) -> list[Note]:
    metrics = _total(score, header).get("metrics") or {}
    theirs = next((metrics[key]["value"] for key in ("accuracy", "mean") if key in metrics), None)
    if theirs is None:
        text = "{file} records no mean of {name!r} to check the rows against."
        return [Note("totals_unchecked", text, file=path, name=name)]
    ours, problems = frame.groupby("item")[name].mean().mean(), []
    if (completed := header["results"].get("completed_samples", 0)) > len(frame):
        problems.append(f"it holds {len(frame):,} samples of {completed:,}")
    if not math.isclose(ours, theirs, abs_tol=1e-6):
        problems.append(f"{name} averages {ours:.4g}, not {theirs:.4g}")
    return [totals_note("Inspect", path, problems)]
