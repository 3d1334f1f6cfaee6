"""The study file that a plan proposes."""

import os
from contextlib import suppress
from pathlib import Path

from shotstats.analysis.planning.pricing import PilotRun
from shotstats.analysis.planning.results import Search
from shotstats.errors import ShotstatsError
from shotstats.study.file import validate_study
from shotstats.study.schedule import make_schedule


def next_study(run: PilotRun, search: Search | None, path: Path) -> str:
    """The run's study at the best size found and with a new seed, as the text for ``path``."""
    import tomlkit

    if search is None or search.best is None:
        raise ShotstatsError(
            f"No design meets this goal with the {run.n_items:,} items of the data file and "
            f"this pilot, so {path} was not written. Run this without --write to see what would, "
            "or give --budget or --sets."
        )
    study, best = run.manifest.study, search.options[search.best]
    size = best.size
    content = study.model_dump(exclude_none=True)
    content["seed"] += 1
    sized = {"shots", "sets", "orders", "items", "items_per_set", "until_decided", "pick_best"}
    kept = study.design.model_dump(exclude=sized, exclude_defaults=True)
    content["design"] = {"shots": study.shots, **kept}
    if size.sets:
        content["design"] |= {"sets": size.sets, "orders": size.orders}
    if (size.item_pool or size.items) != run.n_items:
        content["design"]["items"] = size.distinct_items
    if size.item_pool:
        content["design"]["items_per_set"] = size.items
    for name, wording in content["wordings"].items():
        held, key = (
            (wording, "instruction") if isinstance(wording, dict) else (content["wordings"], name)
        )
        if isinstance(phrases := held.get(key), list):
            held[key] = phrases[0] if len(phrases) == 1 else phrases[: best.phrases]
    try:
        make_schedule(validate_study(content, source="The next study"))
    except ShotstatsError as error:
        raise ShotstatsError(
            f"The next study would not run, so it was not written. {error}"
        ) from None
    content["models"] = [_from(path.parent, model) for model in study.models]
    for role in content["data"].keys() & {"items", "examples"}:
        content["data"][role] = _from(path.parent, content["data"][role])
    return tomlkit.dumps(content)


def _from(folder: Path, address: str) -> str:
    """Spell a path from ``folder`` if the two are near, so that they can be moved together."""
    with suppress(ValueError):  # on another drive
        if Path(address).is_absolute():
            path = Path(os.path.relpath(address, folder.resolve()))
            if path.parts.count("..") <= 1:
                return f"./{path.as_posix()}".replace("./../", "../", 1)
    return address
