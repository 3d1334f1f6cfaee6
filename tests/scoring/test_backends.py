"""Back ends that the package has never heard of."""

import subprocess
import sys
from dataclasses import dataclass

import pytest

import shotstats
from shotstats import ShotstatsError
from shotstats.runs.keys import Keys
from shotstats.runs.study_input import schedule_for
from shotstats.tasks.query import Prefix


def texts_scored(*arguments, **options):
    return shotstats.score(*arguments, **options).to_frame()["texts_scored"].sum()


def test_a_new_back_end_reaches_a_verdict_and_a_report(keywords, write_study, tmp_path):
    rows = [f"{('dull', 'fine')[n % 2]} film {n},{n % 2}" for n in range(60)]
    (tmp_path / "items.csv").write_text("\n".join(["text,label", *rows]))
    done = shotstats.run(write_study(design={"sets": 10}), tmp_path / "run", backends=[keywords])
    [row] = done.to_dict()["comparisons"]
    assert (row["estimate"], row["verdict"]) == (pytest.approx(-0.5), "worse")
    assert "keywords" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert "token" not in shotstats.power(tmp_path / "run", effect=0.2).text


def test_a_back_end_may_reply_in_plain_text(keywords, write_study, tmp_path):
    (tmp_path / "qa.csv").write_text("text,mood\nfine,positive\ndull,negative\n")
    study = write_study(
        data={"items": "qa.csv", "examples": None, "answer": "mood"},
        prompt={"labels": None},
        design={"shots": 0},
    )
    frame = shotstats.score(study, tmp_path / "run", backends=[keywords]).result.table().frame
    assert frame.groupby("wording")["correct"].mean().to_dict() == {"plain": 1, "none": 0.5}
    assert set(frame["finish"]) == {"stop"}


def test_results_are_kept_for_one_name_and_version(keywords, write_study, tmp_path):
    study, run = write_study(design={"sets": 1, "items": 2}), tmp_path / "run"
    [lacking] = shotstats.score(study, run, dry_run=True, backends=[keywords]).to_dict()["models"]
    assert lacking["seconds"] is None
    assert texts_scored(study, run, backends=[keywords]) == lacking["texts_to_score"] == 10
    assert texts_scored(run, run, backends=[keywords]) == 0
    for changed in "version", "name":
        setattr(keywords, changed, "other")
        assert texts_scored(study, run, backends=[keywords]) == 10
    with pytest.raises(ShotstatsError, match="given as a Python object"):
        shotstats.score(run, run)


def test_a_query_left_unanswered_is_missing_and_is_asked_again(keywords, write_study, tmp_path):
    class Failing(type(keywords)):
        def run(self, batches):
            return list(super().run(batches))[:-2]

    study, run = write_study(design={"sets": 1}), tmp_path / "run"
    done = shotstats.score(study, run, backends=[Failing()])
    assert "unfinished: 22 of 24" in done.notes[-1]
    assert texts_scored(study, run, backends=[keywords]) == 2


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("12", "for each of 2 labels"),
        (None, "for each of 2 labels"),
        ([-1.0], "for each of 2 labels"),
        ([-1.0, float("nan")], "not finite"),
        ([0.3, 0.7], "the log of each probability"),
    ],
)
def test_a_result_of_the_wrong_shape_is_never_saved(
    keywords, write_study, tmp_path, result, message
):
    keywords.run = lambda batches: (b.done(dict.fromkeys(b.queries, result)) for b in batches)
    with pytest.raises(ShotstatsError, match=message):
        shotstats.score(write_study(), tmp_path / "run", backends=[keywords])
    assert not list(tmp_path.glob("run/scores/*"))


def test_a_new_field_changes_a_key_only_when_it_is_set(write_study, monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Later(Prefix):
        tone: str = ""

    keys = Keys(schedule_for(write_study()))
    prompt = keys.schedule.prompts[0]
    before, prefix = keys.prefix("model", prompt), vars(keys.texts.prefix(prompt))
    for tone in "", "Be brief.":
        later = Later(**prefix, tone=tone)
        monkeypatch.setattr(keys.texts, "prefix", lambda _, later=later: later)
        assert (keys.prefix("model", prompt) == before) == (not tone)


def test_importing_the_runner_loads_no_torch_and_draws_no_random_number():
    code = (
        "import random, sys, shotstats; state = random.getstate(); shotstats.score; "
        "assert random.getstate() == state; print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"torch", "transformers", "distributed"} & set(done.stdout.split())
