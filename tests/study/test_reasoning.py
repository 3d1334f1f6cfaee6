import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import shotstats
from shotstats import ShotstatsError
from shotstats.runs.study_input import schedule_for
from shotstats.tasks.generated import Generated

CASE = Path(__file__).parent / "cases" / "leak"


@pytest.fixture
def sums(monkeypatch):
    """Direct against reasoning, with the defaults."""
    monkeypatch.chdir(CASE)
    content = tomllib.loads(Path("study.toml").read_text())
    del content["generation"]
    content["data"]["rationale"] = "rationale"
    return content


def solved(query):
    has, buys, loses = map(int, re.findall("[0-9]+", query.text))
    return has + buys - loses


def test_a_template_that_shows_the_item_its_working_is_refused():
    with pytest.raises(ShotstatsError, match=r"'cot' hands each .* rationale = \"rationale\""):
        schedule_for(CASE / "study.toml")


@pytest.mark.parametrize(
    ("column", "cell", "template", "leaks"),
    [
        ("copy", "{}", "{copy}\n{q}\nA: {answer}", True),
        ("notes", "First add. The answer is {}.", "{notes}\n{q}\nA: {answer}", True),
        ("notes", "3 + 4 = {}", "{q}\n{notes}\nA: {answer}", True),
        ("notes", "He is left with {} pens.", "Q: {q}\nA: {notes} So {answer}", True),
        ("solution", "He has {} pens, after 2 go.", "{q}\n{solution}\nA: {answer}", True),
        ("passage", "The team scored {}.", "{passage}\nQ: {q}\nA: {answer}", False),
        ("passage", "The team scored {}.", "Q: {q}\nText: {passage}\nA: {answer}", False),
        ("passage", "The team scored {}.", "{passage} => {answer}", False),
        ("passage", "In 1990 it had {} of 99.", "{q}\n{passage} A: {answer}", False),
    ],
)
def test_a_solution_is_told_from_a_passage_that_holds_the_answer(column, cell, template, leaks):
    items = pd.DataFrame({"q": list("abcdefgh"), "answer": range(11, 19)})
    items[column] = items["answer"].map(cell.format)
    content = {"data": {"items": items, "answer": "answer"}, "prompt": {"template": template}}
    if leaks:
        with pytest.raises(ShotstatsError, match="its own answer"):
            schedule_for(content)
    else:
        assert schedule_for(content).n_predictions == 8


def test_examples_show_their_working_and_the_item_does_not(sums):
    plan = schedule_for(sums)
    texts, (direct, cot) = plan.texts(), plan.prompts[:2]
    prefix, query = texts.first(cot)
    assert len(re.findall(r"\nA: \d+ \+ .* = (\d+)\. The answer is \1\n\n", prefix.text)) == 2
    assert query == texts.first(direct)[1]
    assert query.text.endswith("has he?\nA:")
    limits = [(d.stop, d.max_tokens) for d in (texts.kind(p).decoding for p in (direct, cot))]
    assert limits == [(("\n",), 32), (("\nQ:",), 512)]


def test_one_column_may_hold_the_working_and_then_the_answer(sums):
    def prompts():
        plan = schedule_for(sums)
        golds = [row["answer"] for row in plan.items.values()]
        return golds, list(map(plan.texts().first, plan.prompts))

    apart = prompts()
    for key in "items", "examples":
        rows = pd.read_csv(sums["data"][key], dtype=str)
        sums["data"][key] = rows[["question"]].assign(
            answer=rows.rationale + "\n#### " + rows.answer
        )
    del sums["data"]["rationale"]
    with pytest.raises(ShotstatsError, match='rationale = "working"'):
        prompts()
    sums["data"]["rationale"] = "answer"
    assert prompts() == apart


def test_exported_replies_are_scored_as_a_run_scores_them(sums, answering, tmp_path):
    def reply(text):
        has, buys, loses = map(int, re.findall("[0-9]+", text.rpartition("Q:")[2]))
        return f" With {buys} more he has {has + buys - loses * (len(text) % 3 > 0)} pens."

    sums |= {"generation": {"temperature": 1}, "design": {"shots": 2, "sets": 3, "repeats": 2}}
    shotstats.score(sums, tmp_path, backends=[answering(lambda b, q: reply(b.text(q)))])
    filled = pd.read_csv(shotstats.prompts(sums, tmp_path / "p.csv").result)
    filled["output"] = filled["prompt"].map(reply)
    run, file = (shotstats.compare(t, baseline="direct").to_frame() for t in (tmp_path, filled))
    pd.testing.assert_frame_equal(run[["estimate", "se"]], file[["estimate", "se"]])
    assert run["se"][0] > 0


def test_with_no_examples_the_data_needs_no_working(sums, answering, tmp_path):
    sums["data"]["rationale"], sums["design"] = "absent", {"shots": 0}
    del sums["data"]["examples"]

    def reply(batch, query):
        text = " Hm.\n" + f"The answer is {solved(query)}" * (batch.decoding.max_tokens > 32)
        return Generated(text=text, ends=[*range(len(text))], ended=len(text) > 5)

    frame = shotstats.score(sums, tmp_path, backends=[answering(reply)]).result.table().frame
    assert frame.groupby("wording")["correct"].sum().to_dict() == {"direct": 0, "cot": 20}


@pytest.mark.parametrize(
    "reply",
    [
        " First 3.\n\nThen 4. The answer is {}.\n\nQ: Tom has 1 pen. The answer is 1",
        " First add 3, and so he has {} pens.",
        " **{}**",
    ],
)
def test_the_answer_is_read_out_of_the_reply_under_every_wording(sums, answering, tmp_path, reply):
    sums["wordings"]["direct"] = {"stop": "\nQ:"}
    model = answering(lambda batch, query: reply.format(solved(query)))
    table = shotstats.score(sums, tmp_path, backends=[model]).result.table()
    assert table.frame["correct"].all()
    assert (table.frame["output"] == table.frame["gold"]).all()


def test_the_templates_own_words_mark_the_answer(answering, tmp_path):
    items = pd.DataFrame({"q": ["Italy?"], "answer": ["Rome"]})
    content = {
        "data": {"items": items, "answer": "answer", "rationale": "why"},
        "prompt": {"template": "{q}\n{rationale} => {answer}"},
    }
    model = answering(lambda batch, query: "Milan is large, but it is not that. => Rome.")
    assert shotstats.score(content, tmp_path, backends=[model]).result.table().frame["correct"][0]


def test_cut_off_answers_are_wrong_and_counted_for_each_wording(sums, answering, tmp_path):
    def reply(batch, query):
        if batch.decoding.max_tokens == 32 or "buys 8" not in query.text:
            return f" {solved(query)}"
        return Generated(text=f" So far {solved(query)}", ends=[99] * 512, ended=False)

    done = shotstats.score(sums, tmp_path, backends=[answering(reply)])
    table = done.result.table()
    assert table.frame.groupby("wording")["correct"].sum().to_dict() == {"direct": 40, "cot": 34}
    assert table.frame["unreadable"].sum() == 6
    for notes in done.result.notes, table.caveats:
        [note] = [note for note in notes if note.code == "cut_off"]
        assert "0 of 40 with 'direct'; 6 of 40 with 'cot'" in str(note)


def test_every_sample_has_its_own_seed_and_keeps_it(sums, answering, tmp_path):
    def run(folder, repeats, **changes):
        sums["design"]["repeats"] = repeats
        content = sums | {"generation": {"temperature": 0.7}} | changes
        model = answering(lambda batch, query: f" {query.seed}")
        table = shotstats.score(content, tmp_path / folder, backends=[model]).result.table()
        cells = table.frame.set_index(["wording", "set", "item", "repeat"])["output"]
        return cells.sort_index(), len(model.asked)

    (two, n_first), (three, n_more) = run("grown", 2), run("grown", 3)
    assert (n_first, n_more) == (160, 80)
    assert three.is_unique
    assert three.equals(run("whole", 3)[0])
    assert three.drop(2, level="repeat").tolist() == two.tolist()
    assert not set(run("other", 2, seed=1)[0]) & set(two)
    exported = shotstats.prompts(tmp_path / "grown", tmp_path / "p.parquet").result
    assert set(pd.read_parquet(exported)["sampling_seed"].astype(str)) == set(three)


def test_repeats_of_greedy_answers_are_refused(sums):
    sums["design"]["repeats"] = 2
    with pytest.raises(ShotstatsError, match=r"generation\.temperature"):
        schedule_for(sums)


def test_examples_are_turns_after_a_system_prompt(sums):
    sums["prompt"] |= {"chat": "turns", "system": "Be exact."}
    sums["wordings"]["direct"] = "Solve it."
    sums["wordings"]["cot"]["system"] = "Show your work."
    plan = schedule_for(sums)
    firsts = map(plan.texts().first, plan.prompts[:2])
    direct, cot = (prefix.messages(query.text) for prefix, query in firsts)
    example = plan.examples[plan.prompts[0].examples[0]]
    assert [m["role"] for m in cot] == ["system", *["user", "assistant"] * 2, "user"]
    assert [m["content"] for m in direct[:3]] == [
        "Be exact.",
        f"Solve it.\n\nQ: {example['question']}\nA:",
        example["answer"],
    ]
    assert cot[0]["content"] == "Show your work."
    assert cot[2]["content"] == f"{example['rationale']} The answer is {example['answer']}"
    assert direct[-1]["content"] == f"Q: {plan.items[0]['question']}\nA:"


def test_the_dry_run_and_the_report_show_a_chat_as_the_model_gets_it(
    sums, answering, tmp_path, no_quarto
):
    sums["prompt"]["chat"] = "turns"
    model = answering(lambda batch, query: str(solved(query) + len(query.text) % 2))
    model.shown = lambda prefix, query: f"<be kind>{prefix.whole(query.text)}<reply>"
    dry = shotstats.score(sums, dry_run=True, backends=[model]).text
    assert len(re.findall(r"<be kind>Q: Tom.*?A:<reply>", dry, re.DOTALL)) == 2
    for include_text in False, True:
        shotstats.run(sums, tmp_path, backends=[model], include_text=include_text)
        page, numbers = (next(tmp_path.rglob(n)).read_text() for n in ("*.qmd", "results.json"))
        words = " ".join(re.findall("[A-Za-z]+", page))
        assert "be kind Q question A rationale The answer is answer Q question A reply" in words
        assert ("be kind Q Tom" in words) == include_text
        assert include_text or "Tom" not in page + numbers


@pytest.mark.parametrize(("example", "size"), [("choices", 480), ("reasoning", 240)])
def test_the_bundled_examples_plan_with_no_note(example, size, tmp_path):
    plan = schedule_for(shotstats.init(tmp_path, example=example).result)
    assert (plan.n_predictions, plan.notes) == (size, [])


def test_one_wordings_system_prompt_makes_a_chat_of_all(sums):
    sums["wordings"]["cot"]["system"] = "Show your work."
    assert all(wording.chat is True for wording in schedule_for(sums).study.variants.values())
    sums["prompt"]["chat"] = False
    with pytest.raises(ShotstatsError, match="need chat = true"):
        schedule_for(sums)
