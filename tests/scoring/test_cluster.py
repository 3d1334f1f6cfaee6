import os
import signal
import socket

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import shotstats
from shotstats.runs.store import Store


def test_a_cluster_gives_the_local_table_though_a_worker_dies(
    small_model, write_study, tmp_path, monkeypatch
):
    study = write_study(small_model, design={"sets": 30})
    local = shotstats.score(study, tmp_path / "local").result.table().frame
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        rounds = {"until_decided": True, "margin": 0.9}
        here = shotstats.score(study, tmp_path / "rounds here", **rounds).result
        there = shotstats.score(study, tmp_path / "rounds", scheduler=client, **rounds).result
        pd.testing.assert_frame_equal(there.table().frame, here.table().frame, atol=1e-4, rtol=0)
        assert [each.where[:4] for each in there.manifest().timings] == ["Dask"]

        victims, save = [next(iter(client.run(os.getpid).values()))], Store.save

        def kill_then_save(*arguments):
            while victims:
                os.kill(victims.pop(), signal.SIGKILL)
            save(*arguments)

        monkeypatch.setattr(Store, "save", kill_then_save)
        run = shotstats.score(study, tmp_path / "spread", scheduler=cluster.scheduler_address)
    pd.testing.assert_frame_equal(run.result.table().frame, local, atol=1e-4, rtol=0)
    assert len(list((tmp_path / "spread" / "scores").iterdir())) == 60


def test_an_unreachable_scheduler_is_a_clear_error(small_model, write_study, tmp_path, monkeypatch):
    monkeypatch.setattr("shotstats.scoring.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held but not listening, so nothing else can answer
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(shotstats.ShotstatsError, match="No Dask scheduler answers"):
            shotstats.score(write_study(small_model), tmp_path / "run", scheduler=address)
