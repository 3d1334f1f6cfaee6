"""The items that changed, against a plain join of the two levels' rows."""

import numpy as np
import pandas as pd
import pytest

from shotstats.analysis.contrasts.compare import compare_levels
from shotstats.analysis.diagnostics.items import changed_items
from shotstats.analysis.levels import split
from shotstats.analysis.question import Question


def crossed(**sizes):
    levels = {"wording": ["a", "b"]} | {name: range(n) for name, n in sizes.items()}
    return pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)


def own(rows, name):
    return rows.assign(**{name: rows[name] + 100 * (rows.wording == "b")})


def zero_shot():
    rows = crossed(set=3, item=12)
    return rows[(rows.wording == "b") | (rows.set == 0)].assign(
        set=lambda rows: rows.set.where(rows.wording == "b")
    )


def changes_of(rows, **question):
    question = Question(baseline="a", **question)
    table = split(rows, question)
    return changed_items(table, compare_levels(table, question))


#: Each design's rows, and what a pair shares besides the item.
DESIGNS = {
    "items": (crossed(item=30), []),
    "sets and orders": (crossed(set=3, order=2, item=12), ["set", "order"]),
    "orders alone": (crossed(order=3, item=12), ["order"]),
    "own orders": (own(crossed(set=3, order=2, item=12), "order"), ["set"]),
    "own sets": (own(crossed(set=3, item=12), "set"), []),
    "a baseline with no sets": (zero_shot(), []),
    "repeats": (crossed(item=12, repeat=3), []),
    "paraphrases": (crossed(phrase=3, set=2, item=12), ["set"]),
    "judges": (crossed(item=12, judge=2), ["judge"]),
    "clusters": (crossed(cluster=6, item=3), []),
    "tasks and models": (crossed(model=2, task=3, item=12), []),
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("top", "better"), [(2, "higher"), (5, "lower")])
def test_each_items_change_is_that_of_a_plain_join(design, top, better):
    rng, (rows, shared) = np.random.default_rng(0), DESIGNS[design]
    rows = rows.sample(frac=1, random_state=0, ignore_index=True)
    rows["correct"] = np.where(
        rng.random(len(rows)) < 0.03, np.nan, rng.integers(top, size=len(rows))
    )
    changes = changes_of(rows, better=better)

    item = [name for name in ("model", "task", "cluster", "item") if name in rows]
    a, b = (rows[rows.wording == name].dropna(subset="correct") for name in "ab")
    pairs = a.merge(b, on=item + shared).rename(columns={"correct_x": "a", "correct_y": "b"})
    gain = (pairs.b - pairs.a) * (1 if better == "higher" else -1)
    pairs = pairs.assign(up=gain > 0, down=gain < 0, gain=gain)
    plain = (
        pairs.groupby(item + shared)[["a", "b", "up", "down", "gain"]].mean().groupby(item).mean()
    )
    plain = plain.join(pairs.groupby(item).gain.agg(["size", "min", "max"]))
    changed = plain[plain.gain.abs() > 1e-9]

    level, baseline = (rows.iloc[changes.items[name]] for name in ("level_row", "baseline_row"))
    expected = changed.loc[level.set_index(item).index]
    assert sorted(expected.index) == sorted(changed.index)
    names = ["baseline_mean", "level_mean", "share_better", "share_worse", "n_pairs"]
    assert np.allclose(changes.items[names], expected[["a", "b", "up", "down", "size"]])
    assert changes.items["is_better"].tolist() == (expected.gain > 0).tolist()
    assert np.array_equal(level[item + shared], baseline[item + shared])
    example = (level.correct.array - baseline.correct.array) * (1 if better == "higher" else -1)
    assert example.tolist() == expected["max"].where(expected.gain > 0, expected["min"]).tolist()
    totals = np.sum([(c.n_items, c.n_better, c.n_worse) for c in changes.counts], axis=0)
    assert totals.tolist() == [len(plain), sum(changed.gain > 0), sum(changed.gain < 0)]
    assert changes.is_yes_no == (top == 2)
    sizes = changes.items["difference"].abs().round(6)
    assert sizes.groupby([sizes.index, changes.items["is_better"]]).is_monotonic_decreasing.all()


@pytest.mark.parametrize("rows", [own(crossed(item=20), "item"), crossed(set=6)])
def test_items_that_are_unpaired_or_unnamed_give_no_list(rows):
    assert changes_of(rows.assign(correct=np.arange(len(rows)) % 3 / 2)) is None


def test_a_judges_corrections_move_no_item():
    rows = crossed(item=60)
    rows["correct"] = 1.0 * ((rows.item % 2 == 0) | ((rows.wording == "b") & (rows.item == 7)))
    rows["human"] = rows.correct.where(rows.item % 5 != 0, 0).where(rows.item < 30)
    changes = changes_of(rows, checked_by={"correct": "human"})
    assert rows.item[changes.items["level_row"]].tolist() == [7]
