"""A schedule in one model's tokens: what it costs, and whether it fits. Loads no weights."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import permutations
from statistics import fmean

from shotstats.errors import ShotstatsError
from shotstats.runs.batches import Batch
from shotstats.runs.keys import Keys
from shotstats.runs.manifest import PromptCost
from shotstats.scoring.local.chat import check_chat
from shotstats.scoring.local.tokens import Ids, Tokens, shared_length
from shotstats.study.prompts import Prompt, Queries
from shotstats.tasks.query import Decoding, Prefix, Query

# A prefix and an item take about as many tokens joined as apart. Only where that sum is
# within this many of the limit is the whole text tokenised to be sure.
_SLACK = 16

_PROBE_LABELS = (" a", " the")  # for a generation study, which has no labels of its own


@dataclass(frozen=True)
class Probe:
    """A few items for the self-check, and a bound on the tokens of the longest, which is one."""

    prefix: Prefix
    queries: list[Query]
    longest: int


@dataclass(frozen=True)
class Survey:
    """What a schedule asks of a model.

    Attributes
    ----------
    lengths
        For each way of answering, the tokens of each query, and of each prefix by its `hash`.
        They are counted as in `_Items`.
    """

    costs: list[PromptCost]
    label_tokens: dict[str, Ids]
    lengths: dict[Decoding | None, dict[Query | int, int]]
    longest: int
    probe: Probe

    def tokens(self, batch: Batch) -> int:
        """Count a batch's tokens: its prefix once, and each query's own."""
        lengths = self.lengths[batch.decoding]
        return lengths[hash(batch.prefix)] + sum(lengths[q] for q in batch.queries.values())


@dataclass(frozen=True)
class _Items:
    """A prompt's queries in tokens.

    Attributes
    ----------
    lead
        What every query starts with, such as "Review:". It is read once, like the prefix.
    own
        By its row, the rest of each item with its longest label, or its answer.
    read
        The same with all its labels, which is what it costs.
    stand_ins
        What the stand-ins cost, which every prefix is given.
    """

    labels: dict[str, Ids]
    lead: int
    own: dict[int, int]
    read: dict[int, int]
    stand_ins: list[int]


def survey(keys: Keys, tokens: Tokens, model: str) -> Survey:
    """Count a schedule's tokens. Refuse a prompt that is too long, or labels that overlap."""
    prompts, shares = keys.schedule.prompts, keys.schedule.shares
    counted: dict[tuple[Queries, bool], _Items] = {}
    ways: dict[Decoding | None, dict[Query | int, int]] = defaultdict(dict)
    sizes: dict[tuple[int, str], list[tuple[int, float]]] = defaultdict(list)
    checked, totals = set(), []
    for prompt in prompts:
        prefix, queries = keys.texts.prefix(prompt), keys.texts.queries(prompt)
        lengths = ways[queries.kind.decoding]
        if prefix.chat and (prompt.wording, prompt.shots) not in checked:
            checked.add((prompt.wording, prompt.shots))
            check_chat(tokens.tokenizer, prefix, model, prompt.wording)
        if (items := counted.get((queries, prefix.chat))) is None:
            labels = _label_tokens(prefix, queries, tokens, model, prompt.wording)
            items = counted[queries, prefix.chat] = _items(queries, tokens, labels)
            lengths.update(zip(queries.items.values(), items.read.values(), strict=True))
            lengths.update(zip(queries.stand_ins, items.stand_ins, strict=True))
        [ids] = tokens.prompts(prefix, [Query("", queries.kind.labels)])
        start = lengths[hash(prefix)] = len(ids) + items.lead
        rows = shares[prompt.share]
        size = start + sum(items.stand_ins), fmean(items.read[row] for row in rows)
        sizes[prompt.shots, prompt.wording].append(size)
        totals.append(start + max(items.own[row] for row in rows))
        if tokens.limit and totals[-1] > (safe := tokens.limit - _SLACK):
            near = [row for row in rows if start + items.own[row] > safe]
            _refuse_long(keys, tokens, model, prompt, near)
    longest, prompt = max(totals), prompts[totals.index(max(totals))]
    items = counted[keys.texts.queries(prompt), keys.texts.prefix(prompt).chat]
    probe = _probe(keys, prompt, items.own, longest + _SLACK)
    label_tokens = {text: ids for each in counted.values() for text, ids in each.labels.items()}
    return Survey([_cost(*each) for each in sizes.items()], label_tokens, ways, longest, probe)


def _cost(group: tuple[int, str], sizes: list[tuple[int, float]]) -> PromptCost:
    prefix, item = map(fmean, zip(*sizes, strict=True))
    return PromptCost(shots=group[0], wording=group[1], prefix_tokens=prefix, item_tokens=item)


def _label_tokens(
    prefix: Prefix, queries: Queries, tokens: Tokens, model: str, wording: str
) -> dict[str, Ids]:
    """Tokenise the labels that all items share. An item's own options may begin alike."""
    if not (labels := queries.kind.labels):
        return {}
    item = next(iter(queries.items.values())).text
    [choice] = tokens.choices(prefix, [Query(item, labels)], plainly=True)
    ids = dict(zip(labels, choice.labels, strict=True))
    for short, long in permutations(labels, 2):
        if ids[long][: len(ids[short])] == ids[short]:
            raise ShotstatsError(
                f"Wording {wording!r}: for {model}, the label {long.strip()!r} begins with all the "
                f"tokens of {short.strip()!r}, so it could never be the likelier. Change one."
            )
    return ids


def _items(queries: Queries, tokens: Tokens, labels: dict[str, Ids]) -> _Items:
    asked, decoding = [*queries.items.values(), *queries.stand_ins], queries.kind.decoding
    encoded = tokens.encode([each.text for each in asked])
    others = list({label for each in asked for label in each.labels} - labels.keys())
    labels_read = labels | dict(zip(others, tokens.encode(others), strict=True))
    lead, own, read = shared_length(encoded), [], []
    for query, ids in zip(asked, encoded, strict=True):
        answers = [decoding.max_tokens] if decoding else [len(labels_read[x]) for x in query.labels]
        own.append(len(ids) - lead + max(answers) - 1)
        read.append(len(ids) - lead + sum(answers) - len(answers))
    own_by_row, read_by_row = (dict(zip(queries.items, each, strict=False)) for each in (own, read))
    return _Items(labels, lead, own_by_row, read_by_row, read[len(queries.items) :])


def _refuse_long(keys: Keys, tokens: Tokens, model: str, prompt: Prompt, rows: list[int]) -> None:
    queries = keys.texts.queries(prompt)
    named = {f"item {row}": queries.items[row] for row in rows}
    named |= {f"the calibration item {each.text!r}": each for each in queries.stand_ins}
    prefix, decoding = keys.texts.prefix(prompt), queries.kind.decoding
    for name, query in named.items():
        if decoding:
            length = len(tokens.prompts(prefix, [query])[0]) + decoding.max_tokens - 1
        else:
            length = tokens.choices(prefix, [query])[0].length
        if tokens.limit and length > tokens.limit:
            where = f", set {prompt.set} at {prompt.shots} shots" if prompt.shots else ""
            extra = " with its answer (generation.max_tokens)" if decoding else ""
            raise ShotstatsError(
                f"The prompt for {name}, wording {prompt.wording!r}{where}, has {length:,} tokens"
                f"{extra}, and {model} reads at most {tokens.limit:,}. Use fewer shots, or shorten "
                "or remove the long rows. Nothing is cut off for you."
            )


def _probe(keys: Keys, prompt: Prompt, lengths: dict[int, int], longest: int) -> Probe:
    items = keys.texts.queries(prompt).items
    ranked = [items[n] for n in sorted(keys.schedule.shares[prompt.share], key=lengths.__getitem__)]
    # With a stand-in among them, the items branch from the prefix even if there is only one.
    few = dict.fromkeys([ranked[-1], ranked[0], Query("N/A", ranked[0].labels)])
    # Each label may take a plain pass of its own, so only the two longest are tried.
    queries = [replace(q, labels=(*sorted(q.labels or _PROBE_LABELS, key=len)[-2:],)) for q in few]
    return Probe(keys.texts.prefix(prompt), queries, longest)
