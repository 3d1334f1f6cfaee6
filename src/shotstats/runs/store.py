"""Raw results on disk: immutable files, found by the hash of what was asked."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from shotstats.design.notes import Note
from shotstats.runs.atomic import replacing
from shotstats.runs.journal import appending, read_journal
from shotstats.study.draws import digest
from shotstats.tasks.kind import TaskKind

#: Raw results, by their query's key.
Scores = dict[str, Any]

_JOURNAL = "replies.log"
_NAME = re.compile(r"([0-9a-f]{32})-[0-9a-f]{16}\.json")


class Store:
    """The ``scores`` folder of a run. A file's name is its prefix's key, then its own hash.

    Attributes
    ----------
    damaged
        The files met so far whose content does not have that hash. They count for nothing.
    """

    def __init__(self, folder: Path) -> None:
        self.damaged: list[Path] = []
        self._folder = folder
        self._files: dict[str, list[Path]] = defaultdict(list)
        self._journaled: dict[str, list[Scores]] = defaultdict(list)
        for key, scores in read_journal(folder / _JOURNAL):
            self._journaled[key].append(scores)
        for path in sorted(folder.glob("*-*.json")):
            if name := _NAME.fullmatch(path.name):
                self._files[name[1]].append(path)

    def answers(self, key: str, kind: TaskKind) -> dict[str, Any]:
        """Return what the stored results of a prefix settle, by their query's key."""
        best: Scores = {}
        for scores in chain(self._read_files(key), self._journaled.get(key, ())):
            both = scores.keys() & best.keys()
            best |= scores | {q: max(best[q], scores[q], key=kind.fullness) for q in both}
        return {q: answer for q, raw in best.items() if (answer := kind.settle(raw)) is not None}

    def save(self, key: str, scores: Scores) -> None:
        """Add results."""
        path = self._folder / f"{key}-{digest(scores)[:16]}.json"
        self._folder.mkdir(exist_ok=True)
        with replacing(path) as file:
            file.write(json.dumps(scores, separators=(",", ":"), allow_nan=False).encode())
        self._files[key].append(path)

    @contextmanager
    def journal(self) -> Iterator[Callable[[str, Scores], None]]:
        """Yield a function like `save`, for results that are too many to have a file each."""
        self._folder.mkdir(exist_ok=True)
        with appending(self._folder / _JOURNAL) as append:

            def save(key: str, scores: Scores) -> None:
                append(key, scores)
                self._journaled[key].append(scores)

            yield save

    def notes(self) -> list[Note]:
        """Say which scores were not believed."""
        text = "Score files that changed after they were written are left out: {n:,}, first {file}."
        n = len(self.damaged)
        return [Note("damaged_scores", text, n=n, file=path) for path in self.damaged[:1]]

    def _read_files(self, key: str) -> Iterator[Scores]:
        for path in list(self._files.get(key, ())):
            if (scores := _read(path)) is None:
                self._files[key].remove(path)
                self.damaged.append(path)
            else:
                yield scores


def _read(path: Path) -> Scores | None:
    named = path.stem.partition("-")[2]
    try:
        data = path.read_bytes()
        scores = json.loads(data)
    except (ValueError, RecursionError, FileNotFoundError, IsADirectoryError):
        return None
    # Unless a text holds a comma or a colon, this is what `digest` would slowly write out.
    spaced = b"[" + data.replace(b",", b", ").replace(b":", b": ") + b"]"
    whole = hashlib.sha256(spaced).hexdigest().startswith(named) or digest(scores).startswith(named)
    return scores if whole and isinstance(scores, dict) else None
