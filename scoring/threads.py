"""Running work on a pool of threads, a little ahead of whoever takes its results."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, wait
from itertools import islice
from typing import TypeVar

Work = TypeVar("Work")
Result = TypeVar("Result")


def as_finished(
    pool: Executor, function: Callable[[Work], Result], work: Iterable[Work], *, at_once: int
) -> Iterator[Result]:
    """Yield each result as it comes, with at most ``at_once`` pieces of work handed out."""
    work = iter(work)
    running = [pool.submit(function, each) for each in islice(work, at_once)]
    while running:
        finished = wait(running, return_when=FIRST_COMPLETED).done
        done = [future for future in running if future in finished]
        running = [future for future in running if future not in finished]
        running += [pool.submit(function, each) for each in islice(work, len(done))]
        yield from (future.result() for future in done)
