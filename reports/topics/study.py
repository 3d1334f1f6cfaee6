"""What a report says of a run's study: how it was scored, and its prompts."""

import json
from collections import defaultdict
from collections.abc import Iterator

from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Paragraph, Section, Verbatim
from shotstats.reports.results import Results
from shotstats.reports.topics.design import join
from shotstats.study.models import provider_and_model
from shotstats.study.prompts import shuffles
from shotstats.study.schema import Study
from shotstats.tasks.options import LISTED

_MOST_PHRASES = 10
_UNSET = {
    "example_labels": '"true"',
    "chat": "false",
    "system": '""',
    "thinking": "false",
    "temperature": "0",
}
_OUTLINES = (
    "Each form of chat follows as the model gets it, with at most one example, and with the names "
    "of columns in place of the data."
)
_ASSEMBLY = (
    "A prompt is the instruction, the examples and the item, joined by the separator or as turns. "
    "The item stops where the model's part would begin."
)


def study_sentences(results: Results) -> list[str]:
    """Say for the methods paragraph how the runs were drawn and scored."""
    sentences: list[str] = []
    for manifest in results.manifests:
        local = [name for name, model in manifest.models.items() if not model.replies]
        hosted = [name for name in manifest.models if name not in local]
        for part in manifest.study.parts.values():
            sentences += _scoring(part, join(local)) if local else ()
            sentences += _replying(part, join(hosted)) if hosted else ()
            sentences += _drawing(part)
    return list(dict.fromkeys(sentences))


def prompts_section(results: Results) -> Section:
    """Show the runs' wordings, and a whole prompt."""
    # Studies of one format are shown together, and a wording that they share once.
    formats: dict[Block, dict[Block, None]] = defaultdict(dict)
    parts = (part for each in results.manifests for part in each.study.parts.items())
    for shared, *wordings in (_prompts(*part) for part in parts):
        formats[shared] |= dict.fromkeys(wordings)
    prompts = [block for shared, wordings in formats.items() for block in (shared, *wordings)]
    prompts[:0] = [Paragraph(_ASSEMBLY)] if prompts else []
    outlines = [
        Verbatim(text, f"{title}, as {name} gets it")
        for manifest in results.manifests
        for name, model in manifest.models.items()
        for title, text in model.outlines.items()
    ]
    prompts += [Paragraph(_OUTLINES), *dict.fromkeys(outlines)] if outlines else []
    if results.prompt:
        prompts.append(Verbatim(results.prompt, "One whole prompt"))
    return Section("The prompts", prompts)


def _replying(study: Study, models: str) -> Iterator[str]:
    """What a hosted model did with the temperature and the limit is not ours to say."""
    scored = "The prediction was read out of the reply, and was wrong if it gave no clear answer"
    if study.data.answer:
        how = (
            "The final answer was read from each reply"
            if study.reasons
            else "Replies were cut at the first stop string"
        )
        scored = f"{how} and " + (
            f"scored by {study.metric}" if study.metric else "compared with the right one"
        )
    yield f"Each prompt was sent to {models} as a chat. {scored}. Failed calls were left out."
    if any(map(provider_and_model, study.models)):
        decodings = {study.decoding(name) for name in study.wordings}
        asked = sorted(
            {
                f"up to {d.max_tokens:,} tokens at a temperature of {d.temperature:g}"
                for d in decodings
            }
        )
        yield f"The server was asked for {' or '.join(asked)}."
    if study.design.repeats > 1 and not study.design.in_rounds:
        yield f"Each was asked {study.design.repeats:,} times, and the scores were averaged."


def _scoring(study: Study, models: str) -> Iterator[str]:
    if not study.data.answer:
        lettered = {LISTED in study.template(name).item_columns for name in study.wordings}
        scored = " or ".join("letter" if each else "text" for each in sorted(lettered))
        what = f"option to whose {scored}" if study.data.choices else "label to which"
        yield f"The prediction was the {what} {models} gave the highest probability."
        return
    decodings = [study.decoding(name) for name in study.wordings]
    limits = " or ".join(f"{n:,}" for n in sorted({each.max_tokens for each in decodings}))
    ways = sorted({each.temperature for each in decodings})
    how = " or ".join(f"at a temperature of {way:g}" if way else "greedily" for way in ways)
    ending = f"cut at the first stop string and scored by {study.metric}"
    if study.reasons:
        metric = f"scored by {study.metric}" if study.metric else "compared with the right one"
        ending = f"and the final answer was read from each and {metric}"
    noun = "token" if limits == "1" else "tokens"
    yield f"Answers of up to {limits} {noun} were generated {how} by {models}, {ending}."
    if study.design.repeats > 1 and not study.design.in_rounds:
        yield f"Each was sampled {study.design.repeats:,} times, and the scores were averaged."


def _drawing(study: Study) -> Iterator[str]:
    if shots := [str(n) for n in study.shots if n]:
        drawn = "were drawn at random" + ", balanced by class" * bool(study.classes)
        how = "were chosen in advance" if isinstance(study.design.sets, dict) else drawn
        examples = "example" if shots == ["1"] else "examples"
        own = " of the item's own task" * bool(study.data.task)
        yield f"Sets of {join(shots)} {examples}{own} {how}, and shared by the wordings."
    if shuffles(study):
        yield "Each set had its own random order of each item's options."
    if study.design.in_rounds:
        if shots or shuffles(study):
            yield f"Each set had its own few items{', balanced by class' * bool(study.classes)}."
        if any(len(each.instruction) > 1 for each in study.variants.values()):
            yield "A wording's paraphrases took turns."
        if study.samples:
            yield "An item that came up again was sampled again, and its scores were averaged."
    elif study.design.items_per_set and (shots or shuffles(study)):
        yield f"Each set had its own share of {count(study.design.items_per_set, 'item')}."


def _prompts(task: str, study: Study) -> list[Block]:
    """Show the baseline's format once, and for each wording what is its own."""
    base = _format(study, study.baseline)
    title = f"Format of {task}" if task else "Format"
    blocks: list[Block] = [Verbatim("\n".join(f"{k} = {v}" for k, v in base.items() if v), title)]
    for name, wording in study.variants.items():
        lines = [phrase or "(no instruction)" for phrase in wording.instruction]
        if len(lines) > 1:
            lines = [f"{number}. {line}" for number, line in enumerate(lines)]
        if len(lines) > _MOST_PHRASES:
            lines[_MOST_PHRASES:] = [f"({len(lines) - _MOST_PHRASES:,} more are in results.json)"]
        own = _format(study, name)
        lines += [
            f"{key} = {value or _UNSET[key]}" for key, value in own.items() if value != base[key]
        ]
        blocks.append(Verbatim("\n".join(lines), name + " (baseline)" * (name == study.baseline)))
    return blocks


def _format(study: Study, name: str) -> dict[str, str]:
    """Each setting as the study file would give it, with line breaks spelt out; empty if unset."""
    wording, decoding = study.variants[name], study.decoding(name)

    def spelt(text: object) -> str:
        return json.dumps(text, ensure_ascii=False)

    labels = ", ".join(f"{name} = {spelt(word)}" for name, word in (wording.labels or {}).items())
    settings = {
        "template": spelt(wording.template),
        "separator": spelt(wording.separator),
        "labels": labels and f"{{ {labels} }}",
        "example_labels": "" if wording.example_labels == "true" else spelt(wording.example_labels),
        "chat": spelt(wording.chat) if wording.chat else "",
        "system": wording.system and spelt(wording.system),
        "thinking": "true" * wording.thinking,
    }
    generation = {
        "stop": spelt(decoding.stop),
        "max_tokens": spelt(decoding.max_tokens),
        "temperature": spelt(decoding.temperature) if decoding.temperature else "",
    }
    return settings | generation if study.data.answer else settings
