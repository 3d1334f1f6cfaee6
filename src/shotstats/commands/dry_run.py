"""``score --dry-run``: what a study would ask of its models, and how long that would take."""

import time
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from shotstats.commands.models import StudyModel
from shotstats.commands.output import Output
from shotstats.reports.topics.run_text import dry_run_text
from shotstats.runs.batches import Batch, missing_batches
from shotstats.runs.folder import RunFolder
from shotstats.runs.store import Store
from shotstats.scoring.local.workers import LocalWorkers

_SAMPLE_CHARACTERS = 3_000  # some 750 tokens


def dry_run_of(models: list[StudyModel], folder: RunFolder | None) -> Output[RunFolder | None]:
    """Count what ``folder`` lacks, and time a sample of it."""
    plan, texts = models[0].keys.plan, models[0].keys.texts
    first = {(prompt.shots, prompt.wording): prompt for prompt in reversed(plan.prompts)}
    prompts, labels = {}, {}
    for (shots, wording), prompt in sorted(first.items(), key=lambda pair: pair[0][0]):
        title = f"{wording}, {shots} shots"
        prompts[title] = texts.prefix(prompt) + texts.items(wording)[plan.shares[prompt.share][0]]
        labels[title] = list(texts.labels(wording))
    longest = [model.survey.longest for model in models]  # refuses before any model is loaded
    store = folder.store() if folder else None
    rows = pd.DataFrame([_forecast(model, store) for model in models]).assign(longest=longest)
    return Output(
        result=None,
        text=dry_run_text(rows, prompts, labels),
        key="models",
        rows=rows,
        extra={"prompts": prompts},
        notes=tuple(plan.notes),
    )


def _forecast(model: StudyModel, store: Store | None) -> dict[str, Any]:
    plan = model.keys.plan
    count, texts, tokens, sample = 0, 0, 0, None
    for task in missing_batches(model.keys, model.scorer, store):
        count += 1
        texts += len(task.items)
        tokens += model.survey.tokens(task)
        sample = task
    return {
        "model": model.name,
        "predictions": plan.n_predictions,
        "texts_to_score": texts,
        "tokens": tokens,
        "seconds": tokens * _seconds_per_token(model, sample, count) if sample else 0.0,
    }


def _seconds_per_token(model: StudyModel, task: Batch, n_tasks: int) -> float:
    workers = LocalWorkers(model.files, model.settings, model.survey.probe)
    count = _SAMPLE_CHARACTERS * len(task.items) // sum(map(len, task.items.values()))
    sample = replace(task, items=dict(islice(task.items.items(), max(count, 2))))
    copies = [sample] * workers.lanes(n_tasks)
    for _ in range(2):  # the first time is slowed by touching new memory
        start = time.perf_counter()
        tokens = sum(done.tokens for done in workers.run(copies, len(copies)))
    return (time.perf_counter() - start) / tokens
