"""Sharing out work: packs, lanes and memory."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import shotstats
from shotstats.runs.batches import QUERIES_PER_BATCH, Batch, _pieces
from shotstats.scoring.local import memory
from shotstats.scoring.local.engine import Engine
from shotstats.scoring.local.model_files import find_model
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.rows import Rows
from shotstats.scoring.local.survey import Probe
from shotstats.scoring.local.workers import LocalWorkers
from shotstats.scoring.packs import characters, packed
from shotstats.scoring.threads import in_lanes
from shotstats.tasks.query import Decoding, Prefix, Query


def batch(prefix, queries=(), decoding=None):
    prefix = Prefix(text=prefix, chat=False)
    return Batch(
        key=prefix.text, prefix=prefix, queries=dict(enumerate(queries)), decoding=decoding
    )


@given(st.lists(st.integers(0, 30)), st.integers(1, 60), st.integers(1, 4))
def test_packs_hold_every_batch_in_order_and_keep_to_their_size(lengths, size, lanes):
    batches = [batch("x" * length) for length in lengths]
    packs = list(packed(batches, size=size, lanes=lanes))
    assert [each for pack in packs for each in pack] == batches
    assert all(len(pack) == 1 or sum(map(characters, pack)) <= size for pack in packs)


@pytest.mark.parametrize(("lanes", "counts"), [(1, [8, 8]), (2, [8, 4, 2, 1, 1])])
def test_packs_shrink_so_that_lanes_finish_together(lanes, counts):
    assert list(map(len, packed([batch("x" * 10)] * 16, size=80, lanes=lanes))) == counts


def test_results_do_not_depend_on_what_else_is_in_the_pack(make_tiny):
    labelled = [Query(text, (" so", " so fine", " dull")) for text in ("fine", "so dull")]
    drawn = [Query(text, (), seed) for text in ("fine", "so dull") for seed in range(2)]
    batches = [
        batch("Review: so", labelled),
        batch("Review: ", drawn, Decoding(stop=(), max_tokens=9, temperature=1.0)),
        batch("Review: dull", labelled),
        batch("fine" * 70, drawn, Decoding(stop=(), max_tokens=3)),
    ]
    engine = Engine(make_tiny(), LocalOptions(), Probe(batches[0].prefix, labelled, longest=99))
    together = {done.key: done for done in engine.run([batches])}
    for each in batches:
        [alone], found = engine.run([[each]]), together.pop(each.key)
        assert found.tokens == alone.tokens
        if each.decoding:
            assert found.scores == alone.scores
        else:
            np.testing.assert_allclose(
                *(list(x.scores.values()) for x in (found, alone)), atol=1e-4
            )


def test_the_last_replies_take_the_cores_of_a_lane_that_has_ended(make_tiny, monkeypatch, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    short, long = (
        batch(text, [Query("fine", ())], Decoding(stop=(), max_tokens=most))
        for text, most in (("so", 1), ("dull", 40))
    )
    probe = Probe(short.prefix, [Query("fine", (" so", " dull"))], longest=99)
    workers = LocalWorkers(find_model(str(make_tiny())), LocalOptions(), probe)
    [alone] = workers.run([long])
    threads, step = [], Rows._step

    def slow_step(rows):
        threads.append(torch.get_num_threads())
        time.sleep(0.1 * (threads[-1] == 1))
        return step(rows)

    monkeypatch.setattr(Rows, "_step", slow_step)
    together = {done.key: done for done in workers.run([short, long])}
    assert (threads[-1], torch.get_num_threads()) == (2, 2)
    assert together[long.key].scores == alone.scores


@given(st.integers(1, 300), st.integers(1, 40), st.booleans())
def test_batches_hold_each_query_once_and_keep_repeats_together(items, repeats, few):
    queries = {(i, r): Query(str(i), (), r) for r in range(repeats) for i in range(items)}
    pieces = _pieces(queries, few=few)
    assert sorted(key for piece in pieces for key in piece) == sorted(queries)
    assert sum(len({item for item, _ in piece}) for piece in pieces) == items
    assert max(map(len, pieces)) < QUERIES_PER_BATCH + repeats


def test_lanes_share_work_that_only_the_caller_reads():
    readers, both = set(), threading.Barrier(2)

    def work():
        for number in range(1, 21):
            readers.add(threading.current_thread())
            yield number

    def lane(numbers):
        first = next(numbers)
        both.wait(timeout=60)
        yield from (first, *numbers)

    with ThreadPoolExecutor(2) as pool:
        assert sorted(in_lanes(pool, lane, work(), lanes=2)) == list(range(1, 21))
    assert readers == {threading.current_thread()}


def test_a_lanes_failure_is_raised_and_frees_the_others():
    with ThreadPoolExecutor(3) as pool, pytest.raises(ZeroDivisionError):
        list(in_lanes(pool, lambda each: (1 / x for x in each), range(-5, 10**9), lanes=3))


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("7:memory:/job", "memory/job/memory.limit_in_bytes")],
)
def test_spare_memory_is_within_a_control_groups_limit(tmp_path, monkeypatch, line, file):
    (tmp_path / file).parent.mkdir(parents=True)
    for name, text in (file, "1000\n"), ("memory.max", "max\n"), ("own", f"1:cpu:/\n{line}\n"):
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    assert memory.spare(torch.device("cpu")) == 0
    (tmp_path / file).write_text("max\n")
    assert memory.spare(torch.device("cpu")) > 1000


def test_a_dry_run_says_what_bfloat16_would_save(
    small_model, write_study, tmp_path, cli, monkeypatch
):
    monkeypatch.setattr(memory, "spare", lambda _: 0)
    study = write_study(small_model, design={"sets": 1, "items": 2})
    shown = cli("score", study, "-o", tmp_path / "run", "--dry-run")
    assert "With --precision bfloat16, the weights of gpt2 would take" in shown.out
    assert "bfloat16 halves it" in " ".join(shown.err.split())


def test_a_dry_run_times_replies_without_passing_the_models_limit(
    small_model, write_study, tmp_path
):
    (tmp_path / "long.csv").write_text(f"text,label\n{'a ' * 1023},yes\n")
    study = write_study(
        small_model,
        data={"items": "long.csv", "examples": None, "answer": "label"},
        prompt={"template": "{text} {answer}", "labels": None},
        wordings={"plain": None},
        design={"shots": 0},
        generation={"max_tokens": 2},
    )
    [model] = shotstats.score(study, dry_run=True).result.models
    assert model.forecast.seconds > 0


@pytest.mark.parametrize("device", ["mps", "cuda:99"])
def test_a_missing_device_is_a_clear_error(small_model, write_study, tmp_path, device):
    if device == "mps" and torch.mps.is_available():
        pytest.skip("this machine has one")
    with pytest.raises(shotstats.ShotstatsError, match=f"finds no device {device}"):
        shotstats.score(write_study(small_model), tmp_path / "run", device=device)
