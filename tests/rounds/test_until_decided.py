"""Runs that choose their own size."""

import logging
import random
import re

import pandas as pd
import pytest

import shotstats
from shotstats import ShotstatsError
from shotstats.analysis.diagnostics.predictions import read_predictions
from shotstats.runs.folder import RunFolder

THREE = {"plain": "Say.", "good": "Say +30.", "same": "Tell."}


def decide(study, folder, *backends, **options):
    return shotstats.score(study, folder, until_decided=True, backends=backends, **options)


def verdicts(table, **options):
    rows = shotstats.compare(table, **options).to_frame()
    return dict(zip(rows["level"], rows["verdict"], strict=True))


def test_each_wording_is_dropped_at_its_verdict(study, chance, tmp_path, caplog):
    caplog.set_level(logging.INFO, "shotstats")
    done = decide(study(THREE), tmp_path, chance())
    frame, answer = done.result.table().frame, shotstats.compare(tmp_path)
    assert verdicts(tmp_path) == {"good": "better", "same": "equivalent"}
    sets = frame.groupby("wording")["set"].nunique()
    assert sets["good"] < sets["same"] == sets["plain"]
    assert set(frame.groupby(["wording", "set"])["label"].apply(lambda s: (s == "1").mean())) == {
        0.5
    }
    assert not answer.notes
    assert "looks at its results" in answer.text
    assert "decided early" in answer.text
    assert sum("same" in line and "sets" in line for line in caplog.messages) > 2

    copied = pd.read_parquet(tmp_path / "predictions.parquet")
    again = shotstats.compare(copied, baseline="plain", margin=0.1).to_frame()
    pd.testing.assert_frame_equal(again, answer.to_frame())
    plain = shotstats.compare(copied.drop(columns="look"), baseline="plain").to_frame()
    assert (plain["high"] - plain["low"] < 0.8 * (again["high"] - again["low"])).all()
    assert shotstats.compare(tmp_path, fail_if="unproven").passed


def test_a_killed_run_ends_as_an_unbroken_one_and_asks_nothing_twice(study, chance, tmp_path):
    whole, asked = chance(), 0
    expected = decide(study(THREE), tmp_path / "whole", whole).result.table().frame
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            decide(study(THREE), tmp_path / "run", killed := chance(fail_after=230))
        asked += killed.asked
        assert "unfinished" in shotstats.compare(tmp_path / "run").text
    found = decide(study(THREE), tmp_path / "run", last := chance()).result.table().frame
    pd.testing.assert_frame_equal(found, expected)
    assert asked + last.asked == whole.asked
    plan = (tmp_path / "run" / "plan.json.gz").stat().st_mtime_ns
    decide(study(THREE), tmp_path / "run", chance(fail_after=0))
    assert (tmp_path / "run" / "plan.json.gz").stat().st_mtime_ns == plan


def test_paraphrases_take_turns(study, chance, tmp_path):
    wordings = {"a": [f"Say {c}." for c in "abcdefgh"], "b": [f"Do {c} +25." for c in "abcde"]}
    frame = decide(study(wordings), tmp_path, chance()).result.table().frame
    assert frame.groupby(["wording", "set"])["phrase"].nunique().max() == 1
    uses = frame.groupby(["wording", "phrase"])["set"].nunique()
    assert [(len(uses[w]), uses[w].max() - uses[w].min() <= 1) for w in "ab"] == [
        (8, True),
        (5, True),
    ]
    assert verdicts(tmp_path) == {"b": "better"}


def test_a_plan_from_turns_pays_for_every_paraphrase(study, chance, tmp_path):
    wordings = {"a": [f"Say {c}." for c in "abcdef"], "b": [f"Do {c}." for c in "abcdef"]}
    frame = decide(study(wordings), tmp_path, chance()).result.table().frame
    answer = shotstats.power(frame.assign(cost=0.01), baseline="a", effect=0.2, sets=10)
    [plan] = answer.result.plans
    assert plan.dollars == pytest.approx(0.01 * 2 * 6 * 10 * plan.final.items)
    assert "took turns" in answer.text


def test_every_model_stops_for_itself(study, chance, tmp_path):
    models = chance("steady", shared=1), chance("noisy", shared=0)
    done = decide(study({"plain": "Say.", "same": "Tell."}, margin=0.15), tmp_path, *models)
    rows = shotstats.compare(tmp_path).to_frame().set_index("model")
    assert set(rows["verdict"]) == {"equivalent"}
    assert rows.at["steady", "n_sets"] < rows.at["noisy", "n_sets"]
    sizes = done.result.table().frame.groupby("model").size()
    assert done.to_frame()["predictions"].tolist() == sizes.tolist()


def test_tasks_are_decided_together(study, chance, tmp_path):
    content = study({"plain": "Say.", "good": "Say +20."})
    for rows in content["data"].values():
        rows["kind"] = [f"task {n // 2 % 3}" for n in range(len(rows))]
    content["data"]["task"] = "kind"
    decide(content, tmp_path, chance())
    assert [row["verdict"] for row in shotstats.compare(tmp_path).to_dict()["overall"]] == [
        "better"
    ]


def test_without_examples_items_are_added(study, chance, tmp_path):
    frame = decide(study(THREE, shots=0, items=2000), tmp_path, chance()).result.table().frame
    assert verdicts(tmp_path) == {"good": "better", "same": "equivalent"}
    assert frame["item"].nunique() == (frame["wording"] == "plain").sum() < 500


def test_a_few_items_are_all_scored_and_get_the_usual_test(study, chance, tmp_path, caplog):
    content = study({"plain": "Say.", "same": "Tell."}, shots=0, items=150, margin=0.02)
    decide(content, tmp_path / "rounds", chance())
    shotstats.score(content, tmp_path / "fixed", backends=[chance()])
    rounds, fixed = (shotstats.compare(tmp_path / name) for name in ("rounds", "fixed"))
    pd.testing.assert_frame_equal(rounds.to_frame(), fixed.to_frame())
    assert any("Only a large difference" in line for line in caplog.messages)
    needed = int(
        rounds.text.split("takes about ")[1].split(" items in place of 150")[0].replace(",", "")
    )
    # An interval as narrow as the margin has a verdict wherever it lies.
    assert needed == pytest.approx(150 * (1.96 * fixed.to_frame()["se"][0] / 0.01) ** 2, rel=0.1)


def test_too_few_paraphrases_end_the_run_early(study, chance, tmp_path):
    wordings = {"plain": "Say.", "kind": ["Do +20.", "Do -20.", "Do."]}
    frame = decide(study(wordings, margin=0.03), tmp_path, chance()).result.table().frame
    text = shotstats.compare(tmp_path).text
    assert "paraphrases in place of 3" in text
    assert '"plain" needs as many paraphrases' in text
    assert "unfinished" not in text
    assert len(frame) < 2_000


def test_a_small_pool_of_examples_is_named(study, chance, tmp_path):
    decide(study({"plain": "Say.", "same": "Tell."}, examples=4, items=100), tmp_path, chance())
    assert "example sets in place of 4" in shotstats.compare(tmp_path).text


def test_a_verdict_that_rests_on_a_few_groups_needs_the_studys_word(study, answering, tmp_path):
    def answer(batch, query):
        helped = "+" in batch.prefix.text and int("0" + re.sub(r"\D", "", query.text)) % 6 < 2
        return [-0.5, -1.0] if ("dull" in query.text) == helped else [-1.0, -0.5]

    content = study({"plain": "Say.", "good": "Say +."})
    content["data"]["items"]["genre"] = [f"g{n // 2 % 3}" for n in range(400)]
    done = decide(content, tmp_path, answering(answer))
    assert verdicts(tmp_path) == {"good": "inconclusive"}
    assert 'fixed = ["genre"]' in " ".join(done.notes)
    assert len(done.result.table().frame) < 400
    content["analysis"]["fixed"] = ["genre"]
    decide(content, tmp_path, answering(answer))
    assert verdicts(tmp_path) == {"good": "better"}
    question, frame = shotstats.compare(tmp_path).result.question, RunFolder(tmp_path).table().frame
    prompts = {int(each.prompt.max()) + 1 for each in read_predictions(frame, question)}
    assert prompts == {frame["set"].nunique()}  # a genre splits no prompt
    assert verdicts(tmp_path, sampled="genre") == {"good": "inconclusive"}
    content["analysis"]["fixed"] = ["gnere"]
    with pytest.raises(ShotstatsError, match="genre"):
        decide(content, tmp_path, answering(answer))


def test_a_hosted_model_stops_at_its_budget_and_carries_on(study, chance, tmp_path):
    calls, model = [], chance()

    def reply(messages):
        calls.append(text := messages[-1]["content"])
        prefix, _, item = text.rpartition("\n")
        return "bad" if ("dull" in item) == model.is_right(prefix, item) else "good"

    content = study(THREE)
    first = decide(content, tmp_path, reply, budget="150calls")
    assert len(calls) == 150
    assert {"budget_reached", "unfinished"} <= {note.code for note in first.note_values}
    assert not shotstats.compare(tmp_path, fail_if="worse").passed
    decide(content, tmp_path, reply)
    assert len(calls) == len(set(calls))
    assert verdicts(tmp_path) == {"good": "better", "same": "equivalent"}


def test_replies_with_no_answer_are_the_first_thing_to_mend(study, tmp_path):
    decide(study(THREE, shots=0, items=20), tmp_path, lambda messages: "Hello.")
    assert "mend the prompts first" in shotstats.compare(tmp_path).text


def test_sampled_replies_are_repeated_once_the_items_run_out(study, tmp_path):
    rng = random.Random(0)

    def reply(messages):
        text = messages[-1]["content"]
        return "bad" if ("dull" in text) == (rng.random() < 0.5 + 0.2 * ("+" in text)) else "good"

    content = study({"plain": "Say.", "good": "Say +."}, shots=0, items=30)
    content |= {"models": [reply], "generation": {"temperature": 1}}
    frame = decide(content, tmp_path).result.table().frame
    assert frame["repeat"].max() > 1
    assert not frame.duplicated(["wording", "item", "repeat"]).any()
    assert verdicts(tmp_path) == {"good": "better"}


def test_a_pilot_in_the_folder_is_part_of_the_run(study, chance, tmp_path):
    content = study({"plain": "Say.", "same": "Tell."}, sets=5, orders=2, items=40)
    content["design"]["items"] = 20
    pilot = shotstats.score(content, tmp_path, backends=[chance()]).result.table().frame
    done = decide(content, tmp_path, chance())
    frame = done.result.table().frame
    assert set(pilot["prompt_key"]) < set(frame["prompt_key"])
    assert frame["prompt_key"].is_unique
    assert "does not use the study's 'sets', 'orders', 'items'" in " ".join(done.notes)
    pd.testing.assert_frame_equal(
        decide(content, tmp_path, chance(fail_after=0)).result.table().frame, frame
    )


def test_the_study_file_can_ask_for_it(keywords, write_study, tmp_path, cli):
    study = write_study(design={"until_decided": True})
    assert "--margin 0.02" in cli("score", study, "-o", tmp_path / "run").err
    shotstats.score(study, tmp_path / "run", margin=0.9, backends=[keywords])
    assert shotstats.compare(tmp_path / "run").to_dict()["margin"] == 0.9
    again = shotstats.score(tmp_path / "run", tmp_path / "run", backends=[keywords])
    assert again.to_frame()["texts_scored"].sum() == 0


def test_one_wording_has_nothing_to_decide(study, chance, tmp_path):
    with pytest.raises(ShotstatsError, match="one wording"):
        decide(study({"plain": "Say."}), tmp_path, chance())


def test_a_real_model_is_loaded_once(study, small_model, tmp_path):
    content = study({"plain": "Say.", "other": "Tell."}, margin=0.3) | {"models": [small_model]}
    done = shotstats.score(content, tmp_path, until_decided=True).result
    assert len(done.manifest().timings) == 1
    assert done.table().frame["set"].nunique() > 10
    assert verdicts(tmp_path)["other"] != "inconclusive"
