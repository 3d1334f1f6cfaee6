"""A row for each plan and each priced design: unrounded for JSON, and rounded for people."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, fields
from typing import Any

import pandas as pd

from shotstats.analysis.planning.results import (
    RANGE_ALPHA,
    Performance,
    Plan,
    Plans,
    Priced,
    Search,
)
from shotstats.analysis.planning.search import largest
from shotstats.analysis.planning.size import Size
from shotstats.design.factors import ITEM, ORDER, PHRASE, SET, TASK, Factor
from shotstats.reports.document.blocks import Tabular
from shotstats.reports.document.numbers import chance, confidence, duration, number
from shotstats.reports.topics.design import varying
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.power.sentences import held_counts, money, short_noun, units_for

_NONE = "–"
_KINDS = {"planned": "as planned", "shared": "shared items", "per set": "own items"}
_COUNTS = ("sets", "sets_low", "sets_high", "orders", "items", "phrases")


def plan_rows(result: Plans) -> pd.DataFrame:
    """One row a contrast, or the one row of a plain rate, whose judgments are its ``items``."""
    if rate := result.rate:
        row = dict.fromkeys(("level", *_COUNTS[:4])) | {"items": rate.judgments}
        names = ("power", "judgments", "formula", "rate", "effect", "half_width")
        return pd.DataFrame([row | {name: getattr(rate, name) for name in names}])
    if not result.plans:
        return pd.DataFrame(columns=["level", "baseline", *_COUNTS])
    rows = pd.DataFrame([with_group(each.pilot.group, _row(each)) for each in result.plans])
    whole = [name for name in rows.columns if name.endswith(("_low", "_high", "_needed"))]
    return rows.astype(dict.fromkeys([*_COUNTS, *whole], "Int64"))


def plan_fields(result: Plans) -> dict[str, Any]:
    """The JSON object's keys besides the rows."""
    if result.rate:
        return {"goal": asdict(result.goal)}
    extra: dict[str, Any] = {
        "caveats": result.caveats,
        "goal": asdict(result.goal) | {"size": result.goal.size or None},
        "details": [with_group(each.pilot.group, _details(each)) for each in result.plans],
    }
    if not result.plans:
        extra["detectable"] = result.detectable
    if found := result.search:
        options = {kind: {"kind": kind, **_priced(each)} for kind, each in found.options.items()}
        extra |= {"designs": list(options.values()), "best": found.best and options[found.best]}
    return extra


def _row(plan: Plan) -> dict[str, Any]:
    name, counts = _key(plan.size.solved), _counts(plan.planned.size if plan.planned else plan.size)
    if not plan.planned and not plan.given:
        counts[name] = None
        if plan.size.solved.name in plan.size.item_path:
            counts |= {"items": None, "distinct_items": None}
    row = {"level": plan.pilot.level, "baseline": plan.pilot.baseline, **dict.fromkeys(_COUNTS)}
    row |= {**counts, f"{name}_low": plan.low, f"{name}_high": plan.high, **_achieved(plan.planned)}
    larger = _counts(plan.enlarged.size) if plan.enlarged else {}
    return row | {
        "rough": plan.rough,
        "obstacle": _key(plan.obstacle) if isinstance(plan.obstacle, Factor) else plan.obstacle,
        "items_needed": larger.get("distinct_items"),
        "sets_needed": larger.get("sets"),
        "phrases_needed": larger.get("phrases"),
        "dollars": plan.dollars,
    }


def _details(plan: Plan) -> dict[str, Any]:
    population = plan.pilot.population.under(plan.size.orders)
    others = {name: getattr(plan, name) for name in ("enlarged", "cheaper", "as_piloted")}
    return {
        "level": plan.pilot.level,
        "variances": {term: each for term, each in population.variances.items() if each},
        "fitted": {term: each for term, each in population.measured.fitted.items() if each},
        "merged": plan.pilot.estimate.components.merged if plan.pilot.estimate else {},
        "power_range": plan.power_range,
        "least_items": plan.least_items,
        **{name: each and _counts(each.size) | _achieved(each) for name, each in others.items()},
    }


def _key(factor: Factor) -> str:
    return f"{factor.name}s"


def _counts(size: Size) -> dict[str, Any]:
    """A count that does not apply is ``None``."""
    return {
        "sets": size.sets or None,
        "orders": size.orders if size.sets else None,
        "items": size.items or None,
        "phrases": size.phrases,
        **{_key(factor): n for factor, n in held_counts(size).items()},
        "own_items": bool(size.item_pool),
        "distinct_items": size.distinct_items or None,
    }


def _achieved(performance: Performance | None) -> dict[str, Any]:
    names = (each.name for each in fields(Performance) if each.name != "size")
    return {name: getattr(performance, name, None) for name in names}


def _priced(priced: Priced) -> dict[str, Any]:
    costs = {"tokens": round(priced.tokens), "minutes": priced.seconds and priced.seconds / 60}
    counts = _counts(priced.size) | {"phrases": priced.phrases}
    return counts | costs | {"dollars": priced.dollars} | _achieved(priced.hardest)


def plans_table(result: Plans) -> Tabular:
    """One row a contrast."""
    plans, goal = result.plans, result.goal
    widths = [each.planned.half_width for each in plans if each.planned]
    units = units_for(min(widths, default=0), result.scale)

    def achieved(name: str, write: Callable[[float], str]) -> list[str]:
        values = (getattr(each.planned, name, None) for each in plans)
        return [_NONE if value is None else write(value) for value in values]

    names = varying(each.pilot.group for each in plans)
    text = {name: [str(each.pilot.group.get(name, "")) for each in plans] for name in names}
    if result.question:
        text[result.question.factor] = [str(each.pilot.level) for each in plans]
    factors = (SET, ORDER, ITEM, PHRASE, *(f for each in plans for f in held_counts(each.size)))
    numbers = {
        **{f"{short_noun(f)}s": [_count_cell(each, f) for each in plans] for f in factors},
        f"{confidence(RANGE_ALPHA)} range": [_range_cell(each) for each in plans],
        "chance" if goal.kind == "half_width" else "power": achieved("power", chance),
        "sign test power": achieved("sign_power", chance),
        units.heading("CI ±"): achieved("half_width", units.number),
    }
    if any(each.given for each in plans):
        numbers[units.heading("detectable")] = achieved(
            "detectable", lambda x: units.number(abs(x))
        )
    numbers["cost"] = [money(p.dollars) if p.planned and p.dollars else _NONE for p in plans]
    return _tabular(text, numbers)


def _count_cell(plan: Plan, factor: Factor) -> str:
    if factor.name == plan.size.solved.name and not plan.planned and not plan.given:
        beyond = f">{largest(plan.size).n:,}" if plan.obstacle == "size" else "no number"
        return "unknown" if plan.pilot.obstacle else beyond
    size, n = plan.size, _row(plan).get(_key(factor))
    if not n or (factor == PHRASE and n == 1):
        return _NONE
    if factor.name not in size.item_path:
        return f"{n:,}"
    return f"{n:,}" + (" a set" if size.item_pool else " a task" * bool(size.count(TASK)))


def _range_cell(plan: Plan) -> str:
    if plan.low is None or not plan.pilot.is_measured:
        return _NONE
    return f"{plan.low:,} to {number(plan.high or math.inf)}"


def designs_table(search: Search) -> Tabular:
    """The designs of the whole study, with their costs."""
    designs = list(search.options.values())

    def cells(values: Iterable[Any], write: Callable[[Any], str] = "{:,.0f}".format) -> list[str]:
        return [write(value) if value else _NONE for value in values]

    numbers = {
        "sets": cells(each.size.sets for each in designs),
        "orders": cells(each.size.sets and each.size.orders for each in designs),
        "items a prompt": cells(each.size.items for each in designs),
        "items in all": cells(each.size.distinct_items for each in designs),
        "paraphrases": cells(each.phrases for each in designs),
        "tokens": cells(each.tokens for each in designs),
        "time": cells((each.seconds for each in designs), duration),
        "cost": cells((each.dollars for each in designs), money),
    }
    return _tabular({"design": [_KINDS.get(kind, kind) for kind in search.options]}, numbers)


def _tabular(text: Mapping[str, list[str]], numbers: Mapping[str, list[str]]) -> Tabular:
    """A column of numbers that has no value is left out."""
    columns = [(name, "l", cells) for name, cells in text.items()]
    columns += [(name, "r", cells) for name, cells in numbers.items() if set(cells) != {_NONE}]
    return Tabular.from_columns(columns)
