"""Looking early, looking again, and picking the leader."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import shotstats
from shotstats import ShotstatsError
from shotstats.analysis.sequential.looks import Look

PAIR = {"plain": "Say.", "good": "Say +10."}


def table(effects, n=200, seed=0):
    rng = np.random.default_rng(seed)
    return pd.concat(
        pd.DataFrame({"wording": f"w{k}", "item": range(n), "score": rng.normal(effect, 1, n)})
        for k, effect in enumerate([0, *effects])
    )


def width(answer):
    [row] = answer.to_dict()["comparisons"]
    return (row["high"] - row["low"]) / 2 / row["test_se"], row["test_df"]


def test_an_early_look_has_the_boundary_of_obrien_and_fleming():
    early, final, beyond = (
        shotstats.compare(table([0.2]), baseline="w0", planned=n) for n in (800, 200, 100)
    )
    for answer, tail in (early, stats.norm.sf(2.4977 * 2)), (final, 0.025), (beyond, 0.005):
        reach, df = width(answer)
        assert reach == pytest.approx(stats.t.isf(tail, df), rel=1e-4)
    assert "25% of the planned data" in early.text
    with pytest.raises(ShotstatsError, match="--planned takes"):
        shotstats.compare(table([0.2]), baseline="w0", planned=0)


@given(st.floats(0.05, 1), st.booleans(), st.integers(1, 6), st.floats(0.001, 0.4))
def test_the_interval_and_the_pvalue_agree(share, until_decided, number, alpha):
    look = Look(share=share, until_decided=until_decided, number=number)
    assert look.pvalue(look.alpha(alpha)) == pytest.approx(alpha)


def test_looks_at_every_step_of_a_random_walk_add_little_error():
    steps, walks = 50, 40_000
    z = np.random.default_rng(0).normal(size=(walks, steps)).cumsum(axis=1)
    z = np.abs(z) / np.sqrt(np.arange(1, steps + 1))
    bounds = [Look(share=n / steps).critical(0.05, np.inf) for n in range(1, steps + 1)]
    assert (z > 1.96).any(axis=1).mean() > 0.3
    assert (z > bounds).any(axis=1).mean() == pytest.approx(0.052, abs=0.004)


def test_a_half_finished_folder_is_an_early_look(study, chance, tmp_path):
    content = study(PAIR, sets=40, items=20)
    with pytest.raises(KeyboardInterrupt):
        shotstats.score(content, tmp_path, backends=[chance(fail_after=20 * 2 * 23)])
    [early] = shotstats.compare(tmp_path).result.comparisons
    assert early.look == Look(share=0.5)
    frame = shotstats.score(content, tmp_path, backends=[chance()]).result.table().frame
    assert shotstats.compare(tmp_path).result.comparisons[0].look is None
    [told] = shotstats.compare(
        frame[frame["set"] < 20], baseline="plain", planned=40
    ).result.comparisons
    assert (told.low, told.pvalue) == (early.low, early.pvalue)


def test_the_file_of_a_run_stopped_by_its_budget_is_an_early_look_too(study, tmp_path):
    content = study(PAIR, shots=0, items=100) | {"models": [lambda messages: "good"]}
    shotstats.score(content, tmp_path, budget="50calls")
    answer = shotstats.compare(tmp_path / "predictions.parquet", baseline="plain")
    assert answer.result.comparisons[0].look == Look(share=0.25)


@pytest.mark.parametrize("seen", [None, "", "predictions.parquet"])
def test_growing_a_study_counts_a_verdict_that_was_seen(study, chance, tmp_path, seen):
    shotstats.score(study(PAIR, sets=10, items=20), tmp_path, backends=[chance()])
    for _ in range(0 if seen is None else 2):
        shotstats.compare(tmp_path / seen, baseline="plain")
    shotstats.score(study(PAIR, sets=20, items=20), tmp_path, backends=[chance()])
    for source in tmp_path, tmp_path / "predictions.parquet":
        [row] = shotstats.compare(source, baseline="plain").result.comparisons
        assert row.look == (None if seen is None else Look(number=2))


def test_a_new_wording_is_no_growth(study, chance, tmp_path):
    for wordings in PAIR, PAIR | {"third": "Do."}:
        shotstats.score(study(wordings, sets=10, items=20), tmp_path, backends=[chance()])
        assert not any(each.look for each in shotstats.compare(tmp_path).result.comparisons)


@pytest.mark.parametrize("lower", [False, True])
def test_the_leaders_interval_allows_for_the_choice(lower):
    result = shotstats.compare(table([0.1] * 8), baseline="w0", lower_is_better=lower).result
    [best], pick = result.best, min if lower else max
    lead = pick(result.comparisons, key=lambda each: each.estimate)
    reach = stats.t.isf(0.025 / 8, lead.test_df) * lead.test_se
    near = (best.high, lead.estimate + reach) if lower else (best.low, lead.estimate - reach)
    assert (best.level, best.among, near[0]) == (lead.level, 8, pytest.approx(near[1]))
    assert best.low <= lead.low < lead.high <= best.high
