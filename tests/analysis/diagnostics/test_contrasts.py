"""The diagnostics that rest on `compare`: calibration, selection, subgroups, items and orders."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import shotstats
from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.diagnostics.calibration import calibration
from shotstats.analysis.diagnostics.orders import order_spread
from shotstats.analysis.diagnostics.selection import selection
from shotstats.analysis.diagnostics.subgroups import item_columns, subgroups
from shotstats.analysis.question import Question

QUESTION = Question(baseline="a")


def ends(comparisons):
    return np.array([(c.estimate, c.low, c.high, c.pvalue_adjusted) for c in comparisons])


def test_calibration_is_what_compare_gives_for_that_factor(study):
    frame = study(1.5)
    found = calibration(frame, QUESTION)
    effect = shotstats.compare(frame, factor="calibration").result
    after = shotstats.compare(frame, baseline="a", outcome="correct_calibrated").result
    assert ends(found.effect.comparisons) == pytest.approx(ends(effect.comparisons))
    assert ends(found.after.comparisons) == pytest.approx(ends(after.comparisons))


def test_calibration_uses_the_levels_that_have_it(study):
    frame = study(1.5)
    frame.loc[frame["wording"] == "b", "correct_calibrated"] = np.nan
    found = calibration(frame, QUESTION)
    assert [each.group for each in found.effect.comparisons] == [{"wording": "a"}]
    assert found.after is None


def picks(means, question=QUESTION, **options):
    frame = pd.DataFrame(means, index=list("abcdefghij"[: len(means)])).rename_axis("wording")
    frame = frame.reset_index().melt("wording", var_name="set", value_name="correct")
    return selection(compare(frame, question), **options)


def test_among_equal_wordings_the_winners_gain_vanishes_on_other_sets():
    rng = np.random.default_rng(0)
    found = [picks(rng.normal(0.6, 0.05, (10, 10)), n_splits=50)[0] for _ in range(40)]
    assert np.mean([each.gain for each in found]) > 0.015
    assert np.mean([each.held_out_gain for each in found]) == pytest.approx(0, abs=0.008)


def test_the_held_out_gain_is_the_mean_over_splits():
    # Of the six halves, "b" wins three and is then 0 elsewhere; "c" wins the rest with 0.05.
    (found,) = picks([[0.5] * 4, [0.9, 0.5, 0.5, 0.5], [0.55] * 4], n_splits=20_000)
    assert (found.best, found.gain) == ("b", pytest.approx(0.1))
    assert found.held_out_gain == pytest.approx(0.025, abs=0.001)
    assert found.picks == pytest.approx({"b": 0.5, "c": 0.5}, abs=0.02)


def test_selection_follows_the_direction_and_the_seed():
    means = np.random.default_rng(0).normal([[0.5], [0.7], [0.3]], 0.05, (3, 8))
    assert picks(means, Question(baseline="a", better="lower"))[0].best == "c"
    assert picks(means, Question(baseline="a", better="unknown")) == ()
    assert picks(means, rng=1) == picks(means, rng=1) != picks(means, rng=2)
    assert picks(means[:, :3]) == ()


def test_subgroups_are_plain_comparisons_adjusted_together(study):
    frame = study(1.0, lean=1.0, n_sets=30).assign(
        kind=lambda rows: rows["item"] % 3, text=lambda r: r["item"]
    )
    found = subgroups(frame, QUESTION, columns=["label", "kind", "text"])
    assert found.skipped == ("text",)
    plain = [
        compare(frame[frame[each.column].astype(str) == each.value], QUESTION).comparisons[0]
        for each in found.subgroups
    ]
    mine = [each.comparison for each in found.subgroups]
    assert ends(mine)[:, :3] == pytest.approx(ends(plain)[:, :3])
    assert ends(mine)[:, 3] == pytest.approx(
        multipletests([c.pvalue for c in plain], method="holm")[1]
    )
    assert [each.verdict for each in mine[:2]] == ["worse", "better"]


def test_item_columns_are_short_and_the_same_in_all_of_an_items_rows(study):
    frame = study(1.0)
    frame["kind"] = np.where(frame["item"] < 9, "easy", "hard")
    frame["passage"] = frame["kind"] * 20
    assert item_columns(frame, ["kind", "passage", "prediction", "logprob_no"]) == ["kind"]


def test_only_the_sets_with_many_orders_are_spread_out():
    design = [(0, 0), (0, 1), *((1, order) for order in range(24))]
    frame = pd.DataFrame(design, columns=["set", "order"]).assign(wording="a", shots=4)
    (spread,) = order_spread(frame.assign(correct=frame["order"] / 100), Question())
    assert list(spread.means) == ["1"]
    assert (spread.low, spread.high, spread.complete) == (0, 0.23, True)
    assert not order_spread(frame.assign(correct=0.5)[:-1], Question())[0].complete
