"""The words for each finding of an audit, and for its examples."""

from shotstats.analysis.audit.results import Example, FaultKind, Finding
from shotstats.analysis.results import Group
from shotstats.reports.document.blocks import Paragraph
from shotstats.reports.document.numbers import number

_LONGEST_QUOTE = 56

_WORDS: dict[FaultKind, tuple[str, str]] = {
    "lost_to_normalisation": (
        "Right answers lost to normalisation",
        "They are marked down for how they are written",
    ),
    "credited_by_normalisation": (
        "Wrong answers credited by normalisation",
        "The scorer cannot see what makes them wrong",
    ),
    "cut_by_stop": (
        "Answers cut by the stop string",
        "They break off within a word or number, or on the way to the gold answer",
    ),
    "stop_inside_gold": (
        "Gold answers that hold the stop string",
        "No model can write them in full",
    ),
    "run_on": ("Run-on answers", "The text that follows the answer is scored with it"),
    "missed_final_answer": (
        "Final answers missed by the scorer",
        "What they mark as their answer is right, but gets no credit",
    ),
    "out_of_tokens": ("Answers cut by the token limit", "They end before the answer is complete"),
    "reasoning_scored": (
        "Reasoning taken for the answer",
        "It is scored with the answer, or a stop string falls inside it",
    ),
    "misread_label": ("Misread labels", "The label that they name contradicts their logged score"),
    "unreadable": (
        "replies with no answer to read",
        "They give none, or several, or never finish reasoning",
    ),
    "no_final_answer": (
        "wrong solutions that mark no final answer",
        "The stop string may have ended them too soon",
    ),
    "empty": (
        "empty answers",
        "This happens when a model opens with a line break and that is the stop string",
    ),
    "buried": (
        "answers scored 0 that hold the gold answer among other words",
        "Read some to judge whether they are right",
    ),
    "falls_with_length": (
        "answers marked down for length",
        "Among the answers that hold the gold answer, score falls with length",
    ),
    "type_never_right": (
        "answers of a type that nobody gets right",
        "Not one of them has a full score",
    ),
}


def finding_paragraph(finding: Finding, n: int) -> Paragraph:
    """Say what was found among ``n`` answers. It quotes none of them."""
    what, why = _WORDS[finding.kind]
    label = "at {!r}" if finding.kind in ("cut_by_stop", "stop_inside_gold") else "{}"
    details = "; ".join(f"{label.format(name)}: {k:,}" for name, k in finding.details.items())
    return Paragraph(
        f"{why} ({details})." if details else f"{why}.",
        lead=f"{'' if finding.proven else 'Warning sign, '}{what}: {finding.count:,} of {n:,}.",
    )


def example_lines(finding: Finding, *, include_text: bool) -> list[str]:
    """Write a line for each example: where it is, and its score as reported and repaired."""
    return [_example_line(example, include_text) for example in finding.examples]


def system_name(system: Group) -> str:
    """Name a system or task by the values that tell it from the others."""
    parts = (f"{value} shots" if name == "shots" else str(value) for name, value in system.items())
    return ", ".join(parts) or "all"


def _example_line(example: Example, include_text: bool) -> str:
    place = f"row {example.row}" if example.item is None else f"item {_clipped(example.item)}"
    if example.item is not None and not (include_text or example.item.isdigit()):
        place = f"row {example.row}"  # the item may be named by its question
    place += f" ({system_name(example.system)})" if example.system else ""
    scores = number(example.reported, 2)
    if example.repaired != example.reported:
        scores += f", repaired {number(example.repaired, 2)}"
    if not include_text:
        return f"{place}: scored {scores}"
    rest = f" (goes on {_clipped(example.rest)!r})" if example.rest else ""
    said, wanted = _clipped(example.output), _clipped(example.gold)
    return f"{place}: {said!r}{rest} for {wanted!r}; scored {scores}"


def _clipped(text: str) -> str:
    """Keep both ends of a long text, since either may hold the answer."""
    half = _LONGEST_QUOTE // 2
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:half]}…{text[1 - half :]}"
