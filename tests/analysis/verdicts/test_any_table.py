"""Whatever the design and however degenerate the data, no result is NaN or falsely certain."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shotstats
from shotstats.errors import ShotstatsError

SIZES = {
    "phrase": [1, 2, 5],
    "set": [1, 2, 3, 5],
    "order": [1, 2],
    "item": [1, 2, 6],
    "repeat": [2],
}


def random_table(seed):
    rng = np.random.default_rng(seed)
    axes = {name: rng.choice(sizes) for name, sizes in SIZES.items() if rng.random() < 0.6}
    axes = {"wording": rng.integers(2, 4), **axes}
    shape = tuple(axes.values())
    rows = pd.DataFrame(dict(zip(axes, np.indices(shape).reshape(len(shape), -1), strict=True)))
    y = np.zeros(shape)
    for _ in range(rng.integers(4)):  # each source varies along only some of the axes
        y += rng.normal(size=np.where(rng.random(len(shape)) < 0.6, shape, 1))
    rows["correct"] = [y > 0, y.round(), 1e6 + y, 1e-6 * y][rng.integers(4)].ravel().astype(float)
    if {"set", "item"} <= axes.keys() and rng.random() < 0.3:
        rows["item"] += rows["set"] * rng.integers(1, 7)
    return rows[rng.random(len(rows)) < rng.choice([1, 0.9, 0.5])]


def comparable(rows):
    """Whether there is a baseline and another level. Unshared sets or items go unpaired."""
    return {0} < set(rows.wording)


def check(seed):
    rows = random_table(seed)
    options = {"baseline": "0", "joint": True, "missing": "none", "these_items": seed % 3 == 0}
    if not comparable(rows):
        with pytest.raises(ShotstatsError):
            shotstats.compare(rows, **options)
        return
    output = shotstats.compare(rows, **options)
    for each in output.result.comparisons:
        assert each.low <= each.estimate <= each.high
        assert each.high > each.low
        assert 0 <= each.pvalue <= each.pvalue_adjusted <= 1
        assert (each.pvalue < 0.05) == (each.low > 0 or each.high < 0)
        assert np.isfinite([each.se, each.df, each.skew]).all()
    assert "nan" not in output.text
    for joint in json.loads(output.to_json())["joint"]:
        assert joint["omnibus"]["pvalue"] is not None
        assert all(share["high"] > share["low"] for share in joint["budget"])
    for mean in shotstats.summary(rows, missing="none", bootstrap=seed % 2 == 0).result.means:
        assert mean.high > mean.low


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=100)
@given(st.integers(0, 100_000))
def test_any_table_gives_sound_numbers_or_a_clear_error(seed):
    check(seed)
