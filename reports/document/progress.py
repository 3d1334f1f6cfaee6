"""A progress bar with the time left, on standard error."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from shotstats.reports.document.numbers import duration
from shotstats.reports.document.terminal import visible

_log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress(title: str, total: int, *, keep: bool = True) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts work done.

    A terminal gets a bar, and a notebook a line that changes in place. Elsewhere lines are logged.
    Unless it is to ``keep``, the bar goes when the work is done.
    """
    console = Console(stderr=True)
    if console.is_jupyter and keep:  # where rich's bar would need ipywidgets
        from IPython.display import Pretty, display

        cell = display(Pretty(f"{title}: 0 of {total:,}"), display_id=True)
        yield _in_lines(title, total, lambda line: cell.update(Pretty(line)), in_place=True)
    elif console.is_jupyter or not console.is_terminal:
        yield _in_lines(title, total, partial(_log.info, "%s"), in_place=False)
    else:
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(elapsed_when_finished=True),
        )
        with Progress(
            *columns,
            console=console,
            refresh_per_second=1,
            speed_estimate_period=600,
            transient=not keep,
        ) as bar:
            yield partial(bar.advance, bar.add_task(visible(title), total=total))


def _in_lines(
    title: str, total: int, show: Callable[[str], object], *, in_place: bool
) -> Callable[[int], None]:
    start = last_line = time.monotonic()
    done, pause = 0, 1 if in_place else _SECONDS_BETWEEN_LINES

    def advance(count: int) -> None:
        nonlocal done, last_line
        now, done = time.monotonic(), done + count
        if 0 < done < total and now - last_line > pause:
            left = duration((now - start) * (total - done) / done)
            show(f"{title}: {done:,} of {total:,}, about {left} left")
            last_line = now
        elif done >= total and in_place:
            show(f"{title}: {done:,} of {total:,}, in {duration(now - start)}")

    return advance
