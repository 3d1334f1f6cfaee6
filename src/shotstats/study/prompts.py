"""From a plan's row numbers to the text that a model is given."""

from dataclasses import dataclass

from shotstats.metrics import gold_text
from shotstats.study.data import Row
from shotstats.study.schema import Study
from shotstats.study.template import Template

#: What stands in for the item in contextual calibration (Zhao et al. 2021).
CONTENT_FREE = ("N/A", "", "[MASK]")


@dataclass(frozen=True, kw_only=True, slots=True)
class Prompt:
    """One instruction with one order of one example set.

    Attributes
    ----------
    examples, shown
        The examples' rows, and the class that each is shown with.
    share
        Which of the plan's lists of items this prompt is given.
    """

    wording: str
    phrase: int
    set: int | str | None = None
    order: int | None = None
    examples: tuple[int, ...] = ()
    shown: tuple[str, ...] = ()
    share: int = 0

    @property
    def shots(self) -> int:
        """The number of examples."""
        return len(self.examples)


class Texts:
    """Renders prompts. The whole text of a prediction is ``prefix(...) + items(...)[row]``."""

    def __init__(self, study: Study, items: dict[int, Row], examples: dict[int, Row]) -> None:
        self._study = study
        self._items = items
        self._examples = examples
        self._rendered: dict[Template, dict[int, str]] = {}

    def prefix(self, prompt: Prompt) -> str:
        """Return the instruction and the examples, each followed by the separator."""
        wording = self._study.variants[prompt.wording]
        template = self._study.template(prompt.wording)
        rows = [self._examples[number] for number in prompt.examples]
        if wording.labels:
            answers = [wording.labels[name].strip() for name in prompt.shown]
        else:
            answers = [gold_text(row[self._study.target]) for row in rows]
        parts = [wording.instruction[prompt.phrase], *map(template.example, rows, answers)]
        return "".join(part + wording.separator for part in parts if part)

    def items(self, wording: str) -> dict[int, str]:
        """Return each item's text, cut before its label."""
        template = self._study.template(wording)
        if template not in self._rendered:
            self._rendered[template] = {n: template.item(row) for n, row in self._items.items()}
        return self._rendered[template]

    def content_free(self, wording: str) -> list[str]:
        """Return the stand-in items of calibration; none in a generation study."""
        template = self._study.template(wording)
        fillers = CONTENT_FREE if self._study.classes else ()
        return [template.item(dict.fromkeys(template.item_columns, text)) for text in fillers]

    def labels(self, wording: str) -> tuple[str, ...]:
        """Return the text that is scored for each of the study's classes."""
        variant = self._study.variants[wording]
        # A chat model's label opens its reply, where no space comes first.
        gap = "" if variant.chat else self._study.template(wording).gap
        words = variant.labels or {}
        return tuple(gap + words[name].strip() for name in self._study.classes)
