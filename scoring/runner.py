"""Bringing a run folder up to date with a schedule, whatever its back ends and its kind of task."""

import datetime
import logging
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.runs.batches import Batch, Done
from shotstats.runs.export import Exports
from shotstats.runs.folder import MANIFEST, PLAN, RunFolder, SavedSchedule
from shotstats.runs.keys import Keys
from shotstats.runs.manifest import Manifest, ModelRecord, PromptCost, Timing, package_versions
from shotstats.runs.table_file import ToCsv
from shotstats.scoring.backend import Backend
from shotstats.scoring.budget import MOST_CALLS_WITHOUT_BUDGET, Budget
from shotstats.scoring.results import ModelWork, ScoreResult
from shotstats.study.schedule import Schedule
from shotstats.table import Table

_log = logging.getLogger(__name__)

#: Counts work done.
Advance = Callable[[int], None]
#: Is given a title and a total.
ShowProgress = Callable[[str, int], AbstractContextManager[Advance]]


def forecast_scoring(
    schedule: Schedule, backends: Sequence[Backend], folder: RunFolder | None
) -> ScoreResult:
    """Count what ``folder`` lacks, and ask each back end what that would take. Writes nothing."""
    keys, store = Keys(schedule), folder.store() if folder else None
    for backend in backends:
        backend.record(keys)  # refuses before any model is loaded
    models = []
    for backend in backends:
        scorer = _scorer(backend, keys, None)
        texts = sum(len(batch.queries) for batch in backend.lacking(keys, scorer, store))
        forecast = backend.forecast(keys, backend.lacking(keys, scorer, store))
        models.append(ModelWork(backend.name, texts, forecast=forecast))
    notes = *schedule.notes, *(store.notes() if store else ())
    return ScoreResult(schedule=schedule, models=tuple(models), notes=notes)


def score_into(
    folder: RunFolder,
    schedule: Schedule,
    backends: Sequence[Backend],
    *,
    budget: Budget,
    csv: bool,
    to_csv: ToCsv,
    progress: ShowProgress,
    changing: Callable[[], None],
    in_rounds: "Callable[[Runner], None] | None" = None,
) -> ScoreResult:
    """Score what ``folder`` lacks, saving results as they come, and write its table.

    ``changing`` is called before the predictions change. ``in_rounds`` takes over the runner, for
    a study of which ``schedule`` is only the first round.
    """
    folder.check_writable()
    keys = Keys(schedule)
    if not budget.text:
        _refuse_many_calls(keys, [backend for backend in backends if backend.replies], folder)
    with folder.locked():
        try:
            runner = Runner(folder, keys, backends, budget, progress, changing, csv=csv)
            if in_rounds:
                in_rounds(runner)
            else:
                runner.adopt(schedule)
                for backend in backends:
                    with runner.holding(backend) as fill:
                        fill(keys, schedule)
            written = runner.write_table(to_csv)
        except KeyboardInterrupt:
            _log.warning("Finished scores are kept. Run the same command to carry on.")
            raise
    notes = *folder.schedule.notes, *runner.notes(), *budget.notes(), *written
    models = tuple(runner.work.values())
    return ScoreResult(schedule=folder.schedule, models=models, notes=notes, folder=folder)


def _refuse_many_calls(keys: Keys, hosted: Sequence[Backend], folder: RunFolder) -> None:
    if not hosted:
        return
    store = folder.store()
    forecasts = [b.forecast(keys, b.lacking(keys, _scorer(b, keys, None), store)) for b in hosted]
    if (calls := sum(each.calls or 0 for each in forecasts)) > MOST_CALLS_WITHOUT_BUDGET:
        dollars = [each.dollars for each in forecasts if each.dollars is not None]
        price = f", for about ${sum(dollars):,.2f}" if len(dollars) == len(hosted) else ""
        raise ShotstatsError(
            f"This run would make {calls:,} calls{price}, and over {MOST_CALLS_WITHOUT_BUDGET:,} "
            f"need a limit. Add --budget {calls + calls // 10}calls, --budget '$5' or --budget "
            "30min. Nothing was called."
        )


class Runner:
    """Scores into a folder, under its lock. ``keys`` are those by which the models are described.

    Attributes
    ----------
    work
        What each model has done so far, by its name.
    """

    def __init__(
        self,
        folder: RunFolder,
        keys: Keys,
        backends: Sequence[Backend],
        budget: Budget,
        progress: ShowProgress,
        changing: Callable[[], None],
        *,
        csv: bool,
    ) -> None:
        self.backends, self.budget = backends, budget
        self.work = {each.name: ModelWork(each.name) for each in backends}
        self._folder, self._keys, self._store = folder, keys, folder.store()
        self._progress, self._changing, self._complete = progress, changing, True
        self._set_aside: list[Path] = []
        self._earlier = folder.earlier_manifest()
        self._scorers = {each.name: _scorer(each, keys, self._earlier) for each in backends}
        self._manifest, self._csv = self._earlier, csv
        self._adopted: Schedule | None = None

    @cached_property
    def records(self) -> dict[str, ModelRecord]:
        """Each model's description. This refuses a study that one of them cannot score."""
        models = {backend.name: backend.record(self._keys) for backend in self.backends}
        for name, new in models.items():
            old = self._earlier.models.get(name) if self._earlier else None
            if old and (old.fingerprint, old.precision) == (new.fingerprint, new.precision):
                new.self_check = old.self_check
        return models

    def costs(self, model: str) -> list[PromptCost]:
        """Return what a model's prompts cost, if it counts their tokens."""
        return self.records[model].costs

    @cached_property
    def _exports(self) -> Exports:
        return Exports(self._folder, self._earlier, csv=self._csv)

    def adopt(self, schedule: Schedule) -> Manifest:
        """Make ``schedule`` the folder's own, and return the manifest that describes it."""
        if self._manifest and schedule is self._adopted:
            return self._manifest
        folder, saved, manifest = self._folder, self._saved(schedule), self._manifest
        self._adopted = schedule
        if manifest and manifest.plan_key == saved.key and folder.has_schedule(saved):
            for name, scorer in self._scorers.items():  # the first release did not record these
                manifest.models[name].revised = scorer.split("+")[1:]
            manifest.csv, folder.saved = self._exports.csv, saved
            return manifest
        self._manifest = Manifest(
            study=schedule.study,
            plan_key=saved.key,
            data_hashes=schedule.data_hashes,
            packages=package_versions(),
            models=self.records,
            timings=manifest.timings if manifest else [],
            csv=self._exports.csv,
        )
        self._changing()
        damaged = [name for name in (PLAN, MANIFEST) if folder.is_damaged(name)]
        with _writing(folder):
            self._set_aside += [folder.set_aside(folder.path / name) for name in damaged]
            self._exports.remove()
            folder.write_schedule(saved)
            folder.write_manifest(self._manifest)
        return self._manifest

    def table(self, schedule: Schedule) -> Table | None:
        """Return what is scored of ``schedule``, if anything is."""
        view = RunFolder(self._folder.path)
        view.saved = self._saved(schedule)
        return view.table_so_far(self._store)

    @contextmanager
    def holding(self, backend: Backend) -> Iterator[Callable[[Keys, Schedule], None]]:
        """Yield a function that scores what some keys lack, as a part of a schedule.

        The model is loaded when it first has work, and stays so until the end.
        """
        timing: Timing | None = None

        def fill(keys: Keys, schedule: Schedule) -> None:
            nonlocal timing
            scorer, store, budget = self._scorers[backend.name], self._store, self.budget
            total = sum(len(each.queries) for each in backend.lacking(keys, scorer, store))
            while store.damaged:
                self._set_aside.append(self._folder.set_aside(store.damaged.pop()))
            budget.reached |= bool(total) and budget.seconds <= 0
            done = 0
            if total and budget.seconds > 0:
                if timing is None or not backend.holds(keys):
                    loaded.close()
                    timing = loaded.enter_context(self._loaded(backend, keys, schedule))
                self.adopt(schedule)
                self._changing()
                batches = _in_time(backend.lacking(keys, scorer, store), budget)
                with self._progress(backend.name, total) as advance:
                    done = self._save(backend, batches, timing, advance)
            self._complete &= done >= total

        with ExitStack() as loaded:
            yield fill

    def write_table(self, to_csv: ToCsv) -> list[Note]:
        """Write the table of the schedule that was adopted last, and return notes on it."""
        assert self._manifest
        nothing = "No model gave any result. Run the same command to try again."
        if self.budget.reached:
            nothing = (
                f"A budget of {self.budget.text} is too small for any result. Give a larger one."
            )
        with _writing(self._folder):
            return self._exports.write(
                self._manifest, to_csv, complete=self._complete, nothing=nothing
            )

    def notes(self) -> list[Note]:
        """Say what was found damaged."""
        text = (
            "Files that were damaged or changed are set aside, and were made again: {n:,}, "
            "first {file}."
        )
        n = len(self._set_aside)
        return [Note("damaged_files", text, n=n, file=path) for path in self._set_aside[:1]]

    def _saved(self, schedule: Schedule) -> SavedSchedule:
        return SavedSchedule(schedule, self._scorers, [b.name for b in self.backends if b.replies])

    @contextmanager
    def _loaded(self, backend: Backend, keys: Keys, schedule: Schedule) -> Iterator[Timing]:
        manifest = self.adopt(schedule)
        with backend.loaded(keys) as ready:
            now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
            precision = backend.identity().precision
            timing = Timing(started=now, model=backend.name, precision=precision, where=ready.where)
            manifest.timings.append(timing)
            manifest.packages = package_versions()
            manifest.models[backend.name].self_check = ready.check
            self._write_manifest()
            try:
                yield timing
            finally:
                self._write_manifest()

    def _save(
        self, backend: Backend, batches: Iterable[Batch], timing: Timing, advance: Advance
    ) -> int:
        """Save results as they come, and count them."""
        start, store, before = time.perf_counter(), self._store, timing.model_copy()
        with ExitStack() as stack:
            with _writing(self._folder):
                save = stack.enter_context(store.journal()) if backend.replies else store.save
            results = stack.enter_context(closing(_results(backend, batches)))
            for done in (each for each in results if each.scores):
                with _writing(self._folder):
                    save(done.key, done.scores)
                timing.seconds = before.seconds + time.perf_counter() - start
                timing.tokens += done.tokens
                timing.texts += len(done.scores)
                advance(len(done.scores))
        work, texts = self.work[backend.name], timing.texts - before.texts
        seconds = work.seconds + timing.seconds - before.seconds
        self.work[backend.name] = ModelWork(backend.name, work.texts + texts, seconds)
        return texts

    def _write_manifest(self) -> None:
        assert self._manifest
        with _writing(self._folder):
            self._folder.write_manifest(self._manifest)


def _scorer(backend: Backend, keys: Keys, earlier: Manifest | None) -> str:
    """Return a model's part in its scores' keys. A manifest saves loading its tokenizer."""
    identity, old = backend.identity(), earlier.models.get(backend.name) if earlier else None
    if old and (old.fingerprint, old.precision) != (identity.fingerprint, identity.precision):
        old = None
    if (revised := old.revised if old else None) is None:
        revised = backend.record(keys).revised or []
        if old and revised:
            message = "An earlier version scored %s wrongly for %s. Any such scores are made again."
            _log.warning(message, backend.name, " and ".join(revised))
    return "+".join([identity.key, *revised])


def _in_time(batches: Iterable[Batch], budget: Budget) -> Iterator[Batch]:
    for batch in batches:
        if budget.seconds <= 0:
            budget.reached = True
            return
        yield batch


def _results(backend: Backend, batches: Iterable[Batch]) -> Generator[Done]:
    """The back end's results, as a generator whose closing stops its work."""
    yield from backend.run(batches)


@contextmanager
def _writing(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ShotstatsError(
            f"Could not write to {folder.path} ({error.strerror or error}). Finished scores "
            "are kept: make room there, and run the same command again."
        ) from error
