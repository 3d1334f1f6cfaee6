"""The luck in picking the best level."""

from collections.abc import Sequence

from shotstats.analysis.diagnostics.selection import Selection
from shotstats.errors import count
from shotstats.reports.document.blocks import Paragraph, Section, Tabular
from shotstats.reports.document.numbers import Units, chance
from shotstats.reports.results import Results
from shotstats.reports.topics.design import quoted
from shotstats.reports.topics.prose import singular, where
from shotstats.reports.topics.tables import numbers, tabular


def selection_section(results: Results) -> Section:
    """The best level's gain on sets that were not used to choose it."""
    picks, noun = results.diagnosis.selection, singular(results.question.factor)
    if all(pick.best == results.question.baseline for pick in picks):
        return Section("", [])
    units, (pick,) = Units(results.summary.scale), results.in_focus(picks)
    lead = f"{quoted(pick.best)} leads, at {units.difference(pick.gain)} from the baseline"
    if pick.best == results.question.baseline:
        lead = "the baseline leads"
    text = Paragraph(
        f"Over {count(pick.n_sets, 'set')}{where(pick.group, results)}, {lead}.",
        f"To see how much of that is luck, the best {noun} was picked on a random half of the "
        f"sets, {pick.n_splits:,} times. On average the pick was at "
        f"{units.difference(pick.chosen_gain)} there, and at "
        f"{units.difference(pick.held_out_gain)} on the other half.",
        f"The pick was {quoted(pick.best)} in {chance(pick.picks.get(pick.best, 0))} of the tries.",
        "Both halves have the same items, so any luck in the items remains.",
    )
    tables = [_table(picks, results)] if len(picks) > 1 else []
    return Section(f"Does the best {noun} hold up on other sets?", [text, *tables])


def _table(picks: Sequence[Selection], results: Results) -> Tabular:
    units, names = Units(results.summary.scale), [*results.groups.columns, "best"]
    rows = [
        [
            *results.groups.cells(each.group),
            each.best,
            *map(units.difference, (each.gain, each.chosen_gain, each.held_out_gain)),
        ]
        for each in picks
    ]
    header = [*names, "on all sets", "on the choosing half", "on the other half"]
    caption = "The best level's difference from the baseline, and a pick's from half the sets."
    return tabular(
        "selection", caption, Tabular(header, rows, "l" * len(names) + "rrr"), numbers(picks)
    )
