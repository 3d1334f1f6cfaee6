"""The keys by which a score is found: its prefix's, and its query's."""

from dataclasses import MISSING, dataclass, fields
from typing import Any

from shotstats.study.draws import digest
from shotstats.study.prompts import Adapter, Prompt, Queries
from shotstats.study.schedule import Schedule
from shotstats.tasks.query import Query


@dataclass(frozen=True)
class QueryKeys:
    """The key of each of a `Queries`: of the items by their row, and of the stand-ins."""

    items: dict[int, str]
    stand_ins: list[str]


class Keys:
    """Hashes a schedule's texts, as a model with that ``adapter`` is asked them."""

    def __init__(self, schedule: Schedule, adapter: Adapter | None = None) -> None:
        self.schedule = schedule
        self.texts = schedule.texts(adapter)
        self._hashed: dict[Queries, QueryKeys] = {}

    def prefix(self, scorer: str, prompt: Prompt) -> str:
        """Hash the back end's key, the prefix and the labels that all items share.

        ``scorer`` is that key, and after it, each behind a ``+``, the model's revised uses.
        """
        prefix, kind = self.texts.prefix(prompt), self.texts.kind(prompt)
        changed = changed_fields(prefix) + (changed_fields(kind.decoding) if kind.decoding else [])
        if not kind.labels and not kind.decoding:  # else this would be the key of replies
            changed.append(("own_labels", True))
        model, *revised = scorer.split("+")
        if use_name(chat=prefix.chat, replies=bool(kind.decoding)) in revised:
            changed.append(("revised", True))
        return digest(model, prefix.chat, prefix.text, sorted(kind.labels), *changed)

    def queries(self, prompt: Prompt) -> QueryKeys:
        """Hash the text of each query, and any labels of its own."""
        queries = self.texts.queries(prompt)

        def key(query: Query) -> str:
            own = () if queries.kind.labels else query.labels
            return digest(query.text, *own, *changed_fields(query))[:16]

        if queries not in self._hashed:
            items = {row: key(query) for row, query in queries.items.items()}
            self._hashed[queries] = QueryKeys(items, list(map(key, queries.stand_ins)))
        return self._hashed[queries]

    def asked(self, prompt: Prompt) -> dict[str, Query]:
        """Return by its key each query that ``prompt`` needs: the stand-ins, then its items."""
        queries, keys = self.texts.queries(prompt), self.queries(prompt)
        items = {keys.items[n]: queries.items[n] for n in self.schedule.shares[prompt.share]}
        return dict(zip(keys.stand_ins, queries.stand_ins, strict=True)) | items


def use_name(*, chat: bool, replies: bool) -> str:
    """Name one of the four ways in which a model is used."""
    return ("chat " if chat else "plain ") + ("replies" if replies else "labels")


def changed_fields(value: Any) -> list[tuple[str, Any]]:
    """Return the fields that have a default, and another value."""
    return [
        (field.name, getattr(value, field.name))
        for field in fields(value)
        if field.default is not MISSING and getattr(value, field.name) != field.default
    ]
