"""Which kind of task a study asks for. A new kind is named here, and nowhere else."""

from shotstats.study.schema import Study
from shotstats.tasks.generation import GenerationKind
from shotstats.tasks.kind import TaskKind
from shotstats.tasks.labels import LabelKind
from shotstats.tasks.query import Decoding


def kind_of(study: Study, wording: str) -> TaskKind:
    """Return the study's kind of task, as ``wording`` asks it."""
    if generation := study.decoding:
        decoding = Decoding(stop=tuple(generation.stop), max_tokens=generation.max_tokens)
        return GenerationKind(target=study.target, decoding=decoding, metric=generation.metric)
    variant = study.variants[wording]
    return LabelKind(
        target=study.target,
        words=tuple((variant.labels or {}).items()),
        # A chat model's label opens its reply, where no space comes first.
        gap="" if variant.chat else study.template(wording).gap,
    )
