"""Each kind of task put to a model that only replies, here a Python function."""

import os
import signal
import time
from functools import partial

import pandas as pd
import pytest

import shotstats
from benchmarks.scoring.chat_mock import completion
from shotstats import ShotstatsError
from shotstats.runs.folder import RunFolder
from shotstats.scoring import models
from shotstats.scoring.hosted.function import function_version

QUESTIONS = pd.DataFrame(
    {
        "q": [f"Which is red? {n}" for n in range(6)],
        "options": [["sky", "blood", "grass"][: 2 + n % 2] for n in range(6)],
        "label": "blood",
    }
)


def always(reply, messages):
    return reply


def choices(model, template="{q}\n{choices}\nAnswer: {label}"):
    return {
        "models": [model],
        "data": {"items": QUESTIONS, "choices": "options"},
        "prompt": {"template": template},
        "design": {"shuffle_choices": True, "sets": 1},
    }


def test_a_function_reaches_a_verdict_and_a_report(tickets, run, no_quarto):
    async def reader(messages):
        system, ticket = (message["content"] for message in messages)
        if ticket == "crash 39":
            raise OSError("private trouble")
        return "bug" if "careful" in system and "crash" in ticket else "It is billing."

    done = shotstats.run(tickets(40), run, backends=[reader])
    [row] = done.to_dict()["comparisons"]
    assert (row["estimate"], row["verdict"]) == (pytest.approx(19 / 39), "better")
    page = (run / "report.qmd").read_text(encoding="utf-8")
    assert "2 of 80 calls failed" in page
    assert "highest probability" not in page
    shared = [path for path in run.glob("*.*") if path.name != "predictions.parquet"]
    assert not [path for path in shared if b"private trouble" in path.read_bytes()]


def test_an_option_is_read_by_its_letter_or_its_text(run):
    def by_letter(messages):
        return next(f"({line[0]})" for line in messages[0]["content"].split("\n") if "bl" in line)

    for model, right in (by_letter, 1), (partial(always, "Blood."), 1), (partial(always, "Hm"), 0):
        frame = shotstats.score(choices(model), run).result.table().frame
        assert frame["correct"].tolist() == [right] * 6
        assert frame["unreadable"].tolist() == [not right] * 6
    assert frame["label"].nunique() > 1
    with pytest.raises(ShotstatsError, match=r"Put \{choices\} in the template"):
        shotstats.score(choices(by_letter, "{q} {label}") | {"design": {}}, run)


def test_free_text_is_cut_when_it_is_read(serve, run):
    mock = serve(lambda _: completion("\n\nblood, I think\nor wine", "length", tokens=(9, 32)))
    study = {
        "models": ["mock:m"],
        "data": {"items": QUESTIONS, "answer": "label"},
        "prompt": {"template": "{q} {answer}"},
    }
    for stop, output, finish in (",", "blood", "stop"), ("!", "blood, I think\nor wine", "length"):
        frame = shotstats.score(study, run, stop=stop).result.table().frame
        assert frame[["output", "finish", "correct"]].iloc[0].tolist() == [
            output,
            finish,
            stop == ",",
        ]
    assert len(mock.bodies) == 6


def test_hosted_and_other_models_share_a_table(keywords, write_study, run):
    done = shotstats.score(write_study(), run, backends=[keywords, partial(always, "positive")])
    assert not done.notes
    frame = pd.read_parquet(run / "predictions.parquet")
    counts = frame.groupby("model")[["correct", "log_odds", "seconds"]].count()
    assert counts.to_numpy().tolist() == [[72, 72, 0], [72, 0, 72]]
    assert len(shotstats.compare(run).to_frame()) == 2


def test_a_changed_function_is_asked_again_and_one_that_counts_is_not():
    def make(model, calls=0):
        def ask(messages):
            nonlocal calls
            calls += 1
            return model

        return ask

    used = make("small")
    used([])
    assert function_version(used) == function_version(make("small"))
    others = used, make("large"), partial(always, "a"), partial(always, "b"), lambda _: "c"
    assert len(set(map(function_version, others))) == len(others)


def test_ctrl_c_keeps_the_reply_in_flight(tickets, run, request):
    # A process that a shell starts in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    calls = []

    def slow(messages):
        calls.append(messages)
        if len(calls) == 3:
            time.sleep(0.1)
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.3)
        return "bug"

    with pytest.raises(KeyboardInterrupt):
        shotstats.score(tickets(), run, backends=[slow])
    assert len(RunFolder(run).table().frame) == len(calls) == 3


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda _: {"text": "bug"}, "returned a dict"),
        (lambda: "bug", "every call failed.*TypeError"),
    ],
)
def test_a_function_of_the_wrong_shape_is_said(tickets, run, model, message):
    with pytest.raises(ShotstatsError, match=message):
        shotstats.score(tickets(3), run, backends=[model])


def test_without_torch_a_local_model_is_refused_before_its_download(write_study, run, monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    with pytest.raises(ShotstatsError, match=r"needs torch.*PROVIDER:MODEL"):
        shotstats.score(write_study("nobody/nothing"), run)


def test_a_price_has_both_its_parts(tickets):
    with pytest.raises(ShotstatsError, match=r"prices.*output.*missing"):
        shotstats.score(tickets(prices={"mock:m": {"input": 1}}), dry_run=True)
