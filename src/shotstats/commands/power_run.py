"""What ``power`` does with a run folder: price designs, and write the next study."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shotstats.analysis.planning.cheapest import Market, Price, best_design, smallest_searched
from shotstats.analysis.planning.design import Design
from shotstats.analysis.planning.goal import Goal
from shotstats.analysis.planning.pilot import Pilot
from shotstats.analysis.planning.results import Plan, Search
from shotstats.commands.inputs import Inputs
from shotstats.commands.power_options import Counts
from shotstats.errors import ShotstatsError
from shotstats.reports.topics.run_text import duration
from shotstats.runs.folder import RunFolder
from shotstats.runs.manifest import Manifest
from shotstats.study.file import validate_study
from shotstats.study.schedule import make_schedule


@dataclass(frozen=True)
class Run:
    """The pilot's run, and how many items its data file offers."""

    manifest: Manifest
    n_items: int


def run_of(inputs: Inputs) -> Run | None:
    """The table's one run, if its contrasts each have all of that run's items."""
    source, *others = inputs.table.sources
    if others or source.kind != "run" or source.path is None or inputs.question.by:
        return None
    folder = RunFolder(source.path)
    return Run(folder.manifest(), folder.saved.plan.n_available)


def market_of(run: Run, counts: Counts) -> Market:
    """Add up the run's token counts, and its timings if every model has them."""
    manifest = run.manifest
    paces = {name: manifest.seconds_per_token(name) or 0.0 for name in manifest.models}
    return Market(
        tokens=_price(manifest, dict.fromkeys(paces, 1.0), counts.phrases),
        seconds=_price(manifest, paces, counts.phrases) if all(paces.values()) else None,
        n_items=min((counts.items_per_set and counts.items) or run.n_items, run.n_items),
        orders=counts.orders,
        items=counts.items_per_set or counts.items,
        phrases=counts.phrases,
    )


def _price(manifest: Manifest, rates: dict[str, float], phrases: int | None) -> Price:
    totals = {True: [0.0, 0.0], False: [0.0, 0.0]}
    for name, model in manifest.models.items():
        for cost in model.costs:
            written = len(manifest.study.variants[cost.wording].instruction)
            weight = rates[name] * (phrases if phrases and written > 1 else written)
            totals[cost.shots > 0][0] += weight * cost.prefix_tokens
            totals[cost.shots > 0][1] += weight * cost.item_tokens
    return Price(*totals[True], *totals[False])


def search(
    pilots: Sequence[Pilot],
    goal: Goal,
    market: Market,
    counts: Counts,
    *,
    budget: float | None,
    seed: int,
) -> Search:
    """Find the best design with shared items, and the best with each set's own."""
    if budget and not market.seconds:
        raise ShotstatsError("This run has no timings of its own, so --budget cannot be used.")
    kinds = {"shared": False, "per set": True}
    if counts.items_per_set:
        del kinds["shared"]
    elif counts.items or not any(pilot.design.sets for pilot in pilots):
        del kinds["per set"]
    found = {
        kind: best
        for kind, own in kinds.items()
        if (market.items or 0) <= market.n_items
        and (best := best_design(pilots, goal, market, own_items=own, budget=budget, seed=seed))
    }
    if budget and not found:
        least = min(
            smallest_searched(pilots, goal, market, own).seconds or 0 for own in kinds.values()
        )
        raise ShotstatsError(
            f"The smallest study worth running takes {duration(least)} at this run's pace. "
            "Raise --budget."
        )

    def rank(kind: str) -> float:
        priced = found[kind]
        if not budget or priced.hardest is None:
            return priced.tokens
        return (
            abs(priced.hardest.detectable) if goal.kind == "effect" else priced.hardest.half_width
        )

    return Search(
        options=found,
        best=min(found, key=rank, default=None),
        budget=budget,
        n_items=market.n_items,
    )


def with_references(found: Search, plans: Sequence[Plan], market: Market) -> Search:
    """Add the pilot's own design and the largest of the plans, to set the others against."""
    options = {"pilot": market.priced(_largest([plan.pilot.design for plan in plans]))}
    designs = [plan.planned.design if plan.planned else plan.design for plan in plans]
    if all(plan.planned or plan.given for plan in plans) and not found.budget:
        options["planned"] = market.priced(_largest(designs))
    return replace(found, options={**options, **found.options})


def _largest(designs: Sequence[Design]) -> Design:
    """A design that holds each of ``designs``."""
    lead = max(designs, key=lambda design: design.sets)
    items = lead.items if lead.deck else max(design.items for design in designs)
    return replace(lead, orders=max(design.orders for design in designs), items=items)


def next_study(run: Run, design: Design, folder: Path, *, comment: str) -> str:
    """The run's study with ``design`` and a new seed, as the text of a file in ``folder``."""
    import tomlkit

    study = run.manifest.study
    content = study.model_dump(exclude_none=True)
    content["seed"] += 1
    content["design"] = {"shots": study.shots}
    if design.sets:
        content["design"] |= {"sets": design.sets, "orders": design.orders}
    total = min(design.deck, design.sets * design.items) if design.deck else design.items
    if (design.deck or total) != run.n_items:
        content["design"]["items"] = total
    if design.deck:
        content["design"]["items_per_set"] = design.items
    try:
        make_schedule(validate_study(content, source="The next study"))
    except ShotstatsError as error:
        raise ShotstatsError(
            f"The next study would not run, so it was not written. {error}"
        ) from None
    content["models"] = [_from(folder, model) for model in study.models]
    content["data"] |= {
        role: _from(folder, content["data"][role])
        for role in content["data"].keys() & {"items", "examples"}
    }
    return f"# {comment}\n\n{tomlkit.dumps(_single(content))}"


def _from(folder: Path, address: str) -> str:
    """Spell a path from ``folder`` if the two are near, so that they can be moved together."""
    with suppress(ValueError):  # on another drive
        if Path(address).is_absolute():
            path = Path(os.path.relpath(address, folder.resolve()))
            if path.parts.count("..") <= 1:
                return f"./{path.as_posix()}".replace("./../", "../", 1)
    return address


def _single(content: dict[str, Any]) -> dict[str, Any]:
    """Write a wording of one phrase as that phrase."""
    wordings = {
        name: each[0] if isinstance(each, list) and len(each) == 1 else each
        for name, each in content["wordings"].items()
    }
    return content | {"wordings": wordings}
