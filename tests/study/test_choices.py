import json
import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shotstats
from shotstats import ShotstatsError
from shotstats.runs.study_input import schedule_for

CASE = Path(__file__).parent / "cases" / "placeholders"
OPTIONS = [["Rome", "Oslo", "Lima"], ["salt", "water"], ["two", "four", "six", "eight"]]
NAMED = [dict(zip("wxyz", own, strict=False)) for own in OPTIONS]
RIGHT = [0, 1, 3]
LETTERED = "{question}\n{choices}\nAnswer: {label}"
FIRST = "q0\nA. Rome\nB. Oslo\nC. Lima\nAnswer:"


def study(items, template=LETTERED, design=None, **data):
    data = {"items": items, "choices": "options"} | data
    return {"data": data, "prompt": {"template": template}, "design": design or {}}


def table(labels=RIGHT, options=OPTIONS):
    questions = [f"q{n}" for n in range(len(options))]
    return pd.DataFrame({"question": questions, "options": options, "label": labels})


def asked(content):
    plan = schedule_for(content)
    texts, [prompt] = plan.texts(), plan.prompts
    queries = texts.queries(prompt).items.values()
    right = [row[plan.study.data.target] for row in texts.items(prompt).rows.values()]
    return [query.text for query in queries], [len(query.labels) for query in queries], right


def arc(names):
    return [
        {
            "question": {
                "stem": f"q{n}",
                "choices": [{"text": t, "label": k} for t, k in zip(own, names, strict=False)],
            },
            "label": names[right],
        }
        for n, (own, right) in enumerate(zip(OPTIONS, RIGHT, strict=True))
    ]


LAYOUTS = {
    "index": (table(), {}),
    "index from 1": (table([1, 2, 4]), {}),
    "letter": (table(["A", "(b)", "D."]), {}),
    "text": (table(["rome", "water", "eight"]), {}),
    "by name": (table(options=NAMED), {}),
    "lists of texts and labels": (
        table(
            ["1", "2", "4"], [{"text": own, "label": list("1234")[: len(own)]} for own in OPTIONS]
        ),
        {},
    ),
    "columns": (
        table().drop(columns="options").join(pd.DataFrame(NAMED, columns=list("wxyz"))),
        {"choices": list("wxyz")},
    ),
    "nested": (pd.DataFrame(arc("ABCD")), {"choices": "choices"}),
    "nested, by its path": (pd.DataFrame(arc("1234")), {"choices": "question.choices"}),
}


@pytest.mark.parametrize("form", ["frame", "jsonl", "csv", "parquet"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_in_every_format_asks_the_same(layout, form, tmp_path):
    (frame, data), path = LAYOUTS[layout], tmp_path / f"items.{form}"
    if form == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    elif form != "frame":
        getattr(frame, f"to_{form}")(path, index=False)
    texts, counts, right = asked(study(frame if form == "frame" else path, **data))
    assert (texts[0], counts, right) == (FIRST, [3, 2, 4], ["A", "B", "D"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (study(table([0, 2, 3])), "row 1 .* none of its options"),
        (study(table([1], [["1", "2", "3"]])), "index from 0 or its text, and these differ"),
        (study(table([0], [["only"]])), "lacks two options"),
        (study(table([0], ["Rome, Oslo"])), "lacks two options"),
        (study(table([0], [["a", "", "c"]])), "an empty option"),
        (study(table([0], [[f"o{n}" for n in range(27)]])), "27 options"),
        (study(table(), "{question} {label}", {"shuffle_choices": True}), "no prompt shows"),
        (
            study(table()) | {"models": "gpt2", "wordings": {"a": "", "b": {"thinking": True}}},
            "before any thinking",
        ),
        (study(table(), "{question} {label}", answer="label"), "put {choices} in"),
        (
            study(table().assign(best=["Rome", "water", "eight"]), "{question} {best} {label}"),
            "its own answer, in {best}",
        ),
    ],
)
def test_options_that_cannot_be_scored_are_refused(content, message):
    with pytest.raises(ShotstatsError, match=message):
        schedule_for(content)


def test_an_index_that_could_start_at_0_or_1_is_pointed_out():
    [note] = schedule_for(study(table([1, 1, 2]))).notes
    assert "index from 0" in str(note)


def test_the_text_is_scored_plainly_and_by_character(answering, tmp_path):
    scores = {" no": -2.0, " certainly": -4.5, " same": -1.0}
    frame = table(
        ["B", "A", "B"], [["no", "certainly"], ["no", "certainly"], ["same", "same", "no"]]
    )
    model = answering(lambda batch, query: [scores[label] for label in query.labels])
    done = shotstats.score(study(frame, "{question}: {label}"), tmp_path, backends=[model])
    found = done.result.table().frame
    assert found["prediction"].tolist() == ["A", "A", "A"]
    assert found["prediction_norm"].tolist() == ["B", "B", "A"]  # -2/2 against -4.5/9
    assert (found["correct"].tolist(), found["correct_norm"].tolist()) == ([0, 1, 0], [1, 0, 0])
    assert found["log_odds"].tolist() == [-2.5, 2.5, 0]
    assert not done.notes


@pytest.mark.parametrize(("words", "expected"), [(["no", "certainly"], [0, 1]), (["a", "b"], None)])
def test_label_words_of_unequal_length_get_the_normalised_outcome(
    answering, tmp_path, words, expected
):
    content = {
        "data": {"items": pd.DataFrame({"text": ["x", "y"], "label": [0, 1]})},
        "prompt": {"template": "{text}: {label}", "labels": dict(enumerate(words))},
    }
    model = answering(lambda batch, query: [-2.0 if x == " no" else -4.5 for x in query.labels])
    found = shotstats.score(content, tmp_path, backends=[model]).result.table().frame
    assert (found["correct_norm"].tolist() if "correct_norm" in found else None) == expected


def knows(batch, query):
    """Prefers the letter of the option that says it is right."""
    [letter] = re.findall(r"(\w)\. right", query.text)
    return [-0.1 if label.strip() == letter else -3.0 for label in query.labels]


def quiz(count, start=0):
    options = [[f"right {n}", *(f"wrong {k}" for k in range(2 + n % 2))] for n in range(count)]
    return table([0] * count, options).assign(question=[f"q{start + n}" for n in range(count)])


def test_each_set_shuffles_every_item_and_example_and_the_right_letter_follows(answering, tmp_path):
    design = {"shots": [0, 2], "sets": 4, "orders": 2, "shuffle_choices": True}
    content = study(quiz(30), design=design, examples=quiz(2, 100))
    content["wordings"] = {"none": "", "told": "Choose."}
    model = answering(knows)
    frame = shotstats.score(content, tmp_path, backends=[model]).result.table().frame
    assert len(frame) == 2 * 4 * (1 + 2) * 30
    assert frame["correct"].all()
    assert set(frame["label"]) == set("ABCD")
    assert frame.groupby(["set", "item"])["option_order"].nunique().max() == 1
    assert frame.groupby("set")["option_order"].nunique().min() > 10
    assert frame.groupby("item")["option_order"].nunique().mean() > 3
    assert frame["set_key"].nunique() == 8
    places = frame["option_order"].astype(str).str.split().map(lambda order: order.index("0"))
    assert (frame["label"].cat.codes == places).all()
    shown = {batch.prefix.text for batch, _ in model.asked}
    pairs = [re.findall(r"(\w)\. right.*?Answer: (\w)", text, re.DOTALL) for text in shown]
    assert all(listed == given for own in pairs for listed, given in own)
    assert {" ".join(p[0] for p in own) for own in pairs if own} == set(frame["pattern"].dropna())


@given(st.integers(1, 4), st.integers(0, 9))
def test_more_sets_keep_the_earlier_shuffles(sets, seed):
    def orders(count):
        design = {"sets": count, "shuffle_choices": True}
        plan = schedule_for(study(quiz(6), design=design) | {"seed": seed})
        return [plan.texts().queries(prompt).items for prompt in plan.prompts]

    assert orders(sets + 1)[:sets] == orders(sets)


def test_exported_prompts_are_scored_by_the_letters_of_their_own_shuffle(tmp_path):
    content = study(quiz(12), design={"sets": 2, "shuffle_choices": True})
    content["prompt"] |= {"system": "Be brief."}
    frame = pd.read_json(shotstats.prompts(content, tmp_path / "p.jsonl").result, lines=True)
    assert json.loads(frame["messages"][0])[0] == {"role": "system", "content": "Be brief."}
    frame["output"] = "It is " + frame["prompt"].str.extract(r"(\w)\. right")[0]
    assert shotstats.summary(frame).to_frame()["estimate"].tolist() == [1]


@pytest.mark.parametrize("reply", ["Not all are.\n\nSo the answer is ({0}).", "It is {1}."])
def test_a_model_may_reason_and_then_write_the_letter(answering, tmp_path, reply):
    design = {"shots": 1, "sets": 3, "shuffle_choices": True}
    data = {"answer": "label", "rationale": "why", "examples": quiz(2, 100).assign(why="Hm.")}
    content = study(quiz(9), "Q: {question}\n{choices}\n{rationale} So {label}", design, **data)
    model = answering(
        lambda _, query: reply.format(*re.findall(r"(\w)\. (right .)", query.text)[0])
    )
    frame = shotstats.score(content, tmp_path, backends=[model]).result.table().frame
    assert frame["correct"].all()
    assert frame["gold"].nunique() == 4


def test_label_words_that_name_columns_are_refused_and_the_remedy_works(monkeypatch):
    with pytest.raises(ShotstatsError, match=r"data\.choices"):
        schedule_for(CASE / "study.toml")
    monkeypatch.chdir(CASE)
    content = tomllib.loads(Path("study.toml").read_text())
    del content["prompt"]["labels"]
    content["data"]["choices"] = list("abcd")
    plan = schedule_for(content)
    assert plan.texts().first(plan.prompts[0])[1].labels == (
        " Paris",
        " Rome",
        " Madrid",
        " Berlin",
    )


def test_arc_is_read_in_its_official_layout(data):
    content = study(data / "arc" / "test.jsonl", choices="choices", label="answerKey")
    _, counts, right = asked(content)
    assert (len(counts), set(counts), set(right)) == (1172, {3, 4, 5}, set("ABCD"))
