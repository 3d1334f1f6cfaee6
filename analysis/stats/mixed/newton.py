"""Newton's method with lower bounds, for many small problems at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shotstats.analysis.stats.arrays import Codes, Flags, Floats
from shotstats.analysis.stats.progress import Progress

_MOST_STEPS = 200
_MOST_HALVINGS = 12
_SOLVED = 1e-9  # the fall in the deviance that one more step promises
_NEARLY_SOLVED = 1e-3  # enough when rounding allows no further fall
_ROUNDING = 1e-12  # a fall below this share of the deviance cannot be seen
_RIDGE = 1e-10  # keeps a flat direction from making a system singular


@dataclass(frozen=True)
class Slope:
    """A deviance (n,), its gradient (n, k) and a positive stand-in for its Hessian (n, k, k)."""

    value: Floats
    gradient: Floats
    curvature: Floats

    @classmethod
    def out_of_range(cls, k: int) -> "Slope":
        """One point with no deviance, from which the search steps back."""
        return cls(np.array([np.inf]), np.zeros((1, k)), np.eye(k)[None])


@dataclass(frozen=True)
class Minimum:
    """The solutions (n, k), which are exactly on their bound where it binds."""

    x: Floats
    slope: Slope
    converged: Flags


#: Takes points (m, k) and the numbers (m,) of the problems that they belong to.
Objective = Callable[[Floats, Codes], Slope]


def minimise(objective: Objective, start: Floats, lower: Floats) -> Minimum:
    """Minimise each of n problems from ``start`` (n, k), keeping ``x >= lower`` (k,).

    Each step solves the bounded quadratic problem exactly, and is halved until the deviance falls.
    """
    x, todo = start.copy(), np.arange(len(start))
    at = objective(x, todo)
    promise = np.full(len(x), np.inf)
    for _ in range(_MOST_STEPS):
        step = _bounded_step(at.gradient[todo], at.curvature[todo], lower - x[todo])
        promise[todo] = -np.vecdot(step, at.gradient[todo])
        moving = promise[todo] > _SOLVED
        todo, step = todo[moving], step[moving]
        stuck, moved = todo, np.zeros(len(x), dtype=bool)
        for _ in range(_MOST_HALVINGS):
            if not len(stuck):
                break
            trial = np.where(step == lower - x[stuck], lower, x[stuck] + step)
            new, fall = objective(trial, stuck), -np.vecdot(step, at.gradient[stuck])
            fell = new.value < at.value[stuck] - 0.1 * fall
            done = stuck[fell]
            x[done], at.value[done], moved[done] = trial[fell], new.value[fell], True
            at.gradient[done], at.curvature[done] = new.gradient[fell], new.curvature[fell]
            again = ~fell & (fall > _ROUNDING * np.abs(at.value[stuck]))
            stuck, step = stuck[again], step[again] / 2
        todo = np.flatnonzero(moved)
        if not len(todo):
            break
    return Minimum(x, at, promise < _NEARLY_SOLVED)


def inverse(matrix: Floats, free: Flags) -> Floats:
    """Invert the ``free`` (n, k) rows and columns of positive matrices; the rest are zero."""
    diagonal = np.abs(matrix.diagonal(axis1=1, axis2=2))
    scale = free / np.sqrt(np.where(diagonal > 0, diagonal, 1))
    outer = scale[:, :, None] * scale[:, None, :]
    padding = np.eye(free.shape[1]) * np.where(free, _RIDGE, 1.0)[:, None, :]
    result: Floats = np.linalg.inv(matrix * outer + padding) * outer
    return result


def derivatives(
    function: Callable[[Floats], Floats],
    there: Floats,
    minimum: Minimum,
    free: Flags,
    progress: Progress,
) -> Floats:
    """The slopes (k, m) of ``function``, which is ``there`` (m,) at one problem's minimum.

    They are found by differences, and are zero but for the ``free`` (1, k) parameters.
    """
    result = np.zeros((free.size, len(there)))
    for done, k in enumerate(np.flatnonzero(free[0])):
        progress.update(f"standard errors, part {done + 1:,} of {free.sum():,}")
        x = minimum.x[0].copy()
        x[k] += (step := 1e-5 * max(abs(x[k]), minimum.slope.curvature[0, k, k] ** -0.5))
        result[k] = (function(x) - there) / step
    return result


def covariance(observed: Floats, minimum: Minimum, free: Flags) -> Floats:
    """The covariance of the ``free`` estimates, from the deviance's ``observed`` Hessian."""
    result = inverse((observed + observed.mT) / 2, free)
    # Along a ridge the Hessian can be indefinite; its stand-in never is.
    if (improper := ~(result.diagonal(axis1=1, axis2=2) >= 0).all(axis=1)).any():
        result[improper] = inverse(minimum.slope.curvature[improper], free[improper])
    return 2 * result


def _bounded_step(gradient: Floats, curvature: Floats, least: Floats) -> Floats:
    """Minimise the quadratic over ``step >= least``, by Murty's least-index pivoting."""
    free = (least < 0) | (gradient < 0)
    step, todo = np.zeros_like(gradient), np.arange(len(gradient))
    for _ in range(8 * gradient.shape[1]):
        g, h, f = gradient[todo, :, None], curvature[todo], free[todo]
        pinned = np.where(f, 0.0, least[todo])[..., None]
        trial = pinned - inverse(h, f) @ (g + h @ pinned)
        step[todo] = trial[..., 0]
        wrong = np.where(f, step[todo] < least[todo], (g + h @ trial)[..., 0] < 0)
        unsolved = wrong.any(axis=1)
        todo = todo[unsolved]
        if not len(todo):
            break
        free[todo, wrong[unsolved].argmax(axis=1)] ^= True
    return np.maximum(step, least)
