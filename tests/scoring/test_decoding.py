import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import chisquare

from shotstats.runs.batches import Batch
from shotstats.scoring.local.decoding import draw
from shotstats.scoring.local.engine import Engine
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.plain import PlainPath
from shotstats.scoring.local.revised import revised_uses
from shotstats.scoring.local.survey import Probe
from shotstats.scoring.local.tokens import Tokens
from shotstats.tasks.query import Decoding, Prefix, Query

PREFIX = Prefix(text="Review: ", chat=False)
PROBE = Probe(PREFIX, [Query("fine", (" a", " b"))], longest=99)


def replies(engine, queries, most=12, temperature=0.8):
    decoding = Decoding(stop=(), max_tokens=most, temperature=temperature)
    batch = Batch(key="", prefix=PREFIX, queries=dict(enumerate(queries)), decoding=decoding)
    [done] = engine.run([[batch]])
    return list(done.scores.values())


@pytest.mark.parametrize("temperature", [0.5, 2.0])
def test_draws_follow_the_tempered_softmax(temperature):
    logits = np.array([0.0, 1.0, -1.0, 0.5, -np.inf])
    draws = [draw(logits, temperature, seed, at) for seed in range(60) for at in range(50)]
    assert chisquare(np.bincount(draws), 3000 * softmax(logits[:4] / temperature)).pvalue > 0.01


def test_a_seed_draws_the_same_in_any_batch_on_either_path_and_to_any_length(make_tiny, reference):
    folder = make_tiny()
    engine = Engine(folder, LocalOptions(), PROBE)
    queries = [Query(text, (), seed) for text in ("fine", "so so dull") for seed in range(3)]
    together = replies(engine, queries)
    assert len({each["text"] for each in together}) == len(queries)
    assert [replies(engine, [query])[0] for query in queries] == together
    assert replies(engine, queries[::-1]) == together[::-1]
    assert [x["ends"] for x in replies(engine, queries, 5)] == [x["ends"][:5] for x in together]
    engine._path = PlainPath(reference(folder).model, lambda: None)
    assert replies(engine, queries) == together


def test_the_tokenizers_end_token_ends_a_reply_too(make_tiny):
    folder = make_tiny(eos_token_id=None)
    queries = [Query("fine", (), seed) for seed in range(30)]
    found = replies(Engine(folder, LocalOptions(), PROBE), queries, most=40, temperature=50)
    assert any(each["ended"] for each in found)
    assert not any("<end>" in each["text"] for each in found)
    assert revised_uses(Tokens(folder), "float32") == ["plain replies", "chat replies"]
