"""``score``: bring a run folder up to date with a study."""

import datetime
import logging
import time
from contextlib import closing, nullcontext
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from shotstats.commands.declaration import command, with_defaults
from shotstats.commands.export import export_predictions
from shotstats.commands.models import StudyModel, study_models
from shotstats.commands.options import (
    ScoreOptions,
)
from shotstats.commands.output import Output
from shotstats.commands.study_input import plan_for
from shotstats.errors import ShotstatsError
from shotstats.reports.document.progress import progress
from shotstats.reports.publish.folder import mark_outdated
from shotstats.reports.topics.run_text import scored_text
from shotstats.runs.batches import Keys, missing_batches
from shotstats.runs.folder import PREDICTIONS, RunFolder, SavedSchedule
from shotstats.runs.manifest import Manifest, Timing, package_versions
from shotstats.scoring.local.options import LocalOptions

if TYPE_CHECKING:
    from shotstats.scoring.cluster import ClusterWorkers
    from shotstats.scoring.local.workers import LocalWorkers

_log = logging.getLogger(__name__)


@command
def score(
    study: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    dry_run: bool = False,
    **options: Unpack[ScoreOptions],
) -> Output[RunFolder | None]:
    """Score a study's prompts into a run folder. Only what the folder lacks is scored.

    Parameters
    ----------
    study
        A study file, or a run folder whose own plan is to be carried on.
    output
        The run folder.
    dry_run
        Show prompts, token counts and the expected time, and write nothing.

    Returns
    -------
    Output
        A row for each model. ``result.table().frame`` is the long table.
    """
    options = with_defaults(ScoreOptions, options)
    settings = LocalOptions(
        precision=options["precision"],
        device=options["device"],
        trust_remote_code=options["trust_remote_code"],
    )
    keys = Keys(plan_for(study, stop=options["stop"]))
    folder = None if output is None else RunFolder(output)
    if dry_run:
        from shotstats.commands.dry_run import dry_run_of

        return dry_run_of(study_models(keys, settings), folder)
    if folder is None:
        raise ShotstatsError("Say where the run goes, with -o DIR.")
    folder.check_writable()
    models = study_models(keys, settings)
    with _client(options["scheduler"]) as client, folder.locked():
        manifest = _adopt(folder, models, csv=options["csv"])
        if not (folder.path / PREDICTIONS).exists():  # the plan is new, or unfinished
            mark_outdated(folder.path)
        try:
            rows = pd.DataFrame([_fill(folder, manifest, model, client) for model in models])
            notes = export_predictions(folder, manifest)
        except OSError as error:
            raise ShotstatsError(
                f"Could not write to {folder.path} ({error.strerror or error}). Finished scores "
                "are kept: make room there, and run the same command again."
            ) from error
        except KeyboardInterrupt:
            _log.warning("Finished scores are kept. Run the same command to carry on.")
            raise
    text = scored_text(rows, str(folder.path / PREDICTIONS))
    return Output(
        result=folder, text=text, key="models", rows=rows, notes=(*keys.plan.notes, *notes)
    )


def _client(scheduler: Any) -> Any:
    if scheduler is None:
        return nullcontext()
    from shotstats.scoring.cluster import connected

    return connected(scheduler)


def _adopt(folder: RunFolder, models: list[StudyModel], *, csv: bool) -> Manifest:
    """Make the plan the folder's own, once every model is known to be able to score it."""
    plan = models[0].keys.plan
    saved = SavedSchedule(plan, {model.name: model.scorer for model in models})
    earlier = folder.earlier_manifest()
    if earlier and earlier.plan_key == saved.key and folder.has_plan(saved):
        earlier.csv |= csv
        return earlier
    records = earlier.models if earlier else {}
    manifest = Manifest(
        study=plan.study,
        plan_key=saved.key,
        data_hashes=plan.data_hashes,
        packages=package_versions(),
        models={model.name: model.record(records.get(model.name)) for model in models},
        timings=earlier.timings if earlier else [],
        csv=csv or bool(earlier and earlier.csv),
    )
    folder.write_plan(saved, csv=bool(earlier and earlier.csv))
    folder.write_manifest(manifest)
    return manifest


def _fill(folder: RunFolder, manifest: Manifest, model: StudyModel, client: Any) -> dict[str, Any]:
    """Score what one model lacks, saving each task as it finishes."""
    store = folder.store()
    sizes = [len(task.items) for task in missing_batches(model.keys, model.scorer, store)]
    row = {"model": model.name, "predictions": model.keys.plan.n_predictions}
    if not sizes:
        return row | {"texts_scored": 0, "seconds": 0.0}
    workers = _workers(model, client)
    now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
    timing = Timing(
        started=now, model=model.name, precision=model.settings.precision, where=workers.where
    )
    manifest.timings.append(timing)
    manifest.packages = package_versions()
    manifest.models[model.name].self_check = workers.check
    folder.write_manifest(manifest)
    if not workers.check.passed:
        _log.warning("%s takes the slower, plain path: %s.", model.name, workers.check.problem)
    finished = workers.run(missing_batches(model.keys, model.scorer, store), len(sizes))
    start = time.perf_counter()
    try:
        with closing(finished), progress(model.name, sum(sizes)) as advance:
            for done in finished:
                store.save(done.key, done.scores)
                timing.add(done, seconds=time.perf_counter() - start)
                advance(len(done.scores))
    finally:
        folder.write_manifest(manifest)
    return row | {"texts_scored": timing.texts, "seconds": timing.seconds}


def _workers(model: StudyModel, client: Any) -> "LocalWorkers | ClusterWorkers":
    if client is not None:
        from shotstats.scoring.cluster import ClusterWorkers

        return ClusterWorkers(client, model.files, model.settings, model.survey.probe)
    _log.info("Loading %s", model.name)
    from shotstats.scoring.local.workers import LocalWorkers

    return LocalWorkers(model.files, model.settings, model.survey.probe)
