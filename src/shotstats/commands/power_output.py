"""Plans as rows, JSON and text."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from shotstats.analysis.planning.design import TERMS, Design
from shotstats.analysis.planning.rates import RatePlan
from shotstats.analysis.planning.results import Performance, Plan, Plans, Priced
from shotstats.commands.output import Output, question_fields
from shotstats.reports.topics.groups import with_group
from shotstats.reports.topics.power_tables import power_text
from shotstats.reports.topics.power_text import rate_text

_ACHIEVED = (
    "effect",
    "power",
    "half_width",
    "detectable",
    "sign_power",
    "wrong_sign",
    "exaggeration",
)
_COUNTS = ("sets", "sets_low", "sets_high", "orders", "items", "phrases")


def plans_output(
    result: Plans, notes: Sequence[str] = (), caveats: Sequence[str] = ()
) -> Output[Plans]:
    """One row a contrast, with the rest under ``details`` and ``designs``."""
    rows = pd.DataFrame([with_group(each.pilot.group, _row(each)) for each in result.plans])
    counts = [
        name
        for name in rows.columns
        if name in _COUNTS or name.endswith(("_low", "_high", "_needed"))
    ]
    extra = {**(question_fields(result.question) if result.question else {}), "caveats": caveats}
    extra["goal"] = asdict(result.goal) | {"size": result.goal.size or None}
    extra["details"] = [with_group(each.pilot.group, _details(each)) for each in result.plans]
    if found := result.search:
        options = {kind: {"kind": kind, **_priced(each)} for kind, each in found.options.items()}
        extra |= {"designs": list(options.values()), "best": found.best and options[found.best]}
    return Output(
        result=result,
        text=power_text(result, caveats),
        key="plans",
        rows=rows.astype(dict.fromkeys(counts, "Int64")),
        extra=extra,
        notes=tuple(notes),
    )


def rate_output(result: RatePlan) -> Output[RatePlan]:
    """The one row of a plain rate, whose judgments are its ``items``."""
    row = dict.fromkeys(("level", *_COUNTS[:4])) | {"items": result.judgments}
    names = ("power", "judgments", "formula", "rate", "effect", "half_width")
    return Output(
        result=result,
        text=rate_text(result),
        key="plans",
        rows=pd.DataFrame([row | {name: getattr(result, name) for name in names}]),
        extra={"goal": asdict(result.goal)},
    )


def _row(plan: Plan) -> dict[str, Any]:
    name = plan.design.dimension
    counts = _counts(plan.planned.design if plan.planned else plan.design)
    if not plan.planned and not plan.given:
        counts[name] = None
    row = {"level": plan.pilot.level, "baseline": plan.pilot.baseline, **dict.fromkeys(_COUNTS)}
    row |= {**counts, f"{name}_low": plan.low, f"{name}_high": plan.high, **_achieved(plan.planned)}
    larger = _counts(plan.enlarged.design) if plan.enlarged else {}
    return row | {
        "rough": plan.rough,
        "obstacle": plan.obstacle,
        "items_needed": larger.get("distinct_items"),
        "sets_needed": larger.get("sets"),
    }


def _details(plan: Plan) -> dict[str, Any]:
    pilot = plan.pilot
    variances = pilot.population.under(plan.design.orders).variances.tolist()
    return {
        "level": pilot.level,
        "variances": {name: each for name, each in zip(TERMS, variances, strict=True) if each},
        "merged": pilot.merged,
        "power_range": plan.power_range,
        "least_items": plan.least_items,
        **{
            name: each and _counts(each.design) | _achieved(each)
            for name, each in (("enlarged", plan.enlarged), ("as_piloted", plan.as_piloted))
        },
    }


def _counts(design: Design) -> dict[str, Any]:
    """A count that does not apply is ``None``."""
    return {
        "sets": design.sets or None,
        "orders": design.orders if design.sets else None,
        "items": design.items or None,
        "phrases": design.phrases,
        "own_items": bool(design.deck),
        "distinct_items": design.distinct_items or None,
    }


def _achieved(performance: Performance | None) -> dict[str, Any]:
    return {name: performance and getattr(performance, name) for name in _ACHIEVED}


def _priced(priced: Priced) -> dict[str, Any]:
    minutes = priced.seconds and priced.seconds / 60
    costs = {"tokens": round(priced.tokens), "minutes": minutes}
    counts = _counts(priced.design)
    del counts["phrases"]  # each wording keeps its own
    return counts | costs | _achieved(priced.hardest)
