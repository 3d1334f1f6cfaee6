"""What a back end must do: say who it is, say what work will cost, and run it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from shotstats.runs.batches import Batch, Done, missing_batches
from shotstats.runs.keys import Keys
from shotstats.runs.manifest import ModelRecord, SelfCheck
from shotstats.runs.store import Store
from shotstats.study.draws import digest
from shotstats.study.prompts import Prompt
from shotstats.tasks.query import Prefix, Query


@dataclass(frozen=True, kw_only=True)
class Identity:
    """All that decides a model's results, other than what it is asked."""

    fingerprint: str
    precision: str = "its own precision"
    revision: str | None = None

    @property
    def key(self) -> str:
        """The part of a score's key that the model decides."""
        return digest(self.fingerprint, self.precision)


@dataclass(frozen=True, kw_only=True)
class Saving:
    """A local model's weights in each precision, and how many times as fast bfloat16 multiplies."""

    float32_bytes: int
    bfloat16_bytes: int
    speedup: float


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """What some batches would take, as far as it is known. ``longest`` is a prompt's tokens.

    ``calls`` and what follows are a hosted model's, whose ``tokens`` are those of its input.
    """

    tokens: int | None = None
    seconds: float | None = None
    longest: int | None = None
    saving: Saving | None = None
    calls: int | None = None
    output_tokens: int | None = None
    dollars: float | None = None
    most_dollars: float | None = None


@dataclass(frozen=True)
class Ready:
    """Where a loaded model runs, and how it was checked."""

    where: str
    check: SelfCheck | None = None


class Backend(ABC):
    """A model that a study can be scored with. A subclass needs `name`, `version` and `run`.

    Attributes
    ----------
    name
        What tables and reports call the model.
    version
        Saved results are used again while the name and this are the same. Change it whenever
        the model would answer differently.
    replies
        Whether its result for every query, with labels or without, is a `Reply`.
    """

    name: str
    version: str
    replies = False

    def identity(self) -> Identity:
        """Say who this is, for the keys of its scores."""
        return Identity(fingerprint=digest(self.name, self.version))

    def record(self, keys: Keys) -> ModelRecord:
        """Describe the model for the manifest, or refuse a schedule that it cannot score.

        Every model is asked before any is loaded, and before the schedule is saved.
        """
        record = ModelRecord(**vars(self.identity()), label_tokens={}, costs=[])
        record.replies = self.replies
        schedule, texts, chats = keys.schedule, keys.texts, dict[object, Prompt]()
        for prompt in sorted(schedule.first_prompts().values(), key=lambda each: -each.shots):
            if prompt.wording == schedule.study.baseline and not record.prompt:
                record.prompt = self.shown(*texts.first(prompt))
            if (wording := texts.study(prompt).variants[prompt.wording]).chat:
                form = texts.template(prompt), wording.chat, wording.system, wording.thinking
                chats.setdefault(form, prompt)
        for prompt in chats.values():
            title = ", ".join(filter(None, [prompt.task, prompt.wording]))
            record.outlines[title] = self.shown(*texts.outline(prompt))
        return record

    def lacking(self, keys: Keys, scorer: str, store: Store | None) -> Iterator[Batch]:
        """Yield the work that ``store`` lacks, in the pieces and the order that suit `run`."""
        return missing_batches(keys, scorer, store)

    def shown(self, prefix: Prefix, query: Query) -> str:
        """Return a prompt as the model gets it, for people to read. Call `record` first."""
        if not prefix.chat:
            return prefix.whole(query.text)
        return "\n\n".join(f"{m['role']}: {m['content']}" for m in prefix.messages(query.text))

    def forecast(self, keys: Keys, batches: Iterable[Batch]) -> Forecast:
        """Say what ``batches`` would take, for a dry run."""
        return Forecast()

    def loaded(self, keys: Keys) -> AbstractContextManager[Ready]:
        """Hold what `run` needs, such as weights or connections. Not called if nothing lacks."""
        return nullcontext(Ready("Python"))

    def holds(self, keys: Keys) -> bool:
        """Say whether what is `loaded` serves a later round too. It may refuse, as `record`."""
        return True

    @abstractmethod
    def run(self, batches: Iterable[Batch]) -> Iterator[Done]:
        """Yield ``batch.done(results)`` as results come, in any order and in pieces of any size.

        Each piece is saved at once. A query that gets no result is missing from the table, and
        the next run asks it again. A generator is closed if the run stops early.
        """
