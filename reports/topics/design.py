"""Words for groups, designs and outcomes, shared by every command's text."""

from collections.abc import Iterable, Sequence

from shotstats.analysis.question import Question
from shotstats.analysis.results import Group, Scope
from shotstats.errors import count
from shotstats.reports.document.terminal import visible

_OUTCOMES = {
    "correct": "accuracy",
    "correct_calibrated": "calibrated accuracy",
    "log_odds": "the log-odds",
    "log_odds_calibrated": "the calibrated log-odds",
}
_PLURALS = {"phrase": "paraphrases", "set": "example sets", "order": "orders", "item": "items"}
_TERMS = {"set:order": "order", "set:item": "set × item"}


def outcome_name(question: Question) -> str:
    """What a sentence calls the outcome."""
    return _OUTCOMES.get(question.outcome, question.outcome)


def term_name(term: str) -> str:
    """What a sentence calls a variance term.

    Examples
    --------
    >>> term_name("set:order"), term_name("wording:set:order")
    ('order', 'wording × order')
    """
    return _TERMS.get(term, term.replace("set:order", "order").replace(":", " × "))


def quoted(name: object) -> str:
    """A user's name for something, set off from the sentence around it."""
    return f'"{name}"'


def join(parts: Sequence[str]) -> str:
    """Join with commas and a last "and"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def paragraph(sentences: Iterable[str]) -> str:
    """Lay out sentences for a terminal, one a line, leaving out the empty ones."""
    return "\n".join(visible(sentence) for sentence in sentences if sentence)


def varying(groups: Iterable[Group]) -> list[str]:
    """The columns that tell ``groups`` apart."""
    groups = list(groups)
    names = dict.fromkeys(name for group in groups for name in group)
    return [name for name in names if len({group.get(name) for group in groups}) > 1]


def group_name(group: Group, columns: Iterable[str] | None = None) -> str:
    """Name a group by ``columns``, or by all that it has.

    Examples
    --------
    >>> group_name({"model": "gpt2", "shots": 4})
    'model gpt2, shots 4'
    """
    names = group if columns is None else [name for name in columns if name in group]
    return ", ".join(f"{name} {group[name]}" for name in names)


def design_size(scope: Scope) -> str:
    """The counts of a design, such as "10 sets, 2 orders a set and 200 items"."""
    orders = f"all {scope.n_orders:,} orders" if scope.all_orders else f"{scope.n_orders:,} orders"
    parts = [
        count(scope.n_phrases, "paraphrase") if scope.n_phrases > 1 else "",
        count(scope.n_sets, "set") if scope.n_sets else "",
        f"{orders} a set" if scope.n_orders > 1 else "",
        count(scope.n_items, "row" if "row" in scope.sampled else "item") if scope.n_items else "",
    ]
    return join([part for part in parts if part]) or "one value"


def scope_sentence(scope: Scope) -> str:
    """Say what an interval generalises to, and what it does not."""
    if "row" in scope.sampled:
        return (
            "No column names a set or an item, so the rows are taken as independent. If they "
            "share items or example sets, say so with --column item=NAME or --column set=NAME."
        )
    fixed = []
    if "phrase" not in scope.sampled:
        several = scope.n_phrases > 1
        fixed.append(
            "these paraphrases" if several else "" if scope.n_sets else "this exact prompt"
        )
    if scope.n_sets == 1:
        fixed.append("this example set")
    if "item" not in scope.sampled:
        fixed.append("these items")
    new = join([_PLURALS[name] for name in scope.sampled])
    only = join([part for part in fixed if part])
    if not new:
        return f"The result speaks of {only} only."
    return f"The result speaks of new {new} drawn as these were" + (
        f", and of {only} only." if only else "."
    )
