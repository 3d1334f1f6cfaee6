"""Errors and costs of runs that stop early, by replaying the real populations.

    python -m benchmarks.verdicts.stopping [rounds] [planned] [halving] [--studies 2000]

The boundaries, the rounds' sizes, the dealing and the halving are the product's. So is the test
under `planned`. Under `rounds` a fit at every look of every study would take hours, so variances
are estimated by moments, all studies at once, with one hand size a round. The last column there
sets that standard error beside the one that `compare` gives for the same rows.
"""

import argparse
import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.measure import table
from benchmarks.whole_studies import infer_balanced
from shotstats.analysis.contrasts.compare import compare
from shotstats.analysis.inference import SETS_FOR_EQUIVALENCE, infer, tie_allowance, widening
from shotstats.analysis.question import Question
from shotstats.analysis.sequential import rounds
from shotstats.analysis.sequential.halving import halve
from shotstats.analysis.sequential.looks import Look
from shotstats.analysis.stats.mixed.fit import Variance
from shotstats.design.factors import ITEM, SET
from shotstats.study.draws import balanced

ALPHA, POOL, MOST_ROWS, PILOT = 0.05, 872, 12_000, (10, 50)
#: Each population's margin, and its tokens a prefix and an item, from its run's manifest.
SETTINGS = {
    "sst2": (0.02, 147, 28.9),
    "trec": (0.02, 135, 15.1),
    "sst2-instruct": (0.05, 199, 27.1),
}
#: Paraphrases a side. Their effects' standard deviation, and the share of the noise that each has
#: to itself, are those of six polite paraphrases on gpt2-medium.
PHRASES, PHRASE_SD, OWN_NOISE = 24, 0.0075, 0.3


@dataclass
class Population:
    """Differences from the plain wording, of shape (prompts, items), with a mean of zero."""

    name: str
    differences: np.ndarray
    classes: np.ndarray
    margin: float
    prefix: float
    item: float

    def variances(self):
        """Those of sets, of items and of the rest."""
        d = self.differences
        sets, items = d.mean(axis=1).var(), d.mean(axis=0).var()
        return sets, items, d.var() - sets - items


def populations():
    for name, settings in SETTINGS.items():
        frame = pd.read_parquet(Path(__file__).parents[1] / "populations" / f"{name}.parquet")
        wide = frame.pivot(index=["wording", "set", "order"], columns="item", values="correct")
        classes = frame.groupby("item")["label"].first().astype("category").cat.codes.to_numpy()
        for wording in ("none", "polite"):
            d = (wide.loc[wording] - wide.loc["plain"]).to_numpy(np.float32)
            yield Population(f"{name}, {wording}", d - d.mean(), classes, *settings)


@dataclass
class Looks:
    """The test of each study at each look. Arrays have the shape (looks, studies)."""

    errors: np.ndarray
    se: np.ndarray
    df: np.ndarray
    looks: list
    n_sets: list
    tokens: list

    def stopped(self, effect, margin, *, family=1):
        """Each study's verdict (±1, 0 for equivalent, 2 for none), coverage and tokens."""
        estimate = self.errors + effect
        tail = 2 * stats.t.sf(np.abs(estimate) / self.se, self.df)
        differs = tail < np.array([each.alpha(ALPHA / family) for each in self.looks])[:, None]
        half = self.se * stats.t.isf([[each.alpha(ALPHA) / 2] for each in self.looks], self.df)
        enough = np.array(self.n_sets)[:, None] >= SETS_FOR_EQUIVALENCE
        alike = (np.abs(estimate) + half < margin) & enough
        verdicts = np.where(differs, np.sign(estimate), np.where(alike, 0, 2))
        at = np.where((verdicts != 2).any(axis=0), (verdicts != 2).argmax(axis=0), -1)
        where = at, np.arange(len(at))
        return verdicts[where], (np.abs(self.errors) <= half)[where], np.array(self.tokens)[at]


def replay(population, n, rng, *, phrases=0):
    """Run ``n`` studies in rounds, up to `MOST_ROWS`, and the first few through `compare` too."""
    d, classes = population.differences, population.classes
    pool = rng.integers(d.shape[1], size=(n, POOL))
    pool = np.take_along_axis(pool, classes[pool].argsort(axis=1, kind="stable"), axis=1)
    ends = np.cumsum(np.bincount(classes)) * POOL // len(classes)
    blocks = {str(k): part.tolist() for k, part in enumerate(np.split(np.arange(POOL), ends[:-1]))}
    deck = itertools.chain.from_iterable(balanced(blocks, turn) for turn in itertools.count())
    effects = rng.normal(0, PHRASE_SD, (2, n, max(phrases, 1))).astype(np.float32) * bool(phrases)
    turns = [np.concatenate([rng.permutation(phrases or 1) for _ in range(3_000)]) for _ in "ab"]
    by_item, counts, squares = np.zeros((n, POOL)), np.zeros(POOL), np.zeros(n)
    by_set, sizes, kept, found, ratio, ratios = [], [], [], [], 0.0, []
    while sum(sizes) < MOST_ROWS:
        size = rounds.hand_size(
            population.prefix / population.item, rounds.shrunk_ratio(ratio, len(sizes))
        )
        for _ in range(rounds.next_hands(sum(sizes), size)):
            hand, (a, b) = (
                np.unique([*itertools.islice(deck, size)]),
                (t[len(sizes)] for t in turns),
            )
            cells = d[rng.integers(len(d), size=(n, 1)), pool[:, hand]]
            cells += (effects[0, :, a] - effects[1, :, b])[:, None]
            by_item[:, hand] += cells
            counts[hand] += 1
            squares += np.sum(cells**2, axis=1)
            kept.append((len(sizes), hand, a, b, cells[:2]))
            by_set.append(cells.sum(axis=1))
            sizes.append(len(hand))
        sums, m = np.array(by_set).T, np.array(sizes)
        test, ratio = by_moments(sums, m, by_item, counts, squares, turns if phrases else [])
        look = Look(
            share=min(m.sum() / rounds.least_rows(population.margin), 1), until_decided=True
        )
        tokens = 2 * (len(m) * population.prefix + m.sum() * population.item)
        found.append((test.estimate, test.test_se, test.test_df, look, len(m), tokens))
        if look.share == 1 and len(ratios) < 16:
            ratios += [test.test_se[k] / exact_se(kept, k) for k in range(2)]
    errors, se, df, *rest = zip(*found, strict=True)
    return Looks(np.array(errors), np.array(se), np.array(df), *rest), np.mean(ratios)


def by_moments(sums, m, by_item, k, squares, turns):
    """The test, from the products of rows that share a set or an item, and the sets' ratio."""
    n, n_sets = m.sum(), len(m)
    mean = sums.sum(axis=1) / n
    total = np.maximum(squares - n * mean**2, 0)

    def shared(group_sums, sizes, of_mean):
        pairs = np.sum(sizes**2) - n
        products = np.sum((group_sums - mean[:, None] * sizes) ** 2, axis=1) - total
        return np.maximum(products / pairs + of_mean, 0) if pairs else 0 * mean

    value = total / n**2
    for _ in range(2):  # centring takes the mean's own variance from every product
        sets, items = shared(sums, m, value), shared(by_item, k, value)
        value = (total + sets * (m @ m - n) + items * (k @ k - n)) / n**2
    variance = Variance(value, 2 * value**2 / (n_sets - 1))
    allowance = tie_allowance(np.round(by_item[:, k > 0] / k[k > 0], 5), 1.0)
    for turn in turns:
        own, count = between_phrases(sums / m, turn[:n_sets])
        variance, allowance = variance + own, allowance + own.value * (widening(count) ** 2 - 1)
    test = infer(mean, variance, {SET: n_sets, ITEM: int((k > 0).sum())}, allowance)
    return test, float(sets.mean() / (total.mean() / n - sets.mean()))


def between_phrases(means, phrase):
    """What one level's paraphrases add, by a one-way analysis of the sets' ``means``."""
    members = np.unique(phrase, return_inverse=True)[1][:, None] == np.arange(len(set(phrase)))
    count, uses = members.shape[1], members.sum(axis=0)
    own = means @ members / uses
    between, spare = own.var(axis=1, ddof=1), len(phrase) - count
    within = np.sum((means - own @ members.T) ** 2, axis=1) / max(spare, 1) * np.mean(1 / uses)
    value = np.maximum(between - within, 0) / count
    return Variance(value, 2 * (between / count) ** 2 / (count - 1)), count


def exact_se(kept, study):
    rows = [
        (wording, phrase, number, item, score)
        for number, hand, a, b, cells in kept
        for item, cell in zip(hand, cells[study], strict=True)
        for wording, phrase, score in (("new", a, cell), ("old", b, 0))
    ]
    frame = pd.DataFrame(rows, columns=["wording", "phrase", "set", "item", "score"])
    return compare(frame, Question(baseline="old", outcome="score")).comparisons[0].test_se


def fixed_tokens(population, power, *, items=range(8, POOL + 1), phrases=0):
    """The cheapest fixed study with that power at the margin, planned from the true variances.

    Every paraphrase is scored under every set, and as few are used as is cheapest.
    """
    sets, of_items, rest = population.variances()
    s = np.unique(np.geomspace(10, 5_000, 300).round())[:, None, None]
    m, p = np.array(items)[:, None], np.arange(3, phrases + 1) if phrases else np.ones(1)
    noise = rest * (1 - OWN_NOISE + OWN_NOISE / p)
    shared = sets / s + of_items / np.minimum(s * m, POOL) + noise / (s * m)
    own = 2 * PHRASE_SD**2 / p * bool(phrases)
    df = (shared + own) ** 2 / (shared**2 / (s - 1) + own**2 / np.maximum(2 * p - 2, 1))
    test_se = widening(s) * np.sqrt(shared + own * widening(p) ** 2)
    needed = (1.96 + 2.4 / df) * test_se + stats.norm.ppf(power) * np.sqrt(shared + own)
    tokens = 2 * p * s * (population.prefix + m * population.item)
    return np.where(needed <= population.margin, tokens, np.inf).min()


def rounds_row(population, n, rng, phrases):
    (looks, ratio), margin = replay(population, n, rng, phrases=phrases), population.margin
    ends = [looks.stopped(times * margin, margin) for times in (0, 1, 2)]
    others = [looks.stopped(times * margin, margin) for times in (-2, -1, -0.5, 0.5)]
    power, tokens = np.mean(ends[1][0] == 1), np.mean([each[2] for each in ends])
    one_of_two = np.mean(np.abs(looks.stopped(0, margin, family=2)[0]) == 1)
    pilot = 2 * PILOT[0] * (population.prefix + PILOT[1] * population.item) * (3 if phrases else 1)
    equal = min(power, 0.99)
    planned, usual = (fixed_tokens(population, p, phrases=phrases) for p in (equal, 0.8))
    whole = fixed_tokens(population, equal, items=[POOL], phrases=phrases)
    return {
        "population": population.name + f", {phrases} paraphrases" * bool(phrases),
        "false difference": f"{np.mean(np.abs(ends[0][0]) == 1):.1%}",
        "any of two": f"{1 - (1 - one_of_two) ** 2:.1%}",
        "false equivalent": f"{max(np.mean(e[0] == 0) for e in (ends[1], others[1])):.1%}",
        "least coverage": f"{min(each[1].mean() for each in ends + others):.1%}",
        "power": f"{power:.1%}",
        "undecided": f"{max(np.mean(each[0] == 2) for each in ends + others):.1%}",
        "tokens": f"{tokens:,.0f}",
        "pilot and plan": f"{(pilot + planned) / tokens:.1f}",
        "the same for 80%": f"{(pilot + usual) / tokens:.1f}",
        "sets of 872": f"{whole / tokens:.0f}",
        "their predictions": f"{whole / (population.prefix / POOL + population.item):,.0f}",
        "se over compare's": f"{ratio:.2f}",
    }


def whole_studies(population, n, sets, items, rng):
    d = population.differences
    prompts = rng.integers(len(d), size=(n, sets, 1, 1))
    return d[prompts, rng.integers(d.shape[1], size=(n, 1, 1, items))].astype(float)


def planned_row(population, n, rng, planned=40):
    """A look after every set, and a study that is doubled twice while it has no verdict."""
    studies, counts = whole_studies(population, n, planned, 40, rng), range(2, planned + 1)
    tests = {count: infer_balanced(studies[:, :count]) for count in counts}
    margin = 2.5 * tests[planned].test_se.mean()  # so that either verdict may come

    def ends(looks):
        arrays = ([getattr(tests[c], a) for c in looks] for a in ("estimate", "test_se", "test_df"))
        found = Looks(*map(np.array, arrays), list(looks.values()), list(looks), list(looks))
        return [found.stopped(times * margin, margin) for times in (0, 1, -1, 2)]

    every = ends({count: Look().of_planned(count, planned) for count in counts})
    careless = ends(dict.fromkeys(counts, Look()))
    grown = ends({planned // 2**k: Look(number=3 - k) for k in (2, 1, 0)})
    return {
        "population": population.name,
        "false difference": f"{np.mean(np.abs(every[0][0]) == 1):.1%}",
        "with no allowance": f"{np.mean(np.abs(careless[0][0]) == 1):.1%}",
        "false equivalent": f"{max(np.mean(each[0] == 0) for each in every[1:3]):.1%}",
        "least coverage": f"{min(each[1].mean() for each in every):.1%}",
        "grown: false difference": f"{np.mean(np.abs(grown[0][0]) == 1):.1%}",
        "grown: least coverage": f"{min(each[1].mean() for each in grown):.1%}",
    }


def halving_row(population, n, rng, k=16, most=400):
    """Each wording has the population's differences, on draws of its own, and an effect added."""
    d, margin = population.differences, population.margin
    size = rounds.hand_size(population.prefix / population.item, rounds.shrunk_ratio(0, 0))
    effects, means = rng.normal(0, margin, (n, k)), np.empty((n, k, most))
    for study in range(n):
        pool = rng.integers(d.shape[1], size=(k, POOL // 3))
        items = pool[:, np.arange(most * size) % pool.shape[1]].reshape(k, most, size)
        means[study] = d[rng.integers(len(d), size=(k, most, 1)), items].mean(axis=2)
    scores, won, hands = means + effects[..., None], np.empty(n, int), np.zeros(n)
    for study, own in enumerate(scores):
        cuts = list(halve(k, lambda left, h, own=own: own[left, :h], margin=margin, most=most))
        steps = np.diff([0, *(cut.n_hands for cut in cuts)])
        won[study], hands[study] = cuts[-1].kept[0], steps @ [len(cut.ranked) for cut in cuts]

    def regret(winners):
        return np.mean(effects.max(axis=1) - effects[np.arange(n), winners])

    even = np.array([regret(each) for each in scores.cumsum(axis=2).argmax(axis=1).T])
    as_good = 1 + np.argmax(np.append(even, 0) <= regret(won))
    fresh = replay(population, n, rng)[0].stopped(effects[np.arange(n), won], margin)
    tests = [infer_balanced(whole_studies(population, n, 10, 50, rng)) for _ in range(k)]
    errors, se, df = (
        np.array([getattr(t, a) for t in tests]) for a in ("estimate", "test_se", "test_df")
    )

    def covered(family):
        """With all 16 equal, and in the direction in which the skew hurts."""
        reach = se * stats.t.isf(ALPHA / 2 / family, df)
        ends = ((e - reach)[e.argmax(axis=0), np.arange(n)] for e in (errors, -errors))
        return min(np.mean(end <= 0) for end in ends)

    return {
        "population": population.name,
        "behind the best": f"{100 * regret(won):.2f}",
        "hands": f"{hands.mean():.0f}",
        "even scoring, as good": f"{k * as_good}",
        "tokens against it": f"{hands.mean() / (k * as_good):.2f}",
        "winner's coverage": f"{fresh[1].mean():.1%}",
        "a table's leader: coverage": f"{covered(2 * k - 2):.1%}",
        "with no allowance": f"{covered(1):.1%}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["rounds", "planned", "halving"])
    parser.add_argument("--studies", type=int, default=2_000)
    asked, every = parser.parse_args(), list(populations())
    draws = asked.studies, np.random.default_rng(0)
    if "rounds" in asked.parts:
        table(rounds_row(each, *draws, phrases) for phrases in (0, PHRASES) for each in every)
    if "planned" in asked.parts:
        table(planned_row(each, *draws) for each in every)
    if "halving" in asked.parts:
        table(halving_row(each, *draws) for each in every)
