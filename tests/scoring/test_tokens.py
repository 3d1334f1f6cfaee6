import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotstats.scoring.local.tokens import Choice, Tokens
from shotstats.tasks.query import Prefix, Query


def choices(tokens, texts, labels, **options):
    queries = [Query(text, tuple(labels)) for text in texts]
    return tokens.choices(Prefix(text="", chat=False), queries, **options)


@pytest.fixture(scope="module")
def tokens(gpt2_folder):
    return Tokens(gpt2_folder)


def test_the_space_goes_with_the_label(tokens):
    [choice] = choices(tokens, ["Sentiment:"], [" positive", " negative"])
    assert choice.labels == [[3967], [4633]]


def test_a_token_that_spans_the_join_is_scored(tokens):
    [choice] = choices(tokens, ["hello wor"], ["ld", "m"])
    hello, world, worm = tokens.encode(["hello", " world", " worm"])
    assert choice == Choice(hello, [world, worm])


def test_an_empty_prompt_starts_from_the_start_token(tokens):
    assert choices(tokens, [""], [" a", " b"])[0].context == [50256]


pieces = st.sampled_from(
    ["a", "wor", " ", "\n", "\n\n", "é", "漢", ":", "1", "=" * 30, "the film " * 4]
)


@given(st.lists(st.lists(pieces, max_size=20).map("".join), min_size=1, max_size=4))
def test_tokenising_each_prompt_once_equals_tokenising_it_with_each_label(tokens, texts):
    labels = [" very good", "ld", "=", "\nx"]
    assert choices(tokens, texts, labels) == choices(tokens, texts, labels, plainly=True)
