"""A run's table as files in its folder, which replace only what we wrote there."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from os.path import lexists
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.runs.atomic import replacing
from shotstats.runs.call_notes import call_notes, calls_of
from shotstats.runs.cut_off import cut_off, cut_off_notes
from shotstats.runs.folder import PREDICTIONS, PREDICTIONS_CSV, RunFolder, is_run_folder
from shotstats.runs.label_mass import label_mass, low_mass_notes, mean_mass
from shotstats.runs.manifest import Manifest
from shotstats.runs.table_file import ToCsv, table_writer
from shotstats.study.data import file_hash

_LEDGER = ".shotstats-tables.json"
_HASHES = TypeAdapter(dict[str, list[str]])


class Exports:
    """The table's files, with a ledger of their hashes. Use it under the folder's lock.

    Raises if a file that it would write is there, and is not as we left it. ``earlier`` is the
    folder's manifest, if it has a whole one.
    """

    def __init__(self, folder: RunFolder, earlier: Manifest | None, *, csv: bool) -> None:
        self.csv = csv or bool(earlier and earlier.csv)
        self._folder = folder
        self._paths = [
            folder.path / name for name in (PREDICTIONS, PREDICTIONS_CSV)[: 1 + self.csv]
        ]
        try:
            self._hashes = _HASHES.validate_json((folder.path / _LEDGER).read_bytes())
            unrecorded = []
        except (FileNotFoundError, ValidationError):
            # Without a ledger, a file that the run wrote cannot be told from an edited one.
            self._hashes = {}
            written = is_run_folder(folder.path) + bool(earlier and earlier.csv)
            unrecorded = [path for path in self._paths[:written] if path.is_file()]
        self._refuse_others([path for path in self._paths if path not in unrecorded])
        self._set_aside = {path.name: folder.set_aside(path) for path in unrecorded}

    def remove(self) -> None:
        """Remove the files, which show a schedule that is being replaced."""
        self._refuse_others(self._paths)
        for path in self._paths:
            path.unlink(missing_ok=True)

    def write(
        self, manifest: Manifest, to_csv: ToCsv, *, complete: bool, nothing: str
    ) -> list[Note]:
        """Write the table, record the labels' share of probability, and return notes on both.

        ``nothing`` is the error if there are no rows.
        """
        frames, n_rows = self._folder.frames(self._folder.store(), complete=complete), 0
        masses, cuts, calls = [], [], []
        if (first := next(frames, None)) is None:
            raise ShotstatsError(nothing)
        with ExitStack() as stack:
            writers = [stack.enter_context(self._writer(path, to_csv)) for path in self._paths]
            for frame in chain([first], frames):
                for write in writers:
                    write(frame)
                masses.append(label_mass(frame))
                cuts.append(cut_off(frame))
                calls.append(calls_of(frame))
                n_rows += len(frame)
        mass = pd.concat(masses)
        for model, wording, share in mean_mass(mass, ["model", "wording"]):
            manifest.models[model].label_mass[wording] = share
        self._folder.write_manifest(manifest)
        caveats = (
            *low_mass_notes(mass),
            *cut_off_notes(pd.concat(cuts)),
            *call_notes(pd.concat(calls)),
        )
        return [*self._kept(), *caveats, *self._folder.ending(n_rows)]

    @contextmanager
    def _writer(self, path: Path, to_csv: ToCsv) -> Iterator[Callable[[pd.DataFrame], None]]:
        with replacing(path) as file:
            with table_writer(file, path.suffix, to_csv) as write:
                yield write
            file.flush()
            self._refuse_others([path])  # a run is long enough for a file to appear
            # Should we be killed now, the old content and the new are both known as ours.
            old = [file_hash(path)] if path.exists() else []
            self._hashes[path.name] = [*old, file_hash(Path(file.name))]
            with replacing(self._folder.path / _LEDGER) as ledger:
                ledger.write(_HASHES.dump_json(self._hashes))

    def _is_ours(self, path: Path, name: str) -> bool:
        return path.is_file() and file_hash(path) in self._hashes.get(name, ())

    def _refuse_others(self, paths: list[Path]) -> None:
        for path in paths:
            if lexists(path) and (path.is_symlink() or not self._is_ours(path, path.name)):
                raise ShotstatsError(
                    f"shotstats did not write {path}, or it has changed since, so it will not be "
                    "replaced. Rename or remove it, or choose another folder. No score is lost."
                )

    def _kept(self) -> Iterator[Note]:
        """Drop what was set aside if it has just been written again, and point out the rest."""
        for name, path in self._set_aside.items():
            if self._is_ours(path, name):
                path.unlink()
            else:
                text = "The earlier {name} may hold changes of yours, so it is kept as {file}."
                yield Note("set_aside", text, name=name, file=path)
        for folder in {path.parent for path in self._set_aside.values()}:
            if not any(folder.iterdir()):
                folder.rmdir()
