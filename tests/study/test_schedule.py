import json
import os
import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest

import shotstats
from shotstats.study.file import load_study
from shotstats.study.schedule import make_schedule


@pytest.fixture
def plan_of(write_study):
    return lambda **changes: make_schedule(load_study(write_study(**changes)))


def whole_prompts(plan):
    texts = plan.texts()
    return {
        texts.prefix(prompt).whole(texts.queries(prompt).items[item].text)
        for prompt in plan.prompts
        for item in plan.shares[prompt.share]
    }


def test_a_prompt_is_instruction_examples_and_item(plan_of, tmp_path):
    (tmp_path / "items.csv").write_text('Text,LABEL\n"  a {b} c ",1\n')
    plan = plan_of(design={"sets": {"mine": [1, 0]}})
    body = (
        "Review: examples so fine 1\nSentiment: positive\n\n"
        "Review: examples dull 0\nSentiment: negative\n\nReview: a {b} c\nSentiment:"
    )
    assert whole_prompts(plan) == {body, f"Classify each review.\n\n{body}"}
    assert plan.texts().kind(plan.prompts[0]).labels == (" negative", " positive")


@pytest.mark.parametrize(
    "more", [{"sets": 5}, {"orders": "all"}, {"items": 9}, {"shots": [0, 2, 3]}]
)
def test_raising_a_count_keeps_the_earlier_prompts(plan_of, more):
    design = {"shots": 3, "orders": 2, "items": 5}
    assert whole_prompts(plan_of(design=design)) < whole_prompts(plan_of(design=design | more))


def test_every_wording_gets_the_same_sets_orders_and_items(plan_of):
    plan = plan_of(wordings={"many": ["a", "b"]}, design={"orders": 2, "items_per_set": 4})
    cells = Counter((p.set, p.order, p.examples, p.share) for p in plan.prompts)
    assert list(cells.values()) == [4] * 6
    assert sorted(item for share in plan.shares[1:] for item in share) == list(range(12))


def test_flipped_and_random_labels_change_only_what_examples_show(plan_of):
    wordings = {name: {"example_labels": name} for name in ("flipped", "random")}
    plan = plan_of(wordings=wordings, design={"shots": 4, "sets": 30, "orders": 2})
    right, shown = Counter(), {}
    for prompt in plan.prompts:
        for row, name in zip(prompt.examples, prompt.shown, strict=True):
            right[prompt.wording] += name == str(row % 2)
            assert shown.setdefault((prompt.wording, prompt.set, row), name) == name
    assert (right["plain"], right["flipped"]) == (240, 0)
    assert 80 < right["random"] < 160


def test_wordings_that_give_the_same_prompts_are_reported_once(plan_of):
    plan = plan_of(wordings={"flipped": {"example_labels": "flipped"}}, design={"shots": [0, 2]})
    assert {p.shots for p in plan.prompts if p.wording == "flipped"} == {2}
    assert any("'flipped' gives the same prompts as 'plain'" in str(note) for note in plan.notes)


def test_one_file_as_items_and_pool_never_shows_an_item(plan_of, tmp_path):
    rows = [f"{text} {n},{n % 2}" for n in range(40) for text in ("film", "FILM ")]
    (tmp_path / "items.csv").write_text("\n".join(["text,label", *rows]))
    plan = plan_of(data={"examples": "items.csv"}, design={"sets": 40})
    shown = {row["text"].split()[1] for row in plan.examples.values()}
    assert not shown & {row["text"].split()[1] for row in plan.items.values()}
    assert "32 rows are set aside as examples and never scored, and 48 are items" in str(
        plan.notes[0]
    )


def test_an_example_with_an_items_text_is_never_shown(plan_of, tmp_path):
    (tmp_path / "items.csv").write_text("text,label\nExamples  dull 0,0\n")
    plan = plan_of(design={"sets": 56})
    assert set(plan.examples) == set(range(1, 16))


def test_groups_are_kept_and_free_text_is_not(plan_of, tmp_path):
    rows = [f"film {n},{n % 2},g{n % 2},id{n}" for n in range(6)]
    (tmp_path / "items.csv").write_text("\n".join(["text,label,set,id", *rows]))
    assert plan_of().groupings == ["set"]


def test_a_seed_gives_the_same_draws_in_any_process(write_study, tmp_path):
    files = []
    for index, seed in enumerate([42, 42, 43]):
        files.append(tmp_path / f"{index}.jsonl")
        command = [sys.executable, "-m", "shotstats", "prompts", write_study(seed=seed)]
        environment = os.environ | {"PYTHONHASHSEED": str(index)}
        subprocess.run([*command, "-o", files[-1]], check=True, env=environment)
    first, again, other = (file.read_bytes() for file in files)
    assert first == again != other


def test_the_sst2_example_reads_the_hubs_layout(tmp_path, monkeypatch):
    def download(repository, file, *, repo_type, revision):
        assert (repository, repo_type, revision) == ("stanfordnlp/sst2", "dataset", None)
        texts = [f"{file} {n} " for n in range(300)]
        frame = pd.DataFrame({"idx": range(300), "sentence": texts, "label": [0, 1] * 150})
        frame.to_parquet(path := tmp_path / file.replace("/", "-"))
        return str(path)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    study = shotstats.init(tmp_path / "sst2", example="sst2").result
    shotstats.prompts(study, tmp_path / "prompts.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "prompts.jsonl").read_text().splitlines()]
    assert len(rows) == 3 * 200 * (1 + 10 * 2)
    assert rows[-1]["prompt"].count("Review: data/train") == 4
    assert rows[-1]["prompt"].count("Review: data/validation") == 1
