"""A run folder: its lock, plan, manifest, scores and table."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TypeVar

import pandas as pd
from pydantic import TypeAdapter

from shotstats.errors import ShotstatsError, count
from shotstats.runs.atomic import replacing
from shotstats.runs.design_columns import DesignColumns
from shotstats.runs.join import joined
from shotstats.runs.manifest import FORMAT_VERSION, Manifest
from shotstats.runs.store import Store
from shotstats.study.schedule import Schedule
from shotstats.table import Source, Table

PLAN = "plan.json.gz"
MANIFEST = "manifest.json"
PREDICTIONS = "predictions.parquet"
PREDICTIONS_CSV = "predictions.csv"
SCORES = "scores"

#: Below this share of the probability, the model was hardly choosing between the labels.
LOW_LABEL_MASS = 0.01
MASS_KEYS = ["model", "wording", "shots"]

Content = TypeVar("Content")


@dataclass(frozen=True)
class SavedSchedule:
    """``plan.json.gz``: with the scores, all that the table needs.

    ``scorers`` has, for each model's name, the hash of its files and its precision.
    """

    plan: Schedule
    scorers: dict[str, str]
    format_version: int = FORMAT_VERSION

    @cached_property
    def content(self) -> bytes:
        """The file's bytes."""
        return gzip.compress(TypeAdapter(SavedSchedule).dump_json(self), 1, mtime=0)

    @property
    def key(self) -> str:
        """A hash of the file, by which a manifest names the plan that it describes."""
        return hashlib.sha256(self.content).hexdigest()


def is_run_folder(path: Path) -> bool:
    """Say whether ``path`` is a folder that `shotstats.score` has written to."""
    return (path / PLAN).is_file()


class RunFolder:
    """Reads a run folder at any time, and writes to it under its lock."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)

    @cached_property
    def saved(self) -> SavedSchedule:
        """The plan that the folder was last run with."""
        return self._read(PLAN, SavedSchedule)

    def manifest(self) -> Manifest:
        """Return what was run, with what, and how it was checked."""
        return self._read(MANIFEST, Manifest)

    def store(self) -> Store:
        """Return the scores as they stand now."""
        return Store(self.path / SCORES)

    def items(self) -> pd.DataFrame:
        """Return the items' text, indexed by the table's ``item``."""
        return pd.DataFrame.from_dict(self.saved.plan.items, "index", dtype="str").sort_index()

    def batches(self) -> Iterator[pd.DataFrame]:
        """Yield the table a part at a time."""
        return joined(self.saved.plan, self.saved.scorers, self.store())

    def table(self) -> Table:
        """Return the predictions so far, with the study's settings for analysing them."""
        plan, batches = self.saved.plan, list(self.batches())
        if not batches:
            raise ShotstatsError(f"Nothing is scored yet in {self.path}. Run its study first.")
        frame = pd.concat(batches, ignore_index=True)
        caveats = low_mass_notes(label_mass(frame))
        if len(frame) < (planned := plan.n_predictions * len(self.saved.scorers)):
            caveats.append(
                f"This run is unfinished: {len(frame):,} of {planned:,} predictions are scored. "
                "Run the same command again to finish it."
            )
        return Table(
            frame=frame,
            sources=(Source("run", self.path, len(frame)),),
            notes=tuple(plan.notes),
            caveats=tuple(caveats),
            outcome=plan.study.decoding.metric if plan.study.decoding else None,
            baseline=plan.study.baseline,
            margin=plan.study.analysis.margin,
            item_columns=tuple(DesignColumns(plan).groupings.values()),
        )

    def check_writable(self) -> None:
        """Refuse a folder where a run would replace files that are not a run's."""
        if self.path.exists() and not self.path.is_dir():
            raise ShotstatsError(f"{self.path} is a file. Give a folder for the run.")
        for name in () if is_run_folder(self.path) else (MANIFEST, PREDICTIONS):
            if (self.path / name).exists():
                raise ShotstatsError(
                    f"{self.path} has a {name} but no {PLAN}, so it is not a run folder. "
                    "Choose another folder, or move that file away."
                )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the right to write. The system frees the lock if the process dies."""
        from filelock import FileLock, Timeout

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise ShotstatsError(
                f"Another run is writing to {self.path}. Wait for it, or use another folder."
            ) from None
        with held:
            yield

    def has_plan(self, saved: SavedSchedule) -> bool:
        """Say whether ``saved`` is the current plan."""
        return is_run_folder(self.path) and (self.path / PLAN).read_bytes() == saved.content

    def earlier_manifest(self) -> Manifest | None:
        """Return the manifest that a new run builds on, if there is a whole one."""
        try:
            return self.manifest()
        except _DamagedError:
            return None

    def write_plan(self, saved: SavedSchedule, *, csv: bool) -> None:
        """Make ``saved`` the current plan. Scores outside it stay; exports of the old plan go."""
        for name in (PREDICTIONS, PREDICTIONS_CSV) if csv else (PREDICTIONS,):
            (self.path / name).unlink(missing_ok=True)
        with replacing(self.path / PLAN) as file:
            file.write(saved.content)
        self.saved = saved

    def write_manifest(self, manifest: Manifest) -> None:
        """Replace the manifest."""
        with replacing(self.path / MANIFEST) as file:
            file.write(manifest.model_dump_json(indent=2).encode())

    def _read(self, name: str, kind: type[Content]) -> Content:
        path = self.path / name
        try:
            data = path.read_bytes()
            content = json.loads(gzip.decompress(data) if name == PLAN else data)
            if (version := content["format_version"]) <= FORMAT_VERSION:
                return TypeAdapter(kind).validate_python(content)
        except (
            FileNotFoundError,
            ValueError,
            KeyError,
            TypeError,
            EOFError,
            zlib.error,
            gzip.BadGzipFile,
        ):
            raise _DamagedError(
                f"{path} is missing or damaged. Run the study again into this folder, which "
                "writes it anew and keeps every score."
            ) from None
        raise ShotstatsError(
            f"{self.path} was written by a newer shotstats (format {version}). Upgrade to read it."
        )


class _DamagedError(ShotstatsError):
    """A file of the run folder that running the study again would mend."""


def label_mass(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the sum and count of the labels' share of probability, by `MASS_KEYS`."""
    if "label_mass" not in frame:
        return pd.DataFrame(columns=[*MASS_KEYS, "sum", "count"])
    return frame.groupby(MASS_KEYS, observed=True)["label_mass"].agg(["sum", "count"]).reset_index()


def low_mass_notes(masses: pd.DataFrame) -> list[str]:
    """Point out the wordings whose labels the model hardly considers."""
    return [
        f"With wording {wording!r} at {count(shots, 'shot')}, {model} gives the label words only "
        f"{total / n:.2%} of its probability, so it would rather say something else. Check the "
        "template and the words."
        for model, wording, shots, total, n in masses.itertuples(index=False)
        if total / n < LOW_LABEL_MASS
    ]
