"""Raw scores on disk: one immutable file a task, found by the hash of what was asked."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from shotstats.errors import ShotstatsError
from shotstats.runs.atomic import replacing
from shotstats.study.draws import digest

#: By an item's key: the labels' log-probabilities, or a `Generated`.
Scores = dict[str, Any]


class Store:
    """The ``scores`` folder of a run. A file's name is its prefix's key, then its own hash."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(folder.glob("*-*.json")):
            self._files[path.name.partition("-")[0]].append(path)

    def load(self, key: str) -> Scores:
        """Return all that is stored for a prefix. Of two generations, the fuller counts."""
        scores: Scores = {}
        for path in self._files.get(key, ()):
            for item, value in _read(path).items():
                if item not in scores or _fullness(value) > _fullness(scores[item]):
                    scores[item] = value
        return scores

    def save(self, key: str, scores: Scores) -> None:
        """Add a task's scores."""
        path = self._folder / f"{key}-{digest(scores)[:16]}.json"
        self._folder.mkdir(exist_ok=True)
        with replacing(path) as file:
            file.write(json.dumps(scores, separators=(",", ":"), allow_nan=False).encode())
        self._files[key].append(path)


def _read(path: Path) -> Scores:
    try:
        scores: Scores = json.loads(path.read_bytes())
    except ValueError:
        raise ShotstatsError(
            f"{path} is damaged. Delete it and run the study again, which scores only its items."
        ) from None
    return scores


def _fullness(value: Any) -> int:
    return len(value["ends"]) + value["ended"] if isinstance(value, dict) else 0
