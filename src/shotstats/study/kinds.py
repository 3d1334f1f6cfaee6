"""Which kind of task a study asks for. A new kind is named here, and nowhere else."""

from collections.abc import Collection, Mapping

from shotstats.study.schema import Study
from shotstats.tasks.choices import ChoiceKind
from shotstats.tasks.generation import GenerationKind
from shotstats.tasks.kind import TaskKind
from shotstats.tasks.labels import LabelKind
from shotstats.tasks.options import LISTED, letter
from shotstats.tasks.replies.golds import answer_kinds, kinds_for


def kinds_of(
    study: Study, items: Collection[Mapping[str, str]], *, width: int
) -> dict[str, TaskKind]:
    """Return the kind of one task, as each wording asks its ``items``.

    ``width`` is the most options that an item of the study has.
    """
    if study.data.answer:
        golds = [row[study.data.target] for row in items]
        return _generated(study, list(map(letter, range(width))) if study.data.choices else golds)
    templates = {name: study.template(name) for name in study.wordings}
    # A chat model's label opens its reply, where no space comes first.
    gaps = {name: "" if each.chat else templates[name].gap for name, each in study.variants.items()}
    if study.data.choices:
        return {
            name: ChoiceKind(
                target=study.data.target,
                lettered=LISTED in each.item_columns,
                gap=gaps[name],
                width=width,
            )
            for name, each in templates.items()
        }
    words = {name: tuple((each.labels or {}).items()) for name, each in study.variants.items()}
    unequal = any(len({len(word.strip()) for _, word in own}) > 1 for own in words.values())
    return {
        name: LabelKind(target=study.data.target, words=own, gap=gaps[name], normalised=unequal)
        for name, own in words.items()
    }


def _generated(study: Study, golds: list[str]) -> dict[str, TaskKind]:
    """Where one wording reasons, the answers of all are read alike, so that none is favoured."""
    metric, readers = study.metric, {}
    if study.reasons:
        by_gold = study.data.choices or not metric
        readers = (
            answer_kinds(golds, n_items=len(golds)) if by_gold else kinds_for(metric or "", golds)
        )
    return {
        name: GenerationKind(
            target=study.data.target,
            decoding=study.decoding(name),
            metric=metric,
            readers=readers,
            mark=working[-1][0].strip(" .\n")
            if (working := study.template(name).working)
            else None,
        )
        for name in study.wordings
    }
