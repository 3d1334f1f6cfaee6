"""A local model on a Dask worker."""

import os
import socket
import threading
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from shotstats.errors import ShotstatsError
from shotstats.runs.batches import Done
from shotstats.scoring import process
from shotstats.scoring.backend import Ready
from shotstats.scoring.local.model_files import ModelFiles, find_model
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.survey import Probe
from shotstats.scoring.packs import Pack

if TYPE_CHECKING:
    from shotstats.scoring.local.engine import Engine

# A worker keeps the last model that it was asked for.
_loaded: dict[object, "Engine"] = {}
_loading = threading.Lock()


class LocalJob:
    """What a worker needs to find the same model and run it in the same way."""

    def __init__(self, files: ModelFiles, options: LocalOptions, probe: Probe) -> None:
        self._source, self._fingerprint = files.source, files.fingerprint
        self._options, self._probe = options, probe
        self.pack_size = options.pack_size(sent=True)
        self._version = metadata.version("shotstats")
        self._client = socket.gethostname(), os.getpid()

    def load(self) -> Ready:
        """Load the model and check it."""
        return Ready(self._options.device, self._engine().check)

    def run(self, pack: Pack) -> list[Done]:
        """Answer some batches, in this thread's share of the machine's memory and the worker's."""
        import psutil
        from distributed import get_worker

        worker, total = get_worker(), psutil.virtual_memory().total
        share = min((worker.memory_manager.memory_limit or total) / total, 1)
        return list(self._engine().run([pack], share=share / worker.state.nthreads))

    def _engine(self) -> "Engine":
        import torch
        from distributed import get_worker

        from shotstats.scoring.local.engine import Engine

        if (socket.gethostname(), os.getpid()) != self._client:
            process.claim()
            if get_worker().state.nthreads > 1:
                torch.set_num_threads(1)  # the worker's threads are its cores
        key = self._fingerprint, self._options, self._probe.longest
        with _loading:
            if key not in _loaded:
                _loaded.clear()
                _loaded[key] = Engine(self._folder(), self._options, self._probe)
            return _loaded[key]

    def _folder(self) -> Path:
        try:
            files = find_model(self._source, trust_remote_code=self._options.trust_remote_code)
        except ShotstatsError as error:
            raise ShotstatsError(f"On a worker, which needs its own copy: {error}") from None
        if (files.fingerprint, metadata.version("shotstats")) != (self._fingerprint, self._version):
            raise ShotstatsError(
                f"A worker's copy of {self._source}, or of shotstats, differs from the client's. "
                "Give every worker the same."
            )
        return files.folder
