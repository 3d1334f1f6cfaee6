import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotstats import ShotstatsError
from shotstats.metrics import drop_rows, gold_cell, is_drop_layout, parse_gold, score_answer
from shotstats.metrics.drop_layout import drop_gold


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def official(output, gold):
    return [score_answer(output, gold, metric=m) for m in ("drop_official_em", "drop_official")]


def test_every_case_agrees_with_the_official_scorer(data):
    cases = lines(data / "drop/metric_cases.jsonl")
    assert len(cases) > 50
    for case in cases:
        said = case["prediction"]
        output = said if isinstance(said, str) else json.dumps(said)
        assert official(output, gold_cell([case["gold"]])) == [case["em"], case["f1"]], case


# Worked out from the published rules: split at spaces and hyphens, drop case, punctuation and
# articles, spell numbers as floats, match spans one to one, and divide by the longer list.
@pytest.mark.parametrize(
    ("said", "gold", "exact", "f1"),
    [
        (["The Mill!"], ["mill"], 1, 1),
        (["mill old"], ["old mill"], 0, 1),  # F1 ignores order, and exact match does not
        (["mill mill"], ["mill"], 0, 1),  # words are a set
        (["old red mill"], ["mill"], 0, 0.5),  # P = 1/3, R = 1
        (["old mill lane"], ["mill lane end farm"], 0, 0.57),  # P = 2/3, R = 1/2: 4/7
        (["north-east"], ["north east"], 1, 1),
        (["O'Neil's"], ["oneils"], 1, 1),
        (["6.0"], ["6"], 1, 1),
        (["1e2"], ["100"], 1, 1),
        (["6,400"], ["6400"], 1, 1),
        (["6.4%"], ["64"], 1, 1),  # no float with its sign, so it loses its point too
        (["-6"], ["6"], 1, 1),
        (["six"], ["6"], 0, 0),
        (["6 goals"], ["6"], 0, 0.67),
        (["5 goals"], ["6 goals"], 0, 0),  # the gold's number is missing
        (["goals"], ["6 goals"], 0, 0),
        (["6 goals"], ["goals"], 0, 0.67),  # only a number in the gold is required
        (["6 to 9"], ["6 to 8"], 0, 0.67),  # one of the gold's numbers is enough
        (["6\ngoals"], ["6"], 0, 0),  # "6" stays "6", where the gold's is "6.0"
        (["old\nmill"], ["old mill"], 1, 1),
        (["an"], ["the"], 1, 1),  # both are empty
        ([""], ["mill"], 0, 0),
        (["oak", "elm"], ["elm", "oak"], 1, 1),
        (["oak"], ["elm", "oak", "ash"], 0, 0.33),
        (["oak", "elm", "ash", "fir"], ["oak"], 0, 0.25),
        (["oak", "oak"], ["oak"], 0, 0.5),
        (["oak elm"], ["oak", "elm"], 0, 0.33),  # (2/3 + 0) / 2
        # Taking the best pair first gives (4/5 + 0) / 2. The best matching gives (1/2 + 2/3) / 2.
        (["oak elm", "ash"], ["oak elm ash", "oak"], 0, 0.58),
        (["oak", *"bcdefgh"], ["oak"], 0, 0.12),  # 1/8, whose half rounds to even
    ],
)
def test_the_official_metric_follows_the_published_rules(said, gold, exact, f1):
    output = said[0] if len(said) == 1 else json.dumps(said)
    assert official(output, gold_cell([gold])) == [exact, f1]


def test_exact_match_and_f1_each_take_their_best_gold_answer():
    assert official("old mill", gold_cell(["mill", "mill old", "farm"])) == [0, 1]
    assert official("old mill", gold_cell(["mill", "The old mill"])) == [1, 1]


def test_the_best_gold_answer_counts_as_in_the_official_scorer(data):
    for case in lines(data / "drop/multi_gold_cases.jsonl"):
        pairs = case["annotations"]["pid1"]["qa_pairs"]
        scores = [
            official(case["predictions"].get(pair["query_id"], ""), drop_gold(pair))
            for pair in pairs
        ]
        means = [sum(column) / len(pairs) for column in zip(*scores, strict=True)]
        assert means == [case["em"], case["f1"]], case


@pytest.mark.parametrize(
    ("output", "gold", "published", "repaired"),
    [
        ("7\nNext", "7", 0, 0.67),
        ("7\tmiles", "7", 0, 0.67),
        ("4.75.", "4.75", 0, 1),
        ("4", "4.75", 0, 0),
        ("4.5%", "4.5", 0, 1),
        ("4.5 percent", "4.5%", 0, 1),
        ("4.5%", "45", 1, 0),
        ("€2.50", "2.5", 0, 1),
        ("$5", "5%", 1, 0),
        ("2,345.5", "2345.5", 0, 1),
        ("-8", "8", 1, 0),
        ("−8", "-8", 0, 1),
        ("21–14", "21-14", 0, 1),
        ("1/2", "12", 1, 0),
        ("infinity", "inf", 1, 0),
        ("", "A", 1, 0),
        ("9007199254740993", "9007199254740992", 1, 0),
        ("Kent, Essex", '[["Essex", "Kent"]]', 0.33, 1),
        ("Trinidad and Tobago, Cuba", '[["Cuba", "Trinidad and Tobago"]]', 0.43, 1),
        ("Kent", '[["Essex", "Kent"]]', 0.5, 0.5),
        ("the 40-yard pass", "40 yard", 0.8, 0.8),
        ("काम", "कीम", 0, 0),
    ],
)
def test_what_the_repair_changes_and_what_it_leaves(output, gold, published, repaired):
    assert score_answer(output, gold, metric="drop_official") == published
    assert score_answer(output, gold, metric="drop_repaired") == repaired
    assert score_answer(output, gold, metric="drop_repaired_em") == (repaired == 1)


PLAIN = st.lists(st.sampled_from(["red", "Fox", "12", "7", "ran"]), min_size=1).map(" ".join)


@given(PLAIN, PLAIN)
def test_the_repair_changes_nothing_for_plain_words_and_integers(output, gold):
    assert score_answer(output, gold) == score_answer(output, gold, metric="drop_official")


@given(st.decimals(-(10**7), 10**7, places=2), st.sampled_from(["{:,}", "{}%", "${}.", " {}0\n"]))
def test_a_number_is_right_however_it_is_spelt(number, spelling):
    assert score_answer(spelling.format(number), str(number)) == 1
    assert score_answer(spelling.format(number), str(number + 1)) == 0


def test_the_official_layout_gives_a_row_for_each_question(data):
    document = json.loads((data / "drop/official_layout.json").read_text(encoding="utf-8"))
    rows = drop_rows(document)
    assert is_drop_layout(document)
    assert len(rows) == sum(len(entry["qa_pairs"]) for entry in document.values())
    assert all(parse_gold(row["answer"]) for row in rows)


def test_the_layout_keeps_validated_answers_and_dates():
    blank = {"number": "", "spans": [], "date": {"day": "", "month": "", "year": ""}}
    pairs = [
        {"question": "When?", "answer": blank | {"date": {"year": "1611"}}},
        {
            "question": "Who?",
            "answer": blank | {"spans": ["Ann", "Bo"]},
            "validated_answers": [blank, blank | {"number": "0"}],
        },
    ]
    rows = drop_rows({"p": {"passage": "Text.", "qa_pairs": pairs}})
    assert [(row["answer"], row["answer_type"]) for row in rows] == [
        ("1611", "date"),
        ('[["Ann", "Bo"], ["0"]]', "spans"),
    ]


def test_a_broken_layout_names_the_passage():
    assert not is_drop_layout([{"qa_pairs": []}])
    with pytest.raises(ShotstatsError, match="'p'"):
        drop_rows({"p": {"passage": "Text.", "qa_pairs": [{"question": "Who?"}]}})
