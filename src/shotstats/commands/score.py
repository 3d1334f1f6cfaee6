"""``score``: bring a run folder up to date with a study."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any, Unpack

from shotstats.commands.declaration import command, with_defaults
from shotstats.commands.option_checks import parse_margin
from shotstats.commands.options import Margin, ScoreOptions
from shotstats.commands.output import Output
from shotstats.errors import ShotstatsError
from shotstats.reports.document.exports import to_csv
from shotstats.reports.document.progress import progress
from shotstats.reports.publish.folder import mark_outdated
from shotstats.reports.topics import runs
from shotstats.runs.folder import RunFolder
from shotstats.runs.study_input import StudyInput, StudyLike, read_study
from shotstats.scoring.backend import Backend
from shotstats.scoring.budget import default_budget, start_budget
from shotstats.scoring.hosted.backend import HostedOptions
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.models import Given, find_backends, source_of, without_objects
from shotstats.scoring.results import ScoreResult
from shotstats.scoring.runner import forecast_scoring, score_into
from shotstats.study.schedule import Schedule


@command
def score(
    study: str | PathLike[str] | dict[str, Any],
    output: str | PathLike[str] | None = None,
    *,
    dry_run: bool = False,
    margin: Margin = None,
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
    given, objects = _study(study, options, parse_margin(margin))
    folder = None if output is None else RunFolder(output)
    if not dry_run:
        if folder is None:
            raise ShotstatsError("Say where the run goes, with -o DIR.")
        folder.check_writable()  # before a model is downloaded
    run = None
    if given.study.design.in_rounds:
        from shotstats.commands.in_rounds import rounds_for

        run, budget = rounds_for(given, folder), budget if budget.text else default_budget()
    schedule = run.first if run else given.schedule()
    hosted = HostedOptions(
        concurrency=options["concurrency"],
        timeout=options["timeout"],
        budget=budget,
        prices=schedule.study.prices,
    )
    backends = find_backends(schedule.study.models, objects, local, hosted, options["scheduler"])
    if dry_run or folder is None:
        answer = _forecast(schedule, backends, folder)
    else:
        result = score_into(
            folder,
            schedule,
            backends,
            budget=budget,
            csv=options["csv"],
            to_csv=to_csv,
            progress=partial(progress, keep=not run),
            changing=partial(mark_outdated, folder.path),
            in_rounds=run,
        )
        rows, blocks = runs.scored_rows(result), partial(runs.scored_blocks, result)
        answer = Output(result=result, key="models", rows=rows, blocks=blocks, notes=result.notes)
    if run:
        from shotstats.commands.in_rounds import told

        return told(answer, run, backends[0], budget)
    return answer


def _study(
    study: StudyLike, options: ScoreOptions, margin: float | None
) -> tuple[StudyInput, Sequence[Given]]:
    """Read the study and put the options in it. Models that are objects are returned apart."""
    study, objects = without_objects(study) if isinstance(study, Mapping) else (study, [])
    given = read_study(study)
    if options["stop"]:
        given = given.with_stop(options["stop"])
    if options["backends"]:
        given = given.changed("backends", models=list(map(source_of, options["backends"])))
    if margin is not None:
        given = given.changed("--margin", analysis={"margin": margin})
    if options["until_decided"]:
        given = given.changed("--until-decided", design={"until_decided": True})
    if options["pick_best"]:
        given = given.changed("--pick-best", design={"pick_best": True})
    return given, options["backends"] or objects


def _forecast(
    schedule: Schedule, backends: Sequence[Backend], folder: RunFolder | None
) -> Output[ScoreResult]:
    result, samples = (
        forecast_scoring(schedule, backends, folder),
        runs.sample_prompts(schedule, backends),
    )
    return Output(
        result=result,
        key="models",
        rows=runs.forecast_rows(result),
        blocks=partial(runs.forecast_blocks, result, backends),
        extra={"prompts": {title: text for title, (text, _) in samples.items()}},
        notes=result.notes,
    )
