"""Where a reply or a worked solution marks its final answer."""

import re
from collections.abc import Iterator

from shotstats.metrics.gold import gold_cell, parse_gold

# These are matched against lower-case text. Each opens with a literal, which is found quickly.
_JSON_FIELD = re.compile(
    r"""(?:answer|label|prediction)["']\s*:\s*\[?(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"',{}\[\]]+))"""
)
_BOXED = re.compile(r"\\(?:boxed|fbox) ?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}")
_TAGGED = re.compile(r"<(?:final_)?answer>\s*([^<]*+)</")
_SAYS = (
    r"(?: (?:to|for) (?:the|this|your) \w+| here| choice| option)?[*_]*"
    r"(?:,? (?:then|therefore),?)?(?: (?:is|(?:would|should|must|will) be)\b[*_]*:?| ?[:=\uff1a])"
)
# Each mark, under a text without which it need not be searched for.
_MARKS = {
    "box": _BOXED,
    "answer>": _TAGGED,
    "answer": re.compile(rf"answer(?:{_SAYS}|(?:(?<=final answer)|(?<=[#*] answer))[*_]*(?=\n))"),
    "答案": re.compile(r"答案(?:[是为][:\uff1a]?|[:\uff1a])"),
    # Four hashes also open a heading, which is neither a number nor the last line.
    "####": re.compile(r"####(?= *[-$]*[0-9][0-9,./]* *(?:\n|$)|[^\n#]*+\s*+$)"),
    # "A:" is no mark in a list of options.
    "\na:": re.compile(r"\na:(?![^\n]*+\s*+b:)"),
}
_REJECTED = ("wrong ", "incorrect ", "tempting ", "possible ", "naive ", "initial ", "previous ")
_SUPPOSED = re.compile(r"\b(?:if|unless|whether|might|may think|at first)\b[^.\n]*$")
_DENIAL = re.compile(r"[\s*_]*not\b(?! *\w+\W*$)|[\s*_]*not \(?[a-z]\b", re.IGNORECASE)
_REST = re.compile(r"[ \t]*+(?:\*+(?=\s))?[ \t]*+([^\n]*+)(?:\s*+([^\n]*+)(\n\S)?)?")
_SENTENCE_END = re.compile(r"[.!](?<![A-Z].)(?<![A-Z][a-z].)(?<!Mrs.)[*_]* +(?=[A-Z])")
_LOOK_BACK = 60


def marked_answers(text: str) -> Iterator[str]:
    r"""Yield what the text marks as its answer, the likeliest to be final first.

    That is a JSON field, then the last of ``\boxed``, ``<answer>``, "answer is", "Answer:",
    ``####`` and ``A:``. An answer that is only supposed ("if so, the answer is") comes last.
    """
    lower = lower_case(text)
    if '":' in lower or "':" in lower:
        for field in reversed(list(_JSON_FIELD.finditer(lower))):
            yield text[slice(*field.span(field.lastindex or 0))]
    marks = [
        mark for key, found in _MARKS.items() if key in lower for mark in found.finditer(lower)
    ]
    supposed, end = [], len(text)
    for mark in sorted(marks, key=re.Match.start, reverse=True):
        start = mark.start()
        answer = text[slice(*mark.span(1))] if mark.lastindex else _rest(text[mark.end() : end])
        end = start
        if not answer.strip() or lower.endswith(_REJECTED, 0, start) or _DENIAL.match(answer):
            continue
        if lower[start] == "a" and _SUPPOSED.search(lower, max(0, start - _LOOK_BACK), start):
            supposed.append(answer)
        else:
            yield answer
    yield from supposed


def marked_answer(text: str) -> str | None:
    r"""Return the answer that is marked as final, to the end of its sentence.

    Examples
    --------
    >>> marked_answer("Half of 8 is 4.\nThe answer is (B).")
    '(B).'
    """
    return next(map(first_sentence, marked_answers(text)), None)


def final_answer(text: str) -> str:
    """Return the answer marked as final, or else the text."""
    return marked_answer(text) or text


def final_gold(cell: str) -> str:
    """Reduce a gold cell of worked solutions to their final answers."""
    return gold_cell([list(map(final_answer, answer)) for answer in parse_gold(cell)])


def first_sentence(line: str) -> str:
    """Cut a line where its second sentence starts, but not after initials or "Dr."."""
    end = _SENTENCE_END.search(line)
    return line[: end.end()].rstrip() if end else line


def lower_case(text: str) -> str:
    """Return the text in lower case, with every character in its place."""
    return text.replace("İ", "I").lower()  # the one capital that becomes two characters


def _rest(text: str) -> str:
    """Return the rest of a mark's line, or the next line unless that opens the working."""
    match = _REST.match(text)
    assert match
    line, below, goes_on = match.groups("")
    if line.strip(" \r*_:$\\[("):
        return line.rstrip()
    working = below.rstrip(" \r*").endswith(":") or (goes_on and len(below.split()) > 2)
    return "" if working else below.rstrip()
