"""Metrics that score one free-text answer, and the gold cells and stop strings they work on."""

from shotstats.metrics.absent_words import absent_word_share, absent_words
from shotstats.metrics.answer_types import answer_type
from shotstats.metrics.drop_layout import drop_rows, is_drop_layout
from shotstats.metrics.gold import gold_cell, gold_text, parse_gold
from shotstats.metrics.registry import (
    DEFAULT_METRIC,
    METRICS,
    metric_name,
    score_answer,
    score_answers,
)
from shotstats.metrics.stops import cut, escape_stop, stop_position, unescape_stop

__all__ = [
    "DEFAULT_METRIC",
    "METRICS",
    "absent_word_share",
    "absent_words",
    "answer_type",
    "cut",
    "drop_rows",
    "escape_stop",
    "gold_cell",
    "gold_text",
    "is_drop_layout",
    "metric_name",
    "parse_gold",
    "score_answer",
    "score_answers",
    "stop_position",
    "unescape_stop",
]
