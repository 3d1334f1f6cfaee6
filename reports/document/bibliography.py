"""The works that a report cites, from ``references.bib``.

There each entry follows a blank line and a comment with its citation, as the text spells it.
"""

import re
import unicodedata
from importlib import metadata, resources

# A value is a number, or in braces with at most two levels of braces inside.
_FIELD = re.compile(r"(\w+) *= *(?:(\d+)|\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\})")
_ACCENTS = {"'": "\u0301", "`": "\u0300", '"': "\u0308", "^": "\u0302", "~": "\u0303"}


def references() -> dict[str, str]:
    """Return each work's BibTeX, by its citation."""
    text = (resources.files(__package__) / "references.bib").read_text("utf-8")
    entries = (part.strip().partition("\n") for part in text.split("\n\n"))
    return {comment.removeprefix("% "): entry for comment, _, entry in entries}


def bibtex(text: str) -> str:
    """Return the entries of the works that ``text`` cites, and that of shotstats."""
    return "\n\n".join(_cited(text))


def reference_list(text: str) -> list[str]:
    """Return the same works as a reader would have them, in the order of their authors.

    Examples
    --------
    >>> reference_list("(Holm 1979)")[0][:60]
    'Holm, S. (1979). A simple sequentially rejective multiple te'
    """
    return sorted(map(_formatted, _cited(text)), key=str.casefold)


def _cited(text: str) -> list[str]:
    own = (
        "@misc{shotstats,\nkey = {shotstats}, title = {shotstats: statistics for prompt "
        f"experiments}}, note = {{Version {metadata.version('shotstats')}}}}}"
    )
    return [*(entry for citation, entry in references().items() if citation in text), own]


def _formatted(entry: str) -> str:
    fields = {name: _plain(number or value) for name, number, value in _FIELD.findall(entry)}
    *others, last = map(_initialled, fields.get("author", "").split(" and "))
    authors = " and ".join(filter(None, [", ".join(others), last]))
    where = ("journal", "booktitle", "publisher", "volume", "pages")
    parts = [
        authors and f"{authors} ({fields['year']})",
        fields["title"],
        ", ".join(fields[name] for name in where if name in fields),
        fields.get("note", ""),
    ]
    return " ".join(part if part.endswith("?") else f"{part}." for part in parts if part)


def _plain(value: str) -> str:
    text = re.sub(r"[{}]", "", " ".join(value.split())).replace("--", "–").replace(r"\&", "&")
    accented = re.sub(r"""\\(['`"^~])(\w)""", lambda found: found[2] + _ACCENTS[found[1]], text)
    return unicodedata.normalize("NFC", accented)


def _initialled(author: str) -> str:
    family, comma, given = author.partition(", ")
    return family + comma + re.sub(r"(\w)\w*\.?", r"\1.", given)
