"""Running batches on Dask workers. Results come back to the client, which alone writes them."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, Protocol

from shotstats.errors import ShotstatsError
from shotstats.runs.batches import Batch, Done
from shotstats.scoring.backend import Ready
from shotstats.scoring.packs import Pack, packed

_log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_PACKS_PER_THREAD = 2  # one running, and one waiting so that no thread idles for the network


class Job(Protocol):
    """What a back end sends to the workers. One that joins late is given `run` alone."""

    pack_size: int

    def load(self) -> Ready:
        """Make this worker ready."""

    def run(self, pack: Pack) -> list[Done]:
        """Answer some batches, loading first if need be."""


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
    """A job, loaded by each worker. ``ready`` has a failed check if any worker's failed."""

    def __init__(self, client: Any, job: Job) -> None:
        self._client, self._job = client, job
        with _cluster_errors():
            if not client.nthreads():
                _log.info("The scheduler has no workers yet. Waiting for one.")
                client.wait_for_workers(1)
            loading = [
                client.submit(job.load, workers=[worker], allow_other_workers=True, pure=False)
                for worker in client.nthreads()
            ]
            worst = min(client.gather(loading), key=lambda r: not r.check or r.check.passed)
            self.ready = Ready(f"Dask, {self._threads()} threads ({worst.where})", worst.check)

    def run(self, batches: Iterable[Batch]) -> Iterator[Done]:
        """Yield each batch's results as it finishes. Dask gives a lost worker's to others."""
        from distributed import as_completed

        running = as_completed(loop=self._client.loop)
        with _cluster_errors():
            packs = packed(batches, size=self._job.pack_size, lanes=self._threads())
            while True:
                room = max(_PACKS_PER_THREAD * self._threads() - running.count(), 0)
                for pack in islice(packs, room):
                    # As part of the function, a pack is sent without being searched for futures.
                    running.add(self._client.submit(partial(self._job.run, pack), pure=False))
                if running.is_empty():
                    return
                for future in running.next_batch():
                    yield from future.result()

    def _threads(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)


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
