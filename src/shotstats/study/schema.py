"""The study file's keys, and the rules that hold between them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from shotstats.errors import listing, suggestion
from shotstats.metrics import DEFAULT_METRIC, metric_name
from shotstats.study.template import Template, parse_template

ExampleLabels = Literal["true", "flipped", "random"]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _label_table(value: Any) -> Any:
    """A list of label words stands for classes of the same names."""
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return {word: word for word in value}
    return value


def _set_table(value: Any) -> Any:
    """Sets in a list are named by their position."""
    return {str(n): rows for n, rows in enumerate(value)} if isinstance(value, list) else value


def _fraction(value: Any) -> Any:
    return float(value[:-1]) / 100 if isinstance(value, str) and value.endswith("%") else value


Count = Annotated[int, Field(strict=True, ge=1)]
Index = Annotated[int, Field(strict=True, ge=0)]
Text = Annotated[str, Field(min_length=1)]
Phrases = Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)]
Labels = Annotated[dict[str, Text], BeforeValidator(_label_table), Field(min_length=2)]


class Section(BaseModel):
    """A table of the study file. It takes no keys but its own."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        for key in value if isinstance(value, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggestion(key, cls.model_fields)}")
        return value


class Data(Section):
    """``[data]``: the files, and the column with the right class or the right answer."""

    items: Text
    examples: Text | None = None
    label: Text = "label"
    answer: Text | None = None


class PromptFormat(Section):
    """``[prompt]``: what the wordings share."""

    template: str
    separator: str = "\n\n"
    labels: Labels | None = None
    chat: bool = False


class Overrides(Section):
    """A wording written as a table."""

    instruction: Phrases | None = None
    template: str | None = None
    separator: str | None = None
    labels: Labels | None = None
    chat: bool | None = None
    example_labels: ExampleLabels | None = None


Written = Annotated[
    Annotated[Overrides, Tag("(table)")] | Annotated[Phrases, Tag("(text)")],
    Discriminator(lambda value: "(table)" if isinstance(value, dict | Overrides) else "(text)"),
]


class DesignSection(Section):
    """``[design]``: how much is drawn."""

    shots: Annotated[list[Index], BeforeValidator(_listed), Field(min_length=1)] | None = None
    sets: Annotated[Count | dict[str, list[Index]], BeforeValidator(_set_table)] = 10
    orders: Count | Literal["all"] = 1
    items: Count | None = None
    items_per_set: Count | None = None


class Analysis(Section):
    """``[analysis]``: defaults for the commands that read the run."""

    baseline: str | None = None
    margin: Annotated[float, BeforeValidator(_fraction), Field(gt=0, lt=1)] | None = None


class Generation(Section):
    """``[generation]``: where a free-text answer ends, and how it is scored."""

    stop: Annotated[list[Text], BeforeValidator(_listed)] = ["\n"]
    max_tokens: Count = 32
    metric: Annotated[str, AfterValidator(metric_name)] = DEFAULT_METRIC


@dataclass(frozen=True, kw_only=True)
class Wording:
    """A wording with all that it inherits filled in. ``instruction`` has its paraphrases."""

    instruction: list[str]
    template: str
    separator: str
    labels: dict[str, str] | None
    chat: bool
    example_labels: ExampleLabels


class Study(Section):
    """A whole study file."""

    models: Annotated[list[Text], BeforeValidator(_listed)] = []
    seed: Annotated[int, Field(strict=True)] = 0
    data: Data
    prompt: PromptFormat
    wordings: Annotated[dict[str, Written], Field(min_length=1)] = {"none": [""]}
    design: DesignSection = DesignSection()
    analysis: Analysis = Analysis()
    generation: Generation | None = None

    @property
    def baseline(self) -> str:
        """The wording that the others are compared with."""
        return self.analysis.baseline or next(iter(self.wordings))

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes in the data, sorted; none in a generation study."""
        return tuple(sorted(self.prompt.labels or ()))

    @property
    def target(self) -> str:
        """The data column with the right class or answer."""
        return self.data.answer or self.data.label

    @property
    def decoding(self) -> Generation | None:
        """How answers are generated, or ``None`` if labels are scored."""
        return (self.generation or Generation()) if self.data.answer else None

    @property
    def shots(self) -> list[int]:
        """The shot counts. Named sets bring their own."""
        if self.design.shots is not None:
            return sorted(set(self.design.shots))
        if isinstance(self.design.sets, dict):
            return sorted({len(rows) for rows in self.design.sets.values()})
        return [4 if self.data.examples else 0]

    @cached_property
    def variants(self) -> dict[str, Wording]:
        """Every wording, resolved. A table inherits from the baseline, text from ``[prompt]``."""
        shared = dict(self.prompt) | {"instruction": [""], "example_labels": "true"}

        def resolve(written: Overrides | list[str], parent: dict[str, Any]) -> dict[str, Any]:
            if isinstance(written, Overrides):
                return parent | written.model_dump(exclude_none=True)
            return shared | {"instruction": written}

        baseline = resolve(self.wordings[self.baseline], shared)
        return {name: Wording(**resolve(each, baseline)) for name, each in self.wordings.items()}

    def template(self, wording: str) -> Template:
        """Return the parsed template of a wording."""
        slots = ("answer", "label", self.data.answer) if self.data.answer else ("label",)
        return parse_template(self.variants[wording].template, slots)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.baseline not in self.wordings:
            raise ValueError(
                f"analysis.baseline: there is no wording {self.baseline!r}. "
                + suggestion(self.baseline, self.wordings)
            )
        if len(set(self.models)) < len(self.models):
            raise ValueError("models: a model is listed twice; list each once")
        _check_kind(self)
        _check_design(self)
        for name in self.wordings:
            _check_wording(self, name)
        return self


def _check_kind(study: Study) -> None:
    if (study.data.answer is None) == (study.prompt.labels is None):
        raise ValueError(
            'give either prompt.labels, such as { 0 = "negative", 1 = "positive" }, to score '
            "label words, or data.answer, the column of right answers, to generate free text"
        )
    if study.generation and not study.data.answer:
        raise ValueError("[generation] is for studies with data.answer; remove it")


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
    if study.target.casefold() in map(str.casefold, template.item_columns):
        raise ValueError(
            f"the template of wording {name!r} shows the right answer, {{{study.target}}}; "
            "write {label} in its place"
        )
    if study.decoding:
        if wording.labels or wording.example_labels != "true":
            raise ValueError(f"{where}: a generation study has no labels or example_labels")
        return
    labels = wording.labels or {}
    if tuple(sorted(labels)) != study.classes:
        raise ValueError(f"{where}.labels: give a word for each of {listing(study.classes)}")
    if len({word.strip() for word in labels.values()} - {""}) < len(labels):
        raise ValueError(f"the labels of wording {name!r}: each class needs a word of its own")
