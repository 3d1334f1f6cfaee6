import json
import subprocess
import sys

import pandas as pd
import pytest

import shotstats
from shotstats import ShotstatsError
from shotstats.runs.study_input import schedule_for


def test_run_goes_from_a_study_to_its_report(write_study, tmp_path, cli):
    folder = tmp_path / "my run"
    done = cli("run", write_study(design={"items": 6}), "-o", folder)
    assert done.status == 0, done.err
    assert len(pd.read_parquet(folder / "predictions.parquet")) == 36
    assert (folder / "report.pdf").read_bytes().startswith(b"%PDF")
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "Classify each review." in page
    assert "items so" not in page
    assert str(tmp_path) not in page


def test_init_writes_a_study_that_plans_and_never_overwrites(tmp_path, cli):
    assert cli("init", tmp_path).status == 0
    assert shotstats.prompts(tmp_path, tmp_path / "prompts.parquet").to_frame()["prompts"][0] > 1000
    (tmp_path / "study.toml").write_text("mine")
    assert cli("init", tmp_path).status == 2
    assert (tmp_path / "study.toml").read_text() == "mine"


def test_a_dry_run_counts_what_a_run_scores_and_writes_nothing(
    small_model, write_study, tmp_path, cli
):
    study, run = write_study(small_model), tmp_path / "run"
    dry = json.loads(cli("score", study, "-o", run, "--dry-run", "--json").out)
    assert not run.exists()
    assert dry["prompts"]["plain, 2 shots"].startswith("Classify each review.\n\nReview: ")
    [forecast], [timing] = dry["models"], shotstats.score(study, run).result.manifest().timings
    assert forecast["texts_to_score"] == timing.texts
    assert forecast["tokens"] == pytest.approx(timing.tokens, rel=0.02)
    assert shotstats.score(study, run, dry_run=True).to_frame()["tokens"][0] == 0


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_prompts_need_no_model_and_never_replace_answers(write_study, tmp_path, suffix):
    study, path = write_study(models=[]), tmp_path / f"prompts.{suffix}"
    shotstats.prompts(study, path)
    read = {"csv": pd.read_csv, "parquet": pd.read_parquet}.get(suffix)
    frame = read(path) if read else pd.read_json(path, lines=True)
    assert frame["prompt"].nunique() == 72
    assert frame["prompt"].str.endswith("\nSentiment:").all()
    with pytest.raises(ShotstatsError, match="may hold answers"):
        shotstats.prompts(study, path)


def test_prompts_are_neither_changed_nor_left_to_run_in_a_spreadsheet(write_study, tmp_path):
    with pytest.raises(ShotstatsError, match="formula"):
        shotstats.prompts(write_study(wordings={"plain": "=1+1"}), tmp_path / "prompts.csv")
    assert not list(tmp_path.glob("*prompts*")) + list(tmp_path.glob("*draft*"))


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], {"torch", "pandas", "numpy"}),
        (["run", "--help"], {"torch", "pandas", "numpy"}),
        (["compare", "tests/runs/format-1/labels"], {"torch", "transformers", "matplotlib"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(pytestconfig, arguments, heavy):
    code = f"import sys, shotstats.cli as c; assert not c.main({arguments}); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
        check=True,
    )
    assert not heavy & set(done.stdout.split())


@pytest.mark.parametrize("example", ["sst2", "experiment", "politeness"])
def test_the_examples_on_sst2_plan_on_its_files(example, data, tmp_path, monkeypatch):
    def download(repository, file, **_):
        return data / "sst2" / ("train.tsv" if "train" in file else "dev.tsv")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    text = shotstats.init(tmp_path, example=example).text
    studies = list(tmp_path.glob("*.toml"))
    assert text.count("shotstats run ") == len(studies) > 0
    for study in studies:
        assert schedule_for(study).n_available == 872
