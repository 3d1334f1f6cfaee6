"""The line that sound scores follow, when a fault may have lowered most of them."""

import math

import numpy as np

from shotstats.analysis.stats.arrays import Flags, Floats

_SLOPES = np.geomspace(0.1, 1.5, 40)
_COST_ABOVE = 3
_FEWEST_IN_A_CLASS = 3
_ROUNDS = 25


def trend(x: Floats, y: Floats, *, band: float) -> tuple[Floats, Flags]:
    """Return the score expected of each model, and which models are off that line.

    ``x`` is a model's ability and ``y`` its score. Sound scores lie within ``band`` of a rising
    line, measured along ``x``, so that a flat floor of faulty scores cannot pass for that line.
    """
    if not np.ptp(x) or not np.ptp(y):
        return np.full(len(y), y.mean()), np.zeros(len(y), dtype=bool)
    line, slope = _upper_line(x, y, band)
    gap = np.abs(y - line)
    off = gap > band * slope
    faulty = off & (y < line)
    if min(faulty.sum(), (~faulty).sum()) < _FEWEST_IN_A_CLASS or faulty.mean() < 0.1:
        # Sound scores bend away from a line too, but far less than the worst faulty one.
        return line, off & (gap > gap.max() / 3)
    return _two_lines(x, y, faulty)


def _upper_line(x: Floats, y: Floats, band: float) -> tuple[Floats, float]:
    """Find the line with most models in its band. Faults lower scores, so one above it costs."""
    best, line, chosen = -math.inf, y, 0.0
    for slope in np.ptp(y) / np.ptp(x) * _SLOPES:
        height = np.sort(y / slope - x)  # in units of x
        tops = np.searchsorted(height, height + 2 * band, side="right")
        support = tops - np.arange(len(x)) - _COST_ABOVE * (len(x) - tops)
        inside = height[support.argmax() : tops[support.argmax()]]
        fit = support.max() - inside.std() / band  # of equals, the tighter
        if fit > best:
            best, line, chosen = fit, slope * (x + np.median(inside)), slope
    return line, chosen


def _two_lines(x: Floats, y: Floats, faulty: Flags) -> tuple[Floats, Flags]:
    """Fit sound and faulty scores as a mixture of two regressions, by EM from a first guess.

    A weak model's faulty score is near the sound line, but nearer still to the other faulty ones.
    """
    design = np.column_stack([np.ones(len(x)), x])
    weights = np.array([~faulty, faulty], dtype=float)  # (class, model)
    for _ in range(_ROUNDS):
        roots = np.sqrt(weights + 1e-9)
        lines = np.array([design @ np.linalg.lstsq(design * r[:, None], y * r)[0] for r in roots])
        sizes = (roots**2).sum(axis=1, keepdims=True)
        squares = (y - lines) ** 2
        variances = (weights * squares).sum(axis=1, keepdims=True) / sizes + y.var() / 400
        logs = np.log(sizes) - (np.log(variances) + squares / variances) / 2
        weights = np.exp(logs - np.logaddexp(*logs))
    sound = int(lines.mean(axis=1).argmax())
    return lines[sound], (weights[sound] < 0.5) & (y < lines[sound])
