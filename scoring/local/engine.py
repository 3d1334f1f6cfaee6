"""A loaded, self-checked model that turns batches into raw scores."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM
from transformers.utils import logging as transformers_logging

from shotstats.errors import ShotstatsError, listing
from shotstats.runs.batches import Batch, Done
from shotstats.runs.manifest import SelfCheck
from shotstats.scoring import process
from shotstats.scoring.local import memory
from shotstats.scoring.local.decoding import Decoder
from shotstats.scoring.local.fast import FastPath
from shotstats.scoring.local.model_files import weight_bytes
from shotstats.scoring.local.narrow import narrowing
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.plain import TOLERANCE, OneByOne, PlainPath, rescales_positions
from shotstats.scoring.local.refusals import not_causal, unloadable
from shotstats.scoring.local.rows import Rows
from shotstats.scoring.local.survey import Probe
from shotstats.scoring.local.tokens import Choice, Ids, Tokens, shared_length
from shotstats.scoring.packs import Pack

_log = logging.getLogger(__name__)

#: How far bfloat16's rounding may move a token's log-probability.
ROUNDING = 0.5

_LOOKING_AHEAD = 0.01  # in log-probability; far above rounding

# Eager attention holds a score for each head and pair of tokens, which is gigabytes past this.
_LONGEST_EAGER = 2048

# What unfinished replies may hold, of the memory that the weights leave; and in bytes.
_REPLIES_SHARE, _LEAST_FOR_REPLIES = 1 / 3, 2**28


class Engine:
    """A model on the fast path, or on the plain one if the two disagree. Threads may share it.

    Attributes
    ----------
    cancelled
        Set it to make running batches give up at their next step.
    """

    def __init__(self, folder: Path, options: LocalOptions, probe: Probe) -> None:
        self.cancelled = threading.Event()
        # Not a method: a cycle through the engine would keep a finished model in memory.
        self._pause = partial(_give_up_if, self.cancelled)
        self._tokens = Tokens(folder, trust_remote_code=options.trust_remote_code)
        load = partial(_load, folder, options, eager=_takes_eager(self._tokens.config, probe))
        self._room = _room_for_replies(folder, options, self._tokens.config)
        model = load(dtype=torch.float32 if options.precision == "float32" else "auto")
        self._path: FastPath | PlainPath
        self.check = self._try_fast_path(model, options.precision, probe)
        if self.check.passed:
            process.keep_freed_pages()
            return
        model = self._path = None  # type: ignore[assignment]  # free the weights first
        model = load(dtype=torch.float32)
        if _looks_ahead(model):  # such a model cannot have agreed with the fast path
            raise not_causal(folder, "what it says of a token depends on the tokens after it")
        self._path = PlainPath(model, self._pause)
        [ids] = self._tokens.prompts(probe.prefix, probe.queries[:1])
        with _quiet():
            self._path.try_cache(ids, probe.longest)

    @torch.inference_mode()
    def run(
        self, packs: Iterable[Pack], *, share: float = 1, ending: Callable[[], None] = lambda: None
    ) -> Iterator[Done]:
        """Yield each batch's results, taking the next pack whenever there is room for it.

        Unfinished replies may hold this ``share`` of the memory that is set aside for them.
        ``ending`` is called before each of their steps once there are no more packs.
        """
        path = self._path
        rows = Rows(path, self._room * share) if isinstance(path, FastPath) else OneByOne(path)
        for pack in packs:
            if labelled := [batch for batch in pack if not batch.decoding]:
                yield from self._score(labelled)
            for batch in pack:
                if batch.decoding:
                    yield from map(_replied, rows.add(Decoder(self._tokens, batch, batch.decoding)))
        yield from map(_replied, rows.finish(ending))

    def _score(self, pack: Pack) -> Iterator[Done]:
        asked = [self._tokens.choices(each.prefix, list(each.queries.values())) for each in pack]
        path = self._path  # the plain one shares only what all of its prompts do
        together = [list(chain(*asked))] if isinstance(path, FastPath) else asked
        scores = chain.from_iterable(map(path.log_probabilities, together))
        for batch, choices in zip(pack, asked, strict=True):
            values = [np.round(next(scores), 7) for _ in choices]
            branches = sum(each.branches for each in choices)
            yield _done(batch, values, [each.context for each in choices], branches)

    @torch.inference_mode()
    def _try_fast_path(self, model: Any, precision: str, probe: Probe) -> SelfCheck:
        """Check the fast path in float32, where a fault cannot pass for rounding; then round."""
        check = SelfCheck(passed=False, n_items=len(probe.queries), tolerance=TOLERANCE)
        config = self._tokens.config
        chunk = getattr(config, "attention_chunk_size", None) or probe.longest
        if chunk < probe.longest or rescales_positions(config, probe.longest):
            check.problem = "it treats prompts this long in another way"
            return check
        choices = self._tokens.choices(probe.prefix, probe.queries)
        try:
            with _quiet():
                plainly = self._tokens.choices(probe.prefix, probe.queries, plainly=True)
                plain, narrow = PlainPath(model, self._pause), precision != "float32"
                unrounded = _narrow(model, plain, plainly[0]) if narrow else []
                expected = np.concatenate(plain.log_probabilities(plainly))
                self._path = fast = FastPath(model, self._pause)
                if not narrow:
                    fast.pack()
                found = np.concatenate(fast.log_probabilities(choices))
        except Exception as error:  # an unforeseen architecture can fail in any way
            check.problem = f"the fast path cannot run it ({error})"
            return check
        check.difference = float(np.abs(found - expected).max())
        check.passed = check.difference <= TOLERANCE
        if not check.passed:
            check.problem = f"the fast path differs from a plain pass by {check.difference:.2g}"
        elif narrow:
            expected[: len(unrounded)] = unrounded
            fast.pack()
            check.rounding = _rounding(fast, choices, expected)
        return check


def _replied(decoder: Decoder) -> Done:
    prompts = decoder.prompts
    return _done(decoder.batch, decoder.results, prompts, (decoder.most - 1) * len(prompts))


def _done(batch: Batch, values: list[Any], prompts: list[Ids], answers: int) -> Done:
    """Count tokens as a forecast does: the prefix once, and each reply at its limit."""
    tokens = sum(map(len, prompts)) - shared_length(prompts) * (len(prompts) - 1) + answers
    return batch.done(dict(zip(batch.queries, values, strict=True)), tokens=tokens)


def _narrow(model: Any, plain: PlainPath, choice: Choice) -> list[float]:
    """Hold the weights in bfloat16. If that rounds them, return a label's score from before."""
    with narrowing(model) as rounds:
        first = Choice(choice.context, choice.labels[:1])
        return plain.log_probabilities([first])[0] if rounds else []


def _rounding(fast: FastPath, choices: list[Choice], expected: Any) -> float:
    """Return how far bfloat16 moves a label's log-probability, for each token, or refuse it."""
    moved = np.abs(np.concatenate(fast.log_probabilities(choices)) - expected)
    largest = float(np.max(moved / [len(label) for each in choices for label in each.labels]))
    if not largest <= ROUNDING:
        raise ShotstatsError(
            "This model failed the self-check in bfloat16, which moves a log-probability by "
            f"{largest:.2g}. Leave out --precision to score it in float32."
        )
    return largest


def _takes_eager(config: Any, probe: Probe) -> bool:
    """Say whether to use the model's attention as it is written. The default drops a soft cap."""
    return probe.longest <= _LONGEST_EAGER or bool(getattr(config, "attn_logit_softcapping", None))


def _give_up_if(cancelled: threading.Event) -> None:
    if cancelled.is_set():
        raise CancelledError


def _room_for_replies(folder: Path, options: LocalOptions, config: Any) -> float:
    """Return the bytes that unfinished replies may hold. Warn of weights that will not fit."""
    spare, stored = memory.spare(_device(options.device)), (config.dtype or torch.float32).itemsize
    wide = options.precision == "float32"
    weights = weight_bytes(folder) * (4 / stored if wide else 1)
    if wide and weights > spare:
        message = "The model takes %.1f GB, and %.1f GB are free. --precision bfloat16 halves it."
        _log.warning(message, weights / 1e9, spare / 1e9)
    return max(_REPLIES_SHARE * (spare - weights), _LEAST_FOR_REPLIES)


def _device(name: str) -> torch.device:
    device = torch.device(name)
    if (device.index or 0) >= getattr(torch, device.type).device_count():
        raise ShotstatsError(
            f"torch finds no device {name}. Install a build of torch for it, or leave out --device."
        )
    return device


def _load(folder: Path, options: LocalOptions, *, eager: bool, dtype: torch.dtype | str) -> Any:
    try:
        with _quiet(), torch.random.fork_rng(devices=[]):
            loaded: Any = AutoModelForCausalLM.from_pretrained(
                folder,
                dtype=dtype,
                attn_implementation="eager" if eager else None,
                trust_remote_code=options.trust_remote_code,
                output_loading_info=True,
            )
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        raise unloadable(folder, error) from error
    model, loading = loaded
    if loading["missing_keys"]:  # transformers would fill the gaps with random weights
        raise unloadable(
            folder, f"it has no weights for {listing(sorted(loading['missing_keys']))}."
        )
    return model.to(options.device).eval()


@torch.inference_mode()
def _looks_ahead(model: Any) -> bool:
    """Say whether changing the last tokens changes what is predicted before them."""
    pair = torch.tensor([[5, 6, 7, 8], [5, 6, 9, 10]], device=model.device)
    one, other = model(pair, use_cache=False).logits[:, :2].log_softmax(dim=-1)
    return bool((one - other).abs().max() > _LOOKING_AHEAD)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hold back transformers' bars and warnings; those that matter are checked for."""
    level = transformers_logging.get_verbosity()
    bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(level)
        if bars:
            transformers_logging.enable_progress_bar()


@contextmanager
def true_float32() -> Iterator[None]:
    """Keep float32 products from being rounded to TF32 or bfloat16, whatever the caller set."""
    backends = torch.backends.cuda.matmul, torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before = [backend.fp32_precision for backend in backends]
    for backend in backends:
        backend.fp32_precision = "ieee"
    try:
        yield
    finally:
        for backend, precision in zip(backends, before, strict=True):
            backend.fp32_precision = precision
