"""A loaded, self-checked model that turns batches into raw scores."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import groupby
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
from shotstats.scoring.local.fast import FastPath
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.plain import PlainPath
from shotstats.scoring.local.refusals import not_causal, unloadable
from shotstats.scoring.local.survey import Probe
from shotstats.scoring.local.tokens import Choice, Ids, Tokens, shared_length
from shotstats.tasks.generated import Generated
from shotstats.tasks.query import Decoding
from shotstats.tasks.replies.reasoning import before_stop

#: The largest difference in log-probability from a plain float32 pass that the check allows.
TOLERANCES = {"float32": 1e-3, "bfloat16": 0.5}

#: Tokens generated past a stop string, so that a later stop string can often be tried unrun.
TOKENS_PAST_STOP = 8

_LOOKING_AHEAD = 0.01  # in log-probability; far above rounding

_PROBE_LABELS = (" a", " the")  # for a generation study, which has no labels of its own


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
        model = _load(folder, options)
        ends = model.generation_config.eos_token_id
        self._ends = set(ends if isinstance(ends, list) else [ends])
        self._path: FastPath | PlainPath
        self.check = self._try_fast_path(model, options.precision, probe)
        if self.check.passed:
            process.keep_freed_pages()
            return
        if options.precision != "float32":
            raise ShotstatsError(
                f"This model failed the self-check in {options.precision}: {self.check.problem}. "
                "Leave out --precision to score it in float32."
            )
        model = self._path = None  # type: ignore[assignment]  # free the weights first
        self._path = PlainPath(_load(folder, options), self._pause)

    @torch.inference_mode()
    def run(self, batch: Batch) -> Done:
        """Score or generate for each query of ``batch``."""
        texts, chat = list(map(batch.text, batch.queries.values())), batch.prefix.chat
        values: list[Any]
        if batch.decoding:
            prompts = self._tokens.prompts(texts, chat=chat)
            values = self._generate(prompts, batch.decoding)
            lengths = [len(ids) + batch.decoding.max_tokens - 1 for ids in prompts]
        else:
            choices = _tokenised(batch, self._tokens.choices)
            prompts, lengths = [each.context for each in choices], [each.length for each in choices]
            values = [np.round(each, 7) for each in self._path.log_probabilities(choices)]
        tokens = sum(lengths) - shared_length(prompts) * (len(prompts) - 1)
        return batch.done(dict(zip(batch.queries, values, strict=True)), tokens=tokens)

    def _generate(self, prompts: list[Ids], decoding: Decoding) -> list[Generated]:
        results = [Generated(text="", ends=[], ended=False) for _ in prompts]

        def finished(index: int, new: Ids) -> bool:
            result = results[index]
            if new[-1] in self._ends:
                result["ended"] = True
                return True
            result["text"] = self._tokens.continuation(prompts[index], new)
            result["ends"].append(len(result["text"].rstrip("\N{REPLACEMENT CHARACTER}")))
            earlier = result["ends"][-TOKENS_PAST_STOP - 1] if len(new) > TOKENS_PAST_STOP else 0
            # The tokens past a stop may show that it fell in reasoning.
            texts = result["text"][:earlier], result["text"]
            stopped = all(before_stop(text, decoding.stop) is not None for text in texts)
            return stopped or len(new) == decoding.max_tokens

        self._path.generate(prompts, finished, decoding.max_tokens)
        return results

    @torch.inference_mode()
    def _try_fast_path(self, model: Any, precision: str, probe: Probe) -> SelfCheck:
        batch, tolerance = probe.batch, TOLERANCES[precision]
        check = SelfCheck(passed=False, n_items=len(batch.queries), tolerance=tolerance)
        config = model.config.get_text_config()
        for window in "sliding_window", "attention_chunk_size":
            if 0 < (getattr(config, window, None) or 0) < probe.longest:
                return check.model_copy(update={"problem": "prompts outrun its attention window"})
        plain = PlainPath(model, self._pause)
        expected = plain.log_probabilities(_tokenised(batch, self._tokens.whole_choices))
        try:
            with _quiet():
                self._path = FastPath(model, getattr(torch, precision), self._pause)
                found = self._path.log_probabilities(_tokenised(batch, self._tokens.choices))
        except Exception as error:  # an unforeseen architecture can fail in any way
            return check.model_copy(update={"problem": f"the fast path cannot run it ({error})"})
        check.difference = float(np.abs(np.subtract(found, expected)).max())
        check.passed = check.difference <= tolerance
        if not check.passed:
            check.problem = f"the fast path differs from a plain pass by {check.difference:.2g}"
        return check


def _tokenised(batch: Batch, tokenise: Callable[..., list[Choice]]) -> list[Choice]:
    """Tokenise a batch's prompts with their labels, those that share labels together."""
    return [
        choice
        for labels, same in groupby(batch.queries.values(), key=lambda query: query.labels)
        for choice in tokenise(
            list(map(batch.text, same)), labels or _PROBE_LABELS, chat=batch.prefix.chat
        )
    ]


def _give_up_if(cancelled: threading.Event) -> None:
    if cancelled.is_set():
        raise CancelledError


def _load(folder: Path, options: LocalOptions) -> Any:
    if options.device != "cpu" and not torch.cuda.is_available():
        raise ShotstatsError(
            "torch finds no CUDA device. Install a CUDA build of torch, or leave out --device."
        )
    try:
        with _quiet(), torch.random.fork_rng(devices=[]):
            loaded: Any = AutoModelForCausalLM.from_pretrained(
                folder,
                dtype=torch.float32,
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
    if _looks_ahead(model.to(options.device).eval()):
        raise not_causal(folder, "what it says of a token depends on the tokens after it")
    return model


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
