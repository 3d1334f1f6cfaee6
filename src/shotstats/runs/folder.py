"""A run folder: its lock, schedule, manifest, scores and table."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, count
from os import PathLike
from os.path import lexists
from pathlib import Path
from typing import TypeVar

import pandas as pd
from pydantic import TypeAdapter

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.runs.atomic import replacing
from shotstats.runs.call_notes import call_notes, calls_of
from shotstats.runs.cut_off import cut_off, cut_off_notes
from shotstats.runs.design_columns import grouping_names, item_names
from shotstats.runs.join import joined
from shotstats.runs.label_mass import label_mass, low_mass_notes
from shotstats.runs.looks import RowCounts, count_rows, look_number, with_looks
from shotstats.runs.manifest import FORMAT_VERSION, Manifest
from shotstats.runs.store import Store
from shotstats.study.schedule import Schedule
from shotstats.table import Source, Table
from shotstats.tasks.replied import ReplyKind

PLAN = "plan.json.gz"
MANIFEST = "manifest.json"
PREDICTIONS = "predictions.parquet"
PREDICTIONS_CSV = "predictions.csv"
SCORES = "scores"
SET_ASIDE = "set-aside"
_LOCK = ".lock"

Content = TypeVar("Content")


@dataclass(frozen=True)
class SavedSchedule:
    """``plan.json.gz``: with the scores, all that the table needs.

    ``scorers`` has, for each model's name, the key of its back end. ``replying`` names the hosted
    models, whose results are replies.
    """

    plan: Schedule
    scorers: dict[str, str]
    replying: list[str] = field(default_factory=list)
    format_version: int = FORMAT_VERSION

    @cached_property
    def content(self) -> bytes:
        """The file's bytes."""
        return gzip.compress(TypeAdapter(SavedSchedule).dump_json(self), 1, mtime=0)

    @property
    def key(self) -> str:
        """A hash of the file, by which a manifest names the schedule that it describes."""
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
        """What the folder was last run with."""
        return self._read(PLAN, SavedSchedule)

    @property
    def schedule(self) -> Schedule:
        """The study and its draws."""
        return self.saved.plan

    def manifest(self) -> Manifest:
        """Return what was run, with what, and how it was checked."""
        return self._read(MANIFEST, Manifest)

    def store(self) -> Store:
        """Return the scores as they stand now."""
        return Store(self.path / SCORES)

    def items(self, task: str = "") -> pd.DataFrame:
        """Return the text of one task's items, indexed by the table's ``item``."""
        schedule, names = self.schedule, item_names(self.schedule)
        rows = {names[n]: schedule.items[n] for n in schedule.shares[schedule.tasks[task].share]}
        return pd.DataFrame.from_dict(rows, "index", dtype="str").sort_index()

    def frames(self, store: Store, *, complete: bool) -> Iterator[pd.DataFrame]:
        """Yield the table a part at a time. It takes two passes unless known to be ``complete``."""
        if complete and not self.schedule.rounds and look_number(self.path, self.schedule) == 1:
            return self._joined(store)
        return self._with_looks(partial(self._joined, store))

    def _with_looks(self, parts: Callable[[], Iterable[pd.DataFrame]]) -> Iterator[pd.DataFrame]:
        rows, number = (
            sum(map(count_rows, parts()), RowCounts()),
            look_number(self.path, self.schedule),
        )
        if number == 1 and not (self.schedule.rounds or self.ending(rows.total())):
            return iter(parts())
        return (with_looks(frame, self.schedule, rows, number) for frame in parts())

    def _joined(self, store: Store) -> Iterator[pd.DataFrame]:
        prices = self.schedule.study.prices
        adapters = {
            name: partial(ReplyKind, price=prices.get(name)) for name in self.saved.replying
        }
        return joined(self.schedule, self.saved.scorers, store, adapters)

    def table(self) -> Table:
        """Return the predictions so far, with the study's settings for analysing them."""
        if table := self.table_so_far(self.store()):
            return table
        raise ShotstatsError(f"Nothing is scored yet in {self.path}. Run its study first.")

    def table_so_far(self, store: Store) -> Table | None:
        """Do as `table` does with the scores of ``store``; ``None`` if there are none."""
        schedule, frames = self.schedule, list(self._joined(store))
        if not frames:
            return None
        frame, study = pd.concat(self._with_looks(frames.copy), ignore_index=True), schedule.study
        groupings = grouping_names(schedule)
        metrics = {part.metric for part in study.parts.values()}
        return Table(
            frame=frame,
            sources=(Source("run", self.path, len(frame)),),
            notes=tuple(schedule.notes),
            caveats=(
                *low_mass_notes(label_mass(frame)),
                *cut_off_notes(cut_off(frame)),
                # Every analysis counts the unreadable replies itself, level by level.
                *(n for n in call_notes(calls_of(frame)) if n.code != "unreadable_replies"),
                *store.notes(),
                *self.ending(len(frame)),
            ),
            outcome=metrics.pop() if len(metrics) == 1 else None,
            baseline=study.baseline,
            margin=study.analysis.margin,
            fixed=tuple(groupings[name] for name in study.analysis.fixed),
            item_columns=tuple(groupings.values()),
        )

    def ending(self, n_rows: int) -> list[Note]:
        """Say so if a table of ``n_rows`` is unfinished, or was given up."""
        if rounds := self.schedule.rounds:
            text = "This run is unfinished. Run the same command again to carry it on."
            return [*rounds.caveats, *[Note("unfinished", text)] * (not rounds.finished)]
        planned = self.schedule.n_predictions * len(self.saved.scorers)
        text = (
            "This run is unfinished: {scored:,} of {planned:,} predictions are scored. "
            "Run the same command again to finish it."
        )
        return [Note("unfinished", text, scored=n_rows, planned=planned)] * (n_rows < planned)

    def check_writable(self) -> None:
        """Refuse a folder where a run would replace files that are not a run's."""
        for folder in self.path, self.path / SCORES, self.path / SET_ASIDE:
            if folder.exists() and not folder.is_dir():
                raise ShotstatsError(f"{folder} is a file, and a run needs a folder there.")
        taken = [name for name in (MANIFEST, PREDICTIONS) if lexists(self.path / name)]
        if (self.path / _LOCK).exists() and (self.path / _LOCK).stat().st_size:
            taken.append(_LOCK)  # locking would empty it
        if taken and not is_run_folder(self.path):
            raise ShotstatsError(
                f"{self.path} has a {taken[0]} but no {PLAN}, so it is not a run folder. "
                "Choose another folder, or move that file away."
            )

    def set_aside(self, path: Path) -> Path:
        """Move a file out of the run's way, to a name that nothing else has."""
        (self.path / SET_ASIDE).mkdir(exist_ok=True)
        names = chain([path.name], (f"{path.stem}-{n}{path.suffix}" for n in count(2)))
        places = (self.path / SET_ASIDE / name for name in names)
        return path.rename(next(place for place in places if not lexists(place)))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the right to write. The system frees the lock if the process dies."""
        from filelock import FileLock, Timeout

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / _LOCK).acquire(blocking=False)
        except Timeout:
            raise ShotstatsError(
                f"Another run is writing to {self.path}. Wait for it, or use another folder."
            ) from None
        with held:
            yield

    def has_schedule(self, saved: SavedSchedule) -> bool:
        """Say whether ``saved`` is the current schedule."""
        return is_run_folder(self.path) and (self.path / PLAN).read_bytes() == saved.content

    def earlier_manifest(self) -> Manifest | None:
        """Return the manifest that a new run builds on, if there is a whole one."""
        try:
            return self.manifest()
        except _DamagedError:
            return None

    def is_damaged(self, name: str) -> bool:
        """Say whether the schedule's file or the manifest's is there, but cannot be read."""
        try:
            self._read(name, SavedSchedule if name == PLAN else Manifest)
        except _DamagedError:
            return lexists(self.path / name)
        return False

    def write_schedule(self, saved: SavedSchedule) -> None:
        """Make ``saved`` the current schedule. Scores outside it stay."""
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
