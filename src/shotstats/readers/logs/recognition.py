"""Which tool wrote a file, told from its content, and which logs a folder holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from shotstats.errors import ShotstatsError
from shotstats.readers.files import is_json
from shotstats.readers.logs.inspect_archive import is_archive
from shotstats.readers.logs.stream import JsonStream, open_json

Tool = Literal["lm-eval", "lm-eval results", "Inspect", "promptfoo", "AlpacaEval"]

#: Keys of a file's first object that together show who wrote it.
_SIGNATURES: list[tuple[set[str], Tool]] = [
    ({"doc_id", "resps"}, "lm-eval"),
    ({"doc_id", "filtered_resps"}, "lm-eval"),
    ({"doc_id", "prompt_0"}, "lm-eval"),
    ({"doc_id", "logit_0"}, "lm-eval"),
    ({"results", "configs"}, "lm-eval results"),
    ({"results", "versions"}, "lm-eval results"),
    ({"eval.task", "eval.model"}, "Inspect"),
    ({"evalId", "results"}, "promptfoo"),
    ({"results.version", "results.results"}, "promptfoo"),
    ({"results.results.success", "results.results.prompt"}, "promptfoo"),
    ({"results.success", "results.prompt"}, "promptfoo"),
    ({"testIdx", "promptIdx", "success", "prompt"}, "promptfoo"),
    ({"instruction", "preference", "generator_1"}, "AlpacaEval"),
]


def tool_of(path: Path) -> Tool | None:
    """Return the tool whose log a file is, if any."""
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(b"PK\x03\x04"):
        return "Inspect" if is_archive(path) else None
    if not is_json(start.decode("utf-8-sig", errors="replace"), path) or b"\0" in start:
        return None
    seen = set()
    with open_json(path) as stream:
        for key in _keys(stream, ""):
            seen.add(key)
            for signature, tool in _SIGNATURES:
                if signature <= seen:
                    return tool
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


def logs_in(folder: Path) -> list[Path]:
    """Return the logs in a folder and below it."""
    files = (
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix in (".json", ".jsonl", ".eval") and path.is_file()
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    logs = [path for path in files if tool_of(path)]
    if not logs:
        raise ShotstatsError(
            f"{folder} is neither a run folder nor a folder of logs from lm-eval, Inspect, "
            f"promptfoo or AlpacaEval. For tables, name the files: {folder / '*.csv'}."
        )
    return logs
