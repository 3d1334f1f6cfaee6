"""A loaded, self-checked model that turns tasks into raw scores."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM
from transformers.utils import logging as transformers_logging

from shotstats.errors import ShotstatsError, listing
from shotstats.runs.batches import Batch, Done
from shotstats.runs.generated import Generated
from shotstats.runs.manifest import SelfCheck
from shotstats.scoring.local import memory
from shotstats.scoring.local.fast import FastPath
from shotstats.scoring.local.options import LocalOptions
from shotstats.scoring.local.plain import PlainPath
from shotstats.scoring.local.survey import Probe
from shotstats.scoring.local.tokens import Ids, Tokens, shared_length, unloadable
from shotstats.study.schema import Generation
from shotstats.tasks.replies.reasoning import before_stop

#: The largest difference in log-probability from a plain float32 pass that the check allows.
TOLERANCES = {"float32": 1e-3, "bfloat16": 0.5}

#: Tokens generated past a stop string, so that a later stop string can often be tried unrun.
TOKENS_PAST_STOP = 8

_PROBE_LABELS = (" a", " the")  # for a generation study, which has no labels of its own


class Engine:
    """A model on the fast path, or on the plain one if the two disagree. Threads may share it.

    Attributes
    ----------
    cancelled
        Set it to make running tasks give up at their next step.
    """

    def __init__(self, folder: Path, settings: LocalOptions, probe: Probe) -> None:
        memory.limit_kernel_caches()
        self.cancelled = threading.Event()
        # Not a method: a cycle through the engine would keep a finished model in memory.
        self._pause = partial(_give_up_if, self.cancelled)
        self._tokens = Tokens(folder, trust_remote_code=settings.trust_remote_code)
        model = _load(folder, settings)
        ends = model.generation_config.eos_token_id
        self._ends = set(ends if isinstance(ends, list) else [ends])
        self._path: FastPath | PlainPath
        self.check = self._try_fast_path(model, settings.precision, probe)
        if self.check.passed:
            memory.keep_freed_pages()
            return
        if settings.precision != "float32":
            raise ShotstatsError(
                f"This model failed the self-check in {settings.precision}: {self.check.problem}. "
                "Leave out --precision to score it in float32."
            )
        model = self._path = None  # type: ignore[assignment]  # free the weights first
        self._path = PlainPath(_load(folder, settings), self._pause)

    @torch.inference_mode()
    def run(self, task: Batch) -> Done:
        """Score or generate for each item of ``task``."""
        texts = [task.prefix + text for text in task.items.values()]
        values: list[Any]
        if task.decoding:
            prompts = self._tokens.prompts(texts, chat=task.chat)
            values = self._generate(prompts, task.decoding)
            lengths = [len(ids) + task.decoding.max_tokens - 1 for ids in prompts]
        else:
            choices = self._tokens.choices(texts, task.labels, chat=task.chat)
            prompts, lengths = [each.context for each in choices], [each.length for each in choices]
            values = self._path.log_probabilities(choices)
            if not np.isfinite(values).all():
                raise ShotstatsError("The model's scores are not finite. Check its weights.")
            values = np.round(values, 7).tolist()
        tokens = sum(lengths) - shared_length(prompts) * (len(prompts) - 1)
        return Done(task.key, dict(zip(task.items, values, strict=True)), tokens)

    def _generate(self, prompts: list[Ids], decoding: Generation) -> list[Generated]:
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
        task, tolerance = probe.task, TOLERANCES[precision]
        asked = [task.prefix + text for text in task.items.values()], task.labels or _PROBE_LABELS
        check = SelfCheck(passed=False, n_items=len(task.items), tolerance=tolerance)
        config = model.config.get_text_config()
        for window in "sliding_window", "attention_chunk_size":
            if 0 < (getattr(config, window, None) or 0) < probe.longest:
                return check.model_copy(update={"problem": "prompts outrun its attention window"})
        plain = PlainPath(model, self._pause)
        expected = plain.log_probabilities(self._tokens.whole_choices(*asked, chat=task.chat))
        try:
            with _quiet():
                self._path = FastPath(model, getattr(torch, precision), self._pause)
                found = self._path.log_probabilities(self._tokens.choices(*asked, chat=task.chat))
        except Exception as error:  # an unforeseen architecture can fail in any way
            return check.model_copy(update={"problem": f"the fast path cannot run it ({error})"})
        check.difference = float(np.abs(np.subtract(found, expected)).max())
        check.passed = check.difference <= tolerance
        if not check.passed:
            check.problem = f"the fast path differs from a plain pass by {check.difference:.2g}"
        return check


def _give_up_if(cancelled: threading.Event) -> None:
    if cancelled.is_set():
        raise CancelledError


def _load(folder: Path, settings: LocalOptions) -> Any:
    if settings.device != "cpu" and not torch.cuda.is_available():
        raise ShotstatsError(
            "torch finds no CUDA device. Install a CUDA build of torch, or leave out --device."
        )
    try:
        with _quiet():
            loaded: Any = AutoModelForCausalLM.from_pretrained(
                folder,
                dtype=torch.float32,
                trust_remote_code=settings.trust_remote_code,
                output_loading_info=True,
            )
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        raise unloadable(folder, error) from error
    model, loading = loaded
    # transformers would fill the gaps with random weights, or run an encoder as it is.
    if loading["missing_keys"]:
        raise unloadable(
            folder, f"it has no weights for {listing(sorted(loading['missing_keys']))}."
        )
    if any("MaskedLM" in name for name in model.config.architectures or ()):
        raise unloadable(folder, "it is a masked language model.")
    return model.to(settings.device).eval()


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
