"""Bringing a run folder up to date with a schedule, whatever its back ends and its kind of task."""

import datetime
import logging
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.runs.batches import Batch, Done
from shotstats.runs.export import Exports
from shotstats.runs.folder import MANIFEST, PLAN, RunFolder, SavedSchedule
from shotstats.runs.keys import Keys
from shotstats.runs.manifest import Manifest, Timing, package_versions
from shotstats.runs.table_file import ToCsv
from shotstats.scoring.backend import Backend
from shotstats.scoring.budget import Budget
from shotstats.scoring.results import ModelWork, ScoreResult
from shotstats.study.schedule import Schedule

_log = logging.getLogger(__name__)

MOST_CALLS_WITHOUT_BUDGET = 2_000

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
) -> ScoreResult:
    """Score what ``folder`` lacks, saving results as they come, and write its table.

    ``changing`` is called before the predictions change.
    """
    folder.check_writable()
    keys = Keys(schedule)
    if not budget.text:
        _refuse_many_calls(keys, [backend for backend in backends if backend.replies], folder)
    with folder.locked():
        try:
            runner = _Runner(folder, keys, backends, changing, csv=csv)
            models = tuple(runner.fill(backend, budget, progress) for backend in backends)
            if budget.reached and next(folder.frames(folder.store()), None) is None:
                raise ShotstatsError(
                    f"A budget of {budget.text} is too small for any result. Give a larger one."
                )
            with _writing(folder):
                written = runner.exports.write(runner.manifest, to_csv)
        except KeyboardInterrupt:
            _log.warning("Finished scores are kept. Run the same command to carry on.")
            raise
    notes = *schedule.notes, *runner.notes(), *budget.notes(), *written
    return ScoreResult(schedule=schedule, models=models, notes=notes, folder=folder)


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


class _Runner:
    """Makes a schedule the folder's own, once every model is known to be able to score it."""

    def __init__(
        self,
        folder: RunFolder,
        keys: Keys,
        backends: Sequence[Backend],
        changing: Callable[[], None],
        *,
        csv: bool,
    ) -> None:
        self._folder, self._keys, self._store = folder, keys, folder.store()
        self._changing = changing
        self._set_aside: list[Path] = []
        earlier = folder.earlier_manifest()
        self._scorers = {each.name: _scorer(each, keys, earlier) for each in backends}
        saved = SavedSchedule(keys.schedule, self._scorers, [b.name for b in backends if b.replies])
        same = earlier and earlier.plan_key == saved.key and folder.has_schedule(saved)
        self.manifest = earlier if earlier and same else self._manifest(saved, backends, earlier)
        self.exports = Exports(folder, earlier, csv=csv)
        self.manifest.csv = self.exports.csv
        if same:
            for name, scorer in self._scorers.items():  # the first release did not record these
                self.manifest.models[name].revised = scorer.split("+")[1:]
            return
        changing()
        damaged = [name for name in (PLAN, MANIFEST) if folder.is_damaged(name)]
        with _writing(folder):
            self._set_aside += [folder.set_aside(folder.path / name) for name in damaged]
            self.exports.remove()
            folder.write_schedule(saved)
            folder.write_manifest(self.manifest)

    def fill(self, backend: Backend, budget: Budget, progress: ShowProgress) -> ModelWork:
        """Score what one model lacks."""
        identity, scorer, store = backend.identity(), self._scorers[backend.name], self._store
        total = sum(len(each.queries) for each in backend.lacking(self._keys, scorer, store))
        while store.damaged:
            self._set_aside.append(self._folder.set_aside(store.damaged.pop()))
        budget.reached |= bool(total) and budget.seconds <= 0
        if not total or budget.seconds <= 0:
            return ModelWork(backend.name)
        self._changing()
        with backend.loaded(self._keys) as ready, progress(backend.name, total) as advance:
            now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
            timing = Timing(
                started=now, model=backend.name, precision=identity.precision, where=ready.where
            )
            self.manifest.timings.append(timing)
            self.manifest.packages = package_versions()
            self.manifest.models[backend.name].self_check = ready.check
            self._write_manifest()
            try:
                batches = _in_time(backend.lacking(self._keys, scorer, store), budget)
                self._save(backend, batches, timing, advance)
            finally:
                self._write_manifest()
        return ModelWork(backend.name, timing.texts, timing.seconds)

    def notes(self) -> list[Note]:
        """Say what was found damaged."""
        text = (
            "Files that were damaged or changed are set aside, and were made again: {n:,}, "
            "first {file}."
        )
        n = len(self._set_aside)
        return [Note("damaged_files", text, n=n, file=path) for path in self._set_aside[:1]]

    def _save(
        self, backend: Backend, batches: Iterable[Batch], timing: Timing, advance: Advance
    ) -> None:
        start, store = time.perf_counter(), self._store
        with ExitStack() as stack:
            with _writing(self._folder):
                save = stack.enter_context(store.journal()) if backend.replies else store.save
            results = stack.enter_context(closing(_results(backend, batches)))
            for done in (each for each in results if each.scores):
                with _writing(self._folder):
                    save(done.key, done.scores)
                timing.seconds = time.perf_counter() - start
                timing.tokens += done.tokens
                timing.texts += len(done.scores)
                advance(len(done.scores))

    def _write_manifest(self) -> None:
        with _writing(self._folder):
            self._folder.write_manifest(self.manifest)

    def _manifest(
        self, saved: SavedSchedule, backends: Sequence[Backend], earlier: Manifest | None
    ) -> Manifest:
        models = {backend.name: backend.record(self._keys) for backend in backends}
        for name, new in models.items():
            old = earlier.models.get(name) if earlier else None
            if old and (old.fingerprint, old.precision) == (new.fingerprint, new.precision):
                new.self_check = old.self_check
        return Manifest(
            study=saved.plan.study,
            plan_key=saved.key,
            data_hashes=saved.plan.data_hashes,
            packages=package_versions(),
            models=models,
            timings=earlier.timings if earlier else [],
        )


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
