"""The table of tools whose logs are read, and which of them wrote a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.readers.files import is_json
from shotstats.readers.files.text import open_bytes, unpacked_name
from shotstats.readers.logs import (
    alpaca_eval,
    battles,
    helm,
    inspect_ai,
    lm_eval,
    promptfoo,
    promptfoo_csv,
)
from shotstats.readers.logs.inspect_archive import is_archive
from shotstats.readers.logs.lm_eval_run import is_results, is_samples, samples_of
from shotstats.readers.logs.names import named_prompts
from shotstats.readers.logs.stream import JsonStream, open_json
from shotstats.readers.parts import Part, ReadOptions


@dataclass(frozen=True)
class LogFormat:
    """One kind of file that a tool writes.

    Attributes
    ----------
    signatures
        Keys of the file's first object. All those of any one string show the format.
    owns
        Tells from a path alone that the file has this format, even if it is damaged.
    read
        Streams the file.
    convert
        Instead, turns a table of any format into rows, or returns ``None`` if it is another's.
    index
        Instead, returns the logs that a file of totals stands for, and notes on those it lacks.
    replaced
        Before any is read, picks the files that others replace, and says why.
    together
        Once all are read, settles what must hold across the files.
    """

    tool: str
    signatures: tuple[str, ...] = ()
    owns: Callable[[Path], bool] | None = None
    read: Callable[[Path, ReadOptions], Part] | None = None
    convert: Callable[[Part, ReadOptions], Part | None] | None = None
    index: Callable[[Path], tuple[list[Path], list[Note]]] | None = None
    replaced: Callable[[list[Path]], dict[Path, Note]] | None = None
    together: Callable[[list[Part], ReadOptions], list[Part]] | None = None


FORMATS = (
    LogFormat(
        "lm-eval",
        ("doc_id resps", "doc_id filtered_resps", "doc_id prompt_0", "doc_id logit_0"),
        owns=is_samples,
        read=lm_eval.read,
    ),
    LogFormat(
        "lm-eval", ("results configs", "results versions"), owns=is_results, index=samples_of
    ),
    LogFormat(
        "Inspect",
        ("eval.task eval.model",),
        owns=is_archive,
        read=inspect_ai.read,
        replaced=inspect_ai.retried,
    ),
    LogFormat(
        helm.TOOL,
        ("instance_id train_trial_index stats",),
        owns=helm.is_instances,
        read=helm.read,
        together=helm.without_lone_sets,
    ),
    LogFormat(helm.TOOL, owns=helm.is_of_run, index=helm.instances_of),
    LogFormat(
        battles.TOOL,
        ("model_a model_b winner", "model_a model_b winner_tie"),
        convert=battles.convert,
        together=battles.oriented,
    ),
    LogFormat("AlpacaEval", ("instruction preference generator_1",), convert=alpaca_eval.convert),
    LogFormat(
        "promptfoo",
        (
            "evalId results",
            "results.version results.results",
            "results.results.success results.results.prompt",
            "results.success results.prompt",
            "testIdx promptIdx success prompt",
        ),
        read=promptfoo.read,
        convert=promptfoo_csv.convert,
        together=named_prompts,
    ),
)
_SIGNATURES = [(set(keys.split()), kind) for kind in FORMATS for keys in kind.signatures]


def logs_of(path: Path, notes: list[Note]) -> list[Path]:
    """Return the logs that a folder or a file of totals stands for, else the file itself."""
    found = _logs_in(path) if path.is_dir() else {path: _format_of(path)}
    logs = []
    for file, kind in found.items():
        own, lacking = kind.index(file) if kind and kind.index else ([file], [])
        logs += own
        notes += lacking
    return logs


def replaced_logs(paths: list[Path]) -> dict[Path, Note]:
    """Return those of several files that others among them replace, each with a note."""
    kinds = {path: _format_of(path) for path in paths if len(paths) > 1 and path.is_file()}
    replaced: dict[Path, Note] = {}
    for kind in FORMATS:
        if kind.replaced:
            replaced |= kind.replaced([path for path, own in kinds.items() if own is kind])
    return replaced


def read_log(path: Path, request: ReadOptions) -> Part | None:
    """Read a file if it is a log that is streamed."""
    kind = _format_of(path)
    if kind is None or kind.read is None:
        return None
    with _laid_out_as(kind, path):
        return kind.read(path, request)


def converted(plain: Part, request: ReadOptions) -> Part:
    """Return a table as its tool means it, or as it is if it is no tool's."""
    for kind in () if request.wide else FORMATS:
        with _laid_out_as(kind, plain.title):
            if kind.convert and (part := kind.convert(plain, request)):
                return part
    return plain


def reconciled(parts: list[Part], request: ReadOptions) -> list[Part]:
    """Settle what depends on all the logs at once. Other inputs stay as they are."""
    for kind in FORMATS:
        own = {at: p for at, p in enumerate(parts) if p.table.sources[0].kind == kind.tool}
        if kind.together and own:
            own = dict(zip(own, kind.together(list(own.values()), request), strict=True))
            emptied = {at for at, part in own.items() if part.frame.empty}
            parts = [own.get(at, part) for at, part in enumerate(parts) if at not in emptied]
    return parts


@contextmanager
def _laid_out_as(kind: LogFormat, file: object) -> Iterator[None]:
    """Name the file whose records are not what its tool writes."""
    try:
        yield
    except ShotstatsError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        cause = f"has no {error}" if isinstance(error, KeyError) else f"is not its own ({error})"
        raise ShotstatsError(
            f"{file} looks like a log of {kind.tool}, but a record {cause}. Use the file as "
            f"{kind.tool} wrote it, or export a plain table under another name."
        ) from error


def _format_of(path: Path, *, surely_json: bool = False) -> LogFormat | None:
    if owner := next((kind for kind in FORMATS if kind.owns and kind.owns(path)), None):
        return owner
    with open_bytes(path) as file:
        start = file.read(4096)
    text = "" if b"\0" in start else start.decode("utf-8-sig", errors="replace")
    if not (surely_json or is_json(text, path)):
        return None
    seen = set()
    with open_json(path) as stream:
        for key in _keys(stream, ""):
            seen.add(key)
            for signature, kind in _SIGNATURES:
                if signature <= seen:
                    return kind
    return None


def _keys(stream: JsonStream, parent: str) -> Iterator[str]:
    """Yield the keys of the first object, and those under the keys that signatures look into."""
    if stream.peek() == "[":
        for place, _ in enumerate(stream.elements()):
            if place and not parent:
                return
            if place or stream.peek() != "{":
                stream.value()
            else:
                yield from _keys(stream, parent)
    elif stream.peek() == "{":
        for key in stream.members():
            yield parent + key
            if parent + key in ("eval", "results", "results.results"):
                yield from _keys(stream, f"{parent}{key}.")
            else:
                stream.skip()
    else:
        stream.value()


def _logs_in(folder: Path) -> dict[Path, LogFormat]:
    """Return the logs in a folder and below it. What is damaged may be one, and is refused."""
    files = (
        path
        for path in sorted(folder.rglob("*"))
        if unpacked_name(path).suffix in (".json", ".jsonl", ".eval") and path.is_file()
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    logs = {p: kind for p in files if (kind := _format_of(p, surely_json=True))}
    if not logs:
        tools = ", ".join(dict.fromkeys(kind.tool for kind in FORMATS))
        raise ShotstatsError(
            f"{folder} is neither a run folder nor a folder of logs ({tools}). "
            f"For tables, name the files: {folder / '*.csv'}."
        )
    return logs
