"""Sharing a stream of work among threads, each of which takes more when it has room."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from queue import SimpleQueue
from typing import Any, TypeVar

Work = TypeVar("Work")
Result = TypeVar("Result")

_TAKING = object()


def in_lanes(
    pool: Executor,
    lane: Callable[[Iterator[Work]], Iterable[Result]],
    work: Iterable[Work],
    *,
    lanes: int,
) -> Generator[Result]:
    """Run ``lane`` that many times at once, and yield the results as they come.

    Only the caller's thread reads ``work``, one piece ahead of the lanes. Once this is closed
    they get no more.
    """
    work = iter(work)
    handed: SimpleQueue[Work | None] = SimpleQueue()
    events: SimpleQueue[Any] = SimpleQueue()

    def take() -> Work | None:
        events.put(_TAKING)
        return handed.get()

    def run() -> None:
        for result in lane(iter(take, None)):
            events.put(result)

    try:
        events.put(_TAKING)
        for _ in range(lanes):
            pool.submit(run).add_done_callback(events.put)
        while lanes:
            if (event := events.get()) is _TAKING:
                handed.put(next(work, None))
            elif isinstance(event, Future):
                event.result()
                lanes -= 1
            else:
                yield event
    finally:
        for _ in range(lanes):
            handed.put(None)
