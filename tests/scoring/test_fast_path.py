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


MODELS = {
    "gpt2": {},
    "llama": {},
    "gpt2 without private operators": {},
    "gemma2": {"head_dim": 8, "sliding_window": 3, "attn_logit_softcapping": 0.1},
}


@pytest.fixture(scope="module", params=MODELS)
def paths(request, make_tiny):
    kind, _, without = request.param.partition(" ")
    folder = make_tiny(kind, **MODELS[request.param])
    plain, fast = (
        AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager") for _ in range(2)
    )
    with pytest.MonkeyPatch.context() as patch:
        # Small sizes, so that short sequences cross every kind of boundary.
        patch.setitem(walk._SIZES, "cpu", (7, 3))
        patch.setattr(walk, "_LONG_TRUNK", 4)
        patch.setattr("shotstats.scoring.local.fast._MOST_DECODED", 2)
        patch.setattr(kernels, "preferred", lambda dtype: not without and kernels.available(dtype))
        fast = FastPath(fast, lambda: None)
        fast.convert(torch.float32)
        yield PlainPath(plain, lambda: None), fast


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
    answers = [[[] for _ in items] for _ in paths]
    for path, found in zip(paths, answers, strict=True):

        def extend(indices, logits, found=found):
            for index, row in zip(indices, logits, strict=True):
                found[index].append(row.log_softmax(-1))
            return {i: i + len(found[i]) for i in indices if len(found[i]) <= (i + 2) % 3}

        with torch.inference_mode():
            path.generate([[*range(trunk), *item] for item in items], extend, 3)
    torch.testing.assert_close(*answers, atol=2e-4, rtol=0)
    assert all(answers[0])
