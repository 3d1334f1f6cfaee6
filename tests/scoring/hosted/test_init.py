"""From a spreadsheet and two prompts to a study that runs."""

import tomllib
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import shotstats
from shotstats import ShotstatsError
from shotstats.study.draft import draft_study

TICKETS = pd.DataFrame(
    {
        "Ticket ID": [f"T-{n}" for n in range(12)],
        "Customer says": [f"my {('refund', 'crash')[n % 2]} number {n}" for n in range(12)],
        "Team": ["billing", "bug", "Billing ", "bug"] + ["billing", "bug"] * 4,
        "Region": ["north", "south", "west"] * 4,
    }
)
OPTIONS = {"data": "tickets.xlsx", "prompt": ["a.txt", "b.txt"], "model": "mock:m"}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TICKETS.to_excel("tickets.xlsx", index=False)
    Path("a.txt").write_text('Say billing or bug, as {"team": …}.\r\nC:\\new\n', "utf-8-sig")
    Path("b.txt").write_text("Be careful.", "utf-16")


def test_the_study_runs_as_it_is(serve, cli):
    mock = serve()
    flags = "--data tickets.xlsx --prompt a.txt --prompt b.txt --model mock:m"
    assert "'Customer says'" in cli("init", "new", *flags.split()).err
    frame = shotstats.score("new/study.toml", "run").result.table().frame
    assert frame.groupby("wording")["correct"].mean().to_dict() == {"a": 0.5, "b": 1}
    assert set(frame["item"]) == set(TICKETS["Ticket ID"])
    sent = [[message["content"] for message in body["messages"]] for body in mock.bodies]
    assert ['Say billing or bug, as {"team": …}.\nC:\\new', "my crash number 1"] in sent
    assert "already has" in cli("init", "new", *flags.split()).err


def test_it_asks_for_the_one_column_that_it_cannot_tell():
    Path("a.txt").write_text("Sort it.")
    with pytest.raises(ShotstatsError, match=r"the right answers.*--column label=NAME"):
        shotstats.init(**OPTIONS)
    TICKETS.assign(Subject=TICKETS["Customer says"]).to_excel("tickets.xlsx", index=False)
    with pytest.raises(ShotstatsError, match="--column text=NAME"):
        shotstats.init(**OPTIONS, column={"label": "team"})
    assert not Path("study.toml").exists()
    shotstats.init(**OPTIONS, column={"label": "team", "text": "subject"})
    assert "{Subject}" in Path("study.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("columns", "named", "expected"),
    [
        ({"id": range(100, 112)}, {}, "id"),
        ({"ticket": TICKETS["Ticket ID"]}, {}, "ticket"),
        ({"user_id": [1, 2] * 6, "caseId": range(12)}, {}, "caseId"),
        ({"phone": range(5550100, 5550112)}, {}, None),
        ({"phone": range(5550100, 5550112)}, {"id": "Phone"}, "phone"),
        ({"id": [*range(11), None]}, {}, None),
    ],
)
def test_a_column_with_an_id_for_each_item_names_them(columns, named, expected):
    TICKETS.drop(columns="Ticket ID").assign(**columns).to_csv("own.csv", index=False)
    answer = shotstats.init(**OPTIONS | {"data": "own.csv"}, column=named)
    assert tomllib.loads(Path("study.toml").read_text("utf-8"))["data"].get("id") == expected
    assert (repr(expected) if expected else "--column id=NAME") in answer.notes[-1]


def test_answers_that_do_not_recur_are_free_text():
    pd.DataFrame({"Question": TICKETS["Customer says"], "Answer": range(12)}).to_csv("sums.csv")
    shotstats.init(**OPTIONS | {"data": "sums.csv"})

    def model(messages):
        return f"Let me see.\nThe answer is {messages[1]['content'].split()[-1]}."

    assert shotstats.score(".", "run", backends=[model]).result.table().frame["correct"].all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": ()}, "together"),
        ({"prompt": ["a.txt", "a.txt"]}, "same name"),
        ({"prompt": "c.txt"}, "c.txt"),
        ({"column": {"label": "Teams"}}, "Did you mean 'Team'"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(ShotstatsError, match=message):
        shotstats.init(**OPTIONS | change)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.text("a\"'\\\n\t{}#é\x1b", min_size=1, max_size=12))
def test_any_prompt_arrives_as_it_was_written(text):
    Path("a.txt").write_text(f"x{text}x{text}", encoding="utf-8")
    study, _ = draft_study(
        Path(), Path("tickets.xlsx"), [Path("a.txt")], ["mock:m"], {"label": "Team"}
    )
    assert tomllib.loads(study)["wordings"]["a"]["system"] == f"x{text}x{text}".strip()
