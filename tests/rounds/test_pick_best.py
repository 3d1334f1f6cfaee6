"""Halving, and the winner's measurement."""

import numpy as np
import pandas as pd
import pytest

import shotstats
from shotstats import ShotstatsError
from shotstats.analysis.sequential.halving import halve

MANY = {"plain": "Say."} | {f"w{n}": f"Do {n}." for n in range(7)} | {"star": "Do +30."}


def test_the_field_is_halved_while_its_data_are_doubled():
    noise = np.random.default_rng(0).normal(0, 0.1, (16, 400))
    scores = noise + 0.05 * (np.arange(16) == 11)[:, None]
    cuts = list(halve(16, lambda left, hands: scores[left, :hands], margin=0.02))
    assert len(cuts[0].ranked) == 16
    assert all(len(cut.kept) <= (len(cut.ranked) + 1) // 2 for cut in cuts)
    assert cuts[-1].kept == [11]
    # Means of 253 differ with a standard error of the margin over 2.25, and 16 get an eighth.
    assert cuts[0].n_hands == pytest.approx(253 / 8, rel=0.3)
    assert cuts[1].n_hands >= 1.5 * cuts[0].n_hands


def parts(frame):
    return frame[frame["look"] == "choosing"], frame[frame["look"] != "choosing"]


@pytest.mark.parametrize("shots", [0, 2])
def test_the_winner_is_measured_on_data_that_did_not_choose_it(
    study, chance, tmp_path, no_quarto, shots
):
    done = shotstats.run(study(MANY, shots=shots), tmp_path, pick_best=True, backends=[chance()])
    choosing, fresh = parts(pd.read_parquet(tmp_path / "predictions.parquet"))
    assert set(fresh["wording"]) == {"plain", "star"}
    assert not set(choosing["item"]) & set(fresh["item"])
    assert not set(choosing["set"].dropna()) & set(fresh["set"].dropna())

    content = done.to_dict()
    [row], [best] = content["comparisons"], content["best"]
    assert (row["verdict"], row["n_pairs"]) == ("better", len(fresh) / 2)
    assert (best["among"], best["fresh"], best["low"]) == (8, True, pytest.approx(row["low"]))
    assert content["pick"]["prompt"].startswith("Do +30.")
    assert content["pick"]["prompt"].endswith("{text}:")
    assert "Do +30." in done.text.split("The prompt to ship: star")[1]
    assert content["candidates"][0]["name"] == "star"
    assert len(content["candidates"]) == 8


def test_the_baseline_is_shipped_if_the_winner_loses(study, chance, tmp_path):
    wordings = {"plain": "Say.", "a": "Do -30.", "b": "Do -40."}
    done = shotstats.score(study(wordings), tmp_path, pick_best=True, backends=[chance()])
    assert (done.extra["pick"]["verdict"], done.extra["pick"]["wording"]) == ("worse", "plain")


def test_with_one_wording_the_examples_are_picked(study, chance, tmp_path):
    content = study({"plain": "Say."}, sets=12, orders=2, examples=40)
    content["data"]["examples"].loc[:3, "text"] += " +35"
    for _ in range(2):
        done = shotstats.score(content, tmp_path, pick_best=True, backends=[model := chance()])
    assert model.asked == 0
    pick, (choosing, fresh) = done.extra["pick"], parts(done.result.table().frame)
    assert (pick["wording"], pick["verdict"]) == ("plain (picked)", "better")
    assert "+35" in pick["prompt"]
    assert fresh[fresh["wording"] != "plain"]["order_key"].nunique() == 1
    assert not set(choosing["item"]) & set(fresh["item"])
    assert shotstats.compare(tmp_path).result.best[0].among == 24


def test_a_run_that_is_still_choosing_gives_no_verdict(study, chance, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        shotstats.score(study(MANY), tmp_path, pick_best=True, backends=[chance(fail_after=100)])
    with pytest.raises(ShotstatsError, match="still picking"):
        shotstats.compare(tmp_path)


def test_there_must_be_a_choice(study, chance, tmp_path):
    with pytest.raises(ShotstatsError, match="two candidates"):
        shotstats.score(study({"a": "A", "b": "B"}), tmp_path, pick_best=True, backends=[chance()])
