import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from shotstats import ShotstatsError
from shotstats.analysis.audit.answers import AuditOptions, audit_answers
from shotstats.analysis.audit.bounds import highest_score
from shotstats.metrics import cut, score_answer

RUN_ON = "\n\nPassage: The county had 5,210 people"


def audit(pairs, columns=None, **settings):
    frame = pd.DataFrame(pairs, columns=["output", "gold"]).assign(**columns or {})
    return audit_answers(frame, AuditOptions(**settings))


def found(result):
    return {finding.kind: finding for finding in result.tasks[0].findings}


def scores(result):
    return result.items[["official", "repaired", "needs_rerun"]].to_numpy().tolist()


def test_a_number_before_a_line_break_is_lost_and_repaired_from_stored_text():
    result = audit([("10" + RUN_ON, "10")], stops=(".",))
    assert scores(result) == [[0, 1, False]]
    assert found(result).keys() == {"lost_to_normalisation", "run_on"}


def test_a_decimal_cut_by_the_stop_gets_no_credit_and_needs_generating_again():
    result = audit([("12", "12.25")], stops=(".",))
    assert scores(result) == [[0, 0, True]]
    assert found(result)["cut_by_stop"].details == {".": 1}
    assert found(result)["type_never_right"].details == {"decimal": 1}


def test_an_integer_that_the_stop_ended_may_have_been_a_decimal():
    system = audit([("7", "7"), ("9", "7"), ("7\nNext", "7")], stops=(".",)).tasks[0].systems[0]
    assert (system.n_rerun, system.n_repairable) == (2, 1)
    assert [system.lower, system.upper] == pytest.approx([1 / 3, 2.67 / 3])


@pytest.mark.parametrize("stop", ["\n", "\n\n", "Question:", "</s>"])
def test_a_stop_that_cannot_fall_inside_an_answer_needs_no_rerun(stop):
    assert scores(audit([("12", "12.25")], stops=(stop,))) == [[0, 0, False]]


def test_raw_text_past_the_stop_settles_an_answer_only_if_it_reaches_the_line_end():
    raw = {"raw_output": ["12.25\nPas", "12.2", "12.25"], "raw_complete": [False, False, True]}
    result = audit([("12", "12.25")] * 3, raw)
    assert scores(result) == [[0, 1, False], [0, 0, True], [0, 1, False]]


def test_a_stop_at_full_stops_is_inferred_from_decimals_that_lose_their_fraction():
    pairs = [("12", "12.25"), ("3", "3.5"), ("40", "40.1"), ("8\nNext", "8")]
    assert audit(pairs).items["needs_rerun"].tolist() == [True, True, True, False]
    assert not audit([*pairs, ("1.5", "1.5")]).items["needs_rerun"].any()


def test_an_output_that_holds_the_stop_was_not_cut_by_it():
    result = audit([("12.25", "12.25"), ("12.", "12.25")], stops=(".",))
    assert scores(result) == [[1, 1, False], [0, 0, True]]
    assert "1 of 2" in str(result.notes[0])


@pytest.mark.parametrize(
    ("metric", "output", "gold", "cause"),
    [
        ("exact_match", " yes", "yes", "leading space"),
        ("exact_match", "yes\n", "yes", "trailing space or line break"),
        ("exact_match", "Yes", "yes", "letter case"),
        ("exact_match", "yes.", "yes", "final full stop"),
        ("exact_match", "1,200", "1200", "number format"),
        ("exact_match", "**yes**", "yes", "punctuation"),
        ("drop_official", "12" + RUN_ON, "12", "number before a line break or tab"),
        ("drop_official", "12.5%", "12.5", "percent or currency sign"),
        ("drop_official", "Ann and Bo", '[["Ann", "Bo"]]', "several spans in one line"),
    ],
)
def test_a_lost_answer_has_its_cause(metric, output, gold, cause):
    assert found(audit([(output, gold)], metric=metric))["lost_to_normalisation"].details == {
        cause: 1
    }


@pytest.mark.parametrize(
    ("output", "gold", "cause"),
    [
        ("-5", "5", "minus sign dropped"),
        ("12.5%", "125", "decimal point or other mark dropped"),
        ("$5", "5%", "another unit"),
        ("the", "A", "articles or punctuation dropped"),
    ],
)
def test_a_credited_wrong_answer_has_its_cause(output, gold, cause):
    assert found(audit([(output, gold)]))["credited_by_normalisation"].details == {cause: 1}


def test_the_difference_is_paired_over_items():
    gains = [int(i % 3 == 0) for i in range(300)]
    result = audit([(f"{i}{RUN_ON * gain}", str(i)) for i, gain in enumerate(gains)])
    repaired = result.tasks[0].rescorings[0]
    expected = stats.ttest_1samp(gains, 0).confidence_interval()
    assert repaired.estimate == pytest.approx(1 / 3)
    # The comparison widens a little for skew and for outcomes not yet seen.
    assert [repaired.low, repaired.high] == pytest.approx(list(expected), abs=0.005)


def test_the_interval_knows_that_example_sets_were_sampled():
    pairs = [(f"{i}{RUN_ON * (s % 2)}", str(i)) for s in range(10) for i in range(40)]
    design = {"set": np.repeat(range(10), 40), "item": np.tile(range(40), 10)}
    with_sets, without = (audit(pairs, d).tasks[0].rescorings[0] for d in (design, None))
    assert with_sets.high - with_sets.low > 4 * (without.high - without.low)


def test_one_example_set_gives_the_interval_over_items():
    pairs = [(f"{i}{RUN_ON * (i % 2)}", str(i)) for i in range(40)]
    one_set, none = (audit(pairs, d).tasks[0].rescorings[0] for d in ({"set": 0, "order": 0}, None))
    assert one_set == none


def test_a_stop_inside_run_on_text_has_cut_no_answer():
    raw = {"raw_output": ["7\nIt was 3.5 m", "7.5\nIt"]}
    result = audit([("7\nIt was 3", "7"), ("7", "9")], raw)
    assert [example.row for example in found(result)["cut_by_stop"].examples] == [1]


def test_a_good_model_that_runs_on_overtakes_a_terse_one():
    good = [(f"{i}{RUN_ON}", str(i)) for i in range(20)]
    terse = [(str(i % 10), str(i)) for i in range(20)]
    task = audit(good + terse, {"model": ["good"] * 20 + ["terse"] * 20}).tasks[0]
    changes = {(r.scoring, r.rises["model"], r.falls["model"]) for r in task.reversals}
    assert changes == {("repaired", "good", "terse"), ("stop", "good", "terse")}


def test_score_falling_with_length_is_found_among_answers_that_hold_the_gold():
    pairs = [(f"{i}{' yards' * (i % 2)}{' or so' * (i % 3)}", str(i)) for i in range(60)]
    assert found(audit(pairs, metric="token_f1"))["falls_with_length"].count == 50


def test_long_answers_to_hard_questions_raise_no_alarm():
    pairs = [(f"{'Add it up. ' * i}\n#### {i if i < 30 else 0}", str(i)) for i in range(60)]
    task = audit(pairs).tasks[0]
    assert (task.scorer.metric, task.findings) == ("numeric_match", ())
    assert task.lengths[0].reported > task.lengths[-1].reported


def test_a_type_is_flagged_only_if_the_other_types_go_well():
    dates = [("never", f"{day} May 1900") for day in range(1, 9)]
    strong = [(str(i), str(i)) for i in range(30)]
    weak = [("0", str(i)) for i in range(30)]
    assert found(audit(dates + strong))["type_never_right"].details == {"date": 8}
    assert not found(audit(dates + weak))


def test_worked_solutions_are_cut_at_the_next_question_and_not_at_a_line_break():
    text = "Half of {0} is easy.\n#### {0}\n\nQuestion: And 7?\n#### 999"
    result = audit([(text.format(i), str(i)) for i in range(5)], metric="numeric_match")
    assert scores(result) == [[0, 1, False]] * 5


def test_a_marked_answer_that_exact_match_misses_is_found():
    pairs = [(f"It has wings.\nThe answer is ({letter}).", letter) for letter in "ABCD"]
    assert found(audit(pairs, metric="exact_match"))["missed_final_answer"].count == 4


def test_a_solution_that_hit_the_token_limit_needs_more_tokens():
    pairs = [("First we add 3 and 4.\n#### 7", "7"), ("First we add 3 and 4, and then", "9")]
    result = audit(pairs, {"finish": ["end", "length"]})
    assert result.items["needs_rerun"].tolist() == [False, True]
    assert (found(result).keys(), result.tasks[0].n_rerun_for_stop) == ({"out_of_tokens"}, 0)


@pytest.mark.parametrize("said", [" {}", " She has {} apples left."])
def test_one_line_sums_stopped_at_the_line_end_raise_no_alarm(said):
    pairs = [(said.format(i % 5), str(i)) for i in range(10)]
    result = audit(pairs, metric="numeric_match", stops=("\n",))
    assert not found(result)
    assert not result.items["needs_rerun"].any()


def test_worked_solutions_stopped_after_their_first_step_need_generating_again():
    pairs = [("First she buys 3 more eggs.", f"3 + {i}\n#### {3 + i}") for i in range(1, 9)]
    result = audit(pairs, stops=("\n",))
    assert found(result)["no_final_answer"].count == result.items["needs_rerun"].sum() == 8


def test_a_model_stopped_at_its_opening_line_break_needs_another_stop():
    result = audit([("", "Ann"), ("", "Bo"), ("Cy", "Cy")], stops=("\n",))
    assert result.items["needs_rerun"].tolist()[:2] == [True, True]
    assert "\n" not in result.tasks[0].better_stops


def test_an_answer_after_a_blank_line_is_kept():
    assert scores(audit([("\n\n10", "10"), ("4\nNext", "4")])) == [[1, 1, False], [0, 1, False]]


def test_answers_of_several_lines_are_not_cut():
    assert not found(audit([("red\ngreen", "red\ngreen")], metric="exact_match"))


THOUGHT = "<think>\nIt may be 3.\n</think>\n\n"


@pytest.mark.parametrize("reasoning", [THOUGHT, THOUGHT.removeprefix("<think>\n")])
def test_reasoning_that_is_scored_with_the_answer_is_found(reasoning):
    result = audit([(reasoning + "7", "7"), (reasoning + "8", "7")], metric="exact_match")
    assert scores(result) == [[0, 1, False], [0, 0, False]]
    assert found(result).keys() == {"reasoning_scored"}


def test_a_stop_inside_reasoning_is_repaired_from_raw_text_or_needs_other_stops():
    stored = audit([("<think>", "7")], {"raw_output": THOUGHT + "7\nNext"}, stops=("\n",))
    lost = audit([("<think>", "7")], stops=("\n",))
    assert (scores(stored), scores(lost)) == ([[0, 1, False]], [[0, 0, True]])
    assert found(stored).keys() == found(lost).keys() == {"reasoning_scored"}
    assert "\n" not in lost.tasks[0].better_stops


def test_reasoning_that_was_set_aside_is_no_fault():
    result = audit([("7", "7")], {"raw_output": THOUGHT + "7\nNext"}, stops=("\n",))
    assert (scores(result), found(result)) == ([[1, 1, False]], {})


def test_a_judge_is_overruled_only_where_the_answer_plainly_refutes_it():
    pairs = [("the capital of France", "Paris"), ("3.1416", "3.14"), ("Rome", "Rome"), ("8", "5")]
    pairs += [("Oslo\nNo, Bergen.", "Oslo"), ("Oslo" + RUN_ON, "Oslo")]
    result = audit(pairs, {"judge": [1, 1, 0, 1, 0, 0]}, outcome="judge")
    assert result.tasks[0].scorer.basis == "logged"
    assert result.items["repaired"].tolist() == [1, 1, 1, 0, 0, 1]


def test_each_task_has_its_own_metric():
    pairs = [(" yes", "yes"), ("So it is 4", "4")]
    result = audit(pairs, {"task": ["a", "b"], "correct": [0, 1]}, outcome="correct")
    assert [task.scorer.metric for task in result.tasks] == ["exact_match", "numeric_match"]


def test_official_is_the_published_metric_even_where_the_repaired_one_was_used():
    items = audit([("$3.50", "3.5")], metric="drop_repaired").items
    assert items[["reported", "official", "repaired"]].to_numpy().tolist() == [[1, 0, 1]]


def test_a_flat_gold_list_is_read_as_the_metric_reads_it_and_that_is_said():
    pairs = [("Ann", '["Ann", "Bo"]')]
    assert scores(audit(pairs, metric="exact_match"))[0][0] == 1
    assert scores(audit(pairs, metric="drop_official"))[0][0] == 0.5
    assert scores(audit(pairs, metric="drop_official", gold_lists="answers"))[0][0] == 1
    assert "--gold-lists answers" in str(audit(pairs).notes[0])


def test_a_row_with_no_gold_keeps_its_place_and_is_counted():
    result = audit([("1", ""), ("2", "2")])
    assert result.items["official"].isna().tolist() == [True, False]
    assert "1 of 2" in str(result.notes[0])


def test_scores_outside_0_to_1_are_refused():
    with pytest.raises(ShotstatsError, match="from 0 to 1"):
        audit([("1", "1")], {"score": [100]}, outcome="score")


PIECES = ["12", "5", "0", ".", ".", " ", " ", "\n", "-", ",", "%", "the", "a", "red", "per", "cent"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=7).map("".join)
GOLDS = st.sampled_from(["12.5", "12", "5|red", "a", "red 12", "-5", '[["red", "5"]]', "12,500"])


@pytest.mark.parametrize(
    "metric", ["drop_repaired", "drop_repaired_em", "normalised_match", "token_f1_repaired"]
)
@given(st.lists(st.tuples(TEXTS, GOLDS), min_size=20))
def test_no_continuation_beats_the_bound(metric, cases):
    for text, gold in cases:
        score = score_answer(text, gold, metric=metric)
        assert all(score <= highest_score(text[:end], gold, metric) for end in range(len(text) + 1))


@given(st.lists(st.tuples(TEXTS, GOLDS, st.integers(1, 6)), min_size=1, max_size=12))
def test_a_run_with_the_better_stops_agrees_with_the_audit(cases):
    full = [text + "\nQuestion: next." for text, _, _ in cases]
    frame = pd.DataFrame({"gold": [gold for _, gold, _ in cases]})
    frame["output"] = [cut(text, ".") for text in full]
    frame["raw_output"] = [t[: t.index(".") + c[2]] for t, c in zip(full, cases, strict=True)]
    result = audit_answers(frame, AuditOptions(metric="drop_official", stops=(".",), own_run=True))
    stops = result.tasks[0].better_stops
    real = pd.Series(map(score_answer, [cut(text, stops) for text in full], frame["gold"]))
    items = result.items
    assert (items["repaired"] == real)[~items["needs_rerun"]].all()
    assert real.between(items["lower"], items["upper"]).all()
