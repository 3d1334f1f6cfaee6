from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from shotstats.analysis.stats.arrays import combine
from shotstats.analysis.stats.mixed import ordering, pattern
from shotstats.analysis.stats.mixed.equations import Equations, Projection
from shotstats.analysis.stats.mixed.layout import Layout
from shotstats.analysis.stats.mixed.reml import fit_reml
from shotstats.analysis.stats.observations import Observations


def layout(terms, **codes):
    values = np.random.default_rng(0).normal(size=len(next(iter(codes.values()))))
    return Layout(Observations(codes, values), terms.split())


@settings(max_examples=60)
@given(st.integers(0, 10_000), st.booleans())
def test_sparse_algebra_equals_dense_matrices(seed, hold):
    rng, n = np.random.default_rng(seed), 70
    a, b, c = (rng.integers(rng.integers(2, 40), size=n) for _ in range(3))
    pool = [[a], [b], [c], [a, b % 2], [a // 3], [a // 3, c], [b // 4], [a // 6, b // 9]]
    groups = [combine(pool[at], n) for at in rng.permutation(8)[: rng.integers(1, 7)]]
    x = rng.normal(size=(n, 3)) * (rng.random((n, 3)) < 0.5)
    sigma = rng.uniform(0.1, 2, len(groups)) * (rng.random(len(groups)) < 0.8)
    w, y = rng.uniform(0.5, 2, n), rng.normal(size=n)
    # Other costs and batches lead small problems through the orders that large ones take.
    costs = {"_PER_STAGE": 0, "_NOT_WORTH_SEARCH": 0, "_PER_PRODUCT": 10 ** rng.uniform(-1, 3)}
    with patch.multiple(ordering, **costs), patch.object(pattern, "_BATCH_NUMBERS", 300):
        equations = Equations(groups, csr_array(x))
    ours = Projection(equations, w, equations.by_effect(sigma, 1.0), hold=hold)

    zz = np.array([np.equal.outer(group, group) for group in groups])
    v = np.diag(1 / w) + np.tensordot(sigma, zz, 1)
    p, log_det = np.linalg.inv(v), np.linalg.slogdet(v * w)[1]
    information = x.T @ p @ x
    if not hold:
        log_det += np.linalg.slogdet(information)[1]
        p -= p @ x @ np.linalg.solve(information, x.T @ p)
    close = {"rel": 1e-5, "abs": 1e-5}  # a variance of zero is taken as a very small one
    assert ours.log_det == pytest.approx(log_det, **close)
    assert ours.fixed_information == pytest.approx(information, **close)
    assert ours.solve(y)[1] == pytest.approx(p @ y, **close)
    assert ours.traces() == pytest.approx((p * zz).sum(axis=(1, 2)), **close)
    assert w - w**2 * ours.prediction_variances() == pytest.approx(np.diag(p), **close)
    assert equations.gram(1.0) == pytest.approx(equations.gram(np.ones(n)))


def test_nesting_is_read_from_the_data_and_the_terms():
    school, pupil, test = np.indices((4, 5, 3)).reshape(3, -1)
    named = layout("school school:pupil test", school=school, pupil=pupil, test=test)
    numbered = layout("pupil school test", school=school, pupil=pupil * 4 + school, test=test)
    for each in (named, numbered):
        assert each.complete
        assert each.sizes == {"school": 4, "pupil": 5, "test": 3}
        assert sorted(each.n_levels.values()) == [3, 4, 20, 60]
    assert fit_reml(named).criterion == pytest.approx(fit_reml(numbered).criterion)


def test_storage_follows_the_data():
    a, b, c = np.indices((30, 400, 3)).reshape(3, -1)
    cluster = np.sqrt(b * 30).astype(int)
    for each in (
        layout("a b c a:b a:c b:c", a=a, b=b, c=c),
        layout("a cluster cluster:b a:cluster", a=a[::3], b=b[::3], cluster=cluster[::3]),
        layout("b own c:b", b=b, own=a + 30 * b, c=c),
    ):
        assert each.equations.pattern.n_entries < 20 * len(each.cells)
