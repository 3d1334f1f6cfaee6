"""Options' values, checked before they reach an analysis."""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from shotstats.analysis.question import Rule
from shotstats.analysis.scale import scale_of
from shotstats.errors import ShotstatsError, listing, suggestion

if TYPE_CHECKING:
    import pandas as pd


def check_alpha(alpha: object) -> None:
    """Refuse what cannot be one minus the level of an interval."""
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 0.5:
        raise ShotstatsError(
            f"alpha is {alpha!r}, but must lie between 0 and 0.5: use 0.05 for 95% intervals."
        )


def check_seed(seed: object) -> None:
    """Refuse what cannot seed a random generator."""
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise ShotstatsError(f"The seed is {seed!r}, but must be a whole number from 0 up.")


def gate_rule(fail_if: object, markdown: str | PathLike[str] | None) -> Rule | None:
    """Read ``fail_if``, and refuse a place for its summary that is not one."""
    rules: dict[str, Rule] = {"worse": "worse", "unproven": "unproven"}
    typed = str(fail_if).strip().casefold()
    if fail_if is not None and typed not in rules:
        raise ShotstatsError(f"--fail-if is {fail_if!r}. {suggestion(str(fail_if), rules)}")
    if markdown is not None and fail_if is None:
        raise ShotstatsError("--markdown writes the summary of a check. Add --fail-if worse.")
    if markdown is not None and (Path(markdown).suffix != ".md" or Path(markdown).is_dir()):
        raise ShotstatsError("--markdown takes a file name that ends in .md.")
    return rules.get(typed)


def parse_margin(typed: float | str | None) -> float | None:
    """Read a margin such as ``0.02`` or ``"2%"``."""
    if typed is None:
        return None
    margin = amount(typed)
    if not 0 < margin < math.inf:
        raise ShotstatsError(
            f"The margin is {typed!r}, but must be a positive number, such as 0.02 or 2%."
        )
    return margin


def check_margin(margin: float, values: "pd.Series", typed: object, unit: str | None) -> None:
    """Refuse a margin that is not in the units of the outcome."""
    scale = scale_of(values, str(values.name), unit)
    if scale.is_bounded and margin >= 1:
        raise ShotstatsError(
            f"A margin of {typed} spans the whole range of {values.name!r}, which runs from 0 to "
            f"1. For {margin:g} points, write --margin {margin:g}% or --margin {margin / 100:g}."
        )
    if not scale.is_bounded and str(typed).strip().endswith("%"):
        raise ShotstatsError(
            f"A margin of {typed} needs a rate from 0 to 1, but {values.name!r} is not one: "
            f"it runs from "
            f"{values.min():g} to {values.max():g}. Give the margin in those units, with no %."
        )


def population_shares(typed: Mapping[str, float | str], strata: Sequence[str]) -> dict[str, float]:
    """Return a share for each stratum, from fractions, percentages or the population's counts."""
    from shotstats.readers.files.header import fold  # these two load pandas
    from shotstats.readers.files.records import as_text

    spelling = {fold(name): name for name in strata}
    shares = {}
    for key, value in typed.items():
        name = as_text(key) if as_text(key) in strata else spelling.get(fold(as_text(key)))
        if name is None:
            raise ShotstatsError(
                f"No row is in the stratum {key!r}. {suggestion(as_text(key), strata)}"
            )
        shares[name] = amount(value)
        if not 0 <= shares[name] < math.inf:
            raise ShotstatsError(f"The share of {key!r} is {value!r}. Write it as 0.7 or 70%.")
    if lacking := [name for name in strata if name not in shares]:
        raise ShotstatsError(f"Give a share for {listing(lacking)} too, even if it is 0.")
    total = sum(shares.values())
    if max(shares.values()) <= 1 and not math.isclose(total, 1, abs_tol=0.011):
        raise ShotstatsError(f"The shares add up to {total:g}. Make them add up to 1.")
    return {name: share / total for name, share in shares.items()}


def amount(typed: float | str) -> float:
    """Read a number such as ``0.02``, ``"0,02"`` or ``"2%"``; NaN if it is none."""
    text = str(typed).strip()
    # A comma before three digits may separate thousands, so it is left to fail.
    text = re.sub(r"^(0),|,(?!\d{3}\b)", r"\1.", text)
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return math.nan
