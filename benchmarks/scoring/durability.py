"""Runs that are killed, here and on a cluster, against an unbroken run; and the cost of Dask.

SHOTSTATS_TEST_DATA=... python -m benchmarks.scoring.durability [kills] [cluster]
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.scoring.studies import GPT2, score_command, scored, write_study


def saved(folder):
    return len(list(folder.glob("scores/*-*.json")))


def start_until(command, folder, count):
    """Start a run, and return once its folder has ``count`` files of scores."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while saved(folder) < count and process.poll() is None:
        time.sleep(0.01)
    return process


def verdict(folder, whole):
    frame, expected = (pd.read_parquet(each / "predictions.parquet") for each in (folder, whole))
    pd.testing.assert_frame_equal(frame, expected, atol=1e-3, rtol=0)
    difference = (frame["log_odds"] - expected["log_odds"]).abs().max()
    return f"log-odds within {difference:.0e}; {saved(folder)} files of scores for {saved(whole)}"


def kills(work):
    study, folder = (
        write_study(work / "whole.toml", GPT2, shots=2, sets=40, items=8),
        work / "killed",
    )
    (whole, scoring_seconds), rng, moments = scored(study), random.Random(0), []
    for turn in range(10):
        # Three kills fall anywhere in starting up, and the others anywhere in scoring.
        scoring = turn % 4 != 0
        process = start_until(score_command(study, folder), folder, (saved(folder) + 1) * scoring)
        time.sleep(rng.uniform(0, 0.7 if scoring else whole.seconds - scoring_seconds))
        assert process.poll() is None
        process.kill()
        process.wait()
        moments.append(saved(folder))
    subprocess.run(score_command(study, folder), check=True, stdout=subprocess.DEVNULL)
    print(f"Killed with {moments} tasks saved: {verdict(folder, work / 'whole')}")


def cluster(work):
    from distributed import Client, LocalCluster

    design = {"shots": 4, "sets": 16, "items": 60}
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as workers, Client(workers) as client:
        # The cluster has set these to 1 here too, and the local runs would inherit that.
        for library in "OMP", "MKL", "OPENBLAS":
            os.environ.pop(f"{library}_NUM_THREADS", None)
        flags = "--scheduler", workers.scheduler_address
        seconds = {"local": [], "dask": []}
        for turn in range(2):
            for name, times in seconds.items():
                study = write_study(work / f"{name}{turn}.toml", GPT2, **design)
                times.append(scored(study, *(flags if name == "dask" else ()))[1])
        cost = sum(seconds["dask"]) / sum(seconds["local"]) - 1
        print(f"Seconds: {seconds}; Dask costs {cost:+.1%}")
        print(f"On two workers: {verdict(work / 'dask0', work / 'local0')}")

        folder = work / "broken"
        process = start_until(command := score_command(study, folder, *flags), folder, 3)
        os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
        while saved(folder) < 9:
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
        process.wait()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        print(f"After killing a worker, then the client: {verdict(folder, work / 'local0')}")


if __name__ == "__main__":
    parts = {"kills": kills, "cluster": cluster}
    with tempfile.TemporaryDirectory() as temporary:
        for part in sys.argv[1:] or parts:
            parts[part](Path(temporary))
