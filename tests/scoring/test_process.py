import ctypes
import os
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch

import shotstats
from shotstats.scoring import process


@pytest.fixture
def allocator_requests(monkeypatch):
    """What is asked of glibc's allocator, which cannot be read back."""
    requests = []
    monkeypatch.setattr(ctypes.CDLL, "mallopt", lambda _, *each: requests.append(each), False)
    return requests


def state():
    with ThreadPoolExecutor(1) as pool:
        in_a_new_thread = pool.submit(torch.get_num_threads).result()
    return (
        dict(os.environ),
        (torch.get_num_threads(), in_a_new_thread, torch.backends.mkldnn.matmul.fp32_precision),
        (random.getstate(), repr(np.random.get_state()), torch.get_rng_state().tolist()),  # noqa: NPY002
    )


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_callers_process_is_left_as_it_was(
    small_model, write_study, tmp_path, allocator_requests, request, dry_run
):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    before, study = state(), write_study(small_model, design={"sets": 1, "items": 2})
    shotstats.score(study, tmp_path / "run", dry_run=dry_run)
    assert state() == before
    assert not allocator_requests


@pytest.mark.skipif(not process.GLIBC, reason="only glibc's allocator is tuned")
def test_the_command_lines_process_is_tuned(
    small_model, write_study, tmp_path, allocator_requests, monkeypatch
):
    monkeypatch.setattr(process, "_claimed", True)
    shotstats.score(write_study(small_model, design={"sets": 1, "items": 2}), tmp_path / "run")
    assert len(allocator_requests) == 3
