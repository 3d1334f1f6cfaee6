"""The rules that hold between a study's keys."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shotstats.errors import listing, suggestion
from shotstats.study.models import may_reply
from shotstats.tasks.options import LISTED

if TYPE_CHECKING:
    from shotstats.study.schema import Study

_HOSTED_LIMITS = (
    "any other takes only max_tokens and temperature, and only if its models are hosted"
)


def check_study(study: Study) -> None:
    """Raise ValueError, with the key at fault and the remedy, if keys contradict each other."""
    if study.baseline not in study.wordings:
        raise ValueError(
            f"analysis.baseline: there is no wording {study.baseline!r}. "
            + suggestion(study.baseline, study.wordings)
        )
    if len(set(study.models)) < len(study.models):
        raise ValueError("models: a model is listed twice; list each once")
    for task, part in study.parts.items():
        try:
            if list(part.wordings)[:1] != list(study.wordings)[:1] or (
                part.wordings.keys() != study.wordings.keys()
            ):
                raise ValueError("every task needs the same wordings; name them all in [wordings]")
            _check_kind(part)
            _check_design(part)
            for name in part.wordings:
                _check_wording(part, name)
        except ValueError as error:
            raise ValueError(f"tasks.{task}: {error}" if task else str(error)) from None
    _check_draws(study)
    _check_rounds(study)


def _check_rounds(study: Study) -> None:
    design, parts = study.design, study.parts.values()
    if len({(part.design.until_decided, part.design.pick_best) for part in parts}) > 1:
        raise ValueError("until_decided and pick_best hold for all tasks; put them in [design]")
    if not design.pick_best:
        if design.until_decided and len(study.wordings) < 2:
            raise ValueError("there is one wording, and so nothing to decide. Add another")
    elif len(study.models) > 1 or any(len(part.shots) > 1 for part in parts):
        raise ValueError("the best prompt is picked for one model and one count of shots. Keep one")
    elif len(study.wordings) == 1 and (study.tasks or study.data.task or study.shots == [0]):
        raise ValueError(
            "with one wording, the best of its example sets and orders is picked, which needs "
            "examples and a single task. Add wordings, or examples"
        )


def _check_draws(study: Study) -> None:
    """Refuse repeats and shuffles that would change no prompt or reply."""
    parts = study.parts.values()
    wordings = [(part, name) for part in parts for name in part.wordings]
    if any(part.design.repeats > 1 for part in parts) and not any(part.samples for part in parts):
        raise ValueError(
            "design.repeats: only sampled replies differ between repeats; give "
            "generation.temperature, such as 0.7, or remove it"
        )
    if any(part.design.shuffle_choices for part in parts) and not any(
        {LISTED, *part.data.option_columns} & {*part.template(name).item_columns}
        for part, name in wordings
    ):
        raise ValueError(
            "design.shuffle_choices: no prompt shows the options; give data.choices and put "
            "{choices} in the template, or remove it"
        )


def _check_kind(study: Study) -> None:
    if bool(study.prompt.labels) == bool(study.data.choices or study.data.answer):
        raise ValueError(
            'give either prompt.labels, such as { 0 = "negative", 1 = "positive" }, to score '
            "label words; or data.choices, with data.label, for multiple choice; or data.answer, "
            "the column of right answers, to generate free text"
        )
    generation = None if study.data.answer else study.generation
    if generation and (generation.stop or generation.metric or not _only_replies(study)):
        raise ValueError(f"[generation] is for studies with data.answer; {_HOSTED_LIMITS}")


def _only_replies(study: Study) -> bool:
    return bool(study.models) and all(map(may_reply, study.models))


def _check_design(study: Study) -> None:
    sets, shots = study.design.sets, [n for n in study.shots if n]
    if shots and not study.data.examples:
        raise ValueError("data.examples: name the file that examples come from, or set shots = 0")
    if not isinstance(sets, dict):
        return
    if not sets or not all(sets.values()):
        raise ValueError("design.sets: give at least one set, each with its rows")
    if len(shots) != 1 or any(len(rows) != shots[0] for rows in sets.values()):
        raise ValueError("design.sets: every named set must have as many rows as design.shots")
    if len({frozenset(rows) for rows in sets.values()}) < len(sets):
        raise ValueError("design.sets: two sets have the same rows; use design.orders for orders")
    for name, rows in sets.items():
        if len(set(rows)) < len(rows):
            raise ValueError(f"design.sets.{name}: a row is listed twice; list each once")


def _check_wording(study: Study, name: str) -> None:
    wording, where = study.variants[name], f"wordings.{name}"
    if not name or name != name.strip():
        raise ValueError(f"wordings: the name {name!r} is empty or has outer spaces; rename it")
    if len(set(wording.instruction)) < len(wording.instruction):
        raise ValueError(f"{where}: a paraphrase is listed twice; list each once")
    try:
        template = study.template(name)
    except ValueError as error:
        raise ValueError(f"the template of wording {name!r}: {error}") from None
    if study.data.target.casefold() in map(str.casefold, template.item_columns):
        raise ValueError(
            f"the template of wording {name!r} shows the right answer, {{{study.data.target}}}; "
            "write {label} in its place"
        )
    if study.data.answer and study.data.choices and LISTED not in template.item_columns:
        raise ValueError(
            f"{where}: for the model to write a letter, put {{choices}} in the template"
        )
    if (wording.system or wording.thinking) and not wording.chat:
        raise ValueError(f'{where}: system and thinking need chat = true or chat = "turns"')
    scored = study.models and not study.data.answer and not _only_replies(study)
    if scored and wording.thinking != study.variants[study.baseline].thinking:
        raise ValueError(
            f"{where}: a label's probability is taken before any thinking, so thinking cannot be "
            "compared. Write data.answer in place of data.label, and the model replies"
        )
    limits = (wording.max_tokens, wording.temperature) != (None, None) and not _only_replies(study)
    if not study.data.answer and (template.working or wording.stop is not None or limits):
        raise ValueError(
            f"{where}: a rationale, stop, max_tokens and temperature are for studies with "
            f"data.answer; {_HOSTED_LIMITS}"
        )
    if not study.classes:
        if wording.labels or wording.example_labels != "true":
            raise ValueError(f"{where}: labels and example_labels need prompt.labels")
        return
    labels = wording.labels or {}
    if tuple(sorted(labels)) != study.classes:
        raise ValueError(f"{where}.labels: give a word for each of {listing(study.classes)}")
    if len({word.strip() for word in labels.values()} - {""}) < len(labels):
        raise ValueError(f"the labels of wording {name!r}: each class needs a word of its own")
