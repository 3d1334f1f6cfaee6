"""Models that cannot be scored, and the sentences that say so."""

from pathlib import Path
from typing import Any

from transformers.models.auto import modeling_auto

from shotstats.errors import ShotstatsError


def unloadable(folder: Path, problem: object) -> ShotstatsError:
    """Return the error for a model that transformers cannot use."""
    if "trust_remote_code" in str(problem):
        problem = "it needs to run code of its own. If you trust that, pass --trust-remote-code"
    return ShotstatsError(f"Cannot use {folder} as a causal language model: {problem}")


def not_causal(folder: Path, reason: str) -> ShotstatsError:
    """Return the error for a model that does not predict each token from those before it."""
    return unloadable(folder, f"{reason}. Use one that continues text, such as GPT-2 or Llama.")


def check_causal(folder: Path, config: Any) -> None:
    """Refuse by its configuration a model that is not causal. transformers would load some."""
    family, decodes = config.model_type, getattr(config, "is_decoder", False)
    families = {family, config.get_text_config().model_type}
    if getattr(config, "is_encoder_decoder", False):
        raise not_causal(folder, f"it is an encoder-decoder model ({family})")
    if any("MaskedLM" in name for name in config.architectures or ()) or (
        family in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        and not (decodes or getattr(config, "causal", False))
    ):
        raise not_causal(
            folder, f"it is an encoder ({family}), which reads text in both directions"
        )
    known = families & modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.keys()
    if not known and not getattr(config, "auto_map", None):
        raise not_causal(folder, f"a model of type {family!r} does not generate text")
