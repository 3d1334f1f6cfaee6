"""What a report says of a run's study: how it was scored, and its prompts."""

import json
from collections import defaultdict
from collections.abc import Iterator

from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Paragraph, Section, Verbatim
from shotstats.reports.results import Results
from shotstats.reports.topics.design import join
from shotstats.study.file import model_name
from shotstats.study.schema import Study, Wording

_MOST_PHRASES = 10
_ASSEMBLY = (
    "A prompt is the instruction, the examples and the item, joined by the separator. The item "
    "stops where its label or answer would begin."
)


def study_sentences(results: Results) -> list[str]:
    """Say for the methods paragraph how the runs were drawn and scored."""
    return list(dict.fromkeys(s for each in results.manifests for s in _scoring(each.study)))


def prompts_section(results: Results) -> Section:
    """Show the runs' wordings, and a whole prompt."""
    # Studies of one format are shown together, and a wording that they share once.
    formats: dict[Block, dict[Block, None]] = defaultdict(dict)
    for shared, *wordings in (_prompts(manifest.study) for manifest in results.manifests):
        formats[shared] |= dict.fromkeys(wordings)
    prompts = [block for shared, wordings in formats.items() for block in (shared, *wordings)]
    prompts[:0] = [Paragraph(_ASSEMBLY)] if prompts else []
    if results.prompt:
        prompts.append(Verbatim(results.prompt, "One whole prompt"))
    return Section("The prompts", prompts)


def _scoring(study: Study) -> Iterator[str]:
    models = join([model_name(model) for model in study.models])
    if decoding := study.decoding:
        yield (
            f"Answers of up to {count(decoding.max_tokens, 'token')} were generated greedily by "
            f"{models}, cut at the first stop string and scored by {decoding.metric}."
        )
    else:
        yield f"The prediction was the label to which {models} gave the highest probability."
    if shots := [str(n) for n in study.shots if n]:
        drawn = "were drawn at random" + ("" if study.decoding else ", balanced by class")
        how = "were chosen in advance" if isinstance(study.design.sets, dict) else drawn
        yield f"Sets of {join(shots)} examples {how}, and shared by the wordings."
    if study.design.items_per_set and shots:
        yield f"Each set had its own share of {count(study.design.items_per_set, 'item')}."


def _prompts(study: Study) -> list[Block]:
    """Show the baseline's format once, and for each wording what is its own."""
    base = study.variants[study.baseline]
    stops = [f"stop = {json.dumps(study.decoding.stop)}"] if study.decoding else []
    blocks: list[Block] = [Verbatim("\n".join([*_format(base).values(), *stops]), "Format")]
    for name, wording in study.variants.items():
        lines = [phrase or "(no instruction)" for phrase in wording.instruction]
        if len(lines) > 1:
            lines = [f"{number}. {line}" for number, line in enumerate(lines)]
        if len(lines) > _MOST_PHRASES:
            lines[_MOST_PHRASES:] = [f"({len(lines) - _MOST_PHRASES:,} more are in results.json)"]
        lines += [line for key, line in _format(wording).items() if line != _format(base).get(key)]
        blocks.append(Verbatim("\n".join(lines), name + " (baseline)" * (name == study.baseline)))
    return blocks


def _format(wording: Wording) -> dict[str, str]:
    """Each setting as a line of the study file, in which line breaks are spelt out."""

    def spelt(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    labels = ", ".join(f"{name} = {spelt(word)}" for name, word in (wording.labels or {}).items())
    settings = {
        "template": spelt(wording.template),
        "separator": spelt(wording.separator),
        "labels": labels and f"{{ {labels} }}",
        "example_labels": "" if wording.example_labels == "true" else spelt(wording.example_labels),
        "chat": "true" if wording.chat else "",
    }
    return {key: f"{key} = {value}" for key, value in settings.items() if value}
