import numpy as np
import pandas as pd
import pytest

from shotstats.analysis.levels import split
from shotstats.analysis.planning.pilot import measure, sides_of
from shotstats.analysis.planning.uncertainty import PilotVariances
from shotstats.analysis.question import Question
from shotstats.design.factors import DEFAULT_DESIGN


@pytest.fixture
def as_fitted(monkeypatch):
    """Plan with no room for the pilot's error, as the closed forms do."""
    monkeypatch.setattr(PilotVariances, "planned", property(lambda self: dict(self.fitted)))


@pytest.fixture(scope="session")
def pilot_of():
    """Measure the pilot in which one wording differs from another by an array with named axes."""

    def make(differences, axes="set order item", *, these_items=False, **columns):
        index = np.indices(differences.shape).reshape(differences.ndim, -1)
        cells = pd.DataFrame(dict(zip(axes.split(), index, strict=True)) | columns)
        new = cells.assign(wording="new", correct=differences.ravel())
        old = cells.assign(wording="old", correct=0.0)
        if "phrase" in old:
            old = old[old.phrase == 0]
        question = Question(baseline="old", design=DEFAULT_DESIGN.fix(*["item"] * these_items))
        table = split(pd.concat([old, new]), question)
        (pair,) = sides_of(table, question, [])
        return measure(pair, table, seed=0)

    return make


@pytest.fixture(scope="session")
def normal_studies():
    """Draw (n, sets, orders, items) from the crossed model, given its five standard deviations."""

    def draw(sds, n, sets, orders, items, *, own_items=False, seed=0):
        rng = np.random.default_rng(seed)
        item = (sets if own_items else 1, 1, items)
        shapes = [(sets, 1, 1), (sets, orders, 1), item, (sets, 1, items), (sets, orders, items)]
        return sum(rng.normal(0, sd, (n, *shape)) for sd, shape in zip(sds, shapes, strict=True))

    return draw
