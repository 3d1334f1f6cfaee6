"""What a run in rounds says as it goes, and at its end."""

from collections.abc import Iterator, Sequence

from shotstats.analysis.results import Comparison, Comparisons
from shotstats.analysis.scale import RATE
from shotstats.analysis.sequential.halving import Pick, Standing
from shotstats.analysis.sequential.shortage import Shortage
from shotstats.design.factors import DEFAULT_DESIGN, PHRASE, SET
from shotstats.design.notes import Note
from shotstats.errors import count
from shotstats.reports.document.blocks import Block, Paragraph, Tabular, Verbatim
from shotstats.reports.document.numbers import Units
from shotstats.reports.topics.design import join, quoted

_MOST_SHOWN = 6


def round_line(result: Comparisons, model: str) -> str:
    """One look at one model: its size, and each interval. Of many, the widest open ones."""
    rows = [each for each in result.deciding if each.group.get("model") == model]
    if not rows:
        return f"{model}: nothing to compare yet"
    scope, units = max(rows, key=lambda each: each.n_pairs).scope, Units(result.scale)
    size = [count(scope.n_sets, "set")] * bool(scope.n_sets) + [count(scope.n_items, "item")]
    if rest := max(len(rows) - _MOST_SHOWN, 0):
        rows.sort(key=lambda each: (each.verdict != "inconclusive", each.low - each.high))

    def told(each: Comparison) -> str:
        verdict = "" if each.verdict == "inconclusive" else f" {each.verdict}"
        effect = (
            f"{units.number(each.estimate, signed=True)} ({units.interval(each.low, each.high)})"
        )
        return f"{each.level}{_at_shots(each, result)} {effect}{verdict}"

    parts = [*map(told, rows[:_MOST_SHOWN]), *[f"{rest:,} more"] * bool(rest)]
    return f"{model}, {', '.join(size)}: {'; '.join(parts)}"


def shortage_note(
    each: Comparison, short: Shortage, result: Comparisons, *, given_up: bool
) -> Note:
    """Say what a contrast is short of, and how much would do."""
    needs = [
        f"about {_rounded(needed):,} {DEFAULT_DESIGN[name].plural} in place of {has:,}"
        for name, (has, needed) in short.needs.items()
    ]
    remedies = [f"{quoted(short.single)} needs as many paraphrases too."] * bool(short.single)
    if PHRASE.name not in short.needs and SET.name in short.needs:
        remedies.append("More sets need a larger file of examples.")
    opening = "There is too little to decide {level}"
    if not given_up:
        opening = "Only a large difference can decide {level}: there is too little to show that "
        opening += "it is within {margin}"
    return Note(
        "shortage",
        opening + ". That takes {needs}, or a larger margin.{remedies}",
        level=_named(each, result),
        margin=Units(result.scale).size(result.question.margin or 0),
        needs=join(needs) if needs else "more items",
        remedies="".join(f" {text}" for text in remedies),
    )


def groups_note(each: Comparison, column: str, result: Comparisons) -> Note:
    """Say that a contrast was given up because its verdict depends on a column's few groups."""
    return Note(
        "few_groups",
        "The run left {level} undecided, as its effect differs between the groups of {column}. "
        "If those are all the groups that you care about, add fixed = [{column}] under [analysis].",
        level=_named(each, result),
        column=quoted(column),
    )


def cut_line(ranked: Sequence[Standing], n_kept: int) -> str:
    """One cut of the halving."""
    lead = ranked[0]
    return (
        f"After {count(lead.n_rows, 'prediction')} each, {quoted(lead.name)} leads at "
        f"{Units(RATE).value(lead.mean)}. Keeping {n_kept:,} of {len(ranked):,}."
    )


def standing_blocks(standings: Sequence[Standing]) -> Iterator[Block]:
    """How far each candidate came."""
    yield Tabular.from_columns(
        [
            ("candidate", "l", [each.name for each in standings]),
            ("predictions", "r", [f"{each.n_rows:,}" for each in standings]),
            ("score", "r", [Units(RATE).value(each.mean) for each in standings]),
        ]
    )
    yield Paragraph("These scores only picked the winner. They flatter it, so do not quote them.")


def ship_blocks(pick: Pick) -> Iterator[Block]:
    """The prompt to ship, and how sure that is."""
    level, baseline = quoted(pick.level), quoted(pick.baseline)
    found = {
        "better": f"{level} beat {baseline}",
        "worse": f"even the best candidate, {level}, lost to {baseline}",
        "equivalent": f"{level} was within the margin of {baseline}, so either will do",
        "inconclusive": f"{level} and {baseline} were too close to call",
    }[pick.verdict]
    drawn = "The examples below are one random set, like those that it was measured with."
    yield Paragraph(f"On fresh data, {found}.", drawn * pick.drawn_examples)
    yield Verbatim(pick.prompt, f"--- The prompt to ship: {pick.wording} ---")


def _named(each: Comparison, result: Comparisons) -> str:
    return f"{quoted(each.level)}{_at_shots(each, result)} on {each.group.get('model')}"


def _at_shots(each: Comparison, result: Comparisons) -> str:
    several = len({row.group.get("shots") for row in result.deciding}) > 1
    return f" at {count(int(str(each.group.get('shots', 0))), 'shot')}" * several


def _rounded(n: int) -> int:
    """Round up to two digits."""
    step = 10 ** max(len(str(n)) - 2, 0)
    return int(-(-n // step) * step)
