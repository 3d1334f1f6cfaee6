import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import shotstats
from shotstats.stats import bootstrap, holm, sign_test, wilson


def test_the_library_is_an_attribute_of_the_package():
    assert shotstats.__getattr__("stats").holm([0.01, 0.04]).tolist() == [0.02, 0.04]


@given(st.integers(0, 60), st.integers(0, 60), st.floats(0.001, 0.5))
def test_wilson_and_the_sign_test_equal_scipy(wins, losses, alpha):
    n = wins + losses + 1
    theirs, ours = binomtest(wins, n), wilson(wins, n, alpha=alpha)
    assert (ours.low, ours.high) == pytest.approx(theirs.proportion_ci(1 - alpha, "wilson"))
    assert sign_test([1] * wins + [-2] * (n - wins) + [0]).pvalue == pytest.approx(theirs.pvalue)


def test_the_bootstrap_resamples_what_it_is_told_to():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(80, 1)), rng.normal(size=60)
    rows, columns = np.indices((80, 60)).reshape(2, -1)
    y = (a + b).ravel()
    by_a, by_b = a.var() / 80, b.var() / 60
    for values, groups, variance in (
        (b, [], by_b),
        (y, [[f"row {row}" for row in rows]], by_a),
        (y, [rows, columns], by_a + by_b),
    ):
        interval = bootstrap(values, *groups)
        assert interval.high - interval.low == pytest.approx(3.92 * variance**0.5, rel=0.05)
    assert bootstrap(b, rng=1) == bootstrap(b[::-1], rng=1) != bootstrap(b, rng=2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: wilson(5, 3), "5 successes in 3 trials"),
        (lambda: wilson(0, 0), "above 0"),
        (lambda: wilson([1, 0], 2), "two counts"),
        (lambda: wilson(np.nan, 3), "missing"),
        (lambda: wilson(1, 3, alpha=95), "between 0 and 1"),
        (lambda: holm([0.1, 1.2]), "one is 1.2"),
        (lambda: holm([0.1, None]), "1 missing"),
        (lambda: sign_test(["up"]), "must be numbers"),
        (lambda: sign_test(pd.array([1, None])), "missing"),
        (lambda: sign_test([[1, 2], [3, 4]]), "flat list"),
        (lambda: sign_test([1], tolerance=-1), "0 or more"),
        (lambda: bootstrap([]), "no values"),
        (lambda: bootstrap([1.0]), "one value"),
        (lambda: bootstrap([1, 2], ["a", "a"]), "one group"),
        (lambda: bootstrap([1, 2], ["a"]), "one label for each"),
        (lambda: bootstrap([1, 2], ["a", None]), "1 missing label"),
        (lambda: bootstrap([1, 2], weights=[0, 0]), "not all 0"),
        (lambda: bootstrap([1, 2], n_resamples=0), "above 0"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(shotstats.ShotstatsError, match=message):
        call()
