import pandas as pd
import pytest

from shotstats import ShotstatsError
from shotstats.commands.inputs import prepare

FRAME = pd.DataFrame(
    {"wording": [*"aabb"], "item": [0, 1, 0, 1], "correct": [1, 0, 1, 1], "seconds": [3, 4, 5, 6]}
)


def question(frame=FRAME, **options):
    return prepare([frame], **options).question


@pytest.mark.parametrize("margin", [0.02, "0.02", "0,02", "2%", " 2 % "])
def test_a_margin_is_in_the_outcomes_units(margin):
    assert question(margin=margin).margin == 0.02


def test_the_direction_is_unknown_unless_the_outcome_or_the_user_gives_it():
    assert question().better == "higher"
    assert question(outcome="Seconds", margin=2).better == "unknown"
    assert question(outcome="seconds", lower_is_better=True).better == "lower"


def test_a_baseline_is_found_whatever_its_case_or_type():
    assert question(baseline=" A").baseline == "a"
    assert question(factor="item", baseline=0).baseline == "0"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"margin": 2}, "--margin 2% or --margin 0.02"),
        ({"margin": "wide"}, "positive number"),
        ({"margin": "2%", "outcome": "seconds"}, "runs from 3 to 6"),
        ({"alpha": 0.95}, "use 0.05"),
        ({"seed": -1}, "whole number"),
        ({"baseline": "c"}, "The choices are 'a', 'b'"),
        ({"factor": "wordnig"}, "Did you mean 'wording'"),
        ({"outcome": "corect"}, "Did you mean 'correct'"),
        ({"by": "second"}, "Did you mean 'seconds'"),
        ({"by": "item", "factor": "item"}, "only one of"),
        ({"column": {"seconds": "set"}}, "Write set=seconds"),
        ({"column": {"set": "seed"}}, "no column 'seed'"),
        ({"share": {"a": 1}}, "--strata"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(options, message):
    with pytest.raises(ShotstatsError, match=message):
        question(**options)


def test_the_column_that_holds_the_baseline_is_suggested():
    with pytest.raises(ShotstatsError, match="--factor variant"):
        question(FRAME.rename(columns={"wording": "variant"}), baseline="a")


@pytest.mark.parametrize(
    ("tables", "message"),
    [([], "No table"), (["a=missing*.csv"], "matches 'missing"), ([[FRAME]], "not this list")],
)
def test_what_is_not_a_table_is_refused(tables, message):
    with pytest.raises(ShotstatsError, match=message):
        prepare(tables)


def test_an_audit_needs_no_outcome_and_no_factor():
    frame = prepare([pd.DataFrame({"Output": [" 7"], "GOLD": ["007"]})], scored=False).table.frame
    assert frame[["output", "gold"]].to_numpy().tolist() == [[" 7", "007"]]
