import itertools
import math
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from shotstats.study import draws

seeds = st.integers(0, 2**40)


@given(st.sets(st.integers(0, 10**6), min_size=2, max_size=30), seeds)
def test_two_rows_keep_their_order_whichever_others_are_present(rows, seed):
    rows = sorted(rows)
    everything = draws.ranked(rows, seed)
    assert draws.ranked(rows[::2], seed) == [row for row in everything if row in rows[::2]]
    assert draws.ranked(rows, seed, first=2) == everything[:2]


def test_the_generator_is_split_mix_64():
    # The first outputs of the reference implementation from state 0.
    outputs = draws._split_mix(draws.np.arange(2, dtype="uint64"), 0).tolist()
    assert outputs == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_every_order_is_equally_likely():
    counts = Counter(tuple(draws.ranked(range(4), "seed", n)) for n in range(4800))
    assert len(counts) == 24
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


@given(st.integers(2, 4), st.integers(1, 7), seeds)
def test_sets_are_balanced_distinct_and_nested_across_shots(n_classes, shots, seed):
    pool = {str(k): range(1000 * k, 1000 * k + 900) for k in range(n_classes)}
    sets = list(itertools.islice(draws.example_sets(pool, shots, seed), 3))
    assert len(set(map(frozenset, sets))) == 3
    for rows in sets:
        counts = [sum(row // 1000 == k for row in rows) for k in range(n_classes)]
        assert len(set(rows)) == shots
        assert max(counts) - min(counts) <= 1
    assert next(draws.example_sets(pool, shots + 3, seed))[:shots] == sets[0]


def test_a_small_pool_gives_each_balanced_set_once():
    pool = {"a": [0, 1], "b": [2, 3, 4]}
    sets = [frozenset(rows) for rows in draws.example_sets(pool, 3, 0)]
    mixed = {frozenset(c) for c in itertools.combinations(range(5), 3)} - {frozenset({2, 3, 4})}
    assert len(sets) == draws.count_sets([2, 3], 3)
    assert set(sets) == mixed


@given(st.integers(1, 4), seeds)
def test_all_orders_come_once_each(shots, seed):
    orders = list(draws.orders(range(shots), seed, keep_first=False))
    assert len(orders) == len(set(orders)) == math.factorial(shots)


@given(st.integers(1, 60), st.integers(1, 25), st.data())
def test_items_are_dealt_evenly_and_growth_keeps_them(n_items, n_sets, data):
    size = data.draw(st.integers(1, n_items))
    hands = draws.deal(range(n_items), n_sets, size)
    uses = Counter(item for hand in hands for item in hand)
    assert all(len(set(hand)) == size for hand in hands)
    assert max(uses.values()) - min(uses[item] for item in range(n_items)) <= 1
    assert draws.deal(range(n_items), n_sets + 7, size)[:n_sets] == hands
    if n_sets * (size + 1) <= n_items:
        larger = draws.deal(range(n_items), n_sets, size + 1)
        assert [hand[:size] for hand in larger] == hands
