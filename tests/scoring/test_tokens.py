import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from shotstats.scoring.local.tokens import Choice, Tokens


@pytest.fixture(scope="module")
def tokens(gpt2_folder):
    return Tokens(gpt2_folder)


def test_the_space_goes_with_the_label(tokens):
    [choice] = tokens.choices(["Sentiment:"], [" positive", " negative"], chat=False)
    assert choice.labels == [[3967], [4633]]


def test_a_token_that_spans_the_join_is_scored(tokens):
    [choice] = tokens.choices(["hello wor"], ["ld", "m"], chat=False)
    hello, world, worm = tokens.encode(["hello", " world", " worm"])
    assert choice == Choice(hello, [world, worm])


def test_an_empty_prompt_starts_from_the_start_token(tokens):
    assert tokens.choices([""], [" a", " b"], chat=False)[0].context == [50256]


pieces = st.sampled_from(
    ["a", "wor", " ", "\n", "\n\n", "é", "漢", ":", "1", "=" * 30, "the film " * 4]
)


@given(st.lists(st.lists(pieces, max_size=20).map("".join), min_size=1, max_size=4))
def test_tokenising_each_prompt_once_equals_tokenising_it_with_each_label(tokens, texts):
    labels = [" very good", "ld", "=", "\nx"]
    assert tokens.choices(texts, labels, chat=False) == tokens.whole_choices(
        texts, labels, chat=False
    )


def test_the_tokenizers_own_start_token_and_chat_template_are_used(gpt2_folder, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(gpt2_folder, add_bos_token=True)
    tokenizer.chat_template = "{{ bos_token }}U: {{ messages[0].content }}\nA:"
    tokenizer.save_pretrained(tmp_path)
    (tmp_path / "config.json").write_bytes((gpt2_folder / "config.json").read_bytes())
    tokens = Tokens(tmp_path)
    assert tokens.prompts(["Hi"], chat=False) == [[50256, *tokens.encode(["Hi"])[0]]]
    assert tokens.prompts(["Hi"], chat=True) == [[50256, *tokens.encode(["U: Hi\nA:"])[0]]]
