"""What an audit takes from run folders, and the command that mends them."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from shotstats.analysis.audit.results import Audit
from shotstats.metrics import escape_stop
from shotstats.readers.files import text_column
from shotstats.readers.parts import FILE
from shotstats.table import Table

if TYPE_CHECKING:
    from shotstats.runs.folder import RunFolder


def is_own_run(table: Table) -> bool:
    """Say whether every input is a run folder."""
    return all(source.kind == "run" for source in table.sources)


def with_run_columns(table: Table, *, source: str | None) -> pd.DataFrame:
    """Give the rows of run folders their stop strings and, of one run, the column ``source``."""
    frame = table.frame
    for folder in _folders(table):
        if decoding := folder.saved.plan.study.decoding:
            stops = text_column(frame["stop"]) if "stop" in frame else pd.Series("", frame.index)
            own = frame[FILE] == str(folder.path) if len(table.sources) > 1 else stops.notna()
            frame = frame.assign(stop=stops.mask(own, json.dumps(decoding.stop)))
        if source and len(table.sources) == 1 and source in (items := folder.items()):
            frame = frame.assign(**{source: frame["item"].map(items[source])})
    return frame


def rerun_commands(table: Table, audit: Audit) -> list[str]:
    """Write for each run folder the command that generates its unsettled answers again."""
    unsettled = [task for task in audit.tasks if task.n_rerun_for_stop]
    if not unsettled or not is_own_run(table):
        return []
    from shotstats.reports.topics.run_text import command_line

    stops = [
        word
        for stop in map(escape_stop, unsettled[0].better_stops)
        for word in ([f"--stop={stop}"] if stop.startswith("-") else ["--stop", stop])
    ]
    commands = []
    for folder in _folders(table):
        # Under another precision, no stored text would count and all would be generated again.
        precision = next(iter(folder.manifest().models.values())).precision
        more = [] if precision == "float32" else ["--precision", precision]
        commands.append(command_line("score", folder.path, "-o", folder.path, *stops, *more))
    return commands


def _folders(table: Table) -> Iterator["RunFolder"]:
    for source in table.sources:
        if source.kind == "run" and source.path:
            from shotstats.runs.folder import RunFolder

            yield RunFolder(source.path)
