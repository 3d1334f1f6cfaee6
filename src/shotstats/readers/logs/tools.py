"""The table of tools whose logs are read, and which of them wrote a file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.readers.files import is_json
from shotstats.readers.files.text import open_bytes
from shotstats.readers.logs import alpaca_eval, inspect_ai, lm_eval, promptfoo, promptfoo_csv
from shotstats.readers.logs.inspect_archive import is_archive
from shotstats.readers.logs.lm_eval_run import samples_of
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
    """

    tool: str
    signatures: tuple[str, ...]
    owns: Callable[[Path], bool] | None = None
    read: Callable[[Path, ReadOptions], Part] | None = None
    convert: Callable[[Part, ReadOptions], Part | None] | None = None
    index: Callable[[Path], tuple[list[Path], list[Note]]] | None = None


FORMATS = (
    LogFormat(
        "lm-eval",
        ("doc_id resps", "doc_id filtered_resps", "doc_id prompt_0", "doc_id logit_0"),
        read=lm_eval.read,
    ),
    LogFormat("lm-eval", ("results configs", "results versions"), index=samples_of),
    LogFormat("Inspect", ("eval.task eval.model",), owns=is_archive, read=inspect_ai.read),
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
    ),
)
_SIGNATURES = [(set(keys.split()), kind) for kind in FORMATS for keys in kind.signatures]


def logs_of(path: Path, notes: list[Note]) -> Iterator[Path]:
    """Yield the logs that a folder or a file of totals stands for, else the file itself."""
    found = _logs_in(path) if path.is_dir() else {path: _format_of(path)}
    for file, kind in found.items():
        logs, lacking = kind.index(file) if kind and kind.index else ([file], [])
        notes += lacking
        yield from logs


def read_log(path: Path, request: ReadOptions) -> Part | None:
    """Read a file if it is a log that is streamed."""
    kind = _format_of(path)
    if kind is None or kind.read is None:
        return None
    try:
        return kind.read(path, request)
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise ShotstatsError(
            f"{path} starts like a log of {kind.tool}, but a record in it is not laid out like "
            f"one ({error!r}). Use the file as {kind.tool} wrote it, or export a plain table."
        ) from error


def converted(plain: Part, request: ReadOptions) -> Part:
    """Return a table as its tool means it, or as it is if it is no tool's."""
    found = (kind.convert(plain, request) for kind in FORMATS if kind.convert)
    return plain if request.wide else next(filter(None, found), plain)


def _format_of(path: Path) -> LogFormat | None:
    if owner := next((kind for kind in FORMATS if kind.owns and kind.owns(path)), None):
        return owner
    with open_bytes(path) as file:
        start = file.read(4096)
    if not is_json(start.decode("utf-8-sig", errors="replace"), path) or b"\0" in start:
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


def _logs_in(folder: Path) -> dict[Path, LogFormat | None]:
    """Return the logs in a folder and below it."""
    files = (
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix in (".json", ".jsonl", ".eval") and path.is_file()
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    logs: dict[Path, LogFormat | None] = {p: kind for p in files if (kind := _format_of(p))}
    if not logs:
        tools = ", ".join(dict.fromkeys(kind.tool for kind in FORMATS))
        raise ShotstatsError(
            f"{folder} is neither a run folder nor a folder of logs ({tools}). "
            f"For tables, name the files: {folder / '*.csv'}."
        )
    return logs
