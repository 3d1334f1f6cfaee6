"""What changed: the items that each level fixed and broke."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from shotstats.analysis.diagnostics.items import ChangeCounts, Changes
from shotstats.analysis.question import Question
from shotstats.design.factors import ITEM, TASK
from shotstats.errors import count
from shotstats.reports.document.blocks import (
    Block,
    Filterable,
    Paragraph,
    Section,
    Tabular,
    TextColumn,
)
from shotstats.reports.document.numbers import Units, number
from shotstats.reports.topics.design import outcome_name, quoted
from shotstats.reports.topics.prose import singular, where
from shotstats.reports.topics.sorting import by_interest, leader, row_key
from shotstats.reports.topics.tables import MAIN_ROWS, columns, numbers, tabular

if TYPE_CHECKING:
    from shotstats.reports.results import Results

#: The columns that hold text, and their headings.
QUOTED = {
    "text": "Text",
    "right_answer": "Right answer",
    "baseline_answer": "Answer before",
    "level_answer": "Answer after",
}

_LUCK = "Some changes are luck, so read them as examples and leave the verdict to the interval."
_IDS = ("cluster", "cluster_number", "item", "item_number")
_TITLE, _NAME = "What changed", "changes"
# The most rows on paper and in the browser, without text and with it; and a text's characters.
_PAPER_ROWS, _BROWSER_ROWS = (40, 20), (5000, 1500)
_PAPER_TEXT, _BROWSER_TEXT = 240, 600


def change_words(changes: Changes, question: Question) -> tuple[str, str]:
    """What the list calls a change for the worse, and one for the better."""
    if question.better == "unknown":
        return "lower", "higher"
    return ("broken", "fixed") if _is_plain(changes) else ("worse", "better")


def changes_sentence(results: "Results") -> str:
    """The two counts of the leading contrast; empty if its items are not paired."""
    changes, result = results.changes, results.main_comparisons
    if not changes or not result:
        return ""
    lead = row_key(leader(result))
    if (each := next((c for c in changes.counts if row_key(c) == lead), None)) is None:
        return ""
    level, items = quoted(each.level) + where(each.group, results), count(each.n_items, ITEM.noun)
    worse, better = change_words(changes, results.question)
    if not each.n_better + each.n_worse:
        both = f"scored the same as {quoted(each.baseline)} on each of the {items}"
    elif better == "fixed":
        both = f"fixed {each.n_better:,} of the {items} and broke {each.n_worse:,}"
    else:
        both = f"scored {better} on {each.n_better:,} of the {items} and {worse} on "
        both += f"{each.n_worse:,}"
    both += ", on average over each item's answers" * (each.most_pairs > 1)
    return f"{level} {both}{', going by the judge alone' * bool(results.question.checks)}."


def changes_sections(results: "Results") -> list[Section]:
    """Return the section, if the table names its items."""
    changes, result = results.changes, results.comparisons
    if not changes:
        scopes = [each.scope for each in result.comparisons] if result else []
        apart = any(ITEM.name in scope.unpaired and not scope.counted for scope in scopes)
        why = "The two sides were scored on different items, so no item can be called changed."
        return [Section(_TITLE, [Paragraph(why)])] * apart
    blocks: list[Block] = [
        Paragraph(changes_sentence(results), _LUCK * bool(len(changes.items))),
        Paragraph(*_explanation(changes, results)),
    ]
    blocks += [_counts_table(changes, results)] if len(changes.counts) > 1 else []
    blocks += [_listing(changes, results)] if len(changes.items) else []
    return [Section(_TITLE, blocks)]


def on_paper(changes: Changes, results: "Results") -> pd.DataFrame:
    """The largest changes of the leading contrast in each direction, and then of the next."""
    place, rank = _standing(changes, results)
    return _first(changes, place, np.lexsort((rank, place)), _PAPER_ROWS)


def _in_browser(changes: Changes, results: "Results") -> pd.DataFrame:
    """As many of the largest changes of each contrast, in each direction."""
    place, rank = _standing(changes, results)
    return _first(changes, place, np.lexsort((place, rank)), _BROWSER_ROWS)


def _standing(changes: Changes, results: "Results") -> tuple[np.ndarray, np.ndarray]:
    """Each row's contrast by its interest, and the row's rank among changes of its direction."""
    places = np.argsort(_by_interest(changes, results))
    rank = changes.items.groupby([changes.items.index, "change"], observed=True).cumcount()
    return places[changes.items.index], rank.to_numpy()


def _first(
    changes: Changes, place: np.ndarray, order: np.ndarray, limits: tuple[int, int]
) -> pd.DataFrame:
    kept = order[: limits[any(name in changes.items for name in QUOTED)]]
    return changes.items.iloc[kept[np.lexsort((kept, place[kept]))]]


def _by_interest(changes: Changes, results: "Results") -> list[int]:
    result = results.main_comparisons
    keys = dict.fromkeys(map(row_key, [leader(result), *by_interest(result)] if result else []))
    rank = {key: at for at, key in enumerate(keys)}
    ranks = [rank.get(row_key(each), len(rank)) for each in changes.counts]
    return sorted(range(len(ranks)), key=ranks.__getitem__)


def _is_single(changes: Changes) -> bool:
    return all(each.most_pairs == 1 for each in changes.counts)


def _is_plain(changes: Changes) -> bool:
    """Whether every change is from one yes to one no, or back."""
    return changes.is_yes_no and _is_single(changes)


def _explanation(changes: Changes, results: "Results") -> Iterator[str]:
    question, items = results.question, changes.items
    if not _is_single(changes):
        yield (
            "Each item was answered several times, so the table says in what share of its pairs "
            f"it changed. A pair is one answer with each {singular(question.factor)}, alike in "
            "whatever else the two share, such as the examples."
        )
    rows = results.comparisons.comparisons if results.comparisons else ()
    if question.checks or any(each.scope.evened for each in rows):
        yield "These are the judges' scores as they were given, with no correction."
    if not len(items):
        return
    if "item_number" in items:
        within = " in each task" * (TASK.name in items)
        yield (
            f"No column has ids to show, so items are numbered from 1{within}, in the order in "
            "which they first appear."
        )
    elif any(not part.data.id for m in results.manifests for part in m.study.parts.values()):
        yield "Items go by their row in the data, from 0; the study's data.id can name a column."
    if "cluster_number" in items:
        yield "Clusters are numbered from 1, in the order in which they first appear."
    if not results.include_text:
        yield "Add --include-text to see each item's text and both answers."
    elif "level_answer" in items and not _is_single(changes):
        yield "The answers that are quoted are those of a pair that changed most."


def _counts_table(changes: Changes, results: "Results") -> Tabular:
    rows: list[ChangeCounts] = [changes.counts[at] for at in _by_interest(changes, results)]
    worse, better = change_words(changes, results.question)
    table = columns(
        rows,
        results,
        {
            ITEM.plural: lambda each: number(each.n_items),
            better: lambda each: number(each.n_better),
            worse: lambda each: number(each.n_worse),
            "same": lambda each: number(each.n_items - each.n_better - each.n_worse),
        },
    )
    caption = f"How many items changed against {quoted(results.question.baseline)}."
    return tabular("change-counts", caption, table, numbers(rows), most=MAIN_ROWS)


def _listing(changes: Changes, results: "Results") -> Filterable:
    question, total = results.question, len(changes.items)
    paper, browser = on_paper(changes, results), _in_browser(changes, results)
    names = _name_columns(changes, results)
    table, fuller = (
        Tabular.from_columns(_columns(rows, names, changes, results, longest))
        for rows, longest in ((paper, _PAPER_TEXT), (browser, _BROWSER_TEXT))
    )
    level = f"each {singular(question.factor)}"
    level = level if "level" in names else quoted(changes.counts[0].level)
    caption = (
        f"The items whose {outcome_name(question).removeprefix('the ')} changed from "
        f"{quoted(question.baseline)} (before) to {level} (after)"
        f"{'' if _is_plain(changes) else ', the largest changes first'}."
    )
    details = sum(name in changes.items for name in QUOTED)
    whole = f"tables/{_NAME}.csv has all {total:,}{', with their whole text' * bool(details)}."
    lead = ", from the leading comparison on" * (len(changes.counts) > 1)
    more = f"These are the largest changes each way{lead}; there are {total - len(paper):,} more. "
    most = f"This page holds the {len(browser):,} largest changes, shared among the comparisons. "
    return Filterable(
        table=replace(table, name=_NAME, caption=caption, data=changes.items, details=details),
        note=f"{more * (len(paper) < total)}report.html can filter the list, and {whole}",
        rows=fuller.rows,
        rows_note=most * (len(browser) < total) + whole,
        choices=[at for at, name in enumerate(names) if name not in _IDS],
    )


def _name_columns(changes: Changes, results: "Results") -> list[str]:
    """The columns that tell the rows apart."""
    items, several = changes.items, len({each.level for each in changes.counts}) > 1
    groups = [f"by_{name}" if f"by_{name}" in items else name for name in results.groups.columns]
    ids = [name for name in _IDS if name in items and name not in groups]
    return [*ids, *groups, *["level"] * several, "change"]


def _columns(
    rows: pd.DataFrame, names: Sequence[str], changes: Changes, results: "Results", longest: int
) -> Iterator[TextColumn]:
    question, units = results.question, Units(results.summary.scale)
    for name in names:
        cells = ["" if pd.isna(each) else results.groups.value(name, each) for each in rows[name]]
        yield question.factor if name == "level" else name.replace("_", " "), "l", cells
    is_plain = _is_plain(changes)
    is_accuracy = outcome_name(question).endswith(("accuracy", "acc", "acc_norm"))
    words = ("wrong", "right") if is_accuracy else ("no", "yes")
    for heading, name in ("before", "baseline_mean"), ("after", "level_mean"):
        values = rows[name].tolist()
        yield heading, "r", [words[int(v)] if is_plain else units.value(v) for v in values]
    if not changes.is_yes_no:
        yield "difference", "r", list(map(units.difference, rows["difference"]))
    if not _is_single(changes):
        worse, better = change_words(changes, question)
        if changes.is_yes_no and question.better != "unknown":
            worse, better = "broken", "fixed"
        yield f"{better} in", "r", list(map(_share, rows["share_better"]))
        yield f"{worse} in", "r", list(map(_share, rows["share_worse"]))
        yield "pairs", "r", list(map(number, rows["n_pairs"]))
    for name in (name for name in QUOTED if name in rows):
        texts = (" ".join(each.split()) if name == "text" else each for each in rows[name])
        yield QUOTED[name], "l", [_cut(text, longest) for text in texts]


def _share(value: float) -> str:
    """Write a share so that none and all are never rounded to."""
    return "<1%" if 0 < value < 0.01 else ">99%" if 0.99 < value < 1 else f"{value:.0%}"


def _cut(text: str, longest: int) -> str:
    """Leave out the middle, as a reply often ends with its answer."""
    half = longest // 2
    return text if len(text) <= longest + 10 else f"{text[:half]} […] {text[-half:]}"
