"""Making many calls at once, within the server's limit and the budget.

Each attempt has a thread of its own. All else happens in the caller's, so nothing is locked.
"""

import heapq
import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Thread

from shotstats.errors import ShotstatsError
from shotstats.scoring.budget import Budget
from shotstats.scoring.hosted.call import Failure, Request
from shotstats.scoring.hosted.pace import Pace, back_off
from shotstats.tasks.reply import Reply, TokenPrices

_log = logging.getLogger(__name__)

#: Sends a request once, and waits up to some seconds.
Ask = Callable[[Request, float], Reply | Failure]

MOST_ATTEMPTS = 5
MOST_IN_A_ROW = 20  # calls that give nothing, after which the rest would give nothing either
_LIMITED_ATTEMPT = 0.25  # being told to wait uses up this much of an attempt
_LONGEST_SILENCE = 600.0  # seconds for which a server may only tell us to wait
_LAST_WAIT = 10.0  # seconds for the calls in flight, once the run is to stop
_TICK = 0.25


@dataclass(order=True, kw_only=True)
class Call:
    """A request, from its first attempt to its last.

    Attributes
    ----------
    place
        The keys of its prefix and its query.
    failed_before
        An earlier run could not make it, so its failing says nothing about the other calls.
    """

    due: float = 0.0
    number: int = 0
    request: Request = field(compare=False)
    place: tuple[str, str]
    failed_before: bool = False
    attempts: float = 0.0
    sent: float = 0.0
    held: float = 0.0
    error: str = ""


def most_input_tokens(request: Request) -> int:
    """A token has at least one byte. The rest allows for a template and its own system prompt."""
    return request.n_bytes + 8 * len(request.messages) + 64


class Dispatcher:
    """Makes one model's calls in their order, holding back for each the most that it can cost."""

    def __init__(
        self, ask: Ask, budget: Budget, price: TokenPrices | None, *, at_once: int, timeout: float
    ) -> None:
        self._ask, self._budget, self._price = ask, budget, price or TokenPrices(input=0, output=0)
        self._at_once, self._timeout, self._pace = at_once, timeout, Pace(at_once)
        self._finished: SimpleQueue[tuple[Call, Reply | Failure]] = SimpleQueue()
        self._waiting: list[Call] = []  # a heap, whose first is the next to go
        self._n_flying = self._n_taken = self._last_answered = 0
        self._fruitless: list[int] = []
        self._usual_seconds = self._unforeseen_dollars = 0.0
        self._stop_by, self._problem, self.last_error = math.inf, "", ""

    def run(self, calls: Iterable[Call]) -> Iterator[tuple[Call, Reply]]:
        """Yield each call as it ends. Calls in flight are paid for, so a stop waits for them."""
        calls = iter(calls)
        try:
            yield from self._until_done(calls)
        except KeyboardInterrupt:
            _log.warning("Waiting for the calls in flight. Press Ctrl-C again to give them up.")
            self._stop()
            yield from self._until_done(calls)
            raise
        yield from ((call, Reply(error=call.error)) for call in self._waiting if call.error)
        if self._problem:
            raise ShotstatsError(self._problem)

    def _until_done(self, calls: Iterator[Call]) -> Iterator[tuple[Call, Reply]]:
        while self._send(calls) or self._n_flying:
            now, due = time.monotonic(), [call.due for call in self._waiting[:1]]
            end = min(self._stop_by, self._budget.deadline)
            if now >= end and self._finished.empty():
                self._budget.reached |= self._budget.seconds <= 0
                return
            wake = min(t for t in (now + _TICK, end, self._pace.paused_until, *due) if t > now)
            with suppress(Empty):
                call, outcome = self._finished.get(timeout=wake - now)
                self._n_flying -= 1
                self._charge(call, outcome)
                if not isinstance(outcome, Failure):
                    yield call, self._got(call, outcome)
                elif failed := self._failed(call, outcome):
                    yield call, failed

    def _send(self, calls: Iterator[Call]) -> bool:
        """Start every attempt that may start now, and say whether any is left for later."""
        waiting, budget = self._waiting, self._budget
        while self._stop_by == math.inf:
            now = time.monotonic()
            if not waiting or (waiting[0].due > now and len(waiting) < self._at_once):
                if call := next(calls, None):
                    self._n_taken += 1
                    call.due, call.number = now, self._n_taken
                    heapq.heappush(waiting, call)
                elif not waiting:
                    return False
            call, late = waiting[0], self._pace.paused_until + self._usual_seconds > budget.deadline
            if late or budget.calls < 1 or budget.seconds <= self._usual_seconds:
                budget.reached = True
                return False
            if call.due > now or self._n_flying >= self._pace.at_once:
                return True
            most = self._most_dollars(call.request) + self._unforeseen_dollars
            if most > budget.dollars:
                budget.reached |= not self._n_flying  # those in flight may leave enough
                return False
            heapq.heappop(waiting)
            call.sent, call.held = now, most
            budget.dollars -= most
            budget.calls -= 1
            self._n_flying += 1
            Thread(target=self._attempt, args=[call], daemon=True).start()
        return False

    def _attempt(self, call: Call) -> None:
        outcome: Reply | Failure = Failure("run", "A call ended with an unforeseen error")
        try:
            start = time.perf_counter()
            outcome = self._ask(call.request, self._timeout)
            if not isinstance(outcome, Failure):
                outcome["seconds"] = round(time.perf_counter() - start, 4)
        finally:
            self._finished.put((call, outcome))

    def _most_dollars(self, request: Request) -> float:
        return float(self._price.of(most_input_tokens(request), request.limit))

    def _charge(self, call: Call, outcome: Reply | Failure) -> None:
        """Give back what an attempt is known not to have cost."""
        if isinstance(outcome, Failure):
            self._budget.dollars += 0 if outcome.billed else call.held
        elif "input_tokens" in outcome:
            cost = self._price.of(outcome["input_tokens"], outcome["output_tokens"])
            self._budget.dollars += call.held - cost
            # A server may add a long prompt of its own, or ignore the limit.
            request = call.request
            over = self._price.of(
                max(outcome["input_tokens"] - most_input_tokens(request), 0),
                max(outcome["output_tokens"] - request.limit, 0),
            )
            self._unforeseen_dollars = max(self._unforeseen_dollars, 2 * over)

    def _got(self, call: Call, reply: Reply) -> Reply:
        self._pace.opened()
        self._pace.replied()
        self._usual_seconds += (reply["seconds"] - self._usual_seconds) / 8
        if reply["text"] or reply["finish"] != "length":
            self._last_answered = max(self._last_answered, call.number)
        else:
            self._gave_nothing(
                call,
                f"The model used all {call.request.limit:,} tokens before it replied, as one that "
                "reasons does. Raise max_tokens under [generation]",
            )
        return reply

    def _failed(self, call: Call, failure: Failure) -> Reply | None:
        """Put a call back to be tried again, or return it as failed."""
        if failure.cause == "run":
            self._stop(failure.message)
            return None
        self.last_error = call.error = failure.message
        call.attempts += _LIMITED_ATTEMPT if failure.cause in ("limited", "amended") else 1
        if failure.cause == "limited":
            self._pace.limited(call.sent, failure.wait)
            if (silence := self._pace.paused_until - self._pace.last_reply) > _LONGEST_SILENCE:
                self._stop(
                    f"The server takes no call for {silence / 60:,.0f} minutes ({call.error})"
                )
        elif failure.cause != "amended":
            self._pace.opened()
            call.due = time.monotonic() + back_off(math.ceil(call.attempts))
        if failure.cause == "slow":
            self._pace.crowded(call.sent)
        if failure.cause != "call" and call.attempts < MOST_ATTEMPTS:
            heapq.heappush(self._waiting, call)
            return None
        self._gave_nothing(call, call.error)
        return Reply(error=call.error)

    def _gave_nothing(self, call: Call, why: str) -> None:
        # Counted in the order of sending, since failures end later than replies, and together.
        self._fruitless += [] if call.failed_before else [call.number]
        self._fruitless = [number for number in self._fruitless if number > self._last_answered]
        if len(self._fruitless) >= MOST_IN_A_ROW:
            self._stop(f"{MOST_IN_A_ROW} calls in a row gave no answer. {why}")

    def _stop(self, problem: str = "") -> None:
        self._problem = self._problem or problem
        self._stop_by = min(self._stop_by, time.monotonic() + _LAST_WAIT)
