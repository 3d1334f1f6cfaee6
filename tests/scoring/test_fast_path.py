import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM

from shotstats.scoring.local import kernels, pages, rows, walk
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
        patch.setitem(rows._MOST_ROWS, True, 6)
        patch.setattr(rows, "_WAVE", 1 / 2)
        patch.setattr(rows, "_CROWD", 3)
        patch.setattr(rows, "_PAGES", (4, 3, 2))
        patch.setattr(pages, "_MANY_QUERIES", 5)
        patch.setattr(kernels, "preferred", lambda dtype: not without and kernels.available(dtype))
        fast = FastPath(fast, lambda: None)
        fast.pack()
        yield PlainPath(plain, lambda: None), fast


@given(
    st.integers(0, 12), st.lists(ids, min_size=1, max_size=4), st.lists(ids, min_size=2, max_size=2)
)
def test_any_tree_scores_as_its_sequences_do_alone(paths, trunk, items, labels):
    choices = [Choice([*range(trunk), *item], labels) for item in items]
    with torch.inference_mode():
        plain, fast = (path.log_probabilities(choices) for path in paths)
    np.testing.assert_allclose(fast, plain, atol=2e-4)


class Scripted:
    """A decoder whose replies have set tokens and lengths. It keeps what it was shown."""

    most = 4

    def __init__(self, trunk, items):
        self.prompts = [[*range(trunk), *item] for item, repeats in items for _ in range(repeats)]
        self.shown, self.unfinished = [[] for _ in self.prompts], len(self.prompts)

    def extend(self, indices, logits):
        for index, row in zip(indices, logits, strict=True):
            self.shown[index].append(row.log_softmax(-1))
        lengths = {i: len(self.shown[i]) for i in indices}
        going = {i: i + n for i, n in lengths.items() if n <= (i + 3) % self.most}
        self.unfinished -= len(indices) - len(going)
        return going


batches = st.tuples(
    st.integers(0, 12), st.lists(st.tuples(ids, st.integers(1, 2)), min_size=1, max_size=3)
)


@settings(max_examples=25)
@given(st.lists(batches, min_size=1, max_size=3), st.sampled_from([1, 60, 1000]))
def test_batches_decode_together_as_their_prompts_do_alone(paths, asked, slots):
    (plain, fast), (alone, together) = paths, ([Scripted(*each) for each in asked] for _ in paths)
    running = rows.Rows(fast, slots * fast.token_bytes)
    with torch.inference_mode():
        for each in alone:
            plain.generate(each)
        ended = [done for each in together for done in running.add(each)]
        ended += running.finish(lambda: None)
    assert sorted(map(together.index, ended)) == list(range(len(asked)))
    shown = ([each.shown for each in decoders] for decoders in (together, alone))
    torch.testing.assert_close(*shown, atol=2e-4, rtol=0)


@pytest.mark.parametrize(("slots", "widest"), [(1000, 6), (24, 3), (1, 1)])
def test_as_many_rows_run_as_fit_and_finished_ones_are_replaced(paths, monkeypatch, slots, widest):
    _, fast = paths
    running, widths, step = rows.Rows(fast, slots * fast.token_bytes), [], rows.Rows._step
    monkeypatch.setattr(rows.Rows, "_step", lambda me: widths.append(len(me._rows)) or step(me))
    with torch.inference_mode():
        for _ in range(13):  # each reserves 4 slots for its prefix, and 4 for its row
            list(running.add(Scripted(4, [([0], 1)])))
    assert set(widths) == {widest}
