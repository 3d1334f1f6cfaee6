import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shotstats
from shotstats import ShotstatsError

CASES = json.loads(Path(__file__).with_name("ppi.json").read_text())["cases"]


def table(judge, checks):
    parts = [
        pd.DataFrame({"wording": name, "item": range(len(f)), "score": f}).join(
            pd.Series(y, name="human_score", dtype=float)
        )
        for name, f, y in zip("ab", judge, checks, strict=True)
    ]
    return pd.concat(parts, ignore_index=True)


def flattered(seed=0, n=80, total=600):
    """Two levels that are equally good, and a judge who passes most wrong answers of "b"."""
    rng = np.random.default_rng(seed)
    right = 0.8 * rng.normal(size=total) + 0.6 * rng.normal(size=(2, total)) < 0.4
    judge = right | (rng.random((2, total)) < [[0.05], [0.6]])
    return table(1 * judge, right[:, :n])


def effect(frame, **options):
    result = shotstats.compare(frame, baseline="a", **options).result
    return (result.overall or result).comparisons[0]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_it_equals_ppi_python(case):
    frame = table(case["judge"], case["checks"])
    rows = [*shotstats.summary(frame).result.means, effect(frame)]
    for row, theirs in zip(rows, case["answers"].values(), strict=True):
        assert row.estimate == pytest.approx(theirs["estimate"], abs=1e-12)
        # Ours is Student's, and allows for the fitted weight and for few disagreements.
        assert 1 < (row.high - row.low) / (theirs["high"] - theirs["low"]) < 1.06


def test_a_flattering_judge_gets_no_verdict_and_the_checks_are_used_unasked(cli, tmp_path):
    frame = flattered()
    assert effect(frame, checked_by="none").verdict == "better"
    found, alone = effect(frame), effect(frame.dropna(), outcome="human_score")
    assert found.low < 0 < found.high
    assert found.high - found.low < alone.high - alone.low
    assert (found.n_missing, found.n_pairs, found.sign_unit) == (0, 600, None)
    words = frame["human_score"].map({1: "Yes", 0: "no"})
    frame.drop(columns="human_score").assign(**{"Human Score": words}).to_csv(
        tmp_path / "t.csv", index=False
    )
    done = cli("compare", tmp_path / "t.csv", "--baseline", "a", "--json")
    assert json.loads(done.out)["comparisons"][0]["low"] == pytest.approx(found.low)
    assert "'Human Score' is taken as checks" in done.err


def test_agreement_is_counted_on_the_checked_answers():
    judge = [[1] * 25 + [0] * 25 + [1, 0] * 50] * 2
    checks = [[1] * 20 + [0] * 5 + [1] * 10 + [0] * 15] * 2
    row = shotstats.summary(table(judge, checks)).to_dict()["checks"][0]
    assert (row["n_checked"], row["n_scored"]) == (50, 150)
    assert (row["agreement"], row["kappa"], row["bias"]) == pytest.approx((0.7, 0.4, -0.1))


def test_with_every_row_checked_the_result_is_that_of_the_checks():
    frame = flattered(n=600)
    found, own = effect(frame, checked_by="human_score"), effect(frame, outcome="human_score")
    assert (found.low, found.high) == pytest.approx((own.low, own.high))
    assert "--outcome human_score" in str(shotstats.compare(frame, baseline="a"))


@pytest.mark.parametrize("n", [5, 20, 80])
def test_checks_that_all_agree_leave_room_for_a_slip(n):
    passed = np.ones((2, 600))
    mean = shotstats.summary(table(passed, passed[:, :n])).result.means[0]
    assert mean.estimate == 1
    assert mean.low < 0.05 ** (1 / n)  # the exact one-sided bound for n of n
    mixed = np.tile([1, 1, 0], (2, 200))
    assert effect(table(mixed, mixed[:, :n])).high > 3 / n


def test_levels_checked_on_different_items_are_each_corrected_by_their_own():
    frame, full = flattered(), flattered(n=600)
    other = (frame["wording"] == "b") & (frame["item"] >= 520)
    frame["human_score"] = full["human_score"].where(other | (frame.index < 80))
    a, b = shotstats.summary(frame).result.means
    assert effect(frame).estimate == pytest.approx(b.estimate - a.estimate)
    assert effect(frame).low < 0 < effect(frame).high


@pytest.mark.parametrize("column", ["set", "cluster", "task", "judge", "repeat"])
def test_other_designs_are_corrected_too(column):
    frame = flattered(n=600)
    frame[column] = frame["item"] % (40 if column == "cluster" else 4)
    if column not in ("cluster", "task"):
        frame["item"] //= 4
    checked = np.tile(np.random.default_rng(0).random(600) < 0.25, 2)
    frame["human_score"] = frame["human_score"].where(checked)
    assert effect(frame, checked_by="none").estimate > 0.12
    found = effect(frame)
    assert found.low < 0 < found.high
    assert abs(found.estimate) < 0.08


def test_the_worst_case_of_missing_rows_is_not_softened_by_the_correction():
    frame = flattered()
    frame["human_score"] = 0 * frame["human_score"] + (frame["wording"] == "b")
    frame.loc[frame.index >= 960, "score"] = np.nan
    found = effect(frame)
    assert (found.estimate, found.alternatives[0].estimate) == pytest.approx((1, 0.6))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.assign(human_score=f["human_score"][:600]), "'b'.* has 0 checks"),
        (lambda f: f.assign(set=f["item"] // 100, item=f["item"] % 100), "of one example set"),
        (lambda f: f.assign(human_score=f["score"].where(f["score"] == 0)), "not picked at random"),
        (lambda f: f.assign(human_score=f["human_score"] * 4 + 1), "one scale"),
        (lambda f: f.assign(expert_score=f["human_score"]), "--checked-by human_score"),
        (lambda f: f.rename(columns={"human_score": "human_tone"}), "--checked-by human_tone"),
    ],
)
def test_checks_that_cannot_correct_are_refused_with_the_way_out(change, message):
    frame = change(flattered())
    with pytest.raises(ShotstatsError, match=f"{message}.*--checked-by none"):
        effect(frame)
    assert effect(frame, checked_by="none").estimate > 0.1


def test_checks_of_quality_leave_a_cost_alone_and_follow_an_opposite():
    frame = flattered().assign(cost=np.linspace(0, 0.01, 1200))
    assert effect(frame, outcome="cost").estimate == pytest.approx(0.005, abs=1e-5)
    assert effect(frame, outcome="not score").estimate == pytest.approx(-effect(frame).estimate)


def test_power_foresees_the_interval_after_more_checks():
    answer = shotstats.power(flattered(), baseline="a", half_width=0.07)
    (row,) = answer.to_dict()["more_checks"]
    for n, half in row["half_widths"].items():
        found = effect(flattered(n=int(n)), checked_by="human_score")
        assert half == pytest.approx((found.high - found.low) / 2, rel=0.2)
    assert 80 < row["needed"] < 320
    assert f"About {row['needed'] - 80} more checks" in str(answer)


def test_a_win_rate_is_corrected_and_planned_as_any_mean_is():
    scores = flattered()[600:]
    wins = scores.rename(columns={"score": "win", "human_score": "human_win"})
    (rate,), (mean,) = (
        shotstats.compare(wins).result.comparisons,
        shotstats.summary(scores).result.means,
    )
    assert (rate.level_mean, rate.low + 0.5) == pytest.approx((mean.estimate, mean.low))
    (row,) = shotstats.power(wins, effect=0.1).to_dict()["more_checks"]
    assert row["half_widths"]["80"] == pytest.approx((mean.high - mean.low) / 2)


def test_the_report_tells_the_corrected_result(tmp_path, no_quarto):
    frame = flattered(n=600)
    frame = frame.assign(set=frame["item"] % 6, item=frame["item"] // 6)
    frame["human_score"] = frame["human_score"].where(frame["item"] < 25)
    answer = shotstats.report(frame, baseline="a", output=tmp_path)
    assert answer.result.comparisons.comparisons[0].low == effect(frame).low
    page = (tmp_path / "report.qmd").read_text("utf-8")
    for text in ("The judge and its checks", "More checks", "Zrnic, T. (2023)"):
        assert text in page
