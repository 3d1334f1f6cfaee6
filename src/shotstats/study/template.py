"""A template: text with ``{column}`` fields and one slot for the label or answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from string import Formatter


@dataclass(frozen=True)
class Template:
    """A template cut at its slot.

    Attributes
    ----------
    before, after
        Pairs of literal text and the column that follows it, on either side of the slot.
    gap
        The spaces just before the slot. Tokenizers join them to the label, so they are not
        part of the item.
    """

    before: tuple[tuple[str, str | None], ...]
    gap: str
    after: tuple[tuple[str, str | None], ...]

    @property
    def item_columns(self) -> tuple[str, ...]:
        """The columns that the model sees of an item."""
        return _columns(self.before)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the model sees of an example."""
        return _columns(self.before + self.after)

    def item(self, fields: Mapping[str, str]) -> str:
        """Fill in the template as far as its slot."""
        return _fill(self.before, fields)

    def example(self, fields: Mapping[str, str], label: str) -> str:
        """Fill in the whole template."""
        return self.item(fields) + self.gap + label + _fill(self.after, fields)


@cache
def parse_template(text: str, slots: tuple[str, ...] = ("label",)) -> Template:
    """Cut ``text`` at the one field whose name is in ``slots``.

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
    parts = [(literal, name) for literal, name, _, _ in parsed]
    found = [index for index, (_, name) in enumerate(parts) if name in slots]
    if len(found) != 1:
        raise ValueError(f"it must hold {{{slots[0]}}} exactly once, where the model answers")
    [slot] = found
    if not _columns(tuple(parts[:slot])):
        raise ValueError(f"it shows nothing of the item; put a {{column}} before {{{slots[0]}}}")
    lead = parts[slot][0].rstrip(" ")
    return Template(
        before=(*parts[:slot], (lead, None)),
        gap=parts[slot][0][len(lead) :],
        after=tuple(parts[slot + 1 :]),
    )


def _columns(parts: tuple[tuple[str, str | None], ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for _, name in parts if name))


def _fill(parts: tuple[tuple[str, str | None], ...], fields: Mapping[str, str]) -> str:
    return "".join([literal + fields[name] if name else literal for literal, name in parts])
