"""What the first release scored wrongly for a model. Those scores have other keys now."""

from contextlib import suppress
from itertools import product

from shotstats.runs.keys import use_name
from shotstats.scoring.local.chat import written
from shotstats.scoring.local.tokens import Tokens
from shotstats.tasks.query import Prefix, Query

_ATTENTION_LAYERS = {"full_attention", "sliding_attention", "chunked_attention"}


def revised_uses(tokens: Tokens, precision: str) -> list[str]:
    """Return the uses, as `use_name` has them, for which a model's saved scores may be wrong."""
    config, wrong = tokens.config, set[tuple[bool, bool]]()  # of (chat, replies)
    layers = set(getattr(config, "layer_types", None) or ())
    unlike = config.model_type == "gpt_oss" or layers - _ATTENTION_LAYERS
    if getattr(config, "attn_logit_softcapping", None) or (unlike and precision != "float32"):
        # The check let a missing part of the model pass.
        wrong |= set(product([False, True], [False, True]))
    if tokens.tokenizer.eos_token_id not in {None, *tokens.configured_ends}:
        wrong |= {(False, True), (True, True)}  # replies ran on past their end
    with suppress(Exception):  # without a template that works, nothing was saved
        prefix, query = Prefix(text="", chat=True), Query("Why?", ())
        [before] = written(tokens.tokenizer, [prefix.messages(query.text)])
        now = tokens.rendered(prefix, [query])
        old, new = tokens.encode([f"{before}yes", f"{now.texts[0]}{now.gap}yes"])
        if old != new:
            wrong.add((True, False))
        if before != now.texts[0] or now.thought:
            wrong.add((True, True))
    return [use_name(chat=chat, replies=replies) for chat, replies in sorted(wrong)]
