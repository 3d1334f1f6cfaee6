"""Hosted models as back ends: what each lacks, what that would cost, and making the calls."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from shotstats.errors import ShotstatsError
from shotstats.runs.batches import Batch, Done
from shotstats.runs.keys import Keys
from shotstats.runs.store import Store
from shotstats.scoring.backend import Backend, Forecast, Ready
from shotstats.scoring.budget import Budget
from shotstats.scoring.hosted.call import Redactor, Request
from shotstats.scoring.hosted.dispatch import Ask, Call, Dispatcher, most_input_tokens
from shotstats.scoring.hosted.function import (
    ModelFunction,
    ask_function,
    function_name,
    function_version,
)
from shotstats.study.interleaving import interleaved
from shotstats.study.prompts import Prompt
from shotstats.tasks.replied import ReplyKind
from shotstats.tasks.reply import TokenPrices

_MOST_CONCURRENCY = 1_000  # the client's connections
_BYTES_A_TOKEN = 4  # in English, for the common tokenizers
_TOKENS_A_MESSAGE = 4
_TOKENS_A_LABEL = 5


@dataclass(frozen=True, kw_only=True)
class HostedOptions:
    """How calls are made, and what they may cost."""

    concurrency: int | None = None
    timeout: float = 120.0
    budget: Budget = field(default_factory=Budget)
    prices: Mapping[str, TokenPrices] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.concurrency not in (None, *range(1, _MOST_CONCURRENCY + 1)):
            raise ShotstatsError(f"--concurrency takes a count from 1 to {_MOST_CONCURRENCY:,}.")
        if not isinstance(self.timeout, int | float) or not 0 < self.timeout <= 86_400:
            raise ShotstatsError("--timeout takes a number of seconds above 0, and up to a day.")


class HostedBackend(Backend):
    """A model that is sent messages and replies with text. A batch of its holds one query."""

    replies = True
    _ask: Ask
    _concurrency: int

    def __init__(self, name: str, version: str, options: HostedOptions) -> None:
        self.name, self.version, self._options = name, version, options
        self._price = options.prices.get(name)
        self._failed: set[tuple[str, str]] = set()  # in earlier runs
        self._answered = False
        self._keys: Keys | None = None
        if options.budget.dollars < math.inf and not self._price:
            raise ShotstatsError(
                f"A budget in dollars needs the price of {name}. Give a server's under [prices], "
                'as in "openai:NAME" = { input = 0.15, output = 0.60 }, in dollars a million '
                "tokens. Or give the budget in calls or minutes."
            )

    def lacking(self, keys: Keys, scorer: str, store: Store | None) -> Iterator[Batch]:
        """Yield each call that has no saved reply, with the wordings interleaved."""
        keys, seen = self._asked(keys), set[tuple[str, str]]()
        for positions, rows in interleaved(keys.schedule):
            prompts = {
                n: self._calls_of(keys, scorer, store, keys.schedule.prompts[n])
                for n in set(positions.tolist())
            }
            for position, row in zip(positions.tolist(), rows.tolist(), strict=True):
                if (batch := prompts[position].get(row)) and _place(batch) not in seen:
                    seen.add(_place(batch))
                    yield batch

    def forecast(self, keys: Keys, batches: Iterable[Batch]) -> Forecast:
        """Estimate the tokens from the length of the text. Nothing is called."""
        calls = tokens = longest = output = most_input = most_output = 0
        for batch in batches:
            request, [query] = _request(batch), batch.queries.values()
            length = request.n_bytes // _BYTES_A_TOKEN + _TOKENS_A_MESSAGE * len(request.messages)
            calls, tokens, longest = calls + 1, tokens + length, max(longest, length)
            output += min(_TOKENS_A_LABEL, request.limit) if query.labels else request.limit
            most_input += most_input_tokens(request)
            most_output += request.limit
        return Forecast(
            tokens=tokens,
            longest=longest,
            calls=calls,
            output_tokens=output,
            dollars=self._price.of(tokens, output) if self._price else None,
            most_dollars=self._price.of(most_input, most_output) if self._price else None,
        )

    def run(self, batches: Iterable[Batch]) -> Iterator[Done]:
        options = self._options
        dispatcher = Dispatcher(
            self._ask,
            options.budget,
            self._price,
            at_once=options.concurrency or self._concurrency,
            timeout=options.timeout,
        )
        calls = (
            Call(request=_request(b), place=_place(b), failed_before=_place(b) in self._failed)
            for b in batches
        )
        try:
            for call, reply in dispatcher.run(calls):
                tokens = reply.get("input_tokens", 0) + reply.get("output_tokens", 0)
                self._answered |= "error" not in reply
                yield Done(call.place[0], {call.place[1]: reply}, tokens)
        except ShotstatsError as error:
            raise ShotstatsError(
                f"{self.name}: {str(error).rstrip('.')}. Any replies so far are kept."
            ) from None
        if not self._answered and dispatcher.last_error:
            raise ShotstatsError(f"{self.name}: every call failed. {dispatcher.last_error}")

    def _asked(self, keys: Keys) -> Keys:
        """The same schedule's keys, as a model that only replies is asked."""
        if not self._keys or self._keys.schedule is not keys.schedule:
            self._keys = Keys(keys.schedule, ReplyKind)
        return self._keys

    def _calls_of(
        self, keys: Keys, scorer: str, store: Store | None, prompt: Prompt
    ) -> dict[int, Batch]:
        """The calls that one prompt lacks, by their item's row."""
        key, hashes = keys.prefix(scorer, prompt), keys.queries(prompt).items
        queries = keys.texts.queries(prompt)
        saved = store.answers(key, queries.kind) if store else {}
        answered = {query for query, reply in saved.items() if "error" not in reply}
        self._failed.update((key, query) for query in saved.keys() - answered)
        self._answered |= bool(answered)
        prefix = keys.texts.prefix(prompt)
        return {
            row: Batch(
                key=key,
                prefix=prefix,
                queries={hashes[row]: queries.items[row]},
                decoding=queries.kind.decoding,
            )
            for row in keys.schedule.shares[prompt.share]
            if hashes[row] not in answered
        }


class ServerBackend(HostedBackend):
    """``PROVIDER:MODEL``. Its replies are kept under that name, wherever the server moves."""

    _concurrency = 32

    def __init__(self, provider: str, model: str, options: HostedOptions) -> None:
        super().__init__(f"{provider}:{model}", "chat completions", options)
        self._provider, self._model = provider, model

    @contextmanager
    def loaded(self, keys: Keys) -> Iterator[Ready]:
        from shotstats.scoring.hosted.server import Server

        server = Server(self._provider, self._model)
        with server.client:
            self._ask = server.ask
            yield Ready(self._provider)


class FunctionBackend(HostedBackend):
    """A function from messages to text. Unless asked to, no two threads call it at once."""

    _concurrency = 1

    def __init__(self, function: ModelFunction, options: HostedOptions) -> None:
        super().__init__(function_name(function), function_version(function), options)
        self._ask = partial(ask_function, function, Redactor())


def _place(batch: Batch) -> tuple[str, str]:
    return batch.key, next(iter(batch.queries))


def _request(batch: Batch) -> Request:
    [query], decoding = batch.queries.values(), batch.decoding
    assert decoding
    return Request(
        messages=batch.messages(query),
        limit=decoding.max_tokens,
        temperature=decoding.temperature,
        seed=query.seed,
    )
