"""Running a local model in this process, on all the cores that it may use."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice

import torch

from shotstats.runs.batches import Batch, Done
from shotstats.scoring.backend import Ready
from shotstats.scoring.local.engine import Engine, true_float32
from shotstats.scoring.local.model_files import ModelFiles
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.survey import Probe
from shotstats.scoring.packs import Pack, packed
from shotstats.scoring.threads import in_lanes

# Threads with a batch each never wait for one another, as threads that share a product do.
# But each has its own activations, so past a few lanes they share products after all.
_MOST_LANES = 4


class LocalWorkers:
    """One model, shared by a few threads."""

    def __init__(self, files: ModelFiles, options: LocalOptions, probe: Probe) -> None:
        with true_float32():
            self._engine = Engine(files.folder, options, probe)
        self._on_cpu = options.device == "cpu"
        self._pack_size = options.pack_size(sent=False)
        where = f"{torch.get_num_threads()} CPU threads" if self._on_cpu else options.device
        self.ready = Ready(where, self._engine.check)
        self.fast = self._engine.check.passed

    def run(self, batches: Iterable[Batch]) -> Iterator[Done]:
        """Yield each batch's results as it finishes. Closing the iterator stops the work."""
        batches = iter(batches)
        first = list(islice(batches, _MOST_LANES))
        cores, lanes = torch.get_num_threads(), self.lanes(len(first))
        self._engine.cancelled.clear()
        pool = ThreadPoolExecutor(
            lanes, initializer=torch.set_num_threads, initargs=(cores // lanes,)
        )
        with true_float32(), pool:
            try:
                packs = packed(chain(first, batches), size=self._pack_size, lanes=lanes)
                lane = partial(self._lane, cores=cores, lanes=lanes, ended=[])
                yield from in_lanes(pool, lane, packs, lanes=lanes)
            finally:
                self._engine.cancelled.set()
                pool.shutdown()
                torch.set_num_threads(cores)

    def _lane(
        self, packs: Iterator[Pack], *, cores: int, lanes: int, ended: list[None]
    ) -> Iterator[Done]:
        """Run one lane. Its last replies take over the cores of the lanes that have ``ended``."""

        def spread() -> None:
            if (threads := cores // (lanes - len(ended))) != torch.get_num_threads():
                torch.set_num_threads(threads)

        yield from self._engine.run(packs, share=1 / lanes, ending=spread)
        ended.append(None)

    def lanes(self, n_batches: int) -> int:
        """Return how many threads take packs, each on an equal share of the cores."""
        most = min(_MOST_LANES, max(n_batches, 1)) if self._on_cpu else 1
        return max(n for n in range(1, most + 1) if torch.get_num_threads() % n == 0)
