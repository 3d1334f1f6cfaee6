"""Replies as models write them. The cases are model-written, and their answers model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotstats.tasks.replies.labels import LabelAnswers
from shotstats.tasks.replies.open_answers import NumberAnswers, TextAnswers
from shotstats.tasks.replies.reader import read_answer
from shotstats.tasks.replies.reasoning import before_stop

LETTERS = LabelAnswers({letter: letter for letter in "ABCDEFGHIJ"})
SENTIMENT = LabelAnswers({"pos": "positive", "neg": "negative", "top": "very positive"})

OPTION_B = [
    *("B", " b", "(B)", "B.", "B)", "**B**", "[B]", "'B'", "Option B", "B<|im_end|>", "(b)"),
    *("B. Paris", "B) the mitochondria", "**B. Paris**", "b) Paris", "(B) is correct."),
    *("Answer: (B)", "ANSWER: B", "answer: b", "**Answer:** B", "**Answer**: **B**", "Answer:B"),
    *(r"\boxed{B}", r"$\boxed{\text{B}}$", r"The final answer is $\boxed{\textbf{(B)}\ 12}$."),
    *("<answer>B</answer>", "<answer>\nB\n</answer>", "Answer - B", "The answer is $B$."),
    "The correct answer is:\n\n**B. Paris**\n\nA is in Italy.",
    "The correct answer is B) Paris.\nOptions A, C and D are not capitals.",
    "The best answer is option B, not A.",
    "The answer is B because A ignores friction.",
    "The answer is B, and C is wrong.",
    "The answer is most likely B.",
    "The answer to this question is B: a gas.",
    "The correct option is (B).",
    "Option A is tempting.\n### Final Answer\nB",
    "I need to find the force.\nI think it's B.",
    "I believe B is the right one.",
    "I'd go with B.",
    "I would choose option B since it conserves energy.",
    "A ball falls faster in a vacuum, so B.",
    "A careful reading shows that (B) is the best choice.",
    "It is a B",
    "Vitamin C is water-soluble, and type I diabetes is unrelated. Therefore, B.",
    "Let A = 3 and C = 4. Then f(A) is 9.\n\nB",
    "A. Wrong: no force acts.\nB. Right.\nC. Wrong.\n\nAnswer: B",
    "A: too small\nB: fits\nC: too large\nThe answer is B",
    "A) Too small.\nB) This is correct.\nC) Too large.\nSo B.",
    "Option A is incorrect. Option B is correct. Option C is incorrect.",
    "It can't be A or C, and D is wrong. That leaves B.",
    "B is correct because A and C violate the law.",
    "The answer is A. Wait, I misread it. The answer is B.",
    "A\n\nWait, that ignores friction.\nFinal answer: B",
    "The answer is B. A common wrong answer is C.",
    "The answer is B.\nIf the ball were heavier, the answer would be C.",
    "The answer is not A. It is B.",
    "Answer: B\n\nExplanation: A is a gas, and C is a solid.",
    "B\n\nExplanation: Option A is a gas.",
    "B. Paris\n\nRome (A) is in Italy.",
    '{"answer": "B"}',
    '```json\n{\n  "answer": "B",\n  "why": "some say the answer is A"\n}\n```',
    "{'reasoning': 'A is out', 'Answer': 'b'}",
    " B\n\nQuestion: What is 2 + 2?\nA. 4\nB. 5\nAnswer: A",
    " B\n\nFind the degree of the field.\nA. 4\nB. 5\nAnswer: A",
    " B. Paris\n\nWhich is a gas?\nA. Neon\nB. Iron\nAnswer: A",
    "Heat rises. So the answer is (B).\n\nQ: And cold?\nA: It sinks. So the answer is (C).",
    "Let me restate it.\nQuestion: Which is a gas?\nAnswer: B",
    "<think>The answer is A.</think>B",
    "The answer is A.\nNo.\n</think>\n\nB",
    "[THINK]A?[/THINK]B",
    "<|channel|>analysis<|message|>A?<|end|><|channel|>final<|message|>B",
    "<think>C</think> B\n\nQuestion: Next?\n<think>D</think> A",
    "The capital is:\n\n**B) Paris**\n\nRome (A) is in Italy.",
    "To answer this, recall the law.\n\nProblem: find x.\nSolution: x = 2.\nAnswer: B",
    "Of A, B, C and D, the best is B.",
    "The correct answer is (B) Both A and C.",
    "The answer is B. I and II only",
    "Some working.\r\nAnswer:\r\nB\r\n",
]
NO_OPTION = [
    *("", "I don't know.", "I cannot answer that.", "A good question!", "A or B", "K"),
    *("The answer is (A) and (B).", "Answer: A, C", "The answer is either A or B.", "Not B."),
    "I need to work out the force, and I",
    "<think>The answer is B",
    "Option A ignores friction, and",
    "A. A gas\nB. A solid\nC. A",
    "Option A is close. But the answer is none of these.",
    "It is in Washington, D.C. and uses C++.",
    "No idea.\n\nQuestion: Next?\nAnswer: B",
]


@pytest.mark.parametrize("reply", OPTION_B)
def test_an_option_is_read(reply):
    assert read_answer(reply, LETTERS) == "B"


@pytest.mark.parametrize("reply", NO_OPTION)
def test_a_reply_that_settles_on_no_option_is_unreadable(reply):
    assert read_answer(reply, LETTERS) is None


@pytest.mark.parametrize("letter", "AI")
@pytest.mark.parametrize(
    "reply",
    [
        *("{}", "({})", "{}. A gas", "I pick {}.", "{} is correct.", "Answer: {} because I say so"),
        *("A moment: I think the answer is {}", "I like option {} best"),
    ],
)
def test_a_and_i_are_options_where_they_stand_as_such(reply, letter):
    assert read_answer(reply.format(letter), LETTERS) == letter


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Paris", "B"),
        ("The answer is **Paris**.", "B"),
        ("It is not Rome. The capital is Paris.", "B"),
        ("Vitamin A", "C"),
        ("The answer is a city in Italy.", None),
        ("Rome or Paris", None),
        ("B. Paris", "B"),
    ],
)
def test_an_options_text_stands_for_its_letter(reply, expected):
    prompt = "Old?\nA. Paris\nB. Rome\nAnswer: A\n\nNew?\nA. Rome\nB. Paris\nC. Vitamin A\nAnswer:"
    assert read_answer(reply, LETTERS.with_options(prompt)) == expected
    assert (
        read_answer(reply, LabelAnswers({"A": "Rome", "B": "Paris", "C": "Vitamin A"})) == expected
    )


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (" Positive", "pos"),
        ("NEGATIVE!", "neg"),
        ("The sentiment is **negative**.", "neg"),
        ("This is a negative review.", "neg"),
        ("very positive", "top"),
        ("negative\n\nReview: fine\nSentiment: positive", "neg"),
        ("negative\nA fine film\npositive", "neg"),
        ("negative\nMovie: fine\nAnswer: positive", "neg"),
        ("It seems negative.\n\nReview: fine\nSentiment: positive", "neg"),
        ("Here is my answer:\npositive", "pos"),
        ("Positive. Nothing in it is negative.", "pos"),
        ("Positive, despite some negative remarks.", "pos"),
        ("It is not positive but negative", "neg"),
        ("It is negative rather than positive.", "neg"),
        ("The sentiment is positive. It has a few negative words.", "pos"),
        ("The start is positive.\nThe end is bitter. Overall, it is a negative review.", "neg"),
        ("It has positive moments.\n\n**Sentiment:** Negative", "neg"),
        ("Sentiment: negative\nReason: the positive words are ironic.", "neg"),
        ("Despite positive words, I would classify this review as negative.", "neg"),
        ("Positive.\nActually, on reflection it is negative.", "neg"),
        ('{"sentiment": "negative", "reason": "few positive words"}', "neg"),
        ("<think>negative?</think>positive", "pos"),
        ("not positive", None),
        ("The review isn't really positive.", None),
        ("I don't think that it is positive.", None),
        ("I cannot tell whether it is positive.", None),
        ("Neither positive nor negative.", None),
        ("positive or negative", None),
        ("Positive/Negative", None),
        ("The acting is positive, and the plot is negative.", None),
        ("The start is positive. But the end makes for a negative review.", None),
        ("neutral\n\nReview: fine\nSentiment: positive", None),
        ("positively dull", None),
        ("I cannot help with that.", None),
    ],
)
def test_a_label_is_read(reply, expected):
    assert read_answer(reply, SENTIMENT) == expected


@pytest.mark.parametrize(
    ("words", "reply", "expected"),
    [
        ("yes|no", "Yes, there is no doubt.", "yes"),
        ("yes|no", "No, it does not.", "no"),
        ("yes|no", "The answer is no.", "no"),
        ("yes|no", "There is no way to tell.", None),
        ("spam|not spam", "The answer is not spam.", "not spam"),
        ("spam|not spam", "The answer is not spam, since it is from a friend.", "not spam"),
        ("entailment|not_entailment", "Not entailment.", "not_entailment"),
        ("valid|invalid", "It is invalid.", "invalid"),
        ("toxic|safe", "It is non-toxic.", None),
        ("1|2|3|4|5", "Rating: 4/5", "4"),
        ("1|2|3|4|5", "I give it 2 out of 5.", "2"),
        ("1|2|3|4|5", "3.5", None),
        ("肯定|否定", "肯定。", "肯定"),
    ],
)
def test_labels_that_are_also_other_words(words, reply, expected):
    assert read_answer(reply, LabelAnswers({word: word for word in words.split("|")})) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("First 3, then 4.\n\n**7**", "7"),
        ("7\n\nQuestion: And 2 + 2?\nAnswer: 4", "7"),
        ("She has 7 left.\n\nTom has 4. How many has he?\nAnswer: 4", "7"),
        ("#### Step 1: add\n3 + 4 gives 7.\n#### Step 2\nSo she has 7 eggs.", "7"),
        ("Answer: Let's think. She has 3, and buys 4. That makes 7.", "7"),
        ("**Final Answer:**\n$$\n\\boxed{7}\n$$\nThat took 2 steps.", "7"),
        ('{"answer": 7, "confidence": 0.9}', "7"),
        ("Let's think. 3 and 4 make 7.\n\nQ: And 9?\nA: 9", "7"),
        ("3 + 4\n= 7", "7"),
        ("1.\nAdd 3 and 4.\nWe get 7.", "7"),
        ("She has **7** apples after 2 days.", "7"),
        ("The answer is 7, since 10 - 7 = 3.", "7"),
        ("<think>3</think>7", "7"),
        ("The answer is 3 or 4.", None),
        ("<think>It is 7", None),
        ("No idea.", None),
    ],
)
def test_a_number_is_read(reply, expected):
    assert read_answer(reply, NumberAnswers()) == expected


@pytest.mark.parametrize(
    ("reply", "gold", "expected"),
    [
        (" Rome\nCountry: Peru\nAnswer: Lima", "Rome", "Rome"),
        ("Let me think.\nIt lies on the Tiber river.\n\nRome", "Rome", "Rome"),
        ("The answer is **St. Louis**. It is on a river.", "Rome", "St. Louis"),
        ("So the answer is ] ] >.", "] ]", "] ] >"),
        ("Kent\nEssex", '[["Kent", "Essex"]]', "Kent\nEssex"),
        ("It rained.\nThey left.", "It rained all day, so they all left", "It rained.\nThey left."),
    ],
)
def test_free_text_is_read(reply, gold, expected):
    assert read_answer(reply, TextAnswers(gold, takes_prose=True)) == expected


@given(st.text("ab.\n "), st.text("ab.\n").map(str.lstrip), st.sampled_from(["<think>", ""]))
def test_reasoning_changes_neither_the_cut_nor_the_answer(reasoning, text, opening):
    reply = f"{opening}{reasoning}</think>\n{text}"
    assert before_stop(reply, ["\n", "."]) == before_stop(text, ["\n", "."])
    assert read_answer(reply, LETTERS) == read_answer(text, LETTERS)


PIECES = [*"AbI(){}*:.\n 7/^", "answer is", "\\boxed{", "\\frac", "####", "<think>", "positive"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_a_label_or_none(reply):
    assert read_answer(reply, LETTERS) in (None, "A", "B", "I")
    assert read_answer(reply, SENTIMENT) in (None, "pos")
    assert read_answer(reply, NumberAnswers()) != ""
