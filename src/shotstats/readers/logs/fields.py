"""The fields of a log's items, kept as columns where they are asked for or group the items."""

import sys
from collections import defaultdict
from dataclasses import replace
from hashlib import blake2b
from typing import Any

from shotstats.design.columns import ITEM_TEXT
from shotstats.design.factors import CLUSTER
from shotstats.readers.files.header import column_key
from shotstats.readers.files.records import as_text
from shotstats.readers.parts import FILE, Part, ReadOptions
from shotstats.readers.tables.clusters import names_clusters
from shotstats.readers.tables.columns import OURS, asked_for

_LONGEST = 64  # characters; a longer value is held as a hash
_ANSWERS = ("answer", "answers", "label", "target", "solution", "gold", "expected")
_TRIAL = 1_000  # items, after which a field that has not repeated a value may be given up


class ItemFields:
    """Each item's metadata, gathered while a log is read.

    With ``frugal``, fields such as the question are soon given up, so that they cost no time.
    """

    def __init__(self, request: ReadOptions, *, frugal: bool = False) -> None:
        names = (*asked_for(request), *request.named, *request.column.values())
        self._asked, self._frugal = set(map(column_key, names)), frugal
        self._values: dict[str, dict[str, str]] = defaultdict(dict)
        self._targets: dict[str, str] = {}
        self._texts: dict[str, str] | None = {} if request.quoted else None
        # For each name, whether it was asked for; ``None`` once it is given up.
        self._is_asked: dict[str, bool | None] = {}

    def see(self, item: str, fields: Any, target: Any) -> None:
        """Take note of an item's fields, and of its right answer."""
        if item in self._targets or not isinstance(fields, dict):
            return
        self._targets[item] = _brief(target)
        for name, value in fields.items():
            if name not in self._is_asked:
                self._is_asked[name] = column_key(name) in self._asked
            if is_asked := self._is_asked[name]:
                self._values[name][item] = as_text(value)
            elif is_asked is not None and isinstance(value, str | int | float):
                self._values[name][item] = _brief(value)
        if self._frugal and len(self._targets) == _TRIAL:
            for name, values in list(self._values.items()):
                unique = len(set(values.values())) == _TRIAL
                if unique and not (self._is_asked[name] or names_clusters(name)):
                    self._is_asked[name] = None
                    del self._values[name]

    def quote(self, item: str, content: Any) -> None:
        """Keep an item's text, if that is wanted: of several fields, those with several words."""
        if self._texts is not None and item not in self._texts:
            fields = content if isinstance(content, dict) else {"": content}
            given = [value for name, value in fields.items() if column_key(name) not in _ANSWERS]
            prose = [value for value in given if isinstance(value, str) and " " in value]
            self._texts[item] = " / ".join(prose or map(as_text, given))

    def added_to(self, part: Part, *, cluster: str | None = None) -> Part:
        """Return a log with its fields. ``cluster`` is the one that it declares its clusters."""
        frame, columns = part.frame, {}
        for name, values in self._values.items():
            if self._is_asked[name] or name == cluster or self._groups(name):
                reserved = column_key(name) in {*OURS, FILE} - {CLUSTER.name}
                taken = name in frame or (reserved and not self._is_asked[name])
                own = f"{name}.value" if taken else name
                columns[own] = frame["item"].map(values).astype("str")
                cluster = own if name == cluster else cluster
        if self._texts:
            frame = frame.assign(**{ITEM_TEXT: frame["item"].map(self._texts).astype("str")})
        table = part.table.having(frame.assign(**columns))
        if cluster in columns and CLUSTER.name not in columns:
            table = replace(table, adopted={cluster: CLUSTER.name})
        evidence = part.evidence and replace(part.evidence, fields=tuple(columns))
        return replace(part, table=table, evidence=evidence)

    def _groups(self, name: str) -> bool:
        """Tell whether a field puts the items in groups, other than by their right answer."""
        values = self._values[name]
        n = len(set(values.values()))
        if names_clusters(name):
            return 1 < n < len(values)
        if not 1 < n <= len(values) / 2:
            return False
        pairs = {(value, self._targets[item]) for item, value in values.items()}
        return len(pairs) > n or len({target for _, target in pairs}) == 1


def _brief(value: Any) -> str:
    text = as_text(value)
    return sys.intern(text if len(text) <= _LONGEST else blake2b(text.encode()).hexdigest()[:16])
