"""A template: text with ``{column}`` fields and one slot for the label or answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from string import Formatter

#: Pairs of literal text and the column that follows it.
Parts = tuple[tuple[str, str | None], ...]


@dataclass(frozen=True)
class Template:
    """A template cut where the model starts to write, and at its slot.

    Attributes
    ----------
    before, after
        What the model is given of an item, and what follows the slot in an example.
    gap
        The spaces at the end of ``before``. Tokenizers join them to what follows, so they are not
        part of the item.
    working
        From the rationale up to the slot. Examples show it, and the model writes the item's.
    """

    before: Parts
    gap: str
    working: Parts
    after: Parts

    @property
    def item_columns(self) -> tuple[str, ...]:
        """The columns that the model sees of an item."""
        return _columns(self.before)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the model sees of an example."""
        return _columns(self.before + self.working + self.after)

    def item(self, fields: Mapping[str, str]) -> str:
        """Fill in what the model is given."""
        return _fill(self.before, fields)

    def reply(self, fields: Mapping[str, str], label: str) -> str:
        """Fill in the rest."""
        return self.gap + _fill(self.working, fields) + label + _fill(self.after, fields)


@cache
def parse_template(
    text: str,
    slots: tuple[str, ...] = ("label",),
    *,
    aliases: tuple[tuple[str, str], ...] = (),
    rationale: str | None = None,
) -> Template:
    """Cut ``text`` at the one field whose name is in ``slots``, and at any ``rationale`` before it.

    ``aliases`` pairs a field's name with the column that fills it.

    Examples
    --------
    >>> parse_template("{review} => {label}").item({"review": "Dull {sic}."})
    'Dull {sic}. =>'
    """
    literal_braces = "write {{ and }} for braces that are text"
    try:
        parsed = list(Formatter().parse(text))
    except ValueError:
        raise ValueError(f"a brace has no partner; {literal_braces}") from None
    if any(name == "" or spec or conversion for _, name, spec, conversion in parsed):
        raise ValueError(f"a field is a column's name in braces, and no more; {literal_braces}")
    parts = [(literal, name and dict(aliases).get(name, name)) for literal, name, _, _ in parsed]
    found = [index for index, (_, name) in enumerate(parts) if name in slots]
    if len(found) != 1:
        raise ValueError(f"it must hold {{{slots[0]}}} exactly once, where the model answers")
    [slot] = found
    start = next((n for n in range(slot) if rationale and parts[n][1] == rationale), slot)
    if not _columns(tuple(parts[:start])):
        raise ValueError(f"it shows nothing of the item; put a {{column}} before {{{slots[0]}}}")
    lead = parts[start][0].rstrip(" ")
    working = ("", rationale), *parts[start + 1 : slot], (parts[slot][0], None)
    return Template(
        before=(*parts[:start], (lead, None)),
        gap=parts[start][0][len(lead) :],
        working=working if start < slot else (),
        after=tuple(parts[slot + 1 :]),
    )


def _columns(parts: Parts) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for _, name in parts if name))


def _fill(parts: Parts, fields: Mapping[str, str]) -> str:
    return "".join([literal + fields[name] if name else literal for literal, name in parts])
