"""A transformers model as a back end. torch is imported only once there is work for it."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from shotstats.runs.batches import Batch, Done
from shotstats.runs.keys import Keys
from shotstats.runs.manifest import ModelRecord
from shotstats.scoring.backend import Backend, Forecast, Identity, Ready
from shotstats.scoring.cluster import ClusterWorkers, connected
from shotstats.scoring.local.model_files import find_model
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.process import scoring_environment
from shotstats.study.file import model_name
from shotstats.tasks.query import Decoding, Prefix, Query

if TYPE_CHECKING:
    from shotstats.scoring.local.survey import Survey
    from shotstats.scoring.local.tokens import Tokens

_log = logging.getLogger(__name__)


class LocalBackend(Backend):
    """A model from the hub or a folder, run here or, given a ``scheduler``, on Dask workers."""

    _run: Callable[[Iterable[Batch]], Iterator[Done]]  # while the model is loaded

    def __init__(self, source: str, options: LocalOptions, scheduler: Any = None) -> None:
        self._files = find_model(source, trust_remote_code=options.trust_remote_code)
        self._options, self._scheduler = options, scheduler
        self._surveys: dict[Keys, Survey] = {}
        self.name, self.version = model_name(source), self._files.fingerprint

    def identity(self) -> Identity:
        """Go by the files and the precision, so that a model keeps its scores under any name."""
        precision, revision = self._options.precision, self._files.revision
        return Identity(fingerprint=self.version, precision=precision, revision=revision)

    def record(self, keys: Keys) -> ModelRecord:
        found, record = self._survey(keys), super().record(keys)
        from shotstats.scoring.local.revised import revised_uses

        record.label_tokens, record.costs = found.label_tokens, found.costs
        record.revised = revised_uses(self._tokens, self._options.precision)
        return record

    def shown(self, prefix: Prefix, query: Query) -> str:
        return self._tokens.rendered(prefix, [query]).texts[0]

    def forecast(self, keys: Keys, batches: Iterable[Batch]) -> Forecast:
        """Count the tokens, and time a sample here of each way of answering."""
        found, by_way = self._survey(keys), defaultdict[Decoding | None, list[Batch]](list)
        for batch in batches:
            by_way[batch.decoding].append(batch)
        tokens = sum(map(found.tokens, chain(*by_way.values())))
        forecast = Forecast(tokens=tokens, seconds=0.0, longest=found.longest)
        if not by_way:
            return forecast
        with scoring_environment():
            from shotstats.scoring.local.narrow import saving
            from shotstats.scoring.local.pace import expected_seconds
            from shotstats.scoring.local.workers import LocalWorkers

            options = self._options
            workers = LocalWorkers(self._files, options, found.probe)
            seconds = sum(expected_seconds(workers, each, found) for each in by_way.values())
            if workers.fast and (options.precision, options.device) == ("float32", "cpu"):
                saved = saving(self._files.folder, trust_remote_code=options.trust_remote_code)
                forecast = replace(forecast, saving=saved)
        return replace(forecast, seconds=seconds)

    @contextmanager
    def loaded(self, keys: Keys) -> Iterator[Ready]:
        with ExitStack() as stack:
            stack.enter_context(scoring_environment())
            probe = self._survey(keys).probe
            if keys.schedule.rounds:  # later ones have other examples
                probe = replace(probe, longest=2 * probe.longest)
            model, self._longest = (self._files, self._options, probe), probe.longest
            if self._scheduler is None:
                _log.info("Loading %s", self.name)
                from shotstats.scoring.local.workers import LocalWorkers

                workers: LocalWorkers | ClusterWorkers = LocalWorkers(*model)
            else:
                from shotstats.scoring.local.job import LocalJob

                client = stack.enter_context(connected(self._scheduler))
                workers = ClusterWorkers(client, LocalJob(*model))
            if (check := workers.ready.check) and not check.passed:
                message = "%s takes the slower, plain path, in float32: %s."
                _log.warning(message, self.name, check.problem)
            self._run = workers.run
            stack.callback(delattr, self, "_run")  # frees the weights before the next model's
            yield workers.ready

    def holds(self, keys: Keys) -> bool:
        """How a model is run may depend on its longest prompt."""
        return self._survey(keys).probe.longest <= self._longest

    def run(self, batches: Iterable[Batch]) -> Iterator[Done]:
        return self._run(batches)

    @cached_property
    def _tokens(self) -> "Tokens":
        with scoring_environment():
            from shotstats.scoring.local.tokens import Tokens

            return Tokens(self._files.folder, trust_remote_code=self._options.trust_remote_code)

    @scoring_environment()
    def _survey(self, keys: Keys) -> "Survey":
        from shotstats.scoring.local.survey import survey

        if keys not in self._surveys:
            self._surveys = {keys: survey(keys, self._tokens, self.name)}
        return self._surveys[keys]
