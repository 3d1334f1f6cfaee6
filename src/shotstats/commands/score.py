"""``score``: bring a run folder up to date with a study."""

from collections.abc import Mapping
from functools import partial
from os import PathLike
from typing import Any, Unpack

from shotstats.commands.declaration import command, with_defaults
from shotstats.commands.options import ScoreOptions
from shotstats.commands.output import Output
from shotstats.errors import ShotstatsError
from shotstats.reports.document.exports import to_csv
from shotstats.reports.document.progress import progress
from shotstats.reports.publish.folder import mark_outdated
from shotstats.reports.topics import runs
from shotstats.runs.folder import RunFolder
from shotstats.runs.study_input import schedule_for
from shotstats.scoring.budget import start_budget
from shotstats.scoring.hosted.backend import HostedOptions
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.models import find_backends, with_backends, without_objects
from shotstats.scoring.results import ScoreResult
from shotstats.scoring.runner import forecast_scoring, score_into


@command
def score(
    study: str | PathLike[str] | dict[str, Any],
    output: str | PathLike[str] | None = None,
    *,
    dry_run: bool = False,
    **options: Unpack[ScoreOptions],
) -> Output[ScoreResult]:
    """Score a study's prompts into a run folder. Only what the folder lacks is scored.

    Parameters
    ----------
    study
        A study file, or a run folder whose own schedule is to be carried on. In Python, also a
        dict with the file's keys, and data frames in place of paths.
    output
        The run folder.
    dry_run
        Show prompts, token counts and the expected time or cost, and write nothing.

    Returns
    -------
    Output
        A row for each model. ``result.table().frame`` is the long table.
    """
    options = with_defaults(ScoreOptions, options)
    local = LocalOptions(
        precision=options["precision"],
        device=options["device"],
        trust_remote_code=options["trust_remote_code"],
    )
    budget = start_budget(options["budget"])
    study, given = without_objects(study) if isinstance(study, Mapping) else (study, [])
    schedule = with_backends(schedule_for(study, stop=options["stop"]), options["backends"])
    hosted = HostedOptions(
        concurrency=options["concurrency"],
        timeout=options["timeout"],
        budget=budget,
        prices=schedule.study.prices,
    )
    folder = None if output is None else RunFolder(output)
    if not dry_run:
        if folder is None:
            raise ShotstatsError("Say where the run goes, with -o DIR.")
        folder.check_writable()  # before a model is downloaded
    backends = find_backends(
        schedule.study.models, options["backends"] or given, local, hosted, options["scheduler"]
    )
    if dry_run or folder is None:
        result = forecast_scoring(schedule, backends, folder)
        rows, blocks = runs.forecast_rows(result), partial(runs.forecast_blocks, result, backends)
        samples = runs.sample_prompts(schedule, backends)
        extra = {"prompts": {title: text for title, (text, _) in samples.items()}}
    else:
        result = score_into(
            folder,
            schedule,
            backends,
            budget=budget,
            csv=options["csv"],
            to_csv=to_csv,
            progress=progress,
            changing=partial(mark_outdated, folder.path),
        )
        rows, blocks, extra = runs.scored_rows(result), partial(runs.scored_blocks, result), {}
    return Output(
        result=result, key="models", rows=rows, blocks=blocks, extra=extra, notes=result.notes
    )
