"""The results file of lm-evaluation-harness: the task, model and totals of a samples file."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, listing
from shotstats.metrics.gold import text_list
from shotstats.readers.files.text import unpacked_name
from shotstats.readers.logs.evidence import unreadable_note
from shotstats.readers.logs.stream import whole_json

_TIME = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?"
_SAMPLES = re.compile(rf"samples_(?P<task>.+)_(?P<time>{_TIME})\.jsonl?(?:\.gz)?")
_TIMED = re.compile(rf"(?!samples_).*_(?P<time>{_TIME})\.json(?:\.gz)?")
_SECTIONS = ("results", "configs", "config", "n-shot", "n-samples", "higher_is_better")
_WRITE_OUT = "_write_out_info"
UNKNOWN = "the totals are unchecked, and the model and the number of shots are unknown"
_MODEL_KEYS = ("peft", "delta", "pretrained", "model", "model_id", "model_name", "path", "engine")


@dataclass(frozen=True)
class TaskRun:
    """What is known of one task in one run.

    Attributes
    ----------
    name
        Shared by the tasks of the run.
    n_items, n_available
        How many items the results file says were scored, and how many the task has.
    unreadable
        Why the results file could not be read, if it is there.
    config, totals
        The task's entries in ``configs`` and ``results``.
    group
        The outermost group that the task is totalled in, and its entry in ``results``.
    """

    name: str | None = None
    task: str | None = None
    model: str | None = None
    shots: int | None = None
    n_items: int | None = None
    n_available: int | None = None
    unreadable: Note | None = None
    group: tuple[str, dict[str, Any]] | None = None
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

    def choices(self, doc: dict[str, Any]) -> list[Any] | None:
        """Return the texts that a target counts through, unless it takes code to make them."""
        choices = self.config.get("doc_to_choice")
        if isinstance(choices, str):
            expression = choices.strip().removeprefix("{{").removesuffix("}}").strip()
            choices = text_list(expression) or _field(doc, expression)
        elif isinstance(choices, dict):
            choices = list(choices.values())
        return list(choices) if isinstance(choices, list | tuple) else None

    def total(self, metric: str, filter_name: str) -> float | None:
        """Return a recorded total, if it is a number."""
        total = self.totals.get(f"{metric},{filter_name}", self.totals.get(metric))
        return total if isinstance(total, int | float) else None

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


def is_samples(path: Path) -> bool:
    """Tell whether a file is named as lm-eval names its samples."""
    return bool(_SAMPLES.fullmatch(path.name)) and unpacked_name(path).suffix == ".jsonl"


def is_results(path: Path) -> bool:
    """Tell whether a file bears the time of samples that lie beside it."""
    timed = _TIMED.fullmatch(path.name)
    return bool(timed and any(path.parent.glob(f"samples_*_{timed['time']}.json*")))


def run_of(samples: Path) -> TaskRun:
    """Find the results file of a samples file, and what it says of that task."""
    named = _SAMPLES.fullmatch(samples.name)
    task, stem = named["task"] if named else None, unpacked_name(samples).stem
    if stem.endswith(_WRITE_OUT):
        task = stem.removesuffix(_WRITE_OUT)
    pattern = f"*_{named['time']}.json*" if named else "results*.json"
    name = str(samples.parent / named["time"]) if named else None
    found, unreadable = [], None
    for path in sorted(samples.parent.glob(pattern)):
        if _TIMED.fullmatch(path.name) if named else not re.search(_TIME, path.name):
            try:
                if known := _task_of(samples, task, results := _load(path)):
                    found.append((results, known))
            except ShotstatsError as error:
                unreadable = unreadable_note(path, error, UNKNOWN)
    if len(found) != 1:
        return TaskRun(name=name, task=task, unreadable=unreadable)
    ((results, task),) = found
    config = _entry(results, "configs", task) or {}
    sizes = _entry(results, "n-samples", task) or {}
    stated = (_entry(results, "n-shot", task), config.get("num_fewshot"))
    shots = (*stated, (results.get("config") or {}).get("num_fewshot"))
    return TaskRun(
        name=name or str(samples.resolve().parent),
        task=task,
        model=_model(results),
        shots=next((n for n in shots if isinstance(n, int)), None),
        n_items=sizes.get("effective"),
        n_available=sizes.get("original"),
        group=_group_of(task, results),
        config=config,
        totals=results["results"][task],
        higher_is_better=_entry(results, "higher_is_better", task) or {},
    )


def samples_of(results: Path) -> tuple[list[Path], list[Note]]:
    """Return the samples files of a results file, and a note if any are lacking."""
    time = re.search(_TIME, results.name)
    untimed = ["*.jsonl", "*.jsonl.gz", f"*{_WRITE_OUT}.json"]
    patterns = [f"samples_*_{time.group()}.json*"] if time else untimed
    files = sorted(path for pattern in patterns for path in results.parent.glob(pattern))
    named = {path: _SAMPLES.fullmatch(path.name) for path in files}
    own = {path: name and name["task"] for path, name in named.items() if bool(name) == bool(time)}
    try:
        content = _load(results)
    except ShotstatsError:
        if not (time and own):
            raise
        return list(own), []  # their reader says why they go unchecked
    tasks = {path: _task_of(path, task, content) for path, task in own.items()}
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
    content: dict[str, Any] = whole_json(path, dict)
    odd = [key for key in _SECTIONS if not isinstance(content.get(key) or {}, dict)]
    if odd or "results" not in content:
        raise ShotstatsError(
            f"In {path}, {(*odd, 'results')[0]!r} is not as lm-eval writes it. Copy the file again."
        )
    return content


def _field(value: Any, expression: str) -> Any:
    """Follow ``choices.text`` or ``choices['text']`` into a document."""
    for key in re.split(r"""\.|\[['"]|['"]\]\.?""", expression):
        if key:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def _entry(results: dict[str, Any], key: str, task: str) -> Any:
    return (results.get(key) or {}).get(task)


def _group_of(task: str, results: dict[str, Any]) -> tuple[str, dict[str, Any]] | None:
    members = results.get("group_subtasks") or {}
    parents = {child: group for group, children in members.items() for child in children}
    found = None
    while group := parents.pop(task, None):
        task, totals = group, results["results"].get(group) or {}
        # A group that only gathers tasks has no totals.
        found = (group, totals) if any("," in key for key in totals) else found
    return found


def _task_of(samples: Path, named: str | None, results: dict[str, Any]) -> str | None:
    """Return the task among the results that a samples file is of."""
    stem = "_" + unpacked_name(samples).stem.removesuffix(_WRITE_OUT)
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
