"""Small random models of many families, against their own eager attention."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from shotstats import ShotstatsError
from shotstats.runs.batches import Batch
from shotstats.scoring.local import engine, kernels
from shotstats.scoring.local.engine import ROUNDING, Engine
from shotstats.scoring.local.linear import FastLinear
from shotstats.scoring.local.narrow import saving
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.revised import revised_uses
from shotstats.scoring.local.survey import Probe
from shotstats.scoring.local.tokens import Tokens
from shotstats.tasks.query import Decoding, Prefix, Query

WINDOW = {"head_dim": 8, "sliding_window": 6}
BOTH = {"layer_types": ["sliding_attention", "full_attention"]}
EXPERTS = {"num_local_experts": 2, "num_experts_per_tok": 2}
LONG_ROPE = {"rope_type": "longrope", "original_max_position_embeddings": 40, "factor": 4.0}
LONG_ROPE |= {"short_factor": [1.0] * 4, "long_factor": [4.0] * 4}
LINEAR = {"linear_key_head_dim": 8, "linear_value_head_dim": 8, "head_dim": 8}
LINEAR |= {"linear_num_key_heads": 2, "linear_num_value_heads": 2}

FAST = {
    "gpt2": {},
    "gpt_neox": {},
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 32, "init_std": 0.2},
    "llama": {},
    "qwen3": {"head_dim": 8},
    "mistral": WINDOW,
    "phimoe": WINDOW | EXPERTS,  # its window is in its mask alone
    "gemma2": WINDOW | {"attn_logit_softcapping": 0.3, "final_logit_softcapping": 5.0},
    "gemma3_text": WINDOW | BOTH,
}
PLAIN = {
    "gpt_oss": WINDOW | EXPERTS,
    "lfm2": {"layer_types": ["conv", "full_attention"], "block_auto_adjust_ff_dim": False},
    "qwen3_5_text": LINEAR | {"layer_types": ["linear_attention", "full_attention"]},
    "phi3": {"rope_parameters": LONG_ROPE, "original_max_position_embeddings": 40},
    "bloom": {},
    "mamba": {"state_size": 4},
}
STORED = {"gpt2": torch.float32, "gpt_neox": torch.float16, "opt": torch.float16}

PREFIX = Prefix(text="Review: so fine\nMood: positive\n", chat=False)
QUERIES = [
    Query("Review: it was long and dull\nMood:", (" positive", " negative")),
    Query("Review: fine\nMood:", (" so so", " so fine", " no, not at all")),
    Query("Hm:", (" a", " b")),
]
PROBE = Probe(PREFIX, QUERIES, longest=64)


def answers(loaded, queries=QUERIES, decoding=None):
    batch = Batch(key="", prefix=PREFIX, queries=dict(enumerate(queries)), decoding=decoding)
    [done] = loaded.run([[batch]])
    return list(done.scores.values())


@pytest.mark.parametrize("kind", FAST | PLAIN)
def test_a_family_agrees_with_eager_attention_in_both_precisions(make_tiny, reference, kind):
    folder = make_tiny(kind, stored=STORED.get(kind, torch.bfloat16), **(FAST | PLAIN)[kind])
    model, texts = reference(folder), [PREFIX.whole(query.text) for query in QUERIES]
    expected = [
        model.log_probability(text, label)
        for text, query in zip(texts, QUERIES, strict=True)
        for label in query.labels
    ]
    for precision in "bfloat16", "float32":
        loaded = Engine(folder, LocalOptions(precision=precision), PROBE)
        assert loaded.check.passed == (kind in FAST), loaded.check.problem
        rounded = loaded.check.passed and precision == "bfloat16"
        assert not rounded or kind not in STORED or 10 * loaded.check.rounding > 1e-3
        found = np.concatenate(answers(loaded))
        np.testing.assert_allclose(found, expected, atol=ROUNDING if rounded else 1e-3)
    unlabelled = [Query(query.text, ()) for query in QUERIES]
    replies = answers(loaded, unlabelled, Decoding(stop=(), max_tokens=4))
    assert [reply["text"] for reply in replies] == [model.generate(text, 4) for text in texts]
    assert kind in {*FAST, "phi3"} or loaded._path.steps


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_bfloat16_holds_the_bytes_that_a_dry_run_says(make_tiny, kind):
    folder = make_tiny(kind, stored=STORED.get(kind, torch.bfloat16))
    said = saving(folder, trust_remote_code=False)
    for precision in "float32", "bfloat16":
        model = Engine(folder, LocalOptions(precision=precision), PROBE)._path._model
        layers = [each for each in model.modules() if isinstance(each, FastLinear)]
        held = sum(each.weight.numel() * each.weight.itemsize for each in layers)
        held += sum(each.nbytes for each in model.parameters())
        held += sum(4 * len(each.bias) for each in layers if each.bias is not None)
        assert held == getattr(said, f"{precision}_bytes")
    assert kind in STORED or said.bfloat16_bytes < 0.51 * said.float32_bytes


@pytest.mark.parametrize("native", [False, True])
def test_bfloat16_multiplies_with_or_without_the_processors_help(monkeypatch, native):
    monkeypatch.setattr("shotstats.scoring.local.linear._WIDENED", 1)  # so there are three blocks
    monkeypatch.setattr(kernels, "preferred", lambda _: native)
    if not kernels.available(torch.bfloat16):
        monkeypatch.setattr(kernels, "pack", torch.clone)
        monkeypatch.setattr(kernels, "product", torch.nn.functional.linear)
    torch.manual_seed(0)
    plain, x = torch.nn.Linear(64, 600), torch.randn(1, 5, 64)
    expected, layer = plain(x).detach(), FastLinear(plain, shared=False)
    layer.narrow()
    layer.pack()
    torch.testing.assert_close(layer(x), expected, atol=0.03, rtol=0)


def test_a_fault_smaller_than_rounding_is_caught_in_bfloat16(make_tiny, monkeypatch):
    monkeypatch.setattr("shotstats.scoring.local.linear._C", 1.5)
    check = Engine(make_tiny("gpt2"), LocalOptions(precision="bfloat16"), PROBE).check
    assert not check.passed
    assert check.difference < ROUNDING


def test_too_much_rounding_is_refused(make_tiny, monkeypatch):
    monkeypatch.setattr(engine, "ROUNDING", 1e-5)
    with pytest.raises(ShotstatsError, match="Leave out --precision"):
        Engine(make_tiny(), LocalOptions(precision="bfloat16"), PROBE)


def test_a_cache_that_is_wrong_is_not_used(make_tiny, monkeypatch):
    folder = make_tiny("bloom")
    right = Engine(folder, LocalOptions(), PROBE)
    expected = np.concatenate(answers(right))
    shallow = SimpleNamespace(deepcopy=lambda past: past)  # so branches share one cache
    monkeypatch.setattr("shotstats.scoring.local.plain.copy", shallow)
    wrong = Engine(folder, LocalOptions(), PROBE)
    assert (right._path.branches, wrong._path.branches) == (True, False)
    np.testing.assert_allclose(np.concatenate(answers(wrong)), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "counts"), [("gemma2", [4, 4]), ("lfm2", [0, 4]), ("gemma3_text", [0, 0])]
)
def test_scores_that_once_passed_as_rounding_are_revised(make_tiny, kind, counts):
    tokens = Tokens(make_tiny(kind, **(FAST | PLAIN)[kind]))
    assert [len(revised_uses(tokens, each)) for each in ("float32", "bfloat16")] == counts
