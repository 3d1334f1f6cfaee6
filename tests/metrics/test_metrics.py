import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotstats import ShotstatsError, metrics
from shotstats.metrics import gold_cell, gold_text, parse_gold, score_answer

SPAN = st.text(' ab1|[]",.-\n', min_size=1).filter(str.strip)
ANSWERS = st.lists(st.lists(SPAN, min_size=1, max_size=3).map(tuple), min_size=1, unique=True)


@given(ANSWERS)
def test_any_gold_answers_survive_their_cell(answers):
    assert parse_gold(gold_cell(answers)) == tuple(answers)


@pytest.mark.parametrize("cell", ["[1, 2]", "[]", "|x|", "ls | wc", "[a]", "None", "{1: 2}"])
def test_text_that_only_looks_like_a_list_stays_text(cell):
    assert parse_gold(cell) == ((cell,),)


@pytest.mark.parametrize("cell", ['["a", "b"]', "['a', 'b']", "a|b", '{"text": ["a", "b"]}'])
def test_each_spelling_of_several_answers_is_read(cell):
    assert parse_gold(cell) == (("a",), ("b",))


@pytest.mark.parametrize("metric", metrics.METRICS)
@given(output=st.text(), gold=st.text())
def test_scores_lie_between_0_and_1_or_are_missing_with_the_gold(metric, output, gold):
    score = score_answer(output, gold, metric=metric)
    assert 0 <= score <= 1 if parse_gold(gold) else math.isnan(score)


@given(st.lists(st.sampled_from(["Ann", "1,200", "x and y", "A", "May 3, 1900"]), min_size=1))
def test_repeating_an_example_answer_is_right(spans):
    cell = gold_cell([spans])
    assert score_answer(" " + gold_text(cell), cell) == 1


@pytest.mark.parametrize(
    ("metric", "output", "gold", "expected"),
    [
        ("exact_match", " yes", "yes", 0),
        ("exact_match", "yes", "no|yes", 1),
        ("normalised_match", ' "Yes."\n', "yes", 1),
        ("normalised_match", "(B).", "B", 1),
        ("normalised_match", "$1,200.00", "1200", 1),
        ("normalised_match", ".5", "5", 0),
        ("normalised_match", "5!", "5", 0),
        ("normalised_match", "C++", "C", 0),
        ("normalised_match", "", ".", 0),
        ("numeric_match", "3 boxes hold 1,200.", "1200", 1),
        ("numeric_match", "The answer is 12 over 3 days", "12", 1),
        ("numeric_match", "The answer is 3 + 4 = 7.", "7", 1),
        ("numeric_match", r"The answer is $\boxed{1{,}200}$, in 3 days", "1200", 1),
        ("numeric_match", "16-3", "-3", 0),
        ("numeric_match", "It is -3", "-3", 1),
        ("numeric_match", "1/2", "2", 0),
        ("numeric_match", "2/4", "0.5", 1),
        ("numeric_match", "1/0", "0", 0),
        ("numeric_match", r"\boxed{\dfrac34}", r"\frac{6}{8}", 1),
        ("numeric_match", r"So it is $-\frac{1}{3}$.", "-1/3", 1),
        ("numeric_match", r"\boxed{2\frac{1}{2}}", "2.5", 1),
        ("numeric_match", "It takes 2 1/2 hours, or 2½.", "2.5", 1),
        ("numeric_match", r"\boxed{2^{10}}", "1024", 1),
        ("numeric_match", r"\boxed{1.5 \times 10^{-3}}", "1.5e-3", 1),
        ("numeric_match", "3 × 10⁴", "30000", 1),
        ("numeric_match", r"It is $12 \text{ cm}^2$", "12", 1),
        ("numeric_match", r"\boxed{45^\circ}", "45", 1),
        ("numeric_match", r"\boxed{5 \sqrt2}", r"5\sqrt{2}", 1),
        ("numeric_match", r"\boxed{\frac{\sqrt{3}}{2}}", "3|2|1.5", 0),
        ("numeric_match", r"\boxed{2\pi}", "2", 0),
        ("numeric_match", r"\boxed{1 + \sqrt{2}}", "1|2", 0),
        ("numeric_match", "9^999999999", "9", 0),
        ("numeric_match", "none", "none", 0),
        ("token_f1", "the cat cat sat", "A cat sat down.", 2 / 3),
        ("token_f1", "1.5", "15", 1),
        ("token_f1_repaired", "1.5", "15", 0),
    ],
)
def test_worked_cases(metric, output, gold, expected):
    assert score_answer(output, gold, metric=metric) == pytest.approx(expected)


def test_numeric_match_gives_the_published_gsm8k_counts(data):
    with (data / "other/gsm8k_four_systems.jsonl").open(encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    counts = [
        sum(
            score_answer(row[system]["solution"], row["ground_truth"], metric="numeric_match")
            for row in rows
        )
        for system in list(rows[0])[2:]
    ]
    assert counts == [286, 515, 458, 742]


def test_an_unknown_metric_lists_the_choices():
    assert metrics.metric_name("Exact-Match") == "exact_match"
    with pytest.raises(ShotstatsError, match="drop_official"):
        score_answer("1", "1", metric="drop")


@given(st.text("ab.\n"), st.lists(st.text("ab.\n", min_size=1, max_size=2), max_size=3))
def test_a_cut_is_a_prefix_that_ends_at_the_first_stop(text, stops):
    kept = metrics.cut(text, stops)
    starts = [i for i in range(len(text)) if text.startswith(tuple(stops), i)]
    assert kept == text[: min(starts, default=len(text))]


@given(st.text("n\\\n\t."))
def test_a_stop_string_survives_being_typed(stop):
    assert metrics.unescape_stop(metrics.escape_stop(stop)) == stop


def test_absent_words_ignore_case_marks_and_number_format():
    source = "Revenue at Acme rose to $1,200.50."
    assert metrics.absent_words("ACME: 1200.5, a record", source) == ["record"]
    assert metrics.absent_word_share("Acme fell", source) == 0.5
    assert math.isnan(metrics.absent_word_share(" ", source))
