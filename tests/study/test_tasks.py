import numpy as np
import pandas as pd
import pytest

import shotstats
from shotstats import ShotstatsError
from shotstats.runs.study_input import schedule_for


def reviews(count, what="item"):
    return pd.DataFrame(
        {
            "text": [f"{what} {n} of {'abc'[n % 3]}" for n in range(count)],
            "label": [n // 3 % 2 for n in range(count)],
            "subject": ["abc"[n % 3] for n in range(count)],
            "film": [f"film {n // 6}" for n in range(count)],
            "ticket": [f"T{n}" for n in range(count)],
        }
    )


def by_column(design=None, **data):
    return {
        "data": {"items": reviews(18), "examples": reviews(24, "example"), "task": "subject"}
        | data,
        "prompt": {"template": "{text}: {label}", "labels": {0: "bad", 1: "top"}},
        "wordings": {"none": "", "told": "On {subject}."},
        "design": {"shots": np.int64(2), "sets": 3} | (design or {}),
    }


def mixed():
    quiz = pd.DataFrame({"q": list("wxyz"), "options": [["p", "qq"]] * 4, "label": [0, 1] * 2})
    return {
        "prompt": {"template": "{q} {label}"},
        "wordings": {"none": "", "told": "Answer."},
        "generation": {"max_tokens": 5},
        "tasks": {
            "films": by_column(),
            "quiz": {"data": {"items": quiz, "choices": "options"}, "wordings": {"told": "Pick."}},
            "open": {"data": {"items": quiz.assign(answer="p"), "answer": "answer"}},
        },
    }


@pytest.fixture
def model(answering):
    return answering(lambda batch, query: [-1.0 - n for n in range(len(query.labels))] or " p")


def test_each_task_has_its_own_examples_items_and_sets(model, tmp_path):
    content = by_column({"items": 4}, cluster="film", id="ticket")
    frame = shotstats.score(content, tmp_path, backends=[model]).result.table().frame
    assert frame.groupby("task")["item"].nunique().to_dict() == dict.fromkeys("abc", 4)
    assert frame["set_key"].nunique() == 9
    rows = reviews(18).set_index("ticket").loc[frame["item"]]
    assert frame["cluster"].tolist() == rows["film"].tolist()
    assert frame["task"].tolist() == rows["subject"].tolist()
    for batch, query in (each for each in model.asked if "item" in each[1].text):
        task = query.text[-2]
        assert batch.prefix.text.count(f"of {task}:") == 2
        assert batch.prefix.text.startswith(("example", f"On {task}.\n\n"))


def test_named_sets_count_their_rows_within_each_task():
    plan = schedule_for(by_column({"sets": {"first": [0, 1]}}))
    assert {p.task: p.examples for p in plan.prompts} == {"a": (0, 3), "b": (1, 4), "c": (2, 5)}


def test_one_file_gives_every_task_a_pool():
    plan = schedule_for(by_column(items=reviews(48), examples=reviews(48)))
    assert not plan.items.keys() & plan.examples.keys()
    assert [len(plan.shares[task.share]) for task in plan.tasks.values()] == [8, 8, 8]


def test_tasks_of_every_kind_share_one_table_that_resumes_from_its_folder(model, tmp_path):
    frame = shotstats.score(mixed(), tmp_path, backends=[model], csv=True).result.table().frame
    means = frame.groupby("task")["correct"].mean().to_dict()
    assert means == {"films/a": 0.5, "films/b": 0.5, "films/c": 0.5, "quiz": 0.5, "open": 1}
    assert frame.query("task == 'open'")["item"].tolist() == [0, 1, 2, 3] * 2
    assert {b.prefix.text for b, q in model.asked if " qq" in q.labels} == {"", "Pick.\n\n"}
    assert {b.decoding.max_tokens for b, _ in model.asked if b.decoding} == {5}
    saved = pd.read_parquet(tmp_path / "predictions.parquet")
    pd.testing.assert_frame_equal(saved, frame, check_categorical=False)
    again = shotstats.score(tmp_path, tmp_path, backends=[model])
    assert again.to_frame()["texts_scored"].tolist() == [0]
    pd.testing.assert_frame_equal(again.result.table().frame, frame)
    exported = shotstats.prompts(tmp_path, tmp_path / "prompts.parquet").result
    assert len(pd.read_parquet(exported)) == len(frame)


def test_another_task_changes_no_draw_of_the_first(model, tmp_path):
    content = mixed()
    fewer = content | {"tasks": {"films": content["tasks"]["films"]}}
    shotstats.score(fewer, tmp_path, backends=[model])
    content["tasks"] = dict(reversed(content["tasks"].items()))
    done = shotstats.score(content, tmp_path, backends=[model])
    assert done.to_frame()["texts_scored"].tolist() == [16]


def test_a_report_names_no_folder_of_any_task(model, tmp_path, no_quarto):
    content, folder = mixed(), tmp_path / "secret"
    folder.mkdir()
    data = content["tasks"]["open"]["data"]
    data["items"].to_json(folder / "open.jsonl", orient="records", lines=True)
    data["items"] = folder / "open.jsonl"
    shotstats.run(content, tmp_path / "run", backends=[model], include_text=True)
    [results] = (tmp_path / "run").rglob("results.json")
    assert "open.jsonl" in results.read_text()
    assert "secret" not in results.read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (by_column(id="film"), "several items one id"),
        (by_column(cluster="flim"), "no column 'flim'. Did you mean 'film'"),
        (by_column(items=reviews(6).assign(subject=None)), "nothing in column 'subject'"),
        (by_column(examples=reviews(24, "x").query("subject < 'c'")), "examples for 'c'"),
        (by_column(items=reviews(0)), "at least one row"),
        (by_column({"items": 7}), "only 6 items"),
        (mixed() | {"wordings": {"none": ""}}, "every task needs the same wordings"),
        ({"tasks": {"x": {"items": "a.csv"}}}, "^The study: tasks.x: unknown key 'items'"),
    ],
)
def test_a_mistake_in_a_study_of_tasks_is_named(content, message):
    with pytest.raises(ShotstatsError, match=message):
        schedule_for(content)


def test_a_column_named_in_an_instruction_is_pointed_out():
    [note] = schedule_for(by_column(task=None)).notes
    assert note.code == "unfilled_field"
