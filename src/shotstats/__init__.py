"""Is a prompt change real, or the luck of the few-shot examples?

Each command is a function of the same name, such as ``shotstats.compare``, and
``shotstats.stats`` has the estimators. They are imported on first use, so that
``import shotstats`` loads neither pandas nor torch.
"""

import random
from importlib import import_module
from typing import TYPE_CHECKING, Any

from shotstats.design.factors import Factor
from shotstats.errors import ShotstatsError

if TYPE_CHECKING:
    from shotstats import stats
    from shotstats.commands.audit import audit
    from shotstats.commands.compare import compare
    from shotstats.commands.init import init
    from shotstats.commands.interval import interval
    from shotstats.commands.power import power
    from shotstats.commands.prompts import prompts
    from shotstats.commands.report import report
    from shotstats.commands.run import run
    from shotstats.commands.score import score
    from shotstats.commands.summary import summary

__all__ = [
    "Factor",
    "ShotstatsError",
    "audit",
    "compare",
    "init",
    "interval",
    "power",
    "prompts",
    "report",
    "run",
    "score",
    "stats",
    "summary",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'shotstats' has no attribute {name!r}")
    if name == "stats":
        return import_module("shotstats.stats")
    state = random.getstate()  # importing rich draws a number
    module = import_module(f"shotstats.commands.{name}")
    random.setstate(state)
    return getattr(module, name)


def __dir__() -> list[str]:
    return __all__
