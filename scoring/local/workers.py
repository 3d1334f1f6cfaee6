"""Running tasks in this process, on all the cores that it may use."""

from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import islice

import torch

from shotstats.runs.batches import Batch, Done
from shotstats.scoring.local.engine import Engine, true_float32
from shotstats.scoring.local.model_files import ModelFiles
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.survey import Probe

# Threads with a task each never wait for one another, as threads that share a product do.
# But each has its own activations, so past a few lanes they share products after all.
_MOST_LANES = 4


class LocalWorkers:
    """One model, shared by a few threads."""

    def __init__(self, files: ModelFiles, settings: LocalOptions, probe: Probe) -> None:
        with true_float32():
            self._engine = Engine(files.folder, settings, probe)
        self._on_cpu = settings.device == "cpu"
        self.check = self._engine.check
        self.where = f"{torch.get_num_threads()} CPU threads" if self._on_cpu else settings.device

    def lanes(self, n_tasks: int) -> int:
        """Return how many tasks run at once, each on an equal share of the cores."""
        most = min(_MOST_LANES, n_tasks) if self._on_cpu else 1
        return max(n for n in range(1, most + 1) if torch.get_num_threads() % n == 0)

    def run(self, tasks: Iterable[Batch], n_tasks: int) -> Generator[Done]:
        """Yield each task's scores as it finishes. Closing the iterator stops the work."""
        cores, lanes, tasks = torch.get_num_threads(), self.lanes(n_tasks), iter(tasks)
        self._engine.cancelled.clear()
        pool = ThreadPoolExecutor(
            lanes, initializer=torch.set_num_threads, initargs=(cores // lanes,)
        )
        with true_float32(), pool:
            try:
                running = {pool.submit(self._engine.run, task) for task in islice(tasks, lanes + 1)}
                while running:
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    running |= {pool.submit(self._engine.run, t) for t in islice(tasks, len(done))}
                    yield from (future.result() for future in done)
            finally:
                self._engine.cancelled.set()
                pool.shutdown()
                torch.set_num_threads(cores)
