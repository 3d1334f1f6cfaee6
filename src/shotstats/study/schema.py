"""The study file's keys, and what each wording and task inherits."""

from collections.abc import Callable, Mapping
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

from shotstats.errors import suggestion
from shotstats.metrics import DEFAULT_METRIC, metric_name
from shotstats.study.rules import check_study
from shotstats.study.template import Template, parse_template
from shotstats.tasks.options import CHOICES, LISTED
from shotstats.tasks.query import Decoding
from shotstats.tasks.reply import TokenPrices

ExampleLabels = Literal["true", "flipped", "random"]
Chat = bool | Literal["turns"]

_ANSWER_TOKENS, _WORKING_TOKENS, _LABEL_TOKENS, _THINKING_TOKENS = 32, 512, 1024, 4096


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
Stops = Annotated[list[Text], BeforeValidator(_listed)]
Temperature = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class StudyTable(BaseModel):
    """A table of the study file. It takes no keys but its own."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        for key in value if isinstance(value, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggestion(key, cls.model_fields)}")
        return value


class Data(StudyTable):
    """``[data]``: the files, and which of their columns holds what."""

    items: Text
    examples: Text | None = None
    label: Text = "label"
    answer: Text | None = None
    choices: Text | Annotated[list[Text], Field(min_length=2)] | None = None
    rationale: Text | None = None
    task: Text | None = None
    cluster: Text | None = None
    id: Text | None = None

    @property
    def target(self) -> str:
        """The column with the right class, option or answer."""
        return self.answer or self.label

    @property
    def working(self) -> str | None:
        """The name under which a row has its rationale, which may share the answer's column."""
        return "rationale" if self.rationale and self.rationale == self.answer else self.rationale

    @property
    def option_columns(self) -> list[str]:
        """The columns that hold an option each, if the options are laid out so."""
        return self.choices if isinstance(self.choices, list) else []


class PromptFormat(StudyTable):
    """``[prompt]``: what the wordings share."""

    template: str
    separator: str = "\n\n"
    labels: Labels | None = None
    chat: Chat | None = None
    system: str = ""
    thinking: bool = False


class Overrides(StudyTable):
    """A wording written as a table."""

    instruction: Phrases | None = None
    template: str | None = None
    separator: str | None = None
    labels: Labels | None = None
    chat: Chat | None = None
    example_labels: ExampleLabels | None = None
    system: str | None = None
    thinking: bool | None = None
    stop: Stops | None = None
    max_tokens: Count | None = None
    temperature: Temperature | None = None


Written = Annotated[
    Annotated[Overrides, Tag("(table)")] | Annotated[Phrases, Tag("(text)")],
    Discriminator(lambda value: "(table)" if isinstance(value, dict | Overrides) else "(text)"),
]
Wordings = Annotated[dict[str, Written], Field(min_length=1)]


class DesignSection(StudyTable):
    """``[design]``: how much is drawn."""

    shots: Annotated[list[Index], BeforeValidator(_listed), Field(min_length=1)] | None = None
    sets: Annotated[Count | dict[str, list[Index]], BeforeValidator(_set_table)] = 10
    orders: Count | Literal["all"] = 1
    items: Count | None = None
    items_per_set: Count | None = None
    repeats: Count = 1
    shuffle_choices: bool = False
    until_decided: bool = False
    pick_best: bool = False

    @property
    def in_rounds(self) -> bool:
        """Whether the run chooses its own counts of sets, items and repeats as it goes."""
        return self.until_decided or self.pick_best


class Analysis(StudyTable):
    """``[analysis]``: defaults for the commands that read the run."""

    baseline: str | None = None
    margin: Annotated[float, BeforeValidator(_fraction), Field(gt=0, lt=1)] | None = None
    fixed: Annotated[list[Text], BeforeValidator(_listed)] = []


class Generation(StudyTable):
    """``[generation]``: how a reply is made and scored. What is left out suits each wording."""

    stop: Stops | None = None
    max_tokens: Count | None = None
    metric: Annotated[str, AfterValidator(metric_name)] | None = None
    temperature: Temperature = 0.0


@dataclass(frozen=True, kw_only=True)
class Wording:
    """A wording with all that it inherits filled in. ``instruction`` has its paraphrases.

    A field with a default enters ``phrase_key`` only when it has another value.
    """

    instruction: list[str]
    template: str
    separator: str
    labels: dict[str, str] | None
    chat: Chat
    example_labels: ExampleLabels
    system: str = ""
    thinking: bool = False
    stop: list[str] | None = None
    max_tokens: int | None = None
    temperature: float | None = None


class Tables(StudyTable):
    """The tables that a task may have of its own."""

    data: Data
    prompt: PromptFormat
    wordings: Wordings = {"none": [""]}
    design: DesignSection = DesignSection()
    generation: Generation | None = None


class Study(Tables):
    """A whole study file. With ``tasks``, its own tables are the first task's: use `parts`."""

    models: Annotated[list[Text], BeforeValidator(_listed)] = []
    seed: Annotated[int, Field(strict=True)] = 0
    prices: dict[Text, TokenPrices] = {}
    analysis: Analysis = Analysis()
    tasks: dict[Text, Tables] = {}

    @property
    def parts(self) -> dict[str, "Study"]:
        """A study for each of ``tasks``. Without any it is this study, under an empty name."""
        shared = {name: getattr(self, name) for name in Study.model_fields if name != "tasks"}
        parts = {n: Study.model_construct(**shared | dict(own)) for n, own in self.tasks.items()}
        return parts or {"": self}

    @property
    def files(self) -> dict[str, str]:
        """Each data file by its `role`."""
        return {
            role(name, key): path
            for name, part in self.parts.items()
            for key in FILE_KEYS
            if (path := getattr(part.data, key))
        }

    def with_files(self, rename: Callable[[str], str]) -> Self:
        """Return this study with the path of every data file changed."""

        def data(tables: Tables) -> dict[str, Any]:
            paths = {key: rename(path) for key in FILE_KEYS if (path := getattr(tables.data, key))}
            return {"data": tables.data.model_copy(update=paths)}

        tasks = {name: own.model_copy(update=data(own)) for name, own in self.tasks.items()}
        return self.model_copy(update=data(self) | {"tasks": tasks})

    @property
    def baseline(self) -> str:
        """The wording that the others are compared with."""
        return self.analysis.baseline or next(iter(self.wordings))

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes in the data, sorted; none unless label words are scored."""
        return tuple(sorted(self.prompt.labels or ()))

    @property
    def reasons(self) -> bool:
        """Whether answers are read out of replies, as where some wording has the model reason."""
        return bool(self.data.answer and self.data.choices) or any(
            self.template(name).working or w.thinking for name, w in self.variants.items()
        )

    @property
    def samples(self) -> bool:
        """Whether some wording's replies are sampled."""
        return any(self.decoding(name).temperature for name in self.wordings)

    @property
    def metric(self) -> str | None:
        """What scores a generated answer. With reasoning, by default, each gold cell decides."""
        named = self.generation and self.generation.metric
        return named or (DEFAULT_METRIC if self.data.answer and not self.reasons else None)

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
        resolved = {name: resolve(each, baseline) for name, each in self.wordings.items()}
        # One wording's system prompt makes a chat of all, so that only it differs between them.
        chat = any(each["system"] or each["thinking"] for each in resolved.values())
        for each in resolved.values():
            each["chat"] = chat if each["chat"] is None else each["chat"]
        return {name: Wording(**each) for name, each in resolved.items()}

    def template(self, wording: str) -> Template:
        """Return the parsed template of a wording."""
        data = self.data
        slots: tuple[str, ...] = ("answer", "label", data.answer) if data.answer else ("label",)
        aliases = {"rationale": data.working} if data.working else {}
        if data.choices:
            slots += (data.target,)
            aliases |= dict.fromkeys([CHOICES, str(data.choices)], LISTED)
        text = self.variants[wording].template
        return parse_template(text, slots, aliases=tuple(aliases.items()), rationale=data.working)

    def decoding(self, wording: str) -> Decoding:
        """Return how replies are generated under a wording, if any are."""
        own, template = self.variants[wording], self.template(wording)
        stop, limit = ["\n"], _ANSWER_TOKENS
        if template.working or own.thinking:
            # Working may hold blank lines. It ends with the turn, or where an example would start.
            opening = template.before[0][0].strip().partition("\n")[0]
            stop = [] if own.chat else ["\n" + opening if opening else "\n\n"]
            limit = _THINKING_TOKENS if own.thinking else _WORKING_TOKENS
        if not self.data.answer:  # a hosted model's label is read out of its whole reply
            stop, limit = [], max(limit, _LABEL_TOKENS)
        shared = self.generation or Generation()
        return Decoding(
            stop=tuple(next(each for each in (own.stop, shared.stop, stop) if each is not None)),
            max_tokens=own.max_tokens or shared.max_tokens or limit,
            temperature=shared.temperature if own.temperature is None else own.temperature,
        )

    @model_validator(mode="before")
    @classmethod
    def _inherited(cls, value: Any) -> Any:
        """Give each task the keys that it leaves out."""
        tasks = value.get("tasks") if isinstance(value, Mapping) else None
        if not tasks or not isinstance(tasks, Mapping):
            return value
        if not all(isinstance(own, Mapping) for own in tasks.values()):
            raise ValueError("tasks: give each task its tables, such as [tasks.NAME.data]")
        tasks = {name: _with_shared(own, value) for name, own in tasks.items()}
        first = {k: v for k, v in next(iter(tasks.values())).items() if k in Tables.model_fields}
        return {**value, "generation": None, **first, "tasks": tasks}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_study(self)
        return self


FILE_KEYS = ("items", "examples")


def role(task: str, key: str) -> str:
    """Name a data file by its key in ``[data]`` and, if it has one, its table of ``[tasks]``."""
    return f"{task}.{key}" if task else key


def _with_shared(own: Mapping[str, Any], study: Mapping[str, Any]) -> dict[str, Any]:
    tables = dict(own)
    for key in Tables.model_fields:
        shared, mine = study.get(key), own.get(key, {})
        if isinstance(shared, Mapping) and isinstance(mine, Mapping):
            tables[key] = {**shared, **mine}
    data = tables.get("data")
    if "generation" not in own and isinstance(data, Mapping) and not data.get("answer"):
        tables.pop("generation", None)
    return tables
