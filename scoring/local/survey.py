"""A schedule in one model's tokens: what it costs, and whether it fits. Loads no weights."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations
from statistics import fmean

from shotstats.errors import ShotstatsError
from shotstats.runs.batches import Batch, batch_of
from shotstats.runs.keys import Keys
from shotstats.runs.manifest import Cost
from shotstats.scoring.local.tokens import Ids, Tokens, shared_length
from shotstats.study.prompts import Prompt, Queries
from shotstats.tasks.query import Prefix, Query

# A prefix and an item take about as many tokens joined as apart. Only where that sum is
# within this many of the limit is the whole text tokenised to be sure.
_SLACK = 16


@dataclass(frozen=True)
class Probe:
    """A few items for the self-check, and a bound on the tokens of the longest, which is one."""

    batch: Batch
    longest: int


@dataclass(frozen=True)
class Survey:
    """What a schedule asks of a model.

    Attributes
    ----------
    lengths
        The tokens of each query, and of each prefix by its `hash`, counted as in `_Items`.
    """

    costs: list[Cost]
    label_tokens: dict[str, Ids]
    lengths: dict[Query | int, int]
    longest: int
    probe: Probe

    def tokens(self, batch: Batch) -> int:
        """Count a batch's tokens: its prefix once, and each query's own."""
        return self.lengths[hash(batch.prefix)] + sum(
            self.lengths[q] for q in batch.queries.values()
        )


@dataclass(frozen=True)
class _Items:
    """A prompt's queries in tokens.

    Attributes
    ----------
    lead
        What every query starts with, such as "Review:". It is read once, like the prefix.
    own
        By its row, the rest of each item with its label or answer.
    stand_ins
        The same of the stand-ins, which every prefix is given.
    """

    labels: dict[str, Ids]
    lead: int
    own: dict[int, int]
    stand_ins: list[int]


def survey(keys: Keys, tokens: Tokens, model: str) -> Survey:
    """Count a schedule's tokens. Refuse a prompt that is too long, or labels that overlap."""
    prompts, shares = keys.schedule.prompts, keys.schedule.shares
    counted: dict[tuple[Queries, bool], _Items] = {}
    lengths: dict[Query | int, int] = {}
    sizes: dict[tuple[int, str], list[tuple[int, float]]] = defaultdict(list)
    totals = []
    for prompt in prompts:
        prefix, queries = keys.texts.prefix(prompt), keys.texts.queries(prompt)
        if (items := counted.get((queries, prefix.chat))) is None:
            labels = _label_tokens(prefix, queries, tokens, model, prompt.wording)
            items = counted[queries, prefix.chat] = _items(queries, tokens, labels)
            lengths.update(zip(queries.items.values(), items.own.values(), strict=True))
            lengths.update(zip(queries.stand_ins, items.stand_ins, strict=True))
        [ids] = tokens.prompts([prefix.text], chat=prefix.chat)
        start = lengths[hash(prefix)] = len(ids) + items.lead
        own = {row: items.own[row] for row in shares[prompt.share]}
        size = start + sum(items.stand_ins), fmean(own.values())
        sizes[prompt.shots, prompt.wording].append(size)
        totals.append(start + max(own.values()))
        if tokens.limit and totals[-1] > tokens.limit - _SLACK:
            near = [row for row, length in own.items() if start + length > tokens.limit - _SLACK]
            _refuse_long(keys, tokens, model, prompt, near)
    longest = max(totals)
    probe = Probe(_few_items(keys, prompts[totals.index(longest)], lengths), longest + _SLACK)
    label_tokens = {text: ids for each in counted.values() for text, ids in each.labels.items()}
    return Survey([_cost(*each) for each in sizes.items()], label_tokens, lengths, longest, probe)


def _cost(group: tuple[int, str], sizes: list[tuple[int, float]]) -> Cost:
    prefix, item = map(fmean, zip(*sizes, strict=True))
    return Cost(shots=group[0], wording=group[1], prefix_tokens=prefix, item_tokens=item)


def _label_tokens(
    prefix: Prefix, queries: Queries, tokens: Tokens, model: str, wording: str
) -> dict[str, Ids]:
    if prefix.chat and not tokens.has_chat_template:
        raise ShotstatsError(
            f"Wording {wording!r} has chat = true, but {model} has no chat template. Remove it, "
            "or use an instruction-tuned model."
        )
    if not (labels := queries.kind.labels):
        return {}
    item = next(iter(queries.items.values())).text
    [choice] = tokens.whole_choices([item], labels, chat=prefix.chat)
    ids = dict(zip(labels, choice.labels, strict=True))
    for short, long in permutations(labels, 2):
        if ids[long][: len(ids[short])] == ids[short]:
            raise ShotstatsError(
                f"Wording {wording!r}: for {model}, the label {long.strip()!r} begins with all the "
                f"tokens of {short.strip()!r}, so it could never be the likelier. Change one."
            )
    return ids


def _items(queries: Queries, tokens: Tokens, labels: dict[str, Ids]) -> _Items:
    decoding = queries.kind.decoding
    answer = decoding.max_tokens if decoding else max(map(len, labels.values()))
    encoded = tokens.encode([each.text for each in (*queries.items.values(), *queries.stand_ins)])
    lead = shared_length(encoded)
    own = [len(ids) - lead + answer - 1 for ids in encoded]
    by_row = dict(zip(queries.items, own, strict=False))
    return _Items(labels, lead, by_row, own[len(by_row) :])


def _refuse_long(keys: Keys, tokens: Tokens, model: str, prompt: Prompt, rows: list[int]) -> None:
    queries = keys.texts.queries(prompt)
    named = {f"item {row}": queries.items[row] for row in rows}
    named |= {f"the calibration item {each.text!r}": each for each in queries.stand_ins}
    batch = batch_of(keys, "", prompt, named)
    for name, query in named.items():
        if batch.decoding:
            [ids] = tokens.prompts([batch.text(query)], chat=batch.prefix.chat)
            length = len(ids) + batch.decoding.max_tokens - 1
        else:
            [choice] = tokens.choices([batch.text(query)], query.labels, chat=batch.prefix.chat)
            length = choice.length
        if tokens.limit and length > tokens.limit:
            where = f", set {prompt.set} at {prompt.shots} shots" if prompt.shots else ""
            extra = " with its answer (generation.max_tokens)" if batch.decoding else ""
            raise ShotstatsError(
                f"The prompt for {name}, wording {prompt.wording!r}{where}, has {length:,} tokens"
                f"{extra}, and {model} reads at most {tokens.limit:,}. Use fewer shots, or shorten "
                "or remove the long rows. Nothing is cut off for you."
            )


def _few_items(keys: Keys, prompt: Prompt, lengths: dict[Query | int, int]) -> Batch:
    items = keys.texts.queries(prompt).items
    ranked = sorted((items[n] for n in keys.schedule.shares[prompt.share]), key=lengths.__getitem__)
    # With a stand-in among them, the items branch from the prefix even if there is only one.
    few = [ranked[-1], ranked[0], Query("N/A", ranked[0].labels)]
    return batch_of(keys, "", prompt, {each.text: each for each in few})
