"""How a table's text cell holds the right answers to one question."""

import ast
import json
from collections.abc import Iterable, Sequence
from functools import lru_cache

#: Every answer that counts as right; an answer is one or more spans, all of them required.
Gold = tuple[tuple[str, ...], ...]


@lru_cache(maxsize=2**16)
def parse_gold(cell: str) -> Gold:
    """Read a gold cell. Blank answers are left out, so a blank cell has no answers.

    A cell is plain text, answers joined by ``|``, or a JSON list of answers in which an
    inner list is one answer of several spans. SQuAD's ``{"text": [...]}`` is such a list.

    Examples
    --------
    >>> parse_gold("12.25"), parse_gold("8|eighth"), parse_gold("P(A|B)")
    ((('12.25',),), (('8',), ('eighth',)), (('P(A|B)',),))
    >>> parse_gold('[["Kent", "Essex"], "both counties"]')
    (('Kent', 'Essex'), ('both counties',))
    """
    if "|" not in cell and not cell.startswith(("[", "{")):
        return ((cell,),) if cell.strip() else ()
    listed = _listed(cell)
    if listed is None:
        return _answers(_alternatives(cell))
    return _answers(listed)


def gold_cell(answers: Iterable[str | Sequence[str]]) -> str:
    """Write right answers, each a text or a sequence of spans, as `parse_gold` reads them.

    Examples
    --------
    >>> gold_cell(["12.25", "12.25"]), gold_cell([["Kent", "Essex"], "both"])
    ('12.25', '[["Kent", "Essex"], ["both"]]')
    """
    gold = _answers(answers)
    if not gold:
        return ""
    plain = gold[0][0]
    return plain if parse_gold(plain) == gold else json.dumps(gold, ensure_ascii=False)


def gold_text(cell: str) -> str:
    """Return the first right answer, as a few-shot example shows it.

    Examples
    --------
    >>> gold_text('[["Kent", "Essex"], "both"]')
    'Kent, Essex'
    """
    gold = parse_gold(cell)
    return ", ".join(span.strip() for span in gold[0]) if gold else ""


def text_list(cell: str) -> tuple[str, ...] | None:
    """Return the texts of a cell that is a flat list of them, else ``None``."""
    value = literal(cell)
    return tuple(value) if isinstance(value, list) and value and _are_texts(value) else None


def _answers(answers: Iterable[str | Sequence[str]]) -> Gold:
    spans = ((answer,) if isinstance(answer, str) else tuple(answer) for answer in answers)
    return tuple(dict.fromkeys(answer for answer in spans if "".join(answer).strip()))


def _alternatives(cell: str) -> list[str]:
    """Split at ``|``, unless it is a shell's pipe, an absolute value or inside brackets."""
    parts = cell.split("|")
    whole = len(parts) == 1 or "\n" in cell or any(map(_is_fragment, parts))
    return [cell] if whole else parts


def _is_fragment(part: str) -> bool:
    unbalanced = sum(map(part.count, "([{")) != sum(map(part.count, ")]}"))
    return not part or part.endswith(" ") or unbalanced


def _listed(cell: str) -> list[str | Sequence[str]] | None:
    value = literal(cell)
    if isinstance(value, dict):
        value = value.get("text")
    if isinstance(value, list) and all(isinstance(x, str) or _are_texts(x) for x in value):
        return value or None
    return None


def _are_texts(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(text, str) for text in value)


def literal(cell: str) -> object:
    """Parse JSON, or the Python spelling in which pandas saves a list."""
    if cell[:1] + cell[-1:] not in ("[]", "{}"):
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None
