"""Words for groups, designs and outcomes, shared by every command's text."""

from collections.abc import Iterable, Sequence

from shotstats.analysis.question import Question
from shotstats.analysis.results import Group, Scope
from shotstats.design.columns import NORMALISED
from shotstats.design.factors import (
    CLUSTER,
    DEFAULT_DESIGN,
    ITEM,
    JUDGE,
    ORDER,
    ROW,
    SET,
    TASK,
    Design,
)
from shotstats.errors import count

_OUTCOMES = {
    "correct": "accuracy",
    "correct_calibrated": "calibrated accuracy",
    "correct_norm": "length-normalised accuracy",
    "log_odds": "the log-odds",
    "log_odds_calibrated": "the calibrated log-odds",
}


def outcome_name(question: Question) -> str:
    """What a sentence calls the outcome."""
    return _OUTCOMES.get(question.outcome, question.outcome)


def scoring_name(outcome: str) -> str:
    """What a sentence calls one of two outcomes that differ in allowing for an option's length."""
    return f"{'length-normalised' if outcome.endswith(NORMALISED) else 'plain'} scores ({outcome})"


def term_name(term: str, design: Design = DEFAULT_DESIGN) -> str:
    """What a sentence calls a variance term. A nested factor stands for its parent too.

    Examples
    --------
    >>> term_name("set:order"), term_name("wording:set:order")
    ('order', 'wording × order')
    """
    names = term.split(":")
    parents = {design[name].nested_in for name in names if name in design}
    return " × ".join(name for name in names if name not in parents)


def term_noun(term: str, design: Design) -> str:
    """What a methods paragraph calls a variance term.

    Examples
    --------
    >>> [term_noun(term, DEFAULT_DESIGN) for term in ("set", "set:order", "set:item")]
    ['example set', 'order within set', 'set × item']
    """
    name = term_name(term, design)
    if name not in design:
        return name
    return design[name].noun + (f" within {design[name].nested_in}" if name != term else "")


def quoted(name: object) -> str:
    """A user's name for something, set off from the sentence around it."""
    return f'"{name}"'


def join(parts: Sequence[str]) -> str:
    """Join with commas and a last "and"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def some(names: Sequence[str]) -> str:
    """Join a few names, and count the rest."""
    names = list(dict.fromkeys(names))
    return join(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3:,} more"])


def prefixed(opening: str, sentence: str) -> str:
    """Put ``opening`` and a colon before a sentence."""
    return f"{opening}: {sentence[0].lower()}{sentence[1:]}"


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
    parts = []
    for name, n in scope.counts.items():
        if name == ORDER.name:
            parts.append(f"{'all ' * scope.all_orders}{n:,} orders a set" * (n > 1))
        elif name in (SET.name, ITEM.name, ROW) or n > 1:
            size = count(n, name if name in (SET.name, ROW) else scope.design[name].noun)
            is_own = name in scope.unpaired and name != ROW
            parts.append(f"{'at least ' * (n > 1)}{size} a side" if is_own else size)
    return join([part for part in parts if part]) or "one value"


def plurals(names: Iterable[str], design: Design) -> str:
    """The factors ``names`` in a sentence, such as "example sets and items"."""
    return join([design[name].plural for name in names])


def scope_sentence(scope: Scope, *also_fixed: str) -> str:
    """Say what an interval generalises to, and what it does not."""
    if ROW in scope.sampled:
        return (
            "No column names a set or an item, so the rows are taken as independent. If they "
            "share items or example sets, say so with --column item=NAME or --column set=NAME."
        )
    fixed = []
    for factor in (each for each in scope.design if each.name not in scope.sampled):
        if factor.name == ITEM.name:
            fixed += [f"these {factor.plural}"] * (CLUSTER.name not in scope.sampled)
        elif scope.count(factor) > 1 and not factor.nested_in:
            fixed.append(f"these {factor.plural}")
        elif factor.name == SET.name and scope.n_sets:
            fixed.append(f"this {factor.noun}")

    new, only = plurals(scope.sampled, scope.design), join([*fixed, *also_fixed])
    sentences = [f"The result applies to other {new} like these."] if new else []
    sentences += [f"{'It' if new else 'The result'} covers {only} only."] if only else []
    is_one_prompt = not scope.n_sets and scope.n_phrases < 2
    return " ".join([*sentences, *["A rewording may behave differently."] * is_one_prompt])


def size_fields(scope: Scope) -> dict[str, int]:
    """The counts that a result's row gives; 0 where a factor does not apply."""
    counts = {f"n_{factor.name}s": scope.count(factor) for factor in (SET, CLUSTER, JUDGE)}
    tasks = {"n_tasks": scope.count(TASK)} if scope.count(TASK) else {}
    return tasks | counts | {"n_items": scope.n_items, "n_phrases": scope.n_phrases}


def scope_fields(scope: Scope) -> dict[str, object]:
    """A scope for JSON, with a count for every factor."""
    counts = {f"n_{factor.name}s": scope.count(factor) for factor in scope.design}
    named = {
        name: getattr(scope, name)
        for name in ("sampled", "unpaired", "evened", "counted", "all_orders")
    }
    return counts | {"n_items": scope.n_items} | named
