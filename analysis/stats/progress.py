"""Signs of life from work that takes more than a few seconds."""

import logging
import time

_log = logging.getLogger(__name__)

_FIRST_SECONDS = 2.0
_LATER_SECONDS = 5.0


class Progress:
    """Logs what ``work`` is doing every few seconds, and nothing if it ends before then."""

    def __init__(self, work: str) -> None:
        self._work, self._due = work, time.monotonic() + _FIRST_SECONDS

    def update(self, state: str) -> None:
        """Log ``state`` if a line is due."""
        if (now := time.monotonic()) >= self._due:
            _log.info("%s: %s", self._work, state)
            self._due = now + _LATER_SECONDS
