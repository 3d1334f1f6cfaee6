"""How many calls a server is sent at once, and when it is sent none."""

import math
import random
import time

FIRST_WAIT = 0.5
_LONGEST_WAIT = 30.0
_FIRST_CALL_ALONE = 5.0  # seconds
_STEADY_WAITS = 4

_jitter = random.SystemRandom()


def back_off(n_failures: int) -> float:
    """Return the seconds to wait, which double with each failure, less a random part."""
    return min(FIRST_WAIT * 2.0 ** min(n_failures - 1, 20), _LONGEST_WAIT) * _jitter.uniform(0.5, 1)


class Pace:
    """Halves the calls at once when the server has too many, and adds one for each round after.

    The first call goes alone, so that a wrong key or parameter is sent once.

    Attributes
    ----------
    paused_until, last_reply
        Times on the clock of `time.monotonic`.
    """

    def __init__(self, most: int) -> None:
        self._most, self._window = most, float(most)
        self.paused_until = self.last_reply = time.monotonic()
        self._alone_until = self.last_reply + _FIRST_CALL_ALONE
        self._halved = self._steady_until = -math.inf
        self._n_limited = 0

    @property
    def at_once(self) -> int:
        """The most calls that may be in flight now."""
        now = time.monotonic()
        return 0 if now < self.paused_until else 1 if now < self._alone_until else int(self._window)

    def opened(self) -> None:
        """Let calls go together, since the first found nothing wrong with the run."""
        self._alone_until = -math.inf

    def replied(self) -> None:
        """Count a reply."""
        self.last_reply, self._n_limited = time.monotonic(), 0
        if self.last_reply >= self._steady_until:
            self._window = min(self._window + 1 / self._window, self._most)

    def crowded(self, sent: float) -> None:
        """Send fewer at once, unless that was already done since this call was ``sent``."""
        if sent > self._halved:
            self._window, self._halved = max(self._window / 2, 1), time.monotonic()
            self._n_limited += 1

    def limited(self, sent: float, wait: float | None) -> None:
        """Send nothing for ``wait`` seconds, and then fewer at once."""
        self.crowded(sent)
        wait = back_off(self._n_limited) if wait is None else wait
        self.paused_until = max(self.paused_until, time.monotonic() + wait)
        # Finding the limit again costs another wait, so the longer that is, the later it is tried.
        self._steady_until = self.paused_until + _STEADY_WAITS * wait
