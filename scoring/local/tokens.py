"""Text to token ids, as a model would read the whole text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from os.path import commonprefix
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from shotstats.scoring.local.chat import Rendered, render_chat
from shotstats.scoring.local.refusals import check_causal, unloadable
from shotstats.tasks.query import Prefix, Query

Ids = list[int]

_ENDING = 48  # characters; far more than a label can reach back into its prompt


@dataclass(frozen=True)
class Choice:
    """A prompt's tokens, and the tokens that each label adds to them."""

    context: Ids
    labels: list[Ids]

    @property
    def length(self) -> int:
        """The most tokens that the model reads: it need not read a label's last."""
        return len(self.context) + max(map(len, self.labels)) - 1

    @property
    def branches(self) -> int:
        """The tokens that the model reads of all the labels."""
        return sum(len(label) - 1 for label in self.labels)


def shared_length(sequences: Sequence[Any]) -> int:
    """Count the first tokens that all of ``sequences`` have in common."""
    return len(commonprefix(sequences))  # noqa: RUF071  (these are not paths)


class Tokens:
    """A model's tokenizer and configuration.

    Attributes
    ----------
    limit
        The most tokens that the model can read, if it has a limit.
    configured_ends
        The tokens that end a reply by the model's settings, which may lack the tokenizer's.
    """

    def __init__(self, folder: Path, *, trust_remote_code: bool = False) -> None:
        try:
            config = AutoConfig.from_pretrained(folder, trust_remote_code=trust_remote_code)
        except (OSError, ValueError, ImportError) as error:
            raise unloadable(folder, error) from error
        check_causal(folder, config)
        try:
            self.tokenizer: Any = AutoTokenizer.from_pretrained(
                folder, trust_remote_code=trust_remote_code
            )
        except (OSError, ValueError, ImportError) as error:
            raise unloadable(folder, error) from error
        self.config: Any = config.get_text_config()
        self.limit: int | None = getattr(self.config, "max_position_embeddings", None)
        try:
            ends = GenerationConfig.from_pretrained(folder).eos_token_id
        except (OSError, ValueError):
            ends = getattr(config, "eos_token_id", getattr(self.config, "eos_token_id", None))
        self.configured_ends: list[int | None] = ends if isinstance(ends, list) else [ends]
        [bare] = self.encode(["a"])
        if not bare:
            raise unloadable(folder, "it has no tokenizer; save one there with save_pretrained")
        marked = self.tokenizer("a")["input_ids"]
        self._start: Ids = marked[: marked.index(bare[0])]

    def encode(self, texts: Sequence[str]) -> list[Ids]:
        """Tokenise texts as they are, adding nothing."""
        options = {"add_special_tokens": False, "return_attention_mask": False, "verbose": False}
        ids: list[Ids] = self.tokenizer(list(texts), **options)["input_ids"] if texts else []
        return ids

    def continuation(self, context: Ids, new: Ids) -> str:
        """Return the text that ``new`` adds to ``context``, with any space between them."""
        before, after = self.tokenizer.decode(
            [context[-4:], context[-4:] + new], clean_up_tokenization_spaces=False
        )
        return str(after[shared_length([before, after]) :])

    def rendered(self, prefix: Prefix, queries: Sequence[Query]) -> Rendered:
        """Return the prompts as text: as they are, or in the chat template."""
        items = [query.text for query in queries]
        if not prefix.chat:
            return Rendered(list(map(prefix.whole, items)))
        think = prefix.thinking and not queries[0].labels
        return render_chat(self.tokenizer, prefix, items, think=think)

    def prompts(self, prefix: Prefix, queries: Sequence[Query]) -> list[Ids]:
        """Tokenise whole prompts, with the start token or in the chat template."""
        encoded = self.encode(self.rendered(prefix, queries).texts)
        return [self._started(ids, prefix) for ids in encoded]

    def choices(
        self, prefix: Prefix, queries: Sequence[Query], *, plainly: bool = False
    ) -> list[Choice]:
        """Tokenise prompts with their labels, which begin where the results part.

        So a token that spans the join belongs to the label, and is scored. ``plainly`` tokenises
        each prompt anew with each label, which should only be slower.
        """
        rendered, choices = self.rendered(prefix, queries), []
        split = self._split if plainly else self._split_endings
        asked = zip(rendered.texts, queries, strict=True)
        for labels, same in groupby(asked, key=lambda pair: pair[1].labels):
            choices += split([text for text, _ in same], [rendered.gap + each for each in labels])
        return [Choice(self._started(each.context, prefix), each.labels) for each in choices]

    def _split_endings(self, texts: Sequence[str], labels: Sequence[str]) -> list[Choice]:
        """Find the labels' tokens from a prompt's ending, if that is tokenised as in the whole."""
        endings = list(dict.fromkeys(text[-_ENDING:] for text in texts))
        alone = dict(zip(endings, self.encode(endings), strict=True))
        known = dict(zip(endings, self._split(endings, labels), strict=True))
        choices = []
        for text, ids in zip(texts, self.encode(texts), strict=True):
            ending, choice = alone[text[-_ENDING:]], known[text[-_ENDING:]]
            joined = len(ending) - len(choice.context)  # tokens that a label merges with
            if ids[-joined - 2 :] == ending[-joined - 2 :]:
                choices.append(Choice(ids[: len(ids) - joined], choice.labels))
            else:
                choices += self._split([text], labels)
        return choices

    def _split(self, texts: Sequence[str], labels: Sequence[str]) -> list[Choice]:
        encoded = [self.encode([text + label for text in texts]) for label in ("", *labels)]
        choices = []
        for bare, *labelled in zip(*encoded, strict=True):
            shared = min(shared_length([bare, *labelled]), min(map(len, labelled)) - 1)
            choices.append(Choice(bare[:shared], [ids[shared:] for ids in labelled]))
        return choices

    def _started(self, ids: Ids, prefix: Prefix) -> Ids:
        """Add the start token, which a chat template holds already. No prompt stays empty."""
        start = self.tokenizer.bos_token_id if not ids else None
        started = ids if prefix.chat else self._start + ids
        return started or [start or self.tokenizer.eos_token_id or 0]
