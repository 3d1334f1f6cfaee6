"""Whole studies, against transformers itself."""

import json
import weakref

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from transformers import AutoConfig

import shotstats
from shotstats import ShotstatsError
from shotstats.design.columns import DESIGN
from shotstats.scoring.local import engine
from shotstats.study.file import BUNDLED_STUDY


def scored_with_prompts(study, folder, **options):
    run = shotstats.score(study, folder / "run", **options).result
    shotstats.prompts(study, folder / "prompts.parquet")
    asked = pd.read_parquet(folder / "prompts.parquet")
    frame = run.table().frame
    place = [name for name in ("wording", "shots", *DESIGN) if name in frame]
    asked = frame[place].merge(asked, how="left", on=place, validate="m:1")
    return frame.assign(prompt=asked["prompt"], choices=asked.get("choices")), run


def largest_difference(frame, reference):
    return max(
        abs(row[f"logprob_{name}"] - reference.log_probability(row["prompt"], f" {word}"))
        for row in frame.to_dict("records")
        for name, word in json.loads(row["choices"]).items()
    )


def test_gpt2_agrees_with_a_plain_pass_and_calibrates(
    write_study, tmp_path, reference, gpt2_folder
):
    files = {name: str(BUNDLED_STUDY.with_name(f"{name}.csv")) for name in ("items", "examples")}
    study = write_study(
        data=files,
        prompt={
            "template": "Review: {review}\nSentiment: {label}",
            "labels": ["negative", "positive"],
        },
        wordings={"none": {"labels": {"negative": "truly awful", "positive": "good"}}},
        design={"shots": [0, 6], "sets": 1, "items": 3},
    )
    frame, run = scored_with_prompts(study, tmp_path)
    model, record = reference(gpt2_folder), run.manifest().models["openai-community/gpt2"]
    assert record.self_check.passed
    assert record.label_tokens[" positive"] == [3967]
    assert largest_difference(frame, model) < 5e-4  # so log-odds are within 1e-3

    zero = frame.query("shots == 0 and wording == 'plain'")
    empty = [f"Classify each review.\n\nReview: {x}\nSentiment:" for x in ("N/A", "", "[MASK]")]
    scores = [
        [model.log_probability(text, w) for w in (" negative", " positive")] for text in empty
    ]
    prior = softmax(scores, axis=1).mean(axis=0)
    raw = (zero["logprob_positive"] - zero["logprob_negative"]).to_numpy()
    sign = np.where(zero["label"] == "positive", 1, -1)
    calibrated = sign * (raw - np.log(prior[1] / prior[0]))
    np.testing.assert_allclose(zero["log_odds"], sign * raw)
    np.testing.assert_allclose(zero["log_odds_calibrated"], calibrated, atol=1e-3)
    assert (frame["correct"] == (frame["log_odds"] > 0)).all()
    assert (frame["correct_calibrated"] == (frame["log_odds_calibrated"] > 0)).all()


def test_gpt2_generates_what_transformers_does(write_study, tmp_path, reference, gpt2_folder):
    questions = ["What is 2 + 2?", "Which city is the capital of France?", "What is the yen sign?"]
    pd.DataFrame({"q": questions, "a": ["4", "Paris", "¥"]}).to_csv(tmp_path / "qa.csv")
    study = write_study(
        data={"items": "qa.csv", "examples": None, "answer": "a"},
        prompt={"template": "Q: {q}\nA: {answer}", "labels": None},
        wordings={"plain": None},
        design={"shots": 0},
        generation={"max_tokens": 10, "stop": "never"},
    )
    frame, _ = scored_with_prompts(study, tmp_path)
    model = reference(gpt2_folder)
    assert list(frame["output"]) == [model.generate(prompt, 10) for prompt in frame["prompt"]]
    assert set(frame["finish"]) == {"length"}


@pytest.mark.parametrize("listed", ["", "{choices}\n"])
def test_items_may_each_have_options_of_their_own(
    make_tiny, write_study, tmp_path, reference, listed
):
    options = [["so", "so fine", "not dull at all"], ["fine", "dull"], list("123456")]
    items = pd.DataFrame({"q": ["How?", "Why so?", "Which?"], "options": options, "label": "B"})
    items.to_json(tmp_path / "choices.jsonl", orient="records", lines=True)
    folder = make_tiny()
    study = write_study(
        folder,
        data={"items": "choices.jsonl", "examples": None, "choices": "options"},
        prompt={"template": "{q}\n" + listed + "Answer: {label}", "labels": None},
        wordings={"none": None},
        design={"shots": 0},
    )
    [dry] = shotstats.score(study, tmp_path / "run", dry_run=True).result.models
    frame, run = scored_with_prompts(study, tmp_path)
    assert run.manifest().models["llama"].self_check.passed
    assert dry.forecast.tokens == pytest.approx(run.manifest().timings[0].tokens, abs=3)
    model = reference(folder)
    for row in frame.itertuples():
        words = json.loads(row.choices).values()
        scores = [model.log_probability(row.prompt, f" {word}") for word in words]
        assert row.log_odds == pytest.approx(scores.pop(1) - max(scores), abs=5e-4)


def test_a_wrong_fast_path_is_caught_and_not_used(
    small_model, write_study, tmp_path, reference, monkeypatch, caplog
):
    monkeypatch.setattr("shotstats.scoring.local.linear._C", 1.0)
    frame, run = scored_with_prompts(write_study(small_model, design={"sets": 1}), tmp_path)
    check = run.manifest().models["gpt2"].self_check
    assert not check.passed
    assert "plain path" in caplog.text
    assert check.difference > check.tolerance
    assert largest_difference(frame, reference(small_model)) < 5e-4


@pytest.mark.parametrize(("length", "fits"), [(1024, True), (1025, False)])
def test_a_prompt_is_refused_only_past_the_limit(small_model, write_study, tmp_path, length, fits):
    (tmp_path / "long.csv").write_text(f"text,label\nshort,0\n{'a ' * length},1\n")
    study = write_study(
        small_model,
        data={"items": "long.csv"},
        prompt={"template": "{text} {label}"},
        wordings={"plain": None},
        design={"shots": 0},
    )
    if fits:
        assert len(shotstats.score(study, tmp_path / "run").result.table().frame) == 2
        return
    with pytest.raises(ShotstatsError, match="item 1, wording 'none', has 1,025 tokens"):
        shotstats.score(study, tmp_path / "run")
    assert not (tmp_path / "run" / "scores").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prompt": {"labels": {"0": "good", "1": "good enough"}}}, "could never be the likelier"),
        ({"prompt": {"chat": True}}, "no chat template"),
        ({"models": ["./absent"]}, "There is no model at"),
        ({"models": []}, "names no model"),
    ],
)
def test_what_a_model_cannot_score_is_refused(small_model, write_study, tmp_path, changes, message):
    with pytest.raises(ShotstatsError, match=message):
        shotstats.score(write_study(small_model, **changes), tmp_path / "run")


def test_a_models_own_code_does_not_run_unasked(make_model, write_study, tmp_path):
    folder = make_model()
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ShotstatsError, match="--trust-remote-code"):
        shotstats.score(write_study(folder), tmp_path / "run")
    assert not (tmp_path / "ran").exists()


def test_missing_weights_are_not_made_up(make_model, write_study, tmp_path):
    folder = make_model()
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"n_layer": 3}))
    with pytest.raises(ShotstatsError, match="has no weights for"):
        shotstats.score(write_study(folder), tmp_path / "run")


def test_labels_that_hold_almost_no_probability_are_pointed_out(small_model, write_study, tmp_path):
    notes = shotstats.score(write_study(small_model), tmp_path / "run").notes
    assert any("gives the label words only 0.0" in note for note in notes)


def test_a_model_is_freed_before_the_next_is_loaded(
    make_model, small_model, write_study, tmp_path, monkeypatch
):
    load, models = engine._load, []

    def watched(*arguments, **options):
        assert all(earlier() is None for earlier in models)
        model = load(*arguments, **options)
        models.append(weakref.ref(model.get_input_embeddings()))
        return model

    monkeypatch.setattr(engine, "_load", watched)
    study = write_study(
        models=[str(small_model), str(make_model("bloom"))], design={"sets": 1, "items": 1}
    )
    shotstats.score(study, tmp_path / "run")
    assert len(models) == 3  # bloom is loaded again for the plain path


@pytest.mark.parametrize(
    ("family", "head", "reason"),
    [
        ("bert", "BertForMaskedLM", "an encoder"),
        ("bert", "BertLMHeadModel", "an encoder"),
        ("roberta", "RobertaForSequenceClassification", "an encoder"),
        ("t5", "T5ForConditionalGeneration", "an encoder-decoder"),
        ("bart", "BartForConditionalGeneration", "an encoder-decoder"),
        ("vit", "ViTModel", "does not generate text"),
    ],
)
def test_a_model_that_is_not_causal_is_refused_in_a_sentence(
    write_study, tmp_path, family, head, reason
):
    AutoConfig.for_model(family, architectures=[head]).save_pretrained(tmp_path / "model")
    (tmp_path / "model" / "model.safetensors").touch()
    with pytest.raises(ShotstatsError, match=reason) as refusal:
        shotstats.score(write_study(tmp_path / "model"), tmp_path / "run")
    assert "\n" not in str(refusal.value)


def test_a_model_that_looks_ahead_is_refused_whatever_it_is_called(
    make_model, write_study, tmp_path, monkeypatch
):
    monkeypatch.setattr("shotstats.scoring.local.tokens.check_causal", lambda *_: None)
    study = write_study(make_model("bert", intermediate_size=48))
    with pytest.raises(ShotstatsError, match="depends on the tokens after it"):
        shotstats.score(study, tmp_path / "run")
