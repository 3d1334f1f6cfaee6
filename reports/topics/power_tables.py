"""Tables of plans and designs, and the whole of what `shotstats power` prints."""

import math
from collections.abc import Callable, Sequence

from shotstats.analysis.planning.results import (
    RANGE_ALPHA,
    Plan,
    Plans,
    Search,
)
from shotstats.analysis.planning.sizing import MOST
from shotstats.reports.document.blocks import Tabular
from shotstats.reports.document.numbers import chance, confidence, number
from shotstats.reports.document.terminal import to_text, visible
from shotstats.reports.topics.comparisons.sentences import MOST_PARAGRAPHS
from shotstats.reports.topics.design import (
    outcome_name,
    paragraph,
    quoted,
    varying,
)
from shotstats.reports.topics.power_text import (
    aim,
    assumption_sentences,
    design_phrase,
    goal_phrase,
    need_sentence,
    search_sentence,
    units_for,
    weakness_sentence,
)
from shotstats.reports.topics.run_text import duration

_NONE = "–"
_KINDS = {"planned": "as planned", "shared": "shared items", "per set": "own items"}


def plans_table(result: Plans) -> Tabular:
    """One row a contrast. A column that no plan has a value for is left out."""
    plans, goal = result.plans, result.goal
    widths = [each.planned.half_width for each in plans if each.planned]
    units = units_for(min(widths, default=0), scale=result.scale)
    points = units.heading("")

    def achieved(name: str, write: Callable[[float], str]) -> list[str]:
        values = (getattr(each.planned, name, None) for each in plans)
        return [_NONE if value is None else write(value) for value in values]

    names = varying(each.pilot.group for each in plans)
    text = {name: [str(each.pilot.group.get(name, "")) for each in plans] for name in names}
    if result.question:
        text[result.question.factor] = [str(each.pilot.level) for each in plans]
    numbers = {
        "sets": [_count_cell(each, "sets") for each in plans],
        "orders": [_count_cell(each, "orders") for each in plans],
        "items": [_count_cell(each, "items") for each in plans],
        "paraphrases": [_count_cell(each, "phrases") for each in plans],
        f"{confidence(RANGE_ALPHA)} range": [_range_cell(each) for each in plans],
        "chance" if goal.kind == "half_width" else "power": achieved("power", chance),
        "sign test power": achieved("sign_power", chance),
        f"CI ±{points}": achieved("half_width", units.number),
    }
    if any(each.given for each in plans):
        numbers[f"detectable{points}"] = achieved("detectable", lambda x: units.number(abs(x)))
    numbers = {name: cells for name, cells in numbers.items() if set(cells) != {_NONE}}
    rows = [list(row) for row in zip(*text.values(), *numbers.values(), strict=True)]
    return Tabular([*text, *numbers], rows, "l" * len(text) + "r" * len(numbers))


def _count_cell(plan: Plan, name: str) -> str:
    if name == plan.design.dimension and not plan.planned and not plan.given:
        beyond = f">{MOST[plan.design.dimension]:,}"
        return (
            "unknown" if plan.pilot.lack else beyond if plan.obstacle == "size" else "none enough"
        )
    design = plan.planned.design if plan.planned else plan.design
    applies = {"orders": design.sets, "phrases": design.phrases > 1}.get(name, True)
    value = getattr(design, name) if applies else 0
    return f"{value:,}{' a set' if name == 'items' and design.deck else ''}" if value else _NONE


def _range_cell(plan: Plan) -> str:
    if plan.low is None or plan.pilot.draws is None:
        return _NONE
    return f"{plan.low:,} to {number(plan.high or math.inf)}"


def designs_table(search: Search) -> Tabular:
    """The designs of the whole study, with their costs."""
    rows = [
        [
            _KINDS.get(kind, kind),
            f"{each.design.sets:,}" if each.design.sets else _NONE,
            f"{each.design.orders:,}" if each.design.sets else _NONE,
            f"{each.design.items:,}",
            f"{each.design.distinct_items:,}",
            f"{each.tokens:,.0f}",
            duration(each.seconds) if each.seconds else _NONE,
        ]
        for kind, each in search.options.items()
    ]
    return Tabular(
        ["design", "sets", "orders", "items a prompt", "items in all", "tokens", "time"],
        rows,
        "lrrrrrr",
    )


def power_text(result: Plans, caveats: Sequence[str] = ()) -> str:
    """What `shotstats power` prints."""
    goal, plans, pilot = result.goal, result.plans, result.plans[0].pilot
    title = "What a study can detect"
    if goal.size:
        all_given = all(each.given for each in plans)
        title = f"A study {(aim if all_given else goal_phrase)(goal, scale=result.scale)}"
    if result.question:
        seen = max((each.pilot.design for each in plans), key=lambda design: design.sets)
        title += f" ({outcome_name(result.question)} against {quoted(pilot.baseline)}; "
        title += f"pilot of {design_phrase(seen)})"
    blocks = [visible(title), to_text([plans_table(result)])]
    if len(plans) <= MOST_PARAGRAPHS:
        blocks += [paragraph([need_sentence(p, result), weakness_sentence(p)]) for p in plans]
    else:
        blocks.append(paragraph(need_sentence(each, result) for each in plans if each.obstacle))
    if found := result.search:
        blocks += [to_text([designs_table(found)]), search_sentence(found, result)]
    blocks.append(paragraph([*assumption_sentences(result), *caveats]))
    return "\n\n".join(filter(None, blocks))
