"""A plan in one model's tokens: what it costs, and whether it fits. Loads no weights."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations
from statistics import fmean

from shotstats.errors import ShotstatsError
from shotstats.runs.batches import Batch, Keys, item_key
from shotstats.runs.manifest import Cost
from shotstats.scoring.local.tokens import Ids, Tokens, shared_length
from shotstats.study.prompts import Prompt

# A prefix and an item take about as many tokens joined as apart. Only where that sum is
# within this many of the limit is the whole text tokenised to be sure.
_SLACK = 16


@dataclass(frozen=True)
class Probe:
    """A few items for the self-check, and a bound on the tokens of the longest, which is one."""

    task: Batch
    longest: int


@dataclass(frozen=True)
class Survey:
    """What a plan asks of a model.

    Attributes
    ----------
    lengths
        The tokens of each prefix and each item by its key, counted as in `_Items`.
    """

    costs: list[Cost]
    label_tokens: dict[str, Ids]
    lengths: dict[str, int]
    longest: int
    probe: Probe

    def tokens(self, task: Batch) -> int:
        """Count a task's tokens: its prefix once, and each item's own."""
        return self.lengths[item_key(task.prefix)] + sum(self.lengths[key] for key in task.items)


@dataclass(frozen=True)
class _Items:
    """One wording's items in tokens.

    Attributes
    ----------
    lead
        What every item starts with, such as "Review:". It is read once, like the prefix.
    own
        By its key, the rest of each item with its label or answer.
    stand_ins
        The own tokens of the calibration items, which every prefix is given.
    """

    lead: int
    own: dict[str, int]
    stand_ins: int


def survey(keys: Keys, tokens: Tokens, model: str) -> Survey:
    """Count a plan's tokens. Refuse a prompt that is too long, or labels that overlap."""
    plan = keys.plan
    labels = {name: _label_tokens(keys, tokens, model, name) for name in plan.study.wordings}
    items = {name: _items(keys, tokens, name, each) for name, each in labels.items()}
    lengths = {key: length for each in items.values() for key, length in each.own.items()}
    sizes: dict[tuple[int, str], list[tuple[int, float]]] = defaultdict(list)
    totals = []
    for prompt in plan.prompts:
        name, text = prompt.wording, keys.texts.prefix(prompt)
        [ids] = tokens.prompts([text], chat=plan.study.variants[name].chat)
        prefix = lengths[item_key(text)] = len(ids) + items[name].lead
        hashes = keys.items(name)
        own = {row: items[name].own[hashes[row]] for row in plan.shares[prompt.share]}
        sizes[prompt.shots, name].append((prefix + items[name].stand_ins, fmean(own.values())))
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
    label_tokens = {text: ids for each in labels.values() for text, ids in each.items()}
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


def _items(keys: Keys, tokens: Tokens, wording: str, labels: dict[str, Ids]) -> _Items:
    decoding, stand_ins = keys.plan.study.decoding, keys.texts.content_free(wording)
    answer = decoding.max_tokens if decoding else max(map(len, labels.values()))
    texts = [*keys.texts.items(wording).values(), *stand_ins]
    encoded = tokens.encode(texts)
    lead = shared_length(encoded)
    own = {item_key(t): len(ids) - lead + answer - 1 for t, ids in zip(texts, encoded, strict=True)}
    return _Items(lead, own, sum(own[item_key(text)] for text in stand_ins))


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


def _few_items(keys: Keys, prompt: Prompt, lengths: dict[str, int]) -> Batch:
    items, hashes = keys.texts.items(prompt.wording), keys.items(prompt.wording)
    rows = sorted(keys.plan.shares[prompt.share], key=lambda row: lengths[hashes[row]])
    # With a stand-in among them, the items branch from the prefix even if there is only one.
    texts = [items[rows[-1]], items[rows[0]], "N/A"]
    return keys.task("", prompt, {item_key(text): text for text in texts})
