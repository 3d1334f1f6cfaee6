"""A plan in one model's tokens: what it costs, and whether it fits. Loads no weights."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations
from statistics import fmean

from shotstats.errors import ShotstatsError
from shotstats.runs.manifest import Cost
from shotstats.runs.tasks import Keys, Task, item_key
from shotstats.scoring.tokens import Ids, Tokens
from shotstats.study.prompts import Prompt

# A prefix and an item take about as many tokens joined as apart. Only where that sum is
# within this many of the limit is the whole text tokenised to be sure.
_SLACK = 16


@dataclass(frozen=True)
class Probe:
    """A few items for the self-check, and a bound on the tokens of the longest, which is one."""

    task: Task
    longest: int


@dataclass(frozen=True)
class Survey:
    """What a plan asks of a model.

    Attributes
    ----------
    lengths
        The tokens of each prefix, and of each item with its label or answer, by its key.
    """

    costs: list[Cost]
    label_tokens: dict[str, Ids]
    lengths: dict[str, int]
    longest: int
    probe: Probe

    def tokens(self, task: Task) -> int:
        """Count a task's tokens: its prefix once, and each item's own."""
        own = sum(self.lengths[key] for key in task.items)
        return self.lengths[item_key(task.prefix)] + own


def survey(keys: Keys, tokens: Tokens, model: str) -> Survey:
    """Count a plan's tokens. Refuse a prompt that is too long, or labels that overlap."""
    plan = keys.plan
    label_tokens: dict[str, Ids] = {}
    lengths: dict[str, int] = {}
    for name in plan.study.wordings:
        labels = _label_tokens(keys, tokens, model, name)
        label_tokens |= labels
        for key, length in _item_lengths(keys, tokens, name, labels).items():
            lengths[key] = max(length, lengths.get(key, 0))
    sizes: dict[tuple[int, str], list[tuple[int, float]]] = defaultdict(list)
    totals = []
    for prompt in plan.prompts:
        text, hashes = keys.texts.prefix(prompt), keys.items(prompt.wording)
        [ids] = tokens.prompts([text], chat=plan.study.variants[prompt.wording].chat)
        prefix = lengths[item_key(text)] = len(ids)
        own = {row: lengths[hashes[row]] for row in plan.shares[prompt.share]}
        sizes[prompt.shots, prompt.wording].append((prefix, fmean(own.values())))
        totals.append(prefix + max(own.values()))
        if tokens.limit and totals[-1] > tokens.limit - _SLACK:
            near = [row for row, length in own.items() if prefix + length > tokens.limit - _SLACK]
            _refuse_long(keys, tokens, model, prompt, near)
    costs = [
        Cost(
            shots=shots,
            wording=name,
            prefix_tokens=fmean(prefix for prefix, _ in pairs),
            item_tokens=fmean(item for _, item in pairs),
        )
        for (shots, name), pairs in sizes.items()
    ]
    longest = max(totals)
    probe = Probe(_few_items(keys, plan.prompts[totals.index(longest)], lengths), longest + _SLACK)
    return Survey(costs, label_tokens, lengths, longest, probe)


def _label_tokens(keys: Keys, tokens: Tokens, model: str, wording: str) -> dict[str, Ids]:
    chat, labels = keys.plan.study.variants[wording].chat, keys.texts.labels(wording)
    if chat and not tokens.has_chat_template:
        raise ShotstatsError(
            f"Wording {wording!r} has chat = true, but {model} has no chat template. Remove it, "
            "or use an instruction-tuned model."
        )
    if not labels:
        return {}
    item = next(iter(keys.texts.items(wording).values()))
    ids = dict(zip(labels, tokens.whole_choices([item], labels, chat=chat)[0].labels, strict=True))
    for short, long in permutations(labels, 2):
        if ids[long][: len(ids[short])] == ids[short]:
            raise ShotstatsError(
                f"Wording {wording!r}: for {model}, the label {long.strip()!r} begins with all the "
                f"tokens of {short.strip()!r}, so it could never be the likelier. Change one."
            )
    return ids


def _item_lengths(
    keys: Keys, tokens: Tokens, wording: str, labels: dict[str, Ids]
) -> dict[str, int]:
    decoding = keys.plan.study.decoding
    answer = decoding.max_tokens if decoding else max(map(len, labels.values()))
    texts = [*keys.texts.items(wording).values(), *keys.texts.content_free(wording)]
    encoded = zip(texts, tokens.encode(texts), strict=True)
    return {item_key(text): len(ids) + answer - 1 for text, ids in encoded}


def _refuse_long(keys: Keys, tokens: Tokens, model: str, prompt: Prompt, rows: list[int]) -> None:
    items = keys.texts.items(prompt.wording)
    named = {f"item {row}": items[row] for row in rows}
    named |= {
        f"the calibration item {text!r}": text for text in keys.texts.content_free(prompt.wording)
    }
    task = keys.task("", prompt, named)
    for name, text in named.items():
        if task.decoding:
            [ids] = tokens.prompts([task.prefix + text], chat=task.chat)
            length = len(ids) + task.decoding.max_tokens - 1
        else:
            length = tokens.choices([task.prefix + text], task.labels, chat=task.chat)[0].length
        if tokens.limit and length > tokens.limit:
            where = f", set {prompt.set} at {prompt.shots} shots" if prompt.shots else ""
            extra = " with its answer (generation.max_tokens)" if task.decoding else ""
            raise ShotstatsError(
                f"The prompt for {name}, wording {prompt.wording!r}{where}, has {length:,} tokens"
                f"{extra}, and {model} reads at most {tokens.limit:,}. Use fewer shots, or shorten "
                "or remove the long rows. Nothing is cut off for you."
            )


def _few_items(keys: Keys, prompt: Prompt, lengths: dict[str, int]) -> Task:
    items, hashes = keys.texts.items(prompt.wording), keys.items(prompt.wording)
    rows = sorted(keys.plan.shares[prompt.share], key=lambda row: lengths[hashes[row]])
    # With a stand-in among them, the items branch from the prefix even if there is only one.
    texts = [items[rows[-1]], items[rows[0]], "N/A"]
    return keys.task("", prompt, {item_key(text): text for text in texts})
