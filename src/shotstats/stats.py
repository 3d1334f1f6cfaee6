"""The estimators as a library, on plain arrays, lists and tables."""

from shotstats.analysis.stats.bootstrap import bootstrap
from shotstats.analysis.stats.holm import holm
from shotstats.analysis.stats.interval import Interval
from shotstats.analysis.stats.mixed.model import MixedModel, mixed_model
from shotstats.analysis.stats.sign_test import SignTest, sign_test
from shotstats.analysis.stats.wilson import wilson

__all__ = [
    "Interval",
    "MixedModel",
    "SignTest",
    "bootstrap",
    "holm",
    "mixed_model",
    "sign_test",
    "wilson",
]
