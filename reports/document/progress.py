"""A progress bar with the time left, on standard error."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from shotstats.reports.document.terminal import visible
from shotstats.reports.topics.run_text import duration

_log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts work done. Where no bar can be drawn, lines are logged."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    drawn = console.is_terminal or console.is_jupyter
    bar = Progress(
        *columns,
        console=console,
        disable=not drawn,
        refresh_per_second=1,
        speed_estimate_period=600,
    )
    row = bar.add_task(visible(title), total=total)
    start = last_line = time.monotonic()

    def advance(count: int) -> None:
        nonlocal last_line
        bar.advance(row, count)
        now, done = time.monotonic(), int(bar.tasks[0].completed)
        if not drawn and done < total and now - last_line > _SECONDS_BETWEEN_LINES:
            left = duration((now - start) * (total - done) / done)
            _log.info("%s: %s of %s, about %s left", title, f"{done:,}", f"{total:,}", left)
            last_line = now

    with bar:
        yield advance
