import errno
import gzip
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import shotstats
from shotstats import ShotstatsError
from shotstats.runs.folder import RunFolder
from shotstats.runs.store import Store
from shotstats.study.file import load_study
from shotstats.study.schedule import make_schedule


def texts_scored(*arguments, **options):
    return shotstats.score(*arguments, **options).to_frame()["texts_scored"].sum()


def assert_same_table(one, other):
    tables = (pd.read_parquet(folder / "predictions.parquet") for folder in (one, other))
    pd.testing.assert_frame_equal(*tables, atol=1e-4, rtol=0)


def test_growing_a_study_scores_only_what_is_new(small_model, write_study, tmp_path):
    run, design = tmp_path / "run", {"items": 6}
    assert texts_scored(write_study(small_model, design=design), run) == 2 * 3 * (6 + 3)
    assert texts_scored(write_study(small_model, design=design), run) == 0
    assert texts_scored(write_study(small_model, design={"items": 8}), run) == 2 * 3 * 2
    grown = write_study(small_model, design={"items": 8, "sets": 4}, wordings={"new": "New."})
    assert texts_scored(grown, run) == (2 + 4) * (8 + 3)
    renamed = write_study(small_model, wordings={"none": None, "bare": ""}, design=design)
    assert texts_scored(renamed, run) == 0
    assert len(RunFolder(run).table().frame) == 2 * 3 * 6
    grown = write_study(small_model, design={"items": 8, "sets": 4}, wordings={"new": "New."})
    assert texts_scored(grown, run) == 0


@pytest.mark.parametrize(
    "change", ["template", "label", "swap", "seed", "row", "weights", "precision"]
)
def test_a_rerun_after_a_change_equals_a_fresh_run(
    make_model, small_model, write_study, tmp_path, change
):
    model = make_model() if change == "weights" else small_model
    before = shotstats.score(write_study(model), tmp_path / "old").result.table().frame
    changes = {
        "template": {"prompt": {"template": "{text} => {label}"}},
        "label": {"prompt": {"labels": {"0": "bad", "1": "positive"}}},
        "swap": {"prompt": {"labels": {"0": "positive", "1": "negative"}}},
        "seed": {"seed": 1},
    }
    if change == "row":
        items = tmp_path / "items.csv"
        items.write_text(items.read_text().replace("dull 0", "drab 0"))
    if change == "weights":
        (model / "model.safetensors").write_bytes(
            (make_model(seed=1) / "model.safetensors").read_bytes()
        )
    study = write_study(model, **changes.get(change, {}))
    for folder in "old", "new":
        precision = "bfloat16" if change == "precision" else "float32"
        after = shotstats.score(study, tmp_path / folder, precision=precision).result.table().frame
    assert_same_table(tmp_path / "old", tmp_path / "new")
    assert (after["log_odds"] - before["log_odds"]).abs().max() > 1e-3


@pytest.mark.parametrize(
    "failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()]
)
def test_an_interrupted_run_can_be_analysed_and_carries_on(
    small_model, write_study, tmp_path, monkeypatch, cli, failure
):
    study, save, saved = write_study(small_model), Store.save, []
    # With two lanes, a later prompt may overtake an earlier one.
    monkeypatch.setattr("shotstats.scoring.local.workers._MOST_LANES", 1)

    def save_four(store, key, scores):
        if len(saved) == 4:
            raise failure
        saved.append(save(store, key, scores))

    with monkeypatch.context() as patch:
        patch.setattr(Store, "save", save_four)
        stopped = cli("score", study, "-o", tmp_path / "run")
    assert stopped.status == (2 if isinstance(failure, OSError) else 130)
    assert "the same command" in stopped.err
    partial = RunFolder(tmp_path / "run").table()
    assert set(partial.frame["set"]) == {0, 1}
    assert "unfinished: 48 of 72" in str(partial.caveats[-1])
    assert texts_scored(study, tmp_path / "run") == 2 * 15
    shotstats.score(study, tmp_path / "whole")
    assert_same_table(tmp_path / "run", tmp_path / "whole")


def test_a_second_run_is_refused_and_a_killed_one_carries_on(small_model, write_study, tmp_path):
    study, run = write_study(small_model, design={"sets": 60, "orders": 2}), tmp_path / "run"
    with subprocess.Popen([sys.executable, "-m", "shotstats", "score", study, "-o", run]) as first:
        while not list(run.glob("scores/*-*.json")):
            assert first.poll() is None
            time.sleep(0.01)
        first.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(ShotstatsError, match="Another run is writing"):
                shotstats.score(study, run)
        finally:
            first.kill()
    assert 0 < texts_scored(study, run) < texts_scored(study, tmp_path / "whole")
    assert_same_table(run, tmp_path / "whole")


def test_files_that_are_not_a_runs_are_never_replaced(small_model, write_study, tmp_path):
    (tmp_path / "manifest.json").write_text("mine")
    with pytest.raises(ShotstatsError, match="not a run folder"):
        shotstats.score(write_study(small_model), tmp_path)
    assert (tmp_path / "manifest.json").read_text() == "mine"


def test_damage_is_named_and_mended_without_losing_scores(small_model, write_study, tmp_path):
    study, run = write_study(small_model), tmp_path / "run"
    shotstats.score(study, run)
    for name in "plan.json.gz", "manifest.json":
        (run / name).write_bytes(b"")
    with pytest.raises(ShotstatsError, match="damaged"):
        RunFolder(run).table()
    assert texts_scored(study, run) == 0
    assert {path.name for path in (run / "set-aside").iterdir()} == {
        "plan.json.gz",
        "manifest.json",
    }


def test_a_newer_format_is_refused_and_left_alone(small_model, write_study, tmp_path):
    study, run = write_study(small_model), tmp_path / "run"
    shotstats.score(study, run)
    newer = json.dumps({"format_version": 99}).encode()
    (run / "manifest.json").write_bytes(newer)
    (run / "plan.json.gz").write_bytes(gzip.compress(newer))
    for call in RunFolder(run).table, lambda: shotstats.score(study, run):
        with pytest.raises(ShotstatsError, match="newer shotstats"):
            call()
    assert (run / "manifest.json").read_bytes() == newer


@pytest.mark.parametrize("name", ["labels", "generation"])
def test_a_run_folder_of_format_1_opens_whole(name):
    folder = RunFolder(Path(__file__).parent / "format-1" / name)
    saved = pd.read_parquet(folder.path / "predictions.parquet")
    frame = folder.table().frame
    pd.testing.assert_frame_equal(frame[saved.columns], saved, check_categorical=False)
    assert folder.manifest().models["openai-community/gpt2"].self_check.passed


@pytest.mark.parametrize("name", ["labels", "generation"])
def test_a_study_of_format_1_draws_the_prompts_that_its_folder_holds(name):
    folder = Path(__file__).parent / "format-1"
    plan = make_schedule(load_study(folder / f"{name}.toml"))
    saved = RunFolder(folder / name).schedule
    assert (plan.prompts, plan.shares, plan.items) == (saved.prompts, saved.shares, saved.items)


@pytest.mark.parametrize("name", ["labels", "generation"])
def test_a_run_folder_of_format_1_resumes_with_nothing_scored_again(name, tmp_path):
    shutil.copytree(Path(__file__).parent / "format-1" / name, tmp_path / "run")
    before = RunFolder(tmp_path / "run").table().frame
    done = shotstats.score(tmp_path / "run", tmp_path / "run")
    assert done.to_frame()["texts_scored"].tolist() == [0]
    pd.testing.assert_frame_equal(done.result.table().frame, before)
