"""Running tasks on Dask workers. Scores come back to the client, which alone writes them."""

import logging
import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shotstats.errors import ShotstatsError
from shotstats.runs.batches import Batch, Done
from shotstats.runs.manifest import SelfCheck
from shotstats.scoring.local.model_files import ModelFiles, find_model
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.survey import Probe

if TYPE_CHECKING:
    from shotstats.scoring.local.engine import Engine

_log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_TASKS_PER_THREAD = 3  # one running, and enough waiting that no thread idles for the network

# A worker keeps the last model that it was asked for.
_loaded: dict[object, "Engine"] = {}
_loading = threading.Lock()


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """Yield a client for an address. A caller's own client is passed through and left open."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        from distributed import Client
    except ImportError:
        raise ShotstatsError(
            "--scheduler needs Dask. Install it here and on the workers: pip install distributed"
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ShotstatsError(
            f"No Dask scheduler answers at {scheduler} ({error}). Start one with `dask scheduler` "
            "and give the address that it prints, or leave out --scheduler to score here."
        ) from error
    with client:
        yield client


class ClusterWorkers:
    """One model, loaded and self-checked once by each worker, those that join later too."""

    def __init__(
        self, client: Any, files: ModelFiles, settings: LocalOptions, probe: Probe
    ) -> None:
        self._client = client
        self._job = _Job(files, settings, probe)
        with _cluster_errors():
            if not client.nthreads():
                _log.info("The scheduler has no workers yet. Waiting for one.")
                client.wait_for_workers(1)
            loading = [
                client.submit(
                    self._job.check, workers=[worker], allow_other_workers=True, pure=False
                )
                for worker in client.nthreads()
            ]
            self.check: SelfCheck = min(client.gather(loading), key=lambda check: check.passed)
            self.where = f"Dask, {self._threads()} threads ({settings.device})"

    def run(self, tasks: Iterable[Batch], n_tasks: int) -> Generator[Done]:
        """Yield each task's scores as it finishes. Dask gives a lost worker's tasks to others."""
        from distributed import as_completed

        tasks, running = iter(tasks), as_completed(loop=self._client.loop)
        with _cluster_errors():
            while True:
                room = max(_TASKS_PER_THREAD * self._threads() - running.count(), 0)
                for task in islice(tasks, room):
                    # As part of the function, a task is sent without being searched for futures.
                    running.add(self._client.submit(partial(self._job.run, task), pure=False))
                if running.is_empty():
                    return
                yield from (future.result() for future in running.next_batch())

    def _threads(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)


class _Job:
    """What a worker needs to find the same model and run it in the same way."""

    def __init__(self, files: ModelFiles, settings: LocalOptions, probe: Probe) -> None:
        self._source, self._fingerprint = files.source, files.fingerprint
        self._settings, self._probe = settings, probe
        self._version = metadata.version("shotstats")

    def check(self) -> SelfCheck:
        return self._engine().check

    def run(self, task: Batch) -> Done:
        return self._engine().run(task)

    def _engine(self) -> "Engine":
        import torch
        from distributed import get_worker

        from shotstats.scoring.local.engine import Engine

        if get_worker().state.nthreads > 1:
            torch.set_num_threads(1)  # the worker's threads are its cores
        key = self._fingerprint, self._settings, self._probe.longest
        with _loading:
            if key not in _loaded:
                _loaded.clear()
                _loaded[key] = Engine(self._folder(), self._settings, self._probe)
            return _loaded[key]

    def _folder(self) -> Path:
        try:
            files = find_model(self._source, trust_remote_code=self._settings.trust_remote_code)
        except ShotstatsError as error:
            raise ShotstatsError(f"On a worker, which needs its own copy: {error}") from None
        if (files.fingerprint, metadata.version("shotstats")) != (self._fingerprint, self._version):
            raise ShotstatsError(
                f"A worker's copy of {self._source}, or of shotstats, differs from the client's. "
                "Give every worker the same."
            )
        return files.folder


@contextmanager
def _cluster_errors() -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except (KilledWorker, CancelledError, OSError) as error:
        raise ShotstatsError(
            f"The cluster failed ({error}). Finished scores are kept: check the scheduler and "
            "the workers' memory, then run the same command again."
        ) from error
