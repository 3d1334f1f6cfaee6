"""Results of promptfoo: its JSON summaries and its JSON Lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError, count
from shotstats.metrics import gold_cell
from shotstats.readers.files.records import as_text
from shotstats.readers.logs.evidence import Evidence, content_hash, totals_note
from shotstats.readers.logs.fields import ItemFields
from shotstats.readers.logs.stream import JsonStream, open_json
from shotstats.readers.parts import Part, ReadOptions
from shotstats.readers.tables.columns import OURS
from shotstats.table import Source, Table

#: A prompt from a file is labelled with that file, and then with its text.
_FROM_FILE = re.compile(r"([^\n{]*?\.(?:txt|md|j2|jinja|jsonl?|ya?ml|csv|py|[cm]?[jt]s)): ")
_LONGEST_LABEL = 60  # where the prompt is not there to compare it with
_ERROR = 2  # the failureReason of a call that failed; 1 is a failed assertion


@dataclass
class ResultGrid:
    """Rows, each with its ``test`` and its ``column``, and each column's prompt and provider."""

    request: ReadOptions
    rows: list[dict[str, Any]] = field(default_factory=list)
    columns: dict[int, dict[str, Any]] = field(default_factory=dict)
    tests: dict[int, Any] = field(default_factory=dict)
    metrics: dict[str, None] = field(default_factory=lambda: {"correct": None, "score": None})

    def add(self, test: int, column: int, case: dict[str, Any], result: dict[str, Any]) -> None:
        """Take one result of a test case. Its ``success`` is ``None`` if the call failed."""
        named = {
            f"{name}.value" if name in (*OURS, "score", "test", "column") else name: value
            for name, value in (result.get("namedScores") or {}).items()
        }
        self.metrics |= dict.fromkeys(named)
        scores = {"correct": result["success"], "score": result.get("score"), **named}
        row = {"test": test, "column": column, **({} if result["success"] is None else scores)}
        if self.request.answers:
            row |= {"output": as_text(result.get("output")), "gold": _gold(case)}
        self.rows.append(row)
        self.tests.setdefault(test, case)


def read(path: Path, request: ReadOptions) -> Part:
    """Read a JSON summary, wrapped or bare, or JSON Lines of results."""
    results = ResultGrid(request)
    with open_json(path) as stream:
        while opening := stream.peek():
            for _ in stream.elements() if opening == "[" else [None]:
                _walk(stream, results)
    return to_part(results, path)


def _walk(stream: JsonStream, results: ResultGrid) -> None:
    """Read an object that is the wrapper, a summary or a single result."""
    rest: dict[str, Any] = {}
    for key in stream.members():
        if key == "results" and stream.peek() == "{":
            _walk(stream, results)
        elif key == "results":
            for _ in stream.elements():
                _add_result(stream.value(), results)
        elif key == "config":
            for _ in stream.members():
                stream.skip()
        else:
            rest[key] = stream.value()
    _add_result(rest, results)
    if rest.get("table") and not results.rows:
        _add_table(rest["table"], results)
    for column, prompt in enumerate(rest.get("prompts") or []):
        results.columns[column] = prompt


def _add_result(result: dict[str, Any], results: ResultGrid) -> None:
    if "testIdx" not in result or "promptIdx" not in result:
        return  # version 2, whose table says where each result belongs
    failed = result.get("failureReason") == _ERROR or (
        result.get("error") and not result.get("failureReason") and not result.get("gradingResult")
    )
    case = result.get("testCase") or {"vars": result.get("vars")}
    output = (result.get("response") or {}).get("output")
    own = {"success": None if failed else result["success"], "output": output}
    results.add(result["testIdx"], result["promptIdx"], case, result | own)
    provider, prompt = result.get("provider") or {}, result["prompt"]
    column = results.columns.setdefault(result["promptIdx"], {"label": prompt.get("label")})
    column.setdefault("provider", provider.get("label") or provider.get("id"))
    # A row has its prompt filled in, so only those of one test tell the templates apart.
    filled = (result["testIdx"], as_text(prompt.get("raw")))
    column["filled"] = min(filled, column.get("filled", filled))


def _add_table(table: dict[str, Any], results: ResultGrid) -> None:
    for column, prompt in enumerate(table["head"]["prompts"]):
        results.columns[column] = prompt if isinstance(prompt, dict) else {"label": prompt}
    cells = [
        (test, column, row, cell)
        for test, row in enumerate(table["body"])
        for column, cell in enumerate(row["outputs"])
        if cell
    ]
    graded = any(cell.get("gradingResult") for *_, cell in cells)
    for test, column, row, cell in cells:
        case = (row.get("test") or {}) | {
            "vars": dict(zip(table["head"]["vars"], row["vars"], strict=False))
        }
        failed = graded and not cell["pass"] and not cell.get("gradingResult")
        own = {"success": None if failed else cell["pass"], "output": cell.get("text")}
        results.add(test, column, case, cell | own)
        results.columns[column].setdefault("provider", cell.get("provider"))


def _gold(case: dict[str, Any]) -> str:
    variables = case.get("vars") or {}
    values = [one.get("value") for one in case.get("assert") or [] if one.get("type") == "equals"]
    return gold_cell(
        re.sub(r"\{\{\s*(\w+)\s*\}\}", lambda name: as_text(variables.get(name[1])), as_text(value))
        for value in values
    )


def to_part(results: ResultGrid, path: Path) -> Part:
    """Lay results out as a long table, in which a test case is an item."""
    if not results.rows:
        raise ShotstatsError(f"{path} holds no results of promptfoo. Run the evaluation again.")
    frame = pd.DataFrame(results.rows).sort_values(["column", "test"], ignore_index=True)
    frame = frame.reindex(columns=list(dict.fromkeys([*frame, "correct", "score"])))
    frame["correct"] = frame["correct"].astype(float)
    evidence = Evidence(metrics=tuple(results.metrics), better={"score": "higher"})
    items: dict[int, str] = {}
    first: dict[str, int] = {}
    fields = ItemFields(results.request)
    for test, case in sorted(results.tests.items()):
        content = [case.get(key) for key in ("vars", "description", "assert")]
        # With --repeat, each run of a test case has an index of its own.
        items[test] = str(
            first.setdefault(content_hash(content) if any(content) else str(test), test)
        )
        evidence.see(items[test], content[0] or content[1])
        fields.quote(items[test], content[0] or content[1])
        fields.see(items[test], (case.get("metadata") or {}) | (content[0] or {}), _gold(case))
    frame["item"] = frame["test"].map(items)
    if len(first) < len(items):
        frame["repeat"] = frame.groupby(["column", "item"]).cumcount()
    notes = tuple(_notes(frame, results.columns, path))
    wordings, models, evidence.labels = _names(results.columns)
    only_models_differ = len(set(wordings.values())) == 1 < len(set(models.values()))
    if not only_models_differ or results.request.factor == "wording":
        frame["wording"] = frame["column"].map(wordings)
    frame["model"] = frame["column"].map(models)
    frame = frame.drop(columns=["test", "column"])
    table = Table(frame, (Source("promptfoo", path, len(frame)),), notes, outcome="correct")
    return fields.added_to(Part(table, str(path), evidence=evidence))


def _names(
    columns: dict[int, dict[str, Any]],
) -> tuple[dict[int, str], dict[int, str], dict[str, str]]:
    """Return each column's wording and model, and what of each wording's name may be shown.

    Prompts that share a label are told apart by their text, and providers by a number.
    """
    labels = {column: _label(prompt) for column, prompt in columns.items()}
    providers = {column: as_text(p.get("provider")) or "provider" for column, p in columns.items()}
    uses = Counter((labels[column], providers[column]) for column in columns)
    twins = {label for (label, _), n in uses.items() if n > 1}
    texts: dict[str, dict[int, str]] = defaultdict(dict)
    for column, prompt in columns.items():
        filled = prompt.get("filled", (0, ""))[1] if labels[column] in twins else ""
        texts[labels[column]][column] = as_text(prompt.get("raw")) or filled
    wordings, models, shown = {}, {}, {}
    seen: Counter[tuple[str, str]] = Counter()
    for column, label in sorted(labels.items()):
        several = len(set(texts[label].values())) > 1
        name = f"{label}: {texts[label][column]}".strip() if several else label
        wordings[column] = name = name or f"prompt {column + 1}"
        shown[name] = _without_text(label, columns[column]) if label else name
        seen[name, providers[column]] += 1
        number = seen[name, providers[column]]
        models[column] = providers[column] + (f" ({number})" if number > 1 else "")
    return wordings, models, shown


def _label(prompt: dict[str, Any]) -> str:
    return as_text(prompt.get("label") or prompt.get("display") or prompt.get("raw")).strip()


def _without_text(label: str, prompt: dict[str, Any]) -> str:
    """Return what is left of a label without the prompt, of which promptfoo makes its own."""
    if from_file := _FROM_FILE.match(label):
        return from_file[1]
    raw = as_text(prompt.get("raw")).strip()
    if label in (raw, prompt.get("filled", (0, ""))[1].strip()) or re.search(r"\{[{%]|\n", label):
        return ""
    return label if raw or len(label) <= _LONGEST_LABEL or " " not in label else ""


def _notes(frame: pd.DataFrame, columns: dict[int, dict[str, Any]], path: Path) -> Iterator[Note]:
    if errors := int(frame["correct"].isna().sum()):
        yield Note(
            "calls_failed",
            "{file}: {errors} among {n:,} results, counted as missing; {passed:,} passed and "
            "{failed:,} failed. promptfoo's own pass rate counts an error as not passed.",
            file=path,
            errors=count(errors, "error"),
            n=len(frame),
            passed=int(frame["correct"].sum()),
            failed=int((frame["correct"] == 0).sum()),
        )
    problems, checked = [], False
    for column, prompt in columns.items():
        if "testPassCount" in (metrics := prompt.get("metrics") or {}):
            own = frame.loc[frame["column"] == column, "correct"]
            ran = sum(metrics.get(f"test{kind}Count", 0) for kind in ("Pass", "Fail", "Error"))
            checked = True
            if (own.sum(), len(own)) != (metrics["testPassCount"], ran):
                problems.append(
                    f"column {column + 1} passes {own.sum():,.0f} of {len(own):,}, "
                    f"not {metrics['testPassCount']:,} of {ran:,}"
                )
    if checked:
        yield totals_note("promptfoo", path, problems)
