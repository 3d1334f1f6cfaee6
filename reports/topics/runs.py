"""What the commands that start from a study say: ``init``, ``prompts`` and ``score``."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from shotstats.reports.document.blocks import Block, Paragraph, Tabular, Verbatim
from shotstats.reports.document.numbers import duration
from shotstats.reports.topics.run_text import command_line
from shotstats.runs.folder import PREDICTIONS
from shotstats.scoring.backend import Backend, Forecast, Saving
from shotstats.scoring.results import ScoreResult
from shotstats.study.file import STUDY_FILE
from shotstats.study.schedule import Schedule

_HOSTED_HEADINGS = {
    "calls": "calls",
    "tokens": "input tokens",
    "output_tokens": "output tokens",
    "dollars": "cost",
    "most_dollars": "at most",
}
_WORTH_ROUNDING = 1.15  # times as fast; less is within the noise of a short timing
_ESTIMATED = (
    "No model was called, so tokens are estimated from the text. A model that reasons writes more: "
    "'at most' has every reply reach its limit."
)


def scored_rows(result: ScoreResult) -> pd.DataFrame:
    """A row for each model, with what it scored in this call."""
    planned = {each.model: result.schedule.of_model(each.model) for each in result.models}
    return pd.DataFrame(
        [(m.model, planned[m.model].n_predictions, m.texts, m.seconds) for m in result.models],
        columns=["model", "predictions", "texts_scored", "seconds"],
    )


def scored_blocks(result: ScoreResult) -> Iterator[Block]:
    """Say how much each model scored, and where the table is."""
    headings = {"predictions": "predictions", "texts_scored": "texts scored now", "seconds": "time"}
    yield _table(scored_rows(result), headings)
    if result.folder:
        yield Paragraph(f"Wrote {result.folder.path / PREDICTIONS}")


def forecast_rows(result: ScoreResult) -> pd.DataFrame:
    """A row for each model, with what it lacks and what that would take."""
    planned = result.schedule.n_predictions
    return pd.DataFrame(
        {"model": each.model, "predictions": planned, "texts_to_score": each.texts}
        | _cells(each.forecast or Forecast())
        for each in result.models
    )


def forecast_blocks(result: ScoreResult, backends: Sequence[Backend]) -> Iterator[Block]:
    """Show a prompt of each wording, then what scoring would cost."""
    for title, (text, labels) in sample_prompts(result.schedule, backends).items():
        scored = f"\n[scored: {', '.join(map(repr, labels))}]" if labels else ""
        yield Verbatim(text + scored, f"--- {title} ---")
    headings = {
        "predictions": "predictions",
        "texts_to_score": "texts to score",
        "tokens": "tokens",
        "longest": "longest prompt",
        "seconds": "expected time",
    }
    rows = forecast_rows(result)
    local, hosted = rows[rows["calls"].isna()], rows[rows["calls"].notna()]
    if len(local):
        yield _table(local, headings)
    for each in result.models:
        if each.forecast and each.forecast.saving:
            yield Paragraph(_saving(each.model, each.forecast.saving))
    if len(hosted):
        yield _table(hosted, _HOSTED_HEADINGS)
        priced = hosted["dollars"].notna().all()
        yield Paragraph(_ESTIMATED + ("" if priced else " For dollars, give the study [prices]."))
    yield Paragraph("Nothing was written.")


def sample_prompts(
    schedule: Schedule, backends: Sequence[Backend]
) -> dict[str, tuple[str, tuple[str, ...]]]:
    """The first prompt of each wording at each shot count, with its labels, by its title.

    It is given as the first model gets it, and again for any that gets another text.
    """
    texts, samples = schedule.texts(), {}
    for title, prompt in schedule.first_prompts().items():
        (prefix, query), models = texts.first(prompt), dict[str, str]()
        for backend in backends:
            models.setdefault(backend.shown(prefix, query), backend.name)
        for place, (text, model) in enumerate(models.items()):
            labels = texts.kind(prompt).labels or query.labels
            samples[f"{title}, for {model}" if place else title] = text, labels
    return samples


def prompts_blocks(path: Path, n_prompts: int) -> Iterator[Block]:
    """Say where the prompts are, and what to do with them."""
    yield Paragraph(f"Wrote {n_prompts:,} prompts to {path}", "Put each answer in its `output`.")


def init_blocks(written: Sequence[Path]) -> Iterator[Block]:
    """Say what was written, and the commands to try next."""
    studies = [path for path in written if path.suffix == ".toml"]
    lines = [f"Wrote {', '.join(map(str, written))}"]
    for table in (path for path in written if path.name == PREDICTIONS):
        lines += ["Try it with no model:", command_line("compare", table, "--baseline", "plain")]
    lines.append(f"Edit the {'study' if len(studies) == 1 else 'studies'}, then:")
    for study in studies:
        run = study.with_name("run") if study.name == STUDY_FILE else study.with_suffix("")
        lines.append(command_line("run", study, "-o", run))
    yield Paragraph(*lines)


def _cells(forecast: Forecast) -> dict[str, Any]:
    cells = asdict(forecast)
    saving = cells.pop("saving") or {}
    return cells | saving


def _saving(model: str, saving: Saving) -> str:
    pace = f"would run {saving.speedup:.1f} times as fast"
    if saving.speedup < _WORTH_ROUNDING:
        pace = "would be no faster"
    wide, narrow = (_size(each) for each in (saving.float32_bytes, saving.bfloat16_bytes))
    return (
        f"With --precision bfloat16, the weights of {model} would take {narrow} instead of {wide}, "
        f"and its matrix products {pace} on this processor."
    )


def _size(n_bytes: int) -> str:
    return f"{n_bytes / 1e9:.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.3g} MB"


def _dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def _table(rows: pd.DataFrame, headings: dict[str, str]) -> Tabular:
    writers: dict[str, Callable[[Any], str]] = {"seconds": duration}
    writers |= dict.fromkeys(["dollars", "most_dollars"], _dollars)

    def cells(name: str) -> list[str]:
        write = writers.get(name, "{:,.0f}".format)
        return ["unknown" if pd.isna(value) else write(value) for value in rows[name]]

    numbers = [(heading, "r", cells(name)) for name, heading in headings.items()]
    return Tabular.from_columns([("model", "l", list(rows["model"])), *numbers])
