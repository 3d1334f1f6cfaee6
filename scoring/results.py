"""What scoring did, or in a dry run would do."""

from dataclasses import dataclass

from shotstats.design.notes import Note
from shotstats.errors import ShotstatsError
from shotstats.runs.folder import RunFolder
from shotstats.runs.manifest import Manifest
from shotstats.scoring.backend import Forecast
from shotstats.study.schedule import Schedule
from shotstats.table import Table


@dataclass(frozen=True)
class ModelWork:
    """The texts that one model scored in this call, and the seconds that took without loading.

    In a dry run, ``texts`` is what it lacks, and ``forecast`` what that would take.
    """

    model: str
    texts: int = 0
    seconds: float = 0.0
    forecast: Forecast | None = None


@dataclass(frozen=True, kw_only=True)
class ScoreResult:
    """The result of `shotstats.score`. ``folder`` is ``None`` after a dry run."""

    schedule: Schedule
    models: tuple[ModelWork, ...]
    notes: tuple[Note, ...]
    folder: RunFolder | None = None

    def table(self) -> Table:
        """Return the predictions. Its ``frame`` is the long table."""
        return self._written().table()

    def manifest(self) -> Manifest:
        """Return what was run, with what, and how it was checked."""
        return self._written().manifest()

    def _written(self) -> RunFolder:
        if self.folder is None:
            raise ShotstatsError("A dry run scores nothing. Call score without dry_run.")
        return self.folder
