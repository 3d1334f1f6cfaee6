"""The results file of lm-evaluation-harness: the task, model and totals of a samples file."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from shotstats.design.notes import Note
from shotstats.errors import listing
from shotstats.readers.logs.stream import open_json

_TIME = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?"
_SAMPLES = re.compile(rf"samples_(?P<task>.+)_(?P<time>{_TIME})\.jsonl?")
_WRITE_OUT = "_write_out_info"
_MODEL_KEYS = ("peft", "delta", "pretrained", "model", "model_id", "model_name", "path", "engine")


@dataclass(frozen=True)
class TaskRun:
    """What is known of one task in one run.

    Attributes
    ----------
    name
        Shared by the tasks of the run.
    config, totals
        The task's entries in ``configs`` and ``results``.
    """

    name: str | None = None
    task: str | None = None
    model: str | None = None
    shots: int | None = None
    n_items: int | None = None
    config: dict[str, Any] = field(default_factory=dict)
    totals: dict[str, Any] = field(default_factory=dict)
    higher_is_better: dict[str, bool | None] = field(default_factory=dict)

    def filters(self) -> list[str]:
        """Return the names of the task's filters, in the order of their blocks of samples."""
        return [str(entry["name"]) for entry in self.config.get("filter_list") or []]

    def filter_name(self, block: int) -> str:
        """Name a block of samples from before they said which filter they were."""
        names = self.filters() or ["none"]
        return names[block] if block < len(names) else f"filter {block + 1}"

    def aggregations(self) -> dict[str, str]:
        """Return each of the task's metrics, with how it is totalled."""
        entries = self.config.get("metric_list") or []
        return {str(entry.get("metric")): entry.get("aggregation") or "mean" for entry in entries}

    def averages(self, metric: str) -> bool:
        """Tell whether the task's total of a metric is a mean."""
        return self.aggregations().get(metric, "mean") in ("mean", "nanmean")

    def directions(self) -> dict[str, Literal["higher", "lower"]]:
        """Return the good direction of each metric that states one."""
        entries = self.config.get("metric_list") or []
        stated = {str(entry.get("metric")): entry.get("higher_is_better") for entry in entries}
        return {
            name: "higher" if higher else "lower"
            for name, higher in (stated | self.higher_is_better).items()
            if higher is not None
        }


def run_of(samples: Path) -> TaskRun:
    """Find the results file of a samples file, and what it says of that task."""
    named = _SAMPLES.fullmatch(samples.name)
    task = named["task"] if named else None
    if samples.stem.endswith(_WRITE_OUT):
        task = samples.stem.removesuffix(_WRITE_OUT)
    pattern = f"*_{named['time']}.json" if named else "results*.json"
    name = str(samples.parent / named["time"]) if named else None
    found = [
        (results, known)
        for path in sorted(samples.parent.glob(pattern))
        if not _SAMPLES.fullmatch(path.name) and (named or not re.search(_TIME, path.name))
        if (known := _task_of(samples, task, results := _load(path)))
    ]
    if len(found) != 1:
        return TaskRun(name=name, task=task)
    ((results, task),) = found
    config = _entry(results, "configs", task) or {}
    stated = (_entry(results, "n-shot", task), config.get("num_fewshot"))
    shots = (*stated, results.get("config", {}).get("num_fewshot"))
    return TaskRun(
        name=name or str(samples.resolve().parent),
        task=task,
        model=_model(results),
        shots=next((n for n in shots if isinstance(n, int)), None),
        n_items=(_entry(results, "n-samples", task) or {}).get("effective"),
        config=config,
        totals=results["results"][task],
        higher_is_better=_entry(results, "higher_is_better", task) or {},
    )


def samples_of(results: Path) -> tuple[list[Path], list[Note]]:
    """Return the samples files of a results file, and a note if any are lacking."""
    content = _load(results)
    time = re.search(_TIME, results.name)
    patterns = [f"samples_*_{time.group()}.json*"] if time else ["*.jsonl", f"*{_WRITE_OUT}.json"]
    tasks = {}
    for path in sorted(path for pattern in patterns for path in results.parent.glob(pattern)):
        named = _SAMPLES.fullmatch(path.name)
        if bool(named) == bool(time):
            tasks[path] = _task_of(path, named["task"] if named else None, content)
    lacking = [task for task in content.get("configs") or {} if task not in tasks.values()]
    samples = [path for path, task in tasks.items() if task]
    if not samples:
        text = (
            "{file} holds only lm-eval's totals. Run lm-eval with --log_samples, and keep the "
            "samples files beside it."
        )
        return [], [Note("no_samples", text, file=results)]
    text = "{file} lists tasks with no samples file: {tasks}."
    return samples, [Note("no_samples", text, file=results, tasks=listing(lacking))] * bool(lacking)


def _load(path: Path) -> dict[str, Any]:
    with open_json(path) as stream:
        content = stream.value()
    is_results = isinstance(content, dict) and isinstance(content.get("results"), dict)
    return content if is_results else {"results": {}}


def _entry(results: dict[str, Any], key: str, task: str) -> Any:
    return (results.get(key) or {}).get(task)


def _task_of(samples: Path, named: str | None, results: dict[str, Any]) -> str | None:
    """Return the task among the results that a samples file is of."""
    stem = "_" + samples.stem.removesuffix(_WRITE_OUT)
    fits = [t for t in results["results"] if (t == named if named else stem.endswith(f"_{t}"))]
    return max(fits, key=len, default=None)


def _model(results: dict[str, Any]) -> str | None:
    """Name the model, and never by all of its arguments, which may hold a key."""
    config = results.get("config") or {}
    arguments = config.get("model_args") or {}
    if isinstance(arguments, str):
        arguments = dict(pair.strip().partition("=")[::2] for pair in arguments.split(","))
    names = [results.get("model_name"), *map(arguments.get, _MODEL_KEYS), config.get("model")]
    name = next((name for name in names if name and isinstance(name, str)), None)
    revision = arguments.get("revision") or "main"
    return name if name is None or revision == "main" else f"{name}@{revision}"
