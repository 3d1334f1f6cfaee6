"""Random draws that depend only on the seed, their purpose and their index.

Each candidate is ranked by a hash, and a draw takes the first few. So raising a count keeps
the earlier draws, and no draw depends on the version of a random number generator.
"""

import hashlib
import itertools
import json
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray


def digest(*parts: object) -> str:
    """Hash JSON-like values to 32 hexadecimal digits."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def ranked(rows: ArrayLike, *purpose: object, first: int | None = None) -> list[int]:
    """Shuffle row numbers. Two rows keep their order whichever others are present."""
    rows = np.asarray(rows, dtype=np.uint64)
    ranks = _split_mix(rows, int(digest(*purpose)[:16], 16))
    if first is not None and first < len(rows):
        best = np.argpartition(ranks, first)[:first]
        rows, ranks = rows[best], ranks[best]
    shuffled: list[int] = rows[np.argsort(ranks)].tolist()
    return shuffled


def balanced(by_class: Mapping[str, Sequence[int]], *purpose: object) -> list[int]:
    """Shuffle row numbers so that every stretch of them has each class in about its share.

    Examples
    --------
    >>> rows = balanced({"few": [0, 1], "many": [2, 3, 4, 5]}, "seed")
    >>> [sum(row < 2 for row in half) for half in (rows[:3], rows[3:])]
    [1, 1]
    """
    places: dict[int, float] = {}
    for name, rows in by_class.items():
        start = int(digest(*purpose, name)[:8], 16) / 16**8
        places |= {row: (at + start) / len(rows) for at, row in enumerate(ranked(rows, *purpose))}
    return sorted(places, key=places.__getitem__)


def _split_mix(index: NDArray[np.uint64], state: int) -> NDArray[np.uint64]:
    """Output number ``index`` of SplitMix64 (Steele, Lea and Flood 2014), which has no ties."""
    z = (index + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(state)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def example_sets(
    pool: Mapping[str, Sequence[int]], shots: int, seed: object
) -> Iterator[list[int]]:
    """Yield every different set that is balanced over the classes of ``pool``, at random.

    Classes take turns, so a set of fewer shots is part of the same set of more.
    """
    by_class = [np.array(pool[name]) for name in sorted(pool)]
    each = math.ceil(shots / len(by_class))
    seen: set[frozenset[int]] = set()
    for index in range(count_sets([len(rows) for rows in by_class], shots)):
        for attempt in itertools.count():
            purpose = (seed, "set", index, attempt)
            turns = ranked(range(len(by_class)), *purpose, "classes")[:shots]
            drawn = [ranked(by_class[turn], *purpose, first=each) for turn in turns]
            rows = [drawn[n % len(turns)][n // len(turns)] for n in range(shots)]
            if frozenset(rows) not in seen:
                break
        seen.add(frozenset(rows))
        yield rows


def count_sets(class_sizes: Sequence[int], shots: int) -> int:
    """Count the balanced sets. There are none unless every class can take its largest share."""
    each, extra = divmod(shots, len(class_sizes))
    if min(class_sizes) < each + bool(extra):
        return 0
    ways = [1] + [0] * extra  # by the number of classes so far with one example more
    for size in class_sizes:
        fewer, more = math.comb(size, each), math.comb(size, each + 1)
        ways = [way * fewer + below * more for way, below in zip(ways, [0, *ways], strict=False)]
    return ways[extra]


def orders(rows: Sequence[int], *purpose: object, keep_first: bool) -> Iterator[tuple[int, ...]]:
    """Yield every order of ``rows`` once, at random, or starting with the order given."""
    drawn = (tuple(ranked(rows, *purpose, "order", attempt)) for attempt in itertools.count())
    seen: set[tuple[int, ...]] = set()
    for order in itertools.chain([tuple(rows)] if keep_first else [], drawn):
        if order not in seen:
            seen.add(order)
            yield order
            if len(seen) == math.factorial(len(rows)):
                return


def deal(deck: Sequence[int], n_sets: int, size: int) -> list[list[int]]:
    """Give each set ``size`` items, reusing none until all have been dealt.

    More sets never change the earlier hands. Nor does a larger ``size`` take anything from
    them, while the deck lasts: the first set starts out with the whole deck, and each new
    set takes from the far ends of the earlier hands, which no such ``size`` can reach.
    """
    hands: list[list[int]] = []
    spare, depth = list(deck), len(deck)
    for count in range(1, min(n_sets, len(deck) // size) + 1):
        if len(deck) // count < depth:
            depth = len(deck) // count
            spare += [item for hand in hands for item in hand[depth:]]
            hands = [hand[:depth] for hand in hands]
        hands.append(spare[:depth])
        del spare[:depth]
    dealt = [item for hand in hands for item in hand[:size]]
    cycle = itertools.cycle(dealt + spare + [item for hand in hands for item in hand[size:]])
    return [list(itertools.islice(cycle, size)) for _ in range(n_sets)]
