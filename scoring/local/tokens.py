"""Text to token ids, as a model would read the whole text."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer

from shotstats.scoring.local.refusals import check_causal, unloadable

Ids = list[int]

_ENDING = 48  # characters; far more than a label can reach back into its prompt
# Some chat templates print today's date, and a stored score must not depend on the day.
_TODAY = datetime.date(2025, 1, 1)


@dataclass(frozen=True)
class Choice:
    """A prompt's tokens, and the tokens that each label adds to them."""

    context: Ids
    labels: list[Ids]

    @property
    def length(self) -> int:
        """The most tokens that the model reads: it need not read a label's last."""
        return len(self.context) + max(map(len, self.labels)) - 1


def shared_length(sequences: Sequence[Any]) -> int:
    """Count the first tokens that all of ``sequences`` have in common."""
    return len(commonprefix(sequences))  # noqa: RUF071  (these are not paths)


class Tokens:
    """A model's tokenizer.

    Attributes
    ----------
    limit
        The most tokens that the model can read, if it has a limit.
    """

    def __init__(self, folder: Path, *, trust_remote_code: bool = False) -> None:
        try:
            config = AutoConfig.from_pretrained(folder, trust_remote_code=trust_remote_code)
        except (OSError, ValueError, ImportError) as error:
            raise unloadable(folder, error) from error
        check_causal(folder, config)
        try:
            self._tokenizer: Any = AutoTokenizer.from_pretrained(
                folder, trust_remote_code=trust_remote_code
            )
        except (OSError, ValueError, ImportError) as error:
            raise unloadable(folder, error) from error
        self.limit: int | None = getattr(config.get_text_config(), "max_position_embeddings", None)
        [bare] = self.encode(["a"])
        if not bare:
            raise unloadable(folder, "it has no tokenizer; save one there with save_pretrained")
        marked = self._tokenizer("a")["input_ids"]
        self._start: Ids = marked[: marked.index(bare[0])]

    @property
    def has_chat_template(self) -> bool:
        """Whether prompts can be put as a user's message."""
        return bool(self._tokenizer.chat_template)

    def encode(self, texts: Sequence[str]) -> list[Ids]:
        """Tokenise texts as they are, adding nothing."""
        options = {"add_special_tokens": False, "return_attention_mask": False, "verbose": False}
        ids: list[Ids] = self._tokenizer(list(texts), **options)["input_ids"] if texts else []
        return ids

    def continuation(self, context: Ids, new: Ids) -> str:
        """Return the text that ``new`` adds to ``context``, with any space between them."""
        before, after = self._tokenizer.decode(
            [context[-4:], context[-4:] + new], clean_up_tokenization_spaces=False
        )
        return str(after[shared_length([before, after]) :])

    def prompts(self, texts: Sequence[str], *, chat: bool) -> list[Ids]:
        """Tokenise whole prompts, with the start token or in the chat template."""
        return [self._started(ids, chat) for ids in self.encode(self._wrapped(texts, chat))]

    def choices(self, texts: Sequence[str], labels: Sequence[str], *, chat: bool) -> list[Choice]:
        """Tokenise prompts with their labels, as `whole_choices` does, but each prompt once.

        A label's tokens depend only on how the prompt ends, so they are found from the
        ending wherever that is tokenised as it is in the whole.
        """
        texts = self._wrapped(texts, chat)
        endings = list(dict.fromkeys(text[-_ENDING:] for text in texts))
        alone = dict(zip(endings, self.encode(endings), strict=True))
        known = dict(zip(endings, self._split(endings, labels), strict=True))
        choices = []
        for text, ids in zip(texts, self.encode(texts), strict=True):
            ending, choice = alone[text[-_ENDING:]], known[text[-_ENDING:]]
            joined = len(ending) - len(choice.context)  # tokens that a label merges with
            if ids[-joined - 2 :] == ending[-joined - 2 :]:
                choice = Choice(ids[: len(ids) - joined], choice.labels)
            else:
                [choice] = self._split([text], labels)
            choices.append(Choice(self._started(choice.context, chat), choice.labels))
        return choices

    def whole_choices(
        self, texts: Sequence[str], labels: Sequence[str], *, chat: bool
    ) -> list[Choice]:
        """Tokenise each prompt with each label; the labels begin where the results part.

        So a token that spans the join belongs to the label, and is scored.
        """
        choices = self._split(self._wrapped(texts, chat), labels)
        return [Choice(self._started(each.context, chat), each.labels) for each in choices]

    def _split(self, texts: Sequence[str], labels: Sequence[str]) -> list[Choice]:
        encoded = [self.encode([text + label for text in texts]) for label in ("", *labels)]
        choices = []
        for bare, *labelled in zip(*encoded, strict=True):
            shared = min(shared_length([bare, *labelled]), min(map(len, labelled)) - 1)
            choices.append(Choice(bare[:shared], [ids[shared:] for ids in labelled]))
        return choices

    def _wrapped(self, texts: Sequence[str], chat: bool) -> list[str]:
        if not chat:
            return list(texts)
        wrapped: list[str] = self._tokenizer.apply_chat_template(
            [[{"role": "user", "content": text}] for text in texts],
            tokenize=False,
            add_generation_prompt=True,
            strftime_now=_TODAY.strftime,
        )
        return wrapped

    def _started(self, ids: Ids, chat: bool) -> Ids:
        """Add the start token, which a chat template holds already. No prompt stays empty."""
        start = self._tokenizer.bos_token_id if not ids else None
        return (ids if chat else self._start + ids) or [start or self._tokenizer.eos_token_id or 0]
