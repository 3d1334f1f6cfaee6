import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM

from shotstats.scoring.local import kernels, walk
from shotstats.scoring.local.fast import FastPath
from shotstats.scoring.local.plain import PlainPath
from shotstats.scoring.local.tokens import Choice

ids = st.lists(st.integers(0, 2), min_size=1, max_size=9)


@pytest.fixture(scope="module", params=["gpt2", "llama", "gpt2 without private operators"])
def paths(request, make_model):
    kind, _, without = request.param.partition(" ")
    sizes = {"num_key_value_heads": 2, "intermediate_size": 48} if kind == "llama" else {}
    folder = make_model(kind, **sizes)
    plain, fast = (AutoModelForCausalLM.from_pretrained(folder) for _ in range(2))
    with pytest.MonkeyPatch.context() as patch:
        # Small sizes, so that short sequences cross every kind of boundary.
        patch.setitem(walk._SIZES, "cpu", (7, 3))
        patch.setattr(walk, "_LONG_TRUNK", 4)
        patch.setattr("shotstats.scoring.local.fast._MOST_DECODED", 2)
        patch.setattr(kernels, "preferred", lambda dtype: not without and kernels.available(dtype))
        yield PlainPath(plain, lambda: None), FastPath(fast, torch.float32, lambda: None)


@given(
    st.integers(0, 12), st.lists(ids, min_size=1, max_size=4), st.lists(ids, min_size=2, max_size=2)
)
def test_any_tree_scores_as_its_sequences_do_alone(paths, trunk, items, labels):
    choices = [Choice([*range(trunk), *item], labels) for item in items]
    with torch.inference_mode():
        plain, fast = (path.log_probabilities(choices) for path in paths)
    np.testing.assert_allclose(fast, plain, atol=2e-4)


@given(st.integers(0, 12), st.lists(ids, min_size=1, max_size=4))
def test_prompts_decode_together_as_they_do_alone(paths, trunk, items):
    answers = [{}, {}]
    for path, found in zip(paths, answers, strict=True):

        def finished(index, new, found=found):
            found[index] = list(new)
            return len(new) > index % 3

        with torch.inference_mode():
            path.generate([[*range(trunk), *item] for item in items], finished, 3)
    assert answers[0] == answers[1]
    assert len(answers[0]) == len(items)
